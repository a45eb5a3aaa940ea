"""From a history to a whole request, in a generated library and in BAML's client."""

import json
import statistics
import subprocess
import sys

import tomli_w

from . import baml
from .report import Section, figure
from .workload import PEERS, cost_of

# The number of turns, and the target.
_GOALS = {6: 20, 200: 30}
_FUNCTION = """\
function {name}(history: Turn[]) -> {answer} {{
  client "openai/gpt-4o"
  prompt #"
    {{{{ _.role("system") }}}}You help with orders.{told}
    {{% for turn in history %}}{{{{ _.role(turn.role) }}}}{{{{ turn.content }}}}{{% endfor %}}
  "#
}}
"""
# BAML's way to offer tools is a union of classes, which its prompt describes.
_BAML = [
    "class Turn {\n  role string\n  content string\n}\n",
    *(
        f'class Tool{n} {{\n  name "tool_{n}" @description("Does job {n}.")\n  id string\n}}\n'
        for n in range(8)
    ),
    _FUNCTION.format(name="Chat", answer="string", told=""),
    _FUNCTION.format(
        name="Agent",
        answer=" | ".join(f"Tool{n}" for n in range(8)),
        told="{{ ctx.output_format }}",
    ),
]
_CHAT = {
    "name": "chat",
    "model": {"name": "gpt-4o"},
    "arguments": [{"name": "history", "type": "messages"}],
    "messages": [
        {"role": "system", "text": "You help with orders."},
        {"argument": "history"},
    ],
}
_TOOLS = [
    {
        "name": f"tool_{n}",
        "description": f"Does job {n}.",
        "arguments": [{"name": "id"}],
    }
    for n in range(128)
]


def _build(workload, folder):
    agents = [_CHAT | {"name": f"agent{n}", "tools": _TOOLS[:n]} for n in (8, 13, 128)]
    rows = {"name": "rows", "type": "array", "required": False}
    fields = [{"name": "text", "required": False}, rows]
    prompts = [_CHAT, *agents, {"name": "ask", "template": "Hi", "output": fields}]
    (spec := folder / "shelf.toml").write_text(tomli_w.dumps({"prompts": prompts}))
    workload.run("promptc", "build", spec, "--library", "--out", folder / "shelf")


def _medians(workload, command, environment):
    """Those of each row that a script prints."""
    rounds = [
        json.loads(subprocess.check_output(command, env=environment))
        for _ in range(workload.rounds)
    ]
    return {
        row: [*map(statistics.median, zip(*(each[row] for each in rounds)))]
        for row in rounds[0]
    }


def requests(workload):
    folder = workload.folder / "requests"
    baml.write_project(folder, _BAML)
    cost_of(*baml.generate(folder))
    _build(workload, folder)
    script = PEERS / "whole_requests.py", *map(str, _GOALS)
    rows = _medians(workload, *baml.command(folder, "python", *script))
    section = Section([["Turns", "promptc", "BAML", "promptc, tools", "BAML, tools"]])
    for (size, goal), times in zip(_GOALS.items(), rows.values()):
        section.rows.append([str(size), *(f"{figure(t * 1e6)} µs" for t in times)])
        for kind, ours, theirs in zip(("", ", with tools"), times[::2], times[1::2]):
            measure = f"A whole request of {size} turns{kind}: speed against BAML"
            section.at_least(measure, theirs / ours, goal)
    return section


def long_conversations(workload):
    (folder := workload.folder / "conversations").mkdir()
    _build(workload, folder)
    command = [sys.executable, PEERS / "long_conversations.py"]
    section = Section([["Case", "Time", "Peak memory", "At ten times", "Memory then"]])
    for case, costs in _medians(workload, command, {"PYTHONPATH": folder}).items():
        units = zip(costs, ("ms", "MB") * 2)
        section.rows.append([case, *(f"{figure(n)} {unit}" for n, unit in units)])
        section.grows("Turns, tools and streams", costs[:2], costs[2:])
    return section
