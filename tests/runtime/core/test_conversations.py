"""Conversations with tools, through the real SDKs to a mock that has the providers' rules."""

import base64
import copy
import json
import random
import subprocess
import sys
from contextlib import suppress
from datetime import date
from decimal import Decimal
from http import HTTPStatus
from typing import Literal

import anthropic
import jsonschema
import mcp
import openai
import pydantic
import pytest
from google import genai
from google.genai.interactions import Interaction
from langchain_core.load import dumpd
from langchain_core.messages import (
    AIMessage,
    ChatMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    messages_to_dict,
)
from langchain_openai import ChatOpenAI

from runtime.core.asking import texts
from support import promptc, write_files
from tools.eval.mock_model import Calls, MockModel, Raw, Stopped
from tools.eval.provider_rules import tables

SPEC = """
[server]
name = "talk"

[model]
name = "m"
max_tokens = 99

[guards]
deny_input = ["top secret"]
deny_output = ["for your eyes"]

[[tools]]
name = "find"
description = "Look up an order"
arguments = [{ name = "id", pattern = '[A-Z][0-9]+' }]

[[tools]]
name = "refund"
arguments = [{ name = "cents", type = "integer", min = 1 }]

[[prompts]]
name = "agent"
tools = ["find", "refund"]
model = { tool_choice = "auto", reasoning = "low", temperature = 0, anthropic = { without = ["temperature"] } }
output = [{ name = "said" }]
arguments = [{ name = "history", type = "messages" }]
messages = [{ role = "system", text = "Help.", cache = true }, { argument = "history", cache = true }]

[[prompts]]
name = "bare"
arguments = [{ name = "history", type = "messages" }]
messages = [{ argument = "history" }]
"""
APIS = ["chat", "responses", "anthropic", "google"]
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n\xfb\xff").decode()
URL = f"data:image/png;base64,{PNG}"
ASK = {"role": "user", "content": "Where is A7?"}


@pytest.fixture(scope="module")
def served():
    with MockModel() as mock:
        gpt = openai.OpenAI(base_url=f"{mock.url}/v1", api_key="dummy")
        claude = anthropic.Anthropic(base_url=mock.url, api_key="dummy")
        options = {"base_url": mock.url}
        gemini = genai.Client(api_key="dummy", vertexai=False, http_options=options)
        routes = {
            "chat": (gpt.chat.completions.create, "to_openai"),
            "responses": (gpt.responses.create, "to_openai_responses"),
            "anthropic": (claude.messages.create, "to_anthropic"),
            "google": (gemini.models.generate_content, "to_google"),
        }

        def send(api, result, **options):
            create, method = routes[api]
            return create(**getattr(result, method)(**options))

        mock.send = send
        yield mock


@pytest.fixture
def mock(served):
    served.requests.clear()
    served.reply = lambda *_: "yes"
    return served


def arrived(mock):
    request = mock.requests[-1]
    return request.get("messages") or request.get("input") or request["contents"]


LOOP = """\
import sys
from collections.abc import Callable, Mapping
from typing import Any, assert_type

from anthropic import Anthropic
from google import genai
from langchain_core.messages import HumanMessage
from openai import OpenAI

from talk import Tool, agent, bare
from talk.prompts.agent import Output

url = sys.argv[1]
gpt = OpenAI(base_url=url, api_key="dummy")
claude = Anthropic(base_url=url, api_key="dummy")
gemini = genai.Client(api_key="dummy", vertexai=False, http_options={"base_url": url})

for api in range(4):
    history: list[Mapping[str, object]] = [{"role": "user", "content": "A7?"}]
    while True:
        result = agent(history=history)
        routes: list[Callable[[], object]] = [
            lambda: gpt.chat.completions.create(**result.to_openai()),
            lambda: gpt.responses.create(**result.to_openai_responses()),
            lambda: claude.messages.create(**result.to_anthropic()),
            lambda: gemini.models.generate_content(**result.to_google()),
        ]
        reply = result.read(routes[api]())
        history.append(reply.turn)
        if not reply.calls:
            break
        for call in reply.calls:
            if call.name is None:
                history.append(call.result(call.problem, error=True))
            elif call.name == "find":
                history.append(call.result(assert_type(call.arguments["id"], str)))
            else:
                history.append(call.result(assert_type(call.arguments["cents"], int)))
    print(assert_type(reply.output["said"], str), reply.ending, len(history))


def unused() -> None:
    assert_type(result.parse_partial("{").get("said"), str | None)
    whole: Output = result.parse_partial("{")  # type: ignore[assignment]
    more = bare(history=[HumanMessage("Hi"), *history]).with_tools([Tool("now")])
    for other in more.read(None).calls:
        assert_type(other.name, str | None)
    bare(history=[("user", "Hi")])  # type: ignore[list-item]
    reply.calls[0].arguments["id"]  # type: ignore[index]
"""


