"""Which settings a result has, and who notices when they change."""

import pytest

from promptc.workspace.pipeline import analyse
from runtime.core.asking import result_of
from support import promptc, write_files

SPEC = """
[model]
name = "small"
temperature = 1
stop = ["END"]
extra = { a = 1, b = { c = 2 } }

[[prompts]]
name = "ask"
metadata = { owner = { team = "billing" }, since = 2026-01-31 }
model = { temperature = 0, extra = { a = 2 } }
arguments = [{ name = "note", required = false }, { name = "off", type = "boolean", default = false }]
template = "Ask{% if note is defined %} {{ note }}{% endif %}."
conditions = [
  { when = "note == 'own'", template = "Own.", model = { seed = 1 } },
  { when = "note is defined", model = { stop = [] } },
]
variants = [{ name = "usual" }, { name = "large", model = { name = "large" } }]
modifiers = [{ when = "off", action = "replace", content = "Off." }]
"""
USUAL = {
    "name": "small",
    "temperature": 0,
    "stop": ["END"],
    "extra": {"a": 2, "b": {"c": 2}},
}


@pytest.fixture(scope="module")
def options():
    return ["--store", "off"]


@pytest.mark.anyio
@pytest.mark.parametrize(
    "arguments, variant, text, changes",
    [
        ({}, "usual", "Ask.", {}),
        ({}, "large", "Ask.", {"name": "large"}),
        ({"note": "own"}, "large", "Own.", {"seed": 1}),
        ({"note": "me"}, "large", "Ask me.", {"stop": None}),
        ({"off": "yes"}, "large", "Off.", {}),
    ],
)
async def test_each_level_overrides_key_by_key(
    library, client, arguments, variant, text, changes
):
    expected = {k: v for k, v in (USUAL | changes).items() if v is not None}
    result = library.ask(**arguments, variant=variant)
    assert (result.text, result.model.settings()) == (text, expected)
    assert result.model.name == expected["name"]
    sent = await result_of(client, "ask", arguments, variant=variant)
    assert sent.meta["promptc/model"] == expected
    assert "billing" not in sent.model_dump_json()


def test_metadata_and_requests_are_the_caller_s_own(library):
    first = library.ask(variant="usual")
    first.metadata["owner"].clear()
    first.to_openai()["extra_body"]["b"].clear()
    again = library.ask(variant="usual")
    assert again.metadata == {"owner": {"team": "billing"}, "since": "2026-01-31"}
    assert again.model.settings() == USUAL


@pytest.mark.parametrize(
    "old, new, line",
    [
        ("temperature = 0", "temperature = 0.2", "+temperature: 0.2"),
        (
            'name = "ask"',
            'name = "ask"\noutput = [{ name = "x" }]',
            "+=== output schema",
        ),
    ],
)
def test_a_changed_request_fails_test(tmp_path, old, new, line):
    write_files(tmp_path, {"s.toml": SPEC})
    assert promptc("test", tmp_path, "--update").status == 0
    write_files(tmp_path, {"s.toml": SPEC.replace(old, new)})
    outcome = promptc("test", tmp_path)
    assert outcome.status == 1 and line in outcome.stdout


def test_a_variant_s_digest_follows_all_of_its_request(tmp_path):
    def digests(old="", new="", style="One"):
        spec = SPEC.replace("Ask{%", "{{ file('a.md') }}{%").replace(old, new)
        write_files(tmp_path, {"s.toml": spec, "a.md": style})
        (prompt,) = analyse(tmp_path).servers[0].prompts
        return [variant.digest for variant in prompt.variants]

    def changed(*edit, **files):
        return [a != b for a, b in zip(digests(), digests(*edit, **files))]

    assert len(set(digests())) == 2
    assert changed('name = "small"', 'name = "tiny"') == [True, False]
    assert changed("billing", "sales") == [False, False]
    assert changed("metadata =", 'output = [{ name = "x" }]\nmetadata =') == [
        True,
        True,
    ]
    assert changed(style="Two") == [True, True]
