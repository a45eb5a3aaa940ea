import json
import socket
import subprocess
import sys
import time
import zipfile

import pytest

from http_support import needed
from promptc.tools.studio.app import _IN_TURN, MAX_REQUEST_BYTES
from promptc.tools.studio.serving import listen
from support import REPOSITORY, promptc, read_files, write_files
from tools.studio.running import Studio

pytestmark = pytest.mark.slow

OTHERS = ("enter", "changes", "ask", "evals", "evaluate", "stop", "experiments")


def written(studio, specs, files):
    """Waits until the studio knows of them."""
    revision, count = "", studio.call("project")["servers"][0]["prompts"]
    write_files(specs, files)
    while studio.call("project")["servers"][0]["prompts"] == count:
        revision = studio.call("changes", after=revision)["revision"]


def test_it_listens_on_loopback_only(specs):
    with listen(0) as listener:
        host, port = listener.getsockname()
        outcome = promptc("studio", specs, "--port", port, "--no-open")
        with socket.socket() as second, pytest.raises(OSError) as refusal:
            second.bind((host, port))
    why = refusal.value.strerror
    assert (host, listener.family) == ("127.0.0.1", socket.AF_INET)
    assert outcome.status == 1
    assert outcome.stderr == f"promptc: error: cannot listen on port {port}: {why}\n"


@pytest.mark.parametrize(
    "options, message",
    [
        (["nowhere"], "does not exist"),
        (["--port=70000"], "from 0 to 65,535"),
        (["--context=teir=paid"], "declares tier"),
        (["--root=projet=."], "declares project"),
    ],
)
def test_a_wrong_call(home, options, message):
    outcome = promptc("studio", "--port=0", "--no-open", *options, cwd=home[0])
    assert outcome.status == 2 and message in outcome.stderr


def test_every_function_needs_the_token(studio):
    for name in (*_IN_TURN, *OTHERS):
        for header in ("", "Bearer ", f"Bearer {studio.token[:-1]}", "Bearer é"):
            reply = studio.send("POST", f"/api/{name}", "{}", Authorization=header)
            assert reply.status == 401
    assert studio.send("GET", f"/api/project?token={studio.token}").status == 401


def test_host_and_origin_are_checked_whatever_the_token(studio):
    def status(**headers):
        bearer = f"Bearer {studio.token}"
        reply = studio.send(
            "POST", "/api/project", "{}", Authorization=bearer, **headers
        )
        assert "Access-Control-Allow-Origin" not in reply.headers
        return reply.status

    own = f"localhost:{studio.port}"
    assert (
        status(Origin=studio.origin) == status(Host=own, Origin=f"http://{own}") == 200
    )
    for host in (f"site.example:{studio.port}", "127.0.0.1", f"{own}.site.example"):
        assert status(Host=host) == studio.send("GET", "/", Host=host).status == 403
    for origin in ("http://site.example", "null", "http://127.0.0.1:1", ""):
        assert status(Origin=origin) == 403


def test_the_page_has_a_strict_policy_and_only_its_own_files(studio):
    for path in ("/", "/main.js", "/absent"):
        reply = studio.send("GET", path)
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and "*" not in policy
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert studio.token not in reply.text and "Set-Cookie" not in reply.headers
    for path in ("/../app.py", "/%2e%2e/app.py", "/specs/server.toml"):
        assert studio.send("GET", path).status == 401


def test_bad_requests_are_named(studio):
    bearer = {"Authorization": f"Bearer {studio.token}"}
    for body, status, words in [
        ("{", 400, "Invalid JSON"),
        ('{"path": 1}', 400, "path: Input should be a valid string"),
        ('{"path": "a\\u0000b"}', 409, "does not open"),
        (b" " * (MAX_REQUEST_BYTES + 1), 413, "50,000,000 bytes"),
    ]:
        reply = studio.send("POST", "/api/read", body, **bearer)
        assert reply.status == status and words in reply.text


def test_only_specs_and_their_texts_are_read_or_written(studio, specs, tmp_path):
    outside = write_files(tmp_path, {"private.md": "Private."}) / "private.md"
    (specs / "assets/link.md").symlink_to(outside)
    uses = ["assets/code.py", ".env", "assets/link.md", "assets/large.md"]
    prompts = [{"name": f"p{n}", "template_file": f} for n, f in enumerate(uses)]
    files = {"assets/code.py": "x = 1", ".env": "KEY=1", "notes.txt": "Mine."}
    files |= {"assets/large.md": "x" * 2_000_001}
    written(studio, specs, files | {"uses.json": json.dumps({"prompts": prompts})})
    assert studio.call("read", path="assets/pitch.md")["text"]
    # Also a file that was open before it became a link.
    (specs / "assets/pitch.md").unlink()
    (specs / "assets/pitch.md").symlink_to(outside)
    before = read_files(specs.parent)
    golden = "snapshots/shop/greet@2.0.0/cold.golden"
    others = ["assets/pitch.md", "notes.txt", "new.toml", "../up.toml", str(outside)]
    for path in (*uses[:3], *others, golden):
        for reply in (
            studio.call("read", path=path),
            studio.call("save", path=path, digest="", text="x"),
            studio.call("merge", path=path, base="", text=""),
            studio.call("check", path=path, drafts={path: "x"}),
        ):
            assert "does not open" in reply["error"]
        assert "without a case" in studio.call("prune", paths=[path])["error"]
    assert "2,000,000 bytes" in studio.call("read", path="assets/large.md")["error"]
    (specs / golden).unlink()
    (specs / golden).symlink_to(outside)
    assert "behind a link" in studio.call("review", name="greet")["error"]
    assert read_files(specs.parent) == before | {f"specs/{golden}": b"Private."}


def test_the_browser_that_it_starts_gets_a_ticket_for_one_use(home, tmp_path):
    script = f'#!/bin/sh\necho noise; echo "$1" > {tmp_path}/url\n'
    (write_files(tmp_path, {"browser": script}) / "browser").chmod(0o755)
    with Studio(home[0], opens=True, BROWSER=str(tmp_path / "browser")) as studio:
        while not read_files(tmp_path).get("url"):
            assert studio.process.poll() is None
            time.sleep(0.02)
        ticket = (tmp_path / "url").read_text().strip().partition("?token=")[2]
        replies = [
            studio.send("POST", f"/api/{name}", "{}", Authorization=f"Bearer {ticket}")
            for name in ("project", "enter", "enter")
        ]
        assert [reply.status for reply in replies] == [401, 200, 401]
        assert json.loads(replies[1].text) == {"token": studio.token}
        studio.process.terminate()
        assert studio.process.stdout.read() == ""


def test_a_page_without_the_token_says_so(browser, studio):
    page = browser.new_page()
    page.goto(f"{studio.origin}/?token=old#/prompt/shop/greet/try")
    page.get_by_text("Open the address that promptc studio printed").first.wait_for()
    assert "Welcome" not in page.content()


def test_it_runs_from_a_wheel(visit, home, tmp_path):
    command = [needed("uv"), "build", "--quiet", "--offline", "--wheel", "-o", tmp_path]
    subprocess.run([*command, "--python", sys.executable], cwd=REPOSITORY, check=True)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(tmp_path / "site")
    page = tmp_path / "site/promptc/tools/studio/static/index.html"
    page.write_text(page.read_text().replace("<b>studio", "<b>from the wheel"))
    with Studio(home[0], PYTHONPATH=str(tmp_path / "site")) as studio:
        page = visit("prompt/shop/greet/try", at=studio)
        page.get_by_text("Say hello to Ada.").wait_for()
        assert page.get_by_text("from the wheel").is_visible()
