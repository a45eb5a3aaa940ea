"""`promptc rename`.

It changes the specs, golden files and recorded answers together, or not at all.

examples:
  promptc rename code_review review
  promptc rename specs/ review:code source --alias
  promptc rename partial:tone voice
"""

import argparse
import sys
from dataclasses import replace

from promptc.base.printing import counted
from promptc.cli.common import add_path, checked_project, projects


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path(parser)
    parser.add_argument(
        "old", metavar="OLD", help="PROMPT, PROMPT:ARGUMENT or partial:NAME"
    )
    parser.add_argument("new", metavar="NEW", help="the new name")
    parser.add_argument(
        "--alias", action="store_true", help="keep the old name working for callers"
    )


def run(args: argparse.Namespace) -> int:

    from promptc.assist.rename import target_named
    from promptc.output.saving import save
    from promptc.tools.rename.plan import plan_rename
    from promptc.workspace.scope import Scope, widest_project

    (scope,) = projects([args.path])
    asked = checked_project(scope, warnings=False).checked
    # A template file may also be another server's. A library is a project of its own.
    is_library = any(server.is_library for server in asked)
    root = scope if is_library else widest_project(scope.path) or scope
    analysis = checked_project(Scope(root.path), warnings=False)
    own = {server.head.name for server in asked}
    servers = tuple(s for s in analysis.checked if s.head.name in own)
    target = target_named(replace(analysis, checked=servers), args.old)
    change, notes = plan_rename(analysis, target, args.new, alias=args.alias)
    files, after = analysis.files, change.contents(analysis.files)
    save({p: files.read(p) if files.kind(p) else None for p in after}, after, "renamed")
    changed = sorted(path for path, data in after.items() if data is not None)
    print(*changed, sep="\n")
    print(f"Renamed {args.old} to {args.new} in {counted(len(changed), 'file')}")
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    return 0
