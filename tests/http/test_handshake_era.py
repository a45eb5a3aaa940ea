"""The short way for the handshake era must answer exactly as the SDK's transport."""

import json

import pytest
from http_support import HANDSHAKE
from hypothesis import example, given, settings
from hypothesis import strategies as st
from promptc.loading import load
from promptc.pipeline import analyse
from promptc.runtime.options import Options
from promptc.runtime.server.core import PromptServer
from starlette.testclient import TestClient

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
    ours = open_server.client.post("/mcp", content=body, headers=headers)
    theirs = plain_sdk.post("/mcp", content=body, headers=headers)
    assert (ours.status_code, ours.content) == (theirs.status_code, theirs.content)
    assert ours.headers.get("content-type") == theirs.headers.get("content-type")


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_there_is_no_stream_or_session_to_ask_for(open_server, method):
    assert open_server.client.request(method, "/mcp").status_code == 405
