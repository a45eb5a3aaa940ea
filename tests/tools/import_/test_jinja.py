"""Plain Jinja is compared with Jinja itself, on values that the importer did not choose."""

import random
import re

import jinja2
import pytest
import yaml

from promptc.tools.import_.plain import texts
from support import build, promptc, read_files, write_files

pytestmark = pytest.mark.slow

PARTIALS = {
    "parts/tone.j2": 'Be {{ tone }}.\n{% include "parts/end.j2" %}\n',
    "parts/end.j2": "{% if last %}\n  Bye.\n{% endif %}",
    "base.j2": "{% block a %}\n A{{ x }}\n  {%- block b %} b {% endblock %}\n{% endblock %}.",
    "macros.j2": "{% macro card(p) %}{{ p.name }}: {{ p.age + 1 }}{% endmacro %}",
}
FILTERS = """
def quoted(value: object, mark: str = '"') -> str:
    return mark + str(value) + mark
"""
USER = {"name": "Ada", "age": 36, "unused": 1}
# A template, and calls of it.
TEMPLATES = {
    "lines": ("A\n  {% if a %}\n  B {# c #}\n  {% endif %}\nC\n\n", [{}, {"a": True}]),
    "includes": (
        '  {% include "parts/tone.j2" %}\nGo',
        [{"tone": ""}, {"tone": " ", "last": True}],
    ),
    "undefined": ("{% if a %}{{ b }}{% endif %}{{ a }}.", [{}, {"a": "0"}]),
    "presence": ("{{ a is defined }}{{ a }}{{ b | default('x') }}", [{}, {"b": ""}]),
    "none": (
        "{% if n is not none %}{{ n + 1 }}{% endif %}{{ 'no' if t is none else t }}",
        [{"n": None, "t": None}, {"n": 0, "t": ""}],
    ),
    "fields": (
        "{% if on %}{{ u.name }}{{ u.nick }}{{ u.a or u.b }}{% endif %}.",
        [{}, {"on": True, "u": USER}],
    ),
    "maps": (
        "{% for k, v in m.items() %}{{ k }}={{ v.name }}{% endfor %}{{ by[key] }}",
        [{"m": {"z": USER, "a": USER}, "by": {"k": "v"}, "key": "k"}],
    ),
    "indexes": (
        "{% for i in range(n) %}{{ xs[i].name }}{% endfor %}{{ text[: size // 2] }}",
        [{"n": 1, "xs": [USER], "text": "abcdef", "size": 5}],
    ),
    "chosen": (
        (
            '{% set u = us | selectattr("name", "eq", "Ada") | first %}'
            "{% if u and u.age > 30 %}old{% endif %}."
        ),
        [{"us": [USER]}, {"us": []}],
    ),
    "pairs": (
        "{% for a, b in xs %}{{ b }}{{ a }}{% endfor %}.",
        [{"xs": [("1", "2")]}],
    ),
    "shared": (
        (
            '{% import "macros.j2" as m %}{% from "macros.j2" import card as c %}'
            "{{ m.card(a) }} {{ c(p=b) }}"
        ),
        [{"a": USER, "b": USER}],
    ),
    "gets": (
        "{{ m.get('a') }}{% for x in xs %}{{ loop.index0 < at }}{% endfor %}",
        [{"m": {}, "xs": [1, 2], "at": 1}, {"m": {"a": ""}, "at": 0}],
    ),
    "own_filter": (
        "{{ a | quoted }}{% if on %}{{ b | quoted('*') }}{% endif %}",
        [{"a": [1, None]}, {"a": "12", "on": True, "b": {"k": 1}}],
    ),
    "numbers": (
        "{% if a < 10 %}{{ a }}{% elif a > b %}{{ b }}{% endif %}",
        [{"a": 3.0, "b": 1}, {"a": 3, "b": 1}, {"a": 20, "b": 1.0}],
    ),
    "last": ("{{ xs[-1].name }}", [{"xs": [{"name": "a"}, USER]}]),
    "none_in_items": (
        "{% for x in xs %}{{ '-' if x.a is none else x.a }}{% endfor %}.",
        [{"xs": [{"a": None}, {"a": ""}, {"a": "b"}]}],
    ),
    "prints_none": (
        "{% for k in m.keys() %}{{ k }}{% endfor %}{{ m.get('z') }}",
        [{"m": {"a": "1"}}, {"m": {"z": ""}}],
    ),
    "both_ends": (
        "{% if a | length > 1000 and a.startswith('zq') and a.endswith('k') %}!{% endif %}.",
        [{"a": "zqk"}, {"a": f"zq{' ' * 1000}k"}],
    ),
    "child": (
        '{% extends "base.j2" %}\nLost{% block b -%}\n {{ super() }}\n{{ y }} {% endblock %}',
        [{"x": "1", "y": "2"}],
    ),
    "grandchild": (
        '{% extends "child.j2" %}{% set y = 3 %}{% block a %}<{{- super() -}} >{% endblock %}',
        [{"x": "1"}],
    ),
    "computed_key": (
        "{% for f in fs %}{{ code[f.name ~ '.py'] }}{% endfor %}.",
        [{"fs": [{"name": "a"}], "code": {"a.py": "1"}}],
    ),
    "or_none": ("{{ a or none }}", [{}, {"a": ""}, {"a": "b"}]),
    "printed_list": ("{{ xs }}{{ xs[0] }}", [{"xs": ["it's", "b"]}]),
    "first_as_json": ("{{ xs[0] | tojson }}", [{"xs": [{"a": 1}]}]),
    "or_empty": (
        (
            "{% if (o | default({})).get('on', true) %}On{% endif %}"
            "{{ c.get('a', {}).get('b', 'x') }}{{ (d or {}).get('n', 0) + 1 }}"
        ),
        [{"c": {}}, {"o": {"on": False}, "c": {"a": {"b": "y"}}, "d": {"n": 2}}],
    ),
    "fallbacks": (
        (
            "{% if not lang %}{% set lang = 'en' %}{% endif %}{{ lang }}"
            "{{ c.get('tags', []) | join }}{{ 's' if n | default(5) > 1 }}"
        ),
        [{"c": {}}, {"lang": "fr", "c": {"tags": ["a", "b"]}, "n": 1}],
    ),
    "told_by_use": (
        (
            "{{ '-'.join(xs) }}{{ '{:.1f}'.format(p) }}{{ ns | sum }}{{ a > b }}"
            "{{ on is true }}{{ js | length }}{{ js | tojson }}"
        ),
        [{"xs": ["a", "b"], "p": 1, "ns": [1], "a": 10, "b": 9, "on": True, "js": [0]}],
    ),
    "whole": ("{{ a | tojson }}", [{"a": {"z": None, "a": [1.5]}}]),
}


