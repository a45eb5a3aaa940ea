import tracemalloc

import pytest

from runtime.core.asking import refusal, text
from support import build, read_files

pytestmark = pytest.mark.anyio

RUNAWAYS = [
    "{% for i in range(n) %}x{% endfor %}",
    "{% for i in range(n) if i < 0 %}x{% endfor %}",
    "{% for i in range(999999) %}{{ s }}{% endfor %}{{ n }}",
    "{% set kept %}{% for i in range(999999) %}{{ s }}{% endfor %}{% endset %}{{ kept[:n] }}",
    "{{ range(n) | join }}",
    "{{ range(999999) | map('string') | map('replace', '1', s) | join }}",
    "{{ s * n }}",
    "{{ ([s] * n) | length }}",
    "{{ ([s] * 9999) | join }}",
    "{{ s | replace('x', 'x\\n') | indent(1000) }}",
    "{{ 2 ** n }}",
    "{{ s | center(n) }}",
    "{{ s | indent(n) }}",
    "{{ s | replace('x', s) }}",
    "{{ s | join(s) }}",
]
SPEC = """
[server]
name = "guarded"

[guards]
max_input_length = 20
max_output_length = 30
deny_input = ["ignore previous"]
deny_output = ["top secret"]

[[prompts]]
name = "echo"
arguments = [{ name = "a", deny = ["straße"] }, { name = "more", type = "array", default = [], deny = ["no"] }]
template = "{{ a }}{{ more | join }}"
modifiers = [{ when = "a == 'top'", action = "append", content = "secret" }]

[[prompts]]
name = "roomy"
arguments = [{ name = "a" }]
template = "{{ a }}"
guards = { max_input_length = 50, max_output_length = 40, deny_input = ["own"] }

[[prompts]]
name = "long"
arguments = [{ name = "a" }]
template = "{{ a | length }}"
guards = { max_input_length = 1_000_000 }

[[prompts]]
name = "nested"
arguments = [{ name = "n", type = "integer" }]
template = "{% for i in range(n) %}{% for j in range(n) %}{% endfor %}{% endfor %}{{ 1 / n }}"
""" + "".join(
    f"""
[[prompts]]
name = "runaway{index}"
arguments = [{{ name = "n", type = "integer" }}, {{ name = "s" }}]
template = "{template}"
guards = {{ max_input_length = 100_000, max_output_length = 1_000_000 }}
""" for index, template in enumerate(RUNAWAYS)
)
REFUSED = [
    ("echo", {"a": "x" * 21}, "max_input_length"),
    ("echo", {"a": "x" * 20, "more": "y" * 11}, "max_output_length"),
    ("echo", {"a": "IGNORE\n\t previous"}, "not allowed"),
    ("echo", {"a": "ｉｇｎｏｒｅ　ｐｒｅｖｉｏｕｓ"}, "not allowed"),
    ("echo", {"a": "ig\u200bnore pre\u00advious"}, "not allowed"),
    ("echo", {"a": "STRASSE"}, "not allowed"),
    ("echo", {"a": "x", "more": '["\\u004eO"]'}, "'more[0]' contains a phrase"),
    ("echo", {"a": "top"}, "deny_output"),
    ("roomy", {"a": "x" * 41}, "max_output_length"),
    ("roomy", {"a": "own"}, "not allowed"),
    ("roomy", {"a": "ignore previous"}, "not allowed"),
    ("long", {"a": "\u0301\u0316" * 400_000 + "ignore previous"}, "not allowed"),
    ("nested", {"n": "100000"}, "nested loops"),
]


@pytest.mark.slow
async def test_the_server_applies_the_guards(client):
    for name, arguments, reason in REFUSED:
        assert reason in await refusal(client, name, arguments)
    assert "division by zero" in await refusal(client, "nested", {"n": "0"})
    assert (
        await text(client, "echo", {"a": "x" * 20, "more": "y" * 10})
        == "x" * 20 + "y" * 10
    )
    assert await text(client, "roomy", {"a": "x" * 40}) == "x" * 40


def test_the_library_applies_the_same_guards(library):
    for name, arguments, reason in REFUSED:
        with pytest.raises(library.PromptError) as caught:
            getattr(library, name)(**arguments)
        assert reason in str(caught.value)


@pytest.mark.parametrize("index", range(len(RUNAWAYS)), ids=RUNAWAYS)
def test_a_runaway_is_stopped_before_memory_is_spent(library, index):
    function = getattr(library, f"runaway{index}")
    tracemalloc.start()
    try:
        with pytest.raises(library.RenderError, match="output would be"):
            function(n=10**15, s="x" * 100_000)
        assert tracemalloc.get_traced_memory()[1] < 60_000_000
    finally:
        tracemalloc.stop()


def test_a_plain_server_carries_no_optional_code(tmp_path):
    spec = '[[prompts]]\nname = "p"\ntemplate = "{{ a | upper }}"\narguments = [{ name = "a" }]'
    files = read_files(build(tmp_path, spec).project)
    optional = ("context", "resources", "phrases", "patterns", "modifiers", "media")
    for word in (*optional, "experiments", "templating", "structures"):
        assert not [path for path in files if f"/{word}" in path]
    for dependency in (b"jinja2", b"pathspec", b"sqlalchemy", b"semver", b"promptc>"):
        assert dependency not in files["pyproject.toml"]
