"""What commands share: the PATH argument, diagnostics, colour and progress."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO, TypeVar

from promptc.base.diagnostics import Diagnostic
from promptc.base.failure import Failure, WrongCall
from promptc.base.printing import counted, format_text, summary

if TYPE_CHECKING:
    from promptc.output.plan import Plan
    from promptc.workspace.pipeline import Analysis, Workspace
    from promptc.workspace.scope import Scope
    from promptc.workspace.servers import Ahead

T = TypeVar("T")

SPECS = Path("specs")
_LONG_WORK = 200
_CLIENT_NAMES = (
    ("claude", "claude-code"),
    ("gemini", "gemini-cli"),
    ("copilot", "vscode"),
)


def add_path(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        default=SPECS,
        metavar="PATH",
        help="a folder of specs, or a file in one (default: specs/)",
    )


def add_paths(parser: argparse.ArgumentParser) -> None:
    """Adds PATH to a command that takes several, as a git hook passes them."""
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        default=[SPECS],
        metavar="PATH",
        help="a folder of specs, or files in one (default: specs/)",
    )


def add_format(parser: argparse.ArgumentParser, *others: str) -> None:
    """Adds --format and --json to a command that prints its result."""
    parser.add_argument(
        "--format",
        choices=("text", "json", *others),
        default="text",
        help="of what is printed (default: text)",
    )
    parser.add_argument(
        "--json",
        dest="format",
        action="store_const",
        const="json",
        help="short for --format json",
    )


def add_server(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--server", metavar="NAME", help="only this server")


def add_only(parser: argparse.ArgumentParser, default: str = "all") -> None:
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="SELECTOR",
        help=f"only these prompts: NAME, tag:X or category:X, with * (default: {default})",
    )


def client_among(known: Collection[str]) -> Callable[[str], str]:
    """An option's type that takes each of a client's names."""

    def usual(name: str) -> str:
        names = next((each for each in _CLIENT_NAMES if name in each), ())
        return next((other for other in names if other in known), name)

    return usual


def add_keywords(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-k",
        dest="keywords",
        action="append",
        default=[],
        metavar="TEXT",
        help="only the cases whose name holds this text, in any letter case",
    )


def add_against(parser: argparse.ArgumentParser) -> None:
    meaning = "compare with a path, a git revision or REVISION:PATH"
    parser.add_argument("--against", metavar="OLD", help=meaning)


def add_junit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--junit", type=Path, metavar="FILE", help="also write a JUnit XML report"
    )


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.getenv("NO_COLOR") and os.getenv("TERM") != "dumb"


def print_diagnostics(diagnostics: Sequence[Diagnostic], stream: TextIO) -> None:

    for diagnostic in diagnostics:
        print(format_text(diagnostic, wants_colour(stream)), file=stream)


def print_drift(plan: Plan, command: str) -> int:
    """The answer to `--check`, and its exit status."""

    for finding, path in (findings := plan.findings):
        print(f"{finding}: {(plan.out / path).as_posix()}")
    count = len(findings)
    state = f"has {counted(count, 'file')} out of date" if count else "is up to date"
    place = plan.out if plan.out != Path() else "This folder"
    print(f"{place} {state}" + (f"; run `promptc {command}`" if count else ""))
    return int(count > 0)


def projects(paths: Sequence[Path], single: str = "") -> list[Scope]:
    """The projects of the paths. `single` names an option that allows only one."""
    from promptc.workspace.scope import find_projects

    found = find_projects(paths)
    if single and len(found) > 1:
        raise WrongCall(
            f"{single} takes one project, but {found[0]} and {found[1]} are two;"
            " run it for each, or give a folder that holds both"
        )
    return found


def user_workspace(project: Path | Scope) -> Workspace:
    """The project at or around a path, with the cache that commands share."""
    from promptc.workspace.cache import Cache
    from promptc.workspace.pipeline import Workspace

    scope = projects([project])[0] if isinstance(project, Path) else project
    return Workspace(scope.path, Cache.of_user(scope.path), scope.parts)


def judged(project: Path | Scope, ahead: Ahead = ()) -> Analysis:
    """The analysis, with every error that `check`, `build` and `test` report."""
    from promptc.tools.test.stored import with_every_error

    workspace = user_workspace(project)
    return with_every_error(workspace.analyse(progress=progress, ahead=ahead))


def checked_project(
    project: Path | Scope,
    *,
    warnings: bool = True,
    server: str | None = None,
    ahead: Ahead = (),
) -> Analysis:
    """Diagnostics go to stderr, and errors end the command.

    Without `warnings`, it minds only what keeps the prompts from rendering. With a
    `server`, it does not mind the errors of others.
    """
    from promptc.workspace.choosing import servers_named
    from promptc.workspace.scope import Scope

    if warnings:
        analysis = judged(project, () if server else ahead)
    else:
        analysis = user_workspace(project).analyse(progress=progress)
    if analysis.failed and server and (own := servers_named(analysis.checked, server)):
        scope = Scope(analysis.path, tuple(Path(each.paths.files[0]) for each in own))
        return checked_project(scope, warnings=warnings)
    found = analysis.diagnostics
    if analysis.failed:
        raise Failure(f"{analysis.path} has {summary(found)}", found)
    if warnings:
        print_diagnostics(found, sys.stderr)
    return analysis


def project_with_others(analysis: Analysis) -> Path | None:
    """The folder that has servers beside those of the analysis, if there is one."""
    from promptc.workspace.scope import widest_project

    if wider := widest_project(analysis.path):
        analysis = user_workspace(wider).analyse(progress=progress)
    return None if analysis.has_all_servers else analysis.path


def chosen_projects(
    args: argparse.Namespace,
    only: Sequence[str] = (),
    single: str = "",
    ahead: Ahead = (),
) -> list[Analysis]:
    """The checked projects of PATH, as --server and these selectors leave them."""
    from promptc.workspace.choosing import narrowed

    found = [
        checked_project(p, server=args.server, ahead=ahead)
        for p in projects(args.paths, single)
    ]
    return narrowed(found, args.server, only)


def projects_to_write(args: argparse.Namespace, ahead: Ahead = ()) -> list[Analysis]:
    """The chosen projects. None may replace or prune another's output."""
    if args.prune and args.server:
        raise WrongCall(
            "--prune would remove what other servers made; give no --server"
        )
    analyses = chosen_projects(args, single="--prune" * args.prune, ahead=ahead)
    if args.prune and (whole := project_with_others(analyses[0])):
        raise WrongCall(
            f"--prune would remove what the other servers of {whole} made;"
            " give that folder as PATH"
        )
    homes: dict[str, Path] = {}
    for analysis in analyses:
        for name in (server.head.name for server in analysis.checked):
            if (
                other := homes.setdefault(name.lower(), analysis.path)
            ) != analysis.path:
                raise WrongCall(
                    f"{other} and {analysis.path} both have a server named {name};"
                    " run this for each, with an --out of its own"
                )
    return analyses


