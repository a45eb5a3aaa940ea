"""Writes a conversation with tool turns. A turn goes to its own API as it came."""

import marshal
import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

from .calls import (
    Called,
    Own,
    Pairing,
    Returned,
    anthropic_call,
    arguments_of,
    chat_call,
)
from .content import Message, Part
from .dialects import CHAT, GOOGLE, RESPONSES, Dialect, Json, shortest
from .errors import RequestError
from .multipart import Given, Inserted

_PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
# Google documents this signature for a call that none of its models made.
_UNSIGNED = b64encode(b"skip_thought_signature_validator").decode()
# Messages that become one turn, each with its number.
_Group = list[tuple[int, Message]]


class Native(Given):
    """A turn of a history that is more than a role and a text.

    A loop sends it again with every later request, so it keeps how it was last paired and
    written. It keeps that as bytes, so that each request gets a copy to change.
    """

    # The APIs that take it as it came.
    apis: set[str]
    packed: bytes
    calls: Sequence[Called]
    results: Sequence[Returned]
    # The members of a `Pairing` for each of its calls and results.
    pairings: Sequence[Any] = ()
    paired: "Native | None" = None
    last_written: list[tuple[object, bytes]]
    is_shared = False

    def __setattr__(self, name: str, value: object) -> None:
        if self.is_shared and hasattr(self, name):
            raise AttributeError(
                "An API's turn cannot be changed. Change the history, or put a new"
                " Message in its place."
            )
        super().__setattr__(name, value)

    def copy(self) -> Self:
        copy = super().copy()
        vars(copy).update(is_shared=False, paired=None)
        return copy

    def writer(
        self, api: Dialect, messages: Sequence[Message], leave_out: Sequence[str]
    ) -> list[Json]:
        groups, way = _groups(api, messages), (api.name, api.mark, leave_out)
        turns: list[Json] = []
        is_bare = api is not GOOGLE
        for number, message in enumerate(messages, 1):
            if number in groups:
                turns += _written(api, groups[number], leave_out)
            elif (
                type(message) is Inserted
                and is_bare
                and type(text := message.content) is str
                and text.strip()
            ):
                turns.append({"role": message.role, "content": text})
            elif not isinstance(message, Native):
                turns += api.written(message, number, leave_out)
            elif (last := message.last_written[0])[0] == way and not message.cache:
                turns += marshal.loads(last[1])
            else:
                turns += _written(api, [(number, message)], leave_out)
        return turns


def pair(messages: list[Message]) -> None:
    """Give each result its call, and each call an id that every API takes."""
    waiting: dict[str, Any] = {}
    taken: set[str] = set()
    for number, message in enumerate(messages):
        if not isinstance(message, Native):
            continue
        pairings = []
        for result in message.results:
            pairings.append(waiting.pop(result.id, None) or _answered(waiting, result))
        for call in message.calls:
            key = alias = call.id
            if alias in taken or not _PORTABLE_ID.fullmatch(alias):
                alias = f"call_{len(taken)}"
                while alias in taken:
                    alias += "_"
            taken.add(alias)
            if not key or key in waiting:
                key = f"#{len(waiting)}"
            pairings.append((call.id, alias, message.apis, call.name, len(waiting)))
            waiting[key] = pairings[-1]
        paired = message.paired
        if paired is None or paired.pairings != pairings:
            paired = message.paired = _paired(message, pairings)
        messages[number] = paired


def _answered(waiting: dict[str, Any], result: Returned) -> Any:
    for key, call in zip(waiting, map(Pairing._make, waiting.values())):
        if call.id == result.id if result.id else call.name == result.name:
            return waiting.pop(key)
    return None


def _paired(original: Native, pairings: Sequence[Any]) -> Native:
    message = original.copy()
    message.pairings, message.last_written = pairings, [(None, b"")]
    message.parts = parts = [copy(part) for part in original.parts]
    message.calls = [part for part in parts if type(part) is Called]
    message.results = [part for part in parts if type(part) is Returned]
    for result, found in zip(message.results, pairings):
        call = found and Pairing(*found)
        # A number stands for an id, but only within the turn that it was counted in.
        is_stale = call and result.id[:1] == "#" and result.name != call.name
        result.pairing = None if is_stale else call
        if result.pairing:
            result.name = call.name
            if result.id != call.alias:
                message.apis = message.apis & {*call.apis}
    for made, found in zip(message.calls, pairings[len(message.results) :]):
        made.pairing = Pairing(*found)
    message.is_shared = True
    return message