@pytest.mark.slow
def test_the_loop_runs_through_each_sdk_under_mypy(package, mock, tmp_path):
    script = [
        Calls([("find", {"id": "A7"}), ("find", {"id": "7"}), ("fnd", {})]),
        Calls([("refund", {"cents": "250"})]),
        '{"said": "Done."}',
    ]
    mock.reply = lambda *_: script[(len(mock.requests) - 1) % 3]
    write_files(tmp_path, {"loop.py": LOOP})
    env = package.environment(MYPYPATH=str(package.project / "src"))

    def run(*command):
        done = subprocess.run(
            [sys.executable, *command],
            cwd=tmp_path,
            env=env,
            text=True,
            capture_output=True,
            check=False,
        )
        assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
        return done.stdout

    assert run("loop.py", mock.url) == "Done. done 8\n" * 4
    for request in mock.requests[2::3]:
        sent = json.dumps(request)
        assert "Did you mean 'find'?" in sent and "Argument 'id'" in sent
        assert "low" in sent.lower() and "Look up an order" in sent
    chat, responses, claude, gemini = map(json.dumps, mock.requests[2::3])
    assert chat.count("breakpoint") == responses.count("breakpoint") == 2
    assert claude.count("cache_control") == 2 and "temperature" not in claude
    assert claude.count("c2ln") == gemini.count("c2ln") == 2
    run("-m", "mypy", "--strict", "loop.py")


def _question(api, text, has_image):
    image = {
        "chat": {"type": "image_url", "image_url": {"url": URL, "detail": "low"}},
        "responses": {"type": "input_image", "image_url": URL, "detail": "high"},
        "anthropic": {
            "type": "image",
            "source": {"type": "base64", "media_type": "image/png", "data": PNG},
        },
        "google": {"inlineData": {"mime_type": "image/png", "data": PNG}},
    }[api]
    if api == "google":
        return {"role": "user", "parts": [{"text": text}, *[image] * has_image]}
    part = {"type": "input_text" if api == "responses" else "text", "text": text}
    return {"role": "user", "content": [part, image] if has_image else text}


def _round(api, rng, calls):
    """The turns of some calls and their results. A call is its id and a number."""
    thinks, remarks = rng.random() < 0.5, rng.random() < 0.5
    answered = rng.sample(calls, len(calls))
    if api == "chat":
        made = [
            {"id": id, "type": "function"}
            | {"function": {"name": "find", "arguments": f'{{"n":  {n}}}'}}
            for id, n in calls
        ]
        turn = {"role": "assistant", "content": "Hm" if remarks else None}
        turn |= {"tool_calls": made, "refusal": None}
        return [turn | ({"reasoning_content": "Why?"} if thinks else {})] + [
            {"role": "tool", "tool_call_id": id, "content": f"r{n}"}
            for id, n in answered
        ]
    if api == "responses":
        thought = {"type": "reasoning", "id": "r", "summary": [], "content": []}
        remark = {"role": "assistant", "content": "Hm", "phase": "commentary"}
        call = {"type": "function_call", "name": "find", "status": "completed"}
        result = {"type": "function_call_output"}
        return [
            *[thought | {"encrypted_content": "e"}] * thinks,
            *[remark] * remarks,
            *(call | {"call_id": id, "arguments": f'{{"n": {n}}}'} for id, n in calls),
            *(result | {"call_id": id, "output": f"r{n}"} for id, n in answered),
        ]
    if api == "anthropic":
        blocks = [{"type": "thinking", "thinking": "Why?", "signature": "s"}] * thinks
        blocks += [{"type": "text", "text": "Hm", "citations": None}] * remarks
        use, result = {"type": "tool_use", "name": "find"}, {"type": "tool_result"}
        blocks += [use | {"id": id, "input": {"n": n}} for id, n in calls]
        results = [result | {"tool_use_id": i, "content": f"r{n}"} for i, n in answered]
        if calls[0][1] == 0:
            results[-1]["cache_control"] = {"type": "ephemeral", "ttl": "1h"}
        return [
            {"role": "assistant", "content": blocks},
            {"role": "user", "content": results},
        ]
    has_ids = rng.random() < 0.5
    named = {n: {"name": "find", **({"id": id} if has_ids else {})} for id, n in calls}
    parts = [{"functionCall": named[n] | {"args": {"n": n}}} for _, n in calls]
    parts[0]["thoughtSignature"] = "c2ln"
    results = [
        {"functionResponse": named[n] | {"response": {"output": f"r{n}"}}}
        for _, n in (answered if has_ids else calls)
    ]
    return [
        {"role": "model", "parts": [{"text": "Hm"}] * remarks + parts},
        {"role": "user", "parts": results},
    ]


def conversation(api, rng):
    turns, count = [], 0
    for _ in range(rng.randint(1, 3)):
        turns.append(_question(api, "{{ 1 }} é\n", rng.random() < 0.4))
        for _ in range(rng.randint(1, 3)):
            # Local servers count from 0 in each turn, and put dots into their ids.
            is_local = api == "chat" and rng.random() < 0.5
            calls = [
                (
                    f"functions.find:{i}" if is_local else f"call_{count + i + 1}",
                    count + i,
                )
                for i in range(rng.randint(1, 3))
            ]
            turns += _round(api, rng, calls)
            count += len(calls)
        if api == "chat":
            turns.append({"role": "assistant", "content": "So", "refusal": None})
        elif api == "responses":
            turns.append({"role": "assistant", "content": "So", "phase": None})
    return turns, count


