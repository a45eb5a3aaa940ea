"""`promptc init`."""

import pytest

from support import promptc, read_files, write_files


@pytest.mark.parametrize("file_format", ["toml", "json"])
def test_init_makes_a_project_that_passes(tmp_path, file_format):
    made = promptc("init", "new", "--name=team", "--format", file_format, cwd=tmp_path)
    assert made.status == 0
    project = tmp_path / "new"
    assert list(read_files(project)) == [
        "promptc.schema.json",
        f"specs/server.{file_format}",
        "specs/snapshots/team/code_review@1.0.0/division.golden",
    ]
    assert (
        "../promptc.schema.json"
        in (project / f"specs/server.{file_format}").read_text()
    )
    assert promptc("check", "--strict", cwd=project).status == 0
    assert promptc("test", "--coverage", cwd=project).status == 0


@pytest.mark.parametrize(
    "existing", ["promptc.schema.json", "specs/mine.json", "specs", "specs/snapshots"]
)
def test_init_writes_nothing_if_anything_is_in_its_way(tmp_path, existing):
    write_files(tmp_path, {existing: "Mine"})
    outcome = promptc("init", cwd=tmp_path)
    assert outcome.status == 1
    assert f"{existing} exists already" in outcome.stderr
    assert read_files(tmp_path) == {existing: b"Mine"}


@pytest.mark.parametrize("name", ["json", 'a"\nb', "", "\udcff"])
def test_init_refuses_a_name_that_would_not_build(tmp_path, name):
    outcome = promptc("init", "--name", name, cwd=tmp_path)
    assert (outcome.status, "--name" in outcome.stderr) == (2, True)
    assert read_files(tmp_path) == {}
