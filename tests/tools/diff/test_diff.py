import json
import re
import tomllib
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from promptc.tools.diff.rules import BREAKING, SAFE
from support import promptc, write_files

FIXTURES = tomllib.loads(
    (Path(__file__).parent / "fixtures/changes.toml").read_text(encoding="utf-8")
)
HI = 'prompts = [{ name = "p", template = "Hi" }]'
BYE = 'prompts = [{ name = "p", template = "Bye" }]'


def files_of(fixture, index):
    spec = fixture.get(("before", "after")[index])
    if spec is None:
        arguments = fixture.get("arguments", ["", ""])[index]
        keys = fixture.get("prompt", ["", ""])[index]
        spec = f'[[prompts]]\nname = "p"\ntemplate = "Hi"\narguments = [{arguments}]\n{keys}'
    return {"spec.toml": spec} if isinstance(spec, str) else spec


def diff(folder, before, after, *options):
    write_files(folder / "old", before)
    write_files(folder / "new", after)
    return promptc("diff", "old", "new", *options, cwd=folder)


@pytest.mark.slow
@pytest.mark.parametrize("name", FIXTURES)
def test_each_change_is_found_and_classed(tmp_path, name):
    fixture = FIXTURES[name]
    outcome = diff(
        tmp_path, files_of(fixture, 0), files_of(fixture, 1), "--format=json"
    )
    assert outcome.stderr == ""
    found = json.loads(outcome.stdout)
    for verdict, rules in (("breaking", BREAKING), ("safe", SAFE)):
        expected = [c for c in fixture["changes"] if c.split()[0] in rules]
        actual = [f"{row['rule']} {row['subject']}" for row in found[verdict]]
        assert sorted(actual) == sorted(expected)
    assert outcome.status == (1 if found["breaking"] else 0)


def test_every_rule_has_a_fixture():
    # These need --release, a library or `ci`.
    elsewhere = {
        "server-version-too-low",
        "shared-added",
        "shared-removed",
        "export-removed",
    }
    tested = {change.split()[0] for f in FIXTURES.values() for change in f["changes"]}
    assert tested | elsewhere == {*BREAKING, *SAFE}


def test_text_separates_breaking_from_safe(tmp_path):
    after = BYE.replace("}]", '}, { name = "q", template = "Q" }]')
    outcome = diff(tmp_path, {"s.toml": HI}, {"s.toml": after})
    assert re.sub(r":1:\d+", ":1", outcome.stdout) == (
        "Breaking:\n"
        "  p@1.0.0: the body changed; put the new text in a new version"
        " [text-changed] new/s.toml:1\n"
        "    [-Hi-]{+Bye+}\n\n"
        "Safe:\n  q: the prompt is new [prompt-added]\n\n"
        "To accept what is meant, pass --allow 'p@1.0.0'\n"
        "1 breaking change, 1 safe.\n"
    )


@pytest.mark.parametrize(
    "name, status", [("text-changed", 0), ("p", 0), ("p@1.0.0", 0), ("q", 1)]
)
def test_allow_accepts_a_rule_or_a_prompt(tmp_path, name, status):
    outcome = diff(tmp_path, {"s.toml": HI}, {"s.toml": BYE}, "--allow", name)
    assert outcome.status == status
    assert outcome.stdout.startswith("Breaking:" if status else "Allowed:")


def test_markdown_keeps_values_as_text(tmp_path):
    spec = 'prompts = [{ name = "p", template = "{{ a }}", arguments = [%s] }]'
    before = spec % '{ name = "a", default = "x" }'
    after = spec % '{ name = "a", default = "<b>|[l](u)`" }'
    outcome = diff(tmp_path, {"s.toml": before}, {"s.toml": after}, "--format=markdown")
    html = MarkdownIt().enable("table").render(outcome.stdout)
    assert "to '&lt;b&gt;|[l](u)`'</td>\n<td><code>default-changed</code>" in html


@pytest.fixture
def repository(tmp_path, git):
    spec = 'prompts = [{ name = "p", template_file = "assets/p.md" }]'
    write_files(tmp_path, {"app/specs/s.toml": spec, "app/specs/assets/p.md": "Hi\n"})
    # `git archive` would leave these out.
    write_files(tmp_path, {".gitattributes": "*.md export-ignore eol=crlf\n"})
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "First")
    return tmp_path


@pytest.mark.parametrize(
    "folder, sides",
    [
        (".", ["HEAD", "app/specs/"]),
        (".", ["HEAD", "app/specs/s.toml"]),
        ("app", ["HEAD"]),
        ("app/specs", ["HEAD", "."]),
        ("app/specs/assets", ["HEAD", ".."]),
    ],
)
def test_a_revision_is_compared_with_the_working_tree(repository, git, folder, sides):
    assert promptc("diff", *sides, cwd=repository / folder).stdout == "No changes.\n"
    write_files(repository, {"app/specs/assets/p.md": "Bye\n"})
    git("add", ".")
    outcome = promptc("diff", *sides, cwd=repository / folder)
    assert (outcome.status, "[text-changed]" in outcome.stdout) == (1, True)
    assert git("status", "--short") == "M  app/specs/assets/p.md\n"


def test_a_revision_is_found_from_inside_a_git_hook(repository, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(repository / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(repository / ".git/index"))
    write_files(repository, {"app/specs/assets/p.md": "Bye\n"})
    outcome = promptc("diff", "HEAD", "app/specs/s.toml", cwd=repository)
    assert "[text-changed]" in outcome.stdout


def test_moved_specs_and_two_revisions(repository, git):
    git("mv", "app/specs", "specs")
    git("commit", "-qm", "Move")
    lost = promptc("diff", "HEAD~1", "specs", cwd=repository)
    assert (lost.status, "name them as HEAD~1:PATH" in lost.stderr) == (2, True)
    for new in ("specs", "HEAD:specs"):
        outcome = promptc("diff", "HEAD~1:app/specs", new, cwd=repository)
        assert outcome.stdout == "No changes.\n"


def test_errors_at_a_revision_name_the_repository_s_file(repository, git):
    write_files(repository, {"app/specs/s.toml": "prompts = 1"})
    git("commit", "-qam", "Break")
    write_files(repository, {"app/specs/s.toml": HI})
    outcome = promptc("diff", "HEAD", "app/specs", cwd=repository)
    assert outcome.status == 1
    assert outcome.stderr.startswith("app/specs/s.toml:1:")
    assert "app/specs at HEAD has 1 error" in outcome.stderr.replace("\\", "/")


@pytest.mark.parametrize(
    "sides", [["nope", "app/specs"], ["HEAD", "app/spces"], ["", "app/specs"]]
)
def test_an_unknown_side_is_a_wrong_call(repository, sides):
    outcome = promptc("diff", *sides, cwd=repository)
    assert outcome.status == 2
    assert "is neither a path nor a git revision" in outcome.stderr


def test_a_revision_outside_a_repository(tmp_path, git):
    write_files(tmp_path, {"specs/s.toml": HI})
    outcome = promptc("diff", "HEAD", "specs", cwd=tmp_path)
    assert outcome.status == 2
    assert "HEAD is neither a path nor a git revision (git: " in outcome.stderr
