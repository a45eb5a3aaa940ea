import importlib

import pytest

from promptc.runtime.core.options import Options
from promptc.runtime.protocol.server import Server
from promptc.workspace.loading import load
from promptc.workspace.pipeline import analyse
from runtime.protocol.raw import Raw
from support import build, write_files

SPEC = """
[server]
name = "wire-demo"
version = "2.5.0"
instructions = "Ask for a review."

[[context]]
name = "stage"
default = "development"
per_request = true

[[resources]]
name = "guide"
uri = "docs://guide"
description = "The style guide"
text = "Be brief."

[[resources]]
name = "logo"
uri = "docs://logo"
file = "assets/logo.png"

[[resources]]
name = "project"
uri_template = "project://{+path}"
root = true

[[resources]]
name = "noisy"
uri = "live://noisy"
provider = "assets/live.py:noisy"

[[resources]]
name = "slow"
uri_template = "live://slow{?seconds}"
provider = "assets/live.py:slow"

[[resources]]
name = "broken"
uri = "live://broken"
provider = "assets/live.py:broken"

[[prompts]]
name = "review"
version = "2.0.0"
description = "Review code 审查"
tags = ["quality"]
arguments = [
  { name = "code", description = "The code" },
  { name = "depth", choices = ["quick", "thorough"], default = "quick" },
  { name = "limit", type = "integer", default = 3 },
]
template = "{{ depth }} review, {{ limit }} points: {{ code }}"

[[prompts]]
name = "review"
version = "1.0.0"
deprecated = "Use 2.0.0."
arguments = [{ name = "code" }]
template = "Old review: {{ code }}"

[[prompts]]
name = "greet"
template = "Hello"
variants = [{ name = "plain" }, { name = "warm", template = "Welcome" }]

[[prompts]]
name = "stage"
template = "In {{ context.stage }}"

[[prompts]]
name = "rich"
messages = [
  { role = "system", text = "Be kind." },
  { resource = "docs://guide" },
  { link = "docs://guide" },
  { image = "assets/logo.png" },
  { audio = "assets/beep.wav" },
]

[[prompts]]
name = "dialogue"
messages = [
  { role = "assistant", text = "Ready." },
  { role = "system", text = "Be kind." },
  { text = "Hi." },
  { role = "assistant", text = "Hello." },
  { image = "assets/logo.png" },
]

[[prompts]]
name = "plan"
arguments = [
  { name = "goal", description = "What to reach", max_length = 50 },
  { name = "days", type = "integer", min = 1, max = 9 },
  { name = "urgent", type = "boolean" },
  { name = "start", type = "date" },
  { name = "size", choices = ["S", "L"] },
  { name = "teams", type = "array", items = { choices = ["web", "ops"] } },
]
template = "{{ goal }}/{{ days + 1 }}/{{ urgent }}/{{ start }}/{{ size }}/{{ teams | join('+') }}"

[[prompts]]
name = "wait"
arguments = [{ name = "seconds" }]
messages = [{ resource = "live://slow?seconds={{ seconds }}" }]

[[prompts]]
name = "source"
arguments = [{ name = "path" }]
messages = [{ resource = "project://{{ path }}" }]
"""

PROVIDERS = """
import os
import subprocess
import sys
import time


def noisy() -> str:
    print("stray print", flush=True)
    os.write(1, b"stray bytes")
    subprocess.run([sys.executable, "-c", "print('stray child')"], check=True)
    return f"read {sys.stdin.read()!r}"


def slow(seconds: float = 0) -> str:
    time.sleep(seconds)
    return "late"


def broken() -> str:
    raise RuntimeError("password hunter2")
"""

FILES = {
    "server.toml": SPEC,
    "assets/live.py": PROVIDERS,
    "assets/logo.png": b"\x89PNG\r\n\x1a\n\x00\xff",
    "assets/beep.wav": b"RIFF\x00\x00\x00\x00WAVE\xff",
}


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return build(tmp_path_factory.mktemp("demo"), FILES)


@pytest.fixture(scope="session")
def paged(tmp_path_factory):
    """No optional feature, and five prompts in pages of two."""
    spec = '[server]\nname = "paged"\npage_size = 2\n'
    for number in range(5):
        spec += f'[[prompts]]\nname = "p{number}"\ntemplate = "Text {number}"\n'
    return build(tmp_path_factory.mktemp("paged"), spec)


@pytest.fixture
def start():
    """Starts a package as a process that speaks raw lines, and ends it afterwards."""
    started = []

    def start(*arguments, **settings):
        started.append(Raw(*arguments, **settings))
        return started[-1]

    yield start
    for server in started:
        server.kill()


@pytest.fixture
def in_memory(demo):
    """Makes the demo's server in this process, which saves a second for each test."""
    with demo.imported():
        catalog = importlib.import_module(f"{demo.name}._catalog").CATALOG
        runtime = f"{demo.name}._runtime"
        protocol = importlib.import_module(f"{runtime}.protocol.server")
        replay = importlib.import_module(f"{runtime}.testing.replay")

        def server(**given):
            options = protocol.Options(**given)
            catalog.start(options)
            made = protocol.Server(catalog, options)
            made.transport = lambda: replay.in_memory(made)
            return made

        yield server
        catalog.stop()


@pytest.fixture(scope="session")
def catalog(tmp_path_factory):
    """The demo on promptc's own copy of the runtime, with a root and no recording."""
    folder = tmp_path_factory.mktemp("direct")
    write_files(folder, FILES | {"root/a.txt": "A file"})
    (server,) = analyse(folder / "server.toml").servers
    with load(server) as loaded:
        loaded.catalog.start(Options(roots={"project": folder / "root"}, record=False))
        yield loaded.catalog


@pytest.fixture
def core(catalog):
    return Server(catalog, Options(tools=True))
