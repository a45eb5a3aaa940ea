import pytest

from promptc.assist import declarations
from promptc.assist.documents import Document
from promptc.base.failure import Failure

SPECS = {
    "inline.toml": """\
[[prompts]]
name = "a"
arguments = [
  { name = "one", min_length = 2 },  # kept
  { name = "two", default = "x" },
]
template = "Say {{ one }}"
tests = [{ name = "t", arguments = { one = "11", two = "2" } }]
""",
    "tables.toml": """\
[[prompts]]
name = "a"
template = '''
Say {{ one }}
'''

[[prompts.arguments]]
name = "one"  # kept
min_length = 2

[[prompts.arguments]]
name = "two"
default = "x"

[[prompts.tests]]
name = "t"
arguments.one = "11"
arguments.two = "2"
""",
    "a.json": """\
{"prompts": [{"name": "a", "description": "# kept",
  "arguments": [{"name": "one", "min_length": 2}, {"name": "two", "default": "x"}],
  "template": "Say {{ one }}",
  "tests": [{"name": "t", "arguments": {"one": "11", "two": "2"}}]}]}
""",
    "a.prompt.md": """\
---
arguments:
  - name: one  # kept
    min_length: 2
  - name: two
    default: x
tests:
  - name: t
    arguments: { one: "11", two: "2" }
---
Say {{ one }}
""",
}
ONE = {"name": "one", "min_length": 2}
AWKWARD = ["no", "true", "null", "12", 'a: "b" #c', "two\nlines", "😀"]


def entry(path):
    return declarations.Entry(Document(path, SPECS[path], True), ("prompts", 0))


def after(path, function, *arguments):
    document = function(entry(path), *arguments)
    assert "# kept" in document.text
    return document.data["prompts"][0]


@pytest.mark.parametrize("path", SPECS)
def test_an_argument_is_added_with_a_use(path):
    settings = {"type": "integer", "required": False, "choices": ["1", "2"]}
    new = entry(path)._replace(
        document=declarations.add_argument(entry(path), "n", settings)
    )
    (prompt,) = declarations.use_argument(new, "n", None).data["prompts"][:1]
    added = {"name": "n", "type": "integer", "choices": [1, 2], "required": False}
    assert prompt["arguments"][2] == added
    use = "Say {{ one }}\n{% if n is defined %}\nn: {{ n }}\n{% endif %}"
    assert prompt["template"].strip() == use
    required = after(path, declarations.add_argument, "n", {})
    assert [each["name"] for each in required["arguments"]] == ["one", "n", "two"]
    with pytest.raises(Failure, match="already"):
        declarations.add_argument(entry(path), "two", {})


@pytest.mark.parametrize("path", SPECS)
@pytest.mark.parametrize("text", AWKWARD)
def test_a_change_keeps_text_as_text_and_the_other_keys(path, text):
    prompt = after(path, declarations.change_argument, "one", {"description": text})
    assert prompt["arguments"][0] == ONE | {"description": text}
    prompt = after(path, declarations.change_argument, "two", {"default": text})
    assert prompt["arguments"] == [ONE, {"name": "two", "default": text}]


@pytest.mark.parametrize("path", SPECS)
def test_an_argument_is_removed_with_its_values_in_cases(path):
    prompt = after(path, declarations.remove_argument, "two")
    assert prompt["arguments"] == [ONE]
    assert prompt["tests"] == [{"name": "t", "arguments": {"one": "11"}}]
