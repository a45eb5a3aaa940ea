"""The type `messages`: a caller's turns, which are inserted as they are."""

import json
import marshal
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypedDict, cast, overload

from .arguments import Invalid, String
from .blocks import texts
from .calls import Called, Returned
from .checking import Source
from .content import ROLES, Content, Embedded, Message, Multipart, Role
from .conversations import Native, pair
from .errors import quoted
from .guards import DEFAULT_GUARDS, Guards, Rule, length_of
from .multipart import Given, Inserted
from .reading import EMPTY, Said, as_json, langchain_fields, padded, said
from .structures import Array, Instance, Object, attribute_names, decode


class Turn(TypedDict):
    role: Role
    content: str


_FIELDS = {"role", "content"}
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4})++|\\[nrt"/]')
_BACKSLASHES = re.compile(r"\\{2,}")
# How many bytes of turns are kept in their read form, and what each counts besides.
_MOST_KEPT, _OVERHEAD = 8_000_000, 1000
# What a caller may pass. An SDK's own messages fit it.
History = Sequence[Turn] | Sequence[Mapping[str, object] | Message | Instance]


class _Whole(dict[str, object]):
    """A checked turn with more than text. A template sees its role and labelled text."""

    __slots__ = ("messages", "size", "texts")
    messages: Sequence[Message]
    size: int
    # What the guards are to see.
    texts: list[str]

    @property
    def is_reply(self) -> bool:
        return self["role"] == "assistant" and not is_text(self)


class _Padded(Native):
    """A text with the empty keys that its API wrote beside it."""

    __match_args__ = Message.__match_args__


def _is_plain(turn: Mapping[Any, object]) -> bool:
    """Whether it is meant as a role and a text, beside which an SDK leaves empty keys."""
    role, content = turn.get("role"), turn.get("content", "")
    return (
        role not in ("tool", "developer")
        and not isinstance(content, list | tuple)
        and not (content is None and role == "assistant")
        and turn.keys().isdisjoint(("parts", "output"))
        and all(k in _FIELDS or v in EMPTY for k, v in turn.items())
    )


def _fields(value: object) -> object:
    """An object as a mapping."""
    if hasattr(value, "additional_kwargs"):
        return langchain_fields(value)
    if isinstance(value, Message):
        is_plain = type(value.content) is str and not isinstance(value, Multipart)
        return {"role": value.role, "content": value.content} if is_plain else value
    if (names_of := attribute_names(value)) is None:
        return value
    # Unlike `getattr`, this does not warn of a field that its SDK has deprecated.
    stored = getattr(value, "__dict__", {})
    own = {k: stored[k] if k in stored else getattr(value, k) for k in names_of}
    if not _is_plain(own):
        return as_json(value)
    # Only an SDK's object has empty keys that an API knows.
    written = as_json(value) if hasattr(value, "to_dict") else {}
    return written | {name: own[name] for name in _FIELDS & own.keys()}


def _every_text(one: Said) -> Iterator[str]:
    """Also those that a text file's base64, or JSON's escapes at any depth, would hide."""
    inner = [p for part in one.parts if type(part) is Returned for p in part.parts]
    files = [
        part.data.decode(errors="replace")
        for part in (*one.parts, *inner)
        if isinstance(part, Embedded)
        and isinstance(part.data, bytes)
        and part.mime_type.startswith(("text/", "application/json"))
    ]
    for text in (*texts(one.source), *files):
        yield text
        if "\\" in text:
            single = _BACKSLASHES.sub(r"\\", text)
            yield _ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), single)


def _native(one: Said, kind: type[Native] = Native) -> Native:
    message = kind(one.role, one.parts)
    message.apis, message.texts = one.apis, [*_every_text(one)]
    message.packed, message.length = marshal.dumps(one.source), length_of(message)
    message.calls = [part for part in one.parts if type(part) is Called]
    message.results = [part for part in one.parts if type(part) is Returned]
    return message


def _whole(messages: Sequence[Multipart]) -> _Whole:
    text = "\n\n".join(message.text for message in messages)
    whole = _Whole(role=messages[0].role if messages else "assistant", content=text)
    whole.messages, whole.size, whole.texts = messages, 0, []
    for message in messages:
        source = marshal.loads(message.packed) if isinstance(message, Native) else None
        whole.size += sum(map(len, texts(source or [*message.texts]))) or 1
        # Joined, as a phrase may run from one part into the next.
        parts = [part for part in message.parts if isinstance(part, str)]
        whole.texts += "\n\n".join(message.texts), "\n\n".join(parts)
    return whole


def _given(message: Message) -> Multipart:
    if isinstance(message, Native):
        turn = message.copy()
        turn.cache = False  # the mark of an earlier request
        return turn
    is_known = all(isinstance(part, Content) for part in message.parts)
    if message.role not in ROLES or not is_known:
        raise Invalid("is a Message whose role or content is of no known kind")
    copy = Given(message.role, message.parts, message.cache)
    copy.texts = [str(part) for part in message.parts]
    return copy


