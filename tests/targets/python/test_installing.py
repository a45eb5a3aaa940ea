"""promptc and its packages, installed away from the checkout as users install them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from runtime.protocol.raw import REVISIONS, Script, encode
from support import REPOSITORY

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


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The working tree as a repository of its own, so uncommitted work is tested."""
    folder = tmp_path_factory.mktemp("checkout")
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "compiler", folder / "compiler", ignore=ignore)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, folder)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    run("git", *identity, "commit", "--no-gpg-sign", "-m", "Copy", cwd=folder)
    return folder


@pytest.mark.anyio
@pytest.mark.parametrize("origin", ["wheel", "git"])
async def test_from_an_install_to_an_answer(checkout, tmp_path, origin):
    source = f"git+{checkout.as_uri()}"
    if origin == "wheel":
        source = wheel_of(checkout, tmp_path / "compiler-dist")
    compiler = environment_with(source, tmp_path / "compiler")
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
