"""promptc import

examples:
  promptc import .claude/commands --out specs/
  promptc import ~/.config/fabric/patterns --name fabric-patterns --out specs/fabric
  promptc import src/prompts --from prompty
  promptc import templates --from jinja --filters app/filters.py
  promptc import team.csv --name-column Use --prompt-column Wording --dry-run
"""

import argparse
import sys
from pathlib import Path

from promptc.base.failure import Failure
from promptc.base.printing import counted
from promptc.base.shell import shell_word
from promptc.cli.common import progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", type=Path, metavar="SOURCE", help="a folder of prompts, or one file"
    )
    parser.add_argument(
        "--from",
        dest="kind",
        choices=(
            "claude",
            "copilot",
            "cursor",
            "gemini",
            "fabric",
            "csv",
            "prompty",
            "dotprompt",
            "github-models",
            "jinja",
        ),
        metavar="KIND",
        help="one of %(choices)s (default: told from the file names)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("specs"),
        metavar="DIR",
        help="a new folder for the specs, or a server's to add to (default: specs/)",
    )
    parser.add_argument(
        "--name", help="the server's name (default: from the project's folder)"
    )
    parser.add_argument(
        "--format",
        choices=("toml", "json", "markdown"),
        help="of the specs (default: toml, but markdown where it fits for prompty,"
        " dotprompt and github-models)",
    )
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="write nothing, and list every note and skipped file",
    )
    parser.add_argument(
        "--encoding",
        type=_encoding,
        metavar="NAME",
        help="the encoding of the files, such as cp1252 or utf-16 (default: UTF-8)",
    )
    parser.add_argument(
        "--positional",
        action="store_true",
        help="claude: also turn $0, $1 and so on into arguments",
    )
    parser.add_argument(
        "--whitespace",
        choices=("jinja", "trim"),
        help="jinja: trim if your Environment sets trim_blocks and lstrip_blocks",
    )
    parser.add_argument(
        "--filters",
        type=Path,
        metavar="FILE.py",
        help="jinja: your filters, as functions of their names; proving a prompt that"
        " uses one runs this file, also with --dry-run",
    )
    parser.add_argument(
        "--search-path",
        action="append",
        default=[],
        type=Path,
        metavar="FOLDER",
        help="jinja: a folder in which your loader looks for includes; repeat it for"
        " each, in the loader's order (default: the folder that is imported)",
    )
    parser.add_argument(
        "--method-fields",
        action="store_true",
        help="jinja: turn a call such as tool.summary() into the field tool.summary",
    )
    for column in ("name", "prompt"):
        parser.add_argument(
            f"--{column}-column",
            metavar="HEADING",
            help=f"csv: the column that holds the {column}s",
        )


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise argparse.ArgumentTypeError(
            f"{name!r} is not a text encoding; some are cp1252, shift_jis and utf-16"
        ) from None
    return name


def run(args: argparse.Namespace) -> int:
    from promptc.tools.import_ import summary
    from promptc.tools.import_.filters import Filters
    from promptc.tools.import_.library import convert, write
    from promptc.tools.import_.model import Options

    options = Options(
        args.positional,
        args.name_column,
        args.prompt_column,
        args.encoding,
        args.format,
        args.whitespace,
        Filters(args.filters),
        args.method_fields,
        args.search_path,
    )
    library = convert(args.source, args.kind, args.out, args.name, options, progress)
    count = len(library.prompts)
    if count and not args.dry_run:
        write(library)
    for line in summary.details(library, in_full=args.dry_run):
        print(line)
    sys.stdout.flush()
    for line in summary.failures(library):
        print(line, file=sys.stderr)
    if not count:
        raise Failure(
            f"{args.source} has no usable {library.kind.name} prompt, so nothing was written"
        )
    prompts = counted(count, f"{library.kind.name} prompt")
    if args.dry_run:
        print(f"Would import {prompts} into {args.out}")
    else:
        print(f"Imported {prompts} into {args.out}")
        print(f"Next: promptc build {shell_word(args.out)}")
        if (client := library.kind.name) in ("claude", "copilot", "cursor", "gemini"):
            export = f"promptc export {shell_word(args.out)} --to {client}"
            print(f"Or: {export} (first delete any originals where that writes)")
    return 1 if library.failed else 0
