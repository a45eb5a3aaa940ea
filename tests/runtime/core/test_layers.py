"""Settings and tools that a prompt gets from the tables around it, or from its caller."""

import json

import jsonschema
import pytest

from support import promptc, write_files

SPEC = """
[model]
name = "gpt-6-luna"
max_tokens = 100
temperature = 0
anthropic = { name = "claude-sonnet-5", max_tokens = 50, without = ["temperature"], extra = { a = 1, b = 1 } }
google = { name = "gemini-3.8-flash" }

[[prompts]]
name = "race"
template = "Hi"
model = { max_tokens = 4000, seed = 1, extra = { a = 2 }, anthropic = { without = ["seed"] } }
variants = [
  { name = "same" },
  { name = "haiku", model = { name = "claude-haiku-5" } },
  { name = "sol", model = { name = "gpt-6-sol" } },
  { name = "local", model = { name = "big" } },
]

[[prompts]]
name = "plain"
template = "Hi"
tools = []
model = { tool_choice = "required" }

[[prompts]]
name = "loop"
tools = [{ name = "now" }]
arguments = [{ name = "history", type = "messages" }]
messages = [{ argument = "history" }]
variants = [{ name = "a" }, { name = "b", model = { name = "gpt-6-sol" } }]

[[prompts]]
name = "share"
arguments = [{ name = "people", type = "integer" }]
template = "Each gets {{ slots.part }}."
modifiers = [{ action = "insert", position = "part", content = "{{ 100 // people }}" }]
variants = [{ name = "a" }, { name = "b", model = { name = "gpt-6-sol" } }]
"""


@pytest.mark.parametrize(
    "variant, claude, gemini",
    [
        ("same", "claude-sonnet-5", "gemini-3.8-flash"),
        ("haiku", "claude-haiku-5", "gemini-3.8-flash"),
        ("sol", "claude-sonnet-5", "gemini-3.8-flash"),
        ("local", "big", "big"),
    ],
)
def test_the_nearer_table_wins(library, variant, claude, gemini):
    library.configure(store="off")
    result = library.race(variant=variant)
    assert result.to_google()["model"] == gemini
    assert result.to_anthropic() == {
        "model": claude,
        "max_tokens": 4000,
        "extra_body": {"a": 2, "b": 1},
        "messages": [{"role": "user", "content": "Hi"}],
    }


def test_an_empty_list_of_tools_lets_a_plain_prompt_take_some(library):
    result = library.plain().with_tools([library.Tool("now")])
    assert result.to_openai()["tool_choice"] == "required"
    use = {"type": "tool_use", "id": "c", "name": "now", "input": {}}
    assert (
        result.read({"content": [use], "stop_reason": "tool_use"}).calls[0].name
        == "now"
    )


def test_a_tool_cannot_be_required_of_a_prompt_that_never_has_one(tmp_path):
    for tools, status in (("tools = []\n", 0), ("", 1)):
        write_files(tmp_path, {"s.toml": SPEC.replace("tools = []\n", tools)})
        checked = promptc("check", "--strict", tmp_path)
        assert checked.status == status
    assert "'plain' has no tool, so none can" in checked.stdout + checked.stderr


def test_a_misspelt_tool_in_a_variant_is_a_warning(tmp_path):
    spec = """
[[prompts]]
name = "ask"
template = "Hi"
tools = [{ name = "find", arguments = [{ name = "id" }] }]
variants = [{ name = "a" }, { name = "b", tools = [{ description = "Use it.", NAME }] }]
"""
    for keys, status in [
        ('name = "find"', 0),
        ('name = "fnd", arguments = []', 0),
        ('name = "fnd"', 1),
    ]:
        write_files(tmp_path, {"s.toml": spec.replace("NAME", keys)})
        checked = promptc("check", "--strict", tmp_path)
        assert checked.status == status, checked.stderr
    assert "without arguments, and not 'find'" in checked.stdout + checked.stderr


def _reply(**arguments):
    use = {"type": "tool_use", "id": "c", "name": "now", "input": arguments}
    return {"content": [use], "stop_reason": "tool_use"}


@pytest.mark.parametrize("variant", ["same", "haiku"])
def test_changed_settings_stay_with_their_result(library, variant):
    library.configure(store="off")
    result = library.race(variant=variant)
    result.model.extra["user"] = "ada"
    assert result.to_anthropic()["extra_body"]["user"] == "ada"
    assert "user" not in library.race(variant=variant).to_anthropic()["extra_body"]


def test_no_result_changes_the_tools_of_the_next(library):
    library.configure(store="off")
    with pytest.raises(AttributeError):
        library.loop(history=[]).tools.append(library.Tool("delete_all"))


def test_a_loop_without_a_subject_keeps_its_variant(library):
    library.configure(store="off")
    seen = set()
    for number in range(12):
        history = [{"role": "user", "content": f"Question {number}"}]
        seen.add(variant := library.loop(history=history).variant)
        for _ in range(4):
            reply = library.loop(history=history).read(_reply())
            history += reply.turn, reply.calls[0].result("noon")
            assert library.loop(history=history).variant == variant
    assert seen == {"a", "b"}


def test_an_unknown_variant_is_refused_before_any_template_runs(library):
    with pytest.raises(library.PromptError, match="no variant 'other'"):
        library.share(people=0, variant="other")


def _problem(library, schema, value):
    tool = library.Tool("now", None, {"type": "object", "properties": schema})
    (call,) = library.plain().with_tools([tool]).read(_reply(a=value)).calls
    return None if call.name else call.problem


@pytest.mark.parametrize(
    "rule",
    [
        {"enum": [1, [0]]},
        {"const": True},
        {"prefixItems": [{"type": "string"}], "items": {"type": "integer"}},
        {"items": [{"type": "string"}], "additionalItems": False},
        {"$ref": "#/properties/b~1c/anyOf/0"},
        {"items": {"$ref": "#"}},
    ],
)
def test_an_added_tools_call_is_judged_as_jsonschema_does(library, rule):
    fields = {"a": rule, "b/c": {"anyOf": [{"type": "string"}]}}
    is_old = "additionalItems" in rule
    kind = jsonschema.Draft7Validator if is_old else jsonschema.Draft202012Validator
    validator = kind({"type": "object", "properties": fields})
    for value in (1, 1.0, True, "x", [0], [False], ["x"], ["x", 1], ["x", "y"], [{}]):
        is_valid = validator.is_valid({"a": value})
        assert (_problem(library, fields, value) is None) == is_valid, value


def test_googles_bounds_hold_and_a_broken_schema_passes_nothing(library):
    assert _problem(library, {"a": {"minItems": "1"}}, [1]) is None
    assert "at least 1 items" in _problem(library, {"a": {"minItems": "1"}}, [])
    for rule in ({"minimum": "few"}, {"type": [1]}, {"enum": 3}):
        assert "schema is not valid" in _problem(library, {"a": rule}, 1)


@pytest.mark.parametrize("key", ["generationConfig", "generation_config"])
def test_googles_body_joins_extra_with_the_settings(tmp_path, key):
    extra = f"{key} = {{ thinkingConfig = {{ includeThoughts = true }} }}"
    google = f'google = {{ reasoning = "low", extra = {{ {extra} }}, '
    write_files(tmp_path, {"s.toml": SPEC.replace("google = { ", google)})
    body = json.loads(promptc("render", tmp_path, "race", "--api", "google").stdout)
    settings = body["generation_config"]
    assert settings["max_output_tokens"] == 4000
    assert settings["thinking_config"].keys() == {"thinking_level", "includeThoughts"}
    assert "thinkingConfig" not in settings
