"""Changes that are told by their cause, permissions, and `--release`."""

import json
import random

import pytest

from support import promptc, write_files

SHARED = """
partials = { tone = "Be brief.", sign = "Bye" }
arguments = [{ name = "lang", choices = ["py", "go"] }]
guards = { max_input_length = 90 }
server = { name = "team", version = "1.2.3" }
"""
PROMPT = """
[[prompts]]
name = "p%d"
arguments = ["lang"]
template = 'Own %d {{ lang }}. {%% include "tone" %%} {%% include "sign" %%}'
"""
SPEC = SHARED + "".join(PROMPT % (n, n) for n in range(12))


def diff(folder, after, *options, before=SPEC):
    for side, spec in (("old", before), ("new", after)):
        write_files(folder / side, {"s.toml": spec} if isinstance(spec, str) else spec)
    return promptc("diff", "old", "new", *options, cwd=folder)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("brief", "kind", "partial:tone"),
        (', "go"', "", "argument:lang"),
        ("= 90", "= 80", "guards"),
    ],
)
def test_a_shared_change_is_told_once(tmp_path, old, new, cause):
    outcome = diff(tmp_path, after := SPEC.replace(old, new))
    assert outcome.status == 1 and outcome.stdout.endswith("\n1 breaking change.\n")
    assert "in 12 prompts (p0@1.0.0, " in outcome.stdout
    assert f"pass --allow '{cause}'" in outcome.stdout
    assert diff(tmp_path, after, "--allow", cause).status == 0
    (row,) = json.loads(diff(tmp_path, after, "--json").stdout)["breaking"]
    assert (row["subject"], len(row["reaches"])) == (cause, 12)


@pytest.mark.slow
def test_a_cause_accepts_nothing_but_itself(tmp_path):
    chance = random.Random(27)
    edits = {
        "partial:tone": "brief",
        "partial:sign": "Bye",
        "p3": "Own 3",
        "p7": "Own 7",
    }
    for _ in range(30):
        made = {name for name in edits if chance.random() < 0.5}
        allowed = {name for name in edits if chance.random() < 0.6}
        after = SPEC
        for name in made:
            after = after.replace(edits[name], "other")
        outcome = diff(tmp_path, after, *(f"--allow={name}" for name in allowed))
        assert outcome.status == int(not made <= allowed), (made, allowed)


def skill(tools="Read", script="ls", version="1.0.0"):
    spec = f"""
        [[prompts]]
        name = "p"
        version = "{version}"
        template = "Hi"
        files = ["run.sh"]
        front_matter = {{ allowed-tools = "{tools}", hooks.Stop = "{tools}" }}
    """
    return {"s.toml": spec, "run.sh": script}


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_permissions_are_shown_word_for_word(tmp_path, form):
    old = "".join(f"{'echo fine; ' * 20}old{n}\n" for n in range(30))
    new = old.replace("old", "new") + "x" * 900 + "hidden" + "x" * 900
    after, before = skill("Read Bash", new), skill(script=old)
    outcome = diff(tmp_path, after, f"--format={form}", before=before)
    assert outcome.status == 1 and "permissions-changed" in outcome.stdout
    assert outcome.stdout.count("Bash") == 2 and "hidden" in outcome.stdout
    assert all(f"new{n}" in outcome.stdout for n in range(30))


def test_a_new_version_shows_its_permissions(tmp_path):
    after = skill("Read Bash", version="2.0.0")
    after["s.toml"] += skill()["s.toml"]
    outcome = diff(tmp_path, after, before=skill())
    assert outcome.status == 1
    assert outcome.stdout.count("allowed-tools: Read{+ Bash+}") == 1
    for name, status in (("p", 1), ("p@2.0.0", 1), ("permissions:p", 0)):
        assert diff(tmp_path, after, "--allow", name, before=skill()).status == status
    after["s.toml"] = after["s.toml"].replace("2.0.0", "2.0.0-rc.1")
    outcome = diff(tmp_path, after, before=skill())
    assert outcome.status == 0 and "allowed-tools: Read{+ Bash+}" in outcome.stdout


def test_a_filter_is_shown_as_it_is_written(tmp_path):
    after = SPEC.replace("{{ lang }}", "{{ lang | length }}")
    assert "lang {+| length +}" in diff(tmp_path, after).stdout


def test_the_test_command_shows_permissions_in_a_file_of_their_own(tmp_path):
    write_files(tmp_path / "specs", skill())
    assert "+| Read" in promptc("test", cwd=tmp_path).stdout
    promptc("test", "--update", cwd=tmp_path)
    assert promptc("test", cwd=tmp_path).status == 0
    write_files(tmp_path / "specs", skill("Bash", "rm x"))
    outcome = promptc("test", cwd=tmp_path)
    assert outcome.status == 1 and "1 passed, 1 failed" in outcome.stdout
    for line in ("-| Read", "+| Bash", '+|   "Stop": "Bash"', "-| ls", "+| rm x"):
        assert line in outcome.stdout


