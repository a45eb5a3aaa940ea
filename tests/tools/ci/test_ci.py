"""`promptc ci`, in real git repositories."""

import json
import re
import shutil
import subprocess
import threading
from xml.etree import ElementTree

import pytest

from support import promptc, read_files, write_files
from tools.eval.mock_model import MockModel

pytestmark = pytest.mark.slow

SPEC = """
partials = { tone = "Be brief." }
server = { name = "team" }

[[prompts]]
name = "review"
template = 'Review. {% include "tone" %}'

[[prompts]]
name = "style"
kind = "rule"
template = '{% include "tone" %}'
"""


class Repository:
    def __init__(self, root):
        self.root = root
        self.git("init", "-q", "-b", "main")

    def git(self, *words):
        who = "-c", "user.name=t", "-c", "user.email=t@example.com"
        subprocess.run(["git", *who, *words], cwd=self.root, check=True)

    def save(self, spec, *commands):
        write_files(self.root, {"specs/server.toml": spec})
        for command in ("test --update", *commands):
            outcome = promptc(*command.split(), cwd=self.root)
            assert outcome.status == 0, outcome.stderr

    def commit(self, *options):
        self.git("add", "-A")
        self.git("commit", "-qm", "Change", "--allow-empty", *options)

    def ci(self, *options, status):
        outcome = promptc("ci", *options, cwd=self.root)
        assert outcome.status == status, outcome.stdout + outcome.stderr
        self.said = outcome.stdout
        rows = r"(?m)^(\w+)(?: --\w+)? +(passed|failed|not run|does not apply): "
        return dict(re.findall(rows, outcome.stdout))


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


def test_it_runs_from_another_folder_or_drive(tmp_path):
    specs = write_files(tmp_path / "specs", {"server.toml": SPEC})
    for command in ("test --update", "build"):
        assert promptc(*command.split(), cwd=tmp_path).status == 0
    assert re.search("build --check +passed", promptc("ci", specs).stdout)


def test_it_says_what_did_not_apply(repository):
    repository.save(SPEC)
    assert repository.ci(status=0) == {
        "check": "passed",
        "test": "passed",
        **dict.fromkeys(["build", "export", "eval", "diff"], "does not apply"),
    }
    write_files(repository.root, {"specs/server.toml": SPEC + "oops"})
    assert set(repository.ci(status=1).values()) == {"failed", "not run"}


@pytest.mark.parametrize(
    "command",
    [
        "build",
        "build --skills --out dist/servers",
        "build --library --out src/shop/prompts",
        "export --to claude --only style",
        "export --to agents-md --out app",
        "export --to mcpb --out dist",
    ],
)
def test_output_is_found_wherever_it_lies(repository, command):
    step = command.split()[0]
    repository.save(SPEC, command)
    assert repository.ci(status=0)[step] == "passed"
    repository.save(SPEC.replace("brief", "kind"))
    before = read_files(repository.root)
    assert repository.ci(status=1)[step] == "failed"
    assert read_files(repository.root) == before


def test_a_renamed_server_does_not_escape(repository):
    repository.save(SPEC, "build", "export --to claude")
    repository.save(SPEC.replace("team", "crew"))
    states = repository.ci(status=1)
    assert states["build"] == states["export"] == "failed"


def test_cases_without_answers_fail_unless_they_are_left_out(repository):
    case = '[[prompts.tests]]\nname = "a"\nexpect.contains = "x"\n[model]\nname = "m"'
    repository.save(SPEC + case)
    assert repository.ci(status=1)["eval"] == "failed"
    assert repository.ci("--no-eval", status=0)["eval"] == "does not apply"
    repository.ci("--no-eval", "--min-pass=0.5", status=2)
    (repository.root / "specs/answers").mkdir()
    assert repository.ci(status=1)["eval"] == "failed"


