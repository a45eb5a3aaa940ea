"""What users made with the release 8a7a54a opens whole. `record.py` has the method."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from support import Package, promptc, read_files, write_files

FIXTURES = Path(__file__).parent / "fixtures"
PROJECTS = ["converted", *sorted(p.parent.name for p in FIXTURES.glob("*/specs"))]
CALLS = json.loads((FIXTURES / "calls.json").read_bytes())
ROUNDS = json.loads((FIXTURES / "rounds.json").read_bytes())
MANIFEST = (FIXTURES / "manifest.txt").read_text()


def copied(project, folder):
    """The project's specs. `converted` is `written`, each file in the other format."""
    specs = folder / "specs"
    if project == "converted":
        originals = shutil.ignore_patterns("*.toml", "*.json")
        shutil.copytree(FIXTURES / "written/specs", specs, ignore=originals)
        return shutil.copytree(FIXTURES / project, specs, dirs_exist_ok=True)
    return shutil.copytree(FIXTURES / project / "specs", specs)


def succeeds(*arguments):
    outcome = promptc(*arguments)
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    return outcome.stdout


def reported(specs, store):
    report = succeeds("report", specs, "--store", store, "--format", "json")
    return json.loads(report)["servers"][0]["rounds"]


def figures(rounds):
    """What the report said at the release, without any key that came later."""
    keys = ROUNDS[0]["variants"][0]
    return [
        (r["prompt"], r["version"], r["current"], r["first_use"], r["last_use"])
        + tuple({key: variant[key] for key in keys} for variant in r["variants"])
        for r in rounds
    ]


def rows(store, query):
    with contextlib.closing(sqlite3.connect(store)) as connection:
        return connection.execute(query).fetchall()


@pytest.fixture
def store(tmp_path):
    return shutil.copy(FIXTURES / "store.sqlite3", tmp_path)


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    """A build over the release's package, whose files hold a mark for their content."""
    folder = tmp_path_factory.mktemp("released")
    old = dict.fromkeys(MANIFEST.splitlines()[1:], "old")
    project = write_files(
        folder / "generated/help_desk",
        old | {".promptc-manifest": MANIFEST, "notes.txt": "mine"},
    )
    succeeds("build", copied("written", folder), "--out", project.parent)
    return Package(project)


@pytest.mark.parametrize("project", PROJECTS)
def test_specs_pass_and_give_their_golden_files(project, tmp_path):
    specs = copied(project, tmp_path)
    before = read_files(specs)
    found = json.loads(promptc("check", specs, "--format", "json").stdout)
    # `import` named these servers after their client, whose command they would shadow.
    client = project.removeprefix("import-")
    shadows = f"the command '{client}' would shadow the well-known one of that name"
    expected = [("warning", shadows)] * (client in ("claude", "gemini", "copilot"))
    assert [(each["severity"], each["message"]) for each in found] == expected
    succeeds("test", specs)
    shutil.rmtree(specs / "snapshots")
    succeeds("test", specs, "--update")
    assert read_files(specs) == before


def test_a_build_replaces_all_that_the_manifest_lists_and_no_more(rebuilt):
    files = read_files(rebuilt.project)
    assert files["notes.txt"] == b"mine"
    assert [name for name, content in files.items() if content == b"old"] == []
    out = rebuilt.project.parent
    succeeds("build", out.parent / "specs", "--out", out, "--check", "--prune")


@pytest.mark.parametrize("project", ["written", "converted"])
def test_the_store_has_the_same_digests_and_figures(project, tmp_path, store):
    assert all(r["current"] and r["first_use"] for r in ROUNDS)
    assert figures(reported(copied(project, tmp_path), store)) == figures(ROUNDS)


def test_each_subject_keeps_its_variant_and_its_round(rebuilt, store):
    exposures = "SELECT round, variant, subject FROM promptc_exposures"
    before = rows(store, exposures)
    with rebuilt.imported() as library:
        library.configure(store=store)
        results = [getattr(library, name)(**given) for name, given, _, _ in CALLS]
        library.configure(store="off")
    assert [r.variant for r in results] == [variant for _, _, variant, _ in CALLS]
    assert sorted(rows(store, exposures)) == sorted(before * 2)


def test_an_old_exposure_still_takes_feedback(rebuilt, store):
    exposure = CALLS[0][-1]
    with rebuilt.imported() as library:
        library.configure(store=store)
        library.record_feedback(exposure, response_time_ms=12345)
        library.configure(store="off")
    query = "SELECT id FROM promptc_exposures WHERE response_time_ms = 12345"
    assert rows(store, query) == [(exposure,)]