def pairs(turns):
    """Each call's number with the text of its result, by the ids that were sent."""
    waiting, found = {}, []
    for node in tables(turns):
        id = next((v for k, v in node.items() if k == "id" or k.endswith("_id")), None)
        given = node.get("function", node)
        if (
            arguments := given.get("args")
            or given.get("input")
            or given.get("arguments")
        ):
            if id:
                table = (
                    json.loads(arguments) if isinstance(arguments, str) else arguments
                )
                waiting[id] = table["n"]
        elif id in waiting and node.get("type") != "reasoning":
            said = node.get("response", node)
            found.append((waiting.pop(id), said.get("output") or said["content"]))
    return sorted(found)


def without_alphabet(value):
    """Google's SDK writes base64 in the alphabet for URLs."""
    return json.dumps(value, sort_keys=True).replace(
        PNG.replace("/", "_").replace("+", "-"), PNG
    )


@pytest.mark.slow
@pytest.mark.parametrize("origin", APIS)
def test_random_conversations_stay_whole(library, mock, origin):
    for seed in range(15):
        history, count = conversation(origin, random.Random(seed))
        before = copy.deepcopy(history)
        result = library.bare(history=json.dumps(history) if seed % 2 else history)
        for api in APIS:
            mock.send(api, result, leave_out=["reasoning"])
            sent = without_alphabet(arrived(mock))
            if api == origin:
                assert sent == without_alphabet(before), seed
            else:
                assert pairs(arrived(mock)) == [
                    (n, f"r{n}") for n in range(count)
                ], seed
                for text in (PNG, "Hm", "{{ 1 }}"):
                    assert sent.count(text) == json.dumps(before).count(text), seed
        assert history == before


@pytest.mark.slow
@pytest.mark.parametrize("first", APIS)
def test_a_whole_reply_goes_into_a_history_for_any_api(library, mock, first):
    mock.reply = lambda *_: Calls([("find", {"id": "A1"}), ("find", {"id": "B2"})])
    result = library.agent(history=[ASK])
    raw = mock.send(first, result)
    reply = result.read(raw)
    assert reply == result.read(raw.model_dump_json(warnings=False))
    assert reply.ending == "calls"
    answers = [call.result(call.arguments) for call in reversed(reply.calls)]
    later = library.agent(history=[ASK, raw, *answers])
    stored = json.dumps([ASK, reply.turn, *answers])
    assert later.text == library.agent(history=stored).text
    assert later.text == library.agent(history=later.messages[1:]).text
    for api in APIS:
        mock.send(api, later, leave_out=["reasoning"])
    responses = [part["functionResponse"] for part in arrived(mock)[-1]["parts"]]
    outputs = [json.loads(each["response"]["output"]) for each in responses]
    assert outputs == [{"id": "A1"}, {"id": "B2"}]
    if first != "chat":
        with pytest.raises(library.RequestError, match=r"leave_out=\['reasoning'\]"):
            later.to_openai()


def test_langchain_s_messages(library, mock):
    thought = {"type": "thinking", "thinking": "Why?", "signature": "s"}
    call = {"id": "c", "name": "find", "args": {"n": 0}}
    history = [
        SystemMessage("Help."),
        HumanMessage(
            ["See", {"type": "image", "base64": PNG, "mime_type": "image/png"}]
        ),
        AIMessage([thought], tool_calls=[call]),
        ToolMessage("r0", tool_call_id="c", artifact=object()),
    ]
    result = library.bare(history=history)
    for api in APIS:
        mock.send(api, result, leave_out=["reasoning"])
        assert pairs(arrived(mock)) == [(0, "r0")]
        assert PNG in without_alphabet(arrived(mock))
    assert result.to_anthropic()["messages"][1]["content"][0] == thought
    history[-1].artifact = None
    assert library.bare(history=messages_to_dict(history)).text == result.text


def test_what_langchain_keeps_beside_a_text_is_not_lost(library):
    marked = {"type": "text", "text": "Help.", "cache_control": {"type": "ephemeral"}}
    result = library.bare(history=[SystemMessage([marked]), ASK])
    assert result.to_anthropic()["system"] == [marked]
    image = {"type": "image_url", "image_url": {"url": URL, "detail": "low"}}
    refusal = AIMessage("", additional_kwargs={"refusal": "No.", "mine": object()})
    result = library.bare(history=[HumanMessage([image], name="ann"), refusal])
    assert result.to_openai()["messages"] == [
        {"role": "user", "content": [image], "name": "ann"},
        {"role": "assistant", "content": "No."},
    ]
    with pytest.raises(library.RequestError, match=r"leave_out=\['name'\]"):
        result.to_anthropic()


