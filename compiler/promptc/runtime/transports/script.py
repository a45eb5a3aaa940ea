"""The script of an exported skill: arguments as JSON in, the prompt as text out."""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path

from ..core.arguments import Invalid
from ..core.catalog import Catalog
from ..core.errors import PromptError, UsageError, quoted
from ..core.feature import Call
from ..core.options import Options, assignments, library_options, variable_name
from ..core.structures import unique_keys
from ..protocol.clients import flatten
from ..protocol.content import as_typed
from ..protocol.jsonrpc import HALF_A_PAIR


def main(package: str, name: str, context: Sequence[str], roots: Sequence[str]) -> int:
    """`context` and `roots` name those of the server's that this script has."""
    parser = argparse.ArgumentParser(description=f"Print the prompt {name}.")
    parser.add_argument(
        "file", nargs="?", type=Path, help="the arguments (default: standard input)"
    )
    parser.add_argument("--context", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--root", action="append", default=[], metavar="NAME=DIR")
    flags = parser.parse_args()
    output, sys.stdout = sys.stdout.buffer, sys.stderr  # a provider may print
    try:
        found = library_options(variable_name(package))
        options = Options(
            _only(context, found.context) | assignments("--context", flags.context),
            _only(roots, found.roots) | assignments("--root", flags.root),
        )
        catalog: Catalog = import_module(f"{package}._catalog").CATALOG
        catalog.start(options)
        entry = catalog.find(name)
        given = _arguments(flags.file) if flags.file or entry.prompt.arguments else {}
        call = Call(as_typed(given, entry.prompt.json_arguments))
        result = catalog.render(entry, call)
        text = flatten(result.messages)[0].text.encode()
    except UnicodeEncodeError:
        print(HALF_A_PAIR, file=sys.stderr)
        return 1
    except (PromptError, UsageError) as error:
        print(error, file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        how = "Run it with `uv run`, or install that."
        print(f"This script needs the package {error.name}. {how}", file=sys.stderr)
        return 1
    output.write(text)
    return 0


def _only(names: Sequence[str], found: Mapping[str, object]) -> dict[str, str]:
    """The environment also holds values for the server's other prompts."""
    own = set(map(variable_name, names))
    return {name: str(found[name]) for name in found if variable_name(name) in own}


def _arguments(file: Path | None) -> dict[str, object]:
    source = file or "Standard input"
    try:
        if file:
            data = file.read_bytes()
        else:
            data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
        # Not strict, as a model may break a long value's lines.
        given = json.loads(
            data if data.strip() else b"{}", strict=False, object_pairs_hook=unique_keys
        )
    except Invalid:
        raise PromptError(f"{source} has JSON in which a key appears twice.") from None
    except OSError as error:
        raise PromptError(f"{source} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise PromptError(f"{source} is not valid JSON: {error}.") from None
    if not isinstance(given, dict):
        raise PromptError(f"{source} takes a JSON object, not {quoted(given)}.")
    return given
