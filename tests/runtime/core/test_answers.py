"""`parse` takes a reply that has exactly one reading, and refuses all others."""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from random import Random

import pydantic
import pytest

from promptc.runtime.core.answers import Reader

SPEC = """
[[prompts]]
name = "route"
template = "Hi"
output = [
  { name = "team", choices = ["billing", "shipping"] },
  { name = "note", required = false },
]

[[prompts]]
name = "anything"
template = "Hi"
output = [{ name = "it", type = "json" }]

[[prompts]]
name = "rows"
template = "Hi"
arguments = [{ name = "who", type = "object", required = false, fields = [{ name = "id" }] }]
output = [{ name = "rows", type = "array", items = { type = "object", fields = [
  { name = "n", type = "integer" },
] } }]
"""
FILE = Path(__file__).parent / "fixtures" / "answers.toml"
CASES = tomllib.loads(FILE.read_text(encoding="utf-8"))["case"]
BILLING, SHIPPING = '{"team": "billing"}', '{"team": "shipping"}'


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_replies_as_models_write_them(library, case):
    if "want" in case:
        assert library.route().parse(case["reply"]) == case["want"]
    else:
        with pytest.raises(library.OutputError):
            library.route().parse(case["reply"])


@pytest.mark.parametrize(
    "reply, note",
    [
        (f"{BILLING}\n\nSo again:\n```json\n{{team: 'billing'}}\n```", None),
        (f"For {{name}} and {{{{ id }}}} [1], see [this](x): {BILLING} [2]", None),
        (f'The JSON for "ticket":\n```json\n{BILLING}', None),
        (f"<answer>{BILLING}</answer>", None),
        (f"{SHIPPING}? No.\n</think>\n{BILLING}", None),
        ("{'team': 'billing', 'note': None}", None),
        ('{ /* why */ "team": "billing" # money\r\n}', None),
        ("{team: 'billing', note: 'it\\'s \"so\" \\u00e9'}", 'it\'s "so" é'),
        ("{team: 'billing', note: 'http://x/#y, }',}", "http://x/#y, }"),
        ('Here: {"team": "billing", "note": "a</think>{}"}', "a</think>{}"),
        ('{"team": "billing", "note": 1.50}', "1.50"),
        ('{"team": "billing", "note": "\\"a\\": b"}', '"a": b'),
    ],
)
def test_one_reading_is_taken(library, reply, note):
    assert library.route().parse(reply).get("note") == note
    assert library.route().parse(reply)["team"] == "billing"


@pytest.mark.parametrize(
    "reply, cause",
    [
        (f"<think>{BILLING}</think>", "only reasoning"),
        (f"{BILLING}\n<think>But", "only reasoning"),
        (f"[THINK]{BILLING} But", "only reasoning"),
        (f"Sure, <think>maybe {BILLING}, but", "only reasoning"),
        (f"<thinking>{BILLING}? No.</thinking> I cannot say.", "not valid JSON"),
        ('{"team": "billing", // etc.\n}', "not valid JSON"),
        ('{"team": "billing" /* Remaining rows omitted */}', "not valid JSON"),
        (f"{SHIPPING}\n{BILLING}", "two readings"),
        (f'{BILLING} No: {{"team": "sales"}}', "two readings"),
        (f'{BILLING} No: {{"team": "ship', "cannot be read"),
        (f"{BILLING} No: {{", "cut off"),
        (f'{BILLING} No: "team": "shipping"', "cannot be read"),
        (f'{BILLING}, "note": "x"}}', "cannot be read"),
        (f"Here: [{BILLING}, {SHIPPING}]", "takes a JSON object"),
        (f"Here: [1, {BILLING}", "cut off"),
        (f"[[1], {BILLING}]", "cannot be read"),
        (f'{{"draft" = {BILLING}}}', "cannot be read"),
        ('{"note": "x</think>' + "{team: 'billing'}", "cannot be read"),
        ('{"team": "billing" "note": "x"}', "cannot be read"),
        ('{"team": "billing", "note": "a "b" c"}', "cannot be read"),
        ('{"team": billing}', "cannot be read"),
        ('{"team": "billing",, "note": "x"}', "cannot be read"),
        ('{"team": "billing", // "note": "x"\n}', "cannot be read"),
        ('{"team": "billing", "note": "C:\\dir\\new"}', "an escape"),
        ("{team: 'shipping', 'team': 'billing'}", "twice"),
        ('{"team" : "shipping", "team": "billing"}', "twice"),
        ('{"team": "shipping", "team": "billing", "note": "a: b"}', "twice"),
        ('{"team": "billing", "note": "\\ud800"}', "surrogate"),
        ("{team: 'billing', note: '\\ud800'}", "surrogate"),
        ("{a:" * 10_000, "nested too deeply"),
        (BILLING * 21, "more than 20 times"),
    ],
    ids=lambda value: value[:40],
)
def test_no_other_is(library, reply, cause):
    with pytest.raises(library.OutputError, match=cause):
        library.route().parse(reply)


