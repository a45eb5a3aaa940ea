"""`promptc update`.

It copies each library that has `git` and `rev` into .libraries/. Commit that
folder: no other command uses the network for a library.

A single word without a slash is a NAME, unless it is `specs`. If your specs
have errors with the new copy, it stays, so that you can mend them.

examples:
  promptc update
  promptc update house
  promptc update team/specs/ house

exit status: 1 if nothing could be written, or if the specs have errors afterwards"""

import argparse
import re
import sys
from pathlib import Path

from promptc.base.terminal import Painter
from promptc.cli.common import (
    SPECS,
    checked_project,
    projects,
    user_workspace,
    wants_colour,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", metavar="PATH", help="a folder of specs (default: specs/)"
    )
    parser.add_argument("name", nargs="?", metavar="NAME", help="only this library")


def run(args: argparse.Namespace) -> int:
    from promptc.output import writer
    from promptc.spec.models import NAME_PATTERN
    from promptc.tools.diff import formats
    from promptc.tools.diff.servers import compare
    from promptc.tools.update import copying
    from promptc.tools.update.summary import summary_lines

    path, name = args.path, args.name
    if name is None and re.match(NAME_PATTERN, path or "") and path != str(SPECS):
        path, name = None, path
    (project,) = projects([Path(path or SPECS)])
    workspace = user_workspace(project)
    if not (updates := copying.find_updates(workspace.analyse(), name)):
        print(f"{project} takes no library from git")
        return 0
    before = workspace.analyse(copying.as_before(updates))
    with writer.turn():
        writer.apply(copying.plan_for(updates, workspace.root))
    for line in (line for update in updates for line in summary_lines(update)):
        print(line, flush=True)
    after = checked_project(project, warnings=False)
    if not before.failed and any(update.old != update.new for update in updates):
        comparison = compare(before, after)
        print(f"\n{formats.as_text(comparison, Painter(wants_colour(sys.stdout)))}")
    return 0
