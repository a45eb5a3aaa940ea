"""Datasets as spreadsheets save them."""

import csv
import io
import random
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook

from promptc.base.notations import DATES, NUMBERS, Ambiguous, read_column
from support import promptc, write_files

SPEC = """
[model]
name = "small"

[[prompts]]
name = "ask"
arguments = [{{ name = "ticket", type = "{type}" }}]
template = "<{{{{ ticket }}}}>"

[[prompts.datasets]]
file = "assets/{name}"
expect = {{ equals = "yes" }}
{keys}
"""


def sent(project, data, name="t.csv", type="string", keys=""):
    """The values that reach the model, or else the error."""
    spec = SPEC.format(name=name, type=type, keys=keys)
    write_files(project.folder / "specs", {"server.toml": spec, f"assets/{name}": data})
    outcome = project.eval("--jobs=1")
    if outcome.status:
        assert not project.mock.requests and "Traceback" not in outcome.stderr
        return outcome.stderr
    return [text[1:-1] for text in project.mock.texts]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('"Ticket\n",id\na,1\n', ["a"]),
        ('ticket,"Team\n(guessed)"\na,x\nb,y\n', ["a", "b"]),
        ('ticket;"Team\r\nname"\r\na;x\r\n', ["a"]),
        ('ticket\t"Team\nname"\n"a\nb"\tx\n', ["a\nb"]),
        ('"Our\nticket\nlist"\nid,ticket\n1,a\n', ["a"]),
        ('id;"Tick\net"\n1;a\n', ["a"]),
        ("ticket\n    return 1\n\tb\n", ["    return 1", "\tb"]),
        ("Ticket,,\nid,ticket,team\n1,a,x\n", ["a"]),
        ("Ticket\n\nid;ticket\n1;a\n2;b\n", ["a", "b"]),
        ("Ticket,May,\nid,ticket,team\n1,a,x\n", ["a"]),
        (";ticket\n0;a\n1;ticket\n2;b\n", ["a", "ticket", "b"]),
        ("ticket\na|ticket\nb\n", ["a|ticket", "b"]),
    ],
)
def test_headers(project, text, wanted):
    assert sent(project, text) == wanted


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"Ticket\n(raw)",id\na,1\n', "has no column 'ticket'"),
        ('id;"Old\nticket"\n1;a\n', "has no column 'ticket'"),
        ("Ticket\nfrom May\nid;ticket\n1;a\n", "rows 1 and 3 could both be the header"),
        ("ticket\na\nticket\n", "t.csv:3:1: error[invalid-dataset]: the row equals"),
    ],
)
def test_a_header_with_two_readings_is_refused(project, text, message):
    assert message in sent(project, text)


def test_a_key_twice_in_a_line_is_refused(project):
    assert "'ticket' twice" in sent(project, '{"ticket": 1, "ticket": 2}', "t.jsonl")


