import csv
import io
import random

import pytest

from promptc.base.tables import BadRow, Record, json_lines, read_table


def rows(text, name="t.csv"):
    table = read_table(name, text, lambda cells: "a" in cells)
    return [row.line if isinstance(row, BadRow) else row.cells for row in table.rows]


def random_rows(seed, pieces):
    choose = random.Random(seed)
    return [
        [f"n{row}", "".join(choose.choices(pieces, k=choose.randint(1, 5))), "end"]
        for row in range(choose.randint(1, 4))
    ]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_a_program_writes_is_read_back(separator, quoting):
    for seed in range(300):
        # With both, two lines of bare TSV can be two whole rows. Then they are.
        inside = ["\n", separator]
        if (separator, quoting) == ("\t", csv.QUOTE_MINIMAL):
            inside.pop(seed % 2)
        written = random_rows(seed, ['"', "word", " ", ",", "é", *inside])
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, quoting=quoting)
        writer.writerows([["a", "b", "c"], *written])
        assert rows(text.getvalue()) == written, text.getvalue()


def test_plain_tsv_is_read_as_it_is():
    for seed in range(300):
        written = random_rows(seed, ['"Hi"', ' "open', 'shut" ', " she said", "x"])
        text = "a\tb\tc\n" + "".join("\t".join(row) + "\n" for row in written)
        if '""' not in text:
            assert rows(text) == written, text


def test_tsv_quotes_on_two_lines_do_not_join_their_rows():
    assert rows('a\tb\n1\t"open\n2\tshut"\n') == [["1", '"open'], ["2", 'shut"']]


def test_typed_tsv_may_mix_a_quoted_cell_with_a_quoted_word():
    text = 'a\tb\n1\t"two\nlines"\n2\t"Hi" she said\n'
    assert rows(text) == [["1", "two\nlines"], ["2", '"Hi" she said']]


def test_one_column_of_tsv_keeps_its_commas():
    assert rows('a\nx, y\n"two\nlines"\n', "t.tsv") == [["x, y"], ["two\nlines"]]


@pytest.mark.parametrize(
    "bad",
    [
        '2,"Hello" she said',
        '2,"She said "hello" twice"',
        '2,"A 5" nail"',
        '2,"She said "hello" and\nthen, later\nleft, at last"',
        '2,"two\nlines" and more,"x"',
    ],
)
def test_an_ambiguous_csv_row_spoils_no_other(bad):
    assert rows(f'a,b\n1,x\n{bad}\n3,"y, z"\n') == [["1", "x"], 3, ["3", "y, z"]]


def test_no_row_is_made_from_the_rest_of_an_open_cell():
    text = 'a,b\n1,x\n2,"open\n3,"two\nlines, here"\n'
    _, bad = read_table("t.csv", text, lambda cells: True).rows
    assert "lines 3 to 5 in doubt" in bad.reason


def test_json_lines():
    text = '{"a": "x\u2028y"}\r\n\n[1]\n{"a":\n' + "[" * 100_000
    first, *others = json_lines(text)
    assert first == Record(1, {"a": "x\u2028y"})
    assert [(type(row), row.line) for row in others] == [(BadRow, n) for n in (3, 4, 5)]
