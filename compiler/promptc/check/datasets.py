"""A dataset's file as rows, and the columns that a spec asks of it."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from promptc.base.diagnostics import Place, Source, SpecError
from promptc.base.files import Files, is_utf8
from promptc.base.tables import BadRow, Record, json_lines, plain_heading, read_table
from promptc.runtime.core.errors import listed, quoted
from promptc.spec.parsing import read_source
from promptc.template.values import suggest

MAX_LINES, MAX_ROWS = 500_000, 100_000
_TABLES, _JSON_LINES = (".csv", ".tsv"), (".jsonl", ".ndjson")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


@dataclass(frozen=True)
class Sheet:
    source: Source
    headings: Sequence[str]
    rows: Sequence[Record | BadRow]

    @property
    def has_types(self) -> bool:
        return Path(self.source.name).suffix.lower() in _JSON_LINES

    def place(self, line: int) -> Place:
        start = self.source.line_starts[line - 1]
        return Place(self.source).inside(start, len(self.source.text))

    def find(self, name: str, place: Place) -> str | None:
        """The heading that is `name`, or that is but for case, spaces and signs."""
        found = [h for h in self.headings if h == name] or _alike(name, self.headings)
        if len(found) > 1:
            message = f"{self.source.name} has two columns for {name!r}"
            raise SpecError("duplicate", message, place, "rename or remove one")
        return found[0] if found else None

    def require(self, name: str, place: Place, remedy: str = "") -> str:
        if (heading := self.find(name, place)) is None:
            known = f"its columns are {listed(map(quoted, self.headings[:20]), 'and')}"
            message = f"{self.source.name} has no column {name!r}"
            hint = suggest(name, self.headings, known + remedy)
            raise SpecError("unknown-column", message, place, hint or known)
        return heading


def read_sheet(
    path: Path,
    files: Files,
    place: Place,
    needed: Collection[str],
    known: Collection[str],
) -> Sheet:
    """The header is the first line with all `needed` columns and a `known` one."""
    suffix = path.suffix.lower()
    if suffix not in (*_TABLES, *_JSON_LINES):
        message = f"a dataset's name ends in {listed((*_TABLES, *_JSON_LINES))}"
        hint = "save it as CSV in UTF-8, or with one JSON object on each line"
        raise SpecError("invalid-dataset", message, place, hint)
    source = read_source(path, files)

    def bound(count: int, limit: int, unit: str) -> None:
        if count > limit:
            message = f"{path.name} has {count:,} {unit}, but the limit is {limit:,}"
            raise SpecError("limit", message, place, "split it into several datasets")

    bound(source.text.count("\n"), MAX_LINES, "lines")
    if suffix in _JSON_LINES:
        rows = list(_records(source.text))
        bound(len(rows), MAX_ROWS, "rows")
        keys = (key for row in rows if isinstance(row, Record) for key in row.values)
        sheet = Sheet(source, list(dict.fromkeys(keys)), rows)
        if not sheet.headings and rows and isinstance(first := rows[0], BadRow):
            where, hint = sheet.place(first.line), "write one JSON object on each line"
            raise SpecError("invalid-dataset", first.reason, where, hint)
        return sheet

    def has_some(cells: list[str]) -> bool:
        return any(_alike(name, cells) for name in known)

    def has_all(cells: list[str]) -> bool:
        return has_some(cells) and all(_alike(name, cells) for name in needed)

    # The looser headers only serve to say which column is missing.
    for is_header in (has_all, has_some, any):
        if table := read_table(path.name, source.text, is_header):
            bound(len(table.rows), MAX_ROWS, "rows")
            headings = [heading.strip() for heading in table.headings]
            rows = [
                (
                    row
                    if isinstance(row, BadRow)
                    else Record(row.line, dict(zip(headings, row.cells)))
                )
                for row in table.rows
            ]
            return Sheet(source, headings, rows)
    return Sheet(source, (), ())


def _alike(name: str, headings: Iterable[str]) -> list[str]:
    plain = plain_heading(name)
    return [h for h in headings if h == name or (plain and plain_heading(h) == plain)]


def _records(text: str) -> Iterator[Record | BadRow]:
    may_be_broken = _SURROGATE.search(text)
    for row in json_lines(text):
        if may_be_broken and not is_utf8(json.dumps(row, ensure_ascii=False)):
            yield BadRow(row.line, "an escape is half of a surrogate pair")
        else:
            yield row