def _groups(api: Dialect, messages: Sequence[Message]) -> dict[int, _Group]:
    """Each group by the number of its first message, and an empty one for its others.

    It demands on the way that each call has its result, and each result its call.
    """
    groups: dict[int, _Group] = {}
    group: _Group = []
    waiting: dict[str, tuple[int, Called]] = {}
    # Only Responses lets other messages come between a call and its result.
    is_answering, is_strict = False, api is not RESPONSES
    last_number, last = 0, Message("system", "")
    for number, message in enumerate(messages, 1):
        if waiting or isinstance(message, Native):
            if not message.parts:
                groups[number] = []
                continue
            if last.role == message.role and _joins(api, last, message, waiting):
                if last_number not in groups:
                    group = groups[last_number] = [(last_number, last)]
                group.append((number, message))
                groups[number] = []
            for part in message.parts:
                if type(part) is Returned:
                    if not (part.pairing and waiting.pop(part.pairing.alias, None)):
                        _demand_stored(api, number, message, part)
                    is_answering = bool(waiting)
                elif (
                    waiting
                    and is_strict
                    and (is_answering or message.role != "assistant")
                ):
                    raise _unanswered(waiting)
                if type(part) is Called:
                    waiting[part.pairing.alias] = number, part
        last, last_number = message, number
    if waiting:
        raise _unanswered(waiting)
    return groups


def _demand_stored(
    api: Dialect, number: int, message: Message, result: Returned
) -> None:
    """With `previous_response_id`, a result's call is on OpenAI's side."""
    if api is not RESPONSES or not _is_native(api, message):
        raise RequestError(
            f"Message {number} holds the result {result.id or result.name!r}, but no call"
            " of it comes just before. Add the call, or remove it."
        )


def _unanswered(waiting: dict[str, tuple[int, Called]]) -> RequestError:
    number, call = next(iter(waiting.values()))
    return RequestError(
        f"Message {number} calls {call.name!r}, but no result of it comes next. Add"
        " call.result(...) to the history, or remove the call."
    )


def _is_native(api: Dialect, message: Message) -> bool:
    return isinstance(message, Native) and api.name in message.apis


def _joins(api: Dialect, last: Message, message: Message, waiting: object) -> bool:
    """An assistant's messages with calls become one turn, and their results one group."""
    natives = _is_native(api, last) + _is_native(api, message)
    if message.role == "assistant":
        return not natives and bool(waiting or getattr(message, "calls", ()))
    are_results = type(last.parts[-1]) is type(message.parts[0]) is Returned
    # Google wants all results in one turn, whoever wrote them.
    return are_results and natives <= (api is GOOGLE)


def _marks(api: Dialect, part: Part) -> Json:
    marks = getattr(part, "marks", {})
    return {key: marks[key] for key in api.mark if key in marks}


def _flagged(api: Dialect, result: Returned, blocks: list[Json]) -> str | list[Json]:
    """OpenAI has no flag for an error, and takes a cache mark only on a block."""
    marked = [last | _marks(api, result) for last in blocks[-1:]]
    content = shortest(blocks[:-1] + marked) or ""
    lacks_flag = result.error and not (
        blocks and blocks[0].get("text", "").startswith("Error:")
    )
    if isinstance(content, str):
        return "Error: " * lacks_flag + content
    return [api.text("Error:")] * lacks_flag + content


def _google_result(api: Dialect, id: str, result: Returned, blocks: list[Json]) -> Json:
    text = "\n\n".join(block["text"] for block in blocks if "text" in block)
    response = {"error" if result.error else "output": text}
    files = [block for block in blocks if "text" not in block]
    members = _present(id=id, name=result.name, response=response, parts=files)
    return {"function_response": members}


def _present(**members: object) -> Json:
    return {key: value for key, value in members.items() if value}


class _ToolTurns(NamedTuple):
    call: Callable[[str, Called], Json]
    result: Callable[[Dialect, str, Returned, list[Json]], Json]