def _read(value: object) -> object:
    if isinstance(value := _fields(value), Message):
        return _whole([_given(value)])
    if not isinstance(value, Mapping):
        return value
    if not _is_plain(value):
        return _whole([_native(one) for one in said(as_json(value))])
    is_text = value.get("role") in ROLES and type(value.get("content")) is str
    if is_text and len(value) > 2 and (one := padded(as_json(value))):
        return _whole([_native(one, _Padded)])
    return value


class _Kept(dict[bytes, _Whole]):
    """Turns that were read. A loop sends each again with every later request."""

    size = 0

    def read(self, value: Any) -> object:
        """A `_Whole`, or else what `Object` is to check as a role and a text."""
        try:
            key = marshal.dumps(value, 2)
        except ValueError:  # an object, which may have changed
            return value if type(value) is _Whole else _read(value)
        if (turn := self.get(key)) is not None:
            return turn
        if type(read := _read(value)) is _Whole and len(key) < _MOST_KEPT:
            self.size += len(key) + _OVERHEAD
            if self.size > _MOST_KEPT:
                self.clear()
                self.size = len(key)
            self[key] = read
        return read


_KEPT = _Kept()


def _guard(turn: _Whole, rules: Sequence[Rule]) -> None:
    for rule in rules:
        for text in turn.texts:
            if why := rule.objection(text):
                raise Invalid(why)


class _Turn(Object):
    def keywords(self) -> dict[str, Any]:
        native = {
            "type": "object",
            "description": "A turn as a model's API gives or takes it",
            "additionalProperties": True,
        }
        return {"anyOf": [super().keywords(), native]}

    def write(self, value: str, guards: Guards, code: Source) -> None:
        rules = self.fields[1].rules_under(guards)
        is_bare = (
            f"type({value}) is dict and len({value}) == 2"
            f" and type({value}.get('content')) is str"
            f" and {value}.get('role') in {code.constant(ROLES)}"
        )
        with code.block(f"if {is_bare if not rules else False}"):
            code.add("pass")
            code.count("size", f"len({value}['role']) + (len({value}['content']) or 1)")
        with code.block("else"):
            read = f"{code.constant(_KEPT)}.read({value})"
            code.add(f"if not ({is_bare}): {value} = {read}")
            with code.block(f"if type({value}) is not {code.constant(_Whole)}"):
                super().write(value, guards, code)
            with code.block("else"):
                guard = f"{code.constant(_guard)}({value}, {code.constant(rules)})"
                code.add(guard if rules else "pass")
                code.count("size", f"{value}.size")

    def unknown_fields(self, given: Mapping[object, object]) -> tuple[()]:
        for key, value in given.items():
            if key not in _FIELDS and value not in EMPTY:
                raise Invalid(
                    f"has {quoted(key)}, so it must be an object, not JSON text"
                )
        return ()


class Messages(Array):
    is_history = True

    def __init__(self, name: str = "", **options: Any) -> None:
        role = String("role", choices=ROLES)
        content = String("content", rules=options.pop("rules", ()))
        super().__init__(name, items=_Turn(fields=[role, content]), **options)

    def _split(self, text: str) -> object:
        """A number in a call's arguments stays a number."""
        if not isinstance(items := decode(text), list):
            return items
        whole = [isinstance(item, dict) and not _is_plain(item) for item in items]
        try:
            exact = json.loads(text) if any(whole) else items
        except ValueError:
            raise Invalid("has a number that is too long") from None
        return [pair[is_whole] for *pair, is_whole in zip(items, exact, whole)]

    @property
    def takes(self) -> str:
        limits = f", {self.limits}" if self.limits else ""
        return f"a list (JSON{limits}) of messages, each with a role and content"


def is_text(turn: object) -> bool:
    """Whether a checked turn says no more than its role and content."""
    return type(turn) is not _Whole or type(next(iter(turn.messages), None)) is _Padded


@overload
def turns(history: History) -> Sequence[Turn]: ...
@overload
def turns(history: History | None) -> Sequence[Turn] | None: ...
def turns(history: History | None) -> Sequence[Turn] | None:
    """The argument, typed as it is once it has been checked."""
    return cast("Sequence[Turn] | None", history)


def inserted(history: Sequence[Turn] | None) -> list[Message]:
    messages: list[Message] = []
    has_more = False
    for turn in cast("Sequence[Any]", history or ()):
        if type(turn) is _Whole:
            messages += turn.messages
            has_more = True
        else:
            message = Inserted()
            message.role, message.content = turn["role"], turn["content"]
            messages.append(message)
    if has_more:
        pair(messages)
    return messages


def read_history(history: History) -> list[Message]:
    """Turns as messages, to put after those of a result."""
    return inserted(cast(Sequence[Turn], Messages().converter(DEFAULT_GUARDS)(history)))
