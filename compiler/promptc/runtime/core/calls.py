"""Calls of tools and their results: as parts of a message, and as a loop gets them."""

import json
from base64 import b64encode
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from .content import Content, Embedded, Labelled, Media, Record

Name_co = TypeVar("Name_co", bound=str | None, covariant=True)
Arguments_co = TypeVar("Arguments_co", covariant=True)


def plain(value: Any) -> object:
    """For `json.dumps`: an SDK's object as its SDK would send it, and bytes in base64."""
    if hasattr(value, "model_fields_set"):
        own = getattr(value, "__api_exclude__", None)
        dump = partial(value.model_dump, mode="json", by_alias=True, exclude=own)
        # A default that says something counts too, as the role of Google's `ModelContent`.
        unset = type(value).model_fields.keys() - value.model_fields_set
        defaults = {name for name in unset if vars(value).get(name)}
        return (dump(include=defaults) if defaults else {}) | dump(exclude_unset=True)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    raise TypeError(f"a {type(value).__name__} is no JSON")


class Pairing(NamedTuple):
    """A call's place in one history, which its result shares."""

    id: str
    # The id for all but `apis`, which get the call's message unchanged.
    alias: str
    apis: Collection[str]
    name: str
    # Among the calls that wait for their results.
    position: int


class Called(Labelled):
    """A call as the model wrote it. Its arguments are an object, or JSON text."""

    __match_args__ = ("id", "name", "arguments")
    pairing: Pairing

    def __init__(self, id: str, name: str, arguments: str | Mapping[str, Any]) -> None:
        self.id, self.name, self.arguments = id, name, arguments
        is_text = isinstance(arguments, str)
        self.text = (
            str(arguments) if is_text else json.dumps(arguments, ensure_ascii=False)
        )

    def __str__(self) -> str:
        return f"[call of {self.name}] {self.text}"


def arguments_of(call: Called) -> object:
    """The arguments as a new object. Text that is none was answered with an error."""
    with suppress(ValueError, RecursionError):
        if isinstance(table := json.loads(call.text.strip() or "{}"), dict):
            json.dumps(table, allow_nan=False, ensure_ascii=False).encode()  # as an SDK
            return table
    return {"invalid_json": call.arguments}


def chat_call(id: str, call: Called) -> dict[str, Any]:
    function = {"name": call.name, "arguments": call.text or "{}"}
    return {"id": id, "type": "function", "function": function}


def anthropic_call(id: str, call: Called) -> dict[str, Any]:
    return {
        "type": "tool_use",
        "id": id,
        "name": call.name,
        "input": arguments_of(call),
    }


class Own(Labelled):
    """What only the API that it came from can take, such as signed reasoning."""

    __match_args__ = ("kind", "text")

    def __init__(self, kind: str, text: str) -> None:
        self.kind, self.text = kind, text

    def __str__(self) -> str:
        return f"[{self.kind}] {self.text}".rstrip()


class Returned(Labelled):
    """What a tool gave."""

    __match_args__ = ("id", "name", "parts", "error")
    pairing: Pairing | None = None
    marks: Mapping[str, object] = {}

    def __init__(
        self, id: str, name: str, parts: Sequence[Content | Own], error: bool = False
    ) -> None:
        self.id, self.name, self.parts, self.error = id, name, parts, error

    def _label(self) -> str:
        return f"[{'error' if self.error else 'result'} of {self.name or self.id}]"

    def __str__(self) -> str:
        return " ".join([self._label(), *map(str, self.parts)])

    def contents(self) -> Sequence[Content]:
        texts = [str(part) for part in self.parts if isinstance(part, str | Own)]
        files = [part for part in self.parts if not isinstance(part, str | Own)]
        return [" ".join([self._label(), *texts]), *files]


def _result_part(part: object) -> dict[str, object]:
    if isinstance(part, Media | Embedded) and isinstance(part.data, bytes):
        return {"type": "file", "mime_type": part.mime_type, "base64": plain(part.data)}
    return {"type": "text", "text": _result_text(part)}


def _result_text(value: object) -> str:
    if isinstance(value, str | Embedded | Exception):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=_printable)


def _printable(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if isinstance(value, Mapping) or hasattr(value, "__dataclass_fields__"):
        return plain(value)
    if isinstance(value, Enum):
        return value.value
    # A date, a Decimal or a path says all in its text. Most objects only name themselves.
    has_text = any("__str__" in vars(kind) for kind in type(value).__mro__[:-1])
    if has_text and not isinstance(value, bytes | bytearray | Media | Embedded):
        return str(value)
    raise TypeError(
        f"A tool's result cannot hold a {type(value).__name__}. Give a text, a value that"
        " JSON can hold, or a list of those with each file as a Media or an Embedded."
    )


class Call(Record, Generic[Name_co, Arguments_co]):
    """A model's call of a tool, with checked arguments."""

    __match_args__ = ("id", "name", "arguments")

    def __init__(self, called: Called, name: Name_co, arguments: Arguments_co) -> None:
        self.id, self.name, self.arguments = called.id, name, arguments
        self._called = called

    def result(self, value: object, error: bool = False) -> dict[str, Any]:
        """The turn that answers it: a text, files with texts, or else a value as JSON."""
        parts = value if isinstance(value, list | tuple) else [value]
        has_files = any(isinstance(part, Media | Embedded) for part in parts)
        content = [*map(_result_part, parts)] if has_files else _result_text(value)
        call = {"call_id": self.id, "name": self._called.name}
        return {"type": "call_result", **call, "content": content, "error": error}


class WrongCall(Call[None, object]):
    """A call of no tool, or with wrong arguments. Answer it with its `problem`."""

    __match_args__ = ("id", "called", "problem")

    def __init__(self, called: Called, problem: str) -> None:
        super().__init__(called, None, called.arguments)
        self.called, self.problem = called.name, problem


AnyCall = Call[str, Mapping[str, Any]]
