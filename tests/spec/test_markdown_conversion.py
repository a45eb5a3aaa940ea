"""Writing Markdown: `promptc convert`, and adding a test case."""

import json
import tomllib

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2 import Environment, TemplateSyntaxError

from promptc.assist.declarations import Entry, add_case
from promptc.assist.documents import Document
from promptc.base.diagnostics import Source
from promptc.spec.parsing import parse_spec
from support import REPOSITORY, promptc, read_files, write_files


def through_markdown(folder, prompt):
    write_files(folder, {"a.json": json.dumps({"prompts": [prompt]})})
    markdown = promptc("convert", folder / "a.json", "--to", "markdown").stdout
    write_files(folder, {"b.prompt.md": markdown})
    back = promptc("convert", folder / "b.prompt.md", "--to", "json")
    assert back.status == 0, markdown + back.stderr
    return markdown, json.loads(back.stdout)["prompts"][0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "project",
    ["tests/released/fixtures/written/specs", "specs/dev-assistant", "specs/invoices"],
)
def test_a_project_in_markdown_and_back_passes_its_golden_files(tmp_path, project):
    specs = write_files(tmp_path / "specs", read_files(REPOSITORY / project))
    assert promptc("test", specs, "--update").status == 0
    for file in [*specs.glob("*.toml"), *specs.glob("*.json")]:
        old = file.rename(tmp_path / file.name)
        assert promptc("convert", old, "--to", "markdown", "--out", specs).status == 0
    assert not any("[[prompts" in file.read_text() for file in specs.glob("*.toml"))
    passed = promptc("test", specs)
    assert passed.status == 0, passed.stdout + passed.stderr
    for number, file in enumerate(sorted(specs.glob("*.prompt.md"))):
        new = specs / f"{number}.{'json' if number % 2 else 'toml'}"
        assert promptc("convert", file, "--out", new).status == 0
        file.unlink()
    assert promptc("test", specs).status == 0


def test_what_convert_writes(tmp_path):
    spec = """[[prompts]]
name = "ask"
arguments = [{ name = "n", type = "integer", default = 7 }, { name = "s", default = "007" }]
messages = [{ role = "system", text = "Be brief." }, { when = "n", text = "{{ s }}\\n\\n" }]
"""
    write_files(tmp_path, {"a.toml": spec})
    assert promptc("convert", "a.toml", "--out=ask.prompt.md", cwd=tmp_path).status == 0
    assert (tmp_path / "ask.prompt.md").read_text() == (
        "---\narguments:\n- {name: n, type: integer, default: 7}\n"
        "- {name: s, default: '007'}\n---\n=== system\nBe brief.\n\n"
        '=== user when n\n{{ s }}\n{{ "" }}\n'
    )
    back = tomllib.loads(promptc("convert", tmp_path / "ask.prompt.md").stdout)
    assert (
        back["prompts"][0]["arguments"]
        == tomllib.loads(spec)["prompts"][0]["arguments"]
    )


_PIECES = [*"\n\n\n \t\r\x85\xa0a\\#", "=== user", "=== Sytem", "---", "...", "```"]
_TAGS = ["{% raw %}", "{% endraw %}", "{%- if true %}", "{% endif -%}", "{# c #}"]
_TEMPLATE = st.lists(st.sampled_from(_PIECES + _TAGS), max_size=6).map("".join)


def rendered(template):
    try:
        jinja = Environment(trim_blocks=True, lstrip_blocks=True)
        return jinja.from_string(template).render()
    except TemplateSyntaxError:
        return None


@pytest.mark.slow
@settings(max_examples=200)
@given(st.lists(_TEMPLATE, min_size=1, max_size=3))
def test_any_text_renders_the_same_bytes(tmp_path, texts):
    messages = [{"text": text} for text in texts]
    body = {"messages": messages} if texts[1:] else {"template": texts[0]}
    _, back = through_markdown(tmp_path, {"name": "p", **body})
    found = [m["text"] for m in back["messages"]] if texts[1:] else [back["template"]]
    assert list(map(rendered, found)) == list(map(rendered, texts))


