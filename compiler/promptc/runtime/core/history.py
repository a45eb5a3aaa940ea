"""The type `messages`: a caller's turns, which are inserted as they are."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, cast, overload

from .arguments import Check, Invalid, String
from .content import Message, Role
from .errors import quoted
from .guards import Guards
from .structures import Array, Instance, Object, attribute_names


class Turn(TypedDict):
    role: Role
    content: str


_FIELDS = {"role", "content"}
# What a caller may pass. An SDK's own messages fit it.
History = Sequence[Turn] | Sequence[Mapping[str, object] | Message | Instance]


class Inserted(Message):
    """A caller's message, which modifiers leave alone."""

    __slots__ = ()


class _Turn(Object):
    def converter(self, guards: Guards) -> Check:
        check_fields = super().converter(guards)

        def convert(value: object) -> object:
            if type(value) is dict and value.keys() == _FIELDS:
                return check_fields(value)
            # Unlike another object, a message may not lose what we do not declare.
            names = _FIELDS if isinstance(value, Message) else ()
            if own := names or attribute_names(value):
                value = {name: getattr(value, name) for name in own}
            if isinstance(value, Mapping):
                value = {k: v for k, v in value.items() if _is_carried(k, v)}
            return check_fields(value)

        return convert


def _is_carried(key: object, value: object) -> bool:
    if key in _FIELDS:
        return True
    if value not in (None, "", [], {}):
        raise Invalid(f"has {quoted(key)}, but only a role and text can be carried")
    return False


class Messages(Array):
    def __init__(self, name: str = "", **options: Any) -> None:
        role = String("role", choices=["user", "assistant", "system"])
        content = String("content", rules=options.pop("rules", ()))
        super().__init__(name, items=_Turn(fields=[role, content]), **options)

    @property
    def takes(self) -> str:
        limits = f", {self.limits}" if self.limits else ""
        return f"a list (JSON{limits}) of messages, each with a role and content"


@overload
def turns(history: History) -> Sequence[Turn]: ...
@overload
def turns(history: History | None) -> Sequence[Turn] | None: ...
def turns(history: History | None) -> Sequence[Turn] | None:
    """The argument, typed as it is once it has been checked."""
    return cast("Sequence[Turn] | None", history)


def inserted(history: Sequence[Turn] | None) -> list[Message]:
    return [Inserted(turn["role"], turn["content"]) for turn in history or ()]