@pytest.mark.parametrize(
    ("type", "separator", "cells", "wanted"),
    [
        ("number", ";", ["1,5", "1.234,25", "2.000"], ["1.5", "1234.25", "2000"]),
        ("number", ",", ["1,234.5", "2,000"], ["1234.5", "2000"]),
        ("number", ",", ["1.250", "3"], ["1.25", "3"]),
        ("number", ";", ["1.250", "0.125"], ["1.25", "0.125"]),
        ("number", "\t", ["-1\u00a0234,5", "1,5E3"], ["-1234.5", "1500.0"]),
        ("number", ";", ["\u22123,5"], ["-3.5"]),
        ("integer", ",", ["1,234,567", "1,000"], ["1234567", "1000"]),
        ("string", ";", ["1,5", "01/02/2026"], ["1,5", "01/02/2026"]),
        ("date", ";", ["01.02.2026", "31.01.2026"], ["2026-02-01", "2026-01-31"]),
        ("date", ",", ["1/2/2026", "1/31/2026 0:00"], ["2026-01-02", "2026-01-31"]),
        ("date", ",", ["2026/1/2", "Mar 4, 2026"], ["2026-01-02", "2026-03-04"]),
        ("date", ",", ["3/3/2026"], ["2026-03-03"]),
        ("number", ",", ["3", "1,250"], "3:1: error[invalid-dataset]: '1,250' can be"),
        ("number", ";", ["1.250"], "'1.250' can be 1.250 or 1250"),
        ("number", ",", ["1.5", "2,5"], "'1.5' and '2,5' in two notations"),
        ("number", ",", ["1,5", "1,2,3"], "3:1: error[invalid-value]"),
        ("date", ",", ["01/02/2026", "2026-01-31"], "2026-02-01 or 2026-01-02"),
        ("date", ",", ["31/01/2026", "01/31/2026"], "in two notations"),
        ("date", ",", ["31/01/26"], "a date such as 2026-01-31"),
        ("date", ",", ["31/01/2026 14:00"], "a date such as 2026-01-31"),
    ],
)
def test_numbers_and_dates(project, type, separator, cells, wanted):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(enumerate(["ticket", *cells]))
    found = sent(project, text.getvalue(), type=type)
    assert wanted in found if isinstance(wanted, str) else found == wanted, found


@pytest.mark.parametrize(
    "table", ['ticket,tax\n1.250,"2,5"', "ticket\ttax\n1.250\t2,5"]
)
def test_a_decimal_comma_in_another_column_gives_a_second_reading(project, table):
    assert "'1.250' can be 1.250 or 1250" in sent(project, table, type="number")
    assert sent(project, table.replace("1.250", "1.25"), type="number") == ["1.25"]
    assert sent(project, table.replace("2,5", "2,500"), type="number") == ["1.25"]


def test_expected_fields_and_context_are_read_in_the_same_way(project):
    spec = """
        context = [{ name = "day", type = "date" }]
        model = { name = "small" }

        [[prompts]]
        name = "ask"
        template = "{{ context.day }}"
        output = [{ name = "total", type = "number" }]

        [[prompts.datasets]]
        file = "t.csv"
        context = { day = { column = "day" } }
        expect = { fields = { total = { column = "total" } } }
    """
    rows = "day;total\n31.01.2026;12,50\n"
    write_files(project.folder / "specs", {"server.toml": spec, "t.csv": rows})
    project.mock.reply = lambda *_: '{"total": 12.5}'
    assert project.eval().status == 0 and project.mock.texts == ["2026-01-31"]


def test_a_column_is_read_as_it_was_written_or_refused():
    read = 0
    for seed in range(400):
        choose = random.Random(seed)
        form, marks = choose.choice(["%d/%m/%Y", "%m-%d-%Y"]), choose.choice(
            [",.", ".,"]
        )
        days = [date.fromordinal(choose.randint(730_000, 740_000)) for _ in "ab"]
        places = choose.randint(0, 3)
        numbers = [round(choose.uniform(-1, 1) * 10**n, places) for n in (3, 4)]
        swap = str.maketrans(",.", marks)
        spelled = {f"{n:,.{places}f}".translate(swap): n for n in numbers}
        for written, notations, convert in (
            ({day.strftime(form): day for day in days}, DATES, date.fromisoformat),
            (spelled, NUMBERS, float),
        ):
            try:
                meanings = read_column(written, notations)
            except Ambiguous:
                continue
            assert {cell: convert(text) for cell, text in meanings.items()} == written
            read += 1
    assert read > 500


def workbook(edits=(), hidden=(), **sheets):
    """`edits` change its XML to what other programs write."""
    book, plain, edited = Workbook(), io.BytesIO(), io.BytesIO()
    book.active.title = "Empty"
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(plain)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(edited, "w", 8) as new:
        parts = {name: old.read(name).replace(b" />", b"/>") for name in old.namelist()}
        for before, after in edits:
            assert any(before in data for data in parts.values()), before
            parts = {name: data.replace(before, after) for name, data in parts.items()}
        for name, data in parts.items():
            new.writestr(name, data)
    return edited.getvalue()