def test_a_change_and_its_rollback_go_through_by_a_trailer(repository):
    repository.commit()
    repository.save(SPEC, "export --to claude")
    assert repository.ci("--against=HEAD", status=0)["diff"] == "does not apply"
    assert repository.ci("--against=nowhere", status=2)["diff"] == "failed"
    repository.commit()
    repository.save(SPEC.replace("brief", "kind"), "export")
    assert repository.ci("--against=HEAD", status=1)["diff"] == "failed"
    repository.commit("--trailer=Promptc-Allow: partial:tone")
    assert repository.ci("--against=HEAD~", status=0)["diff"] == "passed"

    repository.git("revert", "--no-edit", "HEAD")
    repository.ci("--against=HEAD~", status=1)
    trailer = "--trailer=Promptc-Allow: partial:tone"
    repository.git("commit", "--amend", "--no-edit", trailer)
    states = repository.ci("--against=HEAD~", status=0)
    assert states["test"] == states["export"] == states["diff"] == "passed"


def test_specs_that_were_moved_are_not_taken_for_new_ones(repository):
    repository.save(SPEC)
    repository.commit()
    shutil.move(repository.root / "specs", repository.root / "prompts")
    assert repository.ci("prompts", "--against=HEAD", status=2)["diff"] == "failed"
    assert (
        repository.ci("prompts", "--against=HEAD:specs", status=0)["diff"] == "passed"
    )


def test_github_gets_annotations_and_no_command_from_a_spec(repository, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(repository.root / "summary"))
    repository.save(SPEC)
    repository.commit()
    changed = SPEC.replace("brief.", r"kind.\n::notice::hi\n```\n<b>")
    write_files(repository.root, {"specs/server.toml": changed})
    repository.ci("--against=HEAD", "--format=github", status=1)
    commands, token, rest = re.split(r"::stop-commands::(\w+)\n", repository.said)
    assert rest.endswith(f"\n::{token}::\n")
    found = [
        re.match("::error file=(.*?),.*title=(.*?)::", c) for c in commands.splitlines()
    ]
    assert [(m[1], m[2]) for m in found] == [
        ("specs/server.toml", code)
        for code in ("case-failed", "case-failed", "text-changed")
    ]
    summary = (repository.root / "summary").read_text("utf-8")
    assert summary.startswith("# Prompts: failed") and "`partial:tone`" in summary


def test_recorded_answers_are_scored_with_no_call(repository, monkeypatch):
    case = '[[prompts.tests]]\nname = "a"\nexpect.contains = "yes"\n[model]\nname = "m"'
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    with MockModel() as mock:
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        repository.save(SPEC + case, f"eval --base-url {mock.url}")
        mock.shutdown()
    repository.commit()
    assert repository.ci("--against=HEAD", status=0)["eval"] == "passed"
    repository.save(SPEC + case.replace("yes", "no"))
    assert repository.ci(status=1)["eval"] == "failed"


def test_a_library_and_a_shared_modifier_are_causes(repository):
    house = 'library = { name = "house", version = "1.0.0" }\npartials.tone = "Calm."'
    shared = """
        [[libraries]]
        path = "../house"
        [[modifiers]]
        action = "append"
        content = 'Also: {% include "house/tone" %}'
    """
    write_files(repository.root, {"house/library.toml": house})
    repository.save(SPEC + shared, "build")
    repository.commit()
    states = repository.ci("house", status=0)
    assert states["test"] == states["build"] == "does not apply"
    write_files(repository.root, {"house/library.toml": house.replace("Calm", "Warm")})
    repository.save(SPEC + shared.replace("Also", "And"), "build")
    causes = "--allow=partial:house/tone", "--allow=modifiers"
    for cause in causes:
        repository.ci("--against=HEAD", cause, status=1)
        assert "1 breaking change, 1 allowed." in repository.said
    repository.ci("--against=HEAD", *causes, status=0)


