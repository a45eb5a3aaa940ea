"""Lays out brackets as black would, which spares black a second pass."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

LINE_LENGTH = 88
INDENT = "    "

# A string that spans lines is one entry, so indenting the list leaves it alone.
Lines = list[str]


class Group(NamedTuple):
    """Comma-separated items in brackets."""

    opening: str
    items: Sequence[Code]
    closing: str
    is_tuple: bool = False

    def __str__(self) -> str:
        comma = "," if self.is_tuple and len(self.items) == 1 else ""
        return f"{self.opening}{', '.join(map(str, self.items))}{comma}{self.closing}"


Code = str | Group


def call(function: str, /, *arguments: Code, **keywords: Code) -> Group:
    named = [prefixed(f"{name}=", value) for name, value in keywords.items()]
    return Group(f"{function}(", [*arguments, *named], ")")


def listing(items: Iterable[Code]) -> Group:
    return Group("[", list(items), "]")


def prefixed(prefix: str, code: Code) -> Code:
    if isinstance(code, Group):
        return code._replace(opening=prefix + code.opening)
    return prefix + code


def lay_out(code: Code, depth: int, suffix: str = "") -> Lines:
    """On one line if that fits at this depth, or else one item a line."""
    flat = f"{code}{suffix}"
    fits = len(flat) + depth * len(INDENT) <= LINE_LENGTH
    if fits or isinstance(code, str) or not code.items:
        return [flat]
    inner = [line for item in code.items for line in lay_out(item, depth + 1, ",")]
    return [code.opening, *indented(inner), code.closing + suffix]


def indented(lines: Iterable[str]) -> Lines:
    return [INDENT + line if line else line for line in lines]