def test_a_workbook_gives_its_cells_as_they_are_shown(project):
    day = datetime.fromisoformat("2026-02-01")
    cells = ["  a\nb", "007", 12, 0.1 + 0.2, day, True]
    rows = [["Ticket"], [], ["id", "ticket", "notes"], *([1, c, "#N/A"] for c in cells)]
    data = workbook(
        [(b'<dimension ref="A1:C9"/>', b'<dimension ref="A1:A1"/>')],
        hidden=["Old"],
        About=[["Read me"]],
        Old=[["ticket"], ["old"]],
        Cases=rows,
    )
    wanted = ["  a\nb", "007", "12", "0.3", "2026-02-01", "TRUE"]
    assert sent(project, data, "t.XLSX") == wanted
    assert project.report()[1]["cases"][0]["name"] == "t.XLSX:4"


def test_a_merged_cell_counts_for_each_of_its_rows(project):
    rows = [["id", "ticket"], [1, "a"], [2], [], [3, "b"]]
    areas = b'<mergeCell ref="B2:B4"/><mergeCell ref="B5:C9"/><mergeCell ref="F1:F99"/>'
    edit = (b"</sheetData>", b"</sheetData><mergeCells>%b</mergeCells>" % areas)
    assert sent(project, workbook([edit], Cases=rows), "t.xlsx") == ["a", "b"]
    cases = [
        (c["name"], c["arguments"]["ticket"]) for c in project.report()[1]["cases"]
    ]
    assert cases == [("t.xlsx:2", "a"), ("t.xlsx:3", "a"), ("t.xlsx:5", "b")]


def test_a_heading_that_is_merged_over_two_rows_is_no_case(project):
    rows = [["ticket", "team"], [None, "first"], ["a", "yes"]]
    merged = b'</sheetData><mergeCells><mergeCell ref="A1:A2"/></mergeCells>'
    data = workbook([(b"</sheetData>", merged)], Cases=rows)
    assert "row 2 of t.xlsx: a heading goes on" in sent(project, data, "t.xlsx")


def test_a_workbooks_numbers_have_no_notation(project):
    data = workbook(Cases=[["ticket"], [1.234], ["2,5"]])
    assert sent(project, data, "t.xlsx", "number") == ["1.234", "2.5"]


def test_of_several_sheets_one_must_be_named(project):
    data = workbook(May=[["ticket"], ["a"]], June=[["ticket"], ["b"]])
    assert "'May' and 'June' could hold the cases" in sent(project, data, "t.xlsx")
    assert "no visible sheet" in sent(project, data, "t.xlsx", keys='sheet = "July"')
    assert "only an .xlsx" in sent(project, "ticket\na", keys='sheet = "June"')
    assert sent(project, data, "t.xlsx", keys='sheet = "June"') == ["b"]
    assert project.report()[1]["cases"][0]["name"] == "t.xlsx:June:2"


CALCULATED = (b' fullCalcOnLoad="1"', b"")
SAVED = (b"</f><v/>", b"</f><v>2</v>")
ENTITY = (b"<worksheet", b'<!DOCTYPE x [<!ENTITY a "aaaa">]><worksheet')