def environment(files, trims):
    made = jinja2.Environment(
        loader=jinja2.DictLoader(files), trim_blocks=trims, lstrip_blocks=trims
    )
    exec(FILTERS, made.filters)  # noqa: S102
    return made


@pytest.mark.parametrize("whitespace", ["jinja", "trim"])
@pytest.mark.parametrize("file_format", ["toml", "markdown", "json"])
def test_each_call_equals_jinja(run_import, tmp_path, whitespace, file_format):
    files = PARTIALS | {f"{name}.j2": text for name, (text, _) in TEMPLATES.items()}
    filters = write_files(tmp_path, {"f.py": FILTERS}) / "f.py"
    options = "--whitespace", whitespace, "--filters", filters, "--format", file_format
    imported = run_import(files, *options)
    assert imported.output.count(": equal in ") == len(TEMPLATES) + 1  # and the base
    assert promptc("test", imported.specs, "--coverage").status == 0
    reference = environment(files, whitespace == "trim")
    with build(tmp_path / "built", imported.specs).imported() as package:
        for name, (_, calls) in TEMPLATES.items():
            for call in calls:
                expected = reference.get_template(f"{name}.j2").render(call)
                assert package.PROMPTS[name](**call).text == expected, (name, call)


def random_template(chance, depth=0):
    def tag(code):
        return f"{{%{chance.choice(['', '', '-', '+'])} {code} {chance.choice(['', '', '-', '+'])}%}}"

    def part():
        kind = chance.randrange(9 if depth < 2 else 7)
        if kind >= 7:
            head = "if flag" if kind == 7 else "for x in xs"
            inner = random_template(chance, depth + 1)
            return tag(head) + inner + tag(f"end{head.split()[0]}")
        if kind == 6:
            return chance.choice(
                ["{# c #}", "{% raw %}\n {{\n {% endraw %}", "{{ v }}"]
            )
        return chance.choice(["\n", "\n", "  ", "\t", "a", tag('include "p.j2"')])

    return "".join(part() for _ in range(chance.randrange(1, 7)))


