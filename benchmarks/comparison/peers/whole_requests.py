"""Prints the CPU time of one request's body, by promptc and by BAML, for each size."""

import json
import sys
import time
import timeit
from functools import partial

from baml_client import b
from histories import of_text, with_calls
from shelf import agent8, chat


def ours(function, history):
    return function(history=history).to_openai()


def texts(messages):
    contents = [message["content"] for message in messages]
    return [each if isinstance(each, str) else each[0]["text"] for each in contents]


times = {}
for size in map(int, sys.argv[1:]):
    history, calls = of_text(size), with_calls(size)
    sent = b.request.Chat(history).body.json()["messages"]
    assert texts(sent) == texts(ours(chat, history)["messages"])
    # BAML has no tool turns, so it gets them as text.
    messages = agent8(history=calls).messages[1:]
    as_text = [{"role": each.role, "content": each.text} for each in messages]
    assert "Does job 7." in b.request.Agent(as_text).body.text()
    assert ours(agent8, calls)["messages"][4]["role"] == "tool"
    runs = [
        partial(ours, chat, history),
        partial(b.request.Chat, history),
        partial(ours, agent8, calls),
        partial(b.request.Agent, as_text),
    ]
    number = 20_000 // (size + 20)
    times[size] = [
        timeit.timeit(run, timer=time.process_time, number=number) / number
        for run in runs
    ]
print(json.dumps(times))
