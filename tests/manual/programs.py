"""Other makers' programs, which `.ci/example-tools` installs."""

import os

import pytest

from http_support import TOOLS, lacking, needed
from tools.config.isolation import isolated


def program(name):
    return needed(name, TOOLS / "examples/bin")


def run_isolated(command, folder, **settings):
    """What the command prints, when it runs with only loopback."""
    try:
        done = isolated(list(map(os.fspath, command)), folder, timeout=120, **settings)
    except pytest.skip.Exception as skip:
        lacking(skip.msg)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
