"""`promptc check`.

--format github gives annotations in GitHub Actions.

examples:
  promptc check specs/
  promptc check specs/ --strict --format github
"""

import argparse
import sys

from promptc.cli.common import add_format, add_path, judged, print_diagnostics


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path(parser)
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    add_format(parser, "github")


def run(args: argparse.Namespace) -> int:
    from promptc.base.diagnostics import counted, format_github, format_json, summary

    analysis = judged(args.path)
    found = analysis.diagnostics
    if args.format == "json":
        sys.stdout.write(format_json(found))
    elif args.format == "github":
        sys.stdout.writelines(map(format_github, found))
    else:
        print_diagnostics(found, sys.stdout)
        prompts = sum(len(server.names) for server in analysis.checked)
        print(summary(found) if found else f"{counted(prompts, 'prompt')}, no problems")
    return int(analysis.failed or (args.strict and bool(found)))
