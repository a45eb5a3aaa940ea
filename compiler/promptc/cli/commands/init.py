"""`promptc init`.

It writes a spec with one prompt and one test case, that case's golden file, and
the JSON Schema that gives editors completion. It never overwrites a file.

examples:
  promptc init
  promptc init team-prompts/ --name team-prompts --format json"""

import argparse
import shlex
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="the project's folder (default: this one)",
    )
    parser.add_argument(
        "--name", default="my-prompts", help="the server's name (default: my-prompts)"
    )
    parser.add_argument("--format", choices=("toml", "json"), default="toml")


def run(args: argparse.Namespace) -> int:
    from promptc.init.starter import starter_files, write_project

    files = starter_files(args.name, args.format)
    write_project(args.folder, files)
    for name in files:
        print(f"wrote {args.folder / name}")
    print("\nNext:")
    if args.folder != Path():
        print(f"  cd {shlex.quote(str(args.folder))}")
    print('  promptc render specs/ code_review code="print(1 / 0)"')
    print("  promptc test\n  promptc build")
    return 0
