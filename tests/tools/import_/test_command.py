import os
from pathlib import Path

import pytest

from support import build, promptc, read_files, write_files


@pytest.mark.anyio
async def test_a_folder_of_commands_is_served_after_two_commands(run_import, tmp_path):
    long_body = '# Deploy\n\n"""\\d+\n${{ secrets.KEY }} {% if x %} $ARGUMENTS\n' * 20
    imported = run_import({"deploy.md": long_body, "hello.md": "Say hello."})
    async with build(tmp_path, imported.specs).client() as client:
        listed = (await client.list_prompts()).prompts
        result = await client.get_prompt("deploy", {"arguments": "now"})
    assert {p.name: p.description for p in listed} == {
        "deploy": "Deploy",
        "hello": "Say hello.",
    }
    assert result.messages[0].content.text == long_body.replace("$ARGUMENTS", "now")


def test_an_ambiguous_folder_needs_from(run_import):
    files = {"a.md": "x", "b.toml": 'prompt = "y"'}
    assert "ambiguous: it could be claude (a.md) or gemini (b.toml)" in (
        run_import(files, status=2).output
    )
    assert list(run_import(files, "--from", "gemini").prompts) == ["b"]


def test_a_readme_does_not_make_a_folder_ambiguous(run_import):
    imported = run_import({"README.md": "x", "a.prompt.md": "y"})
    assert "Imported 1 copilot prompt into" in imported.output


def test_a_single_file_is_read_whatever_its_name(run_import):
    files = {"notes.txt": "name,prompt\na,x"}
    assert "no prompt files of a known kind" in run_import(files, status=2).output
    assert run_import(files, "--from", "csv", source="notes.txt").render("a") == "x"


@pytest.mark.parametrize(
    ("options", "source", "message"),
    [
        ([], "absent", "absent does not exist"),
        (["--positional"], "", "--positional is for the kind claude"),
        (["--name-column", "a"], "", "for the kind csv"),
    ],
)
def test_wrong_calls(run_import, options, source, message):
    imported = run_import({"a.prompt.md": "x"}, *options, source=source, status=2)
    assert message in imported.outcome.stderr


@pytest.mark.parametrize("out", ["specs", "specs/server.toml"])
def test_nothing_is_overwritten(tmp_path, out):
    write_files(tmp_path, {"library/a.md": "x", "specs/server.toml": "mine"})
    before = read_files(tmp_path)
    outcome = promptc("import", "library", "--out", out, cwd=tmp_path)
    assert (outcome.status, read_files(tmp_path)) == (1, before)
    assert "so nothing was written" in outcome.stderr


def test_a_full_disk_leaves_no_specs(tmp_path, monkeypatch):
    write_files(tmp_path, {"library/a.md": "x", "specs/.gitkeep": ""})
    before, replace = read_files(tmp_path), os.replace

    def fail_at_the_last_file(draft, path):
        if Path(path).name == "server.toml":
            raise OSError(28, "No space left on device")
        replace(draft, path)

    monkeypatch.setattr(os, "replace", fail_at_the_last_file)
    outcome = promptc("import", "library", cwd=tmp_path)
    assert (outcome.status, read_files(tmp_path)) == (1, before)
    assert "No space left" in outcome.stderr


def test_a_dry_run_lists_everything_and_writes_nothing(run_import):
    files = {"a.md": "x", **{f"{n}.txt": "" for n in range(10, 22)}}
    assert "19.txt\n    and 2 more" in run_import(files).output
    dry = run_import(files, "--dry-run")
    assert "21.txt" in dry.output
    assert not dry.specs.exists()


def test_odd_entries_are_listed_and_not_followed(tmp_path):
    write_files(tmp_path, {"secret.md": "key", "l/a.md": "x", "l/e.md": "---\n---\n"})
    library = tmp_path / "l"
    (library / "alias.md").symlink_to("a.md")
    (library / "leak.md").symlink_to("../secret.md")
    (library / "cycle").symlink_to(".")
    (library / "self.md").symlink_to("self.md")
    (library / "._a.md").write_bytes(b"\xff")
    os.mkfifo(library / "pipe.md")
    outcome = promptc("import", library, cwd=tmp_path)
    assert outcome.status == 0
    assert list(read_files(tmp_path / "specs/prompts")) == ["a.toml", "alias.toml"]
    for name in ("leak.md", "cycle", "self.md", "._a.md", "pipe.md", "e.md"):
        assert f"    {name}\n" in outcome.stdout


def test_a_prompt_too_large_to_serve_is_refused(run_import):
    imported = run_import({"big/system.md": "x" * 5_000_001}, status=1)
    assert "big/system.md: not imported: the prompt is larger than 5 MB" in (
        imported.output
    )


def test_utf16_without_a_bom_is_reported(run_import):
    imported = run_import({"a.md": "Hello".encode("utf-16-le")})
    assert "NUL characters, as in a UTF-16 file (1)\n    a.md" in imported.output


@pytest.mark.parametrize(
    ("file_format", "spec"),
    [("toml", "a.toml"), ("json", "a.json"), ("markdown", "a.prompt.md")],
)
def test_every_format_serves_the_same_text(run_import, file_format, spec):
    bodies = {
        "a": "=== system\n{{ x }} $ARGUMENTS\n",
        "b": "\n" + "A line.\n" * 20 + "$ARGUMENTS",
        "c.prompt": "Long.\n" * 20 + "$ARGUMENTS",
    }
    table = "name,prompt\n" + "".join(
        f'{name},"{body.replace("$ARGUMENTS", "${v}")}"\n'
        for name, body in bodies.items()
    )
    imported = run_import({"t.csv": table}, "--format", file_format)
    assert (imported.specs / "prompts" / spec).exists()
    for name, body in bodies.items():
        assert imported.render(name, v="V") == body.replace("$ARGUMENTS", "V")


@pytest.mark.parametrize(
    ("kind", "file"),
    [
        ("cursor", ".cursor/rules/b.mdc"),
        ("cursor", ".cursor/agents/b.md"),
        ("copilot", ".github/instructions/b.instructions.md"),
        ("copilot", ".github/copilot-instructions.md"),
    ],
)
def test_another_clients_rules_are_not_passed_over(run_import, kind, file):
    result = run_import({".claude/commands/a.md": "A", file: "B"}, status=2)
    assert f"{kind} ({file})" in result.output


def test_front_matter_that_is_missing_or_not_opened(run_import):
    files = {"agents/NOTES.md": "# Notes", "commands/a.md": "name: a\n---\n# Plan\n"}
    result = run_import({f".claude/{name}": text for name, text in files.items()})
    assert {n: p["description"] for n, p in result.prompts.items()} == {"a": "Plan"}
    assert "no --- opens" in result.output and "no subagent" in result.output
