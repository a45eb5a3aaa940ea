"""What a model said, and how it ended. The SDKs check no reply, so we do."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Generic, Literal, TypeVar

from .arguments import Invalid
from .blocks import as_list
from .calls import AnyCall, Call, Called, WrongCall
from .conformity import misfits
from .content import Record, Tool
from .dialects import Json
from .errors import OutputError, did_you_mean, listed, quoted
from .reading import Said, as_json, said, turn_of
from .reasoning import TAGS, answer_text
from .structures import decode

Ending = Literal["done", "calls", "cut off", "refused"]
Calls_co = TypeVar("Calls_co", bound=AnyCall, covariant=True)
Output_co = TypeVar("Output_co", covariant=True)

# A reply that ends in any other way is an error, as its text may be only a part.
_REASONS: dict[Ending, str] = {
    # Together and Text Generation Inference have "eos" for the model's own end.
    "done": "stop end_turn stop_sequence completed STOP eos eos_token",
    "calls": "tool_calls tool_use requires_action",
    "cut off": "length max_tokens max_output_tokens MAX_TOKENS model_length"
    " model_context_window_exceeded content_filter pause_turn budget_exceeded",
    "refused": "refusal SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII",
}
_ENDINGS = {word: end for end, words in _REASONS.items() for word in words.split()}
_REASON_KEYS = ("finish_reason", "stop_reason", "status")


def _reason(reply: object) -> str:
    match reply:
        case {"error": error} | {"choices": [{"error": error}, *_]} if error:
            message = error.get("message", error) if isinstance(error, dict) else error
            raise Invalid(f"is an error: {message}")
        case {"choices": [{"error": error}, *_]} if error:  # beside `"error": null`
            return _reason({"error": error})
        case {"choices": [{"message": dict(message), **choice}, *_]}:
            reason = choice.get("finish_reason")
            return "refusal" if message.get("refusal") else str(reason)
        case {"output": list(items), **rest}:
            for item in items:
                match item:
                    case {"content": [*_, {"type": "refusal"}]}:
                        return "refusal"
            match rest:
                case {"incomplete_details": {"reason": str(reason)}}:
                    return reason
            return str(rest.get("status"))
        case {"steps": list(steps), "status": status, **rest}:
            errors = [step.get("error") for step in steps if isinstance(step, dict)]
            for error in filter(None, [*as_list(rest.get("errors")), *errors]):
                return _reason({"error": error})
            return "max_tokens" if status == "incomplete" else str(status)
        case {"type": "ai", "response_metadata": dict(about)}:  # LangChain's
            return str(next(filter(None, map(about.get, _REASON_KEYS)), None))
        case {"content": list(), "stop_reason": reason}:
            return str(reason)
        case {"candidates": [dict(first), *_]}:
            return str(first.get("finishReason") or first.get("finish_reason"))
        case {"promptFeedback": {"blockReason": str()}} | {
            "prompt_feedback": {"block_reason": str()}
        }:
            return "refusal"
    raise Invalid("is not one of OpenAI, Anthropic or Google")


def _demand_no_waiting(messages: Sequence[Said]) -> None:
    """Responses ends a call of a provider's own tool, such as a shell, as an answer."""
    items = [each.source for each in messages if each.role == "assistant"]
    done = [each.source.get("call_id") for each in messages if each.role == "user"]
    for item in items:
        kind = "function_call" if item.get("function_call") else item.get("type")
        is_open = item.get("call_id") and item["call_id"] not in done
        if is_open or kind in ("function_call", "mcp_approval_request"):
            raise Invalid(
                f"waits for the answer to its {kind!r}, which only the API's own form can"
                " give. Put the reply and that answer into the history"
            )


