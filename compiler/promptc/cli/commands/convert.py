"""`promptc convert`.

TOML becomes JSON, and JSON or Markdown becomes TOML, unless --to or the name
after --out says otherwise. All render the same text. Comments are lost. Delete
the original if both end up in the specs' folder, or its prompts will be defined
twice.

A Markdown file holds one prompt. For a spec with more, give --out a folder: it
gets a file for each prompt, and a TOML file for the keys that they share.

Markdown prompts are listed in the order of their files' names. A body stays in
the front matter if headings cannot express it, or would change a variant's
digest.

Dates become ISO 8601 strings, and paths are copied as they are. A key that is
null is left out, but a null inside a value, such as `metadata`, is kept, and
TOML cannot hold it. In TOML, text with line breaks, backslashes or double
quotes goes between single quotes where it can. The schema hint carries over
between TOML and JSON.

examples:
  promptc convert specs/server.toml
  promptc convert old/review.json --out specs/review.prompt.md
  promptc convert old/server.toml --to markdown --out specs/"""

import argparse
import sys
from pathlib import Path
from typing import Any

from promptc.base.diagnostics import SpecError
from promptc.base.failure import Failure, WrongCall
from promptc.base.files import NAME_NOT_UTF8, is_utf8, read_text
from promptc.cli.common import print_diagnostics
from promptc.output.named import write_named
from promptc.output.writer import exists_already, write_new


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="a .toml, .json or .prompt.md spec"
    )
    parser.add_argument(
        "--format",
        "--to",
        dest="to",
        choices=("toml", "json", "markdown"),
        help="the format to write",
    )
    parser.add_argument(
        "--out", type=Path, metavar="PATH", help="a new file to write, not stdout"
    )


def run(args: argparse.Namespace) -> int:
    from promptc.spec.conversion import schema_hint, to_json, to_toml
    from promptc.spec.discovery import SPEC_FILE
    from promptc.spec.parsing import format_of, parse

    given = format_of(args.file)
    if not args.file.exists():
        raise WrongCall(f"{args.file} does not exist")
    if given is None or not args.file.is_file():
        raise WrongCall(f"{args.file} is not a {SPEC_FILE}")
    if not is_utf8(args.file.name):
        raise Failure(f"{args.file}: {NAME_NOT_UTF8}; rename it")
    target = _target(given, args.to, args.out)
    try:
        spec = parse(args.file)
    except SpecError as error:
        print_diagnostics([error.diagnostic], sys.stderr)
        return 1
    if given == "toml":
        spec = schema_hint(read_text(args.file)) | spec
    if target == "markdown":
        _write_markdown(spec, args.file, args.out)
    else:
        _write(to_json(spec) if target == "json" else to_toml(spec), args.out)
    return 0


def _target(given: str, wanted: str | None, out: Path | None) -> str:
    from promptc.spec.parsing import SUFFIXES, format_of

    others = [each for each in SUFFIXES if each != given]
    if wanted == given:
        raise WrongCall(f"the file is in that format already; use --to {others[0]}")
    possible, named = [wanted] if wanted else others, out and format_of(out)
    # A pipe or a device holds nothing to lose, and its name says nothing.
    if out and not (out.exists() or named in possible or _is_folder(out, wanted)):
        endings = " or ".join(SUFFIXES[each] for each in possible)
        raise WrongCall(f"the name after --out must end in {endings}")
    if out and not is_utf8(out.name):
        raise WrongCall(f"--out {out}: {NAME_NOT_UTF8}")
    if out and out.is_file():
        raise exists_already(out)
    return str(named) if named in possible else possible[0]


def _is_folder(out: Path, target: str | None) -> bool:
    return target == "markdown" and (out.is_dir() or not (out.suffix or out.exists()))


def _write_markdown(spec: dict[str, Any], file: Path, out: Path | None) -> None:
    from promptc.spec.markdown_writing import markdown_files, to_markdown
    from promptc.spec.parsing import MARKDOWN, is_markdown

    files = markdown_files(spec, file.stem)
    if not (out and _is_folder(out, "markdown")):
        if [*map(is_markdown, files)] != [True]:
            raise WrongCall(
                f"a Markdown file holds one prompt and nothing else, unlike {file};"
                " use --to markdown --out FOLDER for a file each"
            )
        stem = out.name[: -len(MARKDOWN)] if out and is_markdown(out) else ""
        _write(to_markdown(spec["prompts"][0], stem), out)
        return
    write_new(out, {name: text.encode() for name, text in files.items()})
    print("".join(f"wrote {out / name}\n" for name in files), end="")


def _write(text: str, out: Path | None) -> None:
    if out:
        write_named(out, text.encode())
    else:
        print(text, end="")
