"""The examples that each command's `--help` shows."""

import json
import re
import shutil
import urllib.request

import pytest

from manual.pages import commands_in
from promptc.tools.export.targets import FOLDERS
from support import build, write_files

pytestmark = pytest.mark.slow

SERVER = """\
[server]
name = "team"

[model]
name = "gpt-6-luna"
max_tokens = 100

[[context]]
name = "environment"
default = "development"

[[resources]]
name = "project"
uri_template = "project://{+path}"
root = true

[partials]
tone = "Be brief."

[[prompts]]
name = "code_review"
category = "development"
tags = ["python"]
arguments = [{ name = "code" }, { name = "depth", default = "deep" }]
template = 'Review {{ code }} {{ depth }} in {{ context.environment }}. {% include "tone" %}'
variants = [{ name = "plain" }, { name = "short", template = "{{ code }} {{ depth }}" }]
tests = [{ name = "one", arguments = { code = "1" }, expect = { contains = "yes" } }]
"""
JOKE = '[[prompts]]\nname = "joke"\ntemplate = "Tell a joke."\n'
REVIEW = {"specs/review.prompt.md": '{% include "tone.md" %}', "specs/tone.md": "Hi."}
HOUSE = '[[libraries]]\ngit = "../house.git"\nrev = "v1"\n'

# What a command's examples name, beside the project.
FILES = {
    "import": {
        ".claude/commands/fix.md": "Fix $ARGUMENTS",
        "../.config/fabric/patterns/summarize/system.md": "Summarize.",
        "src/prompts/help.prompty": "---\nname: Help\n---\nuser:\n{{question}}",
        "templates/reply.j2": "{{ question | quoted }}",
        "app/filters.py": "def quoted(text: str) -> str:\n    return repr(text)\n",
        "team.csv": "Use,Wording\nJoke,Tell a joke.\n",
    },
    "check": REVIEW,
    "render": {"main.py": "print(1)\n"},
    "convert": {
        "old/review.json": json.dumps({"prompts": [{"name": "a", "template": "A"}]}),
        "old/server.toml": JOKE,
    },
    "export": REVIEW,
}


def test_commands(page, shell, model, postgres):
    shell.environment["HOME"] = str(shell.folder.parent)
    shell.fills |= {"8080": shell.port, "http://localhost:11434/v1": model.url}
    shell.fills["postgresql://reader@db/prompts"] = postgres
    project = make_project(shell, postgres)
    for _, block in page.each("text"):
        heading, *lines = commands_in(block)
        if heading == "targets:":
            assert {line.split()[0] for line in lines} == set(FOLDERS)
            continue
        name = lines[0].split()[1]
        shell.folder = shell.folder.with_name(name)
        if name in ("init", "import"):
            shell.folder.mkdir()
        else:
            shutil.copytree(project, shell.folder)
        shell.write(FILES.get(name, {}))
        if name == "update":
            add_library(shell)
        for line in lines:
            RUNNERS.get(name, succeeds)(shell, line)


def make_project(shell, store):
    """A project with a history, golden files, recorded answers and exposures."""
    shell.write({"specs/server.toml": SERVER, "prompts/server.toml": SERVER})
    shell.run("promptc test --update", "promptc eval")
    package = build(shell.folder, shell.folder / "specs")
    call = f"import sys; sys.path.append('{package.project}/src'); import team\n"
    call += "team.code_review(code='1')\n"
    shell.python(f"{call}team.configure(store='{store}')\n{call}")
    shell.commit()
    shell.run("git tag v1.0", "echo A change >>prompts/notes")
    shell.run("git add --intent-to-add prompts")
    return shell.folder


def add_library(shell):
    write_files(shell.folder / "house", {"a.toml": '[library]\nname = "house"\n'})
    shell.run("cd house", "git init", "git add .", "git commit -m A", "git tag v1")
    uses = HOUSE.replace("../house.git", (shell.folder / "house").as_uri())
    shell.write({"specs/uses.toml": uses, "team/specs/server.toml": uses + JOKE})


def succeeds(shell, line):
    shell.run(line)
    if written := re.search(r"(?:>|--out) ?(\S+\.\w+)", line):
        assert shell.read(written[1]), line


def serves(shell, line):
    if "--http" not in line:
        assert shell.ask(line)["prompts"][0]["name"] == "code_review"
        return
    with shell.serving(line) as server:
        assert "code_review" in server.call().text


def opens_the_studio(shell, line):
    with shell.started(line) as address:
        assert b"studio" in urllib.request.urlopen(address).read()


def answers_an_editor(shell, line):
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"id": 2, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    given = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    assert "completionProvider" in shell.run(line, given=given)


RUNNERS = {"serve": serves, "studio": opens_the_studio, "lsp": answers_an_editor}
