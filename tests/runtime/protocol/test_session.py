"""The core on its own: batches, forms, cancelling, subscriptions and damaged messages."""

import base64
import gc
import json
import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from promptc.runtime.core.messages import Media, Message, Result
from promptc.runtime.core.options import Options
from promptc.runtime.protocol import session
from promptc.runtime.protocol.content import prompt_result
from promptc.runtime.protocol.jsonrpc import encode_result
from promptc.runtime.protocol.reloading import ReloadingServer
from promptc.runtime.protocol.revisions import NEWEST
from promptc.runtime.protocol.session import Deferred
from runtime.protocol.direct import JUNK, Direct, damaged, request
from runtime.protocol.raw import MODERN, REVISIONS, Script

FORMS = {"elicitation": {}}
SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"


def cancel(message):
    return {
        "jsonrpc": "2.0",
        "method": "notifications/cancelled",
        "params": {"requestId": message["id"]},
    }


def wait(client, seconds):
    return client.message(
        "prompts/get", name="wait", arguments={"seconds": str(seconds)}
    )


def test_a_batch_waits_for_its_slowest_and_leaves_out_the_cancelled(core):
    client = Direct(core, revision="2025-03-26").open()
    slow, hung, ping = wait(client, 0.05), wait(client, 5), client.message("ping")
    again, initialized = client.opening()
    replies = client.exchange([slow, hung, ping, initialized, 7, again, cancel(hung)])
    assert {r["id"]: r.get("error", {}).get("code") for r in replies} == {
        slow["id"]: None,
        ping["id"]: None,
        None: -32600,
        again["id"]: -32600,
    }
    assert client.exchange([initialized]) is None
    for batch in ([], [ping] * 101):
        assert client.exchange(batch)["error"]["code"] == -32600


def test_the_replies_to_a_batch_have_a_limit(core, monkeypatch):
    monkeypatch.setattr(session, "MAX_BATCH_REPLIES", 1000)
    client = Direct(core, revision="2025-03-26").open()
    first, second = client.exchange([client.message("prompts/list") for _ in range(2)])
    assert "result" in first and "1,000 bytes" in second["error"]["message"]


@pytest.mark.parametrize("revision", REVISIONS)
def test_only_one_revision_has_batches(core, revision):
    client = Direct(core, revision=revision).open()
    reply = client.exchange([client.message("prompts/list")])
    assert isinstance(reply, list) == (revision == "2025-03-26")


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_list_has_only_the_members_of_its_revision(core, revision):
    client = Direct(core, revision=revision).open()
    prompts = client.call("prompts/list")["result"]["prompts"]
    assert any("_meta" in prompt for prompt in prompts) == (revision >= "2025-06-18")
    feedback = client.call("tools/list")["result"]["tools"][-1]
    assert ("title" in feedback) == (revision >= "2025-06-18")
    assert ("annotations" in feedback) == (revision >= "2025-03-26")


def test_a_probe_leaves_the_choice_of_era_open(core):
    client = Direct(core, revision=MODERN).open()
    assert client.greeting["supportedVersions"] == list(reversed(REVISIONS))
    assert "result" in client.exchange(Script("2025-06-18").opening()[0])
    assert client.call("prompts/list")["error"]["code"] == -32600


def test_a_partial_answer_is_asked_again_and_kept(core):
    client, params = Direct(core, revision=MODERN, capabilities=FORMS), {"name": "plan"}
    rounds = [
        (
            {"other": {"action": "accept"}},
            ["goal", "days", "urgent", "start", "size", "teams"],
        ),
        ({"goal": "é", "days": 2, "urgent": True}, ["start", "size", "teams"]),
        ({"start": "2026-01-31", "size": "S"}, ["teams"]),
        ({"teams": ["web"]}, None),
    ]
    for entered, asked in rounds:
        responses = (
            entered
            if "other" in entered
            else {"arguments": {"action": "accept", "content": entered}}
        )
        result = client.call("prompts/get", **params, inputResponses=responses)[
            "result"
        ]
        if asked:
            form = result["inputRequests"]["arguments"]["params"]
            assert form["requestedSchema"]["required"] == asked
            params["requestState"] = result.get("requestState")
    assert result["messages"][0]["content"]["text"] == "é/3/True/2026-01-31/S/web"
    assert (
        client.call("prompts/get", name="plan", requestState="[")["error"]["code"]
        == -32602
    )


