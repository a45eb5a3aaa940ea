"""A generated project as others get it: built, run through uvx, or put in an image."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from http_support import SPEC, free_port, lacking, listening, needed, refusal

pytestmark = pytest.mark.slow
from support import build, promptc, read_files


@pytest.fixture(scope="module")
def uv():
    program = needed("uv")
    probe = subprocess.run(
        [program, "pip", "compile", "--no-deps", "-"],
        input=b"mcp",
        capture_output=True,
        check=False,
    )
    if probe.returncode:
        lacking("no package index is in reach")
    return program


def instructions(package):
    """The last argument of each of the Dockerfile's instructions."""
    text = (package.project / "Dockerfile").read_text()
    return dict(re.findall(r"^([A-Z]+) (.*)$", text, re.MULTILINE))


def test_what_docker_may_see_builds_an_sdist_and_a_whole_wheel(office, uv, tmp_path):
    rules = (office.project / ".dockerignore").read_text()
    for name in re.findall("^!(.*)$", rules, re.MULTILINE):
        source = office.project / name
        (shutil.copytree if source.is_dir() else shutil.copy)(source, tmp_path / name)
    # This builds the wheel from the sdist.
    subprocess.run([uv, "build", "--quiet"], cwd=tmp_path, check=True)
    assert (tmp_path / "dist/office-1.2.0.tar.gz").is_file()
    with zipfile.ZipFile(tmp_path / "dist/office-1.2.0-py3-none-any.whl") as wheel:
        names = [n for n in wheel.namelist() if re.fullmatch("office/.*[^/]", n)]
        assert {n: wheel.read(n) for n in names} == read_files(office.project / "src")
        metadata = wheel.read("office-1.2.0.dist-info/METADATA").decode()
    assert "Provides-Extra: postgres" in metadata
    assert instructions(office)["ARG"] == "EXTRAS=oauth,postgres"


@pytest.mark.anyio
async def test_a_printed_entry_runs_through_uvx_and_follows_a_rebuild(
    uv, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(Path(uv).parent), prepend=os.pathsep)
    for word in ("greeting", "welcome"):
        build(tmp_path, {n: t.replace("greeting", word) for n, t in SPEC.items()})
        printed = promptc(
            "config", "--client=cursor", "--context=team=QA", cwd=tmp_path
        )
        entry = json.loads(printed.stdout)["mcpServers"]["office"]
        server = StdioServerParameters(
            command=entry["command"], args=entry["args"], env=dict(os.environ)
        )
        async with Client(server, mode="legacy") as client:
            result = await client.get_prompt("greet", {"name": "Al"})
        assert result.messages[0].content.text == f"Give Al a warm {word} from QA."


def test_each_extra_brings_what_its_options_need(office, uv, tmp_path):
    python, port = tmp_path / "bin/python", free_port()
    subprocess.run([uv, "venv", "-q", "-p", sys.executable, tmp_path], check=True)
    oauth = ["--auth-issuer=https://a.example", "--auth-resource=https://b.example"]
    for extra, options, status in (("http", [], 200), ("oauth", oauth, 401)):
        install = [uv, "pip", "install", "-q", "-p", python]
        subprocess.run([*install, f"{office.project}[{extra}]"], check=True)
        command = [python, "-I", "-m", "office", f"--http={port}", *options]
        with listening(command, port) as server:
            assert server.call().status_code == status


def test_the_image_is_not_root_and_not_open(office):
    dockerfile = instructions(office)
    assert int(dockerfile["USER"]) > 0
    assert json.loads(dockerfile["ENTRYPOINT"])[1:] == office.command()[1:]
    variable, address = dockerfile["ENV"].split("=")
    assert "needs authentication" in refusal(office, **{variable: address})


def test_the_health_check_tells_up_from_down(office, open_server):
    _, *check = json.loads(instructions(office)["HEALTHCHECK"].removeprefix("CMD "))
    for port, status in ((open_server.port, 0), (free_port(), 1)):
        command = [sys.executable, *(part.replace("8000", str(port)) for part in check)]
        outcome = subprocess.run(command, capture_output=True, check=False)
        assert outcome.returncode == status
