"""Whatever compiles renders exactly as Jinja renders it."""

import datetime
import random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from jinja2.defaults import DEFAULT_FILTERS

from promptc.runtime.core.errors import RenderError
from promptc.template.filters.table import FILTERS
from template import template_grammar
from template.jinja_oracle import VALUES, assert_same_as_jinja, compiled

SAMPLE = {
    "s": "it's a B-side",
    "t": "<b> & 12",
    "n": 3,
    "x": 2.5,
    "flag": True,
    "day": datetime.date(2026, 1, 31),
    "depth": "deep",
    "words": ["b", "A", "a", "B"],
    "numbers": [3, 1, 2],
    "people": [{"name": "Zoë", "age": 7, "note": "new"}, {"name": "al", "age": 7}],
    "owner": {"name": "Ann", "age": 40},
}


@pytest.mark.slow
@settings(max_examples=250)
@given(seed=st.integers(0, 2**32), cases=st.lists(VALUES, min_size=3, max_size=3))
def test_generated_templates_render_as_in_jinja(seed, cases):
    template = template_grammar.template(random.Random(seed))
    with compiled(template) as (function, _):
        # Hypothesis fails the test if most templates are thrown away.
        assume(function)
        try:
            assume(sum(assert_same_as_jinja(function, template, v) for v in cases))
        except RenderError as error:
            assert "has a limit" in str(error)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ 2 ** 3 ** 2 }}", "64"),
        (
            "{% set __debug__, _PROMPT, text = 1, 2, 3 %}{{ __debug__ + _PROMPT + text }}",
            "6",
        ),
        ("{{ -n | abs }}", "3"),
        ("{% if maybe_words | length > 0 %}{{ maybe_words | join }}{% endif %}.", "."),
        ("{% if maybe_n | default(5) > 1 %}y{% else %}{{ maybe_n }}{% endif %}", "y"),
        ("{% if maybe | default('') %}{{ maybe }}{% endif %}.", "."),
        ("{% for p in people if 'note' in p %}{{ p.note }}{% endfor %}", "new"),
        ("{% for p in people if p.get('note') %}{{ p.note }}{% endfor %}", "new"),
        ("{% for p in people + [owner] %}{{ p.name }}{% endfor %}", "ZoëalAnn"),
        ("{{ s | title }}", "It's A B-Side"),
        ("{{ x | round }}", "2.0"),
        ("{{ words | sort | join }} {{ words | unique | join }}", "AabB bA"),
        (
            "{% set v = 1 %}{% for i in numbers %}{% set v = i %}{% endfor %}{{ v }}",
            "1",
        ),
        ("[{{ '' | default('x') }}|{{ '' | default('x', true) }}]", "[|x]"),
        ("[{{ 'a' if not flag }}]", "[]"),
        ("[{{ words[9] }}{{ [] | first }}]", "[]"),
        ("{% if flag %}{% set v = 'a' %}{% endif %}{{ v }}", "a"),
        ("{% if not flag %}{% set v = 'a' %}{% endif %}[{{ v }}]", "[]"),
        ("{% macro m(a, b) %}{{ a }}[{{ b }}]{% endmacro %}{{ m(1) }}", "1[]"),
        (
            "{% set v = 1 %}{% macro m() %}{{ v }}{% endmacro %}{% set v = 2 %}{{ m() }}",
            "2",
        ),
        (
            "{% with s = 'with' %}{% include 'greeting' %}{% endwith %}{{ t }}",
            "Hi withinner<b> & 12",
        ),
        ("{{ t | e | e }}{{ '<' }}", "&lt;b&gt; &amp; 12<"),
        ("  {% if flag %}\n a\n  {% endif %}\nb\n\n", " a\nb\n"),
        ("a  {#- c -#}  b {%+ if flag +%}\n{% endif %}", "ab \n"),
        ("{{ day | attr('year') }} {{ (day - day).days }}", "2026 0"),
        ("{{ 'see http://a.example' | urlize | striptags }}", "see http://a.example"),
        ("{{ people | groupby('age') | map(attribute='grouper') | join }}", "7"),
        ("{{ owner | items | map('first') | join(',') }}", "name,age"),
        ("{{ {'é': t} | json }}", '{\n  "é": "<b> & 12"\n}'),
        ("{{ 'a ```` b' | fence('x`\\ny') }}", "`````x y\na ```` b\n`````"),
    ],
)
def test_where_jinja_differs_from_python(template, expected):
    with compiled(template) as (function, errors):
        assert not errors
        assert function(**SAMPLE).text == expected
        assert assert_same_as_jinja(function, template, SAMPLE)


@pytest.mark.parametrize(
    "template",
    [
        "{{ (-2) ** n }}",
        "{% for w in words %}{{ s }}{% endfor %}{% set s = 'late' %}",
        "{{ owner.items }}",
        "{{ words[9] | truncate(5) | default('x') }}",
        "{{ {'quik': 'a', 'deep': 'b', 'full': 'c'}[depth] }}",
        "{% if maybe is not none %}x{% endif %}",
        "{% if words | select %}x{% endif %}",
        "{% set lazy = words | map('upper') %}{{ lazy | join }}{{ lazy | join }}",
        "{{ (s | e) + t }}",
        "{{ '{0.__class__}'.format(s) }}",
    ],
)
def test_what_would_surprise_in_jinja_is_refused(template):
    with compiled(template) as (function, errors):
        assert function is None
        assert len(errors) == 1


def test_every_deterministic_filter_of_jinja_is_known():
    assert DEFAULT_FILTERS.keys() - FILTERS.keys() == {"random"}


@pytest.mark.slow
@settings(max_examples=150)
@given(st.integers(0, 2**32), st.data())
def test_damaged_templates_give_errors_inside_the_template(seed, data):
    template = template_grammar.template(random.Random(seed))
    start = data.draw(st.integers(len(template_grammar.PRELUDE), len(template)))
    noise = data.draw(
        st.sampled_from(["", "{{", "%}", "|", "(", ".", "'", "maybe", "words"])
    )
    damaged = (
        template[:start] + noise + template[start + data.draw(st.integers(0, 6)) :]
    )
    with compiled(damaged) as (function, errors):
        assert bool(function) != bool(errors)
        for error in errors:
            assert error.hint
            # The spec is one line, which ends with the template and the partials.
            line, column = error.place.span.excerpt, error.place.span.column
            assert line.index('"template":') < column <= len(line)
