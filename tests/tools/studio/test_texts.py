import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from promptc.assist.declarations import Entry, add_case
from promptc.assist.documents import Document
from promptc.assist.edits import rewritten
from promptc.spec.parsing import decode
from promptc.tools.studio.merging import merged

ENDS = st.sampled_from(["\n", "\r\n", "\r"])
LINES = st.lists(st.tuples(st.sampled_from(["", "a", "b", "\u2028\f"]), ENDS))
VALUES = st.recursive(
    st.text("a'\"\\\n\r\x7f#[]{}, 你", max_size=120)
    | st.integers(-9, 9)
    | st.booleans(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('a. "', max_size=3), inner),
    max_leaves=6,
)


@given(LINES, LINES, st.sampled_from(["", "\ufeff"]), st.sampled_from(["", "z"]))
def test_a_save_gives_the_text_and_without_a_change_the_bytes(old, new, bom, last):
    data = (bom + "".join(map("".join, old)) + last).encode()
    text = "".join(f"{line}\n" for line, _ in new)
    assert decode(rewritten(data, text)) == text
    assert rewritten(data, decode(data)) == data


def test_each_line_keeps_its_ending_and_a_new_one_takes_its_neighbours():
    saved = rewritten(b"a\r\nb\r\nc\nd\ne\r\nf", "A\nnew\nb\nc\nD\ne\nf\ng")
    assert saved == b"A\r\nnew\r\nb\r\nc\nD\ne\r\nf\r\ng"


@given(st.lists(st.tuples(*[st.sampled_from("==-~+")] * 2), max_size=8))
def test_a_merge_loses_no_new_line_and_without_a_clash_no_deletion(edits):
    def version(side):
        lines = (
            {"=": f"{n}\n", "-": "", "~": f"{n}~{side}\n", "+": f"{n}\n{n}+{side}\n"}[
                pair[side]
            ]
            for n, pair in enumerate(edits)
        )
        return "".join(lines)

    base = "".join(f"{n}\n" for n in range(len(edits)))
    both = merged(base, version(0), version(1))
    old, mine, theirs, found = (
        set(t.split()) for t in (base, *map(version, (0, 1)), both)
    )
    wanted = (mine | theirs) - old | (mine & theirs)
    assert found >= wanted if "<<<" in both else found == wanted
    assert (
        merged(base, version(0), base)
        == merged(base, version(0), version(0))
        == version(0)
    )


@pytest.mark.parametrize(
    "text",
    [
        '[[prompts]]\nname = "a"',
        '[[prompts]]\nname = "a" # c\n[prompts.guards]\n\n# d\n[[prompts]]\nname = "b"\n',
        "[[prompts]]\ntemplate = '''\n[[prompts]]\n'''\n[server]\n[prompts.model]\nseed = 1\n",
        '[[prompts]]\n[[prompts.tests]]\nname = "t"\n[prompts.tests.arguments]\nx = [\n1]\n',
        '[[prompts]]\ntests = [\n  { name = "t" }, # c\n]\nname = "a"\n',
        "[[prompts]]\ntests = [ # c\n]\n",
        'prompts = [{ name = "a", model.seed = 1 }, { name = "b" }]\n',
        '{"prompts":[{"name":"a"}]}',
        '{\n\t"prompts": [{\n\t\t"tests": [],\n\t\t"name": "a"\n\t}]\n}\n',
        '{"prompts": [{"tests": [\n    {"name": "t"}\n]}]}',
    ],
)
@settings(max_examples=15)
@given(arguments=st.dictionaries(st.sampled_from(["x", "a.b"]), VALUES))
def test_a_case_is_only_inserted(text, arguments):
    is_json, case = text[0] == "{", {"name": "new", "arguments": arguments}
    read, name = (json.loads, "a.json") if is_json else (tomllib.loads, "a.toml")
    edited = add_case(Entry(Document(name, text, True), ("prompts", 0)), case).text
    wanted = read(text)
    wanted["prompts"][0].setdefault("tests", []).append(case)
    assert read(edited) == wanted
    cuts = range(len(text) + 1)
    assert any(edited.startswith(text[:n]) and edited.endswith(text[n:]) for n in cuts)
