"""Reads what stands inside a message of any API into parts."""

import binascii
import json
import re
from collections.abc import Iterator
from typing import Any

from .arguments import Invalid
from .calls import Called, Own, Returned
from .content import PDF, Content, Embedded, Media, Part, Remote
from .dialects import ANTHROPIC, CHAT, Json
from .errors import quoted

REASONING = re.compile("reasoning|thinking|thought")
_DATA_URL = re.compile(r"data:([^;,]*)[^,]{0,200};base64,", re.IGNORECASE)
# Under these keys lie words of the format, and bytes in base64.
_NOT_TEXT = re.compile(
    r"role|type|status|phase|detail|mode|format|data|base64|(.*_)?id|.*[sS]ignature"
    r"|encrypted_.*|(media|mime)_?[tT]ype"
)
# Under these lies a tool's own JSON, in which any key may hold text.
_FREE = ("input", "args", "arguments", "response", "result")
_URLS = ("url", "image_url", "file_data")
# The cases of `content_of` and `part_of` take each of these, unless it lacks a key.
_WITH_KEYS = ("text", "input_text", "output_text", "tool_use", "tool_result")
_MAX_DEPTH = 100
MARKS = (*ANTHROPIC.mark, *CHAT.mark)


class _Marked(str):
    """A text that can hold `marks`."""


def marks_in(*tables: object) -> Json:
    """A caller's cache marks, each under the key that its API has for it."""
    found = [table for table in tables if isinstance(table, dict)]
    return {key: table[key] for table in found for key in MARKS if table.get(key)}


def texts(value: object, key: str = "", depth: int = 0) -> Iterator[str]:
    """Every text in a message, however deep."""
    if depth > _MAX_DEPTH:
        raise Invalid(f"is nested more than {_MAX_DEPTH} deep")
    if isinstance(value, str):
        is_format = _NOT_TEXT.fullmatch(key) and value.isascii() and " " not in value
        if not (is_format or (key in _URLS and _DATA_URL.match(value))):
            yield value
    elif isinstance(value, list):
        for item in value:
            yield from texts(item, key, depth + 1)
    elif isinstance(value, dict):
        is_free = key in _FREE or value.get("media_type") == "text/plain"
        for name, member in value.items():
            yield from [name] * is_free
            yield from texts(member, "input" if is_free else name, depth + 1)


def own(kind: str, value: object) -> Own:
    kind = "reasoning" if REASONING.search(kind) else kind
    return Own(kind, " ".join(texts(value)))


def _file(mime_type: str, base64: str, name: object = None) -> Content:
    try:  # Google's SDK writes the alphabet for URLs.
        standard = "".join(base64.split()).replace("-", "+").replace("_", "/")
        data = binascii.a2b_base64(
            standard + "=" * (-len(standard) % 4), strict_mode=True
        )
    except ValueError:
        raise Invalid("has a file that is not valid base64") from None
    if mime_type.startswith("image/"):
        return Media("image", "an image", mime_type, data)
    if mime_type.startswith("audio/"):
        return Media("audio", "a sound", mime_type, data)
    return Embedded(f"document:///{name or 'document'}", mime_type, data)


def _at(url: str, is_image: bool, name: object = None) -> Content | Own:
    if start := _DATA_URL.match(url):
        return _file(start[1], url[start.end() :], name)
    if not url.startswith(("https://", "http://")) or "googleapis.com/v1" in url:
        return Own("file", url)
    if is_image:
        return Remote("image", "image", url)
    return Remote("document", "file", url)


def content_of(block: Any) -> Content | Own:
    """A block of any API or of LangChain, as their names for them hardly overlap."""
    match block:
        case (
            str(text)
            | {"type": "text" | "input_text" | "output_text", "text": str(text)}
            | {"type": "refusal", "refusal": str(text)}
            | {"type": "document", "source": {"type": "text", "data": str(text)}}
        ):
            return text
        case {"image_url": str(url) | {"url": str(url)}}:
            return _at(url, True)
        case {"file": {"file_data": str(url)} as file} | (
            {"file_data": str(url)} as file
        ):
            url = url if url.startswith("data:") else f"data:{PDF};base64,{url}"
            return _at(url, False, file.get("filename"))
        case {"input_audio": {"data": str(data), "format": str(kind)}}:
            return _file("audio/mpeg" if kind == "mp3" else f"audio/{kind}", data)
        case (
            {"source": {"type": "base64", "media_type": str(kind), "data": str(data)}}
            | {"mime_type": str(kind), "base64": str(data)}
            | {"mime_type": str(kind), "data": str(data)}
        ):
            return _file(kind, data)
        case (
            {"type": "image" | "document" as kind, "source": {"url": str(url)}}
            | {"type": "image" | "file" as kind, "url": str(url)}
            | {"type": "image" as kind, "uri": str(url)}
            | {"mime_type": "application/pdf" as kind, "uri": str(url)}
            | {"type": "input_file" as kind, "file_url": str(url)}
        ):
            return _at(url, kind == "image")
        case {"type": str(kind)} if kind in _WITH_KEYS:
            raise Invalid(f"has a part of the type {kind!r} that is incomplete")
        case {"type": str(kind)}:
            return own(kind, block)
    raise Invalid(f"has {quoted(block)} as a part, which needs a 'type'")