@pytest.mark.parametrize("folder", ["house", "specs/house"])
def test_a_library_is_checked_and_tested_with_its_user(repository, folder):
    house = """
        library = { name = "house" }
        prompts = [{ name = "taken", template = "A" }, { name = "rest", template = "B" }]
    """
    used = f'[[libraries]]\npath = "../{folder}"\nprompts = ["taken"]'
    write_files(repository.root, {f"{folder}/library.toml": house})
    repository.save(SPEC + used, "test --update specs " + folder, "build")
    repository.ci(status=0)
    assert repository.ci(folder, status=0)["build"] == "does not apply"
    write_files(repository.root, {f"{folder}/library.toml": house.replace("B", "C")})
    assert repository.ci(status=1)["test"] == "failed"
    assert f"promptc test --update specs {folder}`" in repository.said
    assert promptc("test", cwd=repository.root).status == int(folder != "house")
    broken = house.replace("B", "{{ typo }}")
    write_files(repository.root, {f"{folder}/library.toml": broken})
    assert repository.ci(status=1)["check"] == "failed"
    assert repository.said.count("error[") == 1


@pytest.mark.parametrize("command", ["export --to claude", "build --out dist"])
@pytest.mark.parametrize("loss", ["id", "manifest"])
def test_output_cannot_be_left_behind_unchecked(repository, command, loss):
    spec = SPEC.replace('"team"', '"team", id = "one"')
    repository.save(spec, command)
    repository.commit()
    if loss == "id":
        repository.save(spec.replace('"one"', '"two"'))
    else:
        repository.git("rm", "-q", "*/.promptc-*")
    assert repository.ci("--against=HEAD", status=1)[command.split()[0]] == "failed"
    assert "is still there" in repository.said
    repository.git("rm", "-rq", "--ignore-unmatch", ".claude", "dist")
    repository.ci("--against=HEAD", "--allow=export:claude", status=0)


def test_without_git_it_looks_beside_the_specs(repository):
    shutil.rmtree(repository.root / ".git")
    repository.save(SPEC, "export --to claude")
    repository.save(SPEC.replace("brief", "kind"))
    outcome = promptc("ci", ".", cwd=repository.root / "specs")
    assert outcome.status == 1 and "export --check  failed" in outcome.stdout


def test_a_section_cannot_be_left_behind_unchecked(repository):
    spec = SPEC.replace('"team"', '"team", id = "one"')
    repository.save(spec, "export --to agents-md")
    repository.commit()
    repository.save(spec.replace('"one"', '"two"'))
    assert repository.ci("--against=HEAD", status=1)["export"] == "failed"


def test_the_package_of_a_librarys_other_user_is_not_ours(repository):
    house = 'library.name = "house"\nprompts = [{ name = "taken", template = "A" }]'
    used = '\n[[libraries]]\npath = "../house"\nprompts = ["taken"]'
    other = 'server.name = "other"' + used
    write_files(repository.root, {"house/l.toml": house, "other/s.toml": other})
    repository.save(SPEC + used, "test --update house other", "build")
    assert repository.ci("other", status=0)["build"] == "does not apply"
    repository.save(SPEC.replace("team", "crew") + used)
    assert repository.ci(status=1)["build"] == "failed"


def test_the_report_has_the_errors_of_the_old_revision(repository):
    write_files(
        repository.root, {"specs/server.toml": SPEC.replace("template", "tempalte")}
    )
    repository.commit()
    repository.save(SPEC)
    assert repository.ci("--against", "HEAD", status=1)["diff"] == "failed"
    assert "unknown key 'tempalte'" in repository.said


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_section_without_its_marks_is_abandoned(repository, is_linked):
    file = repository.root / "AGENTS.md"
    if is_linked:
        write_files(repository.root, {"CLAUDE.md": "Ours\n"})
        file.symlink_to("CLAUDE.md")
    repository.save(SPEC, "export --to agents-md")
    repository.commit()
    file.write_text(re.sub("<!--.*", "", file.read_text()))
    assert repository.ci("--against=HEAD", status=1)["export"] == "failed"
    file.write_text("Ours\n")
    repository.ci("--against=HEAD", status=1)
    repository.ci("--against=HEAD", "--allow=export:agents-md", status=0)