@pytest.mark.parametrize("whitespace", ["jinja", "trim"])
def test_random_white_space_survives(run_import, tmp_path, whitespace):
    chance, start = random.Random(1), "{{ v }}{{ flag and 1 or 0 }}{{ xs | join }}"
    files = {f"t{n}.j2": start + random_template(chance) for n in range(40)}
    files["p.j2"] = " p\n  {% if flag %}\nq\n{% endif %}"
    imported = run_import(files, "--whitespace", whitespace)
    reference = environment(files, whitespace == "trim")
    with build(tmp_path, imported.specs).imported() as package:
        for name, function in package.PROMPTS.items():
            for call in (
                {"v": "\n", "xs": []},
                {"v": "", "flag": "1", "xs": [" ", "b"]},
            ):
                expected = reference.get_template(f"{name}.j2").render(call)
                assert function(**call).text == expected, files[f"{name}.j2"]


def test_arguments_are_inferred_and_the_text_is_kept(run_import):
    text = (
        "{{task}}\n{%- if on %}{{note}}{% endif %}{% for t in ts %}{{t.id}}{% endfor %}"
    )
    imported = run_import({"billing/a.j2": text})
    prompt = imported.prompts["a"]
    item = {"type": "object", "fields": [{"name": "id"}], "extra": "ignore"}
    assert (prompt["template"], prompt["category"]) == (text, "billing")
    assert prompt["arguments"] == [
        {"name": "task", "min_length": 0},
        {"name": "on", "type": "boolean", "required": False},
        {"name": "note", "default": "", "min_length": 0},
        {"name": "ts", "type": "array", "items": item, "required": False},
    ]
    assert f"billing/a.j2: equal in {len(prompt['tests'])} calls" in imported.output


def test_partials_keep_their_names_unless_two_differ(run_import):
    files = {f"{d}/{d}.j2": '{% include "end.j2" %}' for d in "abc"}
    imported = run_import(files | {"a/end.j2": "1", "b/end.j2": "2", "c/end.j2": "1"})
    assert [imported.render(name) for name in imported.prompts] == ["1", "2", "1"]
    assert imported.prompts["c"]["template"] == files["c/c.j2"]
    assert len(list(imported.specs.glob("prompts/*.j2"))) == 2


