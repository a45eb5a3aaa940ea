"""`promptc diff`.

OLD and NEW are each a path, a git revision, or REVISION:PATH. A bare revision
means the other side's path. A name that exists as a path is taken as one.

examples:
  promptc diff HEAD specs/
  promptc diff origin/main specs/ --format markdown
  promptc diff v1.0:prompts/ specs/
  promptc diff HEAD specs/ --allow text-changed

exit status: 0 if nothing breaks, 1 if something does, 2 for a wrong call"""

from __future__ import annotations

import argparse
import os
import sys
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING

from promptc.base.failure import Failure, WrongCall
from promptc.cli.common import checked_servers, print_diagnostics, wants_colour

if TYPE_CHECKING:
    from promptc.ir.server import Server


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="the specs that callers know")
    parser.add_argument(
        "new",
        metavar="NEW",
        nargs="?",
        default="specs",
        help="the changed specs (default: specs/)",
    )
    parser.add_argument(
        "--format", choices=("text", "json", "markdown"), default="text"
    )
    parser.add_argument(
        "--allow",
        action="append",
        default=[],
        metavar="NAME",
        help="accept the breaking changes of this rule, prompt or prompt@version",
    )


def run(args: argparse.Namespace) -> int:
    from promptc.base.terminal import Painter
    from promptc.diff import formats
    from promptc.diff.servers import compare

    new, old = _servers(args.new, args.old), _servers(args.old, args.new)
    several = max(len(old), len(new)) > 1
    comparison = formats.Comparison(compare(old, new), args.allow, several)
    if args.format == "text":
        print(formats.as_text(comparison, Painter(wants_colour(sys.stdout))))
    elif args.format == "json":
        print(formats.as_json(comparison))
    else:
        print(formats.as_markdown(comparison))
    return 1 if comparison.group("breaking") else 0


def _path_in(side: str) -> str:
    return side if os.path.exists(side) else side.partition(":")[2]


def _servers(side: str, other: str) -> tuple[Server, ...]:
    from tempfile import TemporaryDirectory

    from promptc.base.diagnostics import summary
    from promptc.diff.revisions import export
    from promptc.workspace.pipeline import analyse

    if os.path.exists(side):
        return checked_servers(Path(side), warnings=False)
    revision = side.partition(":")[0]
    if not revision:
        raise WrongCall(f"{side!r} is neither a path nor a git revision")
    path = Path(_path_in(side) or _path_in(other) or "specs")
    with TemporaryDirectory(prefix="promptc_") as scratch:
        top, copy = export(revision, path, Path(scratch).resolve())
        # From there, positions name the files as the repository does.
        with chdir(top):
            analysis = analyse(copy.relative_to(top))
    if analysis.failed:
        print_diagnostics(analysis.diagnostics, sys.stderr)
        raise Failure(f"{path} at {revision} has {summary(analysis.diagnostics)}")
    return analysis.servers
