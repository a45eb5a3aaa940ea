"""What counts as another text, and how its words are shown."""

import itertools
import json
import random

import jinja2
from markdown_it import MarkdownIt

from support import promptc, write_files

ARGUMENTS = [
    {"name": "a"},
    {"name": "b"},
    {"name": "xs", "type": "array"},
]
# The fragments of a row are easily taken for each other.
LOOKALIKES = [
    ["{{ a }}", "{{a}}", "{{ b }}", "{{ '{{ a }}' }}", "{{ a | upper }}", " {{- a }}"],
    ["{{ 1 }}", "{{ 1.0 }}", "{{ true }}", "{{ 1 }}{# c #}"],
    ["x y", "x  y", "x {# c #}y", "x {#- c #}y", "x {{ 'y' }}"],
    [
        "{% if a %}A{% else %}B{% endif %}",
        "{%if a%}A{%else%}B{%endif%}",
        "{% if a %}B{% else %}A{% endif %}",
        "{% if a %}A{% endif %}B",
        "{% if a and b %}A{% else %}B{% endif %}",
        "{% if a or b %}A{% else %}B{% endif %}",
    ],
    [
        "{% for x in xs %}{% for y in xs %}{{ x }}{% endfor %}{% endfor %}",
        "{% for y in xs %}{% for x in xs %}{{ x }}{% endfor %}{% endfor %}",
        "{% for y in xs %}{% for x in xs %}{{ y }}{% endfor %}{% endfor %}",
    ],
    [
        "{% for a in xs %}{{ a }}{{ loop.index }}{% endfor %}",
        "{% for x in xs %}{{ a }}{{ loop.index }}{% endfor %}",
        "{% for x in xs %}{{ x }}{{ loop.index0 }}{% endfor %}",
        "{% for x in xs %}{{ x }}{{ loop.index }}{% endfor %}",
    ],
    [
        "{% macro m(p, q) %}{{ p }}{% endmacro %}{{ m(a, b) }}",
        "{% macro m(q, p) %}{{ p }}{% endmacro %}{{ m(a, b) }}",
        "{% macro n(q, p) %}{{ q }}{% endmacro %}{{ n(a, b) }}",
        "{% macro m(p, q) %}{{ p }}!{% endmacro %}{{ m(a, b) }}",
    ],
    ["{{ xs | sort | join }}", "{{ xs | sort(reverse=true) | join }}"],
]


def diff(folder, pairs, *options):
    for index, side in enumerate(("old", "new")):
        prompts = [
            {"name": f"p{n}", "arguments": ARGUMENTS, "template": pair[index]}
            for n, pair in enumerate(pairs)
        ]
        write_files(folder / side, {"s.json": json.dumps({"prompts": prompts})})
    outcome = promptc("diff", "old", "new", *options, cwd=folder)
    assert outcome.stderr == ""
    return outcome.stdout


def test_a_text_has_changed_exactly_if_jinja_renders_another(tmp_path):
    chance = random.Random(1)
    pairs = []
    for row in LOOKALIKES:
        for pair in itertools.combinations(row, 2):
            around = chance.choice(chance.choice(LOOKALIKES[:-2]))
            pairs.append([f"{around}.{fragment}.{around}" for fragment in pair])

    def rendered(source):
        template = jinja2.Template(source)
        values = itertools.product(["", "a"], ["", "b"])
        return [template.render(a=a, b=b, xs=["1", "2"]) for a, b in values]

    found = json.loads(diff(tmp_path, pairs, "--format=json"))["breaking"]
    differ = [n for n, (old, new) in enumerate(pairs) if rendered(old) != rendered(new)]
    assert 0 < len(differ) < len(pairs)
    assert {row["subject"] for row in found} == {f"p{n}@1.0.0" for n in differ}
    for row in found:
        kinds = {piece["kind"] for piece in row["texts"]["the body"]}
        # A tag that is printed as text looks like the tag.
        assert kinds != {"same"} or "'{{" in str(pairs[int(row["subject"][1:-6])])


def test_the_words_in_each_format(tmp_path):
    middle = "and go on " * 12
    old = f"Review {{{{a}}}} briefly {middle}{{% if b == 'x' %}}to the end{{% endif %}}"
    new = old.replace("briefly", "<b>|*well*").replace("the end", "the  end")
    assert diff(tmp_path, [(old, new)]).splitlines()[2:4] == [
        "    Review {{ a }} [-briefly-]{+<b>|*well*+} and go on and go on and go on and go …",
        "    … go on and go on {% if b == 'x' %}to the[-␣-]{+␣␣+}end{% endif %}",
    ]
    page = diff(tmp_path, [(old, new)], "--format=markdown")
    html = MarkdownIt().enable("table").render(page)
    assert "{{ a }} <del>briefly</del><ins>&lt;b&gt;|*well*</ins> and go" in html
    (row,) = json.loads(diff(tmp_path, [(old, new)], "--format=json"))["breaking"]
    assert row["texts"]["the body"][:3] == [
        {"kind": "same", "text": "Review {{ a }} "},
        {"kind": "removed", "text": "briefly"},
        {"kind": "added", "text": "<b>|*well*"},
    ]


def test_a_long_change_is_cut_short(tmp_path):
    old = "".join(f"line {n} {'stays ' * 20}\n" for n in range(30))
    new = old.replace("line", "row")
    lines = diff(tmp_path, [(old, new)]).splitlines()
    assert (len(lines), lines[-4]) == (26, "    and 10 more")
