"""`promptc export`.

targets:
  skills     .agents/skills/    Codex, Gemini CLI, OpenCode, Copilot and Zed
  claude     .claude/           Claude Code's skills, rules and subagents
  copilot    .github/           Copilot's
  cursor     .cursor/           Cursor's
  gemini     .gemini/commands/  Gemini CLI's commands
  agents-md  AGENTS.md          the rules, in a marked section
  plugin     plugins/SERVER/    a Claude Code plugin, and its marketplace
  mcpb       SERVER.mcpb        the server, for Claude Desktop

examples:
  promptc export --to claude --to skills
  promptc export --to claude --only tag:python --only 'review*'
  promptc export          # the same targets and selection again
  promptc export --check  # in CI: fail if they are out of date
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from promptc.base.failure import Failure, WrongCall
from promptc.base.printing import counted, first_names
from promptc.cli.common import (
    add_only,
    add_paths,
    add_server,
    client_among,
    print_drift,
    progress,
    projects_to_write,
)
from promptc.runtime.testing.golden import visible

if TYPE_CHECKING:
    from promptc.output.plan import Plan
    from promptc.tools.export.targets import Export
    from promptc.workspace.pipeline import Analysis

_TARGETS = "skills claude copilot cursor gemini agents-md plugin mcpb"
_MOST_NAMED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_paths(parser)
    parser.add_argument(
        "--to",
        action="append",
        default=[],
        type=client_among(_TARGETS.split()),
        choices=_TARGETS.split(),
        metavar="TARGET",
        help="what to write; give it once for each target (default: as last time)",
    )
    add_only(parser, default="as last time")
    add_server(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="the project's root (default: .)",
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help="write nothing; list changed, missing and stale files, and every note",
    )
    parser.add_argument(
        "--prune",
        action="store_true",
        help="count what other servers exported to these targets as stale",
    )


def run(args: argparse.Namespace) -> int:
    from promptc.tools.export.targets import work_for

    analyses = projects_to_write(args, work_for(args.to))
    return max(_export(analysis, args) for analysis in analyses)


def _export(analysis: Analysis, args: argparse.Namespace) -> int:
    from promptc.output.owners import owner_name
    from promptc.tools.export.placing import place
    from promptc.tools.export.targets import exports
    from promptc.tools.export.wishes import wishes

    if not (wanted := wishes(analysis, args.out, args.to, args.only)):
        raise WrongCall(
            f"{analysis.path} was not exported to {args.out} before; give --to TARGET"
        )
    made = exports(analysis, wanted, progress)
    plan, others = place(made, args.out, write=not args.check, prune=args.prune)
    owners = sorted({owner_name(*other) for other in others.items()})
    _print_notes(made, in_full=args.check)
    left = [path for path in plan.edited if path not in plan.in_the_way]
    for topic, paths in (
        ("Hand-written already, just as it would be exported", plan.identical),
        ("No longer exported, but edited by hand and so kept", left),
        ("Others' exports are kept, unless you pass --prune", owners),
    ):
        _print_note("note", topic, paths, in_full=args.check)
    if args.check and not (plan.findings or any(e.tree.files for e in made)):
        raise Failure(
            f"{analysis.path} has no prompt to export, so nothing was checked"
        )
    if args.check:
        return print_drift(plan, "export")
    filled = {(e.target, e.server.head.name) for e in made if e.counts}
    for export in made:
        # A target's empty folders get no line, unless all of them are empty.
        if export.counts or (export.target, export.server.head.name) not in filled:
            filled.add((export.target, export.server.head.name))
            print(_result(export, plan))
    if stale := sorted(set(plan.stale) - plan.manifests):
        print(
            visible(
                f"removed {counted(len(stale), 'stale file')}: {first_names(stale)}"
            )
        )
    return 0


def _result(export: Export, plan: Plan) -> str:
    from promptc.tools.export.sections import FILE, file_of
    from promptc.tools.export.targets import NOUNS

    tree = export.tree
    paths = [tree.prefix + path for path in tree.files]
    where = plan.out / (tree.folder or next(iter(paths), ""))
    if export.target == "agents-md":
        paths, where = [file_of(plan.out)], plan.out / FILE
    written = sum(path in plan.missing or path in plan.changed for path in paths)
    state = f"{counted(written, 'file')} written" if written else "up to date"
    counts = " and ".join(counted(n, NOUNS[kind]) for kind, n in export.counts.items())
    name = export.server.head.name
    return f"{where.as_posix()}: {counts or '0 prompts'} of {name}, {state}"


def _print_notes(made: Iterable[Export], in_full: bool) -> None:
    """What several targets have to say alike is said once."""
    from promptc.targets.agents.standing import LOST_LIMIT

    subjects: dict[tuple[str, str], list[str]] = {}
    for export in made:
        for topic, subject in export.notes:
            subjects.setdefault((topic, export.target), []).append(subject)
    targets: dict[tuple[str, ...], list[str]] = {}
    for (topic, target), names in subjects.items():
        targets.setdefault((topic, *names), []).append(target)
    # The warning comes last, where it is seen.
    for topic, *names in sorted(targets, key=lambda k: (k[0] == LOST_LIMIT, k)):
        label = "warning" if topic == LOST_LIMIT else "note"
        sharing = ", ".join(targets[topic, *names])
        _print_note(f"{label}[{sharing}]", topic, names, in_full)


def _print_note(label: str, topic: str, names: Sequence[str], in_full: bool) -> None:

    shown = ", ".join(names)
    if names[_MOST_NAMED:] and not in_full:
        shown = f"{first_names(names, _MOST_NAMED)} (--check lists them all)"
    if names:
        print(visible(f"{label}: {topic}: {shown}"), file=sys.stderr)
