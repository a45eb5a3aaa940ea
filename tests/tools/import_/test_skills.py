"""A skill's files and links. `tests/tools/export/test_round_trip.py` exports them again."""

import pytest

from support import promptc, read_files, write_files

SKILL = "---\nname: pdf\ndescription: Fill forms\n---\nRun scripts/fill.py.\n"


def imported(root, source, *options):
    outcome = promptc("import", source, "--out", "specs", *options, cwd=root)
    assert outcome.status == 0, outcome.stderr
    checked = promptc("check", "--strict", cwd=root)
    assert checked.status == 0, checked.stdout
    return outcome.stdout, read_files(root / "specs")


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


@pytest.mark.parametrize("source", [".", ".claude", ".claude/skills"])
@pytest.mark.parametrize("linked", [".claude/skills/pdf", ".claude/skills"])
def test_a_linked_skill_is_imported_once(tmp_path, source, linked):
    write_files(tmp_path / ".agents/skills/pdf", {"SKILL.md": SKILL, "a/b.json": "[]"})
    link(tmp_path / linked, tmp_path / linked.replace(".claude", ".agents"))
    _, files = imported(tmp_path, source)
    assert {f for f in files if not f.startswith("snapshots/")} == {
        "server.toml",
        "skills/pdf/pdf.toml",
        "skills/pdf/a/b.json",
    }


def test_no_link_leads_out_of_the_project_or_to_a_private_file(tmp_path):
    write_files(tmp_path / "elsewhere", {"SKILL.md": "SECRET", "key": "SECRET"})
    root = write_files(tmp_path / "project", {".env": "SECRET", "notes/a.md": "SECRET"})
    skill = root / ".claude/skills/pdf"
    write_files(skill, {"SKILL.md": SKILL, ".env": "SECRET", "real/a.txt": "A"})
    link(skill.parent / "other", tmp_path / "elsewhere")
    link(skill.parent / "notes", root / "notes")
    link(skill / "key", tmp_path / "elsewhere/key")
    link(skill / "settings", skill / ".env")
    link(skill / "real/circle", skill)
    link(skill / "alias", skill / "real")
    said, files = imported(root, ".claude/skills")
    assert not any(b"SECRET" in data for data in files.values())
    assert files["skills/pdf/alias/a.txt"] == b"A"
    for left_out in ("other", "notes", "pdf/key", "pdf/.env", "pdf/real/circle"):
        assert f"    {left_out}\n" in said


@pytest.mark.parametrize("spelling", ["toml", "json", "markdown"])
@pytest.mark.parametrize("name", ["pdf", "assets"])
def test_no_supporting_file_is_taken_for_a_spec_or_replaced(tmp_path, name, spelling):
    own = {f"{name}.{end}": "[" for end in ("toml", "json", "md", "prompt.md")}
    text = SKILL.replace("pdf", name) + "More.\n" * 20
    write_files(tmp_path / "skills" / name, {"SKILL.md": text, **own})
    _, files = imported(tmp_path, "skills", "--format", spelling)
    assert sum(data == b"[" for data in files.values()) == len(own)
    assert "More." in promptc("render", "specs", name, cwd=tmp_path).stdout


def test_one_file_comes_alone_and_says_so(tmp_path):
    write_files(tmp_path / "downloads", {"SKILL.md": SKILL, "tax.pdf": "SECRET"})
    said, files = imported(tmp_path, "downloads/SKILL.md")
    assert {f for f in files if not f.startswith("snapshots/")} == {
        "server.toml",
        "prompts/pdf.toml",
    }
    assert "to keep them, import its folder" in said


def test_a_supporting_file_that_looks_like_a_spec_costs_no_case(tmp_path):
    skill = {"a/SKILL.md": "---\nname: a\n---\nGo.", "a/package.json": '{"main": 1}'}
    write_files(tmp_path / ".claude/skills", skill)
    assert "export specs --to claude" in promptc("import", ".", cwd=tmp_path).stdout
    assert promptc("test", "--coverage", cwd=tmp_path).status == 0