@pytest.mark.parametrize(
    ("cell", "edits", "wanted"),
    [
        ("=1+1", [CALCULATED, SAVED], ["2"]),
        ("=1+1", [CALCULATED], "row 2 of t.xlsx: the formula in A2"),
        ("=1+1", [(SAVED[0], b"</f><v>0</v>")], "has no saved value"),
        ('=""', [CALCULATED, (b'r="A2"', b'r="A2" t="str"')], "has no rows"),
        ("#DIV/0!", [], "A2 holds the error #DIV/0!"),
        ("a", [(b"</sheetData>", b"")], "cannot be read as a workbook"),
        ("a", [ENTITY], "cannot be read as a workbook"),
        (1, [(b'r="A2"', b'r="XFD9999"'), (b'r="2"', b'r="9999"')], "2,000,000 cells"),
    ],
)
def test_formulas_errors_and_damage(project, cell, edits, wanted):
    found = sent(project, workbook(edits, Cases=[["ticket"], [cell]]), "t.xlsx")
    assert wanted in found if isinstance(wanted, str) else found == wanted, found


@pytest.mark.slow
def test_a_small_file_cannot_unpack_without_bound(project):
    padding = [(b"</styleSheet>", b" " * 100_000_000 + b"</styleSheet>")]
    assert "bytes when unpacked" in sent(project, workbook(padding), "t.xlsx")
    repeated = workbook(Cases=[["x" * 30_000]] * 700)
    assert "20,000,000 characters" in sent(project, repeated, "t.xlsx")
    assert "cannot be read as a workbook" in sent(project, "ticket\na", "t.xlsx")


def test_the_importer_reads_headers_in_the_same_way(tmp_path):
    rows = 'name,prompt,"Our\nnotes"\ngreet,Say hello,x\n'
    unsure = "name,prompt\nExport\nid,name,prompt\n1,greet,Hi\n"
    write_files(tmp_path, {"a.csv": rows, "b.csv": unsure})
    assert promptc("import", "a.csv", cwd=tmp_path).status == 0
    outcome = promptc("import", "b.csv", cwd=tmp_path)
    assert outcome.status == 1 and "could both be" in outcome.stdout + outcome.stderr


MAP_SPEC = SPEC.replace('"{type}"', '"map", values = "number"').replace(
    "<{{{{ ticket }}}}>", "{{{{ ticket | json(0) }}}}"
)


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("t.csv", 'ticket\n"{""z"": 3.0, ""a b"": VALUE}"\n'),
        ("t.jsonl", '{"ticket": {"z": 3.0, "a b": VALUE}}\n'),
    ],
)
def test_a_map_keeps_its_order_and_has_its_values_checked(project, name, row):
    def run(value):
        files = {"server.toml": MAP_SPEC.format(name=name, keys="")}
        files[f"assets/{name}"] = row.replace("VALUE", value)
        write_files(project.folder / "specs", files)
        return project.eval()

    refused = run("[]")
    assert refused.status and f"{name}:" in refused.stderr and "a b" in refused.stderr
    assert run("1").status == 0
    assert project.mock.texts == ['{"z":3.0,"a b":1}']


@pytest.mark.parametrize(
    ("stored", "meant"),
    [
        (b"a_x005F_x000D_b", "a_x000D_b"),
        (b"ax005F_b", "ax005F_b"),
        (b"a_x000D_\nb_x0009_c", "a\nb\tc"),
        (b"_xD83D__xDE00_", "😀"),
    ],
)
@pytest.mark.parametrize("is_shared", [False, True])
def test_an_escape_is_read_once(project, stored, meant, is_shared):
    rows, cell = [["ticket"], ["CELL"]], b't="inlineStr"><is><t>CELL</t></is>'
    data = io.BytesIO(workbook([(b"CELL", stored)], Cases=rows))
    if is_shared:
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml"
        part = f'<Override PartName="/s.xml" ContentType="{kind}.sharedStrings+xml"/>'
        edits = (cell, b't="s"><v>0</v>'), (b"<Default", part.encode() + b"<Default")
        data = io.BytesIO(workbook(edits, Cases=rows))
        with zipfile.ZipFile(data, "a") as archive:
            archive.writestr(
                "s.xml", b'<sst xmlns="s"><si><t>%s</t></si></sst>' % stored
            )
    assert sent(project, data.getvalue(), "t.xlsx") == [meant]
