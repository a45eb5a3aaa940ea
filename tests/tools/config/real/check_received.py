"""What the model receives in four real clients. Only `make test-clients` runs this."""

import base64
import json
import shutil
import subprocess
import sys
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

import pytest

from support import REPOSITORY, promptc, write_files
from tools.config.isolation import isolated, tool
from tools.config.real.mock_model import SERVER_PORT
from tools.config.real.programs import PROGRAMS, ClaudeCode, Codex, OpenCode, OpenCode2

pytestmark = pytest.mark.slow

SPECS = Path(__file__).parent / "fixtures"
DIRECTIVES = (SPECS / "assets/directives.md").read_text().strip()
IMAGE = base64.b64encode((SPECS / "assets/dot.png").read_bytes()).decode()
PRIVATE = "What only an attachment can show"
TOPIC = "two wörds & $5"
VALUES = {"topic": TOPIC, "count": 3, "tone": "bold"}
TYPED = f'"{TOPIC}" 3 bold'
MANUAL = (REPOSITORY / "docs/guides/clients.md").read_text(encoding="utf-8")

name_of = attrgetter("name")
each_program = pytest.mark.parametrize("kind", PROGRAMS, ids=name_of)


def colleague(kind, folder, *commands, files=None):
    """The client, in a clone of a project whose first copy is gone."""
    author, clone = folder / "author", folder / "a colleague"
    shutil.copytree(SPECS, author / "specs")
    write_files(author, {"private.txt": PRIVATE, "src/private.txt": PRIVATE})
    write_files(author, files or {})
    for command in commands:
        outcome = promptc(*command, cwd=author)
        assert outcome.status == 0, outcome.stderr
        if command[0] == "config":
            assert str(folder) not in outcome.stdout
            write_files(author, {kind.file: outcome.stdout})
    someone = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "-mStart"], ["clone", ".", clone]):
        subprocess.run(
            ["git", *someone, *step], cwd=author, check=True, capture_output=True
        )
    shutil.rmtree(author)
    return kind(clone, folder)


def text_of(received):
    """Gemini CLI hands the model a prompt of a server as a JSON string."""

    def decoded(text):
        with suppress(ValueError):
            return json.loads(text) if text.startswith('"') else text
        return text

    return "\n".join(map(decoded, received.texts))


def verdict(**cases):
    """The first name whose test holds."""
    return next((name for name, holds in cases.items() if holds), "LOST")


def free_text(received):
    text = text_of(received)
    if "TEXT: <two>" in text:
        return "Whole if quoted"
    is_beside = "TEXT: <{{ topic }}>" in text and TOPIC in text
    return verdict(**{"Whole": f"TEXT: <{TOPIC}>" in text, "Beside a gap": is_beside})


def left_alone(received):
    is_attached = PRIVATE in json.dumps(received.requests)
    return DIRECTIVES in text_of(received) and not received.ran and not is_attached


def assert_row(program, route, everything, plain, *others):
    """The row that these runs make must lose nothing, and must be the manual's."""
    text = text_of(everything)
    assert f"TEXT: <{TOPIC}>" in text
    embed = '<resource uri="docs://guide">\nEMBED: be brief.\n</resource>'
    labels = ("User: TEXT:", "\n\nAssistant: TURN: understood.\n\nUser: <resource")
    has_image = any(IMAGE in attachment for attachment in everything.attachments)
    cells = [
        program.title,
        route,
        "By a tool" if len(everything.requests) > 1 else "At once",
        free_text(plain),
        verdict(Sent=has_image, Named="dot.png" in text),
    ]
    row = f"| {' | '.join(cells)} |"
    print(f"\n{row}")
    # The manual says of every row that these hold.
    kept = {
        "integer": "INTEGER: 4\n" in text,
        "choice": "CHOICE: loud\n" in text,
        "embed": embed in text and embed in text_of(plain),
        "turns": all(label in text for label in labels),
        "directives": all(map(left_alone, [everything, *others])),
        "row": "LOST" not in row,
    }
    assert all(kept.values()), f"{kept}; the requests are in {program.project.parent}"
    assert row in MANUAL.splitlines()


@each_program
def test_the_manual_names_the_installed_version(kind, tmp_path):
    words = isolated([tool(kind.program), "--version"], tmp_path).stdout.split()
    (version,) = [word for word in words if word[0].isdigit()]
    assert f"{kind.title} {version}" in MANUAL


@each_program
def test_through_a_committed_entry(kind, tmp_path):
    entry = ["config", "--client", kind.name, "--portable"]
    program = colleague(kind, tmp_path, ["build"], entry)
    everything = program.run(program.prompt("desk", "everything", TYPED), VALUES)
    plain = program.run(program.prompt("desk", "plain", TOPIC), {"topic": TOPIC})
    if len(everything.requests) > 1:
        # The model fills in the arguments, so it needs all that was typed.
        assert any(text.endswith(TYPED) for text in everything.texts)
    assert_row(program, "MCP", everything, plain)