_TOOL_TURNS = {
    "chat": _ToolTurns(
        chat_call,
        lambda api, id, result, blocks: {
            "role": "tool",
            "tool_call_id": id,
            "content": _flagged(api, result, blocks),
        },
    ),
    "responses": _ToolTurns(
        lambda id, call: {
            "type": "function_call",
            "call_id": id,
            "name": call.name,
            "arguments": call.text or "{}",
        },
        lambda api, id, result, blocks: {
            "type": "function_call_output",
            "call_id": id,
            "output": _flagged(api, result, blocks),
        },
    ),
    "anthropic": _ToolTurns(
        anthropic_call,
        lambda api, id, result, blocks: _present(
            type="tool_result",
            tool_use_id=id,
            content=shortest(blocks),
            is_error=result.error,
            **_marks(api, result),
        ),
    ),
    "google": _ToolTurns(
        lambda id, call: {
            "function_call": {"id": id, "name": call.name, "args": arguments_of(call)}
        },
        _google_result,
    ),
}


def _block(
    api: Dialect, part: Part, role: str, number: int, leave_out: Sequence[str]
) -> Json | None:
    if isinstance(part, Called):
        return _TOOL_TURNS[api.name].call(part.pairing.alias, part)
    if isinstance(part, Returned):
        call = part.pairing
        assert call
        # Chat Completions takes only text from a tool.
        inner = "tool" if api.name == CHAT.name else "user"
        blocks = [_block(api, each, inner, number, leave_out) for each in part.parts]
        id = call.id if api.name in call.apis else call.alias
        return _TOOL_TURNS[api.name].result(api, id, part, [b for b in blocks if b])
    if not isinstance(part, Own):
        return api.block(part, role, number, leave_out)
    if part.kind in leave_out:
        return None
    raise api.refusal(f"{part.kind!r} in another API's form", number, "some", part.kind)


def _spaced(parts: Sequence[Part]) -> list[Part]:
    """The parts, in which white space between two texts has joined the second."""
    spaced: list[Part] = []
    for part in parts:
        match spaced[-2:], part:
            case [str(), str(space)], str() if not space.strip():
                spaced[-1] = space + part
            case _:
                spaced.append(part)
    return spaced


def _without_blanks(turn: Json) -> list[Json]:
    """Models write blank texts beside their calls, which their own APIs then refuse."""
    key = "parts" if "parts" in turn else "content"
    kept: list[Any] = []
    space = ""
    for block in turn[key] if isinstance(turn[key], list) else []:
        if isinstance(block, dict) and isinstance(text := block.get("text"), str):
            if text.strip():
                block["text"] = space + text
            elif not any(name.startswith("thought") and block[name] for name in block):
                space += text * bool(kept)  # it may be all that parts two words
                continue
        kept.append(block)
        space = ""
    return [turn | {key: kept}] if kept else []


def _written(api: Dialect, group: _Group, leave_out: Sequence[str]) -> list[Json]:
    natives = [message for _, message in group if isinstance(message, Native)]
    if not natives or len(natives) < len(group):
        turns = _translated(api, group, leave_out) if group else []
    else:
        first, *others = natives
        way = api.name, api.mark, leave_out, *[(m.packed, m.pairings) for m in others]
        if (last := first.last_written[0])[0] != way:
            if others or api.name not in first.apis:
                turns = _translated(api, group, leave_out)
            else:
                turns = [marshal.loads(first.packed)]
                texts = [part for part in first.parts if isinstance(part, str)]
                if not (api.takes_blank or all(map(str.strip, texts))):
                    turns = _without_blanks(*turns)
            last = first.last_written[0] = way, marshal.dumps(turns)
        turns = marshal.loads(last[1])
    return api.marked(turns, leave_out) if any(m.cache for _, m in group) else turns


def _translated(api: Dialect, group: _Group, leave_out: Sequence[str]) -> list[Json]:
    role = group[0][1].role
    said: list[Json] = []
    calls: list[Json] = []
    numbered: list[tuple[int, Json]] = []
    for number, message in group:
        for part in _spaced(message.parts):
            if block := _block(api, part, role, number, leave_out):
                if isinstance(part, Returned) and part.pairing:
                    numbered.append((part.pairing.position, block))
                elif isinstance(part, Called):
                    calls.append(block)
                else:
                    said.append(block | _marks(api, part))
    # Where calls have no ids, or equal ones, only their order pairs them.
    numbered.sort(key=lambda pair: pair[0])
    if api is GOOGLE:
        for call in calls[:1]:
            call["thought_signature"] = _UNSIGNED
    results = [block for _, block in numbered]
    if api.name == CHAT.name and calls:
        return [{"role": role, "content": shortest(said) or None, "tool_calls": calls}]
    if api.name in (CHAT.name, RESPONSES.name):
        return [*results, *api.turns_of(role, said), *calls]
    return api.turns_of(role, [*results, *said, *calls])
