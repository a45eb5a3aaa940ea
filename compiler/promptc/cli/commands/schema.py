"""`promptc schema`.

Keep the file outside the specs' folder, where each *.json is taken for a spec.
Then start a TOML spec with the line  #:schema ../promptc.schema.json
or a JSON spec with the key  "$schema": "../promptc.schema.json"

examples:
  promptc schema --out promptc.schema.json"""

import argparse
from pathlib import Path

from promptc.output.named import write_named


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="write it there, not to stdout"
    )


def run(args: argparse.Namespace) -> int:
    from promptc.spec.schema import spec_schema

    if args.out:
        write_named(args.out, spec_schema().encode())
    else:
        print(spec_schema(), end="")
    return 0
