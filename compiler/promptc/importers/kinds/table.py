"""Tables with a name and a prompt in each row (`*.csv`, `*.tsv`)."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from promptc.importers.model import (
    Draft,
    Kind,
    Omission,
    Options,
    Part,
    Placeholder,
    SourceFile,
    Unreadable,
    split,
)

# The headings of each column, best first, as `_plain` spells them.
_HEADINGS = {
    "prompt": "prompt prompttext prompttemplate template systemprompt prompts text"
    " content body instructions instruction",
    "name": "name promptname act title prompttitle command slug id",
    "title": "title prompttitle",
    "description": "description desc summary",
    "category": "category group",
    "tags": "tags keywords",
}
_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 20

# `${user.name}`, `${i + 1}`, `${1}` and `${PORT:-80}` are code in a prompt.
_VARIABLE = re.compile(
    r"\$\{ *+((?!\d+[:}])\w[\w '’/&-]{0,99})(?::(?![-=?+])([^{}]{0,10000}))?\}"
)
_OTHER = re.compile(r"\$\{[^{}\n]+\}")


@dataclass(frozen=True)
class _Header:
    # Counted from 0.
    line: int
    separator: str
    # Whether a space follows each separator, as in a table that was typed.
    spaced: bool
    cells: Sequence[str]
    columns: dict[str, int]


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).casefold())


def _columns(cells: Sequence[str], options: Options) -> dict[str, int]:
    """The index of each column that the headings name."""
    chosen = {"name": options.name_column, "prompt": options.prompt_column}
    free = {index: _plain(cell) for index, cell in enumerate(cells)}
    columns = {}
    for role in sorted(_HEADINGS, key=lambda role: not chosen.get(role)):
        wanted = chosen.get(role)
        for heading in [_plain(wanted)] if wanted else _HEADINGS[role].split():
            found = [index for index in free if free[index] == heading]
            if len(found) > 1 and role in chosen:
                raise Unreadable(f"two columns are headed '{cells[found[0]].strip()}'")
            if found:
                columns[role] = found[0]
                del free[found[0]]
                break
    return columns


def _find_header(lines: Sequence[str], options: Options) -> _Header:
    top = enumerate(lines[: _LINES_ABOVE_HEADER + 1])
    for (number, line), separator in itertools.product(top, _SEPARATORS):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        columns = _columns(cells, options)
        if "name" in columns and "prompt" in columns:
            spaced = line.count(f"{separator} ") == len(cells) - 1
            return _Header(number, separator, spaced, cells, columns)
    first = next(line for line in lines if line.strip()).strip()
    raise Unreadable(
        f"no row has the headings '{options.name_column or 'name'}' and"
        f" '{options.prompt_column or 'prompt'}' (the first is {first[:80]!r});"
        " choose the columns with --name-column and --prompt-column"
    )


def _rows(lines: Sequence[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header that hold something, each with its line number."""
    reader = csv.reader(
        lines[header.line + 1 :],
        delimiter=header.separator,
        skipinitialspace=header.spaced,
        strict=True,
    )
    line = first_line = header.line + 2
    try:
        for row in reader:
            if "".join(row).strip() and row != header.cells:
                yield line, row
            line = first_line + reader.line_num
    except csv.Error:
        raise Unreadable(
            f"a quoted cell in the row at line {line} does not end properly;"
            ' write a quote inside a cell as ""'
        ) from None


def _variable(match: re.Match[str]) -> Part:
    default = match[2]
    return Placeholder(match[1].strip(), default is None, (default or "").strip())


def _draft(file: SourceFile, line: int, cells: dict[str, str]) -> Draft:
    name = cells.get("name", "").strip()
    draft = Draft(
        f"{file.origin}:{line}",
        # "Poet" is a title, like "Travel Guide". "codeReview" is a name.
        name.lower() if name.isalpha() and name.istitle() else name,
        split(cells.get("prompt", ""), _VARIABLE, _variable),
        title=cells.get("title", "").strip() or name,
        description=cells.get("description", ""),
        category=cells.get("category", ""),
        tags=re.split(r"[,;|\n]", cells.get("tags", "")),
    )
    draft.note(
        "What is not ${name} or ${name:default} stays as text",
        _OTHER.findall(draft.literal_text),
    )
    return draft


def _read(file: SourceFile, text: str, options: Options) -> Iterator[Draft | Omission]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    lines = io.StringIO(text).readlines()
    header = _find_header(lines, options)
    for above, text_above in enumerate(lines[: header.line], 1):
        if _plain(text_above) not in ("", "sep"):
            yield Omission(f"{file.origin}:{above}", "above the header")
    for index, heading in enumerate(header.cells):
        if index not in header.columns.values() and heading.strip():
            column = f"{file.origin} ({heading.strip()})"
            yield Omission(column, "a column that has no place in a spec")
    for line, row in _rows(lines, header):
        if "".join(row[len(header.cells) :]).strip():
            reason = (
                "the row has more cells than the header;"
                f" put quotes around text that holds {header.separator!r}"
            )
            yield Omission(f"{file.origin}:{line}", reason, failed=True)
        else:
            cells = {role: row[i] for role, i in header.columns.items() if i < len(row)}
            yield _draft(file, line, cells)


KIND = Kind("csv", files="*.csv or *.tsv", pattern=r"\.[ct]sv\Z", read=_read)