def test_langchain_s_cache_marks_reach_their_own_api(library, mock):
    hour = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    point = {"prompt_cache_breakpoint": {"mode": "explicit"}}
    text, image = {"type": "text", "text": "r"}, {"type": "image_url", "image_url": URL}
    calls = [{"id": id, "name": "find", "args": {}} for id in "abc"]
    history = [
        SystemMessage([text | point]),
        HumanMessage([image | hour]),
        AIMessage("", tool_calls=calls),
        ToolMessage([text | hour], tool_call_id="a"),
        ToolMessage([text | point], tool_call_id="b"),
        ToolMessage("r", tool_call_id="c", additional_kwargs=hour),
    ]
    for given in (history, messages_to_dict(history)):
        mock.send("anthropic", library.bare(history=given))
        question, _, results = (turn["content"] for turn in arrived(mock))
        assert question[0]["source"]["data"] == PNG
        marks = [hour.items() <= each.items() for each in (*question, *results)]
        assert marks == [True, True, False, True]
        mock.send("chat", library.bare(history=given))
        contents = [turn["content"] for turn in arrived(mock)]
        assert [contents[0], *contents[3:]] == [
            [text | point],
            "r",
            [text | point],
            "r",
        ]
        assert "cache_control" not in json.dumps(contents)


@pytest.mark.parametrize("role", ["user", "system", "assistant"])
def test_empty_keys_go_back_to_their_api_alone(library, role):
    turn = {"role": role, "content": "a"}
    for keys, own in [({"name": None}, "messages"), ({"status": None}, "input")]:
        result = library.bare(history=[ASK, turn | keys])
        request = result.to_openai() | result.to_openai_responses()
        for key in ("messages", "input"):
            assert request[key] == [ASK, turn | keys if key == own else turn]
        assert result.to_anthropic()["messages"] == [ASK, turn]
    mine = library.bare(history=[ASK | {"note": ""}])
    assert mine.to_openai()["messages"] == [ASK]


def test_google_s_interactions_are_read(library, mock):
    picture = {"type": "image", "mime_type": "image/png", "data": PNG}
    asked = {
        "type": "user_input",
        "content": [{"type": "text", "text": "A7?"}, picture],
    }
    steps = [
        {"type": "thought", "signature": "c2ln"},
        {"type": "model_output", "content": [{"type": "text", "text": "Hm"}]},
        {"type": "function_call", "id": "c", "name": "find", "arguments": {"id": "A7"}},
    ]
    data = {"id": "i", "status": "requires_action", "steps": [asked, *steps]}
    result, raw = library.agent(history=[asked]), Interaction.model_validate(data)
    reply = result.read(raw)
    assert reply == result.read(data) and (reply.text, reply.ending) == ("Hm", "calls")
    assert (reply.calls[0].name, reply.calls[0].arguments) == ("find", {"id": "A7"})
    answer = {"type": "function_result", "call_id": "c", "result": {"at": "Oslo"}}
    for history in ([asked, raw], [asked, reply.turn], raw.steps):
        later = library.bare(history=[*history, answer])
        for api in APIS:
            mock.send(api, later, leave_out=["reasoning"])
            sent = without_alphabet(arrived(mock))
            assert [sent.count(text) for text in ("A7?", PNG, "Hm", "Oslo")] == [1] * 4
        with pytest.raises(library.RequestError, match="leave_out"):
            later.to_openai_responses()
    done = {"status": "completed", "steps": steps[:2]}
    assert result.read(done).ending == "done"
    assert result.read(done | {"status": "incomplete"}).ending == "cut off"
    for wrong in ({"status": "in_progress"}, {"errors": [{"message": "No."}]}):
        with pytest.raises(library.OutputError, match="The reply"):
            result.read(done | wrong)


@pytest.mark.slow
def test_a_damaged_turn_or_reply_is_read_or_refused_in_words(library, mock):
    rng, result = random.Random(0), library.agent(history=[ASK])
    mock.reply = lambda *_: Calls([("find", {"id": "A1"})])
    replies = [json.loads(mock.send(api, result).model_dump_json()) for api in APIS]
    image = {"type": "image", "mime_type": "image/png", "data": PNG}
    steps = [
        {"type": "model_output", "content": [image]},
        {"type": "function_call", "id": "c", "name": "find", "arguments": {}},
    ]
    replies.append({"status": "completed", "steps": steps})
    marked = {"type": "text", "text": "a", "cache_control": {"type": "ephemeral"}}
    chain = [
        HumanMessage([image, marked]),
        AIMessage([marked], tool_calls=[{"id": "c", "name": "find", "args": {}}]),
        ToolMessage([marked], tool_call_id="c"),
    ]
    histories = [conversation(api, rng)[0] for api in APIS]
    histories.append(messages_to_dict(chain))
    histories.append(
        [*steps, {"type": "function_result", "call_id": "c", "result": ""}]
    )
    junk = [None, 1, "", "text", [], [1], [[]], {}, {"type": []}, [{"type": {}}], image]
    methods = ["to_openai", "to_openai_responses", "to_anthropic", "to_google"]
    for _ in range(3000):
        given = json.loads(json.dumps(rng.choice([*replies, *histories])))
        table = rng.choice([table for table in tables(given) if table])
        table[key := rng.choice([*table])] = rng.choice(junk)
        if rng.random() < 0.2:
            del table[key]
        with suppress(library.PromptError):
            if isinstance(given, dict):
                reply = result.read(given)
                given = [ASK, reply.turn, *(call.result("r") for call in reply.calls)]
            later = library.agent(history=given)
            json.dumps(getattr(later, rng.choice(methods))(leave_out=["reasoning"]))


