"""What is valid, but cannot do its job, gets a warning. What may be meant gets none."""

import json

import pytest

from support import promptc, write_files

ARGUMENTS = {
    "t": "choices: [a, b, c]",
    "n": "type: integer",
    "urgent": "default: false",
    "sure": "choices: [yes, no]",
    "asked": "choices: [Yes, No], required: false",
    "verdict": "choices: [yes, no, maybe], required: false",
    "level": "type: integer, choices: [0, 1]",
    "flag": "type: boolean",
    "note": "description: Python may pass it blank",
    "user": "type: object, fields: [{ name: paid, default: no }]",
}


def spec(body, keys=""):
    words = "".join(c if c.isalnum() else " " for c in body + keys).split()
    used = [f"{{ name: {n}, {rest} }}" for n, rest in ARGUMENTS.items() if n in words]
    return f"---\narguments: [{', '.join(used)}]\n{keys}---\n{body}\n"


def found(folder, text, others=None):
    write_files(folder / "specs", {"p.prompt.md": text, **(others or {})})
    return json.loads(promptc("check", "--json", cwd=folder).stdout)


def fixed(text, fix):
    for edit in reversed(fix["edits"]):
        lines = text.splitlines(keepends=True)
        start, end = (
            len("".join(lines[: at["line"] - 1])) + at["column"] - 1
            for at in (edit["range"]["start"], edit["range"]["end"])
        )
        text = text[:start] + edit["text"] + text[end:]
    return text


def everywhere(test):
    yield spec(f"{{% if {test} %}}x{{% endif %}} y")
    yield spec(f"{{{{ 'x' if {test} else 'y' }}}}")
    yield spec("y", f"conditions: [{{ template: x, when: {json.dumps(test)} }}]\n")


@pytest.mark.parametrize(
    ("test", "says"),
    [
        ("urgent", "true also when it says no"),
        ("not sure", "true also when it says no"),
        ("flag and asked", "true also when it says no"),
        ("user.paid", "true also when it says no"),
        ("t", "always has one of its choices"),
        ("t == 'a' or 'b'", "'b' by itself is always true"),
        ("t == ('a' or 'b')", "'a' by itself is always true"),
        ("'x' and 'y' in note", "'x' by itself is always true"),
        ("n == 1 or 2", "2 by itself is always true"),
        ("t != 'a' or t != 'b'", "is always true"),
        ("t == 'a' and t == 'b'", "is never true"),
        ("n < 1 and n > 5", "is never true"),
        ("n > 1 or n < 5", "is always true"),
    ],
)
def test_a_test_with_one_outcome(tmp_path, test, says):
    for text in everywhere(test):
        (warning,) = (f for f in found(tmp_path, text) if f["code"] == "suspicious")
        assert says in warning["message"]
        imported = text.replace("\n", "\n# Imported from p.j2\n", 1)
        assert "suspicious" not in str(found(tmp_path, imported))


@pytest.mark.parametrize(
    "test",
    [
        *("flag", "note", "verdict", "level", "asked is defined", "sure == 'yes'"),
        *("t == 'a' or t == 'b'", "t != 'a' and t != 'b'", "n > 1 and n < 3"),
        *("n < 1 or n > 5", "(verdict or 'no') == 'no'", "true and flag"),
    ],
)
def test_a_test_with_two_outcomes(tmp_path, test):
    for text in everywhere(test):
        assert found(tmp_path, text) == []


@pytest.mark.parametrize(
    "body",
    [
        "{% set sure = sure == 'yes' %}{% if sure %}x{% endif %} y",
        "{% include 'tone' %} y {# t #}",
        "{{ asked or 'nothing' }}",
        "Put <!-- more --> after it, and:\n```\n<!-- a -->\n{ % if x % }\n```",
        '{{ note }} as {"a": {note}}',
        "“A whole text in quotes”",
    ],
)
def test_text_that_is_meant(tmp_path, body):
    partial = '[server]\nname = "s"\n[partials]\ntone = "{% if t %}{{ t }}{% endif %}"'
    assert found(tmp_path, spec(body), {"server.toml": partial}) == []


@pytest.mark.parametrize(
    ("body", "meant", "kept"),
    [
        ("<!-- legal -->\nHi", "Hi", "<!-- legal -->\nHi"),
        ("Hi <!-- a\nb -->\nyou", "Hi \nyou", "Hi <!-- a\nb -->\nyou"),
        ("{{ note }} {note}}", "N N", "N {note}}"),
        ("{{ note }} { { note } }", "N N", "N { { note } }"),
        ("{{ note }}{ % set x = 1 % }!", "N!", "N{ % set x = 1 % }!"),
    ],
)
def test_markup_that_would_be_served(tmp_path, body, meant, kept):
    text = spec(body)
    (warning,) = found(tmp_path, text)
    for fix, result in zip(warning["fixes"], (meant, kept), strict=True):
        assert found(tmp_path, fixed(text, fix)) == []
        given = ["note=N"] * ("note" in body)
        served = promptc("render", "specs", "p", *given, cwd=tmp_path).stdout
        assert result in served
        assert ("<!--" in served) == ("<!--" in result)


@pytest.mark.parametrize("value", ["refund, sorry", "“sorry”", "‘sorry’"])
def test_a_check_that_yaml_keeps_from_failing(tmp_path, value):
    text = spec("We are sorry", f"tests:\n  - name: a\n    not_contains: {value}\n")
    (warning,) = found(tmp_path, text)
    for fix, status in zip(warning["fixes"], (1, 0), strict=True):
        assert found(tmp_path, fixed(text, fix)) == []
        assert promptc("test", "--update", cwd=tmp_path).status == status


def test_converted_phrases_keep_their_quotes(tmp_path):
    case = (
        f'{{ name = "{"a" * 60}", not_contains = "no,never", contains = "{"b" * 60}" }}'
    )
    toml = f'[[prompts]]\nname = "p"\ntitle = "“T”"\ntemplate = "x"\ntests = [{case}]'
    write_files(tmp_path, {"p.toml": toml})
    converted = promptc("convert", "p.toml", "--to", "markdown", cwd=tmp_path)
    assert found(tmp_path, converted.stdout) == []


def test_a_text_that_no_variant_uses(tmp_path):
    short = "{ name: short, template: Short }"
    (warning,) = found(tmp_path, spec("Long", f"variants: [{short}]\n"))
    assert '{ name: "control" }' in warning["hint"]
    for other in ('{ name: "control", weight: 0 }', "{ name: b, template: Long }"):
        assert found(tmp_path, spec("Long", f"variants: [{other}, {short}]\n")) == []
    assert found(tmp_path, spec("", f"variants: [{short}]\n")) == []


def test_a_case_without_a_required_value(tmp_path):
    (warning,) = found(tmp_path, spec("{{ note }}", "tests: [{ name: a }]\n"))
    assert "no value for 'note'" in warning["message"]
    refusal = "tests: [{ name: a, error: required }]\n"
    assert found(tmp_path, spec("{{ note }}", refusal)) == []


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        (spec("{% if note == “A” %}x{% endif %}"), "straight quotes"),
        (spec("{% if urgent %}x{% endif %}"), "urgent == 'true'"),
        (
            spec("{% if asked %}x{% endif %}"),
            "asked == 'Yes'; for its presence, asked is defined",
        ),
        (spec("{{ if note }}x"), "{% if ... %}"),
        ("---\narguments:\n\xa0\xa0- name: who\n---\nHi", "no-break space"),
    ],
)
def test_the_hint_names_the_cause(tmp_path, text, hint):
    assert hint in found(tmp_path, text)[0]["hint"]