def as_list(content: object) -> list[Any]:
    if not isinstance(content, str | list | None):
        raise Invalid(f"has {quoted(content)}, where a text or a list belongs")
    return [content] if isinstance(content, str) else content or []


def returned(id: object, name: object, content: object, error: object) -> Returned:
    parts = [content_of(block) for block in as_list(content)]
    result = Returned(str(id or ""), str(name or ""), parts, bool(error))
    result.marks = marks_in(*as_list(content))
    return result


def part_of(block: object) -> Part:
    match block:
        case {
            "type": "tool_use",
            "id": str(id),
            "name": str(name),
            "input": dict(given),
        }:
            return Called(id, name, given)
        case {"type": "tool_result", "tool_use_id": str(id), **rest}:
            part: Part = returned(id, "", rest.get("content"), rest.get("is_error"))
        case _:
            part = content_of(block)
    if marks := marks_in(block):
        part = _Marked(part) if isinstance(part, str) else part
        vars(part)["marks"] = marks
    return part


def call_of(call: object) -> Called:
    match call:
        case {"function": {"name": str(name), **function}, **rest}:
            arguments = function.get("arguments") or ""
            if not isinstance(arguments, str | dict):
                arguments = json.dumps(arguments)
            return Called(str(rest.get("id") or ""), name, arguments)
        case {"id": str(id), "custom": {"name": str(name), "input": str(text)}}:
            return Called(id, name, {"input": text})
    raise Invalid("has a tool call without a function's name")


def snake_keys(table: object) -> Json:
    """Google takes both `inlineData` and `inline_data`."""
    if not isinstance(table, dict):
        raise Invalid(f"has {quoted(table)}, where an object belongs")
    return {
        re.sub("(?=[A-Z])", "_", key).lower(): value
        for key, value in table.items()
        if value is not None
    }


def _google_content(part: Json) -> Content | Own:
    if part.get("thought"):
        return Own("reasoning", str(part.get("text", "")))
    match part, snake_keys(part.get("inline_data") or part.get("file_data") or {}):
        case {"text": str(text)}, _:
            return text
        case _, {"mime_type": str(kind), "data": str(data)}:
            return _file(kind, data)
        case _, {"file_uri": str(url), "mime_type": str(kind)} if re.match(
            "image/|.*/pdf", kind
        ):
            return _at(url, kind != PDF)
    return own(next(iter(part), "part"), part)


def google_parts(given: object) -> Iterator[Part]:
    part = snake_keys({"text": given} if isinstance(given, str) else given)
    if part.pop("thought_signature", None) and not part.get("thought"):
        yield Own("reasoning", "")
    if "function_call" in part:
        call = snake_keys(part["function_call"])
        name, arguments = call.get("name"), call.get("args", {})
        if not (isinstance(name, str) and isinstance(arguments, dict)):
            raise Invalid(
                "has a function call without a name or an object of arguments"
            )
        yield Called(str(call.get("id", "")), name, arguments)
    elif "function_response" in part:
        result = snake_keys(part["function_response"])
        match value := result.get("response", {}):
            case (
                {"output": str(text)} | {"result": str(text)} | {"error": str(text)}
            ) if (len(value) == 1):
                pass
            case _:
                text = json.dumps(value, ensure_ascii=False)
        files = map(_google_content, map(snake_keys, as_list(result.get("parts"))))
        is_error = isinstance(value, dict) and [*value] == ["error"]
        names = str(result.get("id", "")), str(result.get("name", ""))
        yield Returned(*names, [text, *files], is_error)
    elif part:
        yield _google_content(part)
