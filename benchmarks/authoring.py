"""Times `check`, `test`, `diff` and the reload of `serve` on made-up projects.

python benchmarks/authoring.py 20 1000 10000
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anyio
import mcp_types as types
from mcp import Client, StdioServerParameters, stdio_client

PROMPTC = [sys.executable, "-m", "promptc"]
PROMPTS_IN_A_FILE = 20
RUNS = 3
PROMPT = """
[[prompts]]
name = "review_NUMBER"
description = "Review NUMBER"
arguments = [
  { name = "code", example = "1 / 0" },
  { name = "depth", choices = ["quick", "thorough"], default = "quick" },
]
template = '''
Review this code, as number NUMBER.
{{ code | fence }}
{% if depth == "thorough" %}
Take your time.
{% endif %}
'''
"""


def write_specs(specs: Path, size: int) -> None:
    specs.mkdir()
    for first in range(0, size, PROMPTS_IN_A_FILE):
        numbers = range(first, min(size, first + PROMPTS_IN_A_FILE))
        text = "".join(PROMPT.replace("NUMBER", str(number)) for number in numbers)
        (specs / f"{first}.toml").write_text(text)


def command_seconds(folder: Path, *words: str) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run([*PROMPTC, *words], cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(RUNS))


async def reload_seconds(folder: Path) -> float:
    """From a save until the client, once told, has the new text."""
    sender, notices = anyio.create_memory_object_stream[None](RUNS)

    async def on_message(message: object) -> None:
        if isinstance(message, types.PromptListChangedNotification):
            sender.send_nowait(None)

    program, *arguments = [*PROMPTC, "serve"]
    command = StdioServerParameters(command=program, args=arguments, cwd=folder)
    file, times = folder / "specs/0.toml", []
    with open(os.devnull, "w") as log:  # noqa: ASYNC230 - it cannot block
        server = stdio_client(command, log)
        async with Client(server, mode="legacy", message_handler=on_message) as client:
            for run in range(RUNS):
                await anyio.sleep(1)
                start = time.perf_counter()
                file.write_text(file.read_text().replace("Review", f"Review {run}"))
                await notices.receive()
                reply = await client.get_prompt("review_0", {"code": "x"})
                assert f"Review {run}" in reply.model_dump_json()
                times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure(folder: Path, size: int) -> list[float]:
    write_specs(folder / "specs", size)
    write_specs(folder / "old", size)
    command_seconds(folder, "test", "--update")
    commands = (["check"], ["test"], ["diff", "old", "specs"])
    times = [command_seconds(folder, *words) for words in commands]
    return [*times, anyio.run(reload_seconds, folder)]


def main() -> None:
    print("| Prompts | `check` | `test` | `diff` | Save to client |")
    print("|---|---|---|---|---|")
    for size in map(int, sys.argv[1:] or ["20", "1000"]):
        with tempfile.TemporaryDirectory() as folder:
            cells = " | ".join(f"{t:.2f} s" for t in measure(Path(folder), size))
        print(f"| {size:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
