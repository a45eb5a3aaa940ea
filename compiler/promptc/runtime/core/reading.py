"""Reads a message of any API into parts, and tells which APIs it is a message of."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from .arguments import Invalid
from .blocks import (
    MARKS,
    REASONING,
    as_list,
    call_of,
    content_of,
    google_parts,
    marks_in,
    own,
    part_of,
    returned,
    snake_keys,
)
from .calls import Called, anthropic_call, chat_call, plain
from .content import Part, Role
from .dialects import CHAT, Json
from .errors import quoted

EMPTY: tuple[object, ...] = (None, "", [], {})


class _Spelling(NamedTuple):
    roles: set[str]
    keys: set[str]
    # The types of part. Anthropic also has all that are listed nowhere.
    types: set[str]


def _spelling(*words: str) -> _Spelling:
    return _Spelling(*[set(each.split()) for each in words])


_SPELLINGS = {
    "chat": _spelling(
        "user assistant system developer tool",
        "role content name tool_calls tool_call_id refusal annotations cache_control",
        "text image_url input_audio file refusal",
    ),
    "responses": _spelling(
        "user assistant system developer",
        "role content type id status phase",
        "input_text output_text input_image input_file refusal",
    ),
    "anthropic": _spelling("user assistant system", "role content", "text"),
}
_KEYS = {key for spelling in _SPELLINGS.values() for key in spelling.keys}
_TYPES = {kind for spelling in _SPELLINGS.values() for kind in spelling.types}
# Parts of a message, and items that lack a key.
_NO_ITEMS = {*_TYPES, "tool_use", "tool_result", "message"}
_NO_ITEMS |= {"function_call", "function_result", "call_result"}
_ROLES: dict[str, Role] = {
    "user": "user",
    "tool": "user",
    "assistant": "assistant",
    "model": "assistant",
    "system": "system",
    "developer": "system",
}
# What Anthropic tells the model about a document.
_ABOUT = ("title", "context")
_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant"}
_LANGCHAIN_CALLS = ("tool_calls", "invalid_tool_calls")
_LANGCHAIN_FIELDS = ("additional_kwargs", "content", "name", "status", "tool_call_id")
# The steps of Google's Interactions API that are messages.
_STEP_ROLES: dict[str, Role] = {
    "user_input": "user",
    "model_output": "assistant",
    "system_input": "system",
}
_TOOL_CHANGES = ("added_tools", "removed_tools")
_INPUT_STEPS = ("user_input", "system_input", "function_result")


class Said(NamedTuple):
    role: Role
    parts: list[Part]
    # The APIs that take `source` as it is.
    apis: set[str]
    source: Json


def as_json(value: object) -> Any:
    """A copy of plain data, in which the SDKs' objects are plain data too."""
    try:
        return json.loads(json.dumps(value, default=plain, allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise Invalid(f"cannot be sent as JSON: {error}") from None


def _role(role: object) -> Role:
    if not isinstance(role, str) or role not in _ROLES:
        known = "user, assistant, system, developer or tool"
        raise Invalid(f"has the role {quoted(role)}, but takes {known}")
    return _ROLES[role]


def _apis(message: Json, keys: set[str], blocks: Sequence[Any]) -> set[str]:
    blocks = [block if isinstance(block, dict) else {} for block in blocks]
    types = {kind if type(kind := b.get("type")) is str else None for b in blocks}
    is_known = types <= _TYPES
    apis = {
        name
        for name, spelling in _SPELLINGS.items()
        if message["role"] in spelling.roles
        and (keys if name != "chat" else keys & _KEYS) <= spelling.keys
        and (types & _TYPES if name == "anthropic" and not is_known else types)
        <= spelling.types
        and None not in types
    }
    # Two APIs write a text alike, and differ only in what goes with it.
    if apis == {"chat", "anthropic"}:
        more = {key for block in blocks for key in block} - {"type", "text"}
        if more or message.keys() - {"role", "content"}:
            is_chat = "prompt_cache_breakpoint" in more or len(message) > 2
            return {"chat" if is_chat else "anthropic"}
    # A server may add any part to its own reply.
    return apis or ({"chat"} if "tool_calls" in keys and None not in types else set())


def _message(message: Json) -> Said:
    role, content = _role(message["role"]), message.get("content")
    keys = {key for key, value in message.items() if value not in EMPTY}
    unknown = [key for key in message if key in keys - _KEYS - {"parsed"}]
    if role != "assistant":
        for key in unknown:
            raise Invalid(f"has {quoted(key)}, which a message of no API has")
        if content is None:
            raise Invalid("has no 'content'")
    parts: list[Part] = [own(key, message[key]) for key in unknown]
    if message["role"] == "tool":
        if not (id := message.get("tool_call_id")):
            raise Invalid("has the role 'tool', but no 'tool_call_id'")
        parts.append(returned(id, message.get("name"), content, False))
    else:
        parts += [own("name", message["name"])] if "name" in keys else []
        for block in as_list(content or None):
            if isinstance(block, dict) and block.get("type") == "document":
                parts += [own(key, block[key]) for key in _ABOUT if block.get(key)]
            parts.append(part_of(block))
        parts += [str(message["refusal"])] if "refusal" in keys else []
        parts += map(call_of, as_list(message.get("tool_calls")))
    apis = _apis(message, keys, content if isinstance(content, list) else ())
    if message.get("tool_calls") == []:  # other servers write it, but OpenAI refuses it
        del message["tool_calls"]
    for call in message.get("tool_calls") or ():
        if "function" in call and isinstance(call["function"].get("arguments"), dict):
            # Ollama's own API gives an object, where OpenAI wants text.
            text = json.dumps(call["function"]["arguments"], ensure_ascii=False)
            call["function"]["arguments"] = text
    return Said(role, parts, apis, message)


def padded(turn: Json) -> Said | None:
    """A role and a text, with empty keys beside them. Their API gets those back."""
    role = turn["role"]
    if role != "assistant":  # a server may add any key, but only to its own reply
        turn = {key: value for key, value in turn.items() if key in _KEYS}
    api = "chat" if turn.keys().isdisjoint(("phase", "status")) else "responses"
    source = _message(turn).source
    return Said(role, [turn["content"]], {api}, source) if len(source) > 2 else None


def _langchain(kind: str, message: Json) -> Said:
    content = message.get("content")
    if kind == "tool":
        names = message.get("tool_call_id"), message.get("name")
        result = returned(*names, content, message.get("status") == "error")
        result.marks = {**result.marks, **marks_in(message.get("additional_kwargs"))}
        return Said("user", [result], set(), message)
    # It lists the calls on their own, and may have left a provider's blocks for them too.
    repeated = ("tool_use", "tool_call", "function_call", "invalid_tool_call")
    blocks = [
        _in_its_apis_form(block, message)
        for block in as_list(content or None)
        if not isinstance(block, dict) or block.get("type") not in repeated
    ]
    calls = [call for key in _LANGCHAIN_CALLS for call in as_list(message.get(key))]
    parts = [*map(part_of, blocks)]
    for call in map(snake_keys, calls):
        function = {"name": call.get("name"), "arguments": call.get("args") or {}}
        parts.append(call_of({"id": call.get("id"), "function": function}))
    role = _role(_LANGCHAIN_ROLES.get(kind, kind))
    keys = {key for block in blocks for key in block}
    types = {str(block.get("type")) for block in blocks}
    has_own_mark = "cache_control" in keys and keys.isdisjoint(
        ("image_url", "base64", "url")
    )
    if has_own_mark or any(kind.endswith("thinking") for kind in types):
        content = [*blocks]
        content += [anthropic_call(p.id, p) for p in parts if isinstance(p, Called)]
        return Said(role, parts, {"anthropic"}, {"role": role, "content": content})
    more = {"name": message.get("name")} | _extras(message)
    more = {key: value for key, value in more.items() if value}
    parts += [str(v) if k == "refusal" else own(k, v) for k, v in more.items()]
    source = {"role": role, "content": blocks or None, **more}
    if made := [chat_call(p.id, p) for p in parts if isinstance(p, Called)]:
        source["tool_calls"] = made
    # Only Chat Completions has a name, a refusal, a mark or an image's detail in this form.
    has_detail = any(type(block.get("image_url")) is dict for block in blocks)
    is_chat = (
        (more or has_detail or keys & CHAT.mark.keys())
        and more.keys() <= {"name", "refusal", "reasoning_content"}
        and types <= _SPELLINGS["chat"].types
        and keys <= {"type", *types, *CHAT.mark}
        and (blocks or made)
    )
    return Said(role, parts, {"chat"} if is_chat else set(), source)


def langchain_fields(message: Any) -> Json:
    """One of its objects, which hold more than could be sent, in its form as JSON."""
    kind = str(getattr(message, "role", None) or getattr(message, "type", ""))
    kind = kind.removesuffix("MessageChunk").lower()
    kinds = {role: kind for kind, role in _LANGCHAIN_ROLES.items()}
    names = (*_LANGCHAIN_FIELDS, *_LANGCHAIN_CALLS)
    fields = {name: getattr(message, name, None) for name in names}
    extras = _extras(fields, *MARKS)
    maker = getattr(message, "response_metadata", {}).get("model_provider")
    fields |= {
        "additional_kwargs": extras,
        "response_metadata": {"model_provider": maker},
    }
    return fields | {"type": kinds.get(kind, kind)}


def _extras(message: Json, *more: str) -> Json:
    """What the model said beside its content. The other keys are the program's notes."""
    extras = message.get("additional_kwargs")
    return {
        key: value
        for key, value in (extras.items() if isinstance(extras, dict) else ())
        if key in ("refusal", "audio", *more) or REASONING.search(key)
    }


def _in_its_apis_form(block: Any, message: Json) -> Any:
    """A block without the number of a stream's piece, and Claude's reasoning as it came."""
    match block, message.get("response_metadata"):
        case str(), _:
            return {"type": "text", "text": block}
        case {"reasoning": text, "extras": {"signature": signature}}, {
            "model_provider": "anthropic"
        }:
            return {"type": "thinking", "thinking": text, "signature": signature}
        case dict(), _:
            return {key: value for key, value in block.items() if key != "index"}
    return block


def _responses_item(block: Any, message: Json) -> Any:
    """LangChain keeps each item of a reply of Responses as a block."""
    match block := _in_its_apis_form(block, message):
        case {"type": "text", "text": text, **rest}:
            part = {"type": "output_text", "text": text, "annotations": []}
            about = {key: rest[key] for key in ("id", "phase") if rest.get(key)}
            return {"type": "message", "role": "assistant", "content": [part], **about}
    return block


def turn_of(reply: Any) -> Json | None:
    """What a history keeps of a whole reply, or `None` if it is no reply."""
    match reply:
        case {"choices": [{"message": dict(message)}, *_]}:
            return {"role": "assistant"} | message
        case {"output": list(items)} if "call_id" not in reply and "type" not in reply:
            return {"object": "response", "output": items}
        case {"content": list(blocks), "stop_reason": _}:
            return {"role": "assistant", "content": blocks}
        case {"candidates": [dict(first), *_]}:
            content = snake_keys(first.get("content") or {})
            return {"role": "model", "parts": content.get("parts", [])}
        case {"type": "ai", "content": _}:  # LangChain's
            return dict(reply)
        case {"steps": list(steps), "status": _}:
            # A stored interaction starts with the caller's own steps.
            kinds = [isinstance(step, dict) and step.get("type") for step in steps]
            given = (n for n, kind in enumerate(kinds, 1) if kind in _INPUT_STEPS)
            return {"object": "interaction", "steps": steps[max(given, default=0) :]}
    return None


def said(item: Any) -> list[Said]:
    """The messages in an item of a history. Only a whole reply can have several."""
    item = turn_of(item) or item
    match item:
        case {"object": "response", "output": list(items)}:
            return [_item(each, is_output=True) for each in items]
        case {"lc": 1, "kwargs": message} | {"type": "ai", "data": dict(message)}:
            return said(message)
        case {
            "type": "ai",
            "content": [{"type": "reasoning", "summary": _}, *_] as blocks,
        }:
            return [_item(_responses_item(block, item)) for block in blocks]
        case {"object": "interaction", "steps": list(steps)}:
            return [_item(step)._replace(apis=set()) for step in steps]
    return [_item(item)]


def _item(item: Any, is_output: bool = False) -> Said:
    match item:
        case {"type": "human" | "ai" | "system" | "developer" | "tool" as kind, **rest}:
            data = rest.get("data")
            return _langchain(kind, data if isinstance(data, dict) else item)
        case {"parts": list(given)}:
            parts = [part for each in given for part in google_parts(each)]
            return Said(_role(item.get("role") or "user"), parts, {"google"}, item)
        case {"role": _} if item.get("type") in (None, "message"):
            return _message(item)
        case {"type": "message"} if is_output:
            return _message({"role": "assistant"} | item)
        case {"type": str(kind)} if kind in _STEP_ROLES:
            parts = [*map(content_of, as_list(item.get("content")))]
            parts += [own(key, item[key]) for key in _TOOL_CHANGES if item.get(key)]
            return Said(_STEP_ROLES[kind], parts, set(), item)
    part, kind = _lone_part(item), item["type"]
    is_result = kind.endswith(("_output", "_response", "_result"))
    # The others are a result of ours, or steps of an interaction.
    is_own = not (kind.endswith(("thought", "_result")) or "signature" in item)
    is_own &= kind != "function_call" or "call_id" in item
    apis = {"responses"} if is_own else set()
    return Said("user" if is_result else "assistant", [part], apis, item)


def _lone_part(item: Any) -> Part:
    match item:
        case {"type": "call_result", "call_id": id, "name": name, "content": content}:
            return returned(id, name, content, item.get("error"))
        case {"type": "function_call_output", "output": output}:
            return returned(item.get("call_id"), item.get("name"), output, False)
        case {"type": "function_result", "call_id": id, "result": value}:
            if isinstance(value, dict):
                value = json.dumps(value, ensure_ascii=False)
            return returned(id, item.get("name"), value, item.get("is_error"))
        case {"type": "function_call", "name": str(name), "arguments": arguments}:
            id = item.get("call_id" if isinstance(arguments, str) else "id")
            if isinstance(id, str) and isinstance(arguments, str | dict):
                return Called(id, name, arguments)
        case {"type": str(kind)} if kind not in _NO_ITEMS:
            return own(kind, item)
    raise Invalid("is no message or reply of an API: it needs a 'role' and 'content'")