def test_a_role_that_is_a_class_s_default_is_kept(library):
    history = [genai.types.UserContent("a"), genai.types.ModelContent("b")]
    contents = library.bare(history=history).to_google()["contents"]
    assert [turn["role"] for turn in contents] == ["user", "model"]


def test_a_document_s_context_is_not_dropped(library):
    source = {"type": "text", "media_type": "text/plain", "data": "x"}
    document = {"type": "document", "source": source, "context": "It is a draft."}
    with pytest.raises(library.RequestError, match=r"leave_out=\['context'\]"):
        library.bare(history=[{"role": "user", "content": [document]}]).to_openai()


def test_what_a_model_wrote_and_its_api_refuses_is_mended(library):
    use = {"type": "tool_use", "id": "c", "name": "find", "input": {}}
    turn = {"role": "assistant", "content": [{"type": "text", "text": "\n\n"}, use]}
    request = library.bare(history=[ASK, turn, called()[2]]).to_anthropic()
    assert request["messages"][1]["content"] == [use]
    signed = {"text": "", "thoughtSignature": "c2ln"}
    turn = {"role": "model", "parts": [{"text": "a"}, {"text": ""}, signed]}
    request = library.bare(history=[ASK, turn]).to_google()
    assert request["contents"][1]["parts"] == [{"text": "a"}, signed]
    turn = {"role": "assistant", "content": "a", "reasoning_content": "b"}
    history = [*called({"n": 1}), turn | {"tool_calls": []}]
    assert library.bare(history=history).to_openai()["messages"] == [
        *called('{"n": 1}'),
        turn,
    ]


def test_a_turn_that_was_seen_before_is_read_as_if_it_were_new(library):
    history = called('{"n": 1}')
    first = library.bare(history=history)
    expected = copy.deepcopy(first.to_anthropic())
    twice = library.bare(history=history * 2).to_anthropic()["messages"]
    assert twice[1]["content"][0]["id"] != twice[4]["content"][0]["id"]
    for request in (first.to_anthropic(), first.to_openai()):
        for table in list(tables(request)):
            table.clear()
    assert (
        first.to_anthropic() == library.bare(history=history).to_anthropic() == expected
    )
    with pytest.raises(AttributeError, match="cannot be changed"):
        first.messages[1].content = "Another"
    assert copy.deepcopy(first).to_anthropic() == expected
    assert library.bare(history=history).to_openai()["messages"] == history
    history[1]["tool_calls"][0]["function"]["arguments"] = "top secret"
    for _ in range(2):
        with pytest.raises(library.ArgumentError, match="not allowed"):
            library.bare(history=history)


def called(arguments="{}", result="ok"):
    call = {"id": "c", "type": "function"}
    call["function"] = {"name": "find", "arguments": arguments}
    return [
        ASK,
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": result},
    ]


@pytest.mark.parametrize("phrase", ["top secret", "for your eyes"])
def test_guards_see_every_text(library, phrase):
    use = {"type": "tool_use", "id": "c", "name": "f", "input": {"data": [phrase]}}
    cited = {"type": "text", "text": "x", "citations": [{"cited_text": phrase}]}
    encoded = base64.b64encode(phrase.encode()).decode()
    halves = [{"type": "text", "text": half} for half in phrase.split(" ", 1)]
    for history in [
        called(result=phrase),
        called(result=[{"type": "text", "text": phrase}]),
        called(json.dumps({"q": phrase}).replace("o", "\\u006f")),
        [{"role": "assistant", "content": [use]}],
        [{"role": "assistant", "content": [cited]}],
        [{"role": "user", "content": halves}],
        [{"role": "assistant", "content": [{"type": "thinking", "thinking": phrase}]}],
        [{"parts": [{"functionResponse": {"name": "f", "response": {phrase: 1}}}]}],
        [{"type": "function_call_output", "call_id": "c", "output": phrase}],
        [ToolMessage(phrase, tool_call_id="c")],
        [AIMessage("", additional_kwargs={"reasoning_content": phrase})],
        called(result=f"data:text/plain;base64, {phrase}"),
        called({"data": phrase.replace(" ", "")}),
        called(result="Got " + json.dumps(json.dumps(phrase).replace("o", "\\u006f"))),
        [{"parts": [{"inline_data": {"mime_type": "text/csv", "data": encoded}}]}],
    ]:
        with pytest.raises(library.PromptError, match="not allowed|deny_"):
            library.bare(history=history)
    with pytest.raises(library.ArgumentError, match="max_input_length"):
        library.bare(history=called(result="x" * 400_000) * 3)


@pytest.mark.anyio
async def test_a_client_gets_labelled_text(client):
    history = json.dumps(called('{"id": "A7"}', "{{ 1 }}"))
    assert await texts(client, "bare", {"history": history}) == [
        "Where is A7?",
        '[call of find] {"id": "A7"}',
        "[result of find] {{ 1 }}",
    ]


