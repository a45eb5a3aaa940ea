import json
import os
import shutil
import sys
import tomllib
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from support import promptc, write_files

URL = "https://prompts.example/mcp"
UNCUT = {"tools": {"get_prompt": {"output_token_limit": 1_000_000}}}
SPEC = """
[server]
name = "help-desk"
page_size = 3

[[context]]
name = "region"
choices = ["eu", "us"]
default = "eu"

[[resources]]
name = "project"
uri_template = "project://{+path}"
root = true

[[prompts]]
name = "a_one"
arguments = [{ name = "text" }]
template = "{{ text }} {{ context.region }}"

[[prompts]]
name = "b_two"
arguments = [{ name = "x", type = "integer" }, { name = "y", type = "integer" }]
template = "{{ x + y }}"

[[prompts]]
name = "c_picture"
messages = [{ image = "assets/dot.png" }]

[[prompts]]
name = "d_last"
template = "Bye."
"""
SECOND = '[server]\nname = "second"\n[[prompts]]\nname = "hi"\ntemplate = "Hi."'


EXE = ".EXE" if os.name == "nt" else ""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    files = {
        "specs/server.toml": SPEC,
        "specs/assets/dot.png": b"\x89PNG\r\n\x1a\n",
        f"bin/uvx{EXE}": "",
        f"bin/help-desk{EXE}": "",
    }
    name = "Zoë 'quoted'" if os.name == "nt" else 'Zoë "quoted"'
    folder = write_files(tmp_path / name, files)
    for program in (folder / "bin").iterdir():
        program.chmod(0o755)
    monkeypatch.setenv("PATHEXT", EXE)
    monkeypatch.setenv("PATH", f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return folder


def config(folder, client, *options):
    outcome = promptc("config", "--client", client, *options, cwd=folder)
    assert outcome.status == 0, outcome.stderr
    parse = tomllib.loads if client == "codex" else json.loads
    return parse(outcome.stdout), outcome.stderr


@pytest.mark.parametrize(
    ("client", "section", "keys", "flags"),
    [
        ("claude-code", "mcpServers", {"type": "stdio"}, []),
        ("claude-desktop", "mcpServers", {}, []),
        ("vscode", "servers", {"type": "stdio"}, []),
        ("cursor", "mcpServers", {"type": "stdio"}, []),
        ("gemini-cli", "mcpServers", {}, ["--tools"]),
        (
            "codex",
            "mcp_servers",
            {"startup_timeout_sec": 60, "required": True, **UNCUT},
            [],
        ),
        ("antigravity", "mcpServers", {}, ["--tools"]),
        ("zed", "context_servers", {}, ["--tools"]),
    ],
)
def test_a_local_entry(folder, client, section, keys, flags):
    args = ["--from", str(folder / "generated/help_desk"), "help-desk", *flags]
    entry = {"command": str(folder / f"bin/uvx{EXE}"), "args": args, **keys}
    assert config(folder, client)[0] == {section: {"help-desk": entry}}


def bearer(token):
    return {"headers": {"Authorization": f"Bearer {token}"}}


PLAIN, PREFIXED = bearer("${HELP_DESK_AUTH_TOKEN}"), bearer(
    "${env:HELP_DESK_AUTH_TOKEN}"
)


@pytest.mark.parametrize(
    ("client", "entry", "token"),
    [
        ("claude-code", {"type": "http", "url": URL}, PLAIN),
        (
            "vscode",
            {"type": "http", "url": URL},
            bearer("${input:HELP_DESK_AUTH_TOKEN}"),
        ),
        (
            "opencode",
            {"type": "remote", "url": URL},
            bearer("{env:HELP_DESK_AUTH_TOKEN}"),
        ),
        ("cursor", {"url": URL}, PREFIXED),
        ("gemini-cli", {"httpUrl": URL}, PLAIN),
        (
            "codex",
            {"url": URL, **UNCUT},
            {"bearer_token_env_var": "HELP_DESK_AUTH_TOKEN"},
        ),
        ("antigravity", {"serverUrl": URL}, bearer("TOKEN")),
        ("zed", {"url": URL}, bearer("TOKEN")),
    ],
)
def test_a_remote_entry(folder, monkeypatch, client, entry, token):
    monkeypatch.setenv("HELP_DESK_AUTH_TOKEN", "never-to-be-printed")
    for flags, expected in (([], entry), (["--token"], entry | token)):
        section, *inputs = config(folder, client, "--url", URL, *flags)[0].values()
        assert section == {"help-desk": expected}
        assert bool(inputs) == (client == "vscode" and bool(flags))


def test_vs_code_asks_for_the_token(folder):
    (asked,) = config(folder, "vscode", "--url", URL, "--token")[0]["inputs"]
    assert asked.pop("description")
    assert asked == {
        "type": "promptString",
        "id": "HELP_DESK_AUTH_TOKEN",
        "password": True,
    }


def test_opencode_has_the_command_as_one_list(folder):
    command = [
        str(folder / f"bin/uvx{EXE}"),
        "--from",
        str(folder / "generated/help_desk"),
        "help-desk",
    ]
    entry = {"type": "local", "command": command}
    assert config(folder, "opencode")[0] == {"mcp": {"help-desk": entry}}


AT_TOP = ["git", "-c", "alias.at-top=!uvx", "at-top"]


def portable(folder, client, *options):
    (section,) = config(folder, client, "--portable", *options)[0].values()
    entry = section["help-desk"]
    return [entry["command"], *entry["args"]] if "args" in entry else entry["command"]


@pytest.mark.parametrize(
    ("client", "start", "top"),
    [
        *((client, AT_TOP, ".") for client in ("claude-code", "opencode", "codex")),
        *((client, ["uvx"], "${workspaceFolder}") for client in ("vscode", "cursor")),
    ],
)
def test_a_portable_entry_has_no_path_of_this_machine(folder, client, start, top):
    assert portable(folder, client, f"--root=project={folder}") == [
        *(*start, "--from", f"{top}/generated/help_desk"),
        *("help-desk", f"--root=project={top}"),
    ]
    assert portable(folder, client, "--installed") == ["help-desk"]


@pytest.mark.slow
@pytest.mark.anyio
async def test_a_portable_entry_starts_anywhere_in_a_moved_repository(folder, git):
    """The project is one folder of the repository, and its name needs quoting."""
    read = '[[prompts]]\nname = "read"\nmessages = [{ resource = "project://a.txt" }]'
    write_files(folder, {"specs/server.toml": SPEC + read, "my $notes/a.txt": "Here"})
    top = folder.parent / "top"
    git("init", "-q", str(top))
    project = Path(shutil.copytree(folder, top / "it's $here"))
    assert promptc("build", cwd=project).status == 0
    program, *arguments = portable(project, "claude-code", "--root=project=my $notes")
    moved = top.rename(top.with_name("moved"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    server = StdioServerParameters(
        command=program,
        args=arguments,
        cwd=moved / project.name / "specs",
        env={**os.environ, "PATH": path},
    )
    async with Client(server) as client:
        (message,) = (await client.get_prompt("read")).messages
    assert message.content.resource.text == "Here"


@pytest.mark.parametrize(
    ("client", "note"),
    [
        ("zed", "Zed hides prompts with more than 1 argument: b_two."),
        ("zed", "first page of 3, so it misses: d_last."),
        ("gemini-cli", "no image or audio from: c_picture."),
        ("codex", "Codex shows no prompts: a_one, b_two, c_picture, d_last."),
        ("claude-code", 'a value that is not "in quotes", in: a_one.'),
        ("codex", "The model can get those with the tool get_prompt."),
        ("vscode", "VS Code can show every prompt."),
        ("cursor", "is not built yet. Run `promptc build`."),
        ("cursor", "add --root project=DIR."),
    ],
)
def test_it_says_what_the_client_cannot_show(folder, client, note):
    assert note in config(folder, client)[1]


def test_a_document_is_no_image(folder):
    added = [
        f'[[prompts]]\nname = "{kind}"\narguments = [{{ name = "it", type = "{kind}" }}]'
        '\nmessages = [{ argument = "it" }]\n'
        for kind in ("document", "image")
    ]
    (folder / "specs/more.toml").write_text("".join(added))
    assert (
        "no image or audio from: c_picture, image." in config(folder, "gemini-cli")[1]
    )


def test_options_go_into_the_entry(folder):
    options = ("--installed", "--context=region=us", "--root=project=.", "--flatten")
    assert config(folder, "claude-desktop", *options)[0]["mcpServers"]["help-desk"] == {
        "command": str(folder / f"bin/help-desk{EXE}"),
        "args": ["--context=region=us", f"--root=project={folder}", "--flatten"],
    }
    document, _ = config(folder, "vscode", "--root=project=${workspaceFolder}")
    assert (
        "--root=project=${workspaceFolder}" in document["servers"]["help-desk"]["args"]
    )


def test_a_store_is_named_so_that_the_entry_starts_anywhere(folder):
    variants = '\nvariants = [{ name = "a" }, { name = "b" }]'
    write_files(folder, {"specs/second/server.toml": SECOND + variants})

    def arguments(store):
        servers = config(folder, "cursor", "--store", store)[0]["mcpServers"]
        assert len(servers["help-desk"]["args"]) == 3  # it has no variants
        return servers["second"]["args"]

    assert arguments("ab.db")[-1] == f"--store=sqlite:///{folder / 'ab.db'}"
    assert arguments("postgresql://ann@db/ab")[1].endswith("second[postgres]")
    shared = config(folder, "opencode", "--portable", "--store=ab.db")[0]["mcp"]
    assert shared["second"]["command"][-1] == "--store=sqlite:///./ab.db"
    for wrong in ("garbage", "postgresql://ann:s3cret@db/ab"):
        outcome = promptc("config", "--client=cursor", "--store", wrong, cwd=folder)
        assert (outcome.status, outcome.stdout) == (2, "")
        assert "s3cret" not in outcome.stderr


def test_several_servers(folder):
    write_files(folder, {"specs/second/server.toml": SECOND})
    assert set(config(folder, "vscode")[0]["servers"]) == {"help-desk", "second"}
    assert set(config(folder, "vscode", "--server=second")[0]["servers"]) == {"second"}
    assert promptc("config", "--client=zed", "--url", URL, cwd=folder).status == 2


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--client=emacs"], "claude-code"),
        (["--client=zed", "--context=region=mars"], "'region'"),
        (["--client=zed", "--context=region"], "takes NAME=VALUE"),
        (["--client=zed", "--root=projekt=."], "declares project"),
        (["--client=zed", "--root=project=nowhere"], "not a folder"),
        (["--client=zed", "--server=other"], "give --server with help-desk"),
        (["--client=zed", "--token"], "only with --url"),
        (["--client=zed", "--url=prompts.example"], "http or https URL"),
        (["--client=zed", "--url", URL, "--tools"], "where it runs"),
        (["--client=claude-desktop", "--url", URL], "Settings > Connectors"),
        (["--client=claude-desktop", "--portable"], "where the project is"),
        (["--client=zed", "--portable", "--url", URL, "--token"], "not be committed"),
        (["--client=codex", "--portable", "--root=project=/"], "would not have it"),
        (["--client=cursor", "--portable", "--out=../built"], "would not have it"),
        (["--client=codex", "--root=project=${workspaceFolder}"], "does not fill in"),
    ],
)
def test_a_wrong_call_prints_no_entry(folder, options, complaint):
    outcome = promptc("config", *options, cwd=folder)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert complaint in outcome.stderr


def test_save_writes_a_new_file_in_utf_8_and_replaces_none(folder):
    command = ["config", "--client", "cursor", "--server", "help-desk"]
    printed, file = promptc(*command, cwd=folder).stdout, folder / ".cursor/mcp.json"
    for _ in range(2):
        saved = promptc(*command, "--save", ".cursor/mcp.json", cwd=folder)
        assert (saved.status, saved.stdout) == (0, "")
        assert file.read_bytes() == printed.encode()
    file.write_bytes(b'{"mine": 1}')
    refused = promptc(*command, "--save", file, cwd=folder)
    assert refused.status == 1 and "paste the entry" in refused.stderr
    assert file.read_bytes() == b'{"mine": 1}'
