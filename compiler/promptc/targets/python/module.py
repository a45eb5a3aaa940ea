"""A Python module under construction: its imports, its names and its parts."""

import datetime
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from promptc.base.names import underscored
from promptc.targets.python.layout import (
    Code,
    Group,
    Lines,
    call,
    fits,
    is_settled,
    listing,
    prefixed,
)
from promptc.targets.python.literals import docstring, header, string
from promptc.targets.python.names import safe_identifier

# A partial may test a value that the condition around it has already settled. This is
# in the file, so that it holds under any configuration.
_ALLOW_CONSTANT_COMPARISONS = '# mypy: disable-error-code="comparison-overlap"'


class Source(NamedTuple):
    text: str
    # Whether it has a line that the emitter could not fit.
    needs_black: bool
    # The user's files that it needs, by path in the package.
    copied: Mapping[str, str] = {}


def _natural_sort_key(text: str) -> str:
    """A sort key in which numbers count by their value."""

    def by_length(number: re.Match[str]) -> str:
        digits = number[0].lstrip("0")
        return f"\1{len(digits):03}{digits}"

    return re.sub(r"\d+", by_length, text.lower())


def _member_sort_key(name: str) -> str:
    """isort's order: constants, classes, then functions."""
    kind = 0 if name.isupper() and len(name) > 1 else 1 if name[0].isupper() else 2
    return f"{kind}{_natural_sort_key(name)}"


def import_statements(
    imports: Mapping[tuple[str, str], str], *, export: bool = False
) -> dict[str, str]:
    """`from` imports by their sort keys, given the local name of each member."""
    grouped = defaultdict(list)
    for (module, name), alias in imports.items():
        member = f"{name} as {alias}" if export or alias != name else name
        grouped[module, member if " " in member else ""].append(member)
    statements = {}
    for (module, _), members in grouped.items():
        members.sort(key=_member_sort_key)
        dots = len(module) - len(module.lstrip("."))
        first = min(_member_sort_key(member.split()[0]) for member in members)
        # Absolute imports come first, then relative ones from the farthest.
        key = [str(-dots % 10), _natural_sort_key(module), first, module, members[0]]
        flat = f"from {module} import {', '.join(members)}"
        tall = [f"from {module} import (", *(f"    {m}," for m in members), ")"]
        statements["\0".join(key)] = flat if fits(flat) else "\n".join(tall)
    return statements


def import_lines(
    imports: Mapping[tuple[str, str], str], *, export: bool = False
) -> Lines:
    """The statements in order, with the relative ones set apart."""
    statements = import_statements(imports, export=export)
    ordered = (statements[key] for key in sorted(statements))
    lines: Lines = []
    for _, section in groupby(ordered, key=lambda text: text.startswith("from .")):
        lines += [""] if lines else []
        lines += section
    return lines


@lru_cache(256)
def _shared_import_lines(*imports: tuple[tuple[str, str], str]) -> Lines:
    """Most modules of a package have the same imports."""
    return import_lines(dict(imports))


def unique_name(wanted: str, is_taken: Callable[[str], bool]) -> str:
    name = unicodedata.normalize("NFKC", wanted)
    if not name.isidentifier():  # a slot's name may be any text
        name = underscored(re.sub("[^A-Za-z0-9]", "_", name))
    name = safe_identifier(name)
    while is_taken(name):
        name += "_"
    return name


class Module:
    """The spec's own names come first: an import that clashes with one gets an alias."""

    def __init__(self, runtime: str, package: str, reserved: Iterable[str]) -> None:
        """`runtime` and `package` are import prefixes, as this module must write them."""
        self._runtime, self.package = runtime, package
        self._imports: dict[tuple[str, str], str] = {}
        self.globals: set[str] = set()
        # Every name in use, in any function.
        self.used = set(reserved)
        # Macros and filters: the name of each, by its name in the spec and its code.
        self.macros: dict[tuple[str, ...], str] = {}
        self.macro_definitions: list[Lines] = []
        self.copied: dict[str, str] = {}
        # The name of each record's class, by the record's title.
        self.records: dict[str, str] = {}
        self.tests_equality = False

    def new_global(self, wanted: str) -> str:
        name = unique_name(wanted, self.used.__contains__)
        self.used.add(name)
        self.globals.add(name)
        return name

    def use(self, module: str, name: str) -> str:
        """The local name of an import. A module with a leading dot is in the runtime."""
        if module == "builtins":
            return name
        if module.startswith("."):
            module = self._runtime + module
        return self._import(module, name)

    def from_catalog(self, name: str) -> str:
        """The local name of something in the package's `_catalog` module."""
        return self._import(f"{self.package}_catalog", name)

    def _import(self, module: str, name: str) -> str:
        if (module, name) not in self._imports:
            self._imports[module, name] = self.new_global(name)
        return self._imports[module, name]

    def value(self, value: object, *, frozen: bool = False) -> Code:
        """Plain data as source. With `frozen`, lists become tuples."""
        if isinstance(value, str):
            return string(value)
        if isinstance(value, datetime.date):
            return call(self.use("datetime", "date"), *map(str, value.timetuple()[:3]))
        if isinstance(value, list | tuple):
            items = [self.value(item, frozen=frozen) for item in value]
            return Group("(", items, ")", "tuple") if frozen else listing(items)
        if isinstance(value, dict):
            pairs = [
                prefixed(f"{string(k)}: ", self.value(v)) for k, v in value.items()
            ]
            return Group("{", pairs, "}")
        if type(value) is int and abs(value) >= 10_000:
            return f"{value:_}"
        return repr(value).replace("e+", "e")

    def source(
        self, origin: str | None, summary: str, blocks: Iterable[Lines]
    ) -> Source:
        lines = [header(origin), *[_ALLOW_CONSTANT_COMPARISONS] * self.tests_equality]
        lines += docstring([summary], 0)
        lines += ["", *_shared_import_lines(*self._imports.items())] * bool(
            self._imports
        )
        is_spaced = needs_black = False
        for block in filter(None, blocks):
            is_definition = block[0].startswith(("def ", "class ", "@"))
            lines += [""] * (2 if is_definition or is_spaced else 1) + block
            is_spaced = is_definition
            needs_black = needs_black or not all(map(is_settled, block))
        return Source("\n".join(lines) + "\n", needs_black, self.copied)