@pytest.mark.parametrize(
    "history, message",
    [
        (called()[:2], "Message 2 calls 'find', but no result"),
        ([*called()[:2], ASK, called()[2]], "Message 2 calls 'find'"),
        ([ASK, called()[2]], "no call of it"),
    ],
)
def test_a_call_and_its_result_stay_together(library, history, message):
    with pytest.raises(library.RequestError, match=message):
        library.bare(history=history).to_openai()


@pytest.mark.parametrize(
    "arguments, problem",
    [
        ('{"id": "A', "is not valid JSON"),
        ("[1]", "must be a JSON object"),
        ('{"id": "A1", "id": "A2"}', "appears twice"),
        ("", "Argument 'id' is required"),
        ('{"id": "A1", "to": 1}', "has no field 'to'"),
    ],
)
def test_a_wrong_call_can_be_answered_on_any_api(library, mock, arguments, problem):
    mock.reply = lambda *_: Calls([("find", arguments)])
    result = library.agent(history=[ASK])
    reply = result.read(mock.send("chat", result))
    (call,) = reply.calls
    assert (call.name, call.called) == (None, "find") and problem in call.problem
    mock.reply = lambda *_: "yes"
    later = library.agent(history=[ASK, reply.turn, call.result("No.", error=True)])
    for api, flag in zip(APIS, ["Error: No.", "Error: No.", "is_error", '"error"']):
        mock.send(api, later)
        assert flag in json.dumps(arrived(mock))


def test_an_image_from_a_tool(library, mock):
    mock.reply = lambda *_: Calls([("find", {"id": "A1"})])
    result = library.agent(history=[ASK])
    reply = result.read(mock.send("chat", result))
    image = library.Media("image", "a", "image/png", base64.b64decode(PNG))
    later = library.agent(
        history=[ASK, reply.turn, reply.calls[0].result(["x", image])]
    )
    for api in APIS[1:]:
        mock.send(api, later)
        assert PNG in without_alphabet(arrived(mock))
    with pytest.raises(library.RequestError, match="from the role 'tool'.*'image'"):
        later.to_openai()
    mock.send("chat", later, leave_out=["image", "cache"])
    assert arrived(mock)[-1]["content"] == "x"


@pytest.mark.parametrize(
    "api, cut, refused",
    [
        ("chat", "length", "refusal"),
        ("responses", "max_output_tokens", "refusal"),
        ("anthropic", "max_tokens", "refusal"),
        ("google", "MAX_TOKENS", "SAFETY"),
    ],
)
def test_endings(library, mock, api, cut, refused):
    result = library.agent(history=[ASK])
    for reason, ending in [(cut, "cut off"), (refused, "refused")]:
        mock.reply = lambda *_, reason=reason: Stopped('{"said": "x"}', reason)
        reply = result.read(mock.send(api, result))
        assert reply.ending == ending
        with pytest.raises(library.OutputError, match=ending):
            _ = reply.output
    lead = "" if api == "chat" else "<think>"
    mock.reply = lambda *_: lead + 'Hm {"said": 1}</think>{"said": "x"}'
    reply = result.read(mock.send(api, result))
    assert (reply.text, reply.output) == ('{"said": "x"}', {"said": "x"})
    for bad in [Stopped("x", "OTHER"), Raw(200, {})]:
        mock.reply = lambda *_, bad=bad: bad
        with pytest.raises(library.OutputError, match="The reply"):
            result.read(mock.send(api, result))


def test_tools_that_are_known_at_run_time(library, mock):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    own = {"type": "function", "function": {"name": "a", "parameters": schema}}
    own["function"]["strict"] = False
    plain = library.bare(history=[ASK])
    result = plain.with_tools(
        [own, library.Tool("b"), {"name": "c", "inputSchema": {}}]
    )
    assert "tools" not in plain.to_openai(tool_choice="auto")
    assert result.to_openai()["tools"][0] == own
    mock.reply = lambda *_: Calls([("a", {"n": 1})])
    for api in APIS:
        (call,) = result.read(mock.send(api, result, tool_choice="a")).calls
        assert (call.name, call.arguments) == ("a", {"n": 1})
    for wrong, message in [
        (lambda: result.with_tools([own]).to_openai(), "cannot be called 'a'"),
        (lambda: result.to_openai(tool_choice="z"), "the tools are a, b and c"),
        (lambda: plain.to_openai(tool_choice="required"), "there is no tool"),
        (lambda: plain.with_tools([{"type": "web_search"}]), "go into extra"),
    ]:
        with pytest.raises(library.RequestError, match=message):
            wrong()


class _Leg(pydantic.BaseModel, extra="forbid"):
    mode: Literal["air", "sea"]
    days: int = pydantic.Field(ge=1, le=9)


class _Trip(pydantic.BaseModel):
    legs: list[_Leg] = pydantic.Field(min_length=1)
    note: str | None = pydantic.Field(None, max_length=3)


