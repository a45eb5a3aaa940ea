"""`promptc ci`.

It runs check, test, build --check, export --check, eval --offline and diff,
and says which of them did not apply. It writes no file and calls no model.
--format github adds annotations, and puts the report in the job's summary.

examples:
  promptc ci
  promptc ci --against origin/main --format markdown
  promptc ci --against v1.0 --release --strict --coverage

exit status: 1 if a step failed or could not be run, 2 for a wrong call"""

import argparse
import os
import sys
from functools import cache
from pathlib import Path

from promptc.base.failure import WrongCall
from promptc.base.terminal import prints_to_stderr
from promptc.cli.commands.diff import add_diff_options
from promptc.cli.common import (
    add_against,
    add_format,
    add_junit,
    add_path,
    checked_project,
    checked_side,
    judged,
    projects,
)
from promptc.cli.model_options import add_model_options, model_options, number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_path(parser)
    add_against(parser)
    add_format(parser, "markdown", "github")
    add_junit(parser)
    add_diff_options(parser)
    add("--strict", action="store_true", help="fail on warnings too")
    add("--coverage", action="store_true", help="fail on a branch that no case takes")
    add("--prune", action="store_true", help="count others' output as stale")
    evals = parser.add_mutually_exclusive_group().add_argument
    evals("--min-pass", type=number(float, 0, 1), metavar="RATE", help="as for eval")
    evals("--no-eval", action="store_true", help="if you commit no answers of a model")
    add_model_options(parser, makes_calls=False)


def run(args: argparse.Namespace) -> int:
    from promptc.output.named import write_named
    from promptc.tools.ci import report
    from promptc.tools.ci.repository import Repository
    from promptc.tools.ci.steps import Checks
    from promptc.workspace.pipeline import Analysis
    from promptc.workspace.revisions import AbsentAtRevision
    from promptc.workspace.scope import Scope

    if args.against == "":
        raise WrongCall("--against got an empty name, so nothing would be compared")
    if not args.against and (args.release or args.allow):
        raise WrongCall("--release and --allow need --against")
    (project,) = projects([args.path])
    if project.parts:
        raise WrongCall(f"ci checks a whole project, so give it {project.path}")
    analysis = judged(project)

    @cache
    def old(folder: Path) -> Analysis:
        if folder == analysis.path:
            return checked_side(args.against, project)
        if not os.path.exists(args.against):
            return checked_side(args.against.partition(":")[0], Scope(folder))
        for library in old(analysis.path).libraries:
            if library.name == folder.name:
                return checked_project(Scope(library), warnings=False)
        raise AbsentAtRevision(f"{args.against} has no library in {folder.name}")

    checks = Checks(
        analysis=analysis,
        libraries=[judged(Scope(f)) for f in analysis.libraries if not analysis.failed],
        old=old,
        repository=Repository(project.path),
        models=model_options(args),
        against=args.against,
        allow=args.allow,
        release=args.release,
        strict=args.strict,
        coverage=args.coverage,
        prune=args.prune,
        min_pass=args.min_pass,
        no_eval=args.no_eval,
    )
    with prints_to_stderr():
        steps = list(checks.run())
    sys.stdout.write(getattr(report, f"as_{args.format}")(steps))
    if args.format == "github" and (path := os.getenv("GITHUB_STEP_SUMMARY")):
        with open(path, "a", encoding="utf-8", errors="backslashreplace") as summary:
            summary.write(report.as_markdown(steps))
    if args.junit:
        write_named(args.junit, report.as_junit(steps))
    return max(step.status for step in steps)
