"""An imported prompt gives Jinja's text for any value, or refuses the call."""

import collections
import contextlib
import dataclasses
import enum
import functools
import json
import random
import re
import types

import jinja2
import markupsafe
import pytest
from mcp import MCPError

from support import build, promptc, write_files

pytestmark = pytest.mark.slow

LEFT_OUT = object()
Mood = enum.Enum("Mood", {"CALM": "calm"}, type=str)
ODD = [None, LEFT_OUT, "", " ", "no", "0", "3", "a,b", "calm", "[]", Mood.CALM, 0, 3]
ODD += [2.5, True, False, [], ["x"], ("x", "y"), {}, {"p": None}, {"p": "x", "z": None}]
ODD += [3.0, {"x"}, markupsafe.Markup("<"), collections.Counter(z=1)]
# A template, and values of `v` that it must take. It may refuse the other odd ones.
TEMPLATES = {
    "{{ v }}": [value for value in ODD if value is not LEFT_OUT],
    "{% if on %}{{ v }}{% endif %}": ODD,
    "{% if v %}Yes{% endif %}": ODD,
    "{% if v is defined and v %}Yes{% endif %}": ODD,
    "{% if v %}{{ v }}{% endif %}": ODD,
    "{{ v | default('d') }}{{ v is defined }}": ODD,
    "{% for x in [1] %}{{ v or 'e' }}{% endfor %}": ODD,
    "{{ v }}{% if v %}!{% endif %}": [LEFT_OUT, "", "no"],
    "{% if v is not none %}<{{ v }}>{% endif %}": [None, LEFT_OUT, "", "no"],
    "{% if v != None and v != '' %}<{{ v }}>{% endif %}": [None, LEFT_OUT, "", "no"],
    "{% if v is none or v == '' %}-{% else %}<{{ v }}>{% endif %}": [None, LEFT_OUT],
    "{% if 'x' in v %}Yes{% endif %}": [[], ["x"], ("x", "y"), {"x"}, {"p": None}],
    "{% if 'x' in (v or []) %}Yes{% endif %}": [["x"], LEFT_OUT],
    "{% if 'n' in v %}{{ v }}{% endif %}": ["no"],
    "{{ v | length }}": [[], ["x"], {"x"}, {"p": None}],
    "{{ v | tojson }}{{ v[:1] }}{{ v | length }}": ["no"],
    "{{ v | e }}": ["no"],
    "{{ v.p | default('d') }}": [{}],
    "{% if v.values() | list %}{% for x in v.values() %}{{ x }}{% endfor %}{% endif %}": [
        {"p": None}
    ],
    "{{ v['p' ~ ''] }}": [{}],
    "{{ '%.2f' % v }}{{ '%d %d' % (v, v) }}": [3, 2.5],
    "{% if v is none %}1{% elif v is defined %}2{% else %}3{% endif %}": [None, ""],
    "{% if v == true %}Yes{% endif %}": [None, LEFT_OUT, True, False],
    "{% if v == 'calm' %}{{ v }}{% endif %}": [None, LEFT_OUT, "calm"],
    "{% if v == 3 %}{{ v }}{% endif %}": [None, LEFT_OUT, 3],
    "{{ (v or '') | upper }}{{ w | default(v) }}": ["calm"],
    "{{ v | default('') | length }}": [LEFT_OUT, "no"],
    "{% for x in v %}<{{ x }}>{% endfor %}": [[], ["x"], ("x", "y")],
    "{{ v | pprint }}{{ v[0] }}": [["x"]],
    "{% if v %}<{{ v.p }}>{% endif %}": [None, {}, {"p": None}, {"p": "x", "z": None}],
    "{{ v.p }}{{ v | length }}": [],
    "{% if v.p %}!{% endif %}{{ v | tojson }}": [{}],
    "{% if on %}{{ v.p is none }}{% endif %}": [{"p": None}],
}


def outcome(render, **values):
    return render(**{n: v for n, v in values.items() if v is not LEFT_OUT})


def assert_equal_or_refused(function, text, call, *, may_refuse):
    try:
        expected = outcome(jinja2.Template(text).render, **call)
    except (TypeError, jinja2.UndefinedError):
        assert may_refuse
        return
    try:
        assert outcome(function, **call).text == expected, (text, call)
    except (ValueError, TypeError) as error:
        is_clear = str(error).startswith("Argument '") or "missing" in str(error)
        assert may_refuse and is_clear, (text, call, error)


