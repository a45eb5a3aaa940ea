"""Review: the verdicts of `promptc test`, and accepting what was shown."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from pydantic import Field

from promptc.base.diagnostics import Place
from promptc.base.failure import Failure
from promptc.base.files import DISK
from promptc.base.reads import digest_of
from promptc.base.words import compare_words
from promptc.ir.server import Server
from promptc.runtime.testing.golden import SIGNATURE
from promptc.tools.studio.project import (
    Json,
    Named,
    Project,
    Request,
    Scope,
    is_usable,
    untestable,
)
from promptc.tools.test.names import server_folder
from promptc.tools.test.orphans import find_orphans
from promptc.tools.test.plan import Planned, plan
from promptc.tools.test.running import Verdict, run_cases
from promptc.workspace.git import run_git
from promptc.workspace.loading import load

# So many prompts are tested in one request, and others get their turn in between.
_PART = 200
# The key of a case that each kind of note is about.
_KEYS = {
    "the call failed": "arguments",
    r"the (error does not|call should)": "error",
    r"the \w+ does not contain": "contains",
    r"the \w+ contains": "not_contains",
    "the stand-in": "resources",
}


class Review(Scope):
    start: int = Field(0, ge=0)


class Seen(Named):
    id: str
    digest: str


class Accept(Request):
    cases: list[Seen]


class Prune(Request):
    paths: list[str]


def verdicts_of(server: Server, cases: Sequence[Planned]) -> list[Verdict]:
    """Writes nothing."""
    folder, home = server_folder(server), DISK.real(server.folder)
    for file in (folder / planned.case.golden for planned in cases):
        if DISK.real(file) != os.path.join(home, file.relative_to(server.folder)):
            raise Failure(f"{file} is behind a link; snapshots/ must hold it itself.")
    with load(server) as loaded:
        return list(run_cases(loaded.catalog, cases, folder, update=False))


def review(project: Project, request: Review) -> Json:
    """The verdicts of one prompt, or of the next part of all."""
    analysis = project.analysis()
    usable = [
        (server, name)
        for server in analysis.checked
        for name in server.names
        if request.has(server, name) and is_usable(server, name)
    ]
    end, rows = request.start + _PART, []
    for checked, pairs in groupby(usable[request.start : end], lambda pair: pair[0]):
        server = checked.whole(name for _, name in pairs)
        rows += [_row(project, server, v) for v in verdicts_of(server, plan(server))]
    is_last = end >= len(usable)
    is_all = is_last and not request.name
    found = project.judged().diagnostics if is_all else analysis.diagnostics
    errors = [each for each in found if each.severity == "error"]
    return {
        "cases": [row for row in rows if request.name or row["status"] != "passed"],
        "passed": sum(row["status"] == "passed" for row in rows),
        "errors": project.diagnostics(
            errors if is_all or untestable(analysis, request) else ()
        ),
        "orphans": [*map(project.shown, _orphans(project) if is_all else ())],
        "next": None if is_last else end,
        "total": len(usable),
    }


def ci(project: Project, request: Request) -> Json:
    """The report of `promptc ci` against the last commit, if there is one and that fails."""
    try:
        run_git("rev-parse", "HEAD", cwd=project.root)
    except Failure:
        return {"report": ""}
    # It changes the folder of its process, so it gets one of its own.
    command = [sys.executable, "-PXutf8", "-m", "promptc", "ci", "--against=HEAD"]
    command += ["--", str(project.workspace.path)]
    done = subprocess.run(command, capture_output=True, check=False)
    report = (done.stdout or done.stderr).decode(errors="replace")
    return {"report": report if done.returncode else ""}


def _row(project: Project, server: Server, verdict: Verdict) -> Json:
    case, prompt = verdict.planned.case, verdict.planned.prompt
    row: Json = {"server": server.name, "name": prompt.name, "version": prompt.version}
    row |= {"id": case.id, "case": case.name, "variant": case.variant}
    if not verdict.change:
        notes = [
            project.where(_to_change(verdict.planned, note)) | {"text": note}
            for note in verdict.notes
            if not note.startswith("the result differs")
        ]
        return row | {"status": verdict.status, "notes": notes}
    golden, actual = verdict.change
    return row | {
        "status": "changed" if golden else "new",
        "notes": [],
        "digest": digest_of(verdict.change),
        # Without the first line, which only names the format.
        "pieces": compare_words(
            *(
                re.sub(f"^{SIGNATURE}.*\n", "", text)
                for text in (golden or actual, actual)
            )
        ),
    }


def _to_change(planned: Planned, note: str) -> Place:
    keys = (key for start, key in _KEYS.items() if re.match(start, note))
    return planned.place.at(next(keys, "name"))


def _orphans(project: Project) -> list[Path]:
    """None while there is an error, as any file might then belong to a broken prompt."""
    analysis = project.analysis()
    found = find_orphans(analysis, [(each, plan(each)) for each in analysis.servers])
    return [file for file in found if project.is_content(file)]


def accept(project: Project, request: Accept) -> Json:
    """Writes the results that were shown, or else none."""
    files: dict[str, bytes] = {}
    for _, group in groupby(request.cases, lambda seen: seen.server):
        cases = list(group)
        checked = [project.sound(seen) for seen in {s.name: s for s in cases}.values()]
        server = checked[0].whole(dict.fromkeys(seen.name for seen in cases))
        seen = {each.id: each.digest for each in cases}
        found = verdicts_of(server, [p for p in plan(server) if p.case.id in seen])
        if seen != {v.planned.case.id: digest_of(v.change) for v in found if v.change}:
            raise Failure("A result has changed since it was shown. Look again.")
        files |= {str(v.file): v.change[1].encode() for v in found if v.change}
    return {"undo": project.change(files, "accepted")}


def delete_orphans(project: Project, request: Prune) -> Json:
    orphans = {project.shown(file): str(file) for file in _orphans(project)}
    if not orphans.keys() >= set(request.paths):
        raise Failure("Not every one of these is a golden file without a case.")
    return {
        "undo": project.change({orphans[p]: None for p in request.paths}, "deleted")
    }