def test_a_slow_prompt_asks_with_a_form_and_others_go_on(core):
    client = Direct(core, capabilities=FORMS).open()
    form = client.exchange(asked := client.message("prompts/get", name="source"))
    assert client.call("ping")["result"] == {}
    answer = {"action": "accept", "content": {"path": "a.txt"}}
    assert client.send({"jsonrpc": "2.0", "id": form["id"], "result": answer}) is None
    reply = client.read()
    assert reply["id"] == asked["id"]
    assert reply["result"]["messages"][0]["content"]["resource"]["text"] == "A file"


def test_cancelling_a_request_withdraws_its_form(core):
    client = Direct(core, capabilities=FORMS).open()
    form = client.exchange(asked := client.message("prompts/get", name="review"))
    client.send(cancel(asked))
    assert client.read()["params"] == {"requestId": form["id"]}
    assert client.read() is None
    client.send({"jsonrpc": "2.0", "id": form["id"], "result": {"action": "decline"}})
    assert client.sent.empty()


def test_open_forms_have_a_limit(core):
    client = Direct(core, capabilities=FORMS).open()
    replies = [client.call("prompts/get", name="review") for _ in range(1001)]
    assert "method" in replies[-2] and "1,000 forms" in replies[-1]["error"]["message"]


def test_a_subscription_hears_what_it_asked_for_until_it_ends(catalog):
    server = ReloadingServer(catalog, Options())
    client = Direct(server, revision=MODERN)
    wanted = {"promptsListChanged": True, "resourceSubscriptions": ["docs://guide"]}
    first, second = (
        client.message("subscriptions/listen", notifications=wanted) for _ in "ab"
    )
    assert client.exchange(first)["params"]["notifications"] == wanted
    client.exchange(second)
    client.send(cancel(first))
    server.swap(catalog)
    heard = [client.read(), client.read()]
    assert [(m["method"], m["params"]["_meta"][SUBSCRIPTION]) for m in heard] == [
        ("notifications/prompts/list_changed", second["id"]),
        ("notifications/resources/updated", second["id"]),
    ]
    client.session.notifier.end_streams()
    assert client.read()["result"]["_meta"][SUBSCRIPTION] == second["id"]
    client.session.close()
    assert client.sent.empty() and not server.watchers


def test_each_request_has_a_span_under_its_callers(core, monkeypatch):
    provider, spans = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    # A provider that is set for good would outlive this test.
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    client = Direct(core, revision=MODERN)
    parent = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}
    client.call("prompts/get", name="stage", _meta=parent)
    client.exchange(wait(client, 0.05))
    client.call("prompts/get", name="nothing")
    client.call("tools/call", name="get_prompt")
    quick, slow, refused, tool = spans.get_finished_spans()
    assert (quick.name, quick.parent.span_id) == (
        "prompts/get stage",
        int("cd" * 8, 16),
    )
    assert quick.attributes["mcp.protocol.version"] == MODERN
    assert slow.end_time - slow.start_time >= 0.05e9 and slow.status.is_ok
    assert refused.attributes["error.type"] == "-32602"
    assert tool.attributes["error.type"] == "tool_error"


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


ODD = [
    *JUNK,
    "\ud800",
    {"\udfff": "\ud83d"},
    "x" * 100_000,
    -1,
    2**200,
    1e308,
    nested(300),
]
ODD += ["\x00", "@", "review@\ud800", "project://\ud800", "project://%00", "9" * 5000]
SPLICES = [
    b"",
    b"\xff",
    b'"',
    b"\\",
    b"NaN",
    b"[" * 5000,
    b"9" * 5000,
    b"\\ud800",
    b"}",
    b"\0",
]


