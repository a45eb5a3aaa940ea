"""`promptc check`.

--format github gives annotations in GitHub Actions.

examples:
  promptc check specs/
  promptc check specs/review.prompt.md specs/tone.md
  promptc check specs/ --fix
  promptc check specs/ --strict --format github
"""

import argparse
import sys

from promptc.base.printing import (
    counted,
    format_fixed,
    format_github,
    format_json,
    summary,
)
from promptc.cli.common import (
    add_format,
    add_paths,
    judged,
    print_diagnostics,
    projects,
    user_workspace,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_paths(parser)
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument(
        "--fix", action="store_true", help="first apply the fixes that are surely right"
    )
    add_format(parser, "github")


def run(args: argparse.Namespace) -> int:

    if args.fix:
        _fix(args)
    analyses = [judged(project) for project in projects(args.paths)]
    found = [each for analysis in analyses for each in analysis.diagnostics]
    if args.format == "json":
        sys.stdout.write(format_json(found))
    elif args.format == "github":
        sys.stdout.writelines(map(format_github, found))
    else:
        print_diagnostics(found, sys.stdout)
        prompts = sum(len(server.names) for a in analyses for server in a.checked)
        print(summary(found) if found else f"{counted(prompts, 'prompt')}, no problems")
        if safe := sum(1 for each in found if each.safe_fix):
            print(f"`promptc check --fix` mends {safe:,} of them", file=sys.stderr)
    return int(any(each.failed for each in analyses) or (args.strict and bool(found)))


def _fix(args: argparse.Namespace) -> None:
    from promptc.assist.fixes import apply_safe_fixes
    from promptc.output.saving import save

    fixed = apply_safe_fixes(*map(user_workspace, projects(args.paths)))
    save(fixed.before, fixed.after, "fixed")
    stream = sys.stdout if args.format == "text" else sys.stderr
    stream.writelines(map(format_fixed, fixed.diagnostics))
