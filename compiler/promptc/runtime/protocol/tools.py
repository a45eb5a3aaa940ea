"""A server's tools: those of its features, and its prompts for clients without prompts."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import groupby
from typing import TypeVar

from ..core.arguments import is_blank
from ..core.errors import PromptError, ResourceNotFound, did_you_mean, quoted
from ..core.feature import Call, OfferedTool
from ..core.messages import Content, Result
from .clients import Adapter, Client, flatten
from .content import Blocking, as_typed, block, result_meta, wire_role
from .jsonrpc import Json, optional, parse, required
from .prompts import Prompts

T = TypeVar("T")

MAX_LISTED = 100
_LIST_PARAMETERS: Json = {
    "search": {
        "type": "string",
        "description": "Words that must all occur in a prompt's name or description",
    },
    "offset": {"type": "integer", "minimum": 0, "description": "Prompts to skip"},
}
_GET_PARAMETERS: Json = {
    "name": {"type": "string", "description": "A prompt's name, or name@version"},
    "arguments": {
        "type": "object",
        "description": "The prompt's arguments by name, as list_prompts gives them",
        "additionalProperties": True,
    },
}
_FILE_PARAMETERS: Json = {"uri": {"type": "string", "description": "The file's URI"}}


def _tool(name: str, description: str, parameters: Json, *needed: str) -> Json:
    schema = {"type": "object", "properties": parameters, "required": list(needed)}
    return {
        "name": name,
        "description": description,
        "inputSchema": schema,
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
    }


_FOR_PROMPTS = (
    _tool(
        "list_prompts",
        "List this server's prompts and their arguments. Use get_prompt to get one.",
        _LIST_PARAMETERS,
    ),
    _tool(
        "get_prompt",
        "Get one of this server's prompts, filled in with your arguments.",
        _GET_PARAMETERS,
        "name",
    ),
)
_READ_FILE = _tool(
    "read_prompt_file",
    "Read one of the files that go with a prompt of this server.",
    _FILE_PARAMETERS,
    "uri",
)


class Tools:
    def __init__(self, prompts: Prompts) -> None:
        self._prompts = prompts

    @cached_property
    def _offered(self) -> Mapping[str, OfferedTool]:
        return {tool.name: tool for tool in self._prompts.catalog.tools()}

    def listed(self) -> list[Json]:
        own = [*_FOR_PROMPTS, *[_READ_FILE] * bool(self._prompts.files)]
        return own * self._prompts.are_tools + [
            {
                "name": tool.name,
                "title": tool.title,
                "description": tool.description,
                "inputSchema": tool.input_schema,
                "annotations": tool.hints,
            }
            for tool in self._offered.values()
        ]

    def call(self, params: Json, client: Client) -> Json | Blocking:
        name, given = required(params, "name", str), optional(params, "arguments", dict)
        names = [tool["name"] for tool in self.listed()]
        if name not in names:
            hint = did_you_mean(name, names)
            raise PromptError(f"There is no tool {quoted(name)}.{hint}")
        if offered := self._offered.get(name):
            return _in_thread(f"tool {name}", lambda: _text(offered.call(given)))
        if name == "list_prompts":
            return _or_error(partial(self._list_prompts, given))
        if name == "get_prompt":
            return _or_error(partial(self._get_prompt, given, params, client))
        return _or_error(partial(self._read_file, given, client))

    def _list_prompts(self, given: Json) -> Json:
        _refuse_unknown(given, _LIST_PARAMETERS)
        found = _search(self._prompts.catalog.listing.values(), as_typed(given))
        return _text(json.dumps(found, ensure_ascii=False))

    def _get_prompt(self, given: Json, params: Json, client: Client) -> Json | Blocking:
        _refuse_unknown(given, _GET_PARAMETERS)
        if not isinstance(name := given.get("name"), str):
            raise PromptError("'name' is required, and takes the name of a prompt.")
        values, meta = _arguments(given), optional(params, "_meta", dict)
        prompts = self._prompts
        entry = prompts.find(name, meta.get("promptc/version"))
        call = Call(as_typed(values, entry.prompt.json_arguments), meta, client.user)
        adapt = flatten if prompts.options.flatten else client.needs.tools

        def get() -> Json:
            result = prompts.rendered(entry, call)
            blocks = [block(each, client.revision) for each in _contents(result, adapt)]
            return {"content": blocks, "isError": False, "_meta": result_meta(result)}

        owner = f"prompt {entry.prompt.name}"
        return _in_thread(owner, get) if entry.prompt.blocking else get()

    def _read_file(self, given: Json, client: Client) -> Json:
        """Text goes as text, since some clients show the model a resource as JSON."""
        _refuse_unknown(given, _FILE_PARAMETERS)
        if not isinstance(uri := given.get("uri"), str):
            raise PromptError(
                "'uri' is required, and takes the URI of a prompt's file."
            )
        files = self._prompts.files
        if not (resource := files and files.resource_at(uri)):
            raise ResourceNotFound(uri)
        file = resource.read(uri)
        content = file.data if isinstance(file.data, str) else file
        return {"content": [block(content, client.revision)], "isError": False}


def _text(text: str, *, is_error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def _or_error(work: Callable[[], T]) -> T | Json:
    """A tool's `PromptError` is a result, so that the model can read it."""
    try:
        return work()
    except PromptError as error:
        return _text(str(error), is_error=True)


