"""Generates templates from a grammar. Most of them type-check, and some do not."""

import re

# `<rule>` expands. A rule's first alternatives, up to the `...`, end the recursion.
RULES = {
    "text": [
        *("s", "t", "depth", "owner.name", "'a'", "'B b'", "''", '"it\'s"', r"'\n'"),
        *("'{#\\\\}'", "'\"'", "v", "owner['name']", "maybe | default('none')"),
        ...,
        *(f"(<text>) | {name}" for name in ("upper", "lower", "title", "capitalize")),
        *(f"(<text>) | {name}" for name in ("trim", "reverse", "fence", "string")),
        *(f"(<text>) | {name}" for name in ("striptags", "urlencode", "indent")),
        *(
            "(<text>) | trim('a ')",
            "(<text>) | center(<int>)",
            "(<text>) | fence(maybe)",
        ),
        "(<text>) | replace(<text>, <scalar>)",
        "(<text>) | replace('a', 'b', <int>)",
        "(<text>) | indent(<int>, true, blank=<bool>)",
        "(<text>) | indent('> ', first=<bool>)",
        "(<text>) | truncate(5, <bool>, '~', 0)",
        "(<text>) | truncate(<int> + 7)",
        "(<text>) | wordwrap(3)",
        "(<scalar>) ~ (<scalar>)",
        "(<text>) + (<text>)",
        "(<text>) * (<int>)",
        "(<text>)[<int>:]",
        "(<text>)[:<int>:2]",
        *("(<text>).strip()", "(<text>).swapcase()", "(<text>).zfill(<int>)"),
        *("(<text>).replace(<text>, <text>)", "(<text>).partition('a')[2]"),
        *("(<text>).join(<texts>)", "(<texts>) | join(<text>)", "(<ints>) | join"),
        "people | join(', ', attribute='name')",
        "(<text> if <test> else <text>)",
        "(<loose>) | default(<text>)",
        "(<loose>) | default(<text>, true)",
        *("(<loose> or <text>)", "(<loose>) | upper", "(<text> and <text>)"),
        *("'%s-%03d' | format(<scalar>, <int>)", "'%.1f%%' % (<number>)"),
        *("'%s %s' % (<text>, <bool>)", "'{} {k:>4}'.format(<scalar>, k=<int>)"),
        *("(<data>) | json", "(<data>) | pprint", "day | date('%d/%m')"),
        *("day.isoformat()", "(<number>) | abs | filesizeformat", "owner | xmlattr"),
        *(
            "owner.get('note', <text>)",
            "{'quick': 'q', 'deep': 'd', 'full': 'f'}[depth]",
        ),
        *("shout(<text>)", "shout(<scalar>, times=<int>)", "(<markup>) ~ '<'"),
    ],
    "markup": [
        *("s | e", "t | safe"),
        ...,
        *("(<text>) | escape", "(<markup>) | e", "(<markup>) | forceescape"),
        *("(<markup>) | upper", "(<markup>) | indent(2)", "owner | tojson"),
    ],
    "loose": [
        *("words[0]", "words | first", "words | last", "s[<int>]"),
        ...,
        *("(<texts>)[<int>]", "(<texts>) | min", "(<texts>) | max(true)"),
        *("(<text> if <test>)", "{'a': <text>}[<text>]", "people[<int>].note"),
        *("(people | first).name", "(<texts>) | select | first", "{'a': 'b'}.c"),
    ],
    "int": [
        *("n", "0", "1", "2", "-1", "owner.age", "day.month"),
        ...,
        *(f"(<int>) {operator} (<int>)" for operator in ("+", "-", "*", "//", "%")),
        *("-(<int>)", "-n | abs", "(<int>) ** 2", "(<texts>) | length", "s | count"),
        *("(<ints>) | sum", "people | sum(attribute='age', start=<int>)"),
        *("(<text>) | int", "(<text>) | int(7, 16)", "(<number>) | int"),
        *("(<text>) | wordcount", "(<text>).count('a')", "(<text>).find(<text>)"),
        *("maybe_n | default(<int>)", "(<ints>) | max | default(0)"),
        *("(<int> if <test> else <int>)", "maybe_words | length", "numbers[0] + 1"),
    ],
    "number": [
        *("x", "2.5", "n"),
        ...,
        *("<int>", "(<number>) / (<number>)", "(<number>) + (<number>)", "2 ** 3 ** 2"),
        *("(<number>) | round", "(<number>) | round(<int>, 'floor')", "n ** n"),
        *("(<number>) | round(1, 'ceil')", "(<text>) | float", "(<number>) // 2"),
    ],
    "bool": [
        *("flag", "true", "false"),
        ...,
        *("not (<test>)", "(<number>) < (<number>)", "0 <= (<int>) < 5"),
        *("(<text>) == (<text>)", "(<text>) >= (<text>)", "(<int>) != (<int>)"),
        *("(<text>) in (<text>)", "(<text>) not in (<texts>)", "(<text>) in owner"),
        *("depth == 'quick'", "depth != 'deep'", "depth in ['deep', 'full']"),
        *("maybe is defined", "owner.note is not defined", "(<loose>) is defined"),
        *("maybe == <text>", "maybe == 'a'", "'a' in maybe_words", "maybe_n == 1"),
        *("(<int>) is odd", "(<int>) is divisibleby(3)", "(<text>) is lower"),
        *("(<scalar>) is string", "(<number>) is integer", "(<scalar>) is number"),
        *("x is float", "flag is true", "(<int>) is gt(1)", "(<texts>) == (<texts>)"),
        *("(<text>).startswith(('a', 'B'))", "(<text>).isdigit()", "1 < n == 2"),
        *("owner.get('note') is none", "(<data>) is mapping", "(<data>) is iterable"),
    ],
    "test": [
        *("flag", "maybe", "words", "n", "maybe_n", "owner.note", "depth == 'quick'"),
        ...,
        *("<bool>", "<bool>", "<text>", "<loose>", "<texts>", "maybe_words"),
        *("(<test>) and (<test>)", "(<test>) or (<test>)"),
        *("maybe_n is defined and maybe_n > 2", "not maybe or maybe.startswith('a')"),
    ],
    "texts": [
        *("words", "['b', 'A', 'a']", "[]"),
        ...,
        *("[<text>, <text>]", "(<text>).split()", "(<text>).split('a', 1)"),
        *("(<text>).splitlines()", "(<texts>) + (<texts>)", "(<texts>)[1:]"),
        *("(<texts>) | sort", "(<texts>) | sort(<bool>, true)", "(<lazy>) | list"),
        *("maybe_words | default([])", "(<text>) | list", "(<texts>) * 2"),
    ],
    "lazy": [
        *("words | unique", "owner.keys()"),
        ...,
        *("(<texts>) | reverse", "(<texts>) | map('upper')", "(<lazy>) | unique(true)"),
        *("(<texts>) | map('replace', 'a', <text>)", "(<lazy>) | reject('eq', 'a')"),
        *("(<texts>) | select('in', <text>)", "[maybe, <text>] | select"),
        *("people | map(attribute='name')", "(<ints>) | map('string')"),
        "people | map(attribute='note', default=<text>)",
        "people | selectattr('note') | map(attribute='note')",
        "people | rejectattr('age', 'gt', <int>) | map(attribute='name')",
        "people | sort(attribute='age,name', reverse=true) | map(attribute='name')",
        "people | unique(attribute='age') | map(attribute='name') | map('title')",
        "(<texts>) | batch(2, 'x') | map('join', '+')",
        "(<texts>) | slice(2) | map('join')",
    ],
    "ints": [
        *("numbers", "[3, 1, 2]", "range(3) | list"),
        ...,
        *("range(<int>) | list", "range(<int>, <int>, 2) | list", "(<ints>) | sort"),
        *("(<ints>) | select('odd') | list", "(<texts>) | map('length') | list"),
    ],
    "data": ["owner", "people", ..., "<texts>", "<scalar>", "{'k': <ints>, 'é': none}"],
    "scalar": [
        *("s", "n", "day", "flag"),
        ...,
        *("<text>", "<text>", "<number>", "<bool>", "<int>", "<markup>"),
    ],
    "printed": [
        *("s", "v"),
        ...,
        *("<scalar>", "<scalar>", "<text>", "<loose>", "numbers | first"),
        *(
            "(<int> if <test>)",
            "maybe_n | default('many')",
            "(<scalar> if <test> else <scalar>)",
        ),
    ],
    "literal": [
        *(
            "word",
            " ",
            "\n",
            "\n\n",
            "  ",
            "\t",
            '"""',
            "'",
            "\\",
            "}",
            "中文😀",
            "\r\n",
        ),
        *("a line that is long enough to be written\nas lines \nof its own\n", "\x00"),
    ],
    "each": [
        *("{{ w }}", "{{ loop.index }}", "{{ loop.index0 }}", "{{ loop.first }}"),
        *("{{ ', ' if not loop.last }}", "{{ loop.revindex }}/{{ loop.length }}"),
        *("{{ loop.previtem }}{{ loop.nextitem }}", "{{ loop.cycle('a', 'b') }}"),
        *("{{ loop.changed(w) }}", "{% set w = w ~ '!' %}{{ w }}", "{{ w }}<body>"),
        "{% set outer = loop %}{% for m in numbers %}{{ outer.index }}{{ m }}{% endfor %}",
        "{% if flag %}{% set w = w ~ '?' %}{% endif %}{{ w }}",
    ],
    "sequence": [
        "words",
        ...,
        "<texts>",
        "<lazy>",
        "<ints>",
        "<text>",
        "maybe_words",
        "range(n)",
    ],
    "statement": [
        *("<literal>", "<literal>", "{{ v }}", "{# note #}", "{{- s -}}", "{{ u }}"),
        *("{% raw %}{{ {% }}{% endraw %}", "{% include 'greeting' %}"),
        ...,
        *["{{ <printed> }}"] * 10,
        *("{% set v = <text> %}", "{% set v = <scalar> %}", "{% set u = <scalar> %}"),
        *("{% set s = <text> %}", "{% set v, u = <text>, <int> %}"),
        *("{% set v %}<body>{% endset %}", "{% set u | upper %}<body>{% endset %}"),
        *(
            "{% if <test> %}<body>{% endif %}",
            "  {%- if <test> -%} <body>{% endif %}\n",
        ),
        "{% if <test> %}\n<body>{% elif <test> %}<body>{% else %}<body>{% endif %}",
        "{% if <test> %}{% set v = <text> %}{% else %}{% set v = <text> %}{% endif %}",
        "{% if maybe %}{{ maybe }}<body>{% endif %}",
        "{% if owner.note is defined %}{{ owner.note | upper }}{% endif %}",
        "{% for w in <sequence> %}<each><body>{% endfor %}",
        "{% for w in <sequence> %}<each><each>{% else %}<body>{% endfor %}",
        "{% for w in <sequence> if w and (<test>) %}<each>{% endfor %}",
        "{% for p in people if p.note %}{{ p.note }}{{ loop.index }}{% else %}-{% endfor %}",
        "{% for k, w in owner.items() %}{{ k }}<each>{% endfor %}",
        "{% for k, w in {'b': <text>, 'A': s} | dictsort if k %}{{ k }}<each>{% endfor %}",
        "{% for g in people | groupby('age') %}{{ g.grouper }}{{ g.list | length }}{% endfor %}",
        "{% with v = <text>, t = v %}<body>{{ t }}{% endwith %}",
        "{% filter upper | replace('A', <text>) %}<body>{% endfilter %}",
        "{% macro part(a, b=a ~ v) %}{{ b }}<body>{% endmacro %}{{ part(<text>) }}",
        "{% include 'listing' %}",
    ],
    "body": ["<statement>", ..., "<statement><statement>", "<statement>" * 3],
}
PRELUDE = (
    "{% set v = 'v' %}{% set u = 0 %}"
    "{% macro shout(what, times=1) %}{{ what }}{{ '!' * times }}{{ v }}{% endmacro %}"
)
_RULE = re.compile(f"<({'|'.join(RULES)})>")


def expand(random, rule, depth):
    options = RULES[rule]
    if ... in options:
        cut = options.index(...)
        is_leaf = depth <= 0 or random.random() < 0.15
        options = options[:cut] if is_leaf else options[cut + 1 :]
    return _RULE.sub(lambda m: expand(random, m[1], depth - 1), random.choice(options))


def template(random):
    return PRELUDE + expand(random, "body", random.randint(3, 7))
