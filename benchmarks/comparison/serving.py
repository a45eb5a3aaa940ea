"""Generated servers beside their peers."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial

from .driver import LEGACY, MODERN, Connection, code
from .report import Section, figure
from .workload import FASTMCP, RICH, SDK, TYPESCRIPT, US, interleaved

NAMES = (US, SDK, FASTMCP, TYPESCRIPT)


@contextmanager
def connected(workload, size, revision=LEGACY):
    with ExitStack() as stack:
        yield {
            name: stack.enter_context(Connection(*server, revision))
            for name, server in workload.servers(size).items()
        }


def compare(workload, connections, method, calls, essence):
    """Seconds for a call, once all servers have been seen to give the same answers."""
    answers = [
        [essence(connection.call(method, **params)) for params in calls[:20]]
        for connection in connections.values()
    ]
    assert all(answer == answers[0] for answer in answers), "the servers disagree"
    trials = {n: partial(c.seconds_each, method, calls) for n, c in connections.items()}
    interleaved(trials, 1)
    return interleaved(trials, workload.rounds)


def cells(values, scale, unit):
    best = min(values.values())
    texts = {name: f"{figure(values[name] * scale)} {unit}" for name in NAMES}
    return [f"**{texts[n]}**" if values[n] == best else texts[n] for n in NAMES]


def described(size):
    return "23, with resources and variants" if size == RICH else f"{size:,}"


def reviews(size, length, count):
    return [
        {
            "name": f"review_{number * 37 % size}",
            "arguments": {"code": code(length, number)}
            | ({"language": "go"} if number % 2 else {}),
        }
        for number in range(count)
    ]


def _cases(size, revision):
    """A label and the calls, for each row of `get`."""
    if size == RICH:
        depths = [{"depth": "quick"}, {"depth": "thorough"}]
        for label, name, others in [
            ("a condition", "routed", depths),
            ("an embedded resource", "embedded", [{}, {}]),
            ("variants, recorded", "split", [{}, {}]),
        ]:
            values = [{"code": code(800, n)} | others[n % 2] for n in range(300)]
            yield f"800 B, {label}", [{"name": name, "arguments": v} for v in values]
        return
    yield f"800 B, {size:,} prompts", reviews(size, 800, 400)
    if size == 20 and revision == LEGACY:
        yield "100 B", reviews(size, 100, 400)
        yield "10 kB", reviews(size, 10_000, 200)
        yield "100 kB", reviews(size, 100_000, 40)
        yield "1 MB", reviews(size, 1_000_000, 6)


def get(workload):
    section = Section([["Value and prompt", "Revision", *NAMES]])
    setups = [(20, LEGACY), (20, MODERN), (RICH, LEGACY)]
    for size, revision in setups + [(size, LEGACY) for size in workload.sizes[1:]]:
        with connected(workload, size, revision) as connections:
            # Node compiles a function only after many calls.
            connections[TYPESCRIPT].seconds_each(
                "prompts/get", reviews(20, 800, 15_000)
            )
            for label, calls in _cases(size, revision):
                times = compare(
                    workload, connections, "prompts/get", calls, lambda r: r["messages"]
                )
                section.rows.append([label, revision, *cells(times, 1e6, "µs")])
                if label != "800 B, 20 prompts":
                    continue
                for peer, goal in {SDK: 2.5, FASTMCP: 3.5, TYPESCRIPT: 1}.items():
                    measure = f"`prompts/get` in {revision}: speed against {peer}"
                    section.at_least(measure, times[peer] / times[US], goal)
                if revision == LEGACY:
                    section.chart("prompts/get, 800 B (µs)", times, 1e6)
    return section


def _listed(result):
    return sorted(
        (p["name"], p["description"], [a["name"] for a in p["arguments"]])
        for p in result["prompts"]
    )


def lists(workload):
    section = Section([["Prompts", "Revision", *NAMES]])
    for size, revision in [(s, LEGACY) for s in workload.sizes] + [(1_000, MODERN)]:
        with connected(workload, size, revision) as connections:
            for connection in connections.values():
                # Past the opening, so that no reply comes from the start-up cache.
                connection.call("prompts/get", **reviews(20, 800, 1)[0])
            calls = [{}] * max(1, 3_000 // size)
            times = compare(workload, connections, "prompts/list", calls, _listed)
        section.rows.append([f"{size:,}", revision, *cells(times, 1e3, "ms")])
        if size == 1_000:
            fastest = min(time for name, time in times.items() if name != US)
            measure = (
                f"`prompts/list` of 1,000 in {revision}: speed against the best peer"
            )
            section.at_least(measure, fastest / times[US], 3)
            if revision == LEGACY:
                section.chart("prompts/list, 1,000 prompts (ms)", times, 1e3)
    return section


def _start(server, revision):
    """Seconds from the start of the process to the list, and to the first prompt."""
    (call,) = reviews(20, 800, 1)
    with Connection(*server, revision) as connection:
        listing = connection.exchange(connection.encode("prompts/list"))
        ready = time.perf_counter() - connection.started
        connection.call("prompts/get", **call)
        first = time.perf_counter() - connection.started
    assert json.loads(listing)["result"]["prompts"]
    return ready, first


def _first_start(workload, server, revision):
    command, environment = server
    empty = workload.folder / "empty-cache"
    shutil.rmtree(empty, ignore_errors=True)
    return _start((command, environment | {"XDG_CACHE_HOME": str(empty)}), revision)


def _bare_import(workload):
    command = [sys.executable, "-uc", "import mcp.server; print()"]
    began = time.perf_counter()
    with subprocess.Popen(
        command, env=workload.environment, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        elapsed = time.perf_counter() - began
        process.kill()
    return elapsed, elapsed


def start(workload):
    ours = [
        "promptc, first start",
        "promptc, to the first prompt",
        "`import mcp.server`",
    ]
    section = Section([["Prompts", "Revision", *NAMES, *ours]])
    setups = [(size, LEGACY) for size in workload.sizes] + [
        (20, MODERN),
        (RICH, LEGACY),
    ]
    for size, revision in setups:
        servers = workload.servers(size)
        trials = {name: partial(_start, s, revision) for name, s in servers.items()}
        trials[US]()
        trials["first"] = partial(_first_start, workload, servers[US], revision)
        trials["import"] = partial(_bare_import, workload)
        has_target = size in (20, 1_000) and revision == LEGACY
        rounds = workload.rounds if has_target else 1 if size == 10_000 else 3
        times = interleaved(trials, rounds)
        ready = {name: times[name][0] for name in NAMES}
        first_start, first_prompt, bare = (
            times["first"][0],
            times[US][1],
            times["import"][0],
        )
        others = [f"{figure(s * 1e3)} ms" for s in (first_start, first_prompt, bare)]
        section.rows.append(
            [described(size), revision, *cells(ready, 1e3, "ms"), *others]
        )
        if has_target:
            measure = f"Ready with {size:,} prompts: speed against {TYPESCRIPT}"
            section.at_least(measure, ready[TYPESCRIPT] / ready[US], 3)
            against = f"with {size:,} prompts: time against `import mcp.server`"
            section.at_most(f"First start {against}", first_start / bare, 1.15)
            section.at_most(f"First prompt {against}", first_prompt / bare, 1.15)
        if size == 1_000:
            bars = {US: ready[US], "promptc, first start": first_start} | ready
            section.chart("Ready, 1,000 prompts (ms)", bars, 1e3)
    return section


def memory(workload):
    section = Section([["Prompts", "Different prompts fetched", *NAMES]])
    for size in workload.sizes:
        _start(workload.ours(size), LEGACY)
        with connected(workload, size) as connections:
            for count in sorted({20, min(size, 1_000)}):
                for connection in connections.values():
                    connection.call("prompts/list")
                    connection.seconds_each("prompts/get", reviews(size, 800, count))
                used = {name: c.megabytes() for name, c in connections.items()}
                section.rows.append([f"{size:,}", f"{count:,}", *cells(used, 1, "MB")])
                if size == 1_000:
                    measure = f"Memory, {count:,} of 1,000 prompts used: against {SDK}"
                    section.at_most(measure, used[US] / used[SDK], 0.75)
        if size == 1_000:
            section.chart("Memory, 1,000 prompts, all used (MB)", used, 1)
    return section