@pytest.mark.parametrize("loss", ["tag", "selection", "folder"])
def test_a_prompt_cannot_leave_a_target_unnoticed(repository, loss):
    spec = SPEC.replace('name = "review"', 'name = "review"\ntags = ["ops"]')
    spec += 'tags = ["ops"]'
    repository.save(spec, "export --to claude --only tag:ops")
    repository.commit()
    if loss == "tag":
        repository.save(spec.replace("ops", "opps", 1), "export")
    elif loss == "selection":
        repository.save(spec, "export --only style")
    else:
        repository.git("rm", "-rq", ".claude")
    assert repository.ci("--against=HEAD", status=1)["diff"] == "failed"
    assert re.search(r"no longer exported to claude, in .*\(review", repository.said)
    assert "add `Promptc-Allow: export:claude` to a commit" in repository.said
    repository.commit("-mPromptc-Allow: export:claude", "-mCo-authored-by: A <a@b.c>")
    repository.ci("--against=HEAD~", status=0)


def test_a_renamed_prompt_has_not_left_its_target(repository):
    repository.save(SPEC, "export --to claude")
    repository.commit()
    repository.save(SPEC, "rename style manner --alias", "export")
    repository.ci("--against=HEAD", status=0)


def test_a_marketplace_must_still_lead_to_the_plugin(repository):
    repository.save(SPEC, "export --to plugin")
    file = repository.root / ".claude-plugin/marketplace.json"
    file.write_text(file.read_text().replace("promptc has", "we have"))
    repository.ci(status=0)
    file.write_text(file.read_text().replace("./plugins/team", "./elsewhere"))
    assert repository.ci(status=1)["export"] == "failed"
    assert '"source": "./plugins/team"' in repository.said


def test_a_file_that_is_put_into_an_exported_skill_fails(repository):
    repository.save(SPEC, "export --to claude")
    ignored = {".gitignore": "*.pyc", ".claude/skills/review/a.pyc": ""}
    write_files(repository.root, {".claude/skills/ours/SKILL.md": "Ours", **ignored})
    repository.ci(status=0)
    write_files(repository.root, {".claude/skills/review/extra.sh": "ls"})
    assert repository.ci(status=1)["export"] == "failed"


@pytest.mark.parametrize("old", ["HEAD", "HEAD:specs", "old/specs"])
def test_a_library_gets_its_own_diff_and_evals(repository, old):
    house = 'library.name = "house"\npartials = { used = "Calm", unused = "Idle" }\n'
    write_files(repository.root, {"house/library.toml": house})
    spec = SPEC.replace("Be brief.", "{% include 'house/used' %}")
    repository.save(spec + '[[libraries]]\npath = "../house"')
    for folder in ("specs", "house"):
        shutil.copytree(repository.root / folder, repository.root / "old" / folder)
    repository.commit()
    house = house.replace("Calm", "Warm").replace(', unused = "Idle"', "")
    write_files(repository.root, {"house/library.toml": house})
    promptc("test", "--update", cwd=repository.root)
    options = f"--against={old}", "--allow=partial:house/used"
    repository.ci(*options, status=1)
    assert re.search(
        "diff house +failed: 1 breaking change, 1 allowed", repository.said
    )
    repository.ci(*options, "--allow=partial:house/unused", status=0)
    case = '{ name = "a", expect = { contains = "x" } }'
    house += f'prompts = [{{ name = "p", template = "P", tests = [{case}] }}]'
    write_files(repository.root, {"house/library.toml": house})
    promptc("test", "--update", "house", cwd=repository.root)
    repository.ci(status=1)
    assert "run `promptc eval house`" in repository.said


def test_the_report_as_json_and_junit(repository):
    repository.save(SPEC)
    write_files(repository.root, {"specs/server.toml": SPEC.replace("Review", "Read")})
    repository.ci("--json", "--junit=report.xml", status=1)
    (step,) = (row for row in json.loads(repository.said) if row["state"] == "failed")
    alone = promptc("test", "--json", cwd=repository.root)
    assert step["findings"] == json.loads(alone.stdout) != []
    suite = ElementTree.parse(repository.root / "report.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == [*"614"]