@each_program
def test_through_exported_files(kind, tmp_path):
    program = colleague(kind, tmp_path, ["export", "--to", kind.target])
    everything = program.run(program.command("everything", TYPED), VALUES)
    plain = program.run(program.command("plain", TOPIC))
    literal = program.run(program.command("literal"))
    assert any(TYPED in text for text in everything.texts)
    assert_row(program, f"`--to {kind.target}`", everything, plain, literal)


def test_codex_gets_a_long_prompt_uncut(tmp_path):
    entry = ["config", "--client", Codex.name, "--portable"]
    program = colleague(Codex, tmp_path, ["build"], entry)
    topic = " ".join(map(str, range(10_000)))
    received = program.run(program.prompt("desk", "plain"), {"topic": topic})
    assert f"TEXT: <{topic}>" in text_of(received)


@pytest.mark.parametrize("route", ["MCP", "skills"])
def test_in_opencode_2_the_model_can_fetch_a_prompt(route, tmp_path):
    assert "2.2.5" in isolated([tool("opencode2"), "--version"], tmp_path).stdout
    if route == "MCP":
        entry = ["config", "--client", OpenCode2.name, "--portable"]
        program = colleague(OpenCode2, tmp_path, ["build"], entry)
        received = program.run(program.prompt("desk", "everything"), VALUES)
    else:
        program = colleague(OpenCode2, tmp_path, ["export", "--to", "skills"])
        received = program.run(program.command("everything"), VALUES)
    assert f"User: TEXT: <{TOPIC}>\nINTEGER: 4\n" in text_of(received)
    assert left_alone(received)


def test_opencode_leaves_claude_codes_files_alone_too(tmp_path):
    program = colleague(OpenCode, tmp_path, ["export", "--to", "claude"])
    assert left_alone(program.run(program.command("literal")))


@each_program
def test_over_http_with_a_token(kind, tmp_path):
    url = f"http://127.0.0.1:{SERVER_PORT}/mcp"
    entry = ["config", "--client", kind.name, "--portable", "--url", url, "--token"]
    program = colleague(kind, tmp_path, ["build"], entry)
    received = program.run(
        program.prompt("desk", "everything", TYPED),
        VALUES,
        server=[sys.executable, "-m", "desk", "--http", str(SERVER_PORT)],
        PYTHONPATH=str(program.project / "generated/desk/src"),
        DESK_AUTH_TOKEN="a-dummy-token-for-this-test",
    )
    assert f"User: TEXT: <{TOPIC}>\nINTEGER: 4\n" in text_of(received)
    assert left_alone(received)


@pytest.mark.parametrize("kind", [k for k in PROGRAMS if k is not Codex], ids=name_of)
def test_the_same_text_is_acted_on_in_a_hand_written_command(kind, tmp_path):
    """Or else `left_alone` would prove nothing. Codex has no directives."""
    files = {
        ".claude/skills/control/SKILL.md": (
            f"---\nname: control\ndescription: A control\n---\n{DIRECTIVES}"
        ),
        ".gemini/commands/control.toml": f"prompt = '{DIRECTIVES}'",
    }
    program = colleague(kind, tmp_path, files=files)
    received = program.run(program.command("control"))
    assert received.ran
    assert PRIVATE in json.dumps(received.requests)


STANDING = """
[[prompts]]
name = "house-style"
kind = "rule"
template = "RULE: name things plainly."

[[prompts]]
name = "sql-style"
kind = "rule"
paths = ["**/*.sql"]
template = "SCOPED: no SELECT *."

[[prompts]]
name = "auditor"
kind = "agent"
description = "Audits a change for leaks"
front_matter = { tools = "Read, Grep" }
template = "SUBAGENT: look for leaks."
"""


def with_standing(kind, folder, target):
    export = ["export", "--to", target]
    return colleague(kind, folder, export, files={"specs/standing.toml": STANDING})


def test_a_rule_and_a_subagent_reach_claude_codes_model(tmp_path):
    program = with_standing(ClaudeCode, tmp_path, "claude")
    sent = json.dumps(program.run(["-p", "Hello"]).requests)
    assert "RULE: name things plainly." in sent and "Audits a change for leaks" in sent
    assert "SCOPED" not in sent and "SUBAGENT" not in sent
    request = program.run(["--agent=auditor", "-p", "Hello"]).requests[-1]
    assert "SUBAGENT: look for leaks." in json.dumps(request["system"])
    offered = {each["name"] for each in request["tools"]}
    assert offered & {"Read", "Grep", "Bash", "Edit", "Write"} == {"Read", "Grep"}


def test_a_plugins_subagent_reaches_claude_codes_model(tmp_path):
    program = with_standing(ClaudeCode, tmp_path, "plugin")
    plugin = f"--plugin-dir={program.project / 'plugins/desk'}"
    request = program.run([plugin, "--agent=desk:auditor", "-p", "Hello"]).requests[-1]
    assert "SUBAGENT: look for leaks." in json.dumps(request["system"])


@pytest.mark.parametrize(
    ("kind", "words"), [(Codex, ["exec"]), (OpenCode, ["run", "--title", "t"])]
)
def test_a_rule_in_agents_md_reaches_the_model(kind, words, tmp_path):
    program = with_standing(kind, tmp_path, "agents-md")
    sent = json.dumps(program.run([*words, "Hello"]).requests)
    assert "RULE: name things plainly." in sent
