"""The same random prompts give the reference's answer by every way out of a spec."""

import base64
import inspect
import json
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import groupby
from types import SimpleNamespace

import pytest
from fastmcp import FastMCP
from mcp import Client, MCPError
from mcp.server import MCPServer

from http_support import serving
from oracle import fuzz, surface
from oracle.calls import Answer, Refusal, Request
from oracle.generator.samples import declared_as
from oracle.generator.types import kind_of
from oracle.judge import judge, reference_and_requests, write_project
from oracle.reference.prompts import Reference
from oracle.reference.values import FromPython
from support import build, promptc
from tools.eval.mock_model import MockModel
from tools.studio.running import Studio

pytestmark = [pytest.mark.slow, pytest.mark.anyio]

# Each route words a refusal in its own way. `test_whole_prompts.py` compares the causes.
ERROR = "an error for the caller"
SEED, COUNT = "routes", 14
VERSION, VARIANT, CONTEXT = (f"promptc/{k}" for k in ("version", "variant", "context"))
# Random prompts seldom print a JSON string that reads as another value.
ECHO = {
    "spelling": "toml",
    "files": {},
    "spec": {
        "prompts": [
            {
                "name": "p99",
                "arguments": [{"name": "value", "type": "json"}],
                "template": "{{ value | json }}",
            }
        ]
    },
    "requests": [
        {"prompt": "p99", "arguments": {"value": text}, "context": {}, "meta": {}}
        for text in ('"12"', "12", '"null"', '"[draft"', '"\\"a\\""', '["1", 1]')
    ],
}
# Only one random prompt in ten has tools.
AGENT = ECHO | {
    "spec": {
        "prompts": [
            {
                "name": "p98",
                "arguments": [{"name": "value"}],
                "model": {"tool_choice": "required"},
                "tools": ["stop", {"name": "look-up", "description": "Seeks it"}],
                "messages": [
                    {"role": "system", "text": "Help.", "cache": True},
                    {"parts": [{"text": "See:"}, {"text": "{{ value }}"}]},
                ],
            }
        ]
    },
    "requests": [request | {"prompt": "p98"} for request in ECHO["requests"][:2]],
}


@dataclass(frozen=True)
class Asked:
    name: str
    reference: Reference
    request: Request

    def answers(self, **meta):
        request = replace(self.request, meta=self.request.meta | meta)
        answers = self.reference.answers(request)
        return [ERROR if isinstance(one, Refusal) else one for one in answers]

    @property
    def prompts(self):
        return self.reference.spec["prompts"]

    @property
    def prompt(self):
        """The version that answers, if any does."""
        for answer in self.answers():
            for prompt in self.prompts if answer != ERROR else ():
                if prompt.get("version", "1.0.0") == answer.version:
                    return prompt
        return None

    @property
    def pinned(self):
        pin = self.request.meta.get(VERSION)
        return f"{self.name}@{pin}" if pin else self.request.prompt

    @property
    def deployed(self):
        """With its context from the command line, where a request cannot carry any."""
        meta = dict(self.request.meta)
        request = replace(self.request, context=meta.pop(CONTEXT, {}), meta=meta)
        return replace(self, request=request)

    @property
    def flags(self):
        return [f"--context={k}={v}" for k, v in self.request.context.items()]

    def of_kind(self, *kinds):
        declared = (declared_as(a) for p in self.prompts for a in p["arguments"])
        return {each["name"] for each in declared if kind_of(each) in kinds}

    @property
    def values(self):
        """As a program gives them: real lists, objects and JSON values."""
        whole = self.of_kind("json")
        nested = self.of_kind("array", "object", "map", "messages", "images")
        return {
            name: (
                json.loads(text)
                if (name in whole and text.strip() not in ("", "nan"))
                or (name in nested and text.startswith(("[", '{"', "{}")))
                else text
            )
            for name, text in self.request.arguments.items()
        }


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    samples = fuzz.samples_of(SEED, 0, COUNT)
    samples = {
        name: samples[name]
        for name, verdict in judge(samples).items()
        # That limit counts a value's text, which is not the same on every route.
        if not verdict.refusal and "max_input_length" not in repr(samples[name])
    } | {"p98": AGENT, "p99": ECHO}
    asked = []
    for name, sample in samples.items():
        reference, requests = reference_and_requests(sample, name)
        for request in (r for r in requests if "unknown" not in r.arguments):
            asked.append(Asked(name, reference, replace(request, context={})))
    folder = tmp_path_factory.mktemp("routes")
    specs = write_project(folder / "specs", samples)
    root = specs / "assets/project"
    return SimpleNamespace(
        samples=samples,
        asked=asked,
        specs=specs,
        package=build(folder, specs),
        root=root,
        root_flag=f"--root=project={root}",
    )


