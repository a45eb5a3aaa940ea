"""`PROMPTS`, as a mapping and inside a team's own server."""

import mcp_types as types
import pytest
from mcp import Client, MCPError
from mcp.server import MCPServer

from http_support import lacking
from promptc.runtime.core.errors import UsageError
from promptc.runtime.exports import Prompts
from promptc.runtime.testing.replay import in_memory
from runtime.protocol.test_clients import both_eras, named, person, texts
from support import build

pytestmark = pytest.mark.anyio


def test_the_mapping_gives_each_pins_function(demo):
    with demo.imported():
        import wire_demo

        prompts = wire_demo.PROMPTS
        assert prompts["review"] is wire_demo.review
        assert prompts["review@1.0.0"](code="x").text == "Old review: x"
        assert "stage" in list(prompts) and len(prompts) == len(dict(prompts))
        assert "reveiw" not in prompts and prompts.get(5) is None
        with pytest.raises(KeyError, match="Did you mean 'review'.* has .*stage"):
            prompts["reveiw"]
        with pytest.raises(KeyError, match=r"review@2\.0\.0"):
            prompts["review@9"]
        with pytest.raises(TypeError):
            prompts["review"] = None
        with pytest.raises(TypeError, match="MCPServer.*not dict"):
            prompts.mount({})


@pytest.fixture(params=["MCPServer", "FastMCP"])
def host(request):
    if request.param == "MCPServer":
        server = MCPServer("theirs")
    else:
        try:
            from fastmcp import FastMCP
        except ImportError:
            lacking("fastmcp is not installed")
        server = FastMCP("theirs")
    server.prompt(name="own")(lambda topic="": f"Their {topic}")
    server.resource("project://own", name="fixed")(lambda: "Their file")
    server.resource("project://notes/{name}", name="note")(lambda name: f"Note {name}")
    return server


def connect(server, **settings):
    return Client(
        server if isinstance(server, MCPServer) else server._mcp_server, **settings
    )


async def outcome(call):
    try:
        result = (await call).model_dump(exclude_none=True)
    except MCPError as error:
        return error.code, error.message
    meta = {k: v for k, v in result.pop("meta", {}).items() if k.startswith("promptc/")}
    return meta, {k: v for k, v in result.items() if k not in ("ttl_ms", "cache_scope")}


@pytest.mark.slow
@both_eras
@pytest.mark.parametrize("client_name", ["any", "goose"])
async def test_a_mounted_package_answers_as_its_own_server(
    host, core, mode, client_name
):
    Prompts(core.catalog).mount(host)
    review, code = types.PromptReference(name="review"), {"code": "é"}
    files = types.ResourceTemplateReference(uri="project://{+path}")
    calls = [
        lambda c: c.get_prompt("review", code),
        lambda c: c.get_prompt("review@1.0.0", code),
        lambda c: c.get_prompt("review", code, meta={"promptc/version": "1.0.0"}),
        lambda c: c.get_prompt("review@9", code),
        lambda c: c.get_prompt("review", {"limit": "a"}),
        lambda c: c.get_prompt("greet", meta={"promptc/variant": "warm"}),
        lambda c: c.get_prompt("stage", meta={"promptc/context": {"stage": "X"}}),
        lambda c: c.get_prompt("rich"),
        lambda c: c.get_prompt("dialogue"),
        lambda c: c.get_prompt("source", {"path": "a.txt"}),
        *(
            lambda c, uri=uri: c.read_resource(uri)
            for uri in (
                "docs://guide",
                "docs://logo",
                "project://a.txt",
                "project://b",
                "live://broken",
                "live://slow?seconds=0",
            )
        ),
        lambda c: c.complete(review, {"name": "depth", "value": "t"}),
        lambda c: c.complete(files, {"name": "path", "value": ""}),
    ]
    settings = {"mode": mode, "client_info": named(client_name)}
    async with (
        Client(in_memory(core), **settings) as alone,
        connect(host, **settings) as mounted,
    ):
        for call in calls:
            assert await outcome(call(mounted)) == await outcome(call(alone))
        listed = {p.name: p for p in (await mounted.list_prompts()).prompts}
        for prompt in (await alone.list_prompts()).prompts:
            shown = listed.pop(prompt.name)
            assert (shown.description, shown.arguments) == (
                prompt.description,
                prompt.arguments,
            )
            assert (shown.meta or {}).items() >= (prompt.meta or {}).items()
        assert list(listed) == ["own"]
        uris = {r.uri for r in (await mounted.list_resources()).resources}
        assert uris == {
            "project://own",
            *(r.uri for r in (await alone.list_resources()).resources),
        }
        templates = (await mounted.list_resource_templates()).resource_templates
        assert {t.name for t in templates} == {"note", "project", "slow"}


@pytest.mark.parametrize("is_first", [True, False])
async def test_the_host_keeps_all_its_own(host, catalog, is_first):
    async def complete(ref, argument, context):
        return types.Completion(values=["theirs"])

    if is_first:
        host.completion()(complete)
    Prompts(catalog).mount(host)
    if not is_first:
        host.completion()(complete)
    async with connect(host) as client:
        assert texts(await client.get_prompt("own", {"topic": "x"})) == [
            ("user", "Their x")
        ]
        for uri, text in {
            "project://own": "Their file",
            "project://notes/a": "Note a",
        }.items():
            assert (await client.read_resource(uri)).contents[0].text == text
        for name, values in {"own": ["theirs"], "review": ["quick"]}.items():
            ref = types.PromptReference(name=name)
            result = await client.complete(ref, {"name": "depth", "value": "q"})
            assert result.completion.values == values


@both_eras
async def test_a_mounted_prompt_asks_with_a_form(host, catalog, mode):
    Prompts(catalog).mount(host)
    answer = person("accept", {"code": "x"})
    async with connect(host, mode=mode, elicitation_callback=answer) as client:
        assert texts(await client.get_prompt("review")) == [
            ("user", "quick review, 3 points: x")
        ]


async def test_a_clash_is_an_error_and_adds_nothing(host, catalog):
    host.prompt(name="review")(lambda: "Theirs")
    host.resource("docs://guide", name="other")(lambda: "Theirs")
    with pytest.raises(
        UsageError, match="prompt 'review' and the resource docs://guide"
    ):
        Prompts(catalog).mount(host)
    assert {prompt.name for prompt in await host.list_prompts()} == {"own", "review"}


def test_two_packages_may_clash_too(host, catalog):
    Prompts(catalog).mount(host)
    with pytest.raises(UsageError, match="prompt 'dialogue'"):
        Prompts(catalog).mount(host)


async def test_a_built_package_keeps_its_internal_prompts_and_guards(host, tmp_path):
    spec = """
        server = { name = "mounted-demo" }
        guards = { max_output_length = 5 }
        resources = [{ name = "long", uri = "docs://long", text = "Too long" }]
        prompts = [
          { name = "shown", template = "Hi" },
          { name = "hidden", template = "Psst", internal = true },
        ]
    """
    with build(tmp_path, spec).imported():
        from mounted_demo import PROMPTS

        PROMPTS.mount(host)
        assert PROMPTS["hidden"]().text == "Psst"
        async with connect(host) as client:
            listed = (await client.list_prompts()).prompts
            assert {prompt.name for prompt in listed} == {"own", "shown"}
            assert texts(await client.get_prompt("shown")) == [("user", "Hi")]
            with pytest.raises(MCPError, match="Unknown prompt"):
                await client.get_prompt("hidden")
            with pytest.raises(MCPError, match="max_output_length"):
                await client.read_resource("docs://long")
