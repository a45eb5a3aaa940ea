import random

import pytest

from promptc.base import words
from promptc.base.words import compare_words, excerpts


def marked(pieces):
    marks = {"same": "{}", "removed": "[-{}]", "added": "[+{}]"}
    return "".join(marks[kind].format(text) for kind, text in pieces)


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("", "", ""),
        ("Be kind.", "Be brief.", "Be [-kind][+brief]."),
        ("a b c d", "a x y d", "a [-b c][+x y] d"),
        ("one\ntwo\n", "one\nnew\ntwo\n", "one\n[+new\n]two\n"),
        ("a b c\nd", "a\nb c d", "a[- ][+\n]b c[-\n][+ ]d"),
        ("今日は晴れ", "今日は雨", "今日は[-晴れ][+雨]"),
        ("यह किताब है", "यह किताबें है", "यह [-किताब][+किताबें] है"),
    ],
)
def test_the_changed_words(old, new, expected):
    assert marked(compare_words(old, new)) == expected


@pytest.mark.slow
@pytest.mark.parametrize("steps", [words.MAX_STEPS, 30])
def test_the_pieces_give_back_both_texts(steps, monkeypatch):
    monkeypatch.setattr(words, "MAX_STEPS", steps)
    chance = random.Random(steps)
    for _ in range(300):
        old, new = (
            "".join(chance.choices("ab  \n\r.字\t", k=chance.choice([0, 5, 40, 400])))
            for _ in range(2)
        )
        pieces = compare_words(old, new)
        assert "".join(p.text for p in pieces if p.kind != "added") == old
        assert "".join(p.text for p in pieces if p.kind != "removed") == new
        shown = [p for group in excerpts(pieces, 5) for p in group if p.kind != "same"]
        assert shown == [p for p in pieces if p.kind != "same"]


def test_far_apart_changes_in_a_long_text_stay_small():
    middle = "".join(f"This is line {n}.\n" for n in range(20_000))
    pieces = compare_words(f"Hi\n{middle}Bye", f"Hello\n{middle}Ciao")
    assert [marked(group) for group in excerpts(pieces, 8)] == [
        "[-Hi][+Hello]\nThis …",
        "… 19999.\n[-Bye][+Ciao]",
    ]
