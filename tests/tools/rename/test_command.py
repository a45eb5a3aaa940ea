"""`promptc rename`."""

import json
import os
import random
import re
import shutil

import pytest

from support import REPOSITORY, promptc, read_files, write_files

SERVER = """\
[server]
name = "shop"

[[arguments]]
name = "tone"
default = "warm"

[partials]
sign = "Yours, {{ who }}"
outer = '{% include "sign" %}'
"""
REVIEW = """\
# who is who
[[prompts]]
name = "review"
description = "A review for who"
arguments = [{ name = "who" }, "tone"]
template_file = "body.txt"
conditions = [
  { when = "who == 'who'", template = "who? {{ who | upper }} {{ tone }}" },
  { when = { field = "who", operator = "eq", value = "x" }, template = "\\u00e9 {{who}}" },
]

[[prompts.tests]]
name = "plain"
arguments.who = "who"

[[prompts.tests]]
name = "missing"
error = "'who'"

[[prompts.datasets]]
file = "assets/rows.csv"
expect.contains = "who"
"""
FILES = {
    "server.toml": SERVER,
    "review.toml": REVIEW,
    "body.txt": '\ufeffwho 😀\r\n{% for x in [1] %}{{ who }}{% endfor %}.\r\n{% include "outer" %}',
    "assets/rows.csv": "Who,other\nAnn,Bob\n",
    "note.prompt.md": "---\narguments:\n  - name: topic\n  - tone\n---\n{{ topic | upper }} {{ tone }}\n",
    "answers/shop/review/model.txt": "# promptc answers, format 1\n",
}


@pytest.fixture
def specs(tmp_path):
    write_files(tmp_path / "specs", FILES)
    assert promptc("test", tmp_path / "specs", "--update").status == 0
    return tmp_path / "specs"


def renamed(specs, *words):
    outcome = promptc("rename", specs, *words)
    assert outcome.status == 0, outcome.stderr
    tested = promptc("test", specs)
    assert tested.status == 0, tested.stdout + tested.stderr
    return {
        name: data.decode(errors="replace") for name, data in read_files(specs).items()
    }


def test_an_argument_is_renamed_everywhere_but_in_prose(specs):
    files = renamed(specs, "review:who", "the-sender")
    assert files["review.toml"] == (
        REVIEW.replace('name = "who"', 'name = "the-sender"')
        .replace('"who ==', '"the_sender ==')
        .replace("{{ who", "{{ the_sender")
        .replace("{{who", "{{the_sender")
        .replace('field = "who"', 'field = "the-sender"')
        .replace("arguments.who", "arguments.the-sender")
        .replace("\"'who'\"", "\"'the-sender'\"")
        .replace('.csv"\n', '.csv"\narguments = { the-sender = { column = "Who" } }\n')
    )
    for name in ("body.txt", "server.toml", "assets/rows.csv"):
        assert files[name] == FILES[name].replace("{{ who", "{{ the_sender")


@pytest.mark.parametrize(
    "mapping",
    [
        'arguments = { tone = "dry" }',
        'arguments.tone = "dry"',
        '[prompts.datasets.arguments]\ntone = "dry"',
        'arguments.who.column = "Who"',
        '[prompts.datasets.arguments.who]\ncolumn = "Who"',
    ],
)
def test_a_dataset_keeps_its_column(specs, mapping):
    write_files(specs, {"review.toml": f"{REVIEW}{mapping}\n"})
    text = renamed(specs, "review:who", "other")["review.toml"].partition(".csv")[2]
    assert re.search(r'other\W+column = "Who"', text)


def test_an_invented_value_changes_with_the_name(specs):
    files = renamed(specs, "note:topic", "subject")
    assert "<SUBJECT>" in files["snapshots/shop/note@1.0.0/default.golden"]


def test_a_shared_argument_is_renamed_for_all_its_prompts(specs):
    files = renamed(specs, "note:tone", "voice")
    assert not any("tone" in text for text in files.values())


@pytest.mark.parametrize(
    "merged", ["*a", "{ <<: *a }", "\n      <<: *a\n      tone: x"]
)
def test_an_argument_that_yaml_repeats(specs, merged):
    cases = (
        "tests:\n  - { name: a, arguments: &a { topic: hi } }\n"
        f"  - name: b\n    arguments: {merged}\narguments:"
    )
    text = FILES["note.prompt.md"].replace("arguments:", cases)
    promptc("test", write_files(specs, {"note.prompt.md": text}), "--update")
    files = renamed(specs, "note:topic", "theme")
    assert files["note.prompt.md"] == text.replace("topic", "theme")


