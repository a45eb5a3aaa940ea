"""The official client: both eras, the client table, the tools and the forms."""

import json

import mcp_types as types
import pytest
from mcp import Client, MCPError

from promptc.runtime.core.options import Options
from promptc.runtime.protocol.reloading import ReloadingServer
from promptc.runtime.testing import replay
from promptc.workspace.loading import load
from promptc.workspace.pipeline import analyse

pytestmark = pytest.mark.anyio
both_eras = pytest.mark.parametrize("mode", ["legacy", "auto"])


def named(name):
    return types.Implementation(name=name, version="1")


def texts(result):
    return [
        (m.role, getattr(m.content, "text", m.content.type)) for m in result.messages
    ]


@both_eras
async def test_pages_over_stdio(paged, mode):
    async with paged.client(mode=mode) as client:
        assert (client.protocol_version == "2026-07-28") == (mode == "auto")
        assert client.server_capabilities.resources is None
        assert client.server_capabilities.tools is None
        pages = [await client.list_prompts()]
        while cursor := pages[-1].next_cursor:
            pages.append(await client.list_prompts(cursor=cursor))
        names = [[prompt.name for prompt in page.prompts] for page in pages]
        assert names == [["p0", "p1"], ["p2", "p3"], ["p4"]]
        for cursor in ("3", "6", "-2", "02", "junk"):
            with pytest.raises(MCPError, match="cursor"):
                await client.list_prompts(cursor=cursor)
        assert texts(await client.get_prompt("p3")) == [("user", "Text 3")]


@both_eras
@pytest.mark.parametrize(
    ("name", "flatten"), [("gemini-cli-mcp-client", False), ("goose-cli", True)]
)
async def test_one_flat_message_accounts_for_everything(in_memory, mode, name, flatten):
    transport = in_memory(flatten=flatten).transport()
    async with Client(transport, mode=mode, client_info=named(name)) as client:
        ((role, text),) = texts(await client.get_prompt("rich"))
        ((_, dialogue),) = texts(await client.get_prompt("dialogue"))
    assert role == "user"
    assert text.startswith(
        'Be kind.\n\n<resource uri="docs://guide">\nBe brief.\n</resource>\n\n[guide]('
    )
    assert "logo.png" in text and "beep.wav" in text
    assert text.count("not included") == 2
    assert dialogue.startswith(
        "Assistant: Ready.\n\nUser: Be kind.\n\nHi.\n\nAssistant:"
    )


@both_eras
async def test_goose_gets_alternating_turns(in_memory, mode):
    info = named("goose-desktop")
    async with Client(in_memory().transport(), mode=mode, client_info=info) as client:
        assert texts(await client.get_prompt("dialogue")) == [
            ("user", "Begin."),
            ("assistant", "Ready."),
            ("user", "Be kind.\n\nHi."),
            ("assistant", "Hello."),
            ("user", "image"),
        ]


@both_eras
async def test_claude_code_gets_labelled_turns_and_keeps_images(in_memory, mode):
    server, info = in_memory(), named("claude-code")
    async with Client(server.transport(), mode=mode, client_info=info) as client:
        dialogue, rich = [await client.get_prompt(n) for n in ("dialogue", "rich")]
    said = "Assistant: Ready.\n\nUser: Be kind.\n\nHi.\n\nAssistant: Hello.\n\nUser:"
    assert texts(dialogue) == [("user", said), ("user", "image")]
    async with Client(server.transport(), mode=mode) as client:
        assert dialogue.messages[1] == (await client.get_prompt("dialogue")).messages[4]
        assert rich.messages == (await client.get_prompt("rich")).messages


@both_eras
@pytest.mark.parametrize("name", ["codex-mcp-client", "opencode"])
async def test_some_get_tools_unasked_with_text_and_images(in_memory, mode, name):
    info = named(name)
    async with Client(in_memory().transport(), mode=mode, client_info=info) as client:
        result = await client.call_tool("get_prompt", {"name": "rich"})
    text, image, sound = result.content
    assert text.text.startswith(
        'Be kind.\n\n<resource uri="docs://guide">\nBe brief.\n</resource>\n\n[guide]('
    )
    assert image.type == "image"
    if name == "opencode":
        assert "beep.wav" in sound.text and "not included" in sound.text
    else:
        assert sound.type == "audio"


