"""Two replicas behind nginx on loopback: are answers identical, and is any lost?

Half-way through each run, one replica is stopped. Exits with 1 if any answer is missing
or differs by a byte from what both replicas gave when asked directly. The exception is a
reply that SIGKILL cuts short after its headers, which no proxy can try again.
"""

import argparse
import json
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPException, IncompleteRead
from pathlib import Path
from string import Template

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from http_support import (
    ERAS,
    SPEC,
    TOKEN,
    free_port,
    listening,
    message,
    needed,
    prompt,
    serving,
)
from support import build

CONNECTIONS = 8
CUT_SHORT = b""
CALLS = [
    ("prompts/list", {}),
    *(prompt("greet", name=f"Person {number}") for number in range(25)),
    *(prompt("pitch", product=f"product {number}") for number in range(25)),
]
REQUESTS = [message(*call, era) for call in CALLS for era in ERAS]


def ask(connection, request):
    """The answer, or `None`; the replicas that nginx tried; the seconds it took."""
    headers, body = request
    started = time.perf_counter()
    try:
        connection.request(
            "POST", "/mcp", body, headers | {"Authorization": f"Bearer {TOKEN}"}
        )
        response = connection.getresponse()
        answer = response.read()
    except (OSError, HTTPException) as error:
        connection.close()
        return CUT_SHORT if isinstance(error, IncompleteRead) else None, [], 0
    tried = response.getheader("X-Upstream", "").split(", ")
    seconds = time.perf_counter() - started
    return answer if response.status == 200 else None, tried, seconds


def connect(server):
    return closing(HTTPConnection("127.0.0.1", server.port, timeout=30))


def direct_answers(replica):
    with connect(replica) as connection:
        return [ask(connection, request)[0] for request in REQUESTS]


def nginx(folder, first, second):
    port = free_port()
    template = Template(Path(__file__).with_suffix(".nginx.conf").read_text())
    settings = Path(folder, "nginx.conf")
    settings.write_text(
        template.safe_substitute(
            front_port=port, first_port=first.port, second_port=second.port
        )
    )
    return listening(
        [needed("nginx"), "-e", "stderr", "-p", folder, "-c", settings], port
    )


def measure(package, folder, count, stop):
    with ExitStack() as stack:
        # Without a store, as a stored exposure has a new id for each request.
        options = ("--store=off", "--rate-limit=100000")
        first, second = (
            stack.enter_context(serving(package, *options, OFFICE_AUTH_TOKEN=TOKEN))
            for _ in range(2)
        )
        expected = direct_answers(first)
        assert all("result" in json.loads(answer) for answer in expected)
        assert direct_answers(second) == expected, "the replicas differ"
        front = stack.enter_context(nginx(folder, first, second))

        def client(offset):
            with connect(front) as connection:
                for number in range(offset, count, CONNECTIONS):
                    if number == count // 2:
                        first.process.send_signal(stop)
                    index = number % len(REQUESTS)
                    yield expected[index], *ask(connection, REQUESTS[index])

        started = time.perf_counter()
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            parts = pool.map(list, map(client, range(CONNECTIONS)))
            rows = [row for part in parts for row in part]
        elapsed = time.perf_counter() - started
    served = Counter(tried[-1] for _, got, tried, _ in rows if got)
    cuts = statistics.quantiles([row[3] * 1000 for row in rows], n=100)
    return {
        "stopped by": stop.name,
        "requests": len(rows),
        "lost": sum(got is None for _, got, _, _ in rows),
        "cut short": sum(got == CUT_SHORT for _, got, _, _ in rows),
        "different": sum(got != wanted for wanted, got, _, _ in rows if got),
        "tried again": sum(len(tried) > 1 for _, _, tried, _ in rows),
        "by the stopped": served[f"127.0.0.1:{first.port}"],
        "by the other": served[f"127.0.0.1:{second.port}"],
        "a second": round(len(rows) / elapsed),
        "median ms": round(cuts[49], 1),
        "p99 ms": round(cuts[98], 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=20_000, help="for each run")
    count = parser.parse_args().requests
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        package = build(folder, SPEC)
        for stop in (signal.SIGTERM, signal.SIGKILL):
            figures = measure(package, folder, count, stop)
            print(json.dumps(figures), flush=True)
            failed |= bool(figures["lost"] or figures["different"])
            failed |= stop == signal.SIGTERM and figures["cut short"] > 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
