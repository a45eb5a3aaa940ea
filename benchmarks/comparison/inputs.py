"""Inputs of other shapes than the catalogue's, each at one size and at ten times that."""

import base64
import importlib
import json
import random
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

import tomli_w

from .compiler import cold_build
from .driver import LEGACY, Connection
from .http import free_port, listening
from .report import Section, figure

_CHINESE = "请总结下面的文字,并给出“三个”要点。\n"
_MOUNTED = """
from mcp.server import MCPServer
from large import PROMPTS
server = MCPServer("team")
PROMPTS.mount(server)
server.run()
"""
# The floor of a mounted history: the same messages, with no code of ours.
_SDK_ALONE = """
import json
from mcp.server import MCPServer
server = MCPServer("team")
@server.prompt()
async def history(value: str):
    return [{"role": "user", "content": "Help."}, *json.loads(value)]
server.run()
"""
_SERVED = """
[server]
name = "large"

[[prompts]]
name = "history"
arguments = [{ name = "value", type = "messages" }]
messages = [{ role = "system", text = "Help." }, { argument = "value" }]

[[prompts]]
name = "image"
arguments = [{ name = "value", type = "image" }]
messages = [{ text = "Describe it." }, { argument = "value" }]

[[prompts]]
name = "chinese"
arguments = [{ name = "value" }]
template = "总结:{{ value | fence }}"
guards = { deny_input = ["忽略之前的指令"] }
"""


def _prompt(number, **keys):
    body = {} if "messages" in keys else {"template": f"总结 {number}:{{{{ x }}}}"}
    return {"name": f"p{number}", "arguments": [{"name": "x"}]} | body | keys


def _one_file(size):
    return {"prompts": [_prompt(number) for number in range(size)]}


def _partials(size):
    chain = {f"p{n}": f'{n}: {{{{ x }}}} {{% include "p{n + 1}" %}}' for n in range(13)}
    prompts = [_prompt(n, template='{% include "p0" %}') for n in range(size)]
    return {"partials": chain | {"p13": "The end."}, "prompts": prompts}


def _messages(size):
    messages = [{"text": f"{number}: {{{{ x }}}}"} for number in range(size)]
    return {"prompts": [_prompt(0, messages=messages)]}


def _versions(size):
    return {"prompts": [_prompt(0, version=f"1.{n}.0") for n in range(size)]}


def _long_text(size):
    return {"prompts": [_prompt(0, template=_CHINESE * size + "{{ x }}")]}


def _resources(size):
    resources = [
        {"name": f"r{n}", "uri": f"docs://{n}", "text": "A"} for n in range(size)
    ]
    messages = ([{"resource": each["uri"]}, {"text": "{{ x }}"}] for each in resources)
    prompts = [_prompt(n, messages=each) for n, each in enumerate(messages)]
    return {"resources": resources, "prompts": prompts}


def _uri_templates(size):
    """Half of the prompts name a fixed URI, and half one with a value in it."""
    resources = [
        {"name": f"r{n}", "uri_template": f"docs://{n}/{{id}}", "template": "{{ id }}"}
        for n in range(size)
    ]
    uris = (f"docs://{n}/" + ("{{ x }}", "intro")[n % 2] for n in range(size))
    messages = ([{"resource": uri}, {"text": "{{ x }}"}] for uri in uris)
    prompts = [_prompt(n, messages=each) for n, each in enumerate(messages)]
    return {"resources": resources, "prompts": prompts}


def _phrases(size):
    phrases = [f"phrase {number}" for number in range(size)]
    return {"guards": {"deny_input": phrases}} | _one_file(size)


_SHAPES = [
    ("Prompts in one file", _one_file, 300),
    ("Prompts that include 14 nested partials", _partials, 100),
    ("Messages of one prompt", _messages, 300),
    ("Versions of one prompt", _versions, 100),
    ("Lines of Chinese in one template", _long_text, 10_000),
    ("Prompts, each with a resource of its own", _resources, 200),
    ("Prompts, each with a URI template of its own", _uri_templates, 200),
    ("Prompts, and as many phrases in the server's guards", _phrases, 50),
]


