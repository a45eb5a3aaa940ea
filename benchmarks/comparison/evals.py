"""`promptc eval` beside promptfoo, against a mock model that answers at once.

promptfoo contacts its maker by default. So all of it runs in a network namespace that has
only loopback, with an empty environment, a new home folder and a dummy key.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import tomli_w

from .report import Section, figure
from .workload import REPOSITORY, US, cost_of, install, interleaved

PROMPTFOO = "promptfoo@0.121.20"
_TOOLS = REPOSITORY / ".tools" / "promptfoo"
_PORT, _JOBS = 8000, 8
_URL = f"http://127.0.0.1:{_PORT}/v1"
_TEMPLATE = "Which team should get this ticket? Answer with one word.\n\n{{ text }}"
_MESSAGE = {"role": "assistant", "content": "billing"}
_REPLY = {
    "model": "mock",
    "choices": [{"index": 0, "message": _MESSAGE, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 90, "completion_tokens": 1, "total_tokens": 91},
}


def evals(workload):
    npm = ["npm", "install", "--prefix", _TOOLS, "--silent", "--ignore-scripts"]
    install(_TOOLS, [PROMPTFOO], [*npm, "--no-package-lock", PROMPTFOO])
    home = workload.folder / "evals"
    home.mkdir()
    environment = {
        "HOME": str(home),
        "PATH": f"{Path(shutil.which('node')).parent}:/usr/sbin:/usr/bin:/sbin:/bin",
        "PYTHONPATH": str(REPOSITORY / "benchmarks"),
        "OPENAI_API_KEY": "dummy",
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
    }
    command = ["unshare", "--net", *["--map-root-user"] * bool(os.getuid())]
    command += ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable]
    command += ["-m", __name__, str(min(workload.rounds, 3)), str(workload.sizes[-1])]
    costs = json.loads(subprocess.check_output(command, env=environment, cwd=home))
    section = Section([["Tool", "Run", "Peak memory", "Replay", "Peak memory"]])
    for name, row in costs.items():
        units = ("s", "MB", "s", "MB")
        section.rows.append([name, *(f"{figure(n)} {u}" for n, u in zip(row, units))])
    ours, theirs, *large = costs.values()
    measure = "`eval` of 1,000 cases{}: speed against promptfoo"
    section.at_least(measure.format(""), theirs[0] / ours[0], 2)
    section.at_least(measure.format(", replayed"), theirs[2] / ours[2], 5)
    for row in large:
        section.grows("`eval` of 10,000 cases, run or replayed", ours, row)
    return section


class _Mock:
    calls = 0

    async def serve(self, reader, writer):
        body = json.dumps(_REPLY)
        reply = (
            "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n"
            f"content-length: {len(body)}\r\n\r\n{body}"
        ).encode()
        try:
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                length = head.partition(b"content-length:")[2].partition(b"\r")[0]
                await reader.readexactly(int(length))
                self.calls += 1
                writer.write(reply)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    def start(self):
        loop = asyncio.new_event_loop()
        loop.run_until_complete(asyncio.start_server(self.serve, "127.0.0.1", _PORT))
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def cost(self, command, calls):
        """Seconds and megabytes of a run that passes with just so many calls."""
        self.calls = 0
        cost = cost_of(command)
        if self.calls != calls:
            sys.exit(f"{command} made {self.calls} calls")
        return cost


def _write_cases(size):
    folder = Path(f"cases-{size}")
    folder.mkdir(exist_ok=True)
    ticket = "I was charged twice for my plan and would like the money back. " * 5
    rows = "".join(f"Ticket {number}. {ticket},billing\n" for number in range(size))
    (folder / "cases.csv").write_text(f"text,label\n{rows}")
    return folder


def _ours(mock, size):
    folder = _write_cases(size)
    dataset = {"file": "cases.csv", "expect": {"equals": {"column": "label"}}}
    prompt = {"name": "route", "arguments": [{"name": "text"}], "template": _TEMPLATE}
    spec = {"prompts": [prompt | {"datasets": [dataset]}]}
    (folder / "server.toml").write_text(tomli_w.dumps(spec))
    for kept in (folder / "answers", ".cache/promptc"):
        shutil.rmtree(kept, ignore_errors=True)
    command = [sys.executable, "-m", "promptc", "eval", folder, f"--jobs={_JOBS}"]
    command += ["--model=mock", f"--base-url={_URL}"]
    return mock.cost(command, size) + mock.cost(command, 0)


def _promptfoo(mock, size):
    config = {
        "prompts": [_TEMPLATE],
        "providers": [{"id": "openai:chat:mock", "config": {"apiBaseUrl": _URL}}],
        "defaultTest": {"assert": [{"type": "equals", "value": "{{ label }}"}]},
        "tests": f"file://{_write_cases(size)}/cases.csv",
    }
    Path("promptfooconfig.json").write_text(json.dumps(config))
    shutil.rmtree(".promptfoo/cache", ignore_errors=True)
    # At its fastest: it prints no table, and keeps no history.
    command = [_TOOLS / "node_modules/.bin/promptfoo", "eval", f"-j{_JOBS}"]
    command += ["--no-table", "--no-progress-bar", "--no-write"]
    return mock.cost(command, size) + mock.cost(command, 0)


def _measure(rounds, largest):
    mock = _Mock()
    mock.start()
    _ours(mock, 1)  # for the bytecode
    trials = {
        f"{US}, 1,000 cases": partial(_ours, mock, 1_000),
        f"`{PROMPTFOO}`, 1,000 cases": partial(_promptfoo, mock, 1_000),
    }
    costs = interleaved(trials, rounds)
    if largest > 1_000:
        costs[f"{US}, {largest:,} cases"] = _ours(mock, largest)
    return costs


if __name__ == "__main__":
    print(json.dumps(_measure(*map(int, sys.argv[1:]))))
