"""Libraries by path, and the modifiers that a server gives all its prompts."""

import os
from pathlib import Path

import anyio
import pytest

from promptc.workspace.pipeline import Workspace
from support import Package, promptc, write_files

HOUSE = {
    "house/library.toml": """
[library]
name = "house"
version = "1.2.0"
dependencies = ["tomli-w"]

[partials]
tone = "House tone."
signed = '{% include "tone" %} {{ "bye" | shout }}'
macros = '{% macro item(x) %}- {{ x }} {% include "tone" %}{% endmacro %}'
legal = '{% include "assets/legal.txt" %}'

[guards]
deny_input = ["house secret"]

[[arguments]]
name = "language"
default = "Python"

[[arguments]]
name = "job"
type = "object"
fields = ["language"]

[[tools]]
name = "lint"
description = "Lint some code"
arguments = ["language"]

[[filters]]
name = "shout"
function = "assets/filters.py:shout"

[[resources]]
name = "style"
uri = "house://style"
file = "assets/legal.txt"

[[modifiers]]
only = ["tag:python"]
action = "append"
content = "From the house."
""",
    "house/assets/filters.py": "def shout(text: str) -> str:\n    return text.upper()\n",
    "house/assets/legal.txt": "No warranty.",
    "house/review.toml": """
[[prompts]]
name = "review"
tags = ["python"]
category = "review"
arguments = [{ name = "code" }, "language"]
tools = ["lint"]
template = 'Review {{ code }} in {{ language }}. {% include "tone" %}'
tests = [{ name = "short", arguments = { code = "x" }, contains = "House tone" }]

[[prompts]]
name = "other"
template = "Other"
""",
}
TEAM = """
[server]
name = "team"

[[libraries]]
path = "../house"
prompts = ["tag:python"]

[partials]
tone = "Team tone."

[guards]
deny_input = ["team secret"]

[[arguments]]
name = "language"
default = "Go"

[[filters]]
name = "shout"
function = "assets/filters.py:shout"

[[modifiers]]
only = ["category:review"]
action = "append"
content = '{% include "tone" %}'

[[prompts]]
name = "signed"
template = '{% include "house/signed" %} {{ "a" | shout }} {{ "b" | house.shout }}'

[[prompts]]
name = "listed"
arguments = ["house/job"]
tools = ["house/lint"]
template = '{% from "house/macros" import item %}{{ item(job.language) }}'

[[prompts]]
name = "legal"
messages = [{ text = '{% include "house/legal" %}' }, { resource = "house://style" }]

[[prompts]]
name = "plain"
arguments = [{ name = "text" }]
template = "{{ text }}"
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "repo/.git").mkdir(parents=True)
    own = "def shout(text: str) -> str:\n    return text + '!'\n"
    files = {**HOUSE, "specs/server.toml": TEAM, "specs/assets/filters.py": own}
    monkeypatch.chdir(write_files(tmp_path / "repo", files))
    return tmp_path / "repo"


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def codes():
    return [found.code for found in Workspace(Path("specs")).analyse().diagnostics]


@pytest.mark.slow
def test_all_that_is_shared_resolves_inside_the_library(project):
    outcome = promptc("build")
    assert (outcome.status, outcome.stderr) == (0, "")
    package = Package(project / "generated/team")
    assert "tomli-w" in (package.project / "pyproject.toml").read_text()
    with package.imported() as team:
        assert set(team.PROMPTS) == {"signed", "listed", "legal", "plain", "review"}
        assert team.signed().text == "House tone. BYE a! B"
        assert team.listed(job={}).text == "- Python House tone."
        assert team.legal().text.count("No warranty.") == 2
        for result in (team.listed(job={}), team.review(code="x")):
            (tool,) = result.tools
            assert tool.name == "lint"
            assert tool.parameters["properties"]["language"]["default"] == "Python"
        expected = "Review x in Python. House tone.\n\nFrom the house.\n\nTeam tone."
        assert team.review(code="x").text == expected
        for secret in ("house secret", "team secret"):
            with pytest.raises(team.ArgumentError):
                team.review(code=secret)
        assert team.plain(text="house secret").text == "house secret"
    assert promptc("build", "--library", "--out", "own").status == 0
    assert promptc("export", "--to", "claude").status == 0


@pytest.mark.slow
@pytest.mark.parametrize("path", ["house", "house/review.toml", "specs", "."])
def test_each_is_checked_and_tested(project, path):
    assert promptc("check", "--strict", path).status == 0
    assert promptc("test", path, "--update").status == 0
    homes = {
        file.relative_to(project).parts[0] for file in project.rglob("short.golden")
    }
    assert homes == ({"house", "specs"} if path == "." else {path.split("/")[0]})
    edit(project / "house/library.toml", "House tone.", "House tone!")
    assert promptc("test", path).status == 1


def test_a_library_among_the_specs_is_no_server(project):
    (project / "house").rename(project / "specs/house")
    edit(project / "specs/server.toml", "../house", "house")
    assert [s.head.name for s in Workspace(Path("specs")).analyse().checked] == ["team"]
    edit(project / "specs/house/review.toml", '"Other"', '"{{ nothing }}"')
    assert codes() == ["unknown-name"]


def test_a_modifier_that_does_not_fit_names_a_prompt(project):
    edit(project / "specs/server.toml", 'only = ["category:review"]', 'when = "code"')
    (found,) = Workspace(Path("specs")).analyse().diagnostics
    assert found.code == "unknown-name" and "for the prompt 'signed'" in found.hint


def test_a_library_cannot_see_its_users_names(project):
    edit(project / "house/library.toml", 'tone = "House tone."', "")
    assert set(codes()) == {"unknown-partial"}


@pytest.mark.parametrize(
    ("file", "old", "new", "code"),
    [
        ("specs/server.toml", "../house", "../nowhere", "no-library"),
        ("specs/server.toml", "../house", "assets", "no-library"),
        ("specs/server.toml", "../house", "..", "no-library"),
        ("specs/server.toml", "../house", "../../outside", "outside-folder"),
        ("specs/server.toml", "../house", "/house", "outside-folder"),
        ("specs/server.toml", "../house", ".", "library-cycle"),
        ("specs/server.toml", 'path = "../house"', "", "missing-key"),
        ("specs/server.toml", 'path = "../house"', "path = 1", "wrong-type"),
        ("specs/server.toml", '"../house"', '"../house"\nrev = "v1"', "misplaced-key"),
        ("specs/server.toml", '"tag:python"', '"review", "tag:go"', "no-match"),
        ("specs/server.toml", '["category:review"]', '["other"]', "no-match"),
        ("specs/server.toml", '["category:review"]', "[]", "no-match"),
        ("specs/server.toml", '"append"', '"insert"\nposition = "end"', "unknown-slot"),
        ("specs/server.toml", '"plain"', '"review"\nversion = "2.0.0"', "duplicate"),
        (
            "specs/server.toml",
            '"house/legal"',
            '"../house/assets/legal.txt"',
            "outside-folder",
        ),
        (
            "house/library.toml",
            '"assets/legal.txt" %',
            '"../specs/assets/filters.py" %',
            "outside-folder",
        ),
        (
            "house/library.toml",
            "[partials]",
            '[[libraries]]\npath = "."\n[partials]',
            "library-cycle",
        ),
        ("house/library.toml", "[partials]", "[partials", "syntax"),
        ("house/review.toml", 'name = "other"', "name = ", "syntax"),
        (
            "house/library.toml",
            "[partials]",
            '[server]\nname = "both"\n[partials]',
            "conflicting-keys",
        ),
    ],
)
def test_one_mistake_gives_one_error(project, file, old, new, code):
    write_files(project.parent, {"outside/library.toml": 'library.name = "house"'})
    edit(project / file, old, new)
    assert codes() == [code]


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_link_does_not_lead_out_of_the_repository(project):
    (project / "house").rename(project.parent / "house")
    (project / "house").symlink_to("../house")
    assert codes() == ["outside-folder"]


def test_libraries_of_libraries(project):
    base = """
