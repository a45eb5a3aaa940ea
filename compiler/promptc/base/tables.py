"""Reads CSV, TSV and JSON Lines as people save them. A bad row spoils no other."""

import csv
import io
import itertools
import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')


class Row(NamedTuple):
    # Counted from 1.
    line: int
    # As many as there are headings.
    cells: list[str]


class Record(NamedTuple):
    line: int
    values: dict[str, object]


class BadRow(NamedTuple):
    line: int
    reason: str


@dataclass(frozen=True)
class Table:
    headings: list[str]
    # The numbers of the lines above the header that say something.
    above: list[int]
    # Those that hold something.
    rows: list[Row | BadRow]


def plain_heading(heading: str) -> str:
    """Equal for headings that differ only in letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).casefold())


def read_table(
    file_name: str, text: str, is_header: Callable[[list[str]], bool]
) -> Table | None:
    """The table under the first line whose cells `is_header` accepts, if any."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    lines = io.StringIO(text, newline=None).readlines()
    separators = "\t" * file_name.lower().endswith(".tsv") + _SEPARATORS
    top = enumerate(lines[: _LINES_ABOVE_HEADER + 1])
    for (index, line), separator in itertools.product(top, separators):
        headings = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        if is_header(headings):
            above = [
                number
                for number, title in enumerate(lines[:index], 1)
                if plain_heading(title) not in ("", "sep")
            ]
            rows = list(_rows(lines, index, separator, headings))
            return Table(headings, above, rows)
    return None


def json_lines(text: str) -> Iterator[Record | BadRow]:
    """The object on each line that is not blank."""
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        try:
            values = json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "it is too long or too deeply nested")
            yield BadRow(number, f"the line is not JSON: {reason}")
        else:
            yield (
                Record(number, values)
                if isinstance(values, dict)
                else BadRow(number, "the line is not a JSON object")
            )


def _rows(
    lines: Sequence[str], header: int, separator: str, headings: list[str]
) -> Iterator[Row | BadRow]:
    width = len(headings)
    for row in _split(lines, header, separator, width):
        if isinstance(row, BadRow):
            yield row
        elif "".join(row.cells[width:]).strip():
            yield BadRow(
                row.line,
                "the row has more cells than the header;"
                f" put quotes around text that holds {separator!r}",
            )
        elif "".join(row.cells).strip() and row.cells != headings:
            yield Row(row.line, (row.cells + [""] * width)[:width])


def _split(
    lines: Sequence[str], header: int, separator: str, width: int
) -> Iterator[Row | BadRow]:
    # In a table that was typed, a space follows each separator.
    spaced = lines[header].count(f"{separator} ") == width - 1
    is_tsv = separator == "\t"
    has_quoting = not is_tsv or _has_quoting(lines[header:], width)
    start = header + 1
    while start < len(lines):
        reader = csv.reader(
            map(lines.__getitem__, range(start, len(lines))),
            delimiter=separator,
            skipinitialspace=spaced,
            quoting=csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE,
            strict=True,
        )
        try:
            yield Row(start + 1, next(reader))
            start += reader.line_num
        except csv.Error:
            if is_tsv:
                end = start + 1
                yield Row(end, _tab_cells(lines[start]))
            else:
                end = _end_of_doubt(lines, start, separator)
                reach = f", which leaves lines {start + 1} to {end} in doubt"
                yield BadRow(
                    start + 1,
                    f"a quoted cell does not end properly{reach * (end > start + 1)};"
                    ' put quotes around the whole cell, and write one inside it as ""',
                )
            start = end


def _tab_cells(line: str) -> list[str]:
    return line.removesuffix("\n").split("\t")


def _has_quoting(lines: Sequence[str], width: int) -> bool:
    """Plain TSV has no quoting, but Excel and others write it with that of CSV."""
    if lines[0].startswith('"'):
        return True
    rows = [_tab_cells(line) for line in lines if '"' in line]
    if any(len(row) != width or (width == 1 and row[0].count('"') % 2) for row in rows):
        return True  # A quoted cell holds a tab or a line end.
    cells = [cell for row in rows for cell in row if '"' in cell]
    # A program that leaves the headings bare quotes only the cells that call for it.
    return all(map(_QUOTED.fullmatch, cells)) and any(
        re.search('[",;]', cell[1:-1]) for cell in cells
    )


def _end_of_doubt(lines: Sequence[str], start: int, separator: str) -> int:
    """Where the next row begins, after one whose quotes do not follow the rules."""
    closing = re.compile(rf'"\s*(?:{re.escape(separator)}|$)')
    quotes, evened = 0, False
    for index in range(start, len(lines)):
        quotes += lines[index].count('"')
        if quotes % 2 == 0:
            evened = True
            if index == start or closing.search(lines[index]):
                return index + 1
    # With no partner further down, the odd quote is one inside this line's cell.
    is_closed = not evened and lines[start].rstrip().endswith('"')
    return start + 1 if is_closed else len(lines)
