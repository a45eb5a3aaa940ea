"""`promptc test`.

A case is named PROMPT@VERSION::CASE[VARIANT]. Golden files lie in snapshots/,
beside the server's file, and only --update writes or deletes them.

examples:
  promptc test
  promptc test specs/ --update
  promptc test -k code_review
  promptc test --coverage --junit report.xml"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from typing import TYPE_CHECKING

from promptc.base.printing import counted, format_github, format_json
from promptc.base.terminal import Painter, prints_to_stderr
from promptc.cli.common import (
    add_format,
    add_junit,
    add_keywords,
    add_only,
    add_paths,
    add_server,
    checked_project,
    chosen_projects,
    progress,
    wants_colour,
)
from promptc.output.named import write_named
from promptc.runtime.testing.golden import visible

if TYPE_CHECKING:
    from promptc.tools.test.running import Verdict
    from promptc.tools.test.suite import Outcome

_DIFF_COLOURS = {"-": "red", "+": "green", "@": "cyan"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_paths(parser)
    parser.add_argument(
        "--update",
        action="store_true",
        help="accept the results as the golden files, and delete orphaned ones",
    )
    add_only(parser)
    add_server(parser)
    add_keywords(parser)
    parser.add_argument(
        "--coverage", action="store_true", help="fail on each branch that no case takes"
    )
    add_format(parser, "github")
    add_junit(parser)


def run(args: argparse.Namespace) -> int:
    from promptc.tools.test.suite import run_suite
    from promptc.workspace.scope import Scope

    analyses = chosen_projects(args, args.only)
    inside = {
        folder
        for analysis in analyses
        for folder in analysis.libraries
        if analysis.selected is None and analysis.holds(folder)
    } - {analysis.path for analysis in analyses}
    analyses += [checked_project(Scope(folder)) for folder in sorted(inside)]
    with prints_to_stderr():
        outcome = run_suite(
            analyses,
            update=args.update,
            keywords=args.keywords,
            coverage=args.coverage,
            reuse=not args.junit,
            progress=progress,
        )
    unreached = [
        f"{branch.place}: no case of {prompt.name}@{prompt.version} takes: {branch.label}"
        for branch, prompt in outcome.coverage.missed
    ]
    if args.format == "json":
        sys.stdout.write(format_json(outcome.findings(analyses)))
    elif args.format == "github":
        sys.stdout.writelines(map(format_github, outcome.findings(analyses)))
    else:
        _print_outcome(outcome, unreached, args.coverage)
    if args.junit:
        from promptc.tools.test.junit import format_junit

        report = format_junit(outcome.verdicts, outcome.orphans, unreached)
        write_named(args.junit, report)
    return int(outcome.failed)


def _print_outcome(outcome: Outcome, unreached: list[str], coverage: bool) -> None:
    paint = Painter(wants_colour(sys.stdout))
    for verdict in outcome.all_verdicts:
        _print_verdict(verdict, paint)
    for file in outcome.pruned:
        print(f"deleted {visible(str(file))}")
    for file in outcome.orphans:
        print(
            f"{visible(str(file))}: {paint('orphaned', 'red')}: no case has this file"
        )
    for line in unreached:
        print(visible(line))
    _print_summary(outcome, coverage, paint)


def _print_verdict(verdict: Verdict, paint: Painter) -> None:
    if verdict.status == "written":
        print(f"wrote {visible(str(verdict.file))}")
    elif verdict.status != "passed":
        status = paint(verdict.status, "red")
        print(f"{verdict.planned.place}: {status}: {visible(verdict.planned.case.id)}")
        for line in "\n".join(verdict.notes).split("\n"):
            print(f"  {visible(line)}")
        for line in verdict.diff.splitlines():
            colour = _DIFF_COLOURS.get(line[0])
            print(f"  {paint(line, colour) if colour else line}")
        print()


def _print_summary(outcome: Outcome, coverage: bool, paint: Painter) -> None:
    verdicts = outcome.all_verdicts
    counts = Counter[str](verdict.status for verdict in verdicts)
    counts.update(passed=outcome.unchanged)
    cases = counted(counts.total(), "case")
    counts.update(orphaned=len(outcome.orphans), deleted=len(outcome.pruned))
    if coverage:
        total = len(outcome.coverage.owners)
        print(f"{total - len(outcome.coverage.missed):,} of {total:,} branches taken")
    order = ("passed", "written", "failed", "missing", "skipped", "orphaned", "deleted")
    tally = ", ".join(f"{counts[key]:,} {key}" for key in order if counts[key])
    line = f"{cases}{': ' if tally else ''}{tally}"
    print(paint(line, "red" if outcome.failed else "green"))
    if counts["missing"] or outcome.orphans or any(v.diff for v in verdicts):
        print("If the changes are intended, run this again with --update.")
