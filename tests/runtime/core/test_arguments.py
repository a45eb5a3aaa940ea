import datetime
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.core.asking import refusal, text

pytestmark = pytest.mark.anyio

TYPES = {
    "string": {},
    "choice": {"choices": ["Quick", "thorough"]},
    "integer": {"type": "integer", "min": -5, "max": 100},
    "number": {"type": "number"},
    "boolean": {"type": "boolean"},
    "date": {"type": "date"},
    "array": {"type": "array"},
    "integers": {"type": "array", "items": "integer", "max_length": 3},
    "object": {
        "type": "object",
        "fields": [
            {"name": "name"},
            {"name": "age", "type": "integer", "default": 1},
            {"name": "pets", "type": "array", "required": False},
        ],
    },
    "grid": {"type": "array", "items": {"type": "array"}},
    "documents": {
        "type": "array",
        "items": {
            "type": "object",
            "fields": [
                {"name": "text"},
                {"name": "by", "default": "us"},
                {"name": "id", "pattern": "[0-9]+", "required": False},
            ],
        },
    },
    "short": {"min_length": 2, "max_length": 3},
    "pattern": {"pattern": "(a+)+b|c"},
}
PROMPTS = [
    {"name": name, "arguments": [{"name": "v", **keys}], "template": "{{ v | json }}"}
    for name, keys in TYPES.items()
]
SPEC = {
    "server.json": json.dumps(
        {
            "server": {"name": "values"},
            "prompts": [
                *PROMPTS,
                {"name": "bare", "template": "bare"},
                {
                    "name": "review",
                    "arguments": [
                        {"name": "code", "description": "The code"},
                        {"name": "count", "type": "integer", "default": 3},
                        {"name": "file-path", "required": False},
                    ],
                    "template": "{{ code }} {{ count }} {{ file_path | default('-') }}",
                },
            ],
        }
    )
}
ACCEPTED = [
    ("string", " {{ 7 * 7 }}\r\n", " {{ 7 * 7 }}\r\n"),
    ("choice", " qUICK ", "Quick"),
    ("integer", " 42 ", 42),
    ("number", "3", 3),
    ("number", "3.0", 3.0),
    ("number", "2.5", 2.5),
    ("number", "1e3", 1000),
    *[("boolean", word, True) for word in ("true", "YES", "On", "1")],
    *[("boolean", word, False) for word in ("False", "no", " off ", "0")],
    ("date", "2026-02-28", "2026-02-28"),
    ("array", '["a, b", " c ", "", 1.50]', ["a, b", " c ", "", "1.50"]),
    ("array", '["    indented", "", "x\\n"]', ["    indented", "", "x\n"]),
    ("grid", '[[" a", ""], [], "b, ,c"]', [[" a", ""], [], ["b", "c"]]),
    (
        "documents",
        '[{"text": "a"}, {"text": " "}]',
        [{"text": "a", "by": "us"}, {"text": " ", "by": "us"}],
    ),
    ("documents", '[{"text": "", "by": "", "id": " "}]', [{"text": "", "by": ""}]),
    ("object", '{"name": " A\\n", "age": "", "pets": " "}', {"name": " A\n", "age": 1}),
    ("integers", "1, ,2,", [1, 2]),
    ("array", "a, b\r\n\r\n c\n", ["a, b", "c"]),
    ("array", "a, b,,c\n", ["a", "b", "c"]),
    ("array", "[WIP] fix, [x] done", ["[WIP] fix", "[x] done"]),
    ("array", "[]", []),
    ("integers", '[1, "2", 3.0]', [1, 2, 3]),
    (
        "object",
        '{"pets": "cat, dog", "name": "A"}',
        {"name": "A", "age": 1, "pets": ["cat", "dog"]},
    ),
    ("object", '{"name": "A", "pets": null}', {"name": "A", "age": 1}),
    ("short", "中文", "中文"),
    ("pattern", "aab", "aab"),
]
REFUSED = [
    *[
        ("integers", f"[{number}]", "takes an integer")
        for number in ("1.5", '"3.0"', "NaN", "1e999", "9007199254740993.0")
    ],
    ("choice", "fast", "takes one of Quick or thorough, but got 'fast'"),
    *[
        ("integer", v, "takes an integer, from -5 to 100")
        for v in ("4.0", "1_0", "101", "9" * 9000)
    ],
    *[("number", v, "takes a number") for v in ("nan", "inf", "1,5", "1e999")],
    ("boolean", "maybe", "takes true or false"),
    *[("date", v, "takes a date") for v in ("2026-02-30", "01/02/2026")],
    ("array", '["a", "b"', "is not valid JSON"),
    ("array", "['a', 'b']", "is not valid JSON"),
    ("integers", "1, x", "'v[1]' takes an integer, but got 'x'"),
    ("integers", '[1, ""]', "'v[1]' takes an integer, but got ''"),
    ("array", '["a", null]', "'v[1]' takes text, but got None"),
    ("documents", '[{"text": null}]', "'v[0].text' is required"),
    ("integers", "1,2,3,4", "takes at most 3 items, but got 4"),
    ("object", "[1]", "takes a JSON object with name"),
    ("object", "{}", "'v.name' is required"),
    ("object", '{"name": "A", "agee": 2}', "has no field 'agee'"),
    ("object", '{"name": "A", "name": "B"}', "a key appears twice"),
    ("object", '{"name": "\\ud800"}', "half of a surrogate pair"),
    ("object", '{"name": ' * 100_000, "nested too deeply"),
    ("short", "abcd", "takes from 2 to 3 characters, but got 4"),
    *[("pattern", v, "must match the pattern") for v in ("xc", "c\n", "a" * 100_000)],
    ("string", "x" * 1_000_001, "the limit is 1,000,000"),
]