def test_a_partial(specs):
    files = renamed(specs, "partial:sign", "sign.off")
    assert '"sign.off" = "Yours' in files["server.toml"]
    assert 'include "sign.off"' in files["server.toml"]


def test_a_prompt_takes_its_files_along(specs):
    renamed(specs, "note", "memo")
    files = renamed(specs, "review", "Audit")
    assert {"memo.prompt.md", "answers/shop/audit/model.txt"} < files.keys()
    assert not [p for p in specs.glob("**/*") if re.match("note|review($|@)", p.name)]


def test_a_golden_file_that_was_out_of_date_stays_so(specs):
    golden = specs / "snapshots/shop/review@1.0.0/plain.golden"
    golden.write_bytes(golden.read_bytes() + b"| more\n")
    assert promptc("rename", specs, "review", "audit").status == 0
    outcome = promptc("test", specs)
    assert outcome.status == 1 and "-| more" in outcome.stdout


def test_an_alias_keeps_callers_working(specs):
    call = ("render", specs, "note", "topic=x")
    before = promptc(*call).stdout
    renamed(specs, "note:topic", "subject", "--alias")
    renamed(specs, "note", "memo", "--alias")
    renamed(specs, "memo", "letter", "--alias")
    assert "is its alias" in promptc("rename", specs, "letter", "memo").stderr
    renamed(specs, "letter", "memo", "--alias")
    assert promptc(*call).stdout == before == "X warm\n"


OTHER = '[[prompts]]\nname = "b"\narguments = [{ name = "who" }]\ntemplate = "%s"'

# No case shows these.
TOOL = '[[tools]]\nname = "t"\ndescription = "T"\narguments = ["tone"]'
MODIFIER = """\
[[modifiers]]
only = ["no*", "b"]
when = "tone == 'cold'"
action = "append"
content = "!"
"""
PICKED = {"m.toml": MODIFIER, "nod.prompt.md": FILES["note.prompt.md"]}
PICKED["b.prompt.md"] = FILES["note.prompt.md"]


@pytest.mark.parametrize(
    "files, words, reason",
    [
        ({}, "review note", "already"),
        ({}, "review Note", "does not fit"),
        ({}, "review:who tone", "does not fit"),
        ({}, "review:who x", "already means something else"),
        ({}, "review:tone other", "another column"),
        ({}, "partial:sign outer", "does not fit"),
        ({}, "partial:sign s --alias", "needs no alias"),
        ({}, "review a/b", "is no name"),
        ({}, "reviw a", "review"),
        ({"b.toml": OTHER % "{% include 'sign' %}"}, "review:who a", "also means"),
        (
            {"b.toml": OTHER % "{% include 'si' ~ 'gn' %}"},
            "partial:sign a",
            "write the name out",
        ),
        ({"t.toml": TOOL}, "note:tone a", "'tools' shows the name"),
        ({"b.toml": OTHER % "x" + '\noutput = ["tone"]'}, "note:tone a", "'output' sh"),
        (PICKED, "note memo", "would lose the modifier"),
        (PICKED, "review notice", "would gain the modifier"),
        ({"b.toml": OTHER % "{{ oops }}"}, "review a", "oops"),
        ({"snapshots/shop/a@1.0.0/plain.golden": "x"}, "review a", "in the way"),
    ],
)
def test_a_refusal_changes_nothing(specs, files, words, reason):
    before = read_files(write_files(specs, files))
    outcome = promptc("rename", specs, *words.split())
    assert outcome.status and reason in outcome.stderr
    assert read_files(specs) == before


def test_a_write_that_fails_undoes_the_others(specs):
    before = read_files(write_files(specs, {"answers/shop/audit": "a file"}))
    assert promptc("rename", specs, "review", "audit").status == 1
    assert read_files(specs) == before


