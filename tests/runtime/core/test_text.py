"""Any text in a spec arrives as it was written, and never becomes code."""

import ast
import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.core.asking import text
from support import build, read_files

PIECES = [
    *('"', '"""', "'", "'''", "\\", "\\N{DASH}", "{", "}", "{x}", "#", "%s", " ", "\t"),
    *(
        "\n",
        " \n",
        "\x00",
        "\x0c",
        "\x1b",
        "\x7f",
        "\x85",
        "\u2028",
        "\ufeff",
        "\u202e",
    ),
    *("中文", "😀", "import os", "# fmt: off", "long words " * 9),
]
TEXTS = (
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=12)
    .map("".join)
    .filter(str.strip)
)


def spec_with(words):
    raw = f"{{% raw %}}.{words}.{{% endraw %}}"
    argument = {"name": "a", "description": words, "default": words, "choices": [words]}
    fields = [{"name": "f", "default": words}]
    record = {
        "name": "b",
        "type": "object",
        "description": words,
        "fields": fields,
        "default": {},
    }
    prompt = {
        "name": "p",
        "title": words,
        "description": words,
        "arguments": [argument, record],
        "template": f"{raw}{{{{ a }}}}{raw}{{{{ b.f }}}}",
    }
    embedding = {"name": "q", "messages": [{"resource": "a://b"}]}
    server = {"name": "wordy", "description": words, "instructions": words}
    resource = {"name": "r", "uri": "a://b", "text": words, "description": words}
    return {
        "s.json": json.dumps(
            {"server": server, "prompts": [prompt, embedding], "resources": [resource]}
        )
    }


def structure(package):
    """The kinds of statement in each generated module."""
    return {
        path: [
            type(node)
            for node in ast.walk(ast.parse(source))
            if isinstance(node, ast.stmt)
        ]
        for path, source in read_files(package.project).items()
        if path.endswith(("wordy/__init__.py", "_catalog.py"))
    }


@pytest.mark.slow
def test_any_text_survives_the_build(tmp_path_factory):
    plain = structure(build(tmp_path_factory.mktemp("plain"), spec_with("plain")))

    @settings(max_examples=40)
    @given(TEXTS)
    def check(words):
        package = build(tmp_path_factory.mktemp("text"), spec_with(words))
        assert structure(package) == plain
        project = tomllib.loads((package.project / "pyproject.toml").read_text("utf-8"))
        assert project["project"]["description"] == " ".join(words.split())
        with package.imported() as library:
            assert library.p().text == f".{words}.{words}" * 2
            assert library.q().text == words

    check()


@pytest.mark.anyio
async def test_awkward_text_reaches_the_client(tmp_path):
    words = "".join(PIECES)
    async with build(tmp_path, spec_with(words)).client() as client:
        listed, _ = (await client.list_prompts()).prompts
        assert listed.title == listed.description == client.instructions == words
        assert await text(client, "p") == f".{words}.{words}" * 2
