"""An internal prompt is in the library, and on no route of the server."""

import importlib
import json

import mcp_types as types
import pytest
from fastmcp import FastMCP
from mcp import Client
from mcp.server import MCPServer

from runtime.core.asking import failure, refusal, text
from support import promptc

SPEC = """
[server]
name = "half-open"
tools = true
list_versions = true

[[prompts]]
name = "grade"
template = "Open"

[[prompts]]
name = "grader"
internal = true
template = "Old rubric"

[[prompts]]
name = "grader"
version = "2.0.0"
internal = true
labels = ["live"]
arguments = [{ name = "scale", choices = ["rubric"], default = "rubric" }]
messages = [{ role = "system", text = "New {{ scale }}" }]
"""
NAMES = ["grader", "grader@2.0.0", "grader@1", "grader@live", "grader.v1.0.0"]


async def assert_hidden(client, names=NAMES):
    assert [prompt.name for prompt in (await client.list_prompts()).prompts] == [
        "grade"
    ]
    assert await text(client, "grade") == "Open"
    for name in names:
        error = await failure(client.get_prompt(name))
        assert "rubric" not in error.message and "2.0.0" not in error.message.replace(
            name, ""
        )


@pytest.mark.anyio
async def test_no_route_of_the_server_has_it(client):
    await assert_hidden(client)
    unknown = await refusal(client, "grades")
    assert unknown == "There is no prompt 'grades'. Did you mean 'grade'?"
    for meta in ({}, {"version": "2"}):
        assert await refusal(client, "grader", **meta) == unknown.replace("des", "der")
    reference = types.PromptReference(type="ref/prompt", name="grader")
    error = await failure(client.complete(reference, {"name": "scale", "value": ""}))
    assert "There is no prompt" in error.message
    listed = await client.call_tool("list_prompts", {"search": "grade"})
    assert json.loads(listed.content[0].text)["total"] == 1
    for name in NAMES:
        got = await client.call_tool("get_prompt", {"name": name})
        assert got.is_error and "There is no prompt" in got.content[0].text


@pytest.mark.parametrize("alias", ["version", "variant", "conditional"])
def test_no_alias_of_get_has_it_after_the_library_has_loaded_it(library, alias):
    def imported(name):
        return importlib.import_module(f"half_open.{name}")

    assert library.PROMPTS["grader"]().text == "New rubric"
    assert library.PROMPTS["grader@2.0.0"] is library.grader
    options = imported("_runtime.core.options").Options()
    server = imported("_runtime.protocol.server").Server(
        imported("_catalog").CATALOG, options
    )
    session = imported("_runtime.protocol.session").Session(server, print)

    def ask(method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return json.loads(session.receive(json.dumps(request).encode()))

    client = {"name": "test", "version": "1"}
    ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
    assert "result" in ask(f"prompts/get_{alias}", name="grade")
    for name in NAMES:
        error = ask(f"prompts/get_{alias}", name=name)["error"]
        assert "There is no prompt" in error["message"]


@pytest.mark.anyio
@pytest.mark.parametrize("kind", [MCPServer, FastMCP])
async def test_a_mount_does_not_have_it(library, kind):
    assert library.PROMPTS["grader@live"]().text == "New rubric"
    library.PROMPTS.mount(server := kind("mine"))
    async with Client(getattr(server, "_mcp_server", server)) as client:
        await assert_hidden(client)
        reference = types.PromptReference(type="ref/prompt", name="grader")
        offered = await client.complete(reference, {"name": "scale", "value": ""})
        assert offered.completion.values == []


@pytest.mark.anyio
async def test_the_hand_over_to_tools_does_not_have_it(package):
    opencode = types.Implementation(name="opencode", version="1")
    async with package.client(client_info=opencode) as client:
        await assert_hidden(client)


def test_the_library_and_our_own_commands_have_it(library, package):
    assert list(library.PROMPTS) == ["grade", "grader"]
    assert library.PROMPTS["grader@1"]().text == "Old rubric"
    specs = package.project.parent.parent / "specs"
    assert promptc("render", specs, "grader").stdout == "=== system\nNew rubric\n"