def test_each_value_gives_jinjas_text_or_is_refused(run_import, tmp_path):
    imported = run_import({f"t{n}.j2": text for n, text in enumerate(TEMPLATES)})
    with build(tmp_path, imported.specs).imported() as package:
        for number, (text, taken) in enumerate(TEMPLATES.items()):
            for value in ODD:
                assert_equal_or_refused(
                    package.PROMPTS[f"t{number}"],
                    text,
                    {"v": value} | ({"on": True} if " on " in text else {}),
                    may_refuse=repr(value) not in map(repr, taken),
                )


def test_templates_in_pairs_too(run_import, tmp_path):
    chance = random.Random(0)
    scalar = [text for text in TEMPLATES if "v.p" not in text and " on " not in text]
    files = {f"t{n}.j2": "|".join(chance.sample(scalar, 2)) for n in range(60)}
    imported = run_import(files, status=1)
    assert len(imported.prompts) > 30
    with build(tmp_path, imported.specs).imported() as package:
        for name, function in package.PROMPTS.items():
            for value in ODD:
                text = files[f"{name}.j2"]
                assert_equal_or_refused(function, text, {"v": value}, may_refuse=True)


@pytest.mark.anyio
@pytest.mark.parametrize("file_format", ["json", "markdown"])
async def test_with_partials_variants_conversion_and_a_client(
    run_import, tmp_path, file_format
):
    chance, files = random.Random(file_format), {}
    for number in range(15):
        one, other = chance.sample([t for t in TEMPLATES if " on " not in t], 2)
        files[f"t{number}.j2"] = f'{one}|{{% include "p{number}.j2" %}}'
        files[f"p{number}.j2"] = re.sub(r"\bv\b", "u", other)
    imported, reference = run_import(files), jinja2.Environment(
        loader=jinja2.DictLoader(files)
    )
    prompts = imported.prompts
    for name, prompt in prompts.items():
        path = imported.specs / "prompts" / f"{name}.toml"
        body = json.dumps(f"B{prompt['template']}")
        variants = '[[prompts.variants]]\nname = "a"\nweight = 1\n[[prompts.variants]]\nname = "b"\nweight = 1\n'
        path.write_text(f"{path.read_text()}{variants}template = {body}\n")
        new = path.with_suffix(".json" if file_format == "json" else ".prompt.md")
        assert promptc("convert", path, "--out", new).status == 0
        path.unlink()
    built, equal = build(tmp_path, imported.specs), collections.Counter()
    with built.imported() as package:
        async with built.client() as client:
            for name, prompt in prompts.items():
                types_ = {a["name"]: a.get("type") for a in prompt["arguments"]}
                for _ in range(150):
                    call = {key: chance.choice(ODD) for key in "uv"}
                    variant, lead = chance.choice([("a", ""), ("b", "B")])
                    function = functools.partial(package.PROMPTS[name], variant=variant)
                    try:
                        text = outcome(
                            reference.get_template(f"{name}.j2").render, **call
                        )
                        ours = outcome(function, **call).text
                    except (TypeError, ValueError, jinja2.UndefinedError):
                        continue
                    assert ours == lead + text, (files[f"{name}.j2"], call)
                    equal["python"] += 1
                    # A client has no None, and sends all but text as JSON.
                    if all(
                        type(v) in ((bool, int, list, dict) if types_[k] else (str,))
                        for k, v in call.items()
                    ):
                        sent = {
                            k: json.dumps(v) if types_[k] else v
                            for k, v in call.items()
                        }
                        meta = {"promptc/variant": variant}
                        with contextlib.suppress(MCPError):
                            result = await client.get_prompt(name, sent, meta=meta)
                            assert result.messages[0].content.text == ours, (name, call)
                            equal["client"] += 1
    assert equal["python"] > 200 and equal["client"] > 20, equal


SPEC = """
[[prompts]]
name = "p"
arguments = [
  { name = "rows", type = "array", items = { type = "object", fields = [{ name = "id" }, { name = "note", required = false }] } },
  { name = "class", type = "boolean", required = false, aliases = ["kind"] },
  { name = "limit", type = "integer", required = false },
]
template = '{% for r in rows %}{{ r.id }}{{ r.note | default("-") }}{% endfor %}{{ "!" if class }}{{ limit | default("") }}'
like_jinja = { printed = ["rows[].id"], tested = ["class"], never_none = ["rows[].note"], never_left_out = ["limit"] }
"""


