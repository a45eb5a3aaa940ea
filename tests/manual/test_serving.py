"""The pages about getting prompts to clients."""

import base64
import json
import os
import re
import shlex
import shutil
import sys

import pytest
import yaml

from http_support import prompt, serving, text_of
from manual.programs import program, run_isolated
from runtime.transports.test_authentication import Issuer
from support import REPOSITORY

pytestmark = pytest.mark.slow

TASK = prompt("generate_code", task="Sort a list")


def test_server(page, shell, assistant):
    install, serve = page.commands()
    shell.write({"README.md": "# Our project"})
    shell.run(install)
    result = shell.ask(serve, "resources/read", uri="project://README.md")
    assert result["contents"][0]["text"] == "# Our project"


def test_command_line(page, shell):
    review = '{% include "assets/tone.md" %}'
    shell.write({"specs/review.prompt.md": review, "specs/assets/tone.md": "Be kind."})
    assert "no problems" in shell.run(page.take("sh"))
    entry = json.loads(page.take("json"))["mcpServers"]["drafts"]
    shell.fills["/full/path/to"] = shell.folder
    command = shlex.join([entry["command"], *entry["args"]])
    assert "Be kind." in shell.get(command, name="review")


def test_clients(page, shell):
    shutil.copytree(REPOSITORY / "specs/writing-zh", shell.folder / "specs")
    shell.run("git init", page.take("sh"))
    entry = json.loads(shell.read(".mcp.json"))["mcpServers"]["writing-zh"]
    assert str(shell.folder) not in str(entry)
    assert shell.ask(shlex.join([entry["command"], *entry["args"]]))["prompts"]
    assert ["AUTH_TOKEN" in shell.run(line) for line in page.commands()] == [
        False,
        True,
    ]

    shell.fills["/home/me/prompts"] = shell.folder
    shell.fills["/usr/local/bin/uvx"] = shell.run("which uvx").strip()
    assert list(shell.follow(page.take("console"))) == [0]


def test_exporting(page, shell):
    shell.run("git init --bare ../shared", "git clone ../shared .")
    shell.run("git clone ../shared ../colleague")
    shell.write({"specs/server.toml": page.take("toml")})
    shell.run(page.take("sh"), "cd ../colleague", "git pull")
    skill = shell.read("../colleague/.claude/skills/explain/SKILL.md")
    assert skill.endswith("joined yesterday: $ARGUMENTS")
    assert "up to date" in shell.run("cd ../colleague", page.take("sh"))
    bare = os.pathsep.join([os.path.join(sys.base_prefix, "bin"), os.defpath])
    rendered = shell.run("cd ../colleague", f"PATH={bare}", page.take("sh"))
    assert rendered.strip() == "Review the last commit."
    assert shell.run("git -C ../colleague status --short") == ""

    files = {"specs/references/fields.md": "", "specs/scripts/fill.py": ""}
    files["specs/form.toml"] = page.take("toml")
    files["specs/python-style.prompt.md"] = page.take("markdown")
    shell.write(files)
    shell.run("promptc export")
    rule = shell.read(".claude/rules/python-style.md")
    assert "src/**/*.py" in rule and "Use type hints." in rule
    skill = shell.run("cd .agents/skills/fill-form", "find . -type f").split()
    assert sorted(skill) == [
        "./SKILL.md",
        "./references/fields.md",
        "./scripts/fill.py",
    ]


def test_deployment(page, shell, assistant):
    install, local, secret, shared = page.commands()
    shell.run(install)
    with shell.serving(local) as server:
        assert "Sort a list" in text_of(server.call(*TASK))
    with shell.serving(
        secret, "printenv DEV_ASSISTANT_AUTH_TOKEN >token", shared
    ) as server:
        token, host = shell.read("token").strip(), "prompts.example.com"
        assert "Sort a list" in text_of(server.call(*TASK, token=token, Host=host))
        assert server.call(*TASK, Host=host).status_code == 401

    shell.run(install.replace("[http]", "[oauth]"))
    follow_oauth(page, shell)
    with shell.serving(page.take("sh")) as server:
        assert "Sort a list" in text_of(server.call(*TASK))

    wheel, uvx, image, container = page.commands()
    shell.run(wheel)
    assert {f.suffix for f in assistant.project.glob("dist/dev*")} == {".whl", ".gz"}
    assert "Sort a list" in shell.get(uvx, **TASK[1])
    page.excuse(image, container)
    *_, tag, folder = image.split()
    port, variable, name = re.search(r"-p \d+:(\d+) -e (\w+) (\S+)", container).groups()
    assert f"\nEXPOSE {port}\n" in shell.read(f"{folder}/Dockerfile") and name == tag
    assert secret.startswith(f"export {variable}=")
    follow_kubernetes(page, shell, assistant)


def follow_oauth(page, shell):
    with Issuer() as issuer:
        shell.fills["https://login.example.com"] = issuer.url
        token = issuer.token(aud="https://prompts.example.com/mcp")
        review = prompt("code_review", code="1 / 0")
        with shell.serving(page.take("sh")) as server:
            assert server.call(*review).status_code == 401
            assert "1 / 0" in server.call(*review, token=token).text
            server.stop()
            logged = next(line for line in server.lines() if line.get("user"))
    shown = json.loads(page.take("json"))
    assert logged == shown | {"time": logged["time"], "ms": logged["ms"]}


def follow_kubernetes(page, shell, assistant):
    """With no cluster, kubectl prints the secret, and the server gets its settings."""
    (create,) = page.commands()
    command = shell.command(f"{create} --dry-run=client --output=json")
    path = os.pathsep.join([os.path.dirname(program("kubectl")), os.defpath])
    secret = json.loads(run_isolated(command, shell.folder, PATH=path))
    page.ran(create)

    def value_of(variable):
        if "value" in variable:
            return variable["value"]
        source = variable["valueFrom"]["secretKeyRef"]
        assert source["name"] == secret["metadata"]["name"]
        return base64.b64decode(secret["data"][source["key"]]).decode()

    manifests = (REPOSITORY / "examples/kubernetes.yaml").read_bytes()
    deployment, service = yaml.safe_load_all(manifests)
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    variables = {variable["name"]: value_of(variable) for variable in container["env"]}
    token, host = variables["DEV_ASSISTANT_AUTH_TOKEN"], service["metadata"]["name"]
    with serving(assistant, "--drain-seconds=0", **variables) as server:
        assert "Sort a list" in text_of(server.call(*TASK, token=token, Host=host))
        assert server.call(*TASK, Host=host).status_code == 401
        for probe in ("readinessProbe", "livenessProbe"):
            assert server.client.get(container[probe]["httpGet"]["path"]).is_success
