"""The official client under OpenCode's name. `make test-clients` runs the real one."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, MCPError
from mcp.server import MCPServer

from promptc.runtime.core.feature import Call
from promptc.runtime.core.options import Options
from promptc.runtime.exports import Prompts
from promptc.runtime.protocol.handover import instruction
from promptc.runtime.protocol.server import Server
from promptc.runtime.testing.replay import in_memory as transport
from promptc.workspace.loading import load
from promptc.workspace.pipeline import analyse
from runtime.protocol.test_clients import both_eras, named, texts
from support import write_files

pytestmark = pytest.mark.anyio
OPENCODE = named("opencode")
DIRECTIVES = ["$5.00", "$ARGUMENTS", "!`date`", "@notes.md", "看@notes.md"]
SPEC = """
[server]
name = "desk"

[[prompts]]
name = "secret"
internal = true
template = "Hidden."

[[prompts]]
name = "count"
arguments = [
  { name = "topic", description = "Not $1, !`date` or @notes.md" },
  { name = "times", type = "integer" },
]
template = "{{ topic }} x{{ times + 1 }} for $5.00"

[[prompts]]
name = "fixed"
messages = [{ text = "Mail ann@example.com!" }, { role = "assistant", text = "Yes." }]

[[prompts]]
name = "failing"
template = "{{ 1 // (context.divisor | int) }}"

[[context]]
name = "divisor"
default = "0"
""" + "".join(
    f'[[prompts]]\nname = "d{number}"\ntemplate = "See {text}"\n'
    for number, text in enumerate(DIRECTIVES)
)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("desk"), {"server.toml": SPEC})
    (server,) = analyse(folder / "server.toml").servers
    with load(server) as loaded:
        loaded.catalog.start(Options())
        yield loaded.catalog


def acted_on(text):
    """What OpenCode would replace, run or attach."""
    return re.findall(r"\$\d+|\$ARGUMENTS|!`[^`]+`|(?<![A-Za-z0-9_`])@", text)


def parameters_in(text):
    return json.JSONDecoder().raw_decode(text, text.index("{"))[0]


async def command(client, name):
    """The text of a slash command, which OpenCode asks for without the values."""
    (prompt,) = [p for p in (await client.list_prompts()).prompts if p.name == name]
    values = {a.name: f"${n}" for n, a in enumerate(prompt.arguments, 1)}
    ((role, text),) = texts(await client.get_prompt(name, values))
    assert role == "user" and not acted_on(text)
    return text


@both_eras
@pytest.mark.parametrize("flatten", [False, True])
async def test_a_typed_prompt_arrives_through_the_tool(desk, mode, flatten):
    server = Server(desk, Options(flatten=flatten))
    async with Client(transport(server), mode=mode, client_info=OPENCODE) as client:
        text = await command(client, "count")
        assert parameters_in(text) == {"name": "count", "arguments": {}}
        listed = [json.loads(line) for line in text.splitlines() if line[:1] == "{"]
        assert listed[0]["description"].startswith("Not $1, !`date` or @notes.md")
        assert (listed[1]["name"], listed[1]["required"]) == ("times", True)
        values = {"topic": "!`date` @a", "times": 2}
        call = parameters_in(text) | {"arguments": values}
        (content,) = (await client.call_tool("get_prompt", call)).content
    assert content.text == "!`date` @a x3 for $5.00"


async def test_only_a_text_that_it_leaves_alone_is_sent_at_once(desk):
    server = Server(desk, Options())
    async with Client(transport(server), client_info=OPENCODE) as client:
        fixed = await command(client, "fixed")
        assert fixed == "User: Mail ann@example.com!\n\nAssistant: Yes."
        for number, directive in enumerate(DIRECTIVES):
            call = parameters_in(await command(client, f"d{number}"))
            (content,) = (await client.call_tool("get_prompt", call)).content
            assert content.text == f"See {directive}"
        call = parameters_in(await command(client, "failing"))
        assert (await client.call_tool("get_prompt", call)).is_error


async def test_filling_its_menu_records_nothing_and_runs_no_provider(in_memory):
    server = in_memory()
    rendered, render = [], server.catalog.render
    server.catalog.render = lambda e, c: rendered.append(e.prompt.name) or render(e, c)
    async with Client(server.transport(), client_info=OPENCODE) as client:
        for prompt in (await client.list_prompts()).prompts:
            await command(client, prompt.name)
        pinned = await client.get_prompt("review@1.0.0", {"code": "real"})
    assert set(rendered) == {"stage", "rich", "dialogue"}
    call = {"name": "review@1.0.0", "arguments": {"code": "real"}}
    assert parameters_in(texts(pinned)[0][1]) == call


@both_eras
@pytest.mark.parametrize("name", ["opencode", "codex-mcp-client"])
async def test_an_internal_prompt_stays_out_of_reach(desk, mode, name):
    server = Server(desk, Options())
    async with Client(transport(server), mode=mode, client_info=named(name)) as client:
        with pytest.raises(MCPError, match="no prompt 'secret'"):
            await client.get_prompt("secret")
        refusal = await client.call_tool("get_prompt", {"name": "secret"})
        listing = await client.call_tool("list_prompts", {})
    assert refusal.is_error and "no prompt 'secret'" in refusal.content[0].text
    assert (
        "count" in listing.content[0].text and "secret" not in listing.content[0].text
    )


@both_eras
async def test_other_clients_get_no_tools_from_the_same_server(desk, mode):
    server = Server(desk, Options(), cache_seconds=60, public=True)
    async with Client(transport(server), mode=mode, client_info=OPENCODE) as client:
        assert client.server_capabilities.tools
        listed = await client.list_tools()
        assert [tool.name for tool in listed.tools] == ["list_prompts", "get_prompt"]
        assert listed.cache_scope != "public"
    async with Client(transport(server), mode=mode) as client:
        assert client.server_capabilities.tools is None
        with pytest.raises(MCPError, match="Method not found"):
            await client.call_tool("get_prompt", {"name": "fixed"})


async def test_a_mounted_package_has_no_tool_and_says_so(desk):
    host = MCPServer("theirs")
    Prompts(desk).mount(host)
    async with Client(host, client_info=OPENCODE) as client:
        assert (await command(client, "fixed")).startswith("User: Mail")
        assert 'would change the prompt "d2"' in await command(client, "d2")


pieces = st.lists(st.sampled_from([*'$!`@\\\n"1 é', "ARGUMENTS", "a"])).map("".join)


@given(pieces, pieces)
def test_no_description_or_value_becomes_a_directive(description, value):
    argument = {"name": "a", "description": description}
    call = Call({"a": f"={value}"})
    text = instruction("desk", {"name": "p@1", "arguments": [argument]}, call)
    assert not acted_on(text)
    assert parameters_in(text) == {"name": "p@1", "arguments": call.arguments}
    assert json.loads(text.split("\n")[3]) == argument