@both_eras
async def test_prompts_as_tools(in_memory, mode):
    async with Client(in_memory(tools=True).transport(), mode=mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["list_prompts"].annotations.read_only_hint
        assert tools["get_prompt"].annotations.read_only_hint

        async def found(**given):
            result = await client.call_tool("list_prompts", given)
            return [p["name"] for p in json.loads(result.content[0].text)["prompts"]]

        everything = [p.name for p in (await client.list_prompts()).prompts]
        assert await found() == everything
        assert await found(offset=2) == everything[2:]
        assert await found(search="QUALITY code") == ["review"]
        assert await found(search="quality nothing") == []

        async def get(name, arguments=None):
            given = {"name": name, "arguments": arguments}
            return await client.call_tool("get_prompt", given)

        for arguments in ({"code": "x", "limit": 5}, '{"code": "x", "limit": 5}'):
            (content,) = (await get("review", arguments)).content
            assert content.text == "quick review, 5 points: x"
        dialogue = (await get("dialogue")).content
        assert [c.text for c in dialogue[:3]] == ["Assistant:", "Ready.", "User:"]
        assert dialogue[-1].type == "image"
        greeting = await get("greet")
        assert greeting.meta["promptc/exposure"] in greeting.content[-1].text


@pytest.mark.parametrize(
    ("tool", "given", "words"),
    [
        ("get_prompt", {}, "'name' is required"),
        ("get_prompt", {"name": "reveiw"}, "Did you mean 'review'?"),
        ("get_prompt", {"name": "review"}, "'code' is required"),
        ("get_prompt", {"name": "review", "code": "x"}, "not 'code'"),
        ("get_prompt", {"name": "review", "arguments": [1]}, "takes an object"),
        ("list_prompts", {"offset": -1}, "at least 0"),
    ],
)
async def test_a_tools_bad_arguments_are_a_result(in_memory, tool, given, words):
    async with Client(in_memory(tools=True).transport()) as client:
        result = await client.call_tool(tool, given)
    assert result.is_error
    assert words in result.content[0].text


def person(action, content=None):
    async def answer(context, params):
        answer.forms.append(params.requested_schema)
        return types.ElicitResult(action=action, content=content)

    answer.forms = []
    return answer


@both_eras
async def test_a_typed_form_asks_for_what_is_missing(demo, mode):
    entered = {"days": 2, "urgent": False, "start": "2026-01-31", "size": "L"}
    answer = person("accept", entered | {"teams": ["web", "ops"]})
    async with demo.client(mode=mode, elicitation_callback=answer) as client:
        result = await client.get_prompt("plan", {"goal": "ship", "days": ""})
    assert texts(result) == [("user", "ship/3/False/2026-01-31/L/web+ops")]
    (form,) = answer.forms
    assert form["required"] == ["days", "urgent", "start", "size", "teams"]
    fields = form["properties"]
    assert fields["days"].items() >= {"type": "integer", "maximum": 9}.items()
    assert fields["urgent"]["type"] == "boolean"
    assert fields["start"]["format"] == "date"
    assert fields["size"]["enum"] == ["S", "L"]
    assert fields["teams"]["items"]["enum"] == ["web", "ops"]


@both_eras
@pytest.mark.parametrize(
    ("action", "content", "arguments", "asked"),
    [
        ("decline", None, {}, 1),
        ("cancel", {"code": "x"}, {}, 1),
        ("accept", {"code": " "}, {}, 1),
        ("accept", {"code": "x"}, {"limit": "many"}, 0),
    ],
)
async def test_a_form_that_cannot_help_ends_in_the_usual_error(
    in_memory, mode, action, content, arguments, asked
):
    answer = person(action, content)
    async with Client(
        in_memory().transport(), mode=mode, elicitation_callback=answer
    ) as client:
        with pytest.raises(MCPError, match="'code' is required"):
            await client.get_prompt("review", arguments)
    assert len(answer.forms) == asked
    for form in answer.forms:
        assert form["properties"]["code"]["description"].startswith("The code")


@both_eras
async def test_our_own_faults_are_never_the_callers(in_memory, mode):
    server = in_memory()
    # A `ValidationError` is a `ValueError`, as a bad argument's is.
    server.catalog.find = lambda *_: types.Tool.model_validate({"secret": 1})
    async with Client(server.transport(), mode=mode) as client:
        ref = types.PromptReference(name="review")
        for call in (
            client.get_prompt("review"),
            client.complete(ref, {"name": "depth", "value": ""}),
        ):
            with pytest.raises(MCPError, match="^Internal server error$") as caught:
                await call
            assert caught.value.code == -32603


async def test_a_root_that_was_not_given_is_the_servers_fault(in_memory):
    async with Client(in_memory().transport()) as client:
        with pytest.raises(MCPError, match="--root project=DIR") as caught:
            await client.get_prompt("source", {"path": "a.py"})
    assert caught.value.code == -32603


async def test_a_swapped_catalogue_takes_its_lists_along(catalog, paged):
    server = ReloadingServer(catalog, Options())
    (other,) = analyse(paged.project.parent.parent / "specs").servers
    async with Client(replay.in_memory(server), mode="legacy") as client:
        assert (await client.list_resources()).resources
        assert (await client.list_tools()).tools
        await client.list_prompts()
        with load(other) as loaded:
            server.swap(loaded.catalog)
            assert (await client.list_prompts()).prompts[0].name == "p0"
            assert texts(await client.get_prompt("p0")) == [("user", "Text 0")]
            assert (await client.list_resources()).resources == []
            assert (await client.list_tools()).tools == []
            with pytest.raises(MCPError, match="no resource"):
                await client.read_resource("docs://guide")
