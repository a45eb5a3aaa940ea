"""Backslashes in TOML strings: a slip is refused, and what tools wrote stays legal."""

import json
import re
import tomllib

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from support import promptc, write_files
from typed_text import TEMPLATE_PLACES, faults, text_of

TEMPLATE = TEMPLATE_PLACES["template"]
PROMPT = '[[prompts]]\nname = "p"\ntemplate = "{{ a }}"\n'
SERVED_PLACES = {
    "instructions": '[server]\nname = "s"\ninstructions = @\n'
    + TEMPLATE.replace("@", "'x'"),
    "resource text": '[[resources]]\nname = "r"\nuri = "r://a"\ntext = @',
    "default": PROMPT + 'arguments = [{ name = "a", default = @ }]',
    "shared default": PROMPT
    + 'arguments = ["a"]\n[[arguments]]\nname = "a"\ndefault = @',
}
OTHER_PLACES = {
    "description": PROMPT + 'arguments = [{ name = "a", description = @ }]',
    "pattern": PROMPT + 'arguments = [{ name = "a", pattern = @ }]',
    "phrase": PROMPT + 'arguments = [{ name = "a", deny = [@] }]',
    "test": PROMPT
    + 'arguments = [{ name = "a" }]\ntests = [{ name = "t", arguments.a = @ }]',
}
PLACES = TEMPLATE_PLACES | SERVED_PLACES | OTHER_PLACES


def marked(folder, toml):
    """The text that each error points at."""
    found = faults(folder, toml)
    assert {fault["code"] for fault in found} <= {"escape"}
    lines = toml.split("\n")
    return [lines[f["line"] - 1][f["column"] - 1 : f["end_column"] - 1] for f in found]


@pytest.mark.parametrize(
    "typed, escapes",
    [
        (r"Match \bword\b, then write \frac{1}{2}.", [r"\b", r"\f"]),
        (r'Reply with {"text": "one\ntwo \"three\""}', [r"\n", r"\""]),
        (r'Reply with {"quote": "\""}', [r"\""]),
        (r"Save it in C:\temp\new", [r"\t", r"\n"]),
        (r'Write "\rho"', [r"\r"]),
        (r"{% raw %}a\nb{% endraw %}.", [r"\n"]),
        (r'{{ "}}" }}\t{# a #}', [r"\t"]),
    ],
)
def test_a_slip_is_refused_and_both_spellings_keep_the_text(tmp_path, typed, escapes):
    toml = TEMPLATE.replace("@", f'"""\n{typed}\n"""\n')
    assert marked(tmp_path, toml) == escapes
    hints = [fault["hint"] for fault in faults(tmp_path, toml)]
    assert all("'''" in hint for hint in hints)
    wanted = text_of(tmp_path, toml.replace('"""\n', "'''\n"))
    assert all(escape in wanted for escape in escapes)
    for escape, hint in zip(escapes, hints):
        toml = toml.replace(escape, re.search(r"write (\S+);", hint)[1])
    assert text_of(tmp_path, toml) == wanted


@pytest.mark.parametrize("escape", [r"\b", r"\f", r"\r", r"\t"])
def test_the_hint_spells_a_control_character_that_was_meant(tmp_path, escape):
    toml = TEMPLATE.replace("@", f'"""a{escape}b"""')
    (fault,) = faults(tmp_path, toml)
    mended = toml.replace(escape, fault["hint"].rpartition(" ")[2])
    assert faults(tmp_path, mended) == []
    assert tomllib.loads(mended) == tomllib.loads(toml)


@pytest.mark.parametrize("place", PLACES)
def test_each_place_has_its_rule(tmp_path, place):
    def errors(string):
        return marked(tmp_path, PLACES[place].replace("@", string))

    assert errors(r'"a word\b"') == [r"\b"]
    assert errors(r'"a\n\t\"b\""') == errors(r"'''\bword\n'''") == []
    assert errors(r'"""a\nb"""') == ([] if place in OTHER_PLACES else [r"\n"])
    if place == "pattern":
        return  # braces have a meaning of their own there
    in_tag = errors(r'''"""{{ 'a\nb' }}"""''')
    assert in_tag == ([r"\n"] if place in SERVED_PLACES else [])


