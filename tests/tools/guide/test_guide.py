"""The skill that leads to the guide. `tests/manual/` runs the page's examples."""

from support import promptc, read_files


def test_init_offers_the_skill_and_writes_it_when_asked(tmp_path):
    later, now = tmp_path / "later", tmp_path / "now"
    assert "promptc guide --skill" in promptc("init", later).stdout
    assert promptc("guide", "--skill", cwd=later).status == 0
    assert promptc("init", now, "--skill").status == 0
    for folder in (".agents", ".claude"):
        name = f"{folder}/skills/promptc/SKILL.md"
        assert b"`promptc guide`" in read_files(now)[name] == read_files(later)[name]
    assert promptc("guide", "--skill", cwd=now).status == 1
    assert promptc("check", "--strict", cwd=now).status == 0
