"""Prints the milliseconds and megabytes of each case, at one size and at ten times it."""

import gc
import json
import time
import timeit
import tracemalloc
from functools import partial

from histories import with_calls
from shelf import agent8, agent13, agent128, ask


def request(agent, history):
    return agent(history=history).to_anthropic(max_tokens=100)


def stream(text):
    result, so_far = ask(), ""
    for start in range(0, len(text), 4):
        so_far += text[start : start + 4]
        fields = result.parse_partial(so_far)
    assert fields == json.loads(text)


def costs(run, number):
    """The memory is that of the first run, which has kept nothing yet."""
    gc.collect()  # or objects from the free lists would not count
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    seconds = timeit.timeit(run, timer=time.process_time, number=number) / number
    return [seconds * 1e3, peak / 1e6]


def turns(size):
    return costs(partial(request, agent8, with_calls(size)), 20)


def tools(agent):
    return costs(partial(request, agent, with_calls(6)), 500)


def text(size):
    return costs(partial(stream, json.dumps({"text": "word " * (size // 5)})), 1)


def rows(size):
    return costs(partial(stream, json.dumps({"rows": ["Item 1"] * (size // 10)})), 1)


request(agent8, with_calls(6)), stream("{}")  # for the imports
cases = {
    "A request of 400 turns, half with tools": turns(400) + turns(4000),
    "A request with 13 tools, then 128": tools(agent13) + tools(agent128),
    "`parse_partial` of a text of 40 kB, in pieces of 4": text(40_000) + text(400_000),
    "`parse_partial` of a list of 40 kB": rows(40_000) + rows(400_000),
}
print(json.dumps(cases))