def checked_side(side: str, other: str | Scope) -> Analysis:
    """One side of a comparison: a path, a git revision or REVISION:PATH."""
    from promptc.workspace.revisions import analyse_at, revision_and_paths
    from promptc.workspace.scope import Scope

    if os.path.exists(side):
        (scope,) = projects([Path(side)])
        if os.path.exists(str(other)):
            rest = projects([Path(other)])[0] if isinstance(other, str) else other
            if any(map(Path(side).samefile, (rest.path, *rest.parts))):
                raise WrongCall(
                    f"{side} is on both sides, so nothing could differ; compare it with"
                    " a git revision, such as HEAD"
                )
            # Two parts of one project would both stand for all of it.
            if rest.path.samefile(scope.path):
                scope = Scope(Path(side))
        return checked_project(scope, warnings=False)
    revision, paths = revision_and_paths(side, other)
    analysis = analyse_at(revision, paths, progress)
    if analysis.failed:
        found = analysis.diagnostics
        raise Failure(f"{analysis.path} at {revision} has {summary(found)}", found)
    return analysis


def progress(
    items: Iterable[T], total: int, label: str, long: int = _LONG_WORK
) -> Iterable[T]:
    """The items, with a progress bar if the work is long and a terminal is watching."""
    if total < long or not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, total, console=Console(stderr=True), transient=True)