def test_their_calls_are_judged_as_jsonschema_does(library):
    schema, rng = _Trip.model_json_schema(), random.Random(0)
    result = library.bare(history=[ASK]).with_tools([library.Tool("go", None, schema)])
    validator, names = jsonschema.Draft202012Validator(schema), set()

    def call_with(arguments):
        use = {"type": "tool_use", "id": "c", "name": "go", "input": arguments}
        return result.read({"content": [use], "stop_reason": "tool_use"}).calls[0]

    for _ in range(300):
        leg = {"mode": "air", "days": 2}
        trip = {"legs": [leg]}
        table, key = rng.choice([leg, trip]), rng.choice([*leg, "legs", "note", "x"])
        table[key] = rng.choice([None, True, 0, 2.0, 2.5, 10, "sea", "long", [], {}])
        if rng.random() < 0.2:
            del table[key]
        names.add(name := call_with(trip).name)
        assert (name == "go") == validator.is_valid(trip), trip
    assert names == {"go", None}
    assert call_with({"legs": [{"days": "2"}]}).problem == (
        "Argument 'legs[0].mode' is required.\n"
        "Argument 'legs[0].days' takes the type integer, but got '2'."
    )


def chat_reply(*calls, text=None):
    made = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": given}}
        for id, name, given in calls
    ]
    message = {"content": text, "tool_calls": made}
    return {"choices": [{"message": message, "finish_reason": "stop"}]}


def test_a_result_is_json_or_refused(library):
    reply = library.agent(history=[ASK]).read(chat_reply(("c", "find", "{}")))
    result = reply.calls[0].result
    image = library.Media("image", "a", "image/png", b"x")
    for value in (object(), iter("ab"), {1}, {"a": 1}.values(), {"it": image}, b"x"):
        with pytest.raises(TypeError, match="cannot hold"):
            result(value)
    assert result([{"ok": True}, image])["content"][0]["text"] == '{"ok": true}'
    value = [date(2020, 1, 2), Decimal("1.50"), HTTPStatus.OK]
    assert result(value)["content"] == '["2020-01-02", "1.50", 200]'
    failed = result(OSError("Error: gone"), error=True)
    sent = library.bare(history=[ASK, reply.turn, failed]).to_openai()
    assert sent["messages"][-1]["content"] == "Error: gone"


def test_a_call_of_a_provider_s_own_tool_is_no_answer(library):
    read, shell = library.agent(history=[ASK]).read, {
        "type": "shell_call",
        "call_id": "c",
    }
    for item in (shell, {"type": "mcp_approval_request", "id": "a"}):
        with pytest.raises(library.OutputError, match=f"waits for .* '{item['type']}'"):
            read({"status": "completed", "output": [item]})
    hosted = [shell, {"type": "shell_call_output", "call_id": "c", "output": []}]
    assert read({"status": "completed", "output": hosted}).ending == "done"


@pytest.mark.parametrize("id", ["x", "", None])
def test_results_follow_their_calls_where_ids_cannot_tell(library, id):
    result = library.agent(history=[ASK])
    reply = result.read(chat_reply(*((id, "find", f'{{"n": {n}}}') for n in (0, 1))))
    first, second = (call.result(f"r{n}") for n, call in enumerate(reply.calls))
    later = library.bare(history=[ASK, reply.turn, second, first])
    assert [turn["content"] for turn in later.to_openai()["messages"][2:]] == [
        "r0",
        "r1",
    ]
    for request in (
        later.to_anthropic(),
        later.to_google(),
        later.to_openai_responses(),
    ):
        assert pairs(request) == [(0, "r0"), (1, "r1")]
    other = result.read(chat_reply(("", "refund", "{}")))
    if not id:
        with pytest.raises(library.RequestError, match="no call of it"):
            library.bare(history=[ASK, other.turn, first]).to_google()


def test_langchain_s_reasoning_goes_back_and_its_replies_are_read(library, mock):
    mock.reply = lambda *_: Calls([("find", {"id": "A1"})])
    llm = ChatOpenAI(
        model="m", base_url=mock.url, api_key="dummy", use_responses_api=True
    )
    reply = library.agent(history=[ASK]).read(message := llm.invoke("Hi"))
    (call,) = reply.calls
    assert (call.name, call.arguments) == ("find", {"id": "A1"})
    llm.invoke(["Hi", message, ToolMessage("r", tool_call_id=call.id)])
    expected = arrived(mock)[1:]
    for turn in (message, reply.turn, dumpd(message)):
        mock.send("responses", library.bare(history=[ASK, turn, call.result("r")]))
        assert arrived(mock)[1:] == expected
    block = {"type": "reasoning", "reasoning": "Hm", "extras": {"signature": "s"}}
    claude = AIMessage([block], response_metadata={"model_provider": "anthropic"})
    history = [ChatMessage("Rule", role="developer"), ASK, claude, ASK]
    request = library.bare(history=history).to_anthropic()
    thought = {"type": "thinking", "thinking": "Hm", "signature": "s"}
    assert (request["system"], request["messages"][1]["content"]) == ("Rule", [thought])


def marked(role="user", *more, **mark):
    text = {"type": "text", "text": "x", "cache_control": {"type": "ephemeral", **mark}}
    return {"role": role, "content": [text, *more]}


