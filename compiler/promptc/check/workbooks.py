"""Reads the sheets of an `.xlsx` file. Only a project that has one imports this."""

import io
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, time
from itertools import chain, repeat
from typing import Any
from zipfile import ZipFile

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS
from openpyxl.xml.functions import iterparse

from promptc.base.diagnostics import Place, SpecError
from promptc.base.files import unify_line_ends
from promptc.base.tables import REPEATED_HEADING, BadRow, Record

MAX_UNPACKED_BYTES, MAX_CELLS, MAX_CHARACTERS = 100_000_000, 2_000_000, 20_000_000
# A program that cannot calculate writes 0 for each formula, and sets this.
_NOT_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
# openpyxl finds these only if it loads a whole sheet, which no limit could stop.
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+[0-9]+:[A-Z]+[0-9]+)["']""")


@dataclass(frozen=True)
class BadCell:
    reason: str

    def __str__(self) -> str:
        return ""


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        """openpyxl drops each `x005F_`, after which a text can look like an escape."""
        package: Any = self.package
        if part := package.find(SHARED_STRINGS):
            for _, node in iterparse(self.archive.open(part.PartName[1:])):
                if node.tag.endswith("}si"):
                    text: Any = Text.from_tree(node)
                    self.shared_strings.append(text.content)
                    node.clear()

    def workbook(self) -> Any:
        self.read()
        return self.wb


def read_workbook(data: bytes, place: Place) -> dict[str, list[list[object]]]:
    """Each visible sheet's rows. A cell is text, a number or a `BadCell`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles that it cannot keep
            return dict(_sheets(data, place))
    except SpecError:
        raise
    except Exception as error:  # noqa: BLE001 - openpyxl has no error of its own
        message = f"this file cannot be read as a workbook: {error}"
        hint = "save it again as .xlsx, without a password"
        raise SpecError("invalid-dataset", message, place, hint) from None


def records(
    rows: Sequence[list[object]], start: int, headings: list[str], used: Collection[str]
) -> Iterator[Record | BadRow]:
    """The rows from `start` that hold something. Only a `used` cell can spoil one."""
    for number, row in enumerate(rows[start:], start + 1):
        cells = dict(zip(headings, chain(row, repeat(""))))
        bad = {key: cell for key, cell in cells.items() if isinstance(cell, BadCell)}
        texts = [str(cell).strip() for cell in row]
        if reasons := [cell.reason for key, cell in bad.items() if key in used]:
            yield BadRow(number, reasons[0])
        elif texts == headings and len(headings) == 1:
            yield BadRow(number, REPEATED_HEADING)
        elif texts == headings:
            continue
        elif number == start + 1 and any(cells[key] == key for key in used):
            yield BadRow(number, "a heading goes on here; give the header one row")
        elif any(texts):
            yield Record(number, cells | dict.fromkeys(bad, ""))


def _sheets(data: bytes, place: Place) -> Iterator[tuple[str, list[list[object]]]]:
    def bound(count: int, limit: int, unit: str) -> None:
        if count > limit:
            message = f"this workbook has more than the limit of {limit:,} {unit}"
            hint = "copy the cases into a workbook of their own"
            raise SpecError("limit", message, place, hint)

    with ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        bound(unpacked, MAX_UNPACKED_BYTES, "bytes when unpacked")
        is_calculated = not _NOT_CALCULATED.search(archive.read("xl/workbook.xml"))
    cells = characters = 0
    # openpyxl gives either a cell's formula or its saved value, so it reads twice.
    with (
        closing(_Reader(io.BytesIO(data), True, data_only=True).workbook()) as values,
        closing(_Reader(io.BytesIO(data), True).workbook()) as formulas,
    ):
        for sheet, with_formulas in zip(values.worksheets, formulas.worksheets):
            if sheet.sheet_state != "visible":
                continue
            rows, width = [], 1
            for pair in zip(_rows(sheet), _rows(with_formulas)):
                row = [_value(*cell, is_calculated) for cell in zip(*pair)]
                rows.append(row)
                width = max(width, len(row))
                bound(cells + width * len(rows), MAX_CELLS, "cells")
                characters += sum(len(str(value)) for value in row)
                bound(characters, MAX_CHARACTERS, "characters")
            cells += width * len(rows)
            for count, value in enumerate(_fill_merged(sheet, rows)):
                characters += len(str(value))
                bound(count, MAX_CELLS, "cells")  # Merged ranges may overlap.
                bound(characters, MAX_CHARACTERS, "characters")
            yield sheet.title, rows


def _fill_merged(sheet: Any, rows: list[list[object]]) -> Iterator[object]:
    """Gives each row the merged cells that it shows, and yields what it went over.

    The file has a merged cell's value only in its first row. A row that holds nothing
    else stays empty, as it only makes the one above it taller.
    """
    is_filled = [any(cell != "" for cell in row) for row in rows]
    with sheet._get_source() as source:
        merged = _MERGED.findall(source.read())
    for area in merged:
        bounds: Any = range_boundaries(area.decode())
        column, top, _, bottom = bounds
        if top > len(rows) or column > len(rows[top - 1]):
            continue
        value = rows[top - 1][column - 1]
        for index in range(top, min(bottom, len(rows))):
            if is_filled[index]:
                rows[index] += [""] * (column - len(rows[index]))
                rows[index][column - 1] = value
            yield value


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # A size that the file states wrongly would hide rows.
    return sheet.iter_rows()


def _value(cell: Any, written: Any, is_calculated: bool) -> object:
    value = cell.value
    # A formula that gave empty text has no value either, but it has this type.
    is_saved = is_calculated and (value is not None or cell.data_type == "str")
    if written.data_type == "f" and not is_saved:
        return BadCell(
            f"the formula in {written.coordinate} has no saved value; open the file in"
            " a spreadsheet, calculate it and save it"
        )
    if cell.data_type == "e":
        return BadCell(f"the cell {cell.coordinate} holds the error {value}")
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() if re.fullmatch("00+", cell.number_format):
            return str(value).zfill(len(cell.number_format))  # such as a postcode
        case int():
            return value
        case float():
            number = float(f"{value:.15g}")  # A spreadsheet shows no more digits.
            return int(number) if number.is_integer() and abs(number) < 1e15 else number
        case datetime() if value.time() == time():
            return value.date().isoformat()
    # An escape such as `_x000D_` stands for one unit of UTF-16.
    units = unescape(str(value)).encode("utf-16", "surrogatepass")
    return unify_line_ends(units.decode("utf-16", "replace"))
