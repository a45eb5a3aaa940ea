"""`promptc report` by a user who can read a store, but not write to it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from http_support import needed
from runtime.experiments.lab import connected, execute, rounds, script, specs_of
from support import read_files, write_files

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="needs file modes"),
]


def bound_by_modes(*command):
    """Root ignores file modes, unless it gives up the capabilities to do so."""
    if os.geteuid() == 0:
        dropped = "-dac_override,-dac_read_search"
        options = [f"--bounding-set={dropped}", f"--inh-caps={dropped}"]
        command = (needed("setpriv"), *options, *command)
    return subprocess.run(command, capture_output=True, text=True, check=False)


def report(package, file):
    command = ["report", specs_of(package), "--store", file, "--format", "json"]
    return bound_by_modes(sys.executable, "-m", "promptc", *command)


def uses(outcome):
    assert outcome.returncode == 0, outcome.stderr
    (server,) = json.loads(outcome.stdout)["servers"]
    return sum(v["uses"] for r in server["rounds"] for v in r["variants"])


def expose(shop, store, count):
    shop.configure(store=store)
    for _ in range(count):
        exposure = shop.pitch(product="tea").exposure
    shop.record_feedback(exposure, success=True)


@pytest.mark.parametrize(
    "folder_mode, has_log", [(0o555, False), (0o555, True), (0o755, False)]
)
def test_a_backup_is_read_whole_and_left_alone(
    package, shop, sqlite, tmp_path, folder_mode, has_log
):
    expose(shop, sqlite, 2)
    with connected(sqlite) as reader:
        if has_log:  # while someone has the store open, new rows stay in its log
            reader.exec_driver_sql("SELECT * FROM promptc_rounds").all()
        expose(shop, sqlite, 3)
        files = read_files(tmp_path)
    files.pop("store.db-shm", None)
    assert ("store.db-wal" in files) == has_log
    backup = write_files(tmp_path / "backup", files)
    for file in backup.iterdir():
        file.chmod(0o444)
    backup.chmod(folder_mode)
    assert bound_by_modes("sh", "-c", ': >> "$0"', backup / "store.db").returncode
    assert uses(report(package, backup / "store.db")) == 5
    assert read_files(backup) == files


def test_a_store_that_another_user_is_filling(package, shop, sqlite, tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can write where the reader cannot")
    expose(shop, sqlite, 5)
    tmp_path.chmod(0o555)
    code = """
        import time
        while True:
            shop.slogan()
            time.sleep(0.005)
    """
    with script(package, sqlite, code) as writer:
        try:
            first, second = (uses(report(package, sqlite)) for _ in range(2))
        finally:
            writer.kill()
    assert 5 <= first <= second


def test_an_unreadable_store_is_named(package, shop, sqlite):
    expose(shop, sqlite, 1)
    Path(file := sqlite.removeprefix("sqlite:///")).chmod(0)
    outcome = report(package, file)
    assert outcome.returncode == 1
    assert f"cannot read the store {file}: Permission denied" in outcome.stderr


def test_a_read_only_database(package, shop, postgres):
    expose(shop, postgres, 2)
    name = postgres.rpartition("/")[2]
    execute(postgres, f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    (current,) = rounds(specs_of(package), postgres)
    assert sum(variant["uses"] for variant in current["variants"]) == 2
