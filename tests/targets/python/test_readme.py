import html
import json
import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from promptc.base import markdown
from support import build

MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])


def test_the_readme_is_a_catalogue(everything):
    readme = (build(everything, everything / "specs").project / "README.md").read_text()
    for line in (
        "everything --context region=VALUE --root project=DIR",
        "| [`review`](#review) | Development | Review code |",
        "| `quick` | true or false | `false` | |",
        "| `review@2.0.0` | `stable` |  | current | Adds topics |",
        "| `review@1.0.0` |  | 2026-01-31 | deprecated: Use 2. |  |",
        "- Variants: `long` (weight 1), `short` (weight 1)",
        "| `tier` | one of free or paid | `free` | |",
    ):
        assert line in readme.splitlines()
    assert "| `project` | `project://{+path}` |" in readme


def test_no_text_of_a_spec_becomes_markup(tmp_path):
    def tags(folder, text):
        about = {"title": text, "description": text}
        argument = {
            "name": "a",
            "description": text,
            "choices": [text],
            "default": text,
        }
        prompt = {"name": "p", "template": "{{ a }}", "arguments": [argument], **about}
        prompt |= {
            "category": text,
            "tags": [text],
            "changelog": text,
            "deprecated": text,
        }
        resource = {"name": "r", "uri": "docs://r", "text": "R", "description": text}
        spec = {"server": {"name": "demo", **about}, "prompts": [prompt]}
        files = {"s.json": json.dumps(spec | {"resources": [resource]})}
        readme = (build(tmp_path / folder, files).project / "README.md").read_text()
        return re.findall(r"<(?!/?code>)[^>]*>", MARKDOWN.render(readme))

    assert tags("odd", "# a\n\n```\n<script> | ![b](c) **d** -->") == tags("plain", "x")


@given(st.text("ab1_*`[]()<>!#-+=.|\\&;~ \n:", min_size=1).filter(str.strip))
def test_escaped_text_shows_as_written(text):
    shown = html.escape(" ".join(text.split()), quote=False)
    escaped = markdown.text(text)
    assert MARKDOWN.render(escaped) == f"<p>{shown}</p>\n"
    assert MARKDOWN.render(f"# {escaped}") == f"<h1>{shown}</h1>\n"
    for cell in (escaped, markdown.code(text)):
        table = MARKDOWN.render(f"| h |\n|---|\n| {cell} |")
        assert f"<td>{shown}</td>" in re.sub("</?code>", "", table)
