"""Settings and tools that a prompt gets from the tables around it, or from its caller."""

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
