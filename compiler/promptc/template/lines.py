"""Keeps a template's lines as they were typed, where Jinja would join them."""

import re
from collections.abc import Iterable, Iterator

# An offset in the template, Jinja's kind of token, and its text.
Token = tuple[int, str, str]

# Blanks and comments up to a line break.
_REST_OF_LINE = re.compile(r"(?:[ \t]|\{#(?!-)(?>.*?#\})(?<![-+]#\}))*+\n", re.DOTALL)
_TRIMS_BEFORE = re.compile(r"\s*+\{[{%#]-")
_SWALLOWS = re.compile(r"(?<![-+])%\}\n\Z")


class Lines:
    """Follows a template's tokens, and knows whether the current line prints."""

    def __init__(self, text: str) -> None:
        # Jinja drops one final line break.
        self._text = text.removesuffix("\n")
        # Where each include stands that must end its line.
        self.includes: set[int] = set()
        # Where each `%}` stands that takes the break from a line that prints.
        self.swallowed: list[int] = []
        self._prints = self._has_tag = False
        # For each open macro or `set` block: whether the line around it prints.
        self._around: list[bool] = []
        self._tag: list[Token] = []
        # Text before this offset is the rest of an include's line.
        self._resume = 0

    def follow(self, tokens: Iterable[Token]) -> Iterator[Token]:
        end = 0
        for start, kind, value in tokens:
            if "\n" in self._text[end:start]:  # trimmed by a `-`
                self._prints = self._has_tag = False
            end = start + len(value)
            if kind == "data" and start < self._resume:
                start, value = self._resume, value[self._resume - start :]
            if value:
                yield start, kind, value
            if kind == "data":
                self._read_text(value)
            elif kind == "variable_begin":
                self._prints = True
            elif kind == "block_begin":
                self._tag = []
            elif kind in ("name", "operator"):
                self._tag.append((start, kind, value))
            elif kind == "block_end":
                self._read_tag(start, value)
            elif kind in ("raw_begin", "raw_end"):
                self._has_tag = True
            if kind.endswith("_end") or kind == "raw_begin":
                yield from self._read_closer(value, end)

    def _read_closer(self, closer: str, end: int) -> Iterator[Token]:
        """Takes the end of a tag with the space that it trims, and gives what stays."""
        if self._prints and not _TRIMS_BEFORE.match(self._text, end):
            if closer == "#}\n":
                yield end - 1, "data", "\n"
            elif _SWALLOWS.search(closer):
                self.swallowed.append(end - len("%}\n"))
        self._read_text(closer[len(closer.rstrip()) :])

    def _read_text(self, text: str) -> None:
        _, line_break, last_line = text.rpartition("\n")
        if line_break:
            self._prints = self._has_tag = False
        self._prints |= bool(last_line.strip())

    def _read_tag(self, closer_start: int, closer: str) -> None:
        words = [word for _, _, word in self._tag]
        is_first, self._has_tag = not (self._prints or self._has_tag), True
        rest = _REST_OF_LINE.match(self._text, closer_start + len("%}"))
        match words:
            case ["include", *_] if is_first and rest and closer.startswith("%}"):
                self._resume, self._has_tag = rest.end(), False
                if not _TRIMS_BEFORE.match(self._text, rest.end()):
                    self.includes.add(self._tag[0][0])
            case ["include", *_]:
                self._prints = True
            case ["set", *_] if next((w for w in words if w in "=|"), "") == "=":
                pass
            case ["macro" | "set", *_]:
                self._around.append(self._prints)
                self._prints = False
            case ["endmacro" | "endset"] if self._around:
                self._prints = self._around.pop()
