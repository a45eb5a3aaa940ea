"""`promptc diff`.

OLD and NEW are each a path, a git revision, or REVISION:PATH. A bare revision
means the other side's path. A name that exists as a path is taken as one.

The PATH of a revision is relative to the current folder. Two files of one
project are compared alone, and the same path on both sides is a wrong call.

A revision is read into a temporary folder, so your working tree and index stay
as they are. Links and submodules are read as that revision had them, and the
command fails if a submodule's commit has not been fetched.

examples:
  promptc diff HEAD specs/
  promptc diff origin/main specs/ --format markdown
  promptc diff v1.0:prompts/ specs/
  promptc diff HEAD specs/ --allow partial:tone
  promptc diff v1.0 specs/ --release

exit status: 0 if nothing breaks, 1 if something does, 2 for a wrong call"""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace

from promptc.base.printing import format_github
from promptc.base.terminal import Painter
from promptc.cli.common import add_format, checked_side, wants_colour


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="the specs that callers know")
    parser.add_argument(
        "new",
        metavar="NEW",
        nargs="?",
        default="specs",
        help="the changed specs (default: specs/)",
    )
    add_format(parser, "markdown", "github")
    add_diff_options(parser)


def add_diff_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow",
        action="extend",
        type=lambda names: names.replace(",", " ").split(),
        default=[],
        metavar="NAME",
        help="accept the breaking changes of this rule, cause, prompt, prompt@version or permissions:PROMPT",
    )
    parser.add_argument(
        "--release",
        action="store_true",
        help="also fail unless the server's version rose as SemVer asks",
    )


def run(args: argparse.Namespace) -> int:
    from promptc.tools.diff import formats
    from promptc.tools.diff.servers import compare

    present = checked_side(args.new, args.old)
    found = compare(checked_side(args.old, args.new), present, release=args.release)
    comparison = replace(found, allowed=args.allow, how_to_allow="pass --allow '{}'")
    if args.format == "text":
        print(formats.as_text(comparison, Painter(wants_colour(sys.stdout))))
    elif args.format == "json":
        print(formats.as_json(comparison))
    elif args.format == "github":
        annotations = comparison.annotations(present.checked[0].head.place)
        sys.stdout.writelines(map(format_github, annotations))
    else:
        print(formats.as_markdown(comparison))
    return 1 if comparison.group("breaking") else 0
