import importlib
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from http_support import free_port, needed
from runtime.experiments.lab import SPEC, execute
from support import build


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    return build(tmp_path_factory.mktemp("shop"), SPEC)


@pytest.fixture
def shop(package):
    """The package as a library. It records nothing until it is given a store."""
    with package.imported() as library:
        library.configure(store="off")
        yield library
        library.configure(store="off")


@pytest.fixture
def recorder(shop):
    """The module whose limits some tests lower."""
    return importlib.import_module("shop._runtime.experiments.recorder")


@pytest.fixture(scope="session")
def postgres_server():
    """The URL of a PostgreSQL of our own, without a database name."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb = Path(needed("initdb", *debian, os.environ["PATH"]))
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text("s3cret")
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [initdb.with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True)

        run("initdb", "-N", "-U", "lab", "-A", "password", "--pwfile", "password")
        settings = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off"
        run("pg_ctl", "start", "-w", "-l", "log", "-o", settings)
        yield f"postgresql://lab:s3cret@127.0.0.1:{port}"
        run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture
def postgres(postgres_server):
    name = f"lab_{uuid.uuid4().hex}"
    execute(f"{postgres_server}/postgres", f"CREATE DATABASE {name}")
    return f"{postgres_server}/{name}"


@pytest.fixture
def sqlite(tmp_path):
    return f"sqlite:///{tmp_path / 'store.db'}"


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def store(request):
    return request.getfixturevalue(request.param)
