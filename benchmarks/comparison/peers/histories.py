"""Histories for the prompts of `shelf`."""

from shelf import agent8


def of_text(size):
    return [
        {
            "role": ("assistant", "user")[i % 2],
            "content": f"Line {i} of {size} here." * 5,
        }
        for i in range(size)
    ]


def with_calls(size):
    """Two of every four turns are a call and its result, as a loop appends them."""
    history, result = of_text(size), agent8(history=[])
    for i in range(2, size - 1, 4):
        function = {"name": f"tool_{i // 4 % 8}", "arguments": f'{{"id": "A{i}"}}'}
        call = {"id": f"call_{size}_{i}", "type": "function", "function": function}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
        choice = {"message": message, "finish_reason": "tool_calls"}
        reply = result.read({"choices": [choice]})
        history[i : i + 2] = reply.turn, reply.calls[0].result(history[i]["content"])
    return history
