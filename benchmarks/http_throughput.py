"""`prompts/get` a second over HTTP with one worker, beside the SDK's `MCPServer`.

wrk sends an 800-character argument over 16 loopback connections. The servers take turns,
and each figure is the median of the rounds.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from http_support import (
    ERAS,
    TOKEN,
    free_port,
    listening,
    message,
    needed,
    prompt,
    serving,
    text_of,
)
from support import build

CODE = "x = compute(y) + 1; " * 40
CALL = prompt("review_7", code=CODE)
SPEC = '[server]\nname = "bench"\n' + "".join(f"""
[[prompts]]
name = "review_{number}"
description = "Review code"
arguments = [{{ name = "code" }}, {{ name = "language", default = "python" }}]
template = "Review this {{{{ language }}}} code: {{{{ code }}}}"
""" for number in range(20))
# At its fastest: stateless, JSON replies, an async function and no log of requests.
PEER = """
import sys, uvicorn
from mcp.server import MCPServer

async def review(code: str, language: str = "python") -> str:
    return f"Review this {language} code: {code}"

server = MCPServer("bench", log_level="WARNING")
for number in range(20):
    server.prompt(f"review_{number}", description="Review code")(review)
app = server.streamable_http_app(stateless_http=True, json_response=True)
port, loop, parser = sys.argv[1:]
uvicorn.run(app, port=int(port), loop=loop, http=parser, log_level="warning")
"""


def peer(loop, parser):
    port = free_port()
    return listening([sys.executable, "-c", PEER, str(port), loop, parser], port)


def rate(server, era, seconds, script):
    reply = server.call(*CALL, era=era, token=TOKEN)
    assert text_of(reply) == f"Review this python code: {CODE}"
    headers, body = message(*CALL, era)
    headers["Authorization"] = f"Bearer {TOKEN}"
    script.write_text(f'wrk.method = "POST"\nwrk.body = [==[{body.decode()}]==]\n')
    report = subprocess.check_output(
        [needed("wrk"), "-t1", "-c16", f"-d{seconds}s", "-s", script, server.url]
        + [f"--header={name}: {value}" for name, value in headers.items()],
        text=True,
    )
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return float(re.search(r"Requests/sec:\s+(\S+)", report)[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        package = build(folder, SPEC)
        # The limiter stays on, out of reach; so does the log of requests.
        limit = "--rate-limit=1000000"
        contenders = {
            "MCPServer as installed": peer("asyncio", "h11"),
            "MCPServer with uvloop and httptools": peer("uvloop", "httptools"),
            "promptc": serving(package, limit),
            "promptc with a token": serving(package, limit, BENCH_AUTH_TOKEN=TOKEN),
        }
        servers = {name: stack.enter_context(c) for name, c in contenders.items()}
        for era in ERAS:
            rates = {name: [] for name in servers}
            for _ in range(args.rounds):
                for name, server in servers.items():
                    script = Path(folder, "post.lua")
                    rates[name].append(rate(server, era, args.seconds, script))
            base = statistics.median(rates["MCPServer as installed"])
            for name, figures in rates.items():
                median = statistics.median(figures)
                row = {"revision": era, "server": name, "a second": round(median)}
                row["range"] = [round(min(figures)), round(max(figures))]
                print(json.dumps(row | {"ratio": round(median / base, 2)}), flush=True)


if __name__ == "__main__":
    main()