def texts(specs):
    """Those of the written cases, which no name may change."""
    goldens = (
        data.decode() for p, data in read_files(specs).items() if p.endswith(".golden")
    )
    bodies = (g.partition("\n\n")[2] for g in goldens if "\ncase: default" not in g)
    bodies = (re.sub(r"(?m)^(name: |uri: document:///)[\w.-]+$", "", b) for b in bodies)
    return sorted(body for body in bodies if not body.startswith("=== error"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "example", sorted(p.name for p in (REPOSITORY / "specs").iterdir())
)
def test_after_any_rename_every_case_renders_the_same(tmp_path, example):
    specs = shutil.copytree(REPOSITORY / "specs" / example, tmp_path / "specs")
    chance, before = random.Random(example), texts(specs)
    for number in range(int(os.getenv("RENAMES", "4"))):
        listed = json.loads(promptc("list", specs, "--json").stdout)
        names = [prompt["name"] for prompt in listed]
        names += [f"{p['name']}:{a['name']}" for p in listed for a in p["arguments"]]
        included = b"".join(read_files(specs).values())
        names += [
            f"partial:{n.decode()}"
            for n in re.findall(rb'include "([\w-]+)"', included)
        ]
        new = chance.choice(["n%d", "new-name%d", "New.%d", "%dth", "a_%d"]) % number
        alias = ["--alias"] * (chance.random() < 0.3)
        old = chance.choice(names)
        renamed(specs, old, new, *alias * (not old.startswith("partial:")))
        assert texts(specs) == before


def test_a_selector_follows_its_prompt_or_stops_the_rename(specs):
    modifier = (
        '[[modifiers]]\nonly = ["review", "no*"]\naction = "append"\ncontent = "!"\n'
    )
    write_files(specs, {"shared.toml": modifier, "nod.prompt.md": "Yes"})
    promptc("test", specs, "--update")
    assert '["audit", "no*"]' in renamed(specs, "review", "audit")["shared.toml"]
    assert "would lose" in promptc("rename", specs, "note", "memo").stderr


LIBRARY = {
    "house/library.toml": '[library]\nname = "house"\n[partials]\nhi = "Hi"\nbye = "Bye"',
    "house/joke.prompt.md": "Joke",
    "house/jest.prompt.md": "Jest",
    "house/poem.prompt.md": '{% include "bye" %}',
    "uses.toml": '[[libraries]]\npath = "house"\nprompts = ["j*"]',
    "hello.prompt.md": '{% include "house/hi" %}',
}


@pytest.mark.parametrize(
    "words, reason",
    [
        ("poem verse", None),
        ("partial:bye ciao", None),
        ("joke pun", "takes 'joke'"),
        ("poem jingle", "takes 'jingle'"),
        ("partial:hi hey", "house/hi"),
    ],
)
def test_a_library_beside_a_server_changes_only_unnoticed(specs, words, reason):
    assert promptc("test", write_files(specs, LIBRARY), "--update").status == 0
    before = read_files(specs)
    outcome = promptc("rename", specs / "house", *words.split())
    assert (read_files(specs) == before) == bool(reason) == bool(outcome.status)
    assert (reason or "") in outcome.stderr
    assert promptc("test", specs).status == 0


def test_a_document_is_relabelled_unless_answers_depend_on_that(specs):
    spec = (
        '[[prompts]]\nname = "b"\narguments = [{ name = "scan", type = "document" }]\n'
        'messages = [{ argument = "scan" }]\n[[prompts.tests]]\nname = "t"\n'
        'arguments.scan = "assets/a.pdf"\nexpect.contains = "x"\n'
    )
    write_files(specs, {"b.toml": spec, "assets/a.pdf": "%PDF-1.4\n%%EOF\n"})
    promptc("test", specs, "--update")
    assert (
        "bill.pdf"
        in renamed(specs, "b:scan", "bill")["snapshots/shop/b@1.0.0/t.golden"]
    )
    write_files(specs, {"answers/shop/b/model.txt": ""})
    assert "would not fit" in promptc("rename", specs, "b:bill", "scan").stderr


@pytest.mark.parametrize("options", [[], ["--alias"]])
def test_an_experiment_starts_anew_only_without_an_alias(tmp_path, options):
    variants = '[{ name = "a" }, { name = "b", template = "B" }]'
    spec = f'[[prompts]]\nname = "p"\ntemplate = "A"\nvariants = {variants}'
    write_files(tmp_path, {"specs/s.toml": spec})
    outcome = promptc("rename", "p", "q", *options, cwd=tmp_path)
    assert outcome.status == 0
    assert ("starts anew" in outcome.stderr) == (not options)
