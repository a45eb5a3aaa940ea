"""Helpers that drive promptc and its packages as users do."""

import contextlib
import io
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from promptc.cli.main import run

REPOSITORY = Path(__file__).parent.parent


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str


class _Capture:
    """Stands in for a standard stream during one command, and is the real one after.

    A library that the command is first to import or set up may keep it for good, as
    `mcp` does for the standard error of the servers that it starts.
    """

    def __init__(self):
        self._stream = io.StringIO()

    def __getattr__(self, name):
        return getattr(self._stream, name)

    def end(self, real):
        text, self._stream = self._stream.getvalue(), real
        return text


def promptc(*arguments, cwd=None):
    """Run the command line in this process, which saves the start-up time."""
    stdout, stderr = _Capture(), _Capture()
    with (
        contextlib.chdir(cwd or os.getcwd()),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
    ):
        try:
            status = run([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        finally:
            printed = stdout.end(sys.__stdout__), stderr.end(sys.__stderr__)
    return Outcome(status, *printed)


def write_files(folder, files):
    """Write a mapping of relative paths to text or bytes."""
    for name, content in files.items():
        file = Path(folder, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder)


def read_files(folder):
    """Every file under a folder, by relative path."""
    return {
        file.relative_to(folder).as_posix(): file.read_bytes()
        for file in sorted(Path(folder).rglob("*"))
        if file.is_file() and "__pycache__" not in file.parts
    }


@dataclass
class Package:
    """A generated project that is not installed."""

    project: Path

    @property
    def name(self):
        return self.project.name

    def command(self, *options):
        return [sys.executable, "-m", self.name, *map(str, options)]

    def environment(self, **variables):
        return {**os.environ, "PYTHONPATH": str(self.project / "src"), **variables}

    def client(self, *options, mode="legacy", env=None, **settings):
        """The official client, connected over stdio. Use it with `async with`."""
        from mcp import Client, StdioServerParameters

        program, *arguments = self.command(*options)
        server = StdioServerParameters(
            command=program, args=arguments, env=self.environment(**env or {})
        )
        return Client(server, mode=mode, **settings)

    @contextlib.contextmanager
    def imported(self):
        """The package as a library, forgotten again afterwards."""
        import importlib

        sys.path.insert(0, str(self.project / "src"))
        try:
            yield importlib.import_module(self.name)
        finally:
            sys.path.remove(str(self.project / "src"))
            for name in [n for n in sys.modules if n.partition(".")[0] == self.name]:
                del sys.modules[name]


def build(folder, spec):
    """Build one server from TOML text, a mapping of files, or an existing path."""
    if not isinstance(spec, Path):
        files = {"server.toml": spec} if isinstance(spec, str) else spec
        spec = write_files(Path(folder, "specs"), files)
    out = Path(folder, "generated")
    outcome = promptc("build", spec, "--out", out)
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    (project,) = [path for path in out.iterdir() if not path.name.startswith(".")]
    return Package(project)


def peak_megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1000