@pytest.fixture
def library(world):
    with world.package.imported() as library:
        library.configure(roots={"project": world.root}, store="off")
        yield library


def agree(pairs, least=20):
    """Each pair is what a route gave, and all that it may give."""
    for asked, got, right in pairs:
        assert got in right, asked.request
    assert sum(got != ERROR for _, got, _ in pairs) >= least


def from_wire(reply):
    messages = tuple((m["role"], *content_of(m["content"])) for m in reply["messages"])
    version, deprecated, *others = (
        reply["_meta"].get(f"promptc/{key}")
        for key in ("version", "deprecated", "variant", "model", "output_schema")
    )
    tools = [{"description": None} | t for t in reply["_meta"].get("promptc/tools", ())]
    return Answer(messages, version, deprecated or False, *others, tools or None)


def content_of(block):
    match block["type"]:
        case "resource":
            own = block["resource"]
            data = own["text"] if "text" in own else base64.b64decode(own["blob"])
            return "resource", own["uri"], data
        case "resource_link":
            return "link", block["uri"], block["name"]
        case "image" | "audio":
            return "media", block["mimeType"], base64.b64decode(block["data"])
    return "text", block["text"]


def as_sent(answer):
    if answer == ERROR:
        return answer
    messages = [
        (role.replace("system", "user"), *rest) for role, *rest in answer.messages
    ]
    return replace(answer, messages=tuple(messages), joins=(), marks=())


def served(asked):
    is_internal = asked.prompts[0].get("internal")
    return [ERROR] if is_internal else [*map(as_sent, asked.answers())]


def turns(answer):
    """Each speaker's messages, with a label if there is more than the user."""
    messages = as_sent(answer).messages
    is_conversation = any(role == "assistant" for role, *_ in messages)
    for role, own in groupby(messages, lambda message: message[0]):
        yield f"{role.title()}:" * is_conversation, [message[1:] for message in own]


def from_python(asked):
    """The answers for a caller whose blank text is a value."""
    given = {
        name: text if text.strip() else FromPython(text)
        for name, text in asked.request.arguments.items()
    }
    return replace(asked, request=replace(asked.request, arguments=given)).answers()


def test_rest(world):
    def answer(reply):
        messages, joins, marks = [], [], []
        for turn in reply["messages"]:
            blocks = turn["content"]
            if isinstance(blocks, str):
                blocks = [{"type": "text", "text": blocks}]
            joins += range(len(messages) + 1, len(messages) + len(blocks))
            messages += [(turn["role"], *content_of(block)) for block in blocks]
            marks += [len(messages) - 1] * turn.get("cache", False)
        tools = [{"description": None} | tool for tool in reply.get("tools", ())]
        others = [*map(reply.get, ("variant", "model", "output_schema"))]
        others += tools or None, tuple(joins), tuple(marks)
        deprecated = reply.get("deprecated", False)
        return Answer(tuple(messages), reply["version"], deprecated, *others)

    pairs = []
    with serving(world.package, "--rest", "--store=off", world.root_flag) as server:
        for asked in world.asked:
            body = {
                k.removeprefix("promptc/"): v for k, v in asked.request.meta.items()
            }
            path = f"/v1/prompts/{asked.request.prompt}"
            response = server.client.post(path, json=body | {"arguments": asked.values})
            assert response.status_code in (200, 404, 422), response.text
            got = answer(response.json()) if response.is_success else ERROR
            is_internal = asked.prompts[0].get("internal")
            pairs.append((asked, got, [ERROR] if is_internal else from_python(asked)))
    agree(pairs)


def test_the_library(world, library):
    pairs = []
    for asked in world.asked:
        meta = asked.request.meta
        try:
            function = library.PROMPTS[asked.pinned]
            parameters = [*inspect.signature(function).parameters]
            declared = inspect.getmodule(function)._PROMPT.arguments
            values = {p: asked.values.get(a.name) for p, a in zip(parameters, declared)}
            for other in parameters[len(declared) :]:
                values[other] = meta.get(f"promptc/{other.rstrip('_')}")
            is_foreign = asked.values.keys() - {argument.name for argument in declared}
            if is_foreign or (VARIANT in meta and "variant" not in str(parameters)):
                continue  # Python itself refuses such a keyword.
            got = surface.answer_of(function(**values))
        except (KeyError, ArithmeticError, library.PromptError):
            got = ERROR
        pairs.append((asked, got, from_python(asked)))
    agree(pairs)