@pytest.mark.parametrize(
    "string, text",
    [
        (r'"a\nb\t\"c\" \\b"', 'a\nb\t"c" \\b'),
        (r'"""Say \"hi\" in C:\\new{{ "!" }}"""', 'Say "hi" in C:\\new!'),
        (r'"""Say "hi"{{ [1, 2] | join(\"\n\t\") }}{# \n #}"""', 'Say "hi"1\n\t2'),
        (
            r'"""A "doc" is \"""so\""" or ""\"so""\" """',
            'A "doc" is """so""" or """so""" ',
        ),
        (r'"""Say "hi\""""', 'Say "hi"'),
        (r'"""Say \"hi\""""', 'Say "hi"'),
        (r'"""{"a": "\\\"b"}"""', r'{"a": "\"b"}'),
        ('"""One \\\n  line, caf\\u00e9"""', "One line, café"),
        (r'''"\u0008" # not "\b"''', "\b"),
    ],
)
def test_what_is_plainly_an_escape_is_legal(tmp_path, string, text):
    assert text_of(tmp_path, TEMPLATE.replace("@", string)) == text


def test_a_when_is_like_the_inside_of_a_tag(tmp_path):
    toml = TEMPLATE_PLACES["condition"].replace("@", "'page'")
    toml = toml.replace("\"a > 'b'\"", r'''"""'\f' in a or '\n' in a"""''')
    assert text_of(tmp_path, toml, a="1\f2") == "page"


def test_a_text_with_three_single_quotes_is_not_sent_between_them(tmp_path):
    (fault,) = faults(tmp_path, TEMPLATE.replace("@", "\"\"\"'''a\\nb'''\"\"\""))
    assert "'''" not in fault["hint"] and r"\\n" in fault["hint"]


PIECES = [
    *'"\n' * 3,
    *"\"'\\\n\t\r\b\f\x1b bfnrtA",
    '"""',
    "'''",
    "\r\n",
    " =",
    "[",
    '{{ "a\\n" }}',
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=4, max_size=12).map(
    lambda p: "x" + "".join(p)
)
# What a slip in JSON gives, and what the same slip in TOML looks like.
LIKE_A_WORD = re.compile(r"(?<!\w)\\(b[\w(\[]|f[a-z])")


def spec_with(texts):
    first, second, third = texts
    argument = {"name": "a", "default": first, "description": second}
    messages = [{"text": second}, {"text": third + "{{ a }}"}]
    return {
        "server": {"name": "s", "instructions": third},
        "partials": {second: first},
        "prompts": [{"name": "p", "arguments": [argument], "messages": messages}],
        "resources": [{"name": "r", "uri": "r://a", "text": first}],
    }


def as_released_convert_wrote(spec):
    """It chose the first of these forms that reads back the same."""
    forms = (tomli_w.dumps(spec, multiline_strings=m, indent=2) for m in (True, False))
    return next(form for form in forms if tomllib.loads(form) == spec)


@pytest.mark.slow
@settings(max_examples=150)
@given(st.tuples(TEXTS, TEXTS, TEXTS).map(spec_with))
def test_what_convert_wrote_and_writes_is_legal(tmp_path, spec):
    old = "#:schema ../s.json\n\n" + as_released_convert_wrote(spec)
    for fault in faults(tmp_path / "old", old):
        line = old.split("\n")[fault["line"] - 1]
        assert LIKE_A_WORD.match(line, fault["column"] - 1)
    assert faults(tmp_path / "json", {"spec.json": json.dumps(spec)}) == []
    new = promptc("convert", tmp_path / "json/spec.json").stdout
    assert tomllib.loads(new) == spec
    assert faults(tmp_path / "new", new) == []


@pytest.mark.slow
@settings(max_examples=40)
@given(TEXTS, TEXTS)
def test_what_import_wrote_and_writes_is_legal(tmp_path_factory, description, body):
    folder = tmp_path_factory.mktemp("import")
    command = {"description": description, "prompt": body.replace("\r", "")}
    write_files(folder, {"gemini/p.toml": tomli_w.dumps(command)})
    assert promptc("import", "gemini", cwd=folder).status == 0
    assert faults(folder / "specs", {}) == []
    # The release wrote each key but the template as tomli-w does.
    new = (folder / "specs/prompts/p.toml").read_text("utf-8")
    keys = tomli_w.dumps({"name": "p", "description": description})
    old = new[: new.index('name = "p"')] + keys + new[new.index("arguments = [\n  {") :]
    assert faults(folder / "specs", {"prompts/p.toml": old}) == []


def test_an_imported_spec_is_checked_where_someone_adds_a_template(tmp_path):
    toml = "# Imported from a.md\n" + TEMPLATE.replace("@", r'"a word\b"')
    assert marked(tmp_path, toml) == [r"\b"]