async def test_typed_text_is_converted(client):
    for name, typed, value in ACCEPTED:
        expected = json.dumps(value, indent=2, ensure_ascii=False)
        assert await text(client, name, {"v": typed}) == expected


async def test_mistyped_text_is_explained(client):
    for name, typed, reason in REFUSED:
        message = await refusal(client, name, {"v": typed})
        assert message.startswith("Argument 'v") and reason in message
        assert len(message) < 200


async def test_blank_is_absent(client):
    blank = {"code": "x", "count": "", "file-path": " \n", "other": ""}
    assert await text(client, "review", blank) == "x 3 -"
    assert "'code' is required" in await refusal(client, "review", {"code": " "})
    assert "'code' is required" in await refusal(client, "review")
    assert await text(client, "bare", {"input": "ignored"}) == "bare"


async def test_each_problem_gets_a_sentence(client):
    message = await refusal(client, "review", {"cod": "x", "count": "many"})
    assert message.splitlines() == [
        "There is no argument 'cod'. Did you mean 'code'?",
        "Argument 'code' is required, and takes text.",
        "Argument 'count' takes an integer, but got 'many'.",
    ]


async def test_the_listing_states_type_choices_and_default(client):
    listed = {p.name: p.arguments for p in (await client.list_prompts()).prompts}
    assert [(a.name, a.required, a.description) for a in listed["review"]] == [
        ("code", True, "The code (text)"),
        ("count", False, "An integer; default: 3"),
        ("file-path", False, "Text"),
    ]
    assert listed["choice"][0].description == "One of Quick or thorough"


def test_the_library_checks_as_the_server_does(library):
    result = library.review(code="x", file_path="a.py")
    assert (result.text, result.messages) == (
        "x 3 a.py",
        [library.Message("user", "x 3 a.py")],
    )
    assert library.date(v=datetime.date(2026, 1, 2)).text == '"2026-01-02"'
    for name, typed, reason in REFUSED:
        with pytest.raises(library.ArgumentError) as caught:
            getattr(library, "object_" if name == "object" else name)(v=typed)
        assert reason in str(caught.value)
    for function, value in [
        (library.integer, True),
        (library.number, float("nan")),
        (library.string, 3),
        (library.array, ["x" * 600_000] * 2),
        (library.array, [""] * 1_000_001),
    ]:
        with pytest.raises(library.ArgumentError):
            function(v=value)
    with pytest.raises(TypeError):
        library.review("x")


def test_real_items_and_fields_are_passed_unchanged(library):
    @given(st.lists(st.text(" \n\t\xa0a,")))
    def check(texts):
        documents = [{"text": text, "by": text} for text in texts]
        for function, value in [(library.array, texts), (library.documents, documents)]:
            for form in (value, tuple(value), json.dumps(value)):
                assert json.loads(function(v=form).text) == value

    check()


def test_the_library_imports_only_what_it_uses(package):
    script = (
        "import sys; from values import review; review(code='x');"
        "print([m for m in sys.modules if m.startswith(('mcp', 'values.prompts.'))])"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=package.environment()
    )
    assert printed.strip() == b"['values.prompts.review']"


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner)
    | st.dictionaries(st.sampled_from(["name", "age", "pets"]), inner),
    max_leaves=6,
)


def test_any_value_is_accepted_for_good_or_refused_in_words(library):
    @settings(max_examples=300)
    @given(st.sampled_from(sorted(TYPES)), st.text() | JSON.map(json.dumps) | JSON)
    def check(name, value):
        function = getattr(library, "object_" if name == "object" else name)
        try:
            converted = function(v=value).text
        except library.ArgumentError as error:
            assert all(p.startswith("Argument 'v") for p in error.problems)
        else:
            assert function(v=json.loads(converted)).text == converted

    check()