@pytest.mark.parametrize(
    ("start", "old", "new", "too_low", "enough"),
    [
        ("1.2.3", "brief", "kind", "1.9.0", "2.0.0"),
        ("1.2.3", '"go"', '"go", "c"', "1.2.4", "1.3.0"),
        ("1.2.3", '"p1"', '"p1"\ntitle = "T"', "1.2.3", "1.2.4"),
        ("0.2.3", "brief", "kind", "0.2.9", "0.3.0"),
        ("0.2.3", '"go"', '"go", "c"', "0.2.3", "0.2.4"),
    ],
)
def test_a_release_needs_its_version(tmp_path, start, old, new, too_low, enough):
    before = SPEC.replace("1.2.3", start)
    options = "--release", "--allow=partial:tone"
    assert diff(tmp_path, before, *options, before=before).status == 0
    for version, status in ((too_low, 1), (enough, 0)):
        after = SPEC.replace("1.2.3", version).replace(old, new)
        outcome = diff(tmp_path, after, *options, before=before)
        assert outcome.status == status
        assert (f"needs version {enough}" in outcome.stdout) == bool(status)


def test_a_shared_model_is_told_once(tmp_path):
    before, after = (f'model.name = "{name}"\n{SPEC}' for name in "ab")
    (row,) = json.loads(diff(tmp_path, after, "--json", before=before).stdout)["safe"]
    assert (row["subject"], len(row["reaches"])) == ("model", 12)


def test_a_librarys_guards_are_a_cause(tmp_path):
    house = SPEC.replace("server = ", "library = ").replace("team", "house")
    server = 'server.name = "s"\nlibraries = [{ path = "house", prompts = ["*"] }]'
    before, after = (
        {"s.toml": server, "house/library.toml": text}
        for text in (house, house.replace("= 90", "= 80"))
    )
    assert "in 12 prompts" in diff(tmp_path, after, before=before).stdout
    assert diff(tmp_path, after, "--allow=guards", before=before).status == 0


HOUSE = {
    "l.toml": """
        library = { name = "house", version = "1.0.0" }
        partials.legal = "No advice."
        partials.outer = '{% include "inner.txt" %} {{ file("plain.txt") }}'
        arguments = [{ name = "lang", choices = ["py", "go"] }]
        tools = [{ name = "find", description = "Finds", arguments = [{ name = "q" }] }]
        filters = [{ name = "loud", function = "f.py:loud" }]
    """,
    "inner.txt": "Inner",
    "plain.txt": "Plain",
    "f.py": "def loud(text: str) -> str:\n    return text.upper()\n",
}


@pytest.mark.parametrize(
    ("old", "new", "subject", "rule"),
    [
        ('partials.legal = "No advice."', "", "partial:legal", "shared-removed"),
        ("No advice", "Advice", "partial:legal", "text-changed"),
        ("Inner", "Other", "partial:outer", "text-changed"),
        ("Plain", "Other", "partial:outer", "text-changed"),
        (', "go"', "", "argument:lang", "choices-narrowed"),
        ("Finds", "Seeks", "tool:find", "text-changed"),
        ("upper", "lower", "filter:loud", "text-changed"),
    ],
)
def test_what_a_library_offers_counts_without_a_user(tmp_path, old, new, subject, rule):
    after = {name: text.replace(old, new) for name, text in HOUSE.items()}
    (row,) = json.loads(diff(tmp_path, after, "--json", before=HOUSE).stdout)[
        "breaking"
    ]
    assert (row["subject"], row["rule"]) == (subject, rule)
    assert diff(tmp_path, after, f"--allow={subject}", before=HOUSE).status == 0
    assert (
        "needs version 2.0.0" in diff(tmp_path, after, "--release", before=HOUSE).stdout
    )


def test_a_library_tells_a_change_once_and_an_addition_as_safe(tmp_path):
    before = SPEC.replace("server = ", "library = ")
    after = before.replace('"Be brief."', '"Be kind.", new = "New"')
    found = json.loads(diff(tmp_path, after, "--json", before=before).stdout)
    assert [(row["subject"], row["line"]) for row in found["breaking"]] == [
        ("partial:tone", 2)
    ]
    assert [row["rule"] for row in found["safe"]] == ["shared-added"]


def test_a_shared_tool_is_a_cause_but_not_of_a_prompts_own_words(tmp_path):
    tool = 'tools = [{ name = "find", description = "Finds", arguments = [{ name = "q" }] }]'
    before = tool + SPEC.replace('["lang"]', '["lang"]\ntools = ["find"]')
    after = before.replace('"q"', '"query"')
    rows = json.loads(diff(tmp_path, after, "--json", before=before).stdout)["breaking"]
    assert {(row["subject"], len(row["reaches"])) for row in rows} == {
        ("tool:find", 12)
    }
    assert diff(tmp_path, after, "--allow=tool:find", before=before).status == 0
    after = after.replace('["find"]', '[{ name = "find", description = "Mine" }]', 1)
    assert diff(tmp_path, after, "--allow=tool:find", before=before).status == 1


def test_a_name_that_allows_nothing_is_told(tmp_path):
    after = SPEC.replace("brief", "kind").replace("Own 3", "Mine")
    outcome = diff(tmp_path, after, "--allow=partial:tome, p3")
    assert "no breaking change has this name: partial:tome\n" in outcome.stdout
    assert diff(tmp_path, after, "--format=github").stdout.count("::error ") == 2
