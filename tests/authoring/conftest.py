import subprocess
from pathlib import Path

import pytest

from support import write_files


@pytest.fixture
def git(tmp_path, monkeypatch):
    """Runs git in `tmp_path`, without the user's own settings."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "no-config"))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")

    def run(*arguments):
        command = ["git", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    return run


CLOCK = """\
import os
import time


def now() -> str:
    print("printed by the provider")
    os.write(1, b"written by the provider\\n")
    return str(time.time_ns())
"""


@pytest.fixture
def everything(tmp_path):
    """A project whose spec uses every kind of content and case."""
    spec = (Path(__file__).parent / "fixtures/everything.toml").read_bytes()
    files = {"server.toml": spec, "assets/clock.py": CLOCK}
    write_files(tmp_path / "specs", files | {"assets/logo.png": b"\x89PNG\r\n\x1a\n"})
    return tmp_path