_WORDS = ["no", "007", "1e3", "1_0", "null", "~", "<<", "a #b", "2026-01-31", "a\n\n"]
_TEXT = st.sampled_from(_WORDS) | st.text("a:, \n\t\r\b\0\\'\"[{*!-.\x85\xa0\u2028😀")


@pytest.mark.slow
@settings(max_examples=150)
@given(st.lists(_TEXT), st.dictionaries(_TEXT, _TEXT | st.integers() | st.booleans()))
def test_front_matter_means_the_same_to_us_and_to_yaml(tmp_path, tags, arguments):
    keys = {"name": "p", "tests": [{"name": "t", "arguments": arguments}], "tags": tags}
    markdown, back = through_markdown(tmp_path, keys)
    assert back == keys == yaml.safe_load(markdown.removesuffix("---\n"))


@pytest.mark.parametrize("template", ["a", "a\n", "a\nb", "a\nb\n", "a\n\n"])
def test_variants_keep_their_digests(tmp_path, template):
    prompt = {"name": "p", "template": template, "variants": [{"name": "v"}]}
    assert through_markdown(tmp_path, prompt)[1] == prompt


@pytest.mark.parametrize(
    "keys",
    [
        {"metadata": {"owner": None}},
        {"model": {"extra": {"stop": [None]}}},
        {"arguments": [{"name": "a", "type": "json", "default": {"b": None}}]},
        {"tests": [{"name": "t", "arguments": {"shared": {"b": None, "c": [None]}}}]},
    ],
)
def test_a_null_inside_a_value_is_kept_or_refused(tmp_path, keys):
    prompt = {"name": "p", **keys}
    assert through_markdown(tmp_path, prompt | {"title": None})[1] == prompt
    assert "null, which TOML cannot" in promptc("convert", tmp_path / "a.json").stderr


ONE = '[[prompts]]\nname = "a"\ntemplate = "A"\n'


@pytest.mark.parametrize(
    "files, out, message",
    [
        ({"a.toml": ONE + "[server]"}, "a.prompt.md", "--out FOLDER"),
        ({"a.toml": ONE + ONE}, "new", "both become a@1.0.0.prompt.md"),
        ({"a.toml": ONE.replace('"a"', '"../a"')}, "new", "not a valid name"),
        ({"a.toml": ONE + "[server]"}, ".", "a.toml exists already"),
        ({"a.toml": ONE}, "a.md", "must end in .prompt.md"),
    ],
)
def test_convert_refuses_and_writes_nothing(tmp_path, files, out, message):
    before = read_files(write_files(tmp_path, files))
    outcome = promptc("convert", "a.toml", "--to=markdown", "--out", out, cwd=tmp_path)
    assert outcome.status and message in outcome.stderr
    assert read_files(tmp_path) == before


@pytest.mark.parametrize(
    "front",
    [
        "",
        "---\n# Why\ntitle: T\n---\n",
        "---\ntests:\ntitle: T\n---\n",
        "---\ntests: []\n---\n",
        "---\ntests:\n  -\n    name: a\n---\n",
        "---\ntests: [{name: a},\n  ]  # Why\n---\n",
        "---\ntests:\n- {name: a}  # Why\n\n# More\ntitle: T\n---\n",
        "---\ntests:\n    - name: a\n      error: |\n        # x\n\ntitle: T\n---\n",
    ],
)
def test_a_case_is_added_and_nothing_else_changes(front):
    case = {"name": "new", "arguments": {"code": "a\n\n  b\n\n", "n": "007"}}
    text = f"{front}Hi\n"
    entry = Entry(Document("p.prompt.md", text, True), ("prompts", 0))
    edited = add_case(entry, case).text
    old, new = (
        parse_spec(Source("p.prompt.md", t))["prompts"][0] for t in (text, edited)
    )
    assert new == old | {"tests": [*old.get("tests", []), case]}
    rest = iter(edited)
    assert all(character in rest for character in text)
