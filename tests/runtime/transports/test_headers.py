"""The rules of Streamable HTTP: methods, media types, MCP's headers and statuses."""

import base64
import json
import random
import socket

import pytest
from mcp.server import MCPServer
from starlette.testclient import TestClient

from http_support import ERAS, HANDSHAKE, MODERN, message, prompt, raw, text_of

BATCHING = "2025-03-26"
GREET = prompt("greet", name="Al")


def outcome(response):
    is_json = response.headers.get("content-type") == "application/json"
    error = response.json().get("error") if is_json and response.text else None
    return response.status_code, error and error["code"]


def post(server, body, version):
    headers = {"MCP-Protocol-Version": version} if version else {}
    return server.client.post("/mcp", json=body, headers=headers)


def wrapped(text):
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="


@pytest.mark.parametrize("method", ["GET", "DELETE", "PUT", "OPTIONS"])
def test_there_is_no_stream_or_session_to_ask_for(open_server, method):
    response = open_server.client.request(method, "/mcp")
    assert (response.status_code, response.headers["allow"]) == (405, "POST")


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize(
    ("header", "status"),
    [
        ({"Accept": "Application/JSON;q=0.9"}, 200),
        ({"Accept": "text/html, application/*"}, 200),
        ({"Accept": "text/event-stream"}, 406),
        ({"Content_Type": "Application/JSON; charset=utf-8"}, 200),
        # A web page can send these to any address without asking first.
        ({"Content_Type": "text/plain"}, 415),
        ({"Content_Type": ""}, 415),
    ],
)
def test_media_types(open_server, era, header, status):
    assert open_server.call(era=era, **header).status_code == status


@pytest.mark.parametrize("version", [None, BATCHING])
def test_a_batch_is_answered_in_the_revision_that_has_them(
    open_server, version, tmp_path
):
    (tmp_path / "open").touch()
    slow = message(
        "resources/read", {"uri": f"gate://wait?folder={tmp_path}"}, BATCHING
    )
    note = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    batch = [json.loads(slow[1]), note, {"jsonrpc": "2.0", "id": 2, "method": "ping"}]
    replies = {r["id"]: r["result"] for r in post(open_server, batch, version).json()}
    assert (replies[1]["contents"][0]["text"], replies[2]) == ("through", {})
    accepted = post(open_server, [note, note], version)
    assert (accepted.status_code, accepted.content) == (202, b"")


@pytest.mark.parametrize("version", ["2024-11-05", "2025-06-18", *ERAS])
def test_a_batch_is_refused_in_the_others(open_server, version):
    batch = [{"jsonrpc": "2.0", "id": 1, "method": "prompts/list"}]
    assert outcome(post(open_server, batch, version)) == (400, -32600)


@pytest.mark.parametrize("version", [None, BATCHING, HANDSHAKE, "2099-01-01"])
def test_the_version_header_must_agree_with_the_message(open_server, version):
    body = json.loads(message(*GREET)[1])
    assert outcome(response := post(open_server, body, version)) == (400, -32020)
    assert response.json()["id"] == 1
    assert outcome(post(open_server, [body], version)) == (400, -32020)


def test_an_unknown_version_is_told_the_known_ones(open_server):
    response = open_server.call(era="2099-01-01")
    assert outcome(response) == (400, -32022)
    assert {BATCHING, *ERAS} < {*response.json()["error"]["data"]["supported"]}


@pytest.mark.slow
def test_replies_agree_with_the_sdk_on_any_mix_of_headers(open_server):
    sdk = MCPServer("reference", log_level="CRITICAL")
    sdk.prompt("greet")(lambda name: name)
    app = sdk.streamable_http_app(json_response=True, stateless_http=True)
    names = ["greet", "chat", "", "Greet", "greet, greet", wrapped("greet")]
    names += [
        wrapped("chat"),
        "=?base64?Z3JlZXQ?=",
        "=?base64?Z3JlZXR=?=",
        "=?base64?/w==?=",
    ]
    choices = {
        "MCP-Protocol-Version": [MODERN, "2099-01-01"],
        "Mcp-Method": ["prompts/get", "prompts/list", "no/such", "PROMPTS/GET"],
        "Mcp-Name": names,
    }
    chance, seen = random.Random(13), set()
    with TestClient(app, base_url="http://127.0.0.1:1") as reference:
        for _ in range(300):
            headers, body = message(*chance.choice([GREET, GREET, ("no/such", {})]))
            if chance.random() < 0.2:
                headers["MCP-Protocol-Version"] = "2099-01-01"
                body = body.replace(MODERN.encode(), b"2099-01-01")
            name = chance.choice([*choices])
            odd = [(name, chance.choice(choices[name]))]
            # It is replaced, repeated or missing. Without a version the SDK guesses.
            if (way := chance.randrange(2 if name.startswith("MCP-P") else 3)) != 1:
                headers.pop(name, None)
            sent = {"content": body, "headers": [*headers.items(), *odd * (way < 2)]}
            ours = outcome(open_server.client.post("/mcp", **sent))
            assert ours == outcome(reference.post("/mcp", **sent)), sent
            seen.add(ours)
    assert seen == {(200, None), (400, -32020), (400, -32022), (404, -32601)}


def test_a_name_beyond_ascii_travels_as_base64(open_server):
    headers, body = message("prompts/list")
    headers |= {"Mcp-Method": "prompts/get", "Mcp-Name": wrapped("grüß")}
    body = message(*prompt("grüß"))[1]
    response = open_server.client.post("/mcp", content=body, headers=headers)
    assert outcome(response) == (200, -32602)


def damaged(chance, data):
    start = chance.randrange(len(data))
    junk = [b"", b"\0", b"\xff", b"\r\n", b"\r\n\r\n", b"[" * 5000, b"\\ud800", b"null"]
    junk += [b"9" * 5000, b'"', b":", b"\r\nTransfer-Encoding: chunked", data]
    return data[:start] + chance.choice(junk) + data[start + chance.choice([0, 1, 9]) :]


def test_damaged_messages_are_all_answered(open_server):
    chance, before = random.Random(1), len(open_server.lines())
    odd = [None, True, 1.5, "", "\ud800", [], [[]], {}, {"name": {}}, 10**30]
    for _ in range(500):
        headers, body = message(*GREET, chance.choice([BATCHING, *ERAS]))
        if chance.random() < 0.5:
            body = damaged(chance, body)
        else:
            whole = json.loads(body)
            parts = [whole, whole["params"], whole["params"].get("_meta", whole)]
            part = chance.choice(parts)
            part[chance.choice([*part, "_meta"])] = chance.choice(odd)
            body = json.dumps(whole)
        response = open_server.client.post("/mcp", content=body, headers=headers)
        assert response.status_code in (200, 202, 400, 404), body
        assert response.status_code == 202 or response.json()["jsonrpc"] == "2.0"
    assert {line["level"] for line in open_server.lines()[before:]} == {"info"}


def test_damaged_http_neither_crashes_nor_hangs(open_server):
    chance, before = random.Random(2), len(open_server.lines())
    for _ in range(500):
        data = raw(*message(*GREET)) * chance.choice([1, 3])
        with socket.create_connection(("127.0.0.1", open_server.port), 30) as client:
            try:
                client.sendall(damaged(chance, data))
                client.shutdown(socket.SHUT_WR)
                assert b"HTTP/1.1 5" not in client.makefile("rb").read()
            except OSError as error:
                assert not isinstance(error, TimeoutError)
    assert text_of(open_server.call(*GREET)) == "Give Al a warm greeting from nobody."
    assert [line for line in open_server.lines()[before:] if "exception" in line] == []
