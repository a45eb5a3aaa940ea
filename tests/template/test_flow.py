"""Needless and contradictory tests change nothing but which text is chosen."""

import itertools
import random
import re

import pytest

from template.jinja_oracle import JINJA, compiled
from template.test_templates import SAMPLE

OPTIONAL = {"maybe": ["a", "b"], "maybe_n": [0, 2], "flag": [False]}
CASES = [
    SAMPLE | {k: v for k, v in zip(OPTIONAL, values) if v is not None}
    for values in itertools.product(*([None, *v] for v in OPTIONAL.values()))
]
RULES = {
    "atom": [
        *("s", "s is defined", "s is not defined", "n is undefined", "n is string"),
        *("maybe", "maybe is defined", "maybe is not defined", "maybe == 'a'"),
        *("maybe != 'a'", "maybe_n", "maybe_n is defined", "maybe_n == 2", "flag"),
        *("owner.name is not defined", "owner.note is defined", "owner is defined"),
        *("depth == 'deep'", "depth != 'deep'", "true", "false", "1 < n < 0 < 1"),
        *("maybe | length > 0", "words is not defined", "n in []", "v is defined"),
    ],
    "test": [
        *["<atom>"] * 4,
        *("(<test> and <atom>)", "(<atom> or <test>)", "not (<test>)"),
    ],
    "value": [
        *("s", "n + 1", "owner.name | upper", "words | join", "depth", "v"),
        *("maybe | default('-')", "maybe_n | default(7) + 1", "show(s)", "show(n, s)"),
        *(
            "(s if <test> else n)",
            "(s if <test>)",
            "(flag and n is not defined) and n",
        ),
    ],
    "step": [
        *["[{{ <value> }}]"] * 5,
        "{% set v = s %}",
        "{% if <test> %}<body>{% endif %}",
        "{% if <test> %}<body>{% elif <test> %}<step>{% else %}<step>{% endif %}",
        "{% if maybe and <test> %}{{ maybe }}{% endif %}",
        "{% if <test> and maybe %}{{ maybe }}{% endif %}",
        "{% if <test> or not maybe %}-{% else %}{{ maybe }}{% endif %}",
        "{% for w in words if <test> %}{{ w }}<step>{% endfor %}",
        "{% for w in words if maybe and <test> %}{{ loop.index }}{{ maybe }}{% endfor %}",
        "{% for w in [] %}{{ w.name }}{% else %}<step>{% endfor %}",
        (
            "{% for w in words %}{% if loop.changed(w | lower) and <test> %}!{% endif %}"
            "{{ loop.changed('a') }}{% endfor %}"
        ),
    ],
    "body": ["<step>", "<step><step>"],
}
PRELUDE = (
    "{% if flag %}{% set v = 'v' %}{% endif %}"
    "{% macro show(a, b) %}{{ a }}{% if b is defined %}{{ b.upper() }}{% endif %}{% endmacro %}"
)


def expand(rng, text, depth=0):
    def choose(match):
        options = RULES[match[1]]
        return expand(rng, rng.choice(options[:1] if depth > 6 else options), depth + 1)

    return re.sub(f"<({'|'.join(RULES)})>", choose, text)


def generated(seed):
    ending = "{{ s }}{{ n }}{{ owner.name }}{{ words | join }}"
    return PRELUDE + expand(random.Random(seed), "<body><body>") + ending


def assert_compiles_as_jinja(template):
    reference = JINJA.from_string(template)
    with compiled(template) as (function, errors):
        assert not errors, template
        for values in CASES:
            assert function(**values).text == reference.render(values), template


@pytest.mark.slow
@pytest.mark.parametrize("start", range(0, 100, 25))
def test_random_guards(start):
    for seed in range(start, start + 25):
        assert_compiles_as_jinja(generated(seed))


@pytest.mark.parametrize(
    "template",
    [
        "{% if s is not defined or not s %}no{% endif %}[{{ s }}]",
        "{% if owner.name is defined and flag %}y{% endif %}[{{ owner.name }}]",
        "{% if flag and n is not defined %}a{% else %}b{% endif %}{{ n + 1 }}",
        "{% if maybe or s is not defined %}{{ maybe }}{% endif %}.",
        "{% if s is not defined %}{% if maybe and s %}{{ maybe }}{% endif %}{% endif %}.",
        "{% if false %}{% set s = 1 %}{% endif %}{{ s.upper() }}",
        "{{ (s is not defined or flag) or n }}",
        "{% macro m(xs) %}{% for x in xs %}{{ x.a }}{% endfor %}{% endmacro %}[{{ m([]) }}]",
        "{% for k, v in {}.items() %}{{ k }}{{ v.a }}{% else %}none{% endfor %}",
        "{% for k, v in [] %}{{ k }}{% endfor %}{{ s }}",
        "{% for w in words if maybe %}{{ maybe.upper() }}{% else %}-{% endfor %}",
        "{% for w in words if maybe_n is defined %}{{ maybe_n + loop.length }}{% endfor %}.",
        "{% for w in words if s is not defined %}{{ loop.index }}{{ s }}{% else %}-{% endfor %}",
        (
            "{% for w in words %}{% for v in words if maybe and loop.first %}"
            "{{ loop.index }}{{ maybe }}{% endfor %}{% endfor %}."
        ),
        "{{ {'quick': 'q', 'deep': 'd', 'full': 'f'}[depth] | truncate(5) }}",
    ],
)
def test_what_a_test_proves_and_what_it_leaves(template):
    assert_compiles_as_jinja(template)


@pytest.mark.parametrize(
    ("template", "code"),
    [
        ("{% if s is defined and s %}y{% endif %}{{ s.foo }}", "unknown-field"),
        ("{% if s is not defined %}{{ nmae }}{% endif %}", "unknown-name"),
        ("{% for x in [] %}{{ x | uper }}{% endfor %}", "unknown-filter"),
        (
            "{% if depth == 'deep' %}{{ depth == 'ful' }}{% endif %}",
            "impossible-choice",
        ),
        ("{% set a, b = words[0] if false %}{{ a }}{{ b }}", "maybe-absent"),
        (
            "{% for w in words if maybe %}{% else %}{{ maybe }}{% endfor %}",
            "maybe-absent",
        ),
        (
            "{% for w in words if maybe %}{{ loop.index }}{% endfor %}{{ maybe }}",
            "maybe-absent",
        ),
        ("{{ 0x" + "f" * 4000 + " }}", "limit"),
    ],
    ids=lambda value: value[:60],
)
def test_no_error_is_hidden(template, code):
    with compiled(template) as (_, errors):
        assert [error.code for error in errors] == [code]
