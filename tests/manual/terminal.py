"""Runs the manual's commands in bash, as a reader types them."""

import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from http_support import TOOLS, free_port, listening
from manual.pages import commands_in
from runtime.protocol.raw import Script, encode
from support import write_files

# uv stands in for pip, which would take minutes, and installs into a new environment.
PIP = f"""#!/bin/sh
[ -d "$VIRTUAL_ENV" ] || uv venv --quiet --python "{sys.executable}" "$VIRTUAL_ENV"
exec uv pip "$@"
"""


class Terminal:
    """`fills` has what a reader would replace, such as a port or a server's address."""

    def __init__(self, page, home, model):
        self.page, self.port = page, free_port()
        self.folder = home / "my-prompts"
        self.folder.mkdir()
        self.fills = {"8000": self.port}
        write_files(home, {"bin/pip": PIP})
        (home / "bin/pip").chmod(0o755)
        path = [home / "bin", home / "venv/bin", Path(sys.executable).parent]
        path += [TOOLS / "bin", TOOLS / "node/bin", os.environ["PATH"]]
        self.environment = os.environ | {
            "PATH": os.pathsep.join(map(str, path)),
            "VIRTUAL_ENV": str(home / "venv"),
            "XDG_DATA_HOME": str(home / "data"),
            "BROWSER": "true",
            # As on a terminal, standard output and error then keep their order.
            "PYTHONUNBUFFERED": "1",
            "NO_PROXY": "127.0.0.1",
            "OPENAI_BASE_URL": model.url,
            "ANTHROPIC_BASE_URL": model.url,
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "OPENAI_API_KEY": "dummy",
            "ANTHROPIC_API_KEY": "dummy",
            "GEMINI_API_KEY": "dummy",
        }

    def write(self, files):
        write_files(self.folder, files)

    def read(self, name):
        return (self.folder / name).read_text("utf-8")

    def fill(self, text):
        words = "|".join(map(re.escape, self.fills))
        return re.sub(words, lambda word: str(self.fills[word[0]]), text)

    def command(self, *scripts):
        """The words that run the scripts. bash hands its process to the last command."""
        commands = commands_in("\n".join(scripts))
        for command in commands:
            self.page.ran(command)
        *first, last = [
            f"cd {shlex.quote(str(self.folder))}",
            *map(self.fill, commands),
        ]
        last = last if "|" in last else f"exec {last}"
        return ["bash", "-eo", "pipefail", "-c", "\n".join([*first, last])]

    def attempt(self, *scripts, given=""):
        return subprocess.run(
            self.command(*scripts),
            env=self.environment,
            input=given,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )

    def run(self, *scripts, status=0, given=""):
        done = self.attempt(*scripts, given=given)
        assert done.returncode == status, f"{scripts}\n{done.stdout}{done.stderr}"
        return done.stdout

    def python(self, code):
        return self.run("python -", given=code)

    def follow(self, transcript):
        """Runs each command after a `$`, compares what it prints, and gives its status."""
        for step in re.split(r"(?m)^\$ ", transcript)[1:]:
            command, _, shown = step.partition("\n")
            done = self.attempt(f"{command} 2>&1")
            if not command.startswith("git "):
                printed = re.sub(r"(?m) +$", "", done.stdout)
                start, cut, _ = self.fill(shown).partition("...\n")
                assert (printed[: len(start)] if cut else printed) == start, command
            yield done.returncode

    def ask(self, command, method="prompts/list", /, **params):
        """The result that the command's server gives over stdio."""
        script = Script()
        asked = encode(*script.opening(), script.message(method, **params)).decode()
        return json.loads(self.run(command, given=asked).splitlines()[-1])["result"]

    def get(self, command, /, **params):
        """The messages of a prompt, which the official client gets from the command."""
        program, *words = self.command(command)
        server = StdioServerParameters(
            command=program, args=words, env=self.environment
        )

        async def get():
            async with Client(server) as client:
                return str((await client.get_prompt(**params)).messages)

        return anyio.run(get)

    def serving(self, *scripts):
        return listening(self.command(*scripts), self.port, self.environment)

    @contextlib.contextmanager
    def started(self, command):
        """The first line that the command prints. It runs until the block ends."""
        with subprocess.Popen(
            self.command(command), env=self.environment, stdout=subprocess.PIPE
        ) as process:
            try:
                yield process.stdout.readline().decode().strip()
            finally:
                process.terminate()

    def commit(self):
        """Commits everything, as the revision that `origin/main` names."""
        self.run(
            "git init --quiet\ngit add .\ngit commit --message Base",
            "git update-ref refs/remotes/origin/main HEAD",
        )
