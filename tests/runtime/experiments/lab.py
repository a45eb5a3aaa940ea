"""A server with experiments, and ways to see what it stored."""

import json
import subprocess
import sys
import textwrap
from contextlib import contextmanager

import sqlalchemy

from support import promptc

SPEC = """
[server]
name = "shop"

[[prompts]]
name = "pitch"
description = "Sell something"
arguments = [
  { name = "product" },
  { name = "mode", choices = ["usual", "fixed", "replaced"], default = "usual" },
]
template = "Sell {{ product }}."
variants = [
  { name = "plain", weight = 50 },
  { name = "loud", weight = 50, template = "SELL {{ product }}!" },
]
conditions = [{ when = "mode == 'fixed'", template = "Fixed." }]
modifiers = [{ when = "mode == 'replaced'", action = "replace", content = "Replaced." }]
tests = [{ name = "tea", arguments = { product = "tea" } }]

[[prompts]]
name = "slogan"
description = "Three ways"
template = "A"
variants = [
  { name = "a", weight = 70 },
  { name = "b", weight = 20, template = "B" },
  { name = "c", weight = 10, template = "C" },
]
"""


@contextmanager
def connected(store):
    url = store.replace("postgresql:", "postgresql+psycopg:")
    engine = sqlalchemy.create_engine(
        url, poolclass=sqlalchemy.NullPool, isolation_level="AUTOCOMMIT"
    )
    with engine.connect() as connection:
        yield connection


def execute(store, statement):
    with connected(store) as connection:
        result = connection.exec_driver_sql(statement)
        return [tuple(row) for row in result] if result.returns_rows else None


def stored_ids(store):
    with connected(store) as connection:
        if not sqlalchemy.inspect(connection).has_table("promptc_exposures"):
            return []
    return sorted(id_ for (id_,) in execute(store, "SELECT id FROM promptc_exposures"))


def measures(store):
    return execute(
        store, "SELECT success, response_time_ms, satisfaction FROM promptc_exposures"
    )


def specs_of(package):
    return package.project.parent.parent / "specs"


def rounds(specs, store, prompt="pitch"):
    outcome = promptc("report", specs, "--store", store, "--format", "json")
    assert outcome.status == 0, outcome.stderr
    (server,) = json.loads(outcome.stdout)["servers"]
    return [round_ for round_ in server["rounds"] if round_["prompt"] == prompt]


def script(package, store, code, **variables):
    """Start a program that uses the package as a library."""
    return subprocess.Popen(
        [sys.executable, "-c", "import shop\n" + textwrap.dedent(code)],
        env=package.environment(SHOP_STORE=store, **variables),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def printed(process):
    """The words that a program printed. It must end well, and complain of nothing."""
    stdout, stderr = process.communicate(timeout=120)
    assert (process.returncode, stderr) == (0, "")
    return stdout.split()