def heard(reply: object) -> tuple[Json, str, list[Called], Ending]:
    """A reply's turn, text, calls and ending, from its JSON, or `Invalid`."""
    if (ending := _ENDINGS.get(reason := _reason(reply))) is None:
        raise Invalid(f"ends with {reason!r}, so it is no complete answer")
    turn = turn_of(reply) or {"role": "model", "parts": []}
    messages = said(turn)
    calls = [p for each in messages for p in each.parts if isinstance(p, Called)]
    # What a model remarks on its way is no part of its answer.
    final = [m for m in messages if m.source.get("phase") != "commentary"] or messages
    parts = [p for each in (messages if calls else final) for p in each.parts]
    if ending == "calls" and not calls:
        raise Invalid(f"ends with {reason!r}, but holds no call")
    if ending == "done" and not calls:
        _demand_no_waiting(messages)
    # Google, Responses and some servers end a call of a tool as they do an answer.
    ending = "calls" if calls and ending == "done" else ending
    return turn, "".join(p for p in parts if isinstance(p, str)), calls, ending


def _without_reasoning(text: str, turn: Json, ending: Ending) -> str:
    """An answer may also speak of a tag, so each needs a sign that it is meant."""
    if ending == "done" and not any(tag in text for tag in TAGS.values()):
        return text
    # Only a server of Chat Completions is known to leave out the opening tag.
    is_apart = turn.get("reasoning") or turn.get("reasoning_content")
    is_chat = isinstance(turn.get("content"), str) and not is_apart
    return answer_text(text) if is_chat or text.lstrip().startswith((*TAGS,)) else text


class Reply(Record, Generic[Calls_co, Output_co]):
    """A model's reply. Its `turn` is plain data, for the history."""

    __match_args__ = ("text", "calls", "ending")

    def __init__(
        self,
        turn: Json,
        text: str,
        calls: Sequence[Calls_co | WrongCall],
        ending: Ending,
        parse: Callable[[str], Output_co],
    ) -> None:
        self.turn, self.calls, self.ending = turn, calls, ending
        self.whole_text, self._parse = text, parse
        self.text = _without_reasoning(text, turn, ending)

    @property
    def output(self) -> Output_co:
        """The answer's checked fields, or `OutputError`."""
        if self.ending != "done":
            problem = f"The reply holds no whole answer: its ending is '{self.ending}'."
            raise OutputError([problem], "", self.text)
        return self._parse(self.whole_text)


def _arguments(call: Called) -> dict[str, Any]:
    arguments: object = call.arguments
    if isinstance(arguments, str):
        text = arguments.strip() or "{}"
        decode(text)  # for its refusals
        arguments = json.loads(text)
    if not isinstance(arguments, dict):
        raise Invalid(f"must be a JSON object, but is {quoted(arguments)}")
    copy: dict[str, Any] = as_json(arguments)
    return copy


def _checked(
    call: Called, tools: dict[str, Tool], ending: Ending
) -> AnyCall | WrongCall:
    if ending != "calls":
        return WrongCall(call, f"The call may be incomplete: the reply was {ending}.")
    if not (tool := tools.get(call.name)):
        advice = did_you_mean(call.name, tools) or f" You can call {listed(tools)}."
        return WrongCall(call, f"There is no tool {quoted(call.name)}.{advice}")
    try:
        arguments = _arguments(call)
        if type(tool) is Tool and (problems := misfits(arguments, tool.parameters)):
            return WrongCall(call, "\n".join(problems))
        return Call(call, call.name, tool.checked(arguments))
    except Invalid as invalid:
        return WrongCall(call, f"The text of the arguments {invalid.problems[0][1]}.")
    except ValueError as error:
        return WrongCall(call, str(error))


def read(
    reply: object, tools: Sequence[Tool], parse: Callable[[str], Output_co]
) -> Reply[AnyCall, Output_co]:
    try:
        data = json.loads(reply) if isinstance(reply, str | bytes) else as_json(reply)
        turn, text, calls, ending = heard(data)
    except (ValueError, RecursionError):
        raise OutputError(["The reply is not JSON."]) from None
    except Invalid as invalid:
        raise OutputError([f"The reply {invalid.problems[0][1]}."]) from None
    by_name = {tool.name: tool for tool in tools}
    taken = set()
    for position, call in enumerate(calls):
        # Google's calls may have no id, and a local server's may share one.
        call.id = call.id if call.id and call.id not in taken else f"#{position}"
        taken.add(call.id)
    checked = [_checked(call, by_name, ending) for call in calls]
    return Reply(turn, text, checked, ending, parse)
