"""What a second target can see: the order of a request, and each template's source."""

import pytest

from promptc.ir.resolution import Change, Choose, Insert, resolution
from promptc.workspace.pipeline import analyse
from support import write_files

SPEC = """
[partials]
tone = "Be brief."

[[resources]]
name = "page"
uri_template = "page://{name}"
template = "# {{ name }}"

[[prompts]]
name = "p"
arguments = [{ name = "s" }]
template = "{{ slots.top }} {% include 'tone' %}"
conditions = [{ when = "s == 'a'", template = "{{ s | upper }}" }]
variants = [{ name = "plain" }, { name = "own", template = "own" }]
modifiers = [
  { action = "append", content = "end" },
  { action = "insert", position = "top", content = "one" },
  { action = "replace", when = "s == 'b'", content = "other" },
  { action = "insert", position = "top", content = "two" },
]
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("ir"), {"spec.toml": SPEC})
    return analyse(folder).servers[0]


def test_inserts_come_first_then_conditions_variants_and_changes(server):
    steps = list(resolution(server.prompts[0]))
    assert list(map(type, steps)) == [Insert, Insert, Choose, Change, Change]
    assert [step.extends for step in steps[:2]] == [False, True]
    assert [step.undoes_draw for step in steps[3:]] == [False, True]
    condition, usual = steps[2].options
    assert (condition.when.source, usual.when) == ("s == 'a'", None)
    drawn = [[v.name for v in variants] for _, variants in usual.outcome.arms]
    assert drawn == [["own"], ["plain"]]


def test_each_template_keeps_its_source(server):
    template = server.prompts[0].body.messages[0].content
    assert template.source == "{{ slots.top }} {% include 'tone' %}"
    assert template.partials == (("tone", "Be brief."),)
    assert server.resources[0].content.template.source == "# {{ name }}"
