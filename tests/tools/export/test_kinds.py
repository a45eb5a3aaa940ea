"""Rules and subagents, in each client's place."""

import json
import random

import pytest

from support import build, promptc, write_files

SPEC = """
partials = { tone = "Be brief." }

[server]
name = "team"

[[prompts]]
name = "style"
kind = "rule"
description = "House style"
paths = ["src/**/*.{py,pyi}", "*.md"]
template = '{% include "tone" %}'

[[prompts]]
name = "always"
kind = "rule"
template = '{% for word in ["a", "b"] %}{{ word | upper }}{% endfor %}'

[[prompts]]
name = "Code_Reader"
kind = "agent"
description = "Reads code"
front_matter = { tools = "Read, Grep", model = "haiku", permissionMode = "plan" }
written_for = "claude"
messages = [{ role = "system", text = 'You read. {% include "tone" %}' }]

[[prompts]]
name = "ask"
template = "Ask"
"""
AGENT = {"name": "code-reader", "description": "Reads code"}
READER = "You read. Be brief."


def test_claude_code(project):
    said = project.write(SPEC).export("claude", "plugin")
    assert project.markdown(".claude/rules/style.md") == (
        {"paths": ["src/**/*.{py,pyi}", "*.md"]},
        "Be brief.",
    )
    assert project.files(".claude/rules")["always.md"] == b"AB"
    keys = AGENT | {"tools": "Read, Grep", "model": "haiku"}
    own = keys | {"permissionMode": "plan"}
    assert project.markdown(".claude/agents/code-reader.md") == (own, READER)
    assert project.markdown("plugins/team/agents/code-reader.md") == (keys, READER)
    assert (
        "note[plugin]: Left out, as a rule has no place: style, always" in said.stderr
    )
    assert "left out: Code_Reader (permissionMode)" in said.stderr
    assert "plugins: 1 prompt and 1 subagent of team" in said.stdout


def test_copilot(project):
    project.write(SPEC).export("copilot")
    keys, body = project.markdown(".github/instructions/style.instructions.md")
    assert (keys["applyTo"], body) == ("src/**/*.py,src/**/*.pyi,*.md", "Be brief.")
    keys, _ = project.markdown(".github/instructions/always.instructions.md")
    assert keys["applyTo"] == "**"
    agent = project.markdown(".github/agents/code-reader.agent.md")
    assert agent == (AGENT | {"tools": ["Read", "Grep"]}, READER)


def test_cursor(project):
    project.write(SPEC).export("cursor")
    assert project.files(".cursor/rules")["style.mdc"] == (
        b"---\nglobs: src/**/*.py,src/**/*.pyi,*.md\ndescription: House style\n"
        b"alwaysApply: false\n---\n\nBe brief."
    )
    assert project.markdown(".cursor/rules/always.mdc")[0]["alwaysApply"] is True
    agent = project.markdown(".cursor/agents/code-reader.md")
    assert agent == (AGENT | {"readonly": True}, READER)
    assert project.markdown(".cursor/skills/ask/SKILL.md")[1] == "Ask"


def test_a_client_without_a_place_gets_a_note_and_no_file(project):
    said = project.write(SPEC).export("skills", "gemini")
    files = project.files(".agents") | project.files(".gemini")
    assert [path for path in files if ".promptc" not in path] == [
        "skills/ask/SKILL.md",
        "commands/ask.toml",
    ]
    assert "Left out, as a subagent has no place: Code_Reader" in said.stderr