library.name = "base"
guards.deny_input = ["base secret"]
partials.word = "base"
prompts = [{ name = "deep", tags = ["python"], arguments = [{ name = "a" }], template = '{{ a }} {% include "word" %}' }]
"""
    use = '[[libraries]]\npath = "../{}"\nprompts = ["deep"]\n[partials]'
    write_files(project, {"base/library.toml": base, "twin/library.toml": base})
    edit(project / "house/library.toml", "[partials]", use.format("base"))
    edit(project / "specs/server.toml", "[partials]", use.format("twin"))
    assert (
        "x base\n\nFrom the house." in promptc("render", "specs", "deep", "a=x").stdout
    )
    for owner in ("base", "house", "team"):
        assert promptc("render", "specs", "deep", f"a={owner} secret").status == 1
    edit(project / "twin/library.toml", '= "base"\nprompts', '= "twin"\nprompts')
    assert codes() == ["library-versions"]


@pytest.mark.parametrize(
    ("file", "old", "new", "rebuilt"),
    [
        ("library.toml", "House tone.", "New tone.", {"signed", "listed", "review"}),
        ("library.toml", "1.2.0", "1.3.0", set()),
        ("library.toml", "house secret", "other secret", {"review"}),
        ("library.toml", "From the house", "By the house", {"review"}),
        ("library.toml", '"Python"', '"Rust"', {"listed", "review"}),
        ("library.toml", "Lint some", "Check some", {"listed", "review"}),
        ("assets/legal.txt", "No", "Some", {"legal"}),
        ("assets/filters.py", "upper", "lower", {"signed"}),
        ("review.toml", '"Other"', '"Another"', set()),
        ("review.toml", "Review {{", "Read {{", {"review"}),
    ],
)
def test_an_edit_rebuilds_only_the_prompts_that_use_it(
    project, file, old, new, rebuilt
):
    workspace, worked_on = Workspace(Path("specs")), set()

    def derive():
        worked_on.clear()
        (server,) = workspace.analyse().checked
        server.derive("noting", lambda family: worked_on.add(family.name))

    derive()
    edit(project / "house" / file, old, new)
    derive()
    assert worked_on == rebuilt


def test_references_lead_into_the_library(project):
    references = Workspace(Path("specs")).analyse().references
    found = {
        (r["kind"], r["name"], r["declaration"]["path"])
        for r in references
        if r["place"]["path"] == "specs/server.toml"
    }
    for kind, name in (
        ("partial", "house/signed"),
        ("argument", "job"),
        ("tool", "lint"),
        ("filter", "house.shout"),
    ):
        assert (kind, name, "house/library.toml") in found


def test_a_fix_leaves_the_library_alone(project):
    edit(project / "house/review.toml", "{{ language }}", "{{ langauge }}")
    assert promptc("check", "--fix").status == 1
    assert promptc("check", "--fix", "house").status == 0


@pytest.mark.slow
@pytest.mark.anyio
async def test_a_save_in_a_library_is_noticed(project):
    workspace, saved = Workspace(Path("specs")), str(project / "house/review.toml")
    with anyio.fail_after(30):
        async for paths in workspace.saves():
            if saved in paths:
                break
            workspace.analyse()
            edit(project / "house/review.toml", "Other", "Other!")