def test_each_text_of_a_yaml_file_is_a_prompt(run_import):
    text = (
        "model: small\nplan:\n  first: |\n    Do {{ a }}.\n\n  last: >\n    One\n    two\n"
        "check:\n  last: 'It''s {{ b }}'\n  bad: |\n    Fine.\n    {{ t.run() }}\n"
    )
    assert "no prompt files" in run_import({"p.yaml": text}, status=2).output
    imported = run_import({"p.yaml": text}, "--from", "jinja", status=1)
    assert "p.yaml:13: not imported: run() is a method" in imported.output
    source = yaml.safe_load(text)
    for name, template, call in (
        ("p-first", source["plan"]["first"], {"a": "x"}),
        ("p-plan-last", source["plan"]["last"], {}),
        ("p-check-last", source["check"]["last"], {"b": "y"}),
    ):
        assert imported.render(name, **call) == jinja2.Template(template).render(call)
    assert len(imported.prompts) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n{{ a | shout }}", "a.j2:2: .*'shout' is not Jinja's.*--filters"),
        ("\n{{ a | json }}", "a.j2:2: .*'json' is not Jinja's"),
        ("\n{{ a.render() }}", r"a.j2:2: .*render\(\) is a method.*as a field"),
        ("\n{% extends base %}", "a.j2:2: .*computed"),
        ('{% extends "a.j2" %}', "includes itself"),
        ('{% include "_p.j2" %}', r"a.j2: not imported: _p.j2:2: go\(\)"),
        ('{% include "../secret.j2" %}', "a.j2:1: .*no template '../secret.j2'"),
        ('{% include "a.j2" %}', "includes itself"),
        ("{% include name %}", "a.j2:1: .*computed"),
        ("\n{% if %}", "a.j2:2: .*not valid Jinja"),
        ("{% set n = namespace() %}\n{% set n.a = 1 %}", "a.j2:1: .*namespace"),
        (
            "{% if a is string %}{{ a }}{% else %}{{ a | join }}{% endif %}",
            "'a' is an array, which has no plain text",
        ),
        ("\n{{ a._b }}", "a.j2:2: .*'_b'"),
        ("{{ a.b }} {{ a }}", r"a.j2:1: .*pass str\(\) of the value"),
        ("{{ a.__class__ }}", "a.j2.*: not imported"),
        ("{{ 1 // 0 }}", "a.j2.*: not imported"),
    ],
)
def test_a_fault_costs_only_its_prompt(run_import, text, message):
    files = {"a.j2": text, "good.j2": "Hi", "../secret.j2": "key"}
    files |= {"_p.j2": "\n{{ x.go() }}"} if "_p" in text else {}
    imported = run_import(files, status=1)
    assert re.search(message, imported.outcome.stderr), imported.output
    assert list(imported.prompts) == ["good"]


def test_a_text_of_a_yaml_file_includes_others(run_import):
    files = {
        "app/shared.yaml": "rules:\n  tone: Be {{ tone }}.\n",
        "app/chat/p.yml": "all:\n  end: Bye\n  hi: |\n    {% include 'shared:rules.tone' %}"
        " {% include 'app/shared.yaml#rules.tone' %} {% include 'end' %}\n",
        "two.yaml": "a:\n  x: One\nb:\n  x: Two\nc: Go {% include 'x' %}\n",
    }
    imported = run_import(files, "--from", "jinja", status=1)
    assert imported.render("p-hi", tone="dry") == "Be dry. Be dry. Bye"
    assert "'x' could be two.yaml#a.x and two.yaml#b.x" in imported.output


def test_without_the_option_no_filter_is_run(tmp_path):
    """Not even one that the project has, and that its other prompts use."""
    code = f"open({str(tmp_path / 'ran')!r}, 'w').close()\n{FILTERS}"
    files = {
        "a.j2": "{{ a | quoted }}",
        "t/b.j2": "{{ b | quoted }}",
        "t/c.j2": "{{ c }}",
    }
    write_files(tmp_path, files | {"t/filters.py": code})
    options = "--filters", "t/filters.py"
    assert promptc("import", "a.j2", *options, cwd=tmp_path).status == 0
    (tmp_path / "ran").unlink()
    outcome = promptc("import", "t", cwd=tmp_path)
    assert "c.j2: equal" in outcome.stdout and "b.j2:1: not imported" in outcome.stderr
    assert not (tmp_path / "ran").exists()


def test_a_difference_in_a_rare_branch_is_refused(run_import, monkeypatch):
    monkeypatch.setattr(texts, "pretrimmed", str)
    text = "{% if a == 'rare' and n > 90 %}x{% if b %}\ny{% endif %}{% endif %}."
    imported = run_import({"a.j2": text}, "--whitespace", "trim", status=1)
    assert re.search(r'would differ for .*"rare".*Jinja gives \'xy.\'', imported.output)


