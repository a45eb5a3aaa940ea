"""`promptc eval`.

It runs the tests that have `expect`, and the rows of datasets. Answers are
recorded in answers/, beside the server's file, so a second run is free.

examples:
  promptc eval
  promptc eval --against origin/main --format markdown
  promptc eval --model gpt-6-luna --model claude-sonnet-5 --format html >evals.html
  promptc eval --base-url http://localhost:11434/v1 --model llama3.2
  promptc eval --offline --min-pass 0.9

exit status: 1 for an answer without a score, a regression or a rate below
--min-pass; without it, for any failed answer that has no old score to meet,
and for any drop on so few cases that none could be a regression"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from promptc.base.failure import Failure, WrongCall
from promptc.base.printing import counted, first_names
from promptc.base.terminal import prints_to_stderr
from promptc.cli.common import (
    add_against,
    add_format,
    add_junit,
    add_keywords,
    add_only,
    add_paths,
    add_server,
    checked_side,
    chosen_projects,
    progress,
    projects,
)
from promptc.cli.model_options import add_model_options, model_options, number

if TYPE_CHECKING:
    from promptc.tools.eval.options import ModelOptions
    from promptc.tools.eval.plan import PromptPlan
    from promptc.workspace.scope import Scope

T = TypeVar("T")

MAX_REPEAT = 1_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_paths(parser)
    add_only(parser)
    add_server(parser)
    add_keywords(parser)
    add_against(parser)
    add(
        "--repeat",
        type=number(int, 1, MAX_REPEAT),
        default=1,
        metavar="N",
        help="answers for each case (default: 1)",
    )
    add(
        "--min-pass",
        type=number(float, 0, 1),
        metavar="RATE",
        help="fail below this pass rate, such as 0.9",
    )
    add(
        "--max-calls",
        type=number(int, 0, 10**9),
        metavar="N",
        help="make no call at all if more than this many may be needed",
    )
    add("--offline", action="store_true", help="use only recorded answers")
    add("--prune", action="store_true", help="delete the answers that were not used")
    add_format(parser, "markdown", "html")
    add_junit(parser)
    add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    from promptc.output.named import write_named
    from promptc.tools.eval import formats
    from promptc.tools.eval.results import UNSCORED
    from promptc.tools.eval.running import Run
    from promptc.tools.eval.scores import findings

    options = model_options(args)
    (project,) = projects(args.paths, single="eval")
    is_part = args.keywords or args.only or args.server or project.parts
    if args.prune and (is_part or project.path.is_file()):
        raise WrongCall(
            "--prune needs every case, so give a server's folder and no filter"
        )
    with prints_to_stderr():
        work = Run(_plans(args, project, options), options, args.repeat)
        needed = 0 if args.offline else work.calls_needed()
        if args.max_calls is not None and needed > args.max_calls:
            raise Failure(
                f"this run may need {counted(needed, 'call')}, but --max-calls is"
                f" {args.max_calls:,}; none was made"
            )
        evaluation = work.evaluate(offline=args.offline, progress=_progress)
    is_compared = args.against is not None
    found = findings(evaluation, min_pass=args.min_pass, is_compared=is_compared)
    sys.stdout.write(getattr(formats, f"as_{args.format}")(evaluation, found))
    if args.junit:
        write_named(args.junit, formats.as_junit(evaluation, found))
    arms = [arm for prompt in evaluation.prompts for arm in prompt.arms]
    if any(arm.counts["missing"] for arm in arms):
        print("To record what is missing, run this without --offline.", file=sys.stderr)
    if args.prune and any(arm.counts[status] for arm in arms for status in UNSCORED):
        print("Nothing was pruned, as some cases have no score.", file=sys.stderr)
    elif args.prune:
        print(f"deleted {counted(work.prune(), 'unused answer')}", file=sys.stderr)
    return int(bool(found))


def _plans(
    args: argparse.Namespace, project: Scope, options: ModelOptions
) -> list[PromptPlan]:
    from promptc.tools.eval.choosing import both_sides
    from promptc.tools.eval.plan import make_plan

    (analysis,) = chosen_projects(args, args.only)
    earlier = (
        () if args.against is None else checked_side(args.against, project).checked
    )
    servers, old = both_sides(analysis.checked, earlier)
    covered = {(s.name, family.name) for s in servers for family in s.families}
    uncovered = [
        name
        for server in analysis.checked
        for name in server.names
        if (server.head.name, name) not in covered
        and analysis.is_selected(server.head.name, name)
    ]
    plans = make_plan(
        servers,
        options,
        keywords=args.keywords,
        old=old,
        is_chosen=lambda s, p: analysis.is_selected(s.name, p.name),
    )
    if not plans:
        raise WrongCall(
            f"{args.paths[0]} has nothing to evaluate; give a test an `expect`, or add a"
            " [[prompts.datasets]]"
        )
    if uncovered:
        shown = first_names(uncovered)
        print(f"Without cases, so not evaluated: {shown}", file=sys.stderr)
    for plan in plans:
        if args.against and not plan.arms[-1].is_old:
            name = plan.prompt.name
            print(f"{args.against} has no {name} to compare with", file=sys.stderr)
    return plans


def _progress(items: Iterable[T], total: int, label: str) -> Iterable[T]:
    """One call can be long work, and a log should say what is being paid for."""
    if total and not sys.stderr.isatty():
        print(f"{label}: {counted(total, 'call')}", file=sys.stderr)
    return progress(items, total, label, long=1)