def test_python_callers_and_clients(tmp_path):
    specs = write_files(tmp_path / "specs", {"p.toml": SPEC})
    row = dataclasses.make_dataclass("Row", ["id"])(None)
    with build(tmp_path / "built", specs).imported() as package:
        assert package.p(rows=[row], kind="no", limit=None).text == "None-!"
        assert package.p(rows=[types.SimpleNamespace(id=1)], limit=2).text == "1-2"
        with pytest.raises(ValueError, match="is a function or a method"):
            package.p(rows=[{"id": "a".upper}], limit=None)
        with pytest.raises(ValueError, match="'limit' is left out.*cannot give"):
            package.p(rows=[])
        with pytest.raises(ValueError, match=r"'rows\[0\].note' is None.*cannot give"):
            package.p(rows=[{"id": 1, "note": None}], limit=1)
        with pytest.raises(ValueError, match="'limit' takes an integer.*the text"):
            package.p(rows=[], limit="1")

    def sent(rows, *others):
        return promptc("render", "p", f"rows={json.dumps(rows)}", *others, cwd=tmp_path)

    assert sent([{"id": None}], "kind=true", "limit=2").stdout == "None-!2\n"
    assert sent([{"id": 7}]).stdout == "7-\n"
    assert "takes true or false" in sent([], "class=no").stderr
    assert "is None" in sent([{"id": 1, "note": None}]).stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"rows[].id"', '"rows[].ids"', "did you mean 'rows[].id'"),
        ('tested = ["class"]', 'tested = ["limit"]', "its type must be boolean"),
        ('"integer"', '"date"', "cannot read 'limit'"),
    ],
)
def test_a_wrong_list_is_an_error(tmp_path, old, new, message):
    checked = promptc(
        "check", write_files(tmp_path, {"p.toml": SPEC.replace(old, new)})
    )
    assert checked.status == 1 and message in checked.stdout + checked.stderr


def test_a_change_to_the_lists_is_breaking(tmp_path):
    changed = SPEC.replace('tested = ["class"], ', "")
    write_files(tmp_path, {"old/specs/p.toml": SPEC, "new/specs/p.toml": changed})
    compared = promptc("diff", "old/specs", "new/specs", cwd=tmp_path)
    assert "like_jinja changed" in compared.stdout


# Ways to reach the items of a list `v`, or the values of a dict `v`.
OF_A_LIST = [
    "{% for x in v %}«x»{% endfor %}",
    "{% for x in v %}{% if not loop.first %}«loop.previtem»{% endif %}{% endfor %}",
    "{% for x in v %}{% if not loop.last %}«loop['nextitem']»{% endif %}{% endfor %}",
    "{% for x in v or w %}«x»{% endfor %}",
    "{% for x in w | default(v) %}«x»{% endfor %}",
    "{% for x in (w if w else v) %}«x»{% endfor %}",
    "{% for x in v | reverse %}«x»{% endfor %}",
    "{% macro m(x=v[0]) %}«x»{% endmacro %}{{ m() }}",
    "{% macro n(xs, x=xs[1]) %}«x»{% endmacro %}{{ n(v) }}",
    "{% set a, b = v %}«b»",
    "{% set a = v %}«a[0]»",
    "{% with a = v[1] %}«a»{% endwith %}",
    "«(v | max)»",
]
OF_A_DICT = [
    "{% for k, x in v.items() %}«x»{% endfor %}",
    "{% for x in v.values() %}«x»{% endfor %}",
    "{% for pair in v.items() %}«pair[1]»{% endfor %}",
    "{% for pair in v | items %}«pair[1]»{% endfor %}",
    "{% for k, x in v | dictsort(by='value') %}«k»{% endfor %}",
    "{% for k, x in v.items() %}{% if not loop.first %}«loop.previtem[1]»{% endif %}{% endfor %}",
    "{% for k in v.keys() %}«v[k]»{% endfor %}",
    "«v.p»",
    "«v['q']»",
    "«(v.p | default('d'))»",
    "«v.get('p')»",
    "«v.get('p', '')»",
    "«(v.values() | max)»",
    "«(v.values() | first)»",
    "{% for x in v.values() | list %}«x»{% endfor %}",
    "«(v.values() | list)[0]»",
]
USES = [r"<{{ \1 }}>", r"{% if \1 %}y{% endif %}", r"{% if \1 == '9' %}9{% endif %}"]
USES += [r"{{ \1 or 'e' }}"]
PAIRS = [("Ada", "9"), (9, 10), (10, 9), (False, 0), (0, None), ("", "no"), (True, "")]