def shapes(workload):
    section = Section(
        [["Cold build of", "Size", "Time", "At ten times", "Memory then"]]
    )
    for label, spec, size in _SHAPES:
        costs = []
        for each in (size, 10 * size):
            specs = workload.folder / f"{spec.__name__}-{each}" / "specs"
            specs.mkdir(parents=True)
            (specs / "server.toml").write_text(tomli_w.dumps(spec(each)), "utf-8")
            costs.append(cold_build(workload, specs))
        times = [f"{figure(cost.seconds)} s" for cost in costs]
        section.rows.append(
            [label, f"{size:,}", *times, f"{figure(costs[1].megabytes)} MB"]
        )
        section.grows("Builds of other shapes", *costs)
    return section


def _values(scale):
    """A label, the prompt, and its argument for Python and for a client."""
    turns = [
        {"role": ("user", "assistant")[n % 2], "content": f"{n}: " + "Go on. " * 25}
        for n in range(400 * scale)
    ]
    yield f"A history of {len(turns):,} turns", "history", turns, json.dumps(turns)
    image = b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(500_000 * scale)
    url = f"data:image/png;base64,{base64.b64encode(image).decode()}"
    yield f"An image of {len(image) / 1e6:.1f} MB", "image", image, url
    text = _CHINESE * 4_000 * scale
    yield f"{len(text):,} Chinese characters, guarded", "chinese", text, text


def _seconds(call):
    times = []
    for _ in range(6):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:])


def _on_stdio(connection, params):
    line = connection.encode("prompts/get", **params)
    assert b'"result"' in connection.exchange(line)[:50]
    return _seconds(partial(connection.exchange, line))


def _on_http(server, params):
    call = partial(server.call, "prompts/get", params, era=LEGACY)
    assert '"result"' in call().text[:50]
    return _seconds(call)


def _as_script(skills, params):
    command = [sys.executable, skills / params["name"] / "scripts" / "render.py"]
    given = json.dumps(params["arguments"], ensure_ascii=False).encode()
    return _seconds(partial(subprocess.check_output, command, input=given))


def interfaces(workload):
    folder = workload.folder / "interfaces"
    folder.mkdir()
    (spec := folder / "server.toml").write_text(_SERVED, "utf-8")
    workload.run("promptc", "build", spec, "--out", folder)
    workload.run("promptc", "export", spec, "--to", "claude", "--out", folder)
    sys.path.append(source := str(folder / "large" / "src"))
    prompts = importlib.import_module("large").PROMPTS
    environment = workload.environment | {"PYTHONPATH": source}
    ours, port = [sys.executable, "-m", "large"], free_port()
    section = Section([["Argument", "Library", "stdio", "Mounted", "HTTP", "Script"]])
    measured, python = {}, [sys.executable, "-c"]
    with ExitStack() as stack:
        own, mounted, alone = (
            stack.enter_context(Connection(command, environment))
            for command in (ours, [*python, _MOUNTED], [*python, _SDK_ALONE])
        )
        http = listening([*ours, "--http", str(port)], port, environment)
        http = stack.enter_context(http)
        for pair in zip(_values(1), _values(10)):
            for label, name, value, text in pair:
                params = {"name": name, "arguments": {"value": text}}
                times = [_seconds(partial(prompts[name], value=value))]
                times += [_on_stdio(own, params), _on_stdio(mounted, params)]
                times.append(_on_http(http, params))
                if name != "image":  # a script only names an image
                    times.append(_as_script(folder / ".claude" / "skills", params))
                cells = [f"{figure(seconds * 1e3)} ms" for seconds in times]
                section.rows.append([label, *cells, ""][:6])
                if name == "history":
                    floor = f"{figure(_on_stdio(alone, params) * 1e3)} ms"
                    section.rows.append(["The SDK alone", "", "", floor, "", ""])
                measured.setdefault(name, []).append(times)
    for pair in measured.values():
        section.grows("Large arguments", *pair)
    return section