def _in_thread(owner: str, work: Callable[[], Json]) -> Blocking:
    return Blocking(owner, lambda: _or_error(work))


def _refuse_unknown(given: Json, parameters: Json) -> None:
    for name in given:
        if name not in parameters:
            hint = did_you_mean(name, parameters)
            raise PromptError(
                f"This tool takes {' and '.join(map(repr, parameters))},"
                f" not {quoted(name)}.{hint}"
            )


def _search(listing: Iterable[Json], given: Mapping[str, str]) -> Json:
    offset = given.get("offset", "").strip() or "0"
    if not re.fullmatch(r"\+?[0-9]{1,300}", offset):
        raise PromptError(
            f"Argument 'offset' takes an integer, at least 0, but got {quoted(offset)}."
        )
    start = int(offset)
    words = set(given.get("search", "").casefold().split())
    found = [prompt for prompt in listing if _mentions(prompt, words)]
    result: Json = {"total": len(found), "prompts": found[start : start + MAX_LISTED]}
    if start + MAX_LISTED < len(found):
        result["next_offset"] = start + MAX_LISTED
    return result


def _mentions(prompt: Json, words: set[str]) -> bool:
    texts = [prompt.get(key, "") for key in ("name", "title", "description")]
    # The category and the tags.
    texts += prompt.get("_meta", {}).values()
    text = " ".join(map(str, texts)).casefold()
    return all(word in text for word in words)


def _arguments(given: Json) -> Json:
    arguments = given.get("arguments")
    if is_blank(arguments):
        return {}
    if isinstance(arguments, str):  # models often send an object as its JSON text
        try:
            arguments = parse(arguments)
        except (ValueError, RecursionError):
            pass
    if not isinstance(arguments, dict):
        raise PromptError(f"'arguments' takes an object, but got {quoted(arguments)}.")
    return arguments


def _contents(result: Result, adapt: Adapter | None) -> Iterator[Content]:
    """A tool's result has no roles, so a conversation gets them as labels."""
    messages = adapt(result.messages) if adapt else result.messages
    is_conversation = any(message.role == "assistant" for message in messages)
    for role, turn in groupby(messages, wire_role):
        if is_conversation:
            yield f"{role.title()}:"
        yield from (message.content for message in turn)
    if result.exposure is not None:
        # A model never sees `_meta`.
        yield f"(To record feedback on this prompt, use exposure {result.exposure}.)"
