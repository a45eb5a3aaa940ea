"""promptc and its packages, installed away from the checkout as users install them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from editor import Editor
from runtime.protocol.raw import REVISIONS, Script, encode
from support import REPOSITORY
from tools.studio.running import Studio

pytestmark = pytest.mark.slow

UV = Path(sys.executable).with_name("uv")
SPECS = REPOSITORY / "tests/golden/code/resources/specs"


def run(*command, cwd=None, status=0):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


def environment_with(requirement, folder, *options):
    """The `bin` folder of a new environment that holds only this requirement."""
    run(UV, "venv", "--python", sys.executable, folder)
    run(UV, "pip", "install", "--python", folder, *options, requirement)
    return folder / "bin"


def wheel_of(project, folder):
    run(UV, "build", "--wheel", "--out-dir", folder, project)
    (wheel,) = folder.glob("*.whl")
    return wheel


def raw_result(program, revision):
    script = Script(revision)
    opening = script.opening()
    request = script.message("prompts/get", name="show", arguments={"name": "Bo"})
    replies = subprocess.check_output(program, input=encode(*opening, request))
    return json.loads(replies.splitlines()[-1])["result"]


@pytest.fixture(scope="module", params=["wheel", "git"])
def origin(request):
    return request.param


@pytest.fixture(scope="module")
def compiler(checkout, origin, tmp_path_factory):
    """The `bin` folder of promptc, with no extra."""
    folder = tmp_path_factory.mktemp(origin)
    source = f"git+{checkout.as_uri()}"
    if origin == "wheel":
        source = wheel_of(checkout, folder / "dist")
    return environment_with(source, folder / "compiler")


def test_a_new_project_builds_and_opens_in_an_editor_and_the_studio(compiler, tmp_path):
    run(compiler / "promptc", "init", "--name=shop", cwd=tmp_path)
    run(compiler / "promptc", "build", cwd=tmp_path)
    assert (tmp_path / "generated/shop/pyproject.toml").exists()
    assert "## A prompt" in run(compiler / "promptc", "guide")

    spec, editor = tmp_path / "specs/server.toml", Editor(compiler / "python")
    editor.type(spec, spec.read_text().replace("{{ language }}", "{{ langage }}"))
    found = [diagnostic.message for diagnostic in editor.diagnostics(spec)]
    editor.quit()
    assert "did you mean 'language'?" in found[0]

    with Studio(tmp_path, python=compiler / "python") as studio:
        assert "Review this" in studio.call("read", path="server.toml")["text"]
        for file in (REPOSITORY / "compiler/promptc/tools/studio/static").iterdir():
            served = "/" if file.name == "index.html" else f"/{file.name}"
            assert studio.send("GET", served).text == file.read_text("utf-8")


@pytest.mark.anyio
async def test_from_an_install_to_an_answer(compiler, origin, tmp_path):
    run(compiler / "promptc", "build", SPECS, cwd=tmp_path)
    wheel = wheel_of(tmp_path / "generated/embedding", tmp_path / "server-dist")
    server = environment_with(wheel, tmp_path / "server")
    installed = run(UV, "pip", "list", "--format=json", "--python", server / "python")
    assert [package["name"] for package in json.loads(installed)] == ["embedding"]
    assert "[http]" in run(server / "embedding", "--http=0", status=2)
    # The shipped tests pass with the oldest libraries that their extra declares.
    if origin == "git":
        project = tmp_path / "generated/embedding"
        lowest = ["--resolution=lowest-direct", "-r", project / "pyproject.toml"]
        run(
            UV, "pip", "install", "--python", server / "python", *lowest, "--extra=test"
        )
        run(server / "pytest", cwd=project)
    shutil.rmtree(tmp_path / "generated")
    command = StdioServerParameters(command=str(server / "embedding"), cwd=tmp_path)
    for mode in ("legacy", "2026-07-28"):
        async with Client(command, mode=mode) as client:
            result = await client.get_prompt("show", {"name": "Ada"})
        *embeds, _, image = [message.content for message in result.messages]
        assert [e.resource.text for e in embeds] == [
            "Measure twice.",
            "Hello, Ada.",
            "0 1 4",
        ]
        assert image.data.startswith("iVBOR")
    for revision in REVISIONS:
        result = raw_result(server / "embedding", revision)
        assert result["messages"][1]["content"]["resource"]["text"] == "Hello, Bo."
