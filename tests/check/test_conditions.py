"""A `when` chooses text, and takes nothing from the text that comes after it."""

import json

import pytest

from typed_text import faults, text_of

USER = {"name": "user", "type": "object", "fields": [{"name": "name"}]}


def table(field, operator, value):
    return {"field": field, "operator": operator, "value": value}


def spec(arguments, *whens, template="miss", top=None, **keys):
    conditions = [{"when": w, "template": f"hit {i}"} for i, w in enumerate(whens)]
    prompt = {"name": "p", "arguments": arguments, "conditions": conditions}
    prompt |= keys if "messages" in keys else {"template": template, **keys}
    return {"spec.json": json.dumps({"prompts": [prompt], **(top or {})})}


def codes(folder, files):
    found = [fault["code"] for fault in faults(folder, files)]
    return [code for code in found if code != "unused-argument"]


@pytest.mark.parametrize("required", [True, False])
@pytest.mark.parametrize(
    ("operator", "value"),
    [("eq", 1), ("neq", 5), ("gt", 5), ("lt", 5), ("gte", 6), ("lte", 4), ("in", [1])],
)
def test_a_value_survives_every_table_test(operator, value, required, tmp_path):
    when = table("n", operator, value)
    text = "{{ n }}" if required else "{{ n | default(0) }}"
    files = spec(
        [{"name": "n", "type": "integer", "required": required}],
        when,
        messages=[{"text": text}, {"when": table("n", "gt", 0), "text": "{{ n + 1 }}"}],
        modifiers=[
            {"action": "append", "when": when, "content": "never"},
            {"action": "append", "when": table("n", "lt", 9), "content": "{{ n + 2 }}"},
        ],
    )
    assert text_of(tmp_path, files, n=5).split() == ["5", "6", "7"]


def test_variants_keep_a_value_after_a_table_test(tmp_path):
    variants = [{"name": "a", "template": "{{ n.foo }}"}]
    arguments = [{"name": "n", "type": "integer"}]
    files = spec(arguments, table("n", "gt", 9), variants=variants)
    assert codes(tmp_path, files) == ["unknown-field"]


@pytest.mark.parametrize(
    ("field", "arguments", "values"),
    [
        (
            "user.name",
            [USER, {"name": "user-name"}],
            {"user": {"name": "a"}, "user-name": "b"},
        ),
        (
            "user_name",
            [USER, {"name": "user-name"}],
            {"user": {"name": "b"}, "user-name": "a"},
        ),
        (
            "user.name",
            [{"name": "user"}, {"name": "user.name"}],
            {"user": "b", "user.name": "a"},
        ),
        ("the.user.name", [USER | {"name": "the.user"}], {"the.user": {"name": "a"}}),
        ("user.a.b", [USER | {"fields": [{"name": "a.b"}]}], {"user": {"a.b": "a"}}),
        ("true", [{"name": "true"}], {"true": "a"}),
        ("type", [{"name": "type"}], {"type": "a"}),
    ],
)
def test_a_field_is_found_by_its_declared_names(field, arguments, values, tmp_path):
    assert (
        text_of(tmp_path, spec(arguments, table(field, "eq", "a")), **values) == "hit 0"
    )


def test_context_is_not_taken_for_an_argument(tmp_path):
    top = {"context": [{"name": "tier", "default": "free"}]}
    files = spec(
        [{"name": "context_tier"}], table("context.tier", "eq", "pro"), top=top
    )
    assert text_of(tmp_path, files, context_tier="pro") == "miss"


def test_a_field_with_two_meanings_is_refused(tmp_path):
    files = spec([USER, {"name": "user.name"}], table("user.name", "eq", "a"))
    assert codes(tmp_path, files) == ["name-clash"]


@pytest.mark.parametrize(
    ("operator", "absent", "present"),
    [("eq", "miss", "hit 0"), ("neq", "hit 0", "miss"), ("contains", "miss", "hit 0")],
)
def test_a_field_of_an_absent_object_is_absent(operator, absent, present, tmp_path):
    files = spec([USER | {"required": False}], table("user.name", operator, "a"))
    assert text_of(tmp_path, files) == absent
    assert text_of(tmp_path, files, user={"name": "a"}) == present


@pytest.mark.parametrize(
    ("first", "second", "text"),
    [("1", "1.0", "1.0"), ("1", "true", "True"), ("0.0", "-0.0", "-0.0")],
)
def test_equal_constants_that_print_differently(first, second, text, tmp_path):
    whens = [f"[{number}] | join == s" for number in (first, second)]
    assert text_of(tmp_path, spec([{"name": "s"}], *whens), s=text) == "hit 1"


def test_equality_with_a_date_proves_presence(tmp_path):
    message = {"when": table("d", "eq", "1999-12-09"), "text": "{{ d }}"}
    arguments = [{"name": "d", "type": "date", "required": False}]
    files = spec(arguments, messages=[message])
    assert text_of(tmp_path, files, d="1999-12-09") == "1999-12-09"


@pytest.mark.parametrize(
    "whens",
    [
        ["s == 'a'", table("s", "eq", "a")],
        ["s is defined", table("s", "contains", "a")],
        ["s is defined", "s is not defined", "true"],
    ],
)
def test_a_condition_that_cannot_hold_gets_a_warning(whens, tmp_path):
    files = spec([{"name": "s", "required": False}], *whens)
    assert codes(tmp_path, files) == ["unreachable"]


def test_a_uri_that_is_never_used_is_not_blamed_for_its_values(tmp_path):
    resource = {"name": "files", "uri_template": "project://{+path}", "root": True}
    files = spec(
        [{"name": "path"}],
        "path is defined",
        messages=[{"link": "project://{{ path }}"}],
        top={"resources": [resource]},
    )
    assert codes(tmp_path, files) == []
