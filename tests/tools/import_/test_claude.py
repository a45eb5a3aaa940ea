import pytest


def test_a_command_becomes_a_spec_that_reads_well(run_import):
    command = (
        "---\ndescription: Fix an issue\nargument-hint: [number] [priority]\n"
        "model: haiku\n---\n\nFix $ARGUMENTS in ${{ github.repository }} now."
    )
    imported = run_import({"git/fix.md": command})
    assert (imported.specs / "prompts/fix.toml").read_text() == (
        "# Imported from git/fix.md\n"
        "\n"
        "[[prompts]]\n"
        'name = "fix"\n'
        'description = "Fix an issue"\n'
        'category = "git"\n'
        'front_matter = { argument-hint = "[number] [priority]", model = "haiku" }\n'
        'written_for = "claude"\n'
        "arguments = [\n"
        '  { name = "arguments", description = "[number] [priority]",'
        " required = false },\n"
        "]\n"
        "template = '''\n"
        'Fix {{ arguments | default("") }} in'
        " {% raw %}${{ github.repository }}{% endraw %} now.\n"
        "'''\n"
    )
    assert imported.render("fix", arguments="{{ 7 }}") == (
        "Fix {{ 7 }} in ${{ github.repository }} now."
    )
    assert imported.render("fix") == "Fix  in ${{ github.repository }} now."


def test_arguments_are_appended_to_a_body_without_a_placeholder(run_import):
    imported = run_import({"standup.md": "Write my notes.\n"})
    assert imported.render("standup") == "Write my notes.\n"
    assert imported.render("standup", arguments="short") == (
        "Write my notes.\n\n\nARGUMENTS: short"
    )


def test_numbers_are_converted_only_on_request(run_import):
    files = {"pay.md": r"Pay $1 to $2, not \$3, $1000 or $1st. $ARGUMENTS[4]"}
    plain = run_import(files)
    assert plain.render("pay", arg4="x") == "Pay $1 to $2, not $3, $1000 or $1st. x"
    assert "--positional makes them arguments (1)\n    pay.md: $1, $2\n" in plain.output
    positional = run_import(files, "--positional")
    assert positional.render("pay", arg1="5", arg2="Bo", arg4="x") == (
        "Pay 5 to Bo, not $3, $1000 or $1st. x"
    )


@pytest.mark.parametrize(
    "declaration",
    [
        "file file-type spare",
        "[file, file-type, spare]",
        "\n- file\n- file-type\n- spare",
    ],
)
def test_declared_names(run_import, declaration):
    body = r"$file $file-type $files $HOME $ARGUMENTS[1] \$file \\$file \$ARGUMENTS"
    imported = run_import({"c.md": f"---\narguments: {declaration}\n---\n{body}"})
    assert imported.render("c", **{"file": "a", "file-type": "b"}) == (
        r"a b $files $HOME b $file \\a $ARGUMENTS"
    )
    assert "does not use are left out (1)\n    c.md: spare" in imported.output


def test_declared_tables_keep_their_details(run_import):
    command = """---
arguments:
  - name: tone
    default: calm
  - name: topic
    description: What it is about
    required: true
---
$tone $topic"""
    imported = run_import({"c.md": command})
    assert imported.prompts["c"]["arguments"] == [
        {"name": "topic", "description": "What it is about"},
        {"name": "tone", "default": "calm"},
    ]
    assert imported.render("c", topic="tax") == "calm tax"


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Review: code, tests: all", "Review: code, tests: all"),
        ("[WIP] Review", "[WIP] Review"),
        ("[draft]", "[draft]"),
        ("'It's broken'", "It's broken"),
        ("*starred", "*starred"),
        (">\n  Folded over\n  two lines", "Folded over two lines"),
        ("2024-13-45", "2024-13-45"),
        ("no", "no"),
        (r'"\U7fffffff"', r"\U7fffffff"),
        pytest.param("[" * 3000, "[" * 3000, id="deep"),
    ],
)
def test_front_matter_need_not_be_valid_yaml(run_import, written, read):
    command = f"---\ntools: Bash(git:*), [\ndescription: {written}\n---\nBody"
    imported = run_import({"c.md": command})
    assert imported.prompts["c"]["description"] == read
    assert imported.render("c") == "Body"