def test_a_method_becomes_a_field_on_request(run_import):
    text = "a.sign() {% for t in ts.values() if t.is_on() %}{{ t.sign( ) }}{% endfor %}"
    files = {"a.j2": text, "b.j2": "{{ t.sign(1) }}"}
    assert "which --method-fields declares" in run_import(files, status=1).output
    imported = run_import(files, "--method-fields", status=1)
    assert list(imported.prompts) == ["a"]
    tools = {"x": {"is_on": True, "sign": "X"}, "y": {"is_on": False, "sign": "Y"}}
    assert imported.render("a", ts=tools) == "a.sign() X"
    with pytest.raises(ValueError, match="sign"):
        imported.render("a", ts={"x": {"is_on": True}})


def test_the_filters_run_only_for_a_prompt_that_uses_them(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w').close()\n{FILTERS}"
    write_files(tmp_path, {"f.py": code, "a.j2": "{{ a }}", "b.j2": "{{ b | quoted }}"})
    assert promptc("import", "a.j2", "--filters", "f.py", cwd=tmp_path).status == 0
    assert "ran" not in read_files(tmp_path)
    assert promptc("import", "b.j2", "--filters", "f.py", cwd=tmp_path).status == 0
    assert promptc("render", "b", "b=x", cwd=tmp_path).stdout == '"x"\n'
    assert "runs this file" in " ".join(promptc("import", "--help").stdout.split())


def test_includes_that_multiply_are_refused(run_import):
    files = {f"t{n}.j2": f'{{% include "t{n + 1}.j2" %}}' * 2 for n in range(30)}
    assert "over 2,000 includes" in run_import(files | {"t30.j2": "x"}, status=1).output


def test_blocks_that_multiply_are_refused(run_import):
    block = "{% block b %}{{ super() }}{{ super() }}{% endblock %}"
    files = {f"t{n}.j2": f'{{% extends "t{n + 1}.j2" %}}{block}' for n in range(30)}
    files["t30.j2"] = "{% block b %}x{% endblock %}"
    assert "over 10,000 tags" in run_import(files, source="t0.j2", status=1).output


@pytest.mark.parametrize(
    "code",
    [
        "title = str.upper",
        "from string import capwords as title",
        "if True:\n    def title(text: str) -> str: return text",
    ],
)
def test_a_filter_that_is_no_plain_def_is_not_taken_for_jinjas(
    run_import, tmp_path, code
):
    files = {"a.j2": "{{ x | title }}", "b.j2": "{{ x | map('title') | join }}"}
    filters = write_files(tmp_path, {"f.py": code, "all.py": "from string import *"})
    imported = run_import(files, "--filters", filters / "f.py", status=1)
    assert imported.output.count("has 'title', but not as a plain def") == 2
    assert (
        "import *"
        in run_import(files, "--filters", filters / "all.py", status=2).output
    )


def test_a_filters_annotations_type_its_values(run_import, tmp_path, caplog):
    code = """
from typing import List, Optional
def said(events: List[dict], last: int, loud: bool = False) -> str:
    return repr(([event["type"] for event in events][-last:], loud))
def total(rows: Optional[dict[str, list[float]]]) -> str:
    return repr(rows)
"""
    text = "{{ history | said(n, loud=on) }}{{ rows | total }}"
    filters = write_files(tmp_path, {"f.py": code}) / "f.py"
    imported = run_import({"a.j2": text}, "--filters", filters)
    assert "Traceback" not in imported.output + caplog.text
    call = {
        "history": [{"type": 1, "b": None}],
        "n": 1,
        "on": True,
        "rows": {"a": [1.5]},
    }
    with build(tmp_path / "built", imported.specs).imported() as package:
        assert package.a(**call).text == "([1], True){'a': [1.5]}"


def test_a_guess_and_a_dropped_mark_are_noted(run_import):
    files = {"a.j2": '{{ "search" in tools }}', "b.j2": "\ufeffHi"}
    files |= {"c.j2": '{% include "p.j2" %}', "p.j2": "\ufeffHi"}
    imported = run_import(files)
    assert "is taken for a list, not text (1)" in imported.output
    assert "A mark that Jinja prints is left out (2)" in imported.output
    assert imported.render("a", tools='["web_search"]') == "False"
    with pytest.raises(ValueError, match="not valid JSON"):
        imported.render("a", tools="web_search")


def test_files_that_only_include_each_other_are_refused(run_import):
    files = {"a.j2": '{% include "b.j2" %}', "b.j2": '{% include "a.j2" %}'}
    imported = run_import(files | {"good.j2": "Hi"}, status=1)
    assert imported.output.count("includes itself") == 2


def test_a_yaml_file_is_read_as_its_program_reads_it(run_import):
    text = """
base: &base {keep: Keep it, own: Of base, again: *base}
child: {own: Of child, <<: [*base]}
twice: {lost: First text}
twice: Second text
level: info
zh: 请总结以下内容
tagged: !custom Some text
turns: [{say: One two}, {say: Three four}]
---
twice: Third text
"""
    imported = run_import({"p.yaml": text}, "--from", "jinja", status=1)
    assert {name: imported.render(name) for name in imported.prompts} == {
        "p-base-keep": "Keep it",
        "p-base-own": "Of base",
        "p-child-keep": "Keep it",
        "p-child-own": "Of child",
        "p-twice": "Second text",
        "p-zh": "请总结以下内容",
        "p-turns-0-say": "One two",
        "p-turns-1-say": "Three four",
        "p-2-twice": "Third text",
    }
    assert "p.yaml#level" in imported.output
    assert "p.yaml:8: not imported: only your loader knows" in imported.output


def test_a_second_folder_keeps_its_own_partial(tmp_path):
    for name in "ab":
        files = {f"{name}.j2": '{% include "tone.j2" %}', "tone.j2": name.upper()}
        write_files(tmp_path / name, files)
        assert promptc("import", name, cwd=tmp_path).status == 0
    assert [promptc("render", n, cwd=tmp_path).stdout for n in "ab"] == ["A\n", "B\n"]


LOADED = {
    "own/a.j2": '{% include "tone.j2" %} {% include "end.j2" %}',
    "own/tone.j2": "Own",
    "common/tone.j2": "Common",
    "common/end.j2": "end.",
}


@pytest.mark.parametrize("folders", [("own", "common"), ("common", "own")])
@pytest.mark.parametrize("source", ["own", "own/a.j2", "."])
def test_includes_are_found_as_the_loader_finds_them(tmp_path, folders, source):
    library = write_files(tmp_path / "library", LOADED)
    options = [word for folder in folders for word in ("--search-path", folder)]
    specs = tmp_path / "specs"
    assert promptc("import", source, *options, "--out", specs, cwd=library).status == 0
    loader = jinja2.FileSystemLoader([library / folder for folder in folders])
    expected = jinja2.Environment(loader=loader).get_template("a.j2").render()
    assert promptc("render", "a", cwd=tmp_path).stdout == f"{expected}\n"
    assert not list(specs.rglob("end.toml"))


def test_a_lone_file_whose_include_has_two_readings_is_refused(run_import):
    files = {"own/a.j2": '{% include "b.j2" %}', "own/b.j2": "Own", "b.j2": "Outer"}
    output = run_import(files, source="own/a.j2", status=1).output
    assert "'b.j2' could be" in output and "--search-path" in output
    assert (
        "is not a folder" in run_import(files, "--search-path", "no", status=2).output
    )


def test_autoescape_costs_only_its_prompt(run_import):
    files = {"a.j2": "\n{% autoescape true %}{{ a }}{% endautoescape %}", "b.j2": "B"}
    imported = run_import(files, status=1)
    assert "a.j2:2: not imported: 'autoescape' is not supported" in imported.output
    assert list(imported.prompts) == ["b"]
