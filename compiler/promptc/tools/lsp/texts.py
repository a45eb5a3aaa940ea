"""The editor's texts at one moment, and the protocol's way to point into them."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from lsprotocol import types
from pygls import uris
from pygls.workspace import PositionCodec, TextDocument

from promptc.assist.documents import Span
from promptc.base.diagnostics import Edit, Place
from promptc.base.files import DISK, Files, Memory, unify_line_ends
from promptc.spec.limits import MAX_FILE_BYTES


def path_of(uri: str) -> str | None:
    """`None` for a text that is no file, such as one side of a diff."""
    path = uris.to_fs_path(uri) if uri.startswith("file:") else None
    if not path:
        return None
    # pygls gives a drive's letter in lower case, and Windows in upper.
    return Path(os.path.abspath(path[0].upper() + path[1:])).as_posix()


def span_at(place: Place) -> Span:
    return Span(place.source.name, *place.offsets)


class Lines:
    """Our offsets count characters, with no BOM and one for each line end."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._units = codec.client_num_units
        self.ending = found[0] if (found := re.search("\r\n?|\n", text)) else "\n"
        self._bom = self._units("\ufeff") * text.startswith("\ufeff")
        self.text = unify_line_ends(text.removeprefix("\ufeff"))
        self._lines = self.text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines[:-1])]

    def position(self, offset: int) -> types.Position:
        line = bisect_right(self._starts, offset) - 1
        before = self._lines[line][: offset - self._starts[line]]
        units = len(before) if before.isascii() else self._units(before)
        return types.Position(line, units + self._bom * (line == 0))

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(self.position(start), self.position(end))

    def offset(self, position: types.Position) -> int:
        if (line := position.line) >= len(self._lines):
            return len(self.text)
        ends = list(accumulate(map(self._units, self._lines[line])))
        units = position.character - self._bom * (line == 0)
        return self._starts[line] + bisect_right(ends, units)


class Texts:
    """Later keys do not change it, so another thread can work on it."""

    def __init__(
        self, documents: Mapping[str, TextDocument], codec: PositionCodec
    ) -> None:
        self._open = {path: each.source for path, each in documents.items()}
        self._uris = {path: each.uri for path, each in documents.items()}
        self.versions = {path: each.version for path, each in documents.items()}
        self._codec, self._lines = codec, dict[str, Lines]()
        self.files = self.with_texts({})

    def with_texts(self, texts: Mapping[str, str]) -> Files:
        texts = {**self._open, **texts}
        data = {
            path: text.encode(errors="surrogatepass") for path, text in texts.items()
        }
        return Memory(data, over=DISK)

    def lines(self, path: str) -> Lines:
        if path not in self._lines:
            text = self._open.get(path, "")
            if path not in self._open:
                with suppress(OSError):
                    # An editor that opens the file does not show its BOM.
                    text = DISK.read(path, MAX_FILE_BYTES).decode(
                        "utf-8-sig", "replace"
                    )
            self._lines[path] = Lines(text, self._codec)
        return self._lines[path]

    def uri(self, path: str) -> str:
        return self._uris.get(path) or uris.from_fs_path(path) or path

    def range(self, span: Span) -> types.Range:
        return self.lines(span.path).range(span.start, span.end)

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.path), self.range(span))

    def edits(self, edits: Iterable[Edit]) -> dict[str, list[types.TextEdit]]:
        by_path: dict[str, list[types.TextEdit]] = {}
        for edit in edits:
            span = span_at(edit.place)
            text = edit.text.replace("\n", self.lines(span.path).ending)
            by_path.setdefault(span.path, []).append(
                types.TextEdit(self.range(span), text)
            )
        return by_path
