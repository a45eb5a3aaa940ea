"""`promptc build`.

With --library, --prune lets the build replace another server's library in DIR.

examples:
  promptc build specs/
  promptc build specs/ --out dist/servers
  promptc build specs/ --library --out src/shop/prompts
  promptc build specs/ --check --prune  # in CI: fail if generated/ is out of date
"""

import argparse
import sys
from pathlib import Path

from promptc.cli.common import (
    add_paths,
    add_server,
    checked_project,
    print_drift,
    progress,
    project_with_others,
    projects,
    projects_to_write,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_paths(parser)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="where the packages go (default: generated/)",
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help="write nothing; list changed, missing and stale files",
    )
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument(
        "--library",
        action="store_true",
        help="make DIR a subpackage of your application: the functions, with no server",
    )
    kind.add_argument(
        "--skills",
        action="store_true",
        help="also serve the prompts as skills, as with skills = true",
    )
    add_server(parser)
    parser.add_argument(
        "--prune",
        action="store_true",
        help="count every generated package in DIR that PATH does not define as stale",
    )


def run(args: argparse.Namespace) -> int:
    from promptc.base.printing import counted
    from promptc.tools.build.packages import EMITTING, packages
    from promptc.tools.build.placing import place

    if args.library:
        from promptc.tools.build.library import (
            EMITTING_A_LIBRARY,
            check_folder,
            library,
        )
        from promptc.workspace.choosing import one_server

        check_folder(args.out)
        (project,) = projects(args.paths, single="--library")
        analyses = [
            checked_project(project, server=args.server, ahead=[EMITTING_A_LIBRARY])
        ]
        servers = [one_server(analyses[0].checked, args.server)]
        made = [library(servers[0], progress)]
    else:
        args.out = args.out or Path("generated")
        analyses = projects_to_write(args, [EMITTING])
        servers = [server for analysis in analyses for server in analysis.checked]
        made = [p for a in analyses for p in packages(a, progress, skills=args.skills)]
    for note in (note for built in made for note in built.notes):
        print(note, file=sys.stderr)
    trees = [built.tree for built in made]
    plan, others = place(trees, args.out, write=not args.check, prune=args.prune)
    path = analyses[0].path
    may_prune = (
        others
        and not args.server
        and path.is_dir()
        and not project_with_others(analyses[0])
    )
    for name in others if may_prune else ():
        note = f"{args.out / name} is not built from {path}; --prune removes it"
        print(f"note: {note}", file=sys.stderr)
    if args.check:
        return print_drift(plan, "build --library" if args.library else "build")
    for server, built in zip(servers, made):
        prefix = built.tree.prefix
        written = sum(
            path.startswith(prefix) for path in (*plan.missing, *plan.changed)
        )
        state = f"{counted(written, 'file')} written" if written else "up to date"
        prompts = counted(len(server.names), "prompt")
        print(f"{(args.out / built.tree.folder).as_posix()}: {prompts}, {state}")
    if plan.stale:
        print(f"removed {counted(len(plan.stale), 'stale file')}")
    return 0
