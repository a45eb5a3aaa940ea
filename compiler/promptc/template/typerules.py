"""How types combine, and what they are called in messages."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

from promptc.ir.types import DOCUMENT, NEVER, NUMBER, Kind, Optionality, Type
from promptc.runtime.core.errors import listed

NUMERIC: tuple[Kind, ...] = ("integer", "number")
COLLECTIONS = ("list", "view", "iterator", "tuple", "group", "record", "mapping")
_PRINTABLE = ("text", "markup", *NUMERIC, "boolean", "date", "duration", "never")
_NOUNS = {
    "text": "text",
    "markup": "escaped HTML",
    "integer": "an integer",
    "number": "a number",
    "boolean": "a boolean",
    "list": "an array",
    "view": "a range or a view of an object",
    "iterator": "a lazy sequence",
    "record": "an object",
    "json": "any JSON value",
    "image": "an image",
    "loop": "the loop variable",
}


class MixedOptionals(Exception):
    """A value would be `none` in one case and undefined in another."""


def _describe_options(options: list[str]) -> str:
    if len(set(options)) == 1:
        return f"{options[0]} of differing shapes"
    return listed(dict.fromkeys(options))


def describe(type_: Type) -> str:
    if type_.kind == "mixed":
        return _describe_options([describe(member) for member in type_.members])
    if type_.kind == "never":
        return "none" if type_.optional == "none" else "undefined"
    if type_.present == DOCUMENT:
        return "a document"
    return _NOUNS.get(type_.kind, f"a {type_.kind}")


def is_printable(type_: Type) -> bool:
    if type_.kind == "mixed":
        return all(map(is_printable, type_.members))
    return type_.kind in _PRINTABLE


def _join_optionals(
    first: Optionality | None, second: Optionality | None
) -> Optionality | None:
    if not first or not second or first == second:
        return first or second
    if "none" in (first, second):
        raise MixedOptionals
    return "absent"


def join(first: Type, second: Type) -> Type:
    """The type of a value that is one of the two."""
    if first == second:
        return first
    optional = _join_optionals(first.optional, second.optional)
    return _join_present(first.present, second.present).with_optional(optional)


def join_all(types: Iterable[Type]) -> Type:
    return reduce(join, types, NEVER)


def _join_present(first: Type, second: Type) -> Type:
    if first.kind == "never" or second.kind == "invalid":
        return second
    if second.kind == "never" or first.kind == "invalid":
        return first
    if first.kind != second.kind and {first.kind, second.kind} == set(NUMERIC):
        return NUMBER
    for record, other in ((first, second), (second, first)):
        # `{}` is an object without any of its optional fields.
        is_empty = other.kind == "mapping" and other.members[1] == NEVER
        if (
            is_empty
            and record.kind == "record"
            and all(m.optional for m in record.members)
        ):
            return record
    if not _same_shape(first, second):
        options = [t.members if t.kind == "mixed" else (t,) for t in (first, second)]
        return Type("mixed", members=tuple(dict.fromkeys(options[0] + options[1])))
    return replace(
        first,
        choices=first.choices if first.choices == second.choices else (),
        members=tuple(map(join, first.members, second.members)),
        names=tuple(name for name in first.names if name in second.names),
    )


def _fields(record: Type) -> list[tuple[str, Kind]]:
    return [(name, type_.kind) for name, type_ in zip(record.names, record.members)]


def _same_shape(first: Type, second: Type) -> bool:
    return (
        first.kind == second.kind != "mixed"
        and len(first.members) == len(second.members)
        and (first.title == second.title or _fields(first) == _fields(second))
    )


def are_comparable(first: Type, second: Type) -> bool:
    """Whether values of the two types could ever be equal."""
    if first.kind == "mixed":
        return any(are_comparable(member, second) for member in first.members)
    if second.kind == "mixed":
        return are_comparable(second, first)
    kinds = {first.kind, second.kind}
    if "never" in kinds or kinds <= set(NUMERIC) or kinds <= {"text", "markup"}:
        return True
    if kinds & {"iterator", "view", "loop"} or not _same_shape(first, second):
        return False
    return all(map(are_comparable, first.members, second.members))


def is_ordered(type_: Type) -> bool:
    """Whether any two values of the type can be put in order."""
    if type_.kind in ("list", "tuple"):
        return not type_.optional and all(map(is_ordered, type_.members))
    return not type_.optional and type_.kind in _PRINTABLE