def test_the_spec_s_marks_give_way_to_a_longer_one_and_to_a_tool_s(library):
    request = library.agent(history=[marked(ttl="1h"), ASK]).to_anthropic()
    assert "cache_control" not in str(request["system"])
    assert "cache_control" in str(request["messages"][-1])
    tool = {"name": "z", "input_schema": {}, "cache_control": {"type": "ephemeral"}}
    result = library.agent(history=[marked(), marked(), ASK]).with_tools([tool])
    assert str(result.to_anthropic()).count("cache_control") == 4


def test_a_gateway_s_marks_reach_claude_by_either_api(library):
    history = [
        marked("system"),
        marked("user", _question("chat", "", True)["content"][1]),
    ]
    result = library.bare(history=history)
    assert result.to_openai(model="anthropic/claude-opus-5")["messages"] == history
    assert str(result.to_anthropic()).count("cache_control") == 2
    assert result.to_openai()["messages"][0]["content"] == "x"


def test_a_blank_between_two_texts_still_parts_them(library, mock):
    blocks = [{"type": "text", "text": text} for text in ("The sky is", " ", "blue")]
    history = [ASK, {"role": "assistant", "content": blocks}, ASK]
    for api in APIS[1:]:
        mock.send(api, library.bare(history=history))
        assert '" blue"' in json.dumps(arrived(mock))


def test_an_answer_about_a_tag_keeps_its_text(library):
    read = library.agent(history=[ASK]).read
    for text in ("Add:\n\n</think>\n\nThen run it.", "<think> is Qwen's tag."):
        said = {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
        assert read(said).text == read(chat_reply(text=text)).whole_text == text
    assert read(chat_reply(text=text)).text == text
    assert read(chat_reply(text="<think>Only this.</think>")).text == ""


@pytest.mark.parametrize("value", ["NaN", "1e999", r'"\ud800"'])
def test_arguments_that_no_sdk_can_send_go_on_as_text(library, mock, value):
    mock.send("anthropic", library.bare(history=called(f'{{"n": {value}}}')))
    assert "invalid_json" in arrived(mock)[1]["content"][0]["input"]


def test_the_sdks_tools_can_be_added_and_are_guarded(library):
    schema = {"type": "object", "properties": {"type": {"type": "string"}}}
    googles = {"type": "OBJECT", "properties": {"type": {"type": "STRING"}}}
    result = library.bare(history=[ASK])
    for tool in (
        mcp.types.Tool(name="z", input_schema=schema),
        genai.types.FunctionDeclaration(name="z", parameters=googles),
        genai.types.FunctionDeclaration(name="z", parameters_json_schema=schema),
    ):
        sent = result.with_tools([tool]).to_anthropic()["tools"]
        assert sent == [{"name": "z", "input_schema": schema}]
    strict = {"name": "z", "parameters": schema, "strict": True}
    forms = [{"type": "function", "function": strict}, {"type": "function", **strict}]
    for more in (result.with_tools([form]) for form in forms):
        assert more.to_openai()["tools"] + more.to_openai_responses()["tools"] == forms
    with pytest.raises(library.RenderError, match="deny_output"):
        result.with_tools([library.Tool("z", "for your eyes")])


def test_google_s_extra_joins_but_never_replaces(library):
    result = library.agent(history=[ASK])
    extra = {"generationConfig": {"thinkingConfig": {"includeThoughts": True}}}
    assert (
        result.to_google(extra=extra)["config"]["http_options"]["extra_body"] == extra
    )
    for extra in (
        {"generation_config": {"max_output_tokens": 7}},
        {"generationConfig": {"thinkingConfig": {"thinkingLevel": "HIGH"}}},
        {"systemInstruction": {}},
    ):
        with pytest.raises(library.RequestError, match="would replace"):
            result.to_google(extra=extra)


def test_a_request_is_the_caller_s_to_change(library):
    request = library.agent(history=[ASK]).to_openai()
    before = copy.deepcopy(request)
    for table in list(tables(request)):
        table.clear()
    assert library.agent(history=[ASK]).to_openai() == before


def test_a_spec_never_turns_a_call_into_text(tmp_path):
    turns = """[
      { role = "assistant", content = [{ type = "tool_use", id = "a", name = "f", input = { n = 1 } }] },
      { role = "tool", tool_call_id = "a", content = "ok" },
    ]"""
    write_files(tmp_path, {"turns.json": json.dumps(called('{"n": 1}'))})
    write_files(tmp_path / "specs", {"server.toml": SPEC})
    shown = promptc(
        "render", "specs", "bare", "history=@turns.json", "--api=google", cwd=tmp_path
    )
    body = json.loads(shown.stdout)
    assert pairs(body["contents"]) == [(1, "ok")]
    assert body["generation_config"] == {"max_output_tokens": 99}
    wrong = SPEC.replace('"messages" }', f'"messages", default = {turns} }}')
    write_files(tmp_path / "specs", {"server.toml": wrong})
    checked = promptc("check", "specs", cwd=tmp_path)
    assert "only turns of a role and a text" in checked.stdout + checked.stderr
