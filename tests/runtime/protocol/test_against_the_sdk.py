"""The same messages go to our core and to the service mounted on the SDK's server."""

import json
import random
from collections import Counter

import anyio
import mcp_types as types
import pytest
from mcp import stdio_server
from mcp.server import Server

from promptc.runtime.protocol.jsonrpc import encode_result
from promptc.runtime.transports.mount import MountedService
from runtime.protocol.direct import Direct, damaged, request
from runtime.protocol.raw import MODERN, REVISIONS, Script

pytestmark = pytest.mark.anyio
DEFAULTS = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}


def on_the_sdk(service):
    info = service.catalog.index["server"]
    server = Server(
        info["name"], version=info["version"], instructions=info["instructions"]
    )
    guest = MountedService(service)
    guest._local_user = "tester"

    async def handle(context, params):
        result = await guest.call(context.method, context.params or {}, context)
        result = json.loads(encode_result(result))
        # The SDK drops what a revision lacks from the results of the methods it knows.
        is_known = not context.method.startswith("prompts/get_")
        return DEFAULTS | result if is_known else dict(result)

    for method in service.methods:
        is_alias = method.startswith("prompts/get_")
        params = types.GetPromptRequestParams if is_alias else types.RequestParams
        server.add_request_handler(method, params, handle)
    return server


async def replies_of_the_sdk(service, messages):
    """Through its own stdio transport, one message at a time."""
    server, replies = on_the_sdk(service), []
    lines, received = anyio.create_memory_object_stream(1)
    written, sent = anyio.create_memory_object_stream(10)

    class Output:
        write = written.send

        async def flush(self):
            pass

    async def run():
        async with stdio_server(received, Output()) as streams:
            await server.run(*streams, server.create_initialization_options())

    with lines, received, written, sent:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(run)
            for message in messages:
                if isinstance(message, str):
                    await lines.send(message)
                    continue
                await lines.send(json.dumps(message))
                with anyio.fail_after(20):
                    replies.append(
                        json.loads(await sent.receive()) if "id" in message else None
                    )
            tasks.cancel_scope.cancel()
    return replies


def code(reply):
    return reply.get("error", {}).get("code")


def params_of(message):
    return message["params"] if isinstance(message.get("params"), dict) else {}


def lists_every_revision(message, ours, theirs):
    """2026-07-28, Versioning: the error is one "listing the versions it does support".

    Its example names a revision with a handshake. The SDK leaves those out.
    """
    holder = theirs.get("result") or theirs["error"].get("data")
    for key in ("supportedVersions", "supported"):
        if isinstance(holder, dict) and holder.get(key) == [MODERN]:
            holder[key] = list(reversed(REVISIONS))
            return same(ours, theirs)
    return False


def reads_any_value_as_text(message, ours, theirs):
    """JSON-RPC 2.0 keeps -32602 for "Invalid method parameter(s)".

    The schema types arguments as strings. Models send numbers, and we take them as typed.
    """
    arguments = params_of(message).get("arguments")
    is_untyped = isinstance(arguments, dict) and {*map(type, arguments.values())} - {
        str
    }
    return (
        is_untyped
        and message["method"].startswith("prompts/get")
        and code(theirs) == -32602
    )


def checks_every_envelope(message, ours, theirs):
    """2026-07-28, `_meta`: "fields marked as required MUST be included on every request".

    The SDK checks their types only for the methods that it knows.
    """
    is_foreign = (
        message["method"] in ("nothing", "skills/x", "ping")
        or "/get_" in message["method"]
    )
    return (
        is_foreign
        and code(ours) == -32602
        and any(
            name in ours["error"]["message"]
            for name in ("modelcontextprotocol", "'version'", "'name'")
        )
        and "_meta" in params_of(message)
    )


DIFFERENCES = [lists_every_revision, reads_any_value_as_text, checks_every_envelope]


def same(ours, theirs):
    """Each words a malformed message in its own way. All else is equal."""
    if "error" in theirs and "error" in ours:
        stock = (
            "Invalid request",
            "params._meta",
            "the protocol-version",
            "this connection",
            "connection is",
            "Received request",
        )
        if theirs["error"]["message"].startswith(stock):

            def data(reply):
                return reply["error"].get("data") or None

            return (ours.get("id"), code(ours), data(ours)) == (
                theirs["id"],
                code(theirs),
                data(theirs),
            )
    return ours == theirs


def messages_for(revision, seed):
    rng, script = random.Random(f"{revision} {seed}"), Script(revision)
    messages = []
    if revision != MODERN:
        messages += [script.message(method) for method in ("prompts/list", "ping", "x")]
        messages += [
            damaged_request(rng, script.opening()[0]) | {"method": "initialize"}
            for _ in range(15)
        ]
        messages += script.opening()
    else:
        messages += [*script.opening(), script.message("prompts/list")]
    for _ in range(500):
        method, params = request(rng)
        message = script.message(method, **params)
        messages.append(
            damaged_request(rng, message) if rng.random() < 0.4 else message
        )
    other_era = Script("2025-11-25" if revision == MODERN else MODERN)
    return [*messages, other_era.opening()[0], other_era.message("prompts/list")]


def damaged_request(rng, message):
    """Still a request: the SDK ignores what is not, so there is nothing to compare."""
    while not isinstance(result := damaged(rng, message), dict) or not {
        "id",
        "method",
    } <= {*result}:
        pass
    return result


@pytest.mark.slow
@pytest.mark.parametrize("revision", REVISIONS)
async def test_the_replies_agree(core, revision):
    messages = messages_for(revision, seed=1)
    client, seen = Direct(core), Counter()
    for message, theirs in zip(
        messages, await replies_of_the_sdk(core.service, messages)
    ):
        ours = client.exchange(message)
        if ours == theirs or same(ours, theirs):
            seen[theirs and code(theirs)] += 1
        else:
            is_known = any(differs(message, ours, theirs) for differs in DIFFERENCES)
            assert is_known, (message, ours, theirs)
    assert seen[None] > 100 and min(seen[c] for c in (-32600, -32601, -32602)) > 5
    assert sum(seen.values()) > 0.95 * len(messages)


@pytest.mark.parametrize(
    ("revision", "line", "expected"),
    [
        # JSON-RPC 2.0, -32700: "Invalid JSON was received by the server."
        ("2025-11-25", '{"jsonrpc": "2.0", "id": 1, "meth', -32700),
        # JSON-RPC 2.0, -32600: "The JSON sent is not a valid Request object."
        ("2025-11-25", '{"jsonrpc": "2.0", "id": 1}', -32600),
        ("2025-11-25", '[{"jsonrpc": "2.0", "id": 1, "method": "ping"}]', -32600),
        # 2025-03-26, Batching: "MUST support receiving JSON-RPC batches."
        ("2025-03-26", '[{"jsonrpc": "2.0", "id": 1, "method": "ping"}]', None),
    ],
)
async def test_we_answer_where_the_sdk_is_silent(core, revision, line, expected):
    script = Script(revision)
    messages = [*script.opening(), line, ping := script.message("ping")]
    assert (await replies_of_the_sdk(core.service, messages))[-1]["id"] == ping["id"]
    reply = Direct(core, revision=revision).open().exchange(line.encode())
    assert code(reply[0] if isinstance(reply, list) else reply) == expected
