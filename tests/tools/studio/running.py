"""A studio in a process of its own, and a browser that can reach nothing else."""

import http.client
import json
import os
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

BROWSER_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
]
PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c4890000000d4944"
    "4154789c63606060f80f00010401005fe5c34b0000000049454e44ae426082"
)


class Studio:
    def __init__(self, cwd, *options, opens=False, python=sys.executable, **variables):
        command = [python, "-m", "promptc", "studio", "--port=0", *options]
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("OPENAI_", "ANTHROPIC_"))
        }
        self.process = subprocess.Popen(
            [*map(str, command), *["--no-open"] * (not opens)],
            cwd=cwd,
            env=inherited | {"NO_PROXY": "127.0.0.1"} | variables,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()
        self.port = urlsplit(self.url).port
        self.origin, self.token = self.url.split("/?token=")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.terminate()

    def send(self, method, path, body=None, **headers):
        """The reply, with its text as `.text`."""
        with closing(
            http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        ) as link:
            link.request(method, path, body, headers)
            reply = link.getresponse()
            reply.text = reply.read().decode()
            return reply

    def call(self, function, /, **request):
        bearer = f"Bearer {self.token}"
        body = json.dumps(request)
        reply = self.send("POST", f"/api/{function}", body, Authorization=bearer)
        assert reply.status != 500
        return json.loads(reply.text)

    def finish(self, function, /, **request):
        """Starts a job, and returns it once it has ended."""
        started, revision = self.call(function, **request), ""
        while True:
            news = self.call("changes", after=revision)
            (job,) = (job for job in news["jobs"] if job["id"] == started["id"])
            if job["state"] != "running":
                return job
            revision = news["revision"]


def edit(page, path, old, new):
    area = page.get_by_label(f"Text of {path}")
    assert old in area.input_value()
    area.fill(area.input_value().replace(old, new))


def save(page, path):
    with page.expect_response("**/api/save") as saved:
        page.keyboard.press("Control+s")
    assert saved.value.ok
    page.get_by_text(f"Saved {path}").wait_for()


def press(page, name):
    """The button of just this name, in the dialog if one is open."""
    within = page.get_by_role("dialog") if page.get_by_role("dialog").count() else page
    within.get_by_role("button", name=name, exact=True).click()


def tab(page, name):
    page.get_by_label("Views of this prompt").get_by_role("link", name=name).click()
