"""The script of an exported skill: arguments as JSON in, the prompt as text out."""

import argparse
import json
import sys
from importlib import import_module

from ..core.catalog import Catalog
from ..core.errors import PromptError, UsageError, quoted
from ..core.feature import Call
from ..core.options import Options, assignments
from ..protocol.clients import flatten
from ..protocol.content import as_typed


def main(package: str, name: str) -> int:
    parser = argparse.ArgumentParser(description=f"Print the prompt {name}.")
    parser.add_argument("--context", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--root", action="append", default=[], metavar="NAME=DIR")
    flags = parser.parse_args()
    output, sys.stdout = sys.stdout.buffer, sys.stderr  # a provider may print
    try:
        context = assignments("--context", flags.context)
        roots = assignments("--root", flags.root)
        catalog: Catalog = import_module(f"{package}._catalog").CATALOG
        catalog.configure(Options(context=context, roots=roots))
        entry = catalog.find(name)
        given = _arguments() if entry.prompt.arguments else {}
        call = Call(as_typed(given, entry.prompt.json_arguments))
        result = catalog.render(entry, call)
    except (PromptError, UsageError) as error:
        print(error, file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        how = "Run it with `uv run`, or install that."
        print(f"This script needs the package {error.name}. {how}", file=sys.stderr)
        return 1
    output.write(flatten(result.messages)[0].text.encode(errors="replace"))
    return 0


def _arguments() -> dict[str, object]:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    try:
        # Not strict, as a model may break a long value's lines.
        given = json.loads(data.strip() or b"{}", strict=False)
    except (ValueError, RecursionError) as error:
        raise PromptError(f"Standard input is not valid JSON: {error}.") from None
    if not isinstance(given, dict):
        raise PromptError(f"Standard input takes a JSON object, not {quoted(given)}.")
    return given
