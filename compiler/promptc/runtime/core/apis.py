"""A result as the keyword arguments of a provider's SDK, which is never imported.

The SDKs' own `TypedDict`s match only themselves, so the inner values are `Any`.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby, takewhile
from typing import Any, Required, TypedDict

from .content import Message
from .dialects import ANTHROPIC, CHAT, GATEWAY, GOOGLE, RESPONSES, Dialect, Json, Mark
from .errors import RequestError

_MOST_MARKS = 4


class Overrides(TypedDict, total=False):
    """Settings that replace the spec's. `None` leaves one out."""

    model: str | None
    temperature: float | None
    top_p: float | None
    max_tokens: int | None
    stop: str | Sequence[str] | None
    seed: int | None
    extra: Mapping[str, Any] | None
    tool_choice: str | None
    reasoning: str | None
    # The kinds of part to drop if the API cannot take them, and "cache" for its marks.
    leave_out: Sequence[str]


class ChatRequest(TypedDict, total=False):
    model: Required[str]
    messages: Required[list[Any]]
    temperature: float
    top_p: float
    max_completion_tokens: int
    stop: list[str]
    seed: int
    reasoning_effort: Any
    response_format: Any
    tools: list[Any]
    tool_choice: Any
    extra_body: Json


class ResponsesRequest(TypedDict, total=False):
    model: Required[str]
    input: Required[list[Any]]
    temperature: float
    top_p: float
    max_output_tokens: int
    reasoning: Any
    text: Any
    tools: list[Any]
    tool_choice: Any
    extra_body: Json


class AnthropicRequest(TypedDict, total=False):
    model: Required[str]
    max_tokens: Required[int]
    messages: Required[list[Any]]
    system: str | list[Any]
    stop_sequences: list[str]
    output_config: Any
    tools: list[Any]
    tool_choice: Any
    extra_body: Json


class GoogleRequest(TypedDict):
    model: str
    contents: list[Any]
    config: Any


def _split_system(api: Dialect, turns: list[Json]) -> tuple[list[Json], list[Json]]:
    system = list(takewhile(lambda turn: turn.get("role") == "system", turns))
    if len(system) == len(turns):
        raise RequestError(f"{api.title} needs more than system messages.")
    return system, turns[len(system) :]


def _misplaced(api: Dialect, rule: str) -> RequestError:
    advice = "Move it to the start, or give it the role 'user'."
    return RequestError(f"{api.title} takes a system message only {rule}. {advice}")


def _blocks(turn: Json) -> list[Json]:
    content = turn["content"]
    return [ANTHROPIC.text(content)] if isinstance(content, str) else content


def _limit_marks(request: Json, turns: list[Json]) -> None:
    """Our earliest marks go first, as a later one covers all before it.

    Ours last five minutes, so they also go if they stand before one of an hour.
    """
    lists = [turn["content"] for turn in turns if type(turn.get("content")) is list]
    extra = request.get("extra_body", {})
    lists = [request.get("tools", ()), extra.get("tools", ()), *lists, [extra]]
    marked = [block for each in lists for block in each if block.get("cache_control")]
    longer = [n for n, b in enumerate(marked) if "1h" in str(b["cache_control"])]
    excess, last_longer = len(marked) - _MOST_MARKS, max(longer, default=0)
    for number, block in enumerate(marked):
        if isinstance(mark := block["cache_control"], Mark):
            block["cache_control"] = dict(mark)
            if excess > 0 or number < last_longer:
                del block["cache_control"]
                excess -= 1
    if excess > 0:
        raise RequestError(
            f"{ANTHROPIC.title} takes {_MOST_MARKS} cache marks, but the request has"
            f" {_MOST_MARKS + excess}. Remove the earliest."
        )


def _anthropic(request: Json, turns: list[Json]) -> None:
    system, turns = _split_system(ANTHROPIC, turns)
    if system:
        if "system" in request.get("extra_body", ()):
            raise RequestError("'extra' would replace the request's own 'system'.")
        blocks = [block for turn in system for block in _blocks(turn)]
        request["system"] = blocks if system[1:] else system[0]["content"]
    roles = [role for role, _ in groupby([turn["role"] for turn in turns])]
    for before, role, after in zip(roles, roles[1:], [*roles[2:], "assistant"]):
        if role == "system" and (before, after) != ("user", "assistant"):
            rule = (
                "at the start, or after a user's and not before another of the user's"
            )
            raise _misplaced(ANTHROPIC, rule)
    if (last := turns[-1])["role"] == "assistant":
        if "format" in request.get("output_config", ()):
            raise RequestError(
                f"{ANTHROPIC.title} takes no last message of the assistant together with"
                " an 'output'. End with a message of the user."
            )
        # The model goes on from there, and the API wants it to write the white space.
        *others, block = _blocks(last)
        if (text := block.get("text", "")) != text.rstrip():
            blocks = [*others, block | {"text": text.rstrip()}]
            is_bare = isinstance(last["content"], str)
            turns[-1] = last | {"content": text.rstrip() if is_bare else blocks}
    request["messages"] = turns


def _google(request: Json, turns: list[Json]) -> None:
    system, request["contents"] = _split_system(GOOGLE, turns)
    if any(turn.get("role") == "system" for turn in request["contents"]):
        raise _misplaced(GOOGLE, "at the start")
    if parts := [part for turn in system for part in turn["parts"]]:
        extra = request["config"].get("http_options", {}).get("extra_body", {})
        if extra.keys() & {"system_instruction", "systemInstruction"}:
            raise RequestError(
                "'extra' would replace the request's own 'system_instruction'."
            )
        request["config"]["system_instruction"] = {"parts": parts}


_DIALECTS = {api.name: api for api in (CHAT, RESPONSES, ANTHROPIC, GOOGLE)}


def with_messages(
    name: str, messages: Sequence[Message], request: Json, leave_out: Sequence[str]
) -> Any:
    api = (
        GATEWAY if name == "chat" and "claude" in request["model"] else _DIALECTS[name]
    )
    if not (turns := api.turns(messages, leave_out)):
        raise RequestError("These arguments leave the prompt without a message.")
    if api.mark is ANTHROPIC.mark:
        _limit_marks(request, turns)
    if api.takes_blank:
        request["input" if api is RESPONSES else "messages"] = turns
        return request
    if messages[-1].role == "user" and turns[-1].get("role") in ("assistant", "model"):
        # Without it, the model would go on with its own last turn.
        raise RequestError(f"{api.title} takes no empty message, as the last one is.")
    (_anthropic if api is ANTHROPIC else _google)(request, turns)
    return request
