import json

import anyio
import pytest

from runtime.core.asking import refusal, result_of, text, texts

pytestmark = pytest.mark.anyio

# An operator and its value, then an argument that matches and one that does not.
TABLE = [
    ("n", "eq", 10, "10", "9"),
    ("n", "neq", 10, "9", "10"),
    ("n", "gt", 9, "10", "9"),
    ("n", "lt", 10, "9", "10"),
    ("n", "gte", 10, "10", "9"),
    ("n", "lte", 9, "9", "10"),
    ("n", "in", [1, 10], "10", "0"),
    ("word", "contains", "ell", "hello", "help"),
    ("tags", "contains", "go", "c, go", "golang"),
    ("day", "lt", "2026-02-01", "2026-01-31", "2026-02-01"),
]
FIELDS = {"n": "integer", "word": "string", "tags": "array", "day": "date"}
SPEC = {
    "table.json": json.dumps(
        {
            "prompts": [
                {
                    "name": f"table{index}",
                    "arguments": [
                        {"name": field, "type": FIELDS[field], "required": False}
                    ],
                    "template": "no",
                    "conditions": [
                        {
                            "when": {
                                "field": field,
                                "operator": operator,
                                "value": value,
                            },
                            "template": "yes",
                        }
                    ],
                }
                for index, (field, operator, value, _, _) in enumerate(TABLE)
            ]
        }
    ),
    "assets/big.md": "big {{ n }}\n",
    "server.toml": """
[server]
name = "routed"

[[context]]
name = "region"
default = "eu"

[[context]]
name = "user-level"
type = "integer"
default = 0
per_request = true

[[prompts]]
name = "route"
arguments = [{ name = "n", type = "integer" }, { name = "note", required = false }]
messages = [
  { role = "system", text = "small" },
  { role = "assistant", text = "{{ note }}", when = "note" },
]
conditions = [
  { when = "n > 99", template_file = "assets/big.md" },
  { when = "n > 9", messages = [{ text_file = "assets/big.md" }, { text = "medium" }] },
]

[[prompts]]
name = "exhaustive"
arguments = [{ name = "mode", choices = ["a", "b"] }]
template = "never"
conditions = [{ when = "mode == 'a'", template = "A" }, { when = "mode == 'b'", template = "B" }]

[[prompts]]
name = "where"
template = "{{ context.region }} {{ context.user_level }}"

[[prompts]]
name = "edit"
arguments = [{ name = "do", type = "array" }]
messages = [{ text = "one {{ do | join }}" }, { text = "two [{{ slots.end }}]{{ slots.never }}" }]
modifiers = [
  { when = "'p' in do", action = "prepend", content = "P" },
  { when = "'i' in do", action = "insert", position = "end", content = "I" },
  { when = "'j' in do", action = "insert", position = "end", content = "J" },
  { when = "'r' in do", action = "replace", content = "R{{ context.user_level }}" },
  { when = "'a' in do", action = "append", content = "A" },
]
""",
}


async def test_each_operator_compares_by_type(client):
    for index, (field, operator, _, matching, other) in enumerate(TABLE):
        name = f"table{index}"
        assert await text(client, name, {field: matching}) == "yes"
        assert await text(client, name, {field: other}) == "no"
        assert await text(client, name) == ("yes" if operator == "neq" else "no")


async def test_the_first_condition_that_holds_wins(client):
    assert await texts(client, "route", {"n": "100"}) == ["big 100"]
    assert await texts(client, "route", {"n": "10"}) == ["big 10", "medium"]
    assert await texts(client, "route", {"n": "9"}) == ["small"]
    assert await texts(client, "exhaustive", {"mode": "b"}) == ["B"]


async def test_system_travels_as_user_but_the_library_keeps_it(client, library):
    result = await result_of(client, "route", {"n": "1", "note": "hi"})
    assert [m.role for m in result.messages] == ["user", "assistant"]
    assert [m.role for m in library.route(n=1, note="hi").messages] == [
        "system",
        "assistant",
    ]


async def test_modifiers_apply_in_order(client):
    for do, expected in {
        "p,a": ["P\n\none pa", "two []\n\nA"],
        "j,i": ["one ji", "two [I\n\nJ]"],
        "p,r,a": ["R0\n\nA"],
        "i,{{ slots.end }}": ["one i{{ slots.end }}", "two [I]"],
    }.items():
        assert await texts(client, "edit", {"do": do}) == expected


async def test_concurrent_requests_keep_their_own_context(client):
    answers = {}

    async def ask(level):
        meta = {"context": {"user-level": level}} if level else {}
        answers[level] = await text(client, "where", **meta)

    async with anyio.create_task_group() as group:
        for level in range(60, -1, -1):
            group.start_soon(ask, level)
    assert answers == {level: f"eu {level}" for level in range(61)}


async def test_a_request_sets_only_what_it_may(client):
    for context, reason in [
        ({"region": "us"}, "cannot be set by a request"),
        ({"user_levl": 1}, "Did you mean 'user-level'?"),
        ({"user-level": "high"}, "takes an integer"),
        ("us", "must be an object"),
    ]:
        assert reason in await refusal(client, "where", context=context)
        assert reason in await refusal(client, "route", {"n": "1"}, context=context)


async def test_a_flag_beats_the_environment(package):
    env = {"ROUTED_CONTEXT_REGION": "asia", "ROUTED_CONTEXT_USER_LEVEL": "4"}
    async with package.client("--context", "region=us", env=env) as client:
        assert await text(client, "where") == "us 4"


def test_the_library_takes_context_three_ways(package, monkeypatch):
    monkeypatch.setenv("ROUTED_CONTEXT_USER_LEVEL", "4")
    with package.imported() as library:
        assert library.where().text == "eu 4"
        library.configure(context={"region": "us"})
        assert library.where(context={"user-level": 5}).text == "us 5"
        assert library.where().text == "us 4"
        with pytest.raises(library.UsageError, match="takes an integer"):
            library.configure(context={"user-level": "high"})
