"""`promptc convert`.

A TOML file becomes JSON, and a JSON file TOML. Both compile to the same code.
JSON has no comments, so those are lost. Delete the original if both end up in
the specs' folder, or its prompts will be defined twice.

examples:
  promptc convert specs/server.toml
  promptc convert old/review.json --out specs/review.toml"""

import argparse
import sys
from pathlib import Path

from promptc.base.failure import WrongCall
from promptc.base.files import read_text
from promptc.cli.common import print_diagnostics
from promptc.output.named import write_named


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a .toml or .json spec")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="a new file to write, not stdout"
    )


def run(args: argparse.Namespace) -> int:
    from promptc.base.diagnostics import SpecError
    from promptc.spec.conversion import schema_hint, to_json, to_toml
    from promptc.spec.parsing import parse

    target = {".toml": ".json", ".json": ".toml"}.get(args.file.suffix.lower())
    if target is None or not args.file.is_file():
        raise WrongCall(f"{args.file} is not a .toml or .json file")
    # A pipe or a device holds nothing to lose, and its name says nothing.
    if args.out and not args.out.exists() and args.out.suffix.lower() != target:
        raise WrongCall(f"the name after --out must end in {target}")
    if args.out and args.out.is_file():
        raise WrongCall(f"{args.out} exists already; nothing was written")
    try:
        spec = parse(args.file)
    except SpecError as error:
        print_diagnostics([error.diagnostic], sys.stderr)
        return 1
    if target == ".json":
        text = to_json({**schema_hint(read_text(args.file)), **spec})
    else:
        text = to_toml(spec)
    if args.out:
        write_named(args.out, text.encode())
    else:
        print(text, end="")
    return 0
