"""A `*.prompt.md` file that a spec names is no prompt."""

import pytest

from promptc.workspace.pipeline import analyse
from support import promptc, write_files

PROMPT = '[[prompts]]\nname = "main"\n'
INCLUDE = '{% include "part.prompt.md" %}'
# As a prompt of its own, this would be an error.
PART = "---\nmode: agent\n---\n=== user\nPart"


def names(folder):
    return [name for server in analyse(folder).checked for name in server.names]


@pytest.mark.parametrize(
    "spec",
    [
        'template_file = "part.prompt.md"',
        "messages = [{ text_file = '.\\more\\..\\part.prompt.md' }]",
        f"template = '{INCLUDE}'",
        'template = \'{% include "part" ~ ".prompt.md" %}\'',
        f"template = '{{% include \"p\" %}}'\n[partials]\np = '{INCLUDE}'",
        'template_file = "assets/outer.md"',
        "template = '{{ file(\"part.prompt.md\") }}'",
        'template_file = "assets/link.md"',
        f"template = 'a'\nmodifiers = [{{ action = 'replace', content = '{INCLUDE}' }}]",
        (
            "messages = [{ resource = 'a://b' }]\n"
            "[[resources]]\nname = 'r'\nuri = 'a://b'\nfile = 'part.prompt.md'"
        ),
    ],
)
def test_a_named_file_keeps_its_meaning(tmp_path, spec):
    files = {"main.toml": PROMPT + spec, "part.prompt.md": PART, "own.prompt.md": "Hi"}
    write_files(tmp_path, files | {"assets/outer.md": INCLUDE.replace('"p', '"../p')})
    (tmp_path / "assets/link.md").symlink_to("../part.prompt.md")
    assert promptc("check", "--strict", tmp_path).status == 0
    assert names(tmp_path) == ["main", "own"]
    assert PART in promptc("render", tmp_path, "main").stdout


@pytest.mark.parametrize(
    "spec",
    [
        "template = 'See part.prompt.md, and include it'",
        f"template = 'a {{# {INCLUDE} #}}{{% raw %}}{INCLUDE}{{% endraw %}}'",
        f"template = 'a'\n[[resources]]\nname = 'r'\nuri = 'a://b'\ntext = '{INCLUDE}'",
        (
            "template = '{{ file }}'\narguments = [{ name = 'file' }]\n"
            "tests = [{ name = 't', arguments = { file = 'part.prompt.md' } }]"
        ),
    ],
)
def test_mere_words_name_no_file(tmp_path, spec):
    write_files(tmp_path, {"main.toml": PROMPT + spec, "part.prompt.md": "Hi"})
    assert names(tmp_path) == ["main", "part"]


def test_markdown_may_include_markdown_and_a_circle_is_reported(tmp_path):
    write_files(tmp_path, {"main.prompt.md": INCLUDE, "part.prompt.md": PART})
    assert names(tmp_path) == ["main"]
    write_files(tmp_path, {"part.prompt.md": INCLUDE.replace("part", "main")})
    assert "include-cycle" in promptc("check", tmp_path).stdout


def test_the_template_of_a_spec_that_does_not_parse_is_no_prompt(tmp_path):
    spec = PROMPT + 'template_file = "part.prompt.md"\n[['
    write_files(tmp_path, {"a.toml": spec, "part.prompt.md": "Hi", "b.prompt.md": "Hi"})
    assert names(tmp_path) == ["b"]


def test_supporting_files_of_any_format_are_no_specs(tmp_path):
    files = {"a.json": "[]", "notes/b.toml": "[tool]", "notes/deep/c.prompt.md": PART}
    main = "---\nfiles: [a.json, notes/]\n---\nHi"
    write_files(tmp_path, files | {"main.prompt.md": main, "notes.prompt.md": "Hi"})
    assert promptc("check", tmp_path).status == 0
    assert names(tmp_path) == ["main", "notes"]
