"""The keys `files` and `front_matter`."""

import json

import pytest

from promptc.check import skills
from support import promptc, write_files

FILES = {
    "refs/schema.json": "[]",
    "refs/deep/server.toml": "[server]",
    "refs/part.prompt.md": "{{ unknown }}",
    "refs/.env": "KEY=1",
    "refs/.keep": "",
    "refs/__pycache__/a.pyc": "",
}


def project(folder, keys, files=()):
    spec = f'[[prompts]]\nname = "p"\ntemplate = "Hi"\n{keys}'
    return write_files(folder / "specs", {"p.toml": spec, **dict(files)})


def test_a_folder_stands_for_its_visible_files_and_none_is_a_spec(tmp_path):
    keys = "files = ['refs', './refs/.keep', 'refs\\schema.json']"
    listed = promptc("list", project(tmp_path, keys, FILES), "--json")
    (prompt,) = json.loads(listed.stdout)
    assert sorted(prompt["files"]) == sorted(
        path for path in FILES if not path.endswith((".env", ".pyc"))
    )


def test_a_folder_may_not_hold_the_dataset_of_any_prompt(tmp_path):
    other = (
        "---\ndatasets: [{ file: ../refs/rows.csv, expect: { equals: a } }]\n---\nHi"
    )
    specs = project(tmp_path, "files = ['refs']", {"refs/rows.csv": "id\n1\n"})
    assert promptc("check", specs).status == 0
    write_files(specs, {"more/q.prompt.md": other})
    assert "'refs' holds the dataset 'refs/rows.csv'" in promptc("check", specs).stdout
    assert promptc("check", project(tmp_path, "files = ['refs/rows.csv']")).status == 0


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('files = ["ref"]', "did you mean 'refs'?"),
        ('files = ["../specs/refs"]', "is not below the folder of p.toml"),
        ('files = ["/refs"]', "is not below the folder of p.toml"),
        ('files = ["SKILL.md"]', "the prompt itself becomes SKILL.md"),
        ('files = ["cases"]', "the files 'cases/A' and 'cases/a' both become"),
        ('files = ["out"]', "error[outside-folder]"),
        ('files = ["circle"]', "is a link to a folder that holds it"),
        ('files = ["refs"]', "limited to 2 files"),
        ('front_matter = { name = "q" }', "error[misplaced-key]"),
        ("front_matter = { a = [inf] }", "JSON cannot hold inf"),
        ('written_for = "claud"', "claude"),
    ],
)
def test_a_mistake_is_named(tmp_path, monkeypatch, keys, said):
    monkeypatch.setattr(skills, "MAX_FILES", 2)
    names = ("SKILL.md", "refs/1", "refs/2", "refs/3", "cases/a", "cases/A", "circle/a")
    specs = project(tmp_path, keys, dict.fromkeys(names, ""))
    (specs / "out").symlink_to(write_files(tmp_path / "private", {"key": ""}))
    (specs / "circle/again").symlink_to(".")
    checked = promptc("check", specs)
    assert checked.status == 1 and said in checked.stdout, checked.stdout