@pytest.mark.parametrize(
    "text",
    ["---\nA rule, then prose.\n---\nMore", "---\ndescription: never closed\nBody"],
)
def test_what_is_not_front_matter_stays_in_the_body(run_import, text):
    assert run_import({"c.md": text}).render("c") == text


def test_a_file_saved_on_windows_gives_the_same_spec(run_import):
    text = "---\ndescription: Café\n---\nOne\n$ARGUMENTS\n"
    windows = "\ufeff" + text.replace("\n", "\r\n")
    assert run_import({"c.MD": windows}).prompts == run_import({"c.md": text}).prompts


def test_shell_blocks_and_includes_are_reported_and_never_run(run_import, tmp_path):
    body = f"!`touch {tmp_path}/ran` @docs/a.md me@example.com ${{CLAUDE_SKILL_DIR}}"
    imported = run_import({"c.md": body + "\n```\n@app.route\n```", "docs/a.txt": "no"})
    assert imported.render("c").startswith(body)
    assert not (tmp_path / "ran").exists()
    for line in ("c.md: !`touch", "c.md: @docs/a.md\n", "c.md: ${CLAUDE_SKILL_DIR}\n"):
        assert line in imported.output


def test_a_project_gives_its_commands_skills_and_subagents_only(run_import):
    others = [
        "README.md",
        "docs/guide.md",
        ".claude/commands/README.md",
        "ruff.toml",
    ]
    imported = run_import(
        {
            ".claude/commands/ops/security.md": "Scan",
            ".claude/agents/helper.md": "---\nname: helper\n---\nHelp",
            ".claude/skills/pdf/SKILL.md": "---\nname: PDF Tools\n---\nFill forms",
            ".claude/skills/pdf/reference.md": "text",
            **dict.fromkeys(others, "text"),
        }
    )
    assert list(imported.prompts) == ["helper", "pdf", "security"]
    assert imported.prompts["helper"]["kind"] == "agent"
    assert imported.prompts["pdf"]["title"] == "PDF Tools"
    assert imported.prompts["security"]["category"] == "ops"
    assert imported.prompts["pdf"]["files"] == ["reference.md"]
    assert "reference.md" not in imported.output
    for other in others:
        assert f"    {other}\n" in imported.output


def test_plain_files_in_examples_are_documentation(run_import):
    imported = run_import({"examples/tour.md": "# Tour", "examples/c.md": "$ARGUMENTS"})
    assert list(imported.prompts) == ["c"]
    assert "documentation (1)\n    examples/tour.md" in imported.output


@pytest.mark.parametrize(
    ("body", "description"),
    [
        ("# Audit **all** code\n\nMore.", "Audit all code"),
        ("## Context\n\nCheck it, e.g. twice. Then stop.", "Check it, e.g. twice."),
        ("```\n# comment\n```\nA wrapped\nline. Next.", "A wrapped line."),
        ("Explain $ARGUMENTS:\n- simply", "Explain [arguments]"),
        ("翻译这段话。然后总结。", "翻译这段话。"),
        ("word " * 100, "word " * 39 + "word…"),
        ("123", "c"),
    ],
)
def test_a_missing_description_comes_from_the_body(run_import, body, description):
    assert run_import({"c.md": body}).prompts["c"]["description"] == description


def test_no_name_in_a_commands_folder_hides_the_others(run_import):
    names = ["fix", "skill", "review", "commands/new"]
    files = {f".claude/commands/{name}.md": f"Do {name}" for name in names}
    for source in ("", ".claude/commands"):
        imported = run_import(files, source=source)
        assert set(imported.prompts) == {"fix", "skill", "review", "new"}
