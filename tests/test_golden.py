"""One folder for each case. `make goldens` rewrites what they expect."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from promptc.base.codes import ERRORS, WARNINGS
from support import REPOSITORY, build, promptc, read_files, write_files

GOLDEN = Path(__file__).parent / "golden"
CODE_CASES = sorted((GOLDEN / "code").iterdir())
ERROR_CASES = sorted((GOLDEN / "errors").iterdir())
UPDATING = bool(os.getenv("UPDATE_GOLDENS"))
# The rest is the same in every package, and `generated/` shows it.
PARTICULAR = re.compile(
    r"pyproject.toml|src/\w+/(_catalog.py|(catalog|listing).json|__init__.py.?|prompts/(?!__).*)"
)


def run(*arguments, cwd):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


@pytest.mark.slow
@pytest.mark.parametrize("case", ERROR_CASES, ids=lambda case: case.name)
def test_messages(case):
    outcome = promptc("check", "--strict", cwd=case)
    expected = case / "expected.txt"
    if UPDATING:
        expected.write_bytes(outcome.stdout.encode())
    assert outcome.stdout == expected.read_text(encoding="utf-8")
    assert outcome.status == 1


def test_every_code_is_documented_and_shown():
    source = "".join(
        p.read_text("utf-8") for p in (REPOSITORY / "compiler").rglob("*.py")
    )
    codes = set(
        re.findall(r'(?:SpecError|report\.error|report\.warn)\(\s*"([a-z-]+)"', source)
    )
    codes |= {"unknown-filter", "unknown-test", "invalid-provider"}
    codes |= {"template-syntax", "line-break"}
    shown = "".join((case / "expected.txt").read_text("utf-8") for case in ERROR_CASES)
    assert codes == {*ERRORS, *WARNINGS}
    # A folder in git cannot hold a file that is unreadable.
    assert codes - set(re.findall(r"(?:error|warning)\[(.*?)\]", shown)) == {
        "unreadable"
    }


@pytest.mark.slow
@pytest.mark.parametrize("case", CODE_CASES, ids=lambda case: case.name)
def test_code_matches_and_runs(case, tmp_path):
    snapshots = promptc("test", *["--update"] * UPDATING, cwd=case)
    assert snapshots.status == 0, snapshots.stdout + snapshots.stderr
    project = build(tmp_path, case / "specs").project
    files = {
        p: data for p, data in read_files(project).items() if PARTICULAR.fullmatch(p)
    }
    # As text files, so that no tool mistakes these fragments for a project.
    fragments = {
        f"{re.sub(r'^src/[^/]*/', '', p)}.txt": data for p, data in files.items()
    }
    if UPDATING:
        shutil.rmtree(case / "expected", ignore_errors=True)
        write_files(case / "expected", fragments)
    expected = read_files(case / "expected")
    assert {p: d.decode() for p, d in fragments.items()} == {
        p: d.decode() for p, d in expected.items()
    }
    replay = run("pytest", "-q", "-p", "no:cacheprovider", cwd=project)
    assert replay.returncode == 0, replay.stdout
    assert "skipped" not in replay.stdout


MISUSE = """\
from datetime import date

import routing
from typed import plan

plan(title="ok", due=date.today(), owner={"name": "Ann"}, size=3).text.upper()
routing.answer_v0_9_0().messages[0].role.upper()
plan(title=1, due=date.today(), owner={"name": "Ann"})
plan(title="ok", due=date.today(), owner={"name": "Ann"}, size=4)
plan(title="ok", due=date.today(), owner={"nmae": "Ann"})
routing.answer(subject="x", context={"tier": "gold"})
routing.answer_v0_9_0(subject="x")
"""


@pytest.mark.slow
def test_generated_code_passes_the_checkers_and_misuse_does_not(tmp_path):
    out = tmp_path / "out"
    for specs in [*(case / "specs" for case in CODE_CASES), REPOSITORY / "specs"]:
        assert promptc("build", specs, "--out", out).status == 0
    for tool in (["ruff", "check", "--no-cache"], ["black", "--check"]):
        linted = run(*tool, *sorted(out.iterdir()), cwd=out)
        assert linted.returncode == 0, linted.stdout + linted.stderr
    everything = write_files(tmp_path / "src", {"misuse.py": MISUSE})
    for package in out.glob("*/src/*"):
        shutil.copytree(package, everything / package.name)
    report = run("mypy", "--strict", ".", cwd=everything).stdout
    places = set(re.findall(r"^(\S+:\d+): error", report, re.MULTILINE))
    assert places == {f"misuse.py:{line}" for line in range(8, 13)}, report
    for module in out.glob("*/src/*/prompts/*.py"):
        assert not re.search(r"\bAny\b|cast\(|type: ignore", module.read_text("utf-8"))
