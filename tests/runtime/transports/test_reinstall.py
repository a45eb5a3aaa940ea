"""One process serves one build, whatever is installed over it."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from http_support import prompt, serving, text_of, wait_for
from runtime.protocol.raw import Raw
from support import build

pytestmark = pytest.mark.slow

SPEC = """
[server]
name = "desk"

[[resources]]
name = "page"
uri = "desk://page"
file = "assets/page.md"

[[prompts]]
name = "first"
template = "First, AGE."

[[prompts]]
name = "second"
template = "Second, AGE."

[[prompts]]
name = "same"
files = ["notes.md"]
template = "Unchanged."

[[prompts]]
name = "picture"
messages = [{ image = "assets/dot.png" }]
"""


def version(folder, age):
    files = {"server.toml": SPEC.replace("AGE", age), "assets/page.md": age}
    files |= {"notes.md": age, "assets/dot.png": b"\x89PNG\r\n\x1a\n" + age.encode()}
    files["server.toml"] += f'[[prompts]]\nname = "only_{age}"\ntemplate = "Hi"\n'
    return build(folder, files)


def install(source, package):
    """As installers do: the old files go, and the new ones keep their times."""
    shutil.rmtree(package.project / "src")
    shutil.copytree(source.project / "src", package.project / "src")


@pytest.mark.parametrize("how", ["install", "build", "half"])
def test_no_text_of_another_build_is_served(tmp_path, how):
    package, new = version(tmp_path, "old"), version(tmp_path / "new", "new")
    client = Raw(package).open()
    try:
        assert client.text("first") == "First, old."
        checksums = package.project / "src/desk/checksums.txt"
        before = checksums.read_bytes()
        install(new, package) if how == "install" else version(tmp_path, "new")
        if how == "half":
            checksums.write_bytes(before)
        assert client.text("first") == "First, old."
        assert client.text("same") == "Unchanged."
        listed = client.call("prompts/list")["result"]["prompts"]
        assert "only_old" in [each["name"] for each in listed]
        for reply in (
            client.call("prompts/get", name="second"),
            client.call("prompts/get", name="picture"),
            client.call("resources/read", uri="prompt-file://desk/same/1.0.0/notes.md"),
            client.call("resources/read", uri="desk://page"),
        ):
            assert "Restart the server" in reply["error"]["message"]
    finally:
        client.kill()


def test_health_tells_of_another_build_only(tmp_path):
    package = version(tmp_path, "old")
    equal, new = (version(tmp_path / age, age) for age in ("old", "new"))
    module = package.project / "src/desk/prompts/first.py"
    module.write_bytes(module.read_bytes().replace(b"First, old", b"Edited"))
    with serving(package) as server:
        assert text_of(server.call(*prompt("first"))) == "Edited."
        install(equal, package)
        before = server.client.get("/health").raise_for_status().json()
        assert text_of(server.call(*prompt("second"))) == "Second, old."
        install(new, package)
        health = server.client.get("/health")
        assert (health.status_code, health.json()) == (
            503,
            before | {"status": "replaced"},
        )


def workers(server):
    pid = server.process.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return {
        int(child)
        for child in children
        if b"spawn_main" in Path(f"/proc/{child}/cmdline").read_bytes()
    }


@pytest.mark.parametrize("cause", ["a death", "SIGHUP"])
def test_workers_move_to_a_new_build_together(tmp_path, cause):
    package, new = version(tmp_path, "old"), version(tmp_path / "new", "new")
    with serving(package, "--workers", 2) as server:
        assert text_of(server.call(*prompt("first"))) == "First, old."
        old = wait_for(lambda: len(found := workers(server)) == 2 and found)
        install(new, package)
        if cause == "SIGHUP":
            server.process.send_signal(signal.SIGHUP)
        else:
            os.kill(min(old), signal.SIGKILL)
        wait_for(lambda: not any(Path(f"/proc/{pid}").exists() for pid in old))
        for _ in range(6):
            reply = server.call(*prompt("first"), Connection="close")
            assert text_of(reply) == "First, new."
        assert server.client.get("/health").status_code == 200