@pytest.mark.parametrize(
    "rest", ['{"n": "x"}]}', '{"n": 2', "...]}", "// ... 20 more\n]}", "{n: 1,000}]}"]
)
def test_a_row_is_never_dropped(library, rest):
    with pytest.raises(library.OutputError):
        library.rows().parse('{"rows": [{"n": 1}, ' + rest)


def test_a_number_and_its_digits_are_two_readings(library):
    with pytest.raises(library.OutputError, match="two readings"):
        library.anything().parse('{"it": [1]} or {"it": ["1"]}')


def test_pydantic_takes_the_output_class(library):
    adapter = pydantic.TypeAdapter(library.rows.__globals__["Output"])
    assert adapter.validate_json('{"rows": [{"n": "1"}]}') == {"rows": [{"n": 1}]}


PIECES = [*"{}[],:\"'\\\n #é😀a", "//", "/*", "```", "<think>", "</think>", "..."]


def any_value(random, depth=0):
    size = random.randrange(4)
    match random.randrange(2 if depth > 3 else 4):
        case 0:
            return random.choice([True, False, None, 0, -12, 2.5, 1e30])
        case 1:
            return "".join(random.choices(PIECES, k=size))
        case 2:
            return [any_value(random, depth + 1) for _ in range(size)]
    keys = random.sample(["a", "b_2", "true", "x y", "'", ""], size)
    return {key: any_value(random, depth + 1) for key in keys}


def loosely(random, value):
    """The value as JSON, JavaScript or Python might spell it."""
    if not isinstance(value, list | dict):
        return random.choice([json.dumps(value), json.dumps(value, ensure_ascii=False)])
    if isinstance(value, list):
        parts, (left, right) = [loosely(random, item) for item in value], "[]"
    else:
        left, right = "{}"
        parts = [
            f"{random.choice([repr(k), json.dumps(k), *[k] * k.isidentifier()])}: "
            + loosely(random, v)
            for k, v in value.items()
        ]
    space = random.choice(["", " ", "\r\n", " // it's so\n", "/* ] */"])
    last = random.choice(["", ","]) if parts else ""
    return left + f",{space}".join(parts) + last + space + right


def test_any_value_in_any_spelling_is_read_whole_and_never_when_cut(library):
    random, result = Random(1), library.anything()
    for _ in range(300):
        value = {"it": [any_value(random)]}
        text = random.choice([loosely(random, value), json.dumps(value), repr(value)])
        lead = random.choice(["", "So:\n```json\n", "<think>{'it': 1}</think>"])
        assert repr(result.parse(lead + text)) == repr(value), lead + text
        for end in random.choices(range(len(text)), k=5):
            with pytest.raises(library.OutputError):
                result.parse(lead + text[:end])


def test_prose_and_last_commas_never_change_what_is_read(library):
    """A comment keeps a reply from the shortcut that such replies take."""
    random, result = Random(3), library.anything()
    pieces = [*PIECES, ",]", ", }", "So", "```json\n"]

    def outcome(text):
        with suppress(library.OutputError):
            return repr(result.parse(text))

    taken = 0
    for _ in range(3000):
        text = json.dumps([any_value(random), random.choice(pieces)])
        text = re.sub("(?=[]}])", lambda _: random.choice(["", "", ",", ", "]), text)
        lead, tail = (
            "".join(random.choices(pieces, k=random.randrange(3))) for _ in "ab"
        )
        quick, slow = (f'{lead}{{"it":{gap}{text},}}{tail}' for gap in (" ", "/**/"))
        if fields := outcome(quick):
            assert fields == outcome(slow), quick
            taken += 1
    assert taken > 500


def test_damaged_json_is_read_as_json_reads_it_or_refused_in_words(library):
    random, result = Random(2), library.anything()
    taken = 0
    for _ in range(3000):
        text = json.dumps({"it": [any_value(random)]})
        at = random.randrange(len(text))
        text = (
            text[:at] + random.choice(["", *PIECES]) + text[at + random.randrange(2) :]
        )
        try:
            fields = result.parse(text)
        except library.OutputError:
            continue
        try:
            expected = json.loads(text)
        except ValueError:
            continue
        assert fields == expected
        taken += 1
    assert taken > 100


def test_the_reader_goes_on_where_it_stopped():
    random = Random(3)
    for _ in range(200):
        text = loosely(random, [any_value(random), 12])
        whole, resumed, position = Reader(), Reader(), 0
        whole.read(text, 0)
        for end in range(len(text) + 1):
            assert not resumed.is_done
            position = resumed.read(text[:end], position)
        assert resumed.is_done and resumed.value == whole.value