@pytest.mark.parametrize("route", ["stdio", "http", "MCPServer", "FastMCP"])
async def test_a_client(world, library, route):
    options, pairs = ["--store=off", world.root_flag], []
    with ExitStack() as stack:
        if route == "stdio":
            connection = world.package.client(*options)
        elif route == "http":
            running = stack.enter_context(serving(world.package, *options))
            connection = Client(running.url)
        else:
            host = (MCPServer if route == "MCPServer" else FastMCP)("theirs")
            library.PROMPTS.mount(host)
            connection = Client(getattr(host, "_mcp_server", host))
        async with connection as client:
            for asked in world.asked:
                request = asked.request
                try:
                    reply = await client.get_prompt(
                        request.prompt, request.arguments, meta=request.meta
                    )
                    got = from_wire(reply.model_dump(by_alias=True, mode="json"))
                except MCPError as error:
                    assert error.code in (-32602, -32002), error
                    got = ERROR
                pairs.append((asked, got, served(asked)))
    agree(pairs)


async def test_the_tools(world):
    def blocks(answer):
        if answer == ERROR:
            return answer
        labelled = ([("text", name)] * bool(name) + own for name, own in turns(answer))
        return [block for turn in labelled for block in turn]

    pairs = []
    async with world.package.client(
        "--store=off", "--tools", world.root_flag
    ) as client:
        for asked in world.asked:
            given = {"name": asked.request.prompt, "arguments": asked.values}
            reply = await client.call_tool("get_prompt", given, meta=asked.request.meta)
            content = reply.model_dump(by_alias=True, mode="json")["content"]
            got = ERROR if reply.is_error else [*map(content_of, content)]
            pairs.append((asked, got, [*map(blocks, served(asked))]))
    agree(pairs)


def test_render(world):
    pairs = []
    for asked in (each.deployed for each in world.asked[::2]):
        words = [f"{name}={text}" for name, text in asked.request.arguments.items()]
        if variant := asked.request.meta.get(VARIANT):
            words.append(f"--variant={variant}")
        flags = ["--json", world.root_flag, *asked.flags]
        outcome = promptc("render", world.specs, asked.pinned, *words, *flags)
        got = ERROR if outcome.status else from_wire(json.loads(outcome.stdout))
        pairs.append((asked, got, [*map(as_sent, asked.answers())]))
    agree(pairs, least=10)


def test_the_studio(world):
    pairs = []
    with Studio(world.specs, ".", world.root_flag) as studio:
        for asked in (each.deployed for each in world.asked):
            if not asked.prompt:
                continue
            reply = studio.call(
                "preview",
                server="oracle-prompts",
                name=asked.name,
                version=asked.pinned.partition("@")[2] or None,
                variant=asked.request.meta.get(VARIANT),
                arguments=asked.request.arguments,
                context=asked.request.context,
                view="mcp",
            )
            got = from_wire(json.loads(reply["text"])) if "text" in reply else ERROR
            pairs.append((asked, got, [*map(as_sent, asked.answers())]))
    agree(pairs)


def test_an_exported_script(world, tmp_path):
    def inlined(kind, first, second=None):
        if kind == "resource":
            text = second.removesuffix("\n")
            return f'<resource uri="{first}">\n{text}\n</resource>'
        return f"[{second}]({first})" if kind == "link" else first

    def printed(answer):
        if answer == ERROR:
            return answer
        return "\n\n".join(
            f"{name} " * bool(name) + "\n\n".join(inlined(*each) for each in own)
            for name, own in turns(answer)
        )

    assert promptc("export", world.specs, "--to=skills", cwd=tmp_path).status == 0
    pairs = []
    for asked in (each.deployed for each in world.asked):
        asked = replace(
            asked, request=replace(asked.request, prompt=asked.name, meta={})
        )
        script = tmp_path / ".agents/skills" / asked.name / "scripts/render.py"
        if not (script.exists() and asked.prompt):
            continue
        variants = asked.prompt.get("variants", [{"name": None, "weight": 1}])
        heaviest = max(variants, key=lambda variant: variant["weight"])["name"]
        right = asked.answers(**{VARIANT: heaviest})
        if "'media'" in repr(right) or "%PDF" in repr(right):
            continue
        skill = (script.parents[1] / "SKILL.md").read_text()
        flags = [world.root_flag] * ("--root" in skill)
        # A script takes only the context values that its prompt reads.
        flags += [
            f for f in asked.flags if f'"{f.split("=")[1]}"' in script.read_text()
        ]
        done = subprocess.run(
            [sys.executable, script, *flags],
            input=json.dumps(asked.values).encode(),
            capture_output=True,
            check=False,
        )
        assert b"Traceback" not in done.stderr
        got = ERROR if done.returncode else done.stdout.decode()
        pairs.append((asked, got, [*map(printed, right)]))
    agree(pairs)


