"""One file as an author has it in front of them, which may not parse.

Paths in `assist/` are spelled as diagnostics spell them, and offsets count as theirs do.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from promptc.base.diagnostics import Edit, KeyPath, Place, Source, SpecError
from promptc.base.scanner import Tag, scan, scan_expression
from promptc.spec.keys import holds_template
from promptc.spec.limits import MAX_FILE_BYTES
from promptc.spec.parsing import decode, format_of, parse_spec
from promptc.spec.positions import walk
from promptc.workspace.pipeline import Analysis
from promptc.workspace.scope import absolute
from promptc.workspace.servers import CheckedServer


class Span(NamedTuple):
    path: str
    start: int
    end: int


class Document:
    def __init__(self, path: str, text: str, is_spec: bool) -> None:
        self.path, self.text, self.is_spec = path, text, is_spec
        self.source = Source(path, text)

    @staticmethod
    def of(analysis: Analysis, path: str) -> "Document":
        text = decode(analysis.files.read(path, MAX_FILE_BYTES))
        is_borrowed = format_of(path) and in_library(analysis.checked, path)
        return Document(path, text, analysis.is_spec(path) or bool(is_borrowed))

    def edited(self, start: int, end: int, text: str) -> "Document":
        changed = self.text[:start] + text + self.text[end:]
        return Document(self.path, changed, self.is_spec)

    def with_edit(self, edit: Edit) -> "Document":
        document = self
        for each in reversed(edit.spelled()):
            document = document.edited(*each.place.offsets, each.text)
        return document

    @cached_property
    def data(self) -> dict[str, Any] | None:
        """`None` if it is no spec, or does not parse."""
        with suppress(SpecError):
            return parse_spec(self.source) if self.is_spec else None
        return None

    def place(self, keys: KeyPath, *, on_key: bool = False) -> Place:
        _ = self.data  # parsing gives the source its layout
        return Place(self.source, keys, on_key=on_key)

    def end_of(self, keys: KeyPath) -> int:
        """A table under a header ends only with its last key."""
        return max(self.place(at).offsets[1] for at, _ in walk(self.get(keys), keys))

    def get(self, keys: KeyPath) -> Any:
        value: Any = self.data
        for key in keys:
            try:
                value = None if isinstance(value, str) else value[key]
            except (LookupError, TypeError):
                return None
        return value

    def values(self) -> Iterator[tuple[KeyPath, object]]:
        return walk(self.data or {})

    def templates(self) -> Iterator[tuple[KeyPath, str]]:
        """Without data, that is all of the text."""
        if self.data is None:
            yield (), self.text
        for keys, value in self.values():
            if isinstance(value, str) and holds_template(keys):
                yield keys, value

    def prompt_at(self, offset: int) -> int | None:
        """The index of the last entry that starts above the offset, or else the first."""
        if not isinstance(prompts := self.get(("prompts",)), list) or not prompts:
            return None
        starts = (self.place(("prompts", i)).offsets[0] for i in range(len(prompts)))
        return max(0, sum(start <= offset for start in starts) - 1)


def in_library(servers: Iterable[CheckedServer], path: str) -> bool:
    """Whether the file is in a library that one of the servers uses."""
    folders = {absolute(each) for server in servers for each in server.library_folders}
    return not folders.isdisjoint(absolute(path).parents)


def tags_of(keys: KeyPath, text: str) -> list[Tag]:
    return [scan_expression(text)] if keys[-1:] == ("when",) else list(scan(text))
