"""The old side is what the revision had, wherever git keeps it."""

import shutil

import pytest

from promptc.check.server import ServerChecker
from support import promptc, write_files

pytestmark = pytest.mark.slow

SERVER = '[server]\nname = "shop"\n[partials]\nhi = "Hello"\n'
LOCAL = ("-c", "protocol.file.allow=always")
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"


def prompt(name):
    return f'[[prompts]]\nname = "{name}"\ntemplate = \'{{% include "hi" %}}\'\n'


def commit(git, *where):
    git(*where, "add", "-A")
    git(*where, "commit", "-qm", "Change")


@pytest.fixture
def diff(tmp_path):
    return lambda *sides: promptc("diff", *sides, cwd=tmp_path / "app")


def with_submodule(git, tmp_path, at, files):
    """The repository app/, with those files in a submodule."""
    for name, own in (("library", files), ("app", {"README": ""})):
        write_files(tmp_path / name, own)
        git("-C", name, "init", "-q")
        commit(git, "-C", name)
    git("-C", "app", *LOCAL, "submodule", "-q", "add", "../library", at)
    if at != "specs":
        write_files(tmp_path, {"app/specs/server.toml": SERVER + prompt("own")})
    commit(git, "-C", "app")
    return tmp_path / "app" / at


@pytest.mark.parametrize("at", ["specs", "specs/library"])
@pytest.mark.parametrize("path", ["specs", "kept.toml"])
def test_a_prompt_that_a_submodule_lost_is_a_breaking_change(
    git, tmp_path, diff, at, path
):
    files = {
        "kept.toml": SERVER * (at == "specs") + prompt("kept"),
        "b.toml": prompt("b"),
    }
    inner = with_submodule(git, tmp_path, at, files)
    path = path if path == "specs" else f"{at}/{path}"
    assert diff("HEAD", path).stdout.startswith("No changes")
    (inner / "b.toml").unlink()
    commit(git, "-C", inner)
    outcome = diff("HEAD", path)
    assert (outcome.status, "prompt-removed" in outcome.stdout) == (1, True)


def test_a_removed_submodule_is_read_or_named(git, tmp_path, diff):
    with_submodule(git, tmp_path, "specs/library", {"b.toml": prompt("b")})
    git("-C", "app", "rm", "-q", "specs/library")
    assert "prompt-removed" in diff("HEAD").stdout
    shutil.rmtree(tmp_path / "app/.git/modules")
    for outcome in (
        diff("HEAD"),
        promptc("eval", "--against", "HEAD", cwd=tmp_path / "app"),
    ):
        assert outcome.status == 1
        assert "specs/library is a submodule at commit" in outcome.stderr


def test_a_submodule_that_is_not_checked_out_fails_the_check(git, tmp_path):
    with_submodule(git, tmp_path, "specs/library", {"b.toml": prompt("b")})
    git("clone", "-q", "app", "clone")
    outcome = promptc("check", cwd=tmp_path / "clone")
    assert (outcome.status, "submodule is not checked out" in outcome.stdout) == (
        1,
        True,
    )


def start(git, tmp_path, files):
    write_files(tmp_path / "app", files)
    git("-C", "app", "init", "-q")
    commit(git, "-C", "app")
    return tmp_path / "app"


@pytest.mark.parametrize("folder", ["specs", "prompts"])
@pytest.mark.parametrize("part", ["x/a.toml", "x", "x/new.toml", "server.toml"])
def test_a_part_is_compared_with_its_whole_server(git, tmp_path, diff, folder, part):
    files = {"server.toml": SERVER, "x/a.toml": prompt("a"), "y/b.toml": prompt("b")}
    app = start(git, tmp_path, {f"{folder}/{n}": text for n, text in files.items()})
    write_files(app / folder, {"x/new.toml": prompt("new")})
    (app / folder / "y/b.toml").unlink()
    outcome = diff("HEAD", f"{folder}/{part}")
    assert (outcome.status, outcome.stdout) == (1, diff("HEAD", folder).stdout)


def test_two_files_of_one_folder_are_compared_with_each_other(tmp_path, diff):
    plain = '[[prompts]]\nname = "{}"\ntemplate = "Hi"'.format
    write_files(tmp_path / "app", {"v1.toml": plain("a"), "v2.toml": plain("b")})
    assert "prompt-removed" in diff("v1.toml", "v2.toml").stdout


def test_a_link_is_followed_as_it_was(git, tmp_path, diff):
    app = start(
        git,
        tmp_path,
        {"v1/s.toml": SERVER + prompt("a"), "v2/s.toml": SERVER + prompt("b")},
    )
    (app / "specs").symlink_to("v1")
    commit(git, "-C", "app")
    assert diff("HEAD").status == 0
    (app / "specs").unlink()
    (app / "specs").symlink_to("v2")
    assert "prompt-removed" in diff("HEAD").stdout
    (app / "specs").unlink()
    (app / "specs").symlink_to(app / "v2")
    commit(git, "-C", "app")
    assert "leads out of the repository" in diff("HEAD").stderr


def test_a_pointer_of_git_lfs_is_not_taken_for_its_file(git, tmp_path, diff):
    app = start(git, tmp_path, {"specs/a.prompt.md": POINTER})
    write_files(app, {"specs/a.prompt.md": "Hi"})
    outcome = diff("HEAD")
    assert (outcome.status, "pointer of Git LFS" in outcome.stderr) == (1, True)


def from_a_file(name):
    return {
        f"specs/{name}.toml": f'[[prompts]]\nname = "{name}"\ntemplate_file = "{name}.txt"',
        f"specs/{name}.txt": 'Then {% include "house/bye" %}',
    }


def test_a_revision_costs_only_the_prompts_that_differ(
    git, tmp_path, diff, monkeypatch
):
    files = {
        "specs/server.toml": SERVER + '[[libraries]]\npath = "../house"\n',
        "house/library.toml": '[library]\nname = "house"\n[partials]\nbye = "Bye"\n',
    }
    write_files(tmp_path / "app", files | from_a_file("a") | from_a_file("b"))
    git("-C", "app", "init", "-q")
    commit(git, "-C", "app")
    checked, family = [], ServerChecker.family

    def noted(self, entries, *rest):
        checked.append(entries[0][0].path.stem)
        return family(self, entries, *rest)

    monkeypatch.setattr(ServerChecker, "family", noted)
    write_files(tmp_path / "app", {"specs/b.txt": "Now"})
    for expected in ("abb", "bb"):
        checked.clear()
        outcome = diff("HEAD")
        assert "text-changed" in outcome.stdout, outcome.stderr
        assert "".join(sorted(checked)) == expected
    commit(git, "-C", "app")
    assert diff("HEAD").stdout.startswith("No changes")
    library = files["house/library.toml"].replace("Bye", "Farewell")
    write_files(tmp_path / "app", {"house/library.toml": library})
    assert "text-changed" in diff("HEAD").stdout


def test_a_link_of_the_revision_does_not_lead_to_todays_file(git, tmp_path, diff):
    specs = write_files(tmp_path / "app", {"specs/now.txt": "Now"}) / "specs"
    (specs / "p.toml").write_text('[[prompts]]\nname = "p"\ntemplate_file = "p.txt"')
    (specs / "p.txt").symlink_to(specs / "now.txt")
    git("-C", "app", "init", "-q")
    commit(git, "-C", "app")
    outcome = diff("HEAD")
    assert (outcome.status, "outside-folder" in outcome.stderr) == (1, True)
