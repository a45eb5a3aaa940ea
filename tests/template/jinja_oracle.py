"""Renders one template with promptc and with real Jinja, over a fixed set of arguments."""

import datetime
import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import jinja2
from hypothesis import strategies as st

from oracle.reference.templates import FILTERS
from promptc.workspace.loading import load
from promptc.workspace.pipeline import analyse

PERSON = [
    {"name": "name"},
    {"name": "age", "type": "integer"},
    {"name": "note", "required": False},
]
ARGUMENTS = [
    {"name": "s"},
    {"name": "t"},
    {"name": "n", "type": "integer"},
    {"name": "x", "type": "number"},
    {"name": "flag", "type": "boolean"},
    {"name": "day", "type": "date"},
    {"name": "depth", "choices": ["quick", "deep", "full"]},
    {"name": "words", "type": "array"},
    {"name": "numbers", "type": "array", "items": "integer"},
    {"name": "people", "type": "array", "items": {"type": "object", "fields": PERSON}},
    {"name": "owner", "type": "object", "fields": PERSON},
    {"name": "maybe", "required": False},
    {"name": "maybe_n", "type": "integer", "required": False},
    {"name": "maybe_words", "type": "array", "required": False},
]
PARTIALS = {
    "greeting": "Hi {{ s }}{% set t = 'inner' %}{{ t }}\n",
    "listing": "{% for w in words %}<{{ w }}>{% endfor %}{% include 'greeting' %}",
}

_pieces = [
    "a",
    "B",
    "it's",
    "o-k",
    "12",
    "3.5",
    " ",
    "\n",
    "<b>",
    "&",
    "é",
    "中",
    "```",
]
_text = st.lists(st.sampled_from([*_pieces, "{{ s }}"]), min_size=1, max_size=6)
TEXTS = _text.map("".join).filter(str.strip)
_words = st.lists(TEXTS.map(str.strip), max_size=4)
_integers = st.integers(-4, 9)
_people = st.fixed_dictionaries(
    {"name": TEXTS, "age": _integers}, optional={"note": TEXTS}
).map(lambda person: {k: person[k] for k in ("name", "age", "note") if k in person})
VALUES = st.fixed_dictionaries(
    {
        "s": TEXTS,
        "t": TEXTS,
        "n": _integers,
        "x": st.sampled_from([0, 3, 2.5, -1.5, 0.125, 1e20]),
        "flag": st.booleans(),
        "day": st.dates(datetime.date(1999, 1, 1), datetime.date(2030, 1, 1)),
        "depth": st.sampled_from(["quick", "deep", "full"]),
        "words": _words,
        "numbers": st.lists(_integers, max_size=4),
        "people": st.lists(_people, max_size=3),
        "owner": _people,
    },
    optional={"maybe": TEXTS, "maybe_n": _integers, "maybe_words": _words},
)

JINJA = jinja2.Environment(
    trim_blocks=True, lstrip_blocks=True, loader=jinja2.DictLoader(PARTIALS)
)
JINJA.filters.update(FILTERS)


def spec_for(templates):
    prompts = [
        {"name": f"p{index}", "arguments": ARGUMENTS, "template": template}
        for index, template in enumerate(templates)
    ]
    return json.dumps({"prompts": prompts, "partials": PARTIALS})


@contextmanager
def compiled(template):
    """The prompt's function and no errors, or `None` and the errors."""
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "spec.json")
        spec.write_text(spec_for([template]))
        analysis = analyse(spec)
    if analysis.failed:
        yield None, [d for d in analysis.diagnostics if d.severity == "error"]
    else:
        with load(analysis.servers[0]) as loaded:
            yield loaded.catalog.find("p0").function, []


def assert_same_as_jinja(function, template, values):
    """Whether Jinja gave a text to compare with."""
    try:
        expected = JINJA.from_string(template).render(values)
    except (jinja2.UndefinedError, ArithmeticError, ValueError, AssertionError):
        # We need not fail alike: code whose result is known is not run at all.
        return False
    assert function(**values).text == expected, (template, values)
    return True
