"""Requests that skip the SDK's transport must get the replies that it would give."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from starlette.testclient import TestClient

from http_support import HANDSHAKE, message, prompt
from promptc.runtime.core.options import Options
from promptc.runtime.protocol.core import PromptServer
from promptc.workspace.loading import load
from promptc.workspace.pipeline import analyse

JSON = "application/json"
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2)
    | st.dictionaries(st.sampled_from(["name", "_meta", "cursor", "x"]), inner),
    max_leaves=4,
)
OPENING = {"capabilities": {}, "clientInfo": {"name": "x", "version": "1"}}
calls = st.sampled_from(
    [
        ("initialize", {"protocolVersion": HANDSHAKE, **OPENING}),
        ("initialize", {"protocolVersion": "1999-01-01", **OPENING}),
        ("ping", {}),
        ("prompts/list", {}),
        ("prompts/list", {"cursor": "nowhere"}),
        ("prompts/get", {"name": "greet", "arguments": {"name": "é\u2028🙂"}}),
        ("prompts/get", {"name": "greet", "_meta": {"progressToken": 1}}),
        ("prompts/get", {"name": "unknown"}),
        ("resources/read", {"uri": "none://such"}),
        ("notifications/initialized", {}),
        ("server/discover", {}),
        ("no/such", {}),
    ]
).map(lambda call: {"jsonrpc": "2.0", "id": 1, "method": call[0], "params": call[1]})
damaged = st.builds(
    lambda call, key, value: call | {key: value},
    calls,
    st.sampled_from(["jsonrpc", "id", "method", "params", "result", "error", "other"]),
    values,
)
bodies = (calls | damaged | values).map(json.dumps)
headers = st.fixed_dictionaries(
    {"content-type": st.just(JSON), "accept": st.just("*/*")},
    optional={
        "mcp-protocol-version": st.sampled_from(["2024-11-05", HANDSHAKE, "soon"]),
        "mcp-session-id": st.just("stale.session"),
    },
)
odd_headers = st.fixed_dictionaries(
    {
        "content-type": st.sampled_from([f"{JSON}; charset=utf-8", "text/plain"]),
        "accept": st.sampled_from([JSON, "text/event-stream"]),
    }
)


@pytest.fixture(scope="module")
def plain_sdk(office):
    (server,) = analyse(office.project.parent.parent / "specs").servers
    with load(server) as loaded:
        loaded.catalog.start(options := Options(store="off"))
        sdk = PromptServer(loaded.catalog, options).sdk
        app = sdk.streamable_http_app(json_response=True, stateless_http=True)
        with TestClient(app, base_url="http://127.0.0.1:1") as client:
            yield client
        loaded.catalog.stop()


@settings(max_examples=200)
@given(bodies, headers | odd_headers)
@example('{"jsonrpc":"2.0","id":"\\ud800","method":"ping"}', {"content-type": JSON})
@example("[" * 100_000, {"content-type": JSON})
@example("", {"content-type": JSON})
def test_replies_match_the_sdk(open_server, plain_sdk, body, headers):
    assert reply(open_server.client, body, headers) == reply(plain_sdk, body, headers)


ENVELOPE = ["protocolVersion", "clientCapabilities", "clientInfo", "logLevel"]


@settings(max_examples=200)
@given(
    st.sampled_from(
        [prompt("greet", name="é\u2028🙂"), prompt("greet"), prompt("unknown")]
    ),
    st.dictionaries(
        st.sampled_from(
            [*(f"io.modelcontextprotocol/{key}" for key in ENVELOPE), "progressToken"]
        ),
        values | st.just({"elicitation": {}}),
        max_size=1,
    ),
    st.dictionaries(
        st.sampled_from(["Mcp-Name", "Mcp-Method", "MCP-Protocol-Version"]),
        st.sampled_from(["greet", "chat", ""]),
        max_size=1,
    )
    | st.just({}),
    st.sampled_from([[], [], [("Mcp-Name", "greet")]]),
)
@example(prompt("greet", name="Al"), {}, {}, [])
@example(prompt("greet"), {}, {}, [])
@example(prompt("greet"), {"progressToken": []}, {}, [])
def test_modern_replies_match_the_sdk(open_server, plain_sdk, call, meta, odd, twice):
    headers, body = message(*call)
    request = json.loads(body)
    request["params"]["_meta"] |= meta
    sent = json.dumps(request), [*(headers | odd).items(), *twice]
    assert reply(open_server.client, *sent) == reply(plain_sdk, *sent)


def reply(client, body, headers):
    response = client.post("/mcp", content=body, headers=headers)
    kind = response.headers.get("content-type")
    content = response.json() if kind == JSON and response.text else response.text
    return response.status_code, kind, content


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_there_is_no_stream_or_session_to_ask_for(open_server, method):
    assert open_server.client.request(method, "/mcp").status_code == 405