def chat_request(answer):
    """`None` if Chat Completions cannot take it."""
    messages = []
    for number, (role, kind, first, *rest) in enumerate(answer.messages):
        content = f"[{rest[0]}]({first})" if kind == "link" else [first, *rest][-1]
        if kind == "media":
            if role != "user" or not first.startswith("image/"):
                return None
            url = f"data:{first};base64,{base64.b64encode(content).decode()}"
            block = {"type": "image_url", "image_url": {"url": url}}
        else:
            block = {"type": "text", "text": content}
        if number in answer.marks:
            block["prompt_cache_breakpoint"] = {"mode": "explicit"}
        if number not in answer.joins:
            messages.append({"role": role, "content": []})
        messages[-1]["content"].append(block)
    for message in messages:
        if [block.keys() for block in message["content"]] == [{"type", "text"}]:
            message["content"] = message["content"][0]["text"]
    settings = dict(answer.model)
    settings |= settings.pop("extra")
    settings.pop("anthropic", None)
    if answer.tools:
        told = [{k: v for k, v in t.items() if v is not None} for t in answer.tools]
        settings["tools"] = [{"type": "function", "function": tool} for tool in told]
    elif settings.pop("tool_choice", None) == "required":
        return None
    names = {"name": "model", "max_tokens": "max_completion_tokens"}
    names["reasoning"] = "reasoning_effort"
    request = {names.get(key, key): value for key, value in settings.items()}
    if "max_tokens" in settings:  # A server that is not OpenAI's gets both names.
        request["max_tokens"] = settings["max_tokens"]
    return request | {"messages": messages} if messages else None


def test_eval(world, tmp_path, monkeypatch):
    """Each request becomes a dataset of one row, which every variant answers."""
    samples = {
        name: sample | {"files": dict(sample["files"])}
        for name, sample in world.samples.items()
    }
    datasets, wanted = {}, []
    for number, asked in enumerate(each.deployed for each in world.asked):
        if not (prompt := asked.prompt) or asked.of_kind("image", "images", "document"):
            continue
        variants = [v["name"] for v in prompt.get("variants", [])] or [None]
        answers = [a for v in variants for a in asked.answers(**{VARIANT: v})]
        if ERROR in answers or None in (requests := [*map(chat_request, answers)]):
            continue
        wanted += requests
        file = f"assets/rows{number}.jsonl"
        samples[asked.name]["files"][file] = json.dumps(asked.values | {"label": "yes"})
        embeds = (m[2:] for a in answers for m in a.messages if m[1] == "resource")
        dataset = {"file": file, "expect": {"equals": {"column": "label"}}}
        dataset["context"] = asked.request.context
        dataset["resources"] = {u: t for u, t in embeds if u.startswith("project:")}
        key = asked.name, asked.prompts.index(prompt)
        datasets.setdefault(key, []).append(dataset)
    for (name, index), own in datasets.items():
        prompts = [*samples[name]["spec"]["prompts"]]
        prompts[index] = prompts[index] | {"datasets": own}
        samples[name]["spec"] = samples[name]["spec"] | {"prompts": prompts}
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with MockModel() as mock:
        specs = write_project(tmp_path, samples)
        outcome = promptc("eval", specs, "--base-url", mock.url)
    sent = [
        {key: value for key, value in request.items() if key != "response_format"}
        for request in mock.requests
    ]
    assert len(sent) >= 20, outcome.stdout + outcome.stderr
    assert any("tools" in request for request in sent)
    assert [request for request in sent if request not in wanted] == []
    assert [request for request in wanted if request not in sent] == []
