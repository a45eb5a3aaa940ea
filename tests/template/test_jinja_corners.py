"""Macro defaults, `loop.changed()`, and the names that Jinja has its own use for."""

import json

import pytest

from template.test_flow import assert_compiles_as_jinja
from typed_text import faults, text_of


def spec(template, *arguments, partials=None):
    prompt = {"name": "p", "arguments": arguments, "template": template}
    return {"spec.json": json.dumps({"prompts": [prompt], "partials": partials or {}})}


def errors(folder, files):
    return [f["message"] for f in faults(folder, files) if f["severity"] == "error"]


@pytest.mark.parametrize(
    ("parameters", "call"),
    [
        ("a=b, b='B'", ""),
        ("a=b, b='B'", "b='given'"),
        ("a='A', b=a", ""),
        ("a=a, b=1", ""),
        ("a=s, b='B', s='own'", ""),
        ("a=b | default('unset'), b=n", ""),
    ],
)
def test_defaults_are_worked_out_from_left_to_right(parameters, call):
    macro = f"{{% macro m({parameters}) %}}[{{{{ a }}}}|{{{{ b }}}}]{{% endmacro %}}"
    assert_compiles_as_jinja(f"{macro}{{{{ m({call}) }}}}")


def looped(step):
    macro = "{% macro m(l) %}{{ l.changed(1) }}{% endmacro %}"
    return f"{macro}{{% for i in [1, 1, 2] %}}{step}{{{{ loop.changed(i) }}}}{{% endfor %}}"


@pytest.mark.parametrize(
    "step",
    [
        "{% if loop.changed(i) or true %}y{% else %}n{% endif %}",
        "{% if flag %}{% elif loop.changed(i) and s is not defined %}y{% endif %}",
        "{% if (loop.changed(i) or true) and flag %}y{% endif %}",
        "{% if false and loop.changed(i) %}y{% endif %}",
        "{% if m(loop) and false %}y{% endif %}",
        "{% set unused = loop.changed(i) %}",
        "{{ loop.changed(i) | int }}{{ 'a' if loop.changed(0) else 'b' }}",
        "{{ loop.changed(0) ~ loop.changed(i) }}",
    ],
)
def test_loop_changed_runs_as_often_as_in_jinja(step):
    assert_compiles_as_jinja(looped(step))


@pytest.mark.parametrize(
    "step",
    [
        "{{ loop.changed(i) is defined }}",
        "{{ loop.changed(i) is string }}",
        "{{ m(loop) is defined }}",
        "{{ 'a' | default(loop.changed(i)) }}",
        "{{ 'a' | default(loop.changed(i), true) }}",
        "{{ 'a' if loop.changed(i) and false else 'b' }}",
        "{{ false == loop.changed(i) == true }}",
        "{% for j in [1, 2] if loop.changed(j) %}{{ loop.index }}{% endfor %}",
    ],
)
def test_loop_changed_is_refused_where_it_would_be_lost_or_moved(step, tmp_path):
    assert errors(tmp_path, spec(looped(step))) == [
        "loop.changed() in this position is not supported"
    ]


@pytest.mark.parametrize("name", ["caller", "kwargs", "varargs"])
def test_a_macro_cannot_read_a_name_that_jinja_binds_in_it(name, tmp_path):
    read = f"{{% macro m() %}}{{{{ {name} }}}}{{% endmacro %}}{{{{ m() }}}}"
    assert errors(tmp_path, spec(read, {"name": name})) == [
        f"'{name}' in a macro is not supported"
    ]
    passed = f"{{% macro m(v) %}}{{{{ v }}}}{{% endmacro %}}{{{{ m({name}) }}}}"
    assert text_of(tmp_path, spec(passed, {"name": name}), **{name: "x"}) == "x"


@pytest.mark.parametrize(
    "inside",
    ["{% include 'part' %}", "{% macro m() %}{{ loop }}{% endmacro %}{{ m() }}"],
)
def test_an_argument_named_loop_is_out_of_reach_inside_a_loop(inside, tmp_path):
    def around(template):
        return spec(template, {"name": "loop"}, partials={"part": "{{ loop }}"})

    assert text_of(tmp_path, around(inside), loop="x") == "x"
    within = f"{{% for i in [1] %}}{{{{ loop.index }}}}{inside}{{% endfor %}}"
    assert errors(tmp_path, around(within)) == ["unknown name 'loop'"]


@pytest.mark.parametrize("name", ["namespace", "range", "dict", "cycler"])
def test_an_absent_argument_still_hides_a_function_of_jinja(name, tmp_path):
    files = spec(f"{{{{ {name} | default('-') }}}}", {"name": name, "required": False})
    assert text_of(tmp_path, files) == "-"
    assert text_of(tmp_path, files, **{name: "x"}) == "x"


def test_a_computed_key_never_finds_a_method(tmp_path):
    files = spec("{{ {'a': 1}[k] | default('-') }}", {"name": "k"})
    assert text_of(tmp_path, files, k="keys") == "-"


@pytest.mark.parametrize("name", ["true", "none", "self"])
def test_two_arguments_cannot_share_the_name_that_a_template_writes(name, tmp_path):
    files = spec(f"{{{{ {name}_ }}}}", {"name": name}, {"name": f"{name}_"})
    assert errors(tmp_path, files) == [
        f"the arguments '{name}' and '{name}_' both become '{name}_'"
    ]
