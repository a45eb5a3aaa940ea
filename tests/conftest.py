import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support import REPOSITORY, write_files

pytest_plugins = ["windows"] if os.name == "nt" else []

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
def private_user_folders(tmp_path_factory):
    """Keep caches and experiment data out of the real home folder."""
    for variable in ("XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        os.environ[variable] = str(tmp_path_factory.mktemp(variable.lower()))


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


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """The working tree as a repository of its own, so uncommitted work is tested."""
    folder = tmp_path_factory.mktemp("checkout")
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "compiler", folder / "compiler", ignore=ignore)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(REPOSITORY / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        subprocess.run([*git, *step], cwd=folder, check=True, capture_output=True)
    return folder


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