def damaged_line(rng, client):
    method, params = request(rng)
    if rng.random() < 0.2:
        answer = {"action": "accept", "content": {"code": "x"}}
        params |= {
            "inputResponses": {"arguments": answer},
            "requestState": '{"limit": 2}',
        }
    message = rng.choice([client.message(method, **params)] * 20 + client.opening()[1:])
    for _ in range(rng.randint(1, 2)):
        message = damaged(rng, message, ODD) if rng.random() < 0.8 else message
    line = json.dumps([message] if rng.random() < 0.05 else message).encode()
    if rng.random() < 0.2:
        at = rng.randint(0, len(line))
        line = line[:at] + rng.choice(SPLICES) + line[at + rng.randint(0, 3) :]
    return line


@pytest.mark.slow
@pytest.mark.parametrize("revision", REVISIONS)
def test_every_damaged_request_gets_one_sound_reply(core, revision, caplog):
    rng = random.Random(revision)
    client = Direct(core, revision=revision, capabilities=FORMS).open()
    for _ in range(3000):
        reply = client.exchange(line := damaged_line(rng, client))
        while isinstance(reply, dict) and reply.get("method") == "elicitation/create":
            answer = damaged(rng, {"action": "accept", "content": {"code": "x"}}, ODD)
            client.send({"jsonrpc": "2.0", "id": reply["id"], "result": answer})
            reply = client.read()
        try:
            sent = json.loads(line.decode(), parse_constant=int)
        except (ValueError, RecursionError):
            assert reply["error"]["code"] == -32700
            continue
        if isinstance(sent, list) and isinstance(reply, list | None):
            sent, reply = sent[0], reply and reply[0]
        if isinstance(sent, dict) and type(sent.get("id")) in (int, str):
            assert reply["id"] == sent["id"], line[:500]
        if reply:
            assert ("result" in reply) != ("error" in reply)
            assert "Internal" not in reply.get("error", {}).get(
                "message", ""
            ), caplog.text
    assert client.sent.empty()


@pytest.mark.parametrize("depth", [*range(900, 1000, 3), 100_000])
def test_no_depth_of_nesting_is_the_servers_fault(core, depth):
    client = Direct(core).open()
    line = json.dumps(
        client.message("prompts/get", name="review", arguments={"code": "X"})
    )
    reply = client.exchange(line.replace('"X"', "[" * depth + "]" * depth).encode())
    assert reply["id"] == 2
    assert reply.get("error", {"code": -32602})["code"] in (-32602, -32700)


def test_half_a_surrogate_pair_is_refused_and_never_served(core):
    client = Direct(core).open()
    error = client.call("prompts/get", name="review", arguments={"code": "\ud83d"})[
        "error"
    ]
    assert error["code"] == -32602


@pytest.mark.slow
def test_memory_is_flat_over_100_000_requests(core):
    rng, client = random.Random(3), Direct(core, revision=MODERN, capabilities=FORMS)
    calls = [
        c
        for c in (request(rng) for _ in range(600))
        if "://" not in str(c) and "source" not in str(c)
    ]

    def blocks_after(count):
        for number in range(count):
            method, params = calls[number % len(calls)]
            params = params | {
                "cursor": str(number),
                "_meta": {"promptc/subject": str(number)},
            }
            if client.send(client.message(method, **params)) is Deferred.REPLY:
                client.read()
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(2000)
    assert blocks_after(100_000) - before < 1000


@given(st.text(st.sampled_from([*map(chr, range(128)), *"é审😀\u2028"]), min_size=1))
def test_a_text_is_encoded_as_json_would(text):
    messages = [Message("assistant", text * 40), Message("user", text)]
    encoded = encode_result(prompt_result(Result(messages, text), NEWEST))
    assert json.loads(encoded.decode()) == {
        "_meta": {"promptc/version": text},
        "messages": [
            {"role": m.role, "content": {"type": "text", "text": m.text}}
            for m in messages
        ],
    }


@pytest.mark.parametrize("kind", ["image", "audio"])
def test_media_are_encoded_as_json_would(kind):
    for data in "", "ab+/" * 2000:
        media = Media(kind, "name", 'a/b; c="é"', base64.b64decode(data))
        result = prompt_result(Result([Message("user", media)], "1.0.0"), NEWEST)
        (message,) = json.loads(encode_result(result))["messages"]
        block = {"type": kind, "data": data, "mimeType": media.mime_type}
        assert message == {"role": "user", "content": block}