@pytest.mark.parametrize("ways", [OF_A_LIST, OF_A_DICT])
def test_a_value_that_is_reached_in_two_ways(run_import, tmp_path, ways):
    def used(way, use):
        return re.sub("«(.*?)»", use, way)

    texts = [
        f"{used(ways[0], one)}|{used(way, other)}"
        for way in ways[1:]
        for one in USES[:2]
        for other in USES
    ]
    texts += ["|".join(text.split("|", 1)[::-1]) for text in texts[::5]]
    files = {f"t{n}.j2": text for n, text in enumerate(texts)}
    imported = run_import(files, status=1)
    assert len(imported.prompts) > len(texts) / 2
    with build(tmp_path, imported.specs).imported() as package:
        for name, function in package.PROMPTS.items():
            for pair in PAIRS:
                value = list(pair) if ways is OF_A_LIST else dict(zip("pq", pair))
                text = files[f"{name}.j2"]
                assert_equal_or_refused(function, text, {"v": value}, may_refuse=True)


def test_a_dict_that_is_looped_over_and_read_by_key(run_import):
    text = "{% for k, x in v.items() if x %}{{ k }}{% endfor %}: {{ v.name }}"
    imported = run_import({"a.j2": text})
    assert imported.render("a", v={"name": "Ada", "note": ""}) == "name: Ada"


def test_the_fields_of_an_enum_and_of_a_named_tuple(run_import, tmp_path):
    files = {
        "a.j2": "{{ v.name }}={{ v.value }}",
        "b.j2": "{{ v.name }}{{ v | length }}",
    }
    level = enum.IntEnum("Level", {"LOW": 0}).LOW
    row = collections.namedtuple("Row", "name value other")("n", None, 1)
    with build(tmp_path, run_import(files).specs).imported() as package:
        for value in (Mood.CALM, level, row):
            call = {"v": value}
            assert_equal_or_refused(package.a, files["a.j2"], call, may_refuse=False)
            assert_equal_or_refused(package.b, files["b.j2"], call, may_refuse=True)


def test_a_value_that_only_resembles_a_plain_one(run_import, tmp_path):
    weight = enum.Enum("Weight", {"HIGH": 0.9}, type=float).HIGH
    money = type("Money", (float,), {"__str__": lambda _: "$1.50"})(1.5)
    keys = [{"calm": "x"}, {Mood.CALM: "x"}, {markupsafe.Markup("<"): "x"}]
    lists = [["x"], (), ("x",), [], {"x"}]
    # The first value of each must be taken.
    values_of = {
        "{% for k, x in v.items() %}{{ k | e }}={{ x }}{% endfor %}": keys,
        "{{ v | dictsort | length }}{% for k in v.keys() %}{{ k }}{% endfor %}": keys,
        "{{ v }}{% if v > 0.5 %}!{% endif %}": [0.9, weight, money],
        "{% for x in v %}{{ x.p }} {{ x.p + 0.5 }}{% endfor %}": [
            [{"p": number}] for number in (0.9, weight, money)
        ],
        "{% if v == [] %}none{% endif %}{{ v | join }}": lists,
        "{{ v | join }}{{ 'y' if ['x'] != v else 'n' }}": lists,
        "{{ v | join }}{% if v[:1] == ['x'] %}y{% endif %}": lists,
        "{{ v | join }}{% if v in [['x'], ['y']] %}y{% endif %}": lists,
        "{{ v | join }}{% set w = v %}{% if w == ['x'] %}y{% endif %}": lists,
        "{{ v.p | join }}{% if v.p == [] %}y{% endif %}": [{"p": p} for p in lists],
    }
    files = {f"t{n}.j2": text for n, text in enumerate(values_of)}
    with build(tmp_path, run_import(files).specs).imported() as package:
        for number, (text, values) in enumerate(values_of.items()):
            for value in values:
                assert_equal_or_refused(
                    package.PROMPTS[f"t{number}"],
                    text,
                    {"v": value},
                    may_refuse=value is not values[0],
                )


def test_messages_speak_of_the_users_files_alone(run_import):
    files = {
        "a.j2": "{{ class }}{{ class_ }}",
        "b.j2": '{% if "admin" in user %}A{% endif %}{{ user.name }}',
    }
    output = run_import(files, status=1).output
    assert "rename one of them" in output and "p.json" not in output
    assert '{% if "admin" in user %}' in output