@pytest.mark.slow
def test_no_server_offers_them_but_they_have_golden_files(tmp_path):
    package = build(tmp_path, SPEC)
    index = json.loads((package.project / "src/team/catalog.json").read_bytes())
    listing = json.loads((package.project / "src/team/listing.json").read_bytes())
    assert list(index["prompts"]) == [p["name"] for p in listing] == ["ask"]
    assert promptc("test", "--update", cwd=tmp_path).status == 0
    golden = tmp_path / "specs/snapshots/team/style@1.0.0/default.golden"
    assert "| Be brief." in golden.read_text()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('kind = "rule"\narguments = [{ name = "a" }]', "has no 'arguments'"),
        ('kind = "agent"\nvariants = [{ name = "a" }]', "has no 'variants'"),
        ('kind = "agent"\npaths = ["a"]', "'paths' applies only to a rule"),
        ('kind = "rule"\npaths = ["a\\nb"]', "is not a glob"),
        ('[[prompts]]\nname="p"\nversion="2.0.0"\nkind="rule"\ntemplate="B"', "kind"),
    ],
)
def test_what_a_fixed_text_cannot_have(project, keys, said):
    project.write(f'[[prompts]]\nname = "p"\ntemplate = "A"\n{keys}')
    assert said in project.export("claude", status=1).stderr


def test_a_rule_keeps_to_the_guards(project):
    project.write(SPEC + '[guards]\ndeny_output = ["brief"]')
    assert "invalid-value" in project.export("agents-md", status=1).stderr


def test_a_deprecated_skill_stays_and_says_so(project):
    project.write(SPEC + 'deprecated = "Use tell."').export("skills")
    keys, body = project.markdown(".agents/skills/ask/SKILL.md")
    assert (keys["description"], body) == ("(Deprecated: Use tell.) ask", "Ask")


def test_all_else_in_agents_md_is_kept_to_the_byte(project):
    chance, file = random.Random(27), project.root / "AGENTS.md"
    pieces = [b"# Mine", b"\n", b"\r\n", b"\xff", b" ", b"<!-- note -->", b"\r"]
    for _ in range(12):
        before, after = (b"".join(chance.choices(pieces, k=5)) for _ in "12")
        before = chance.choice([b"", b"\xef\xbb\xbf"]) + before
        file.write_bytes(before)
        project.write(SPEC).export("agents-md")
        first = file.read_bytes()
        assert first.startswith(before) and b"`*.md`:" in first and b"AB" in first
        file.write_bytes(first + after)
        project.export(options=["--check"])
        project.write(SPEC.replace("brief", "kind"))
        assert (
            "changed: AGENTS.md" in project.export(options=["--check"], status=1).stdout
        )
        project.export()
        now = file.read_bytes()
        assert now.startswith(before) and now.endswith(after)
        assert b"Be kind." in now and b"Be brief." not in now


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("Be brief", "Be long", "edited by hand"), ("promptc: end", "x", "damaged")],
)
def test_an_edited_section_is_not_overwritten(project, old, new, said):
    project.write(SPEC).export("agents-md")
    file = project.root / "AGENTS.md"
    file.write_text(edited := file.read_text().replace(old, new))
    assert said in project.export("agents-md", status=1).stderr
    assert file.read_text() == edited


def test_two_projects_each_have_a_section(project):
    write_files(project.root, {"other/s.toml": SPEC.replace("team", "other")})
    project.write(SPEC).export("agents-md")
    project.export("agents-md", path="other")
    project.export(options=["--check"])
    assert (project.root / "AGENTS.md").read_text().count("Be brief.") == 2
    project.export(options=["--prune"])
    assert (project.root / "AGENTS.md").read_text().count("Be brief.") == 1


def test_a_link_to_claude_md_stays_a_link(project):
    write_files(project.root, {"CLAUDE.md": "Mine\n"})
    (project.root / "AGENTS.md").symlink_to("CLAUDE.md")
    project.write(SPEC).export("agents-md")
    assert (project.root / "AGENTS.md").is_symlink()
    assert "Be brief." in (project.root / "CLAUDE.md").read_text()


def test_a_lost_limit_is_a_warning_and_comes_last(tmp_path):
    spec = """
        [[prompts]]
        name = "a"
        kind = "agent"
        category = "ops"
        template = "See [this](notes.md)."
        front_matter = { tools = "Bash, Read" }
    """
    write_files(tmp_path, {"specs/s.toml": spec})
    said = promptc("export", "--to=cursor", "--to=copilot", cwd=tmp_path).stderr
    assert said.splitlines()[-1].startswith("warning[cursor]: A limit on tools is lost")
    assert "a (notes.md)" in said and "category" not in said
