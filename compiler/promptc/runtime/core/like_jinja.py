"""Reads a call's values as plain Jinja would, for a prompt with `like_jinja`.

The checkers convert what people type, and take `None` for absent. Jinja does neither,
so a value for which that could change the text is settled here, or refused.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from collections.abc import Set as AbstractSet
from contextlib import suppress
from enum import Enum
from functools import wraps
from typing import Any, TypeVar, cast

from .arguments import Argument, Invalid, Numeral, String, is_blank
from .errors import ArgumentError, quoted
from .prompt import Prompt
from .structures import Array, Object, decode

Function = TypeVar("Function", bound=Callable[..., object])
Given = Mapping[str, object]
_NO_TEXT = "and this prompt cannot give Jinja's text for that"


class LikeJinja:
    """Decorates the prompt's function. Each list has paths such as `orders[].id`."""

    def __init__(
        self,
        prompt: Prompt,
        *,
        printed: Collection[str] = (),
        tested: Collection[str] = (),
        whole: Collection[str] = (),
        searched: Collection[str] = (),
        empty_if_none: Collection[str] = (),
        empty_if_left_out: Collection[str] = (),
        never_none: Collection[str] = (),
        never_left_out: Collection[str] = (),
    ) -> None:
        self._arguments, self._guards = prompt.arguments, prompt.guards
        self._printed, self._tested, self._whole = {*printed}, {*tested}, {*whole}
        self._searched, self._empty_if_none = {*searched}, {*empty_if_none}
        self._empty_if_left_out = {*empty_if_left_out}
        self._never_none, self._never_left_out = {*never_none}, {*never_left_out}

    def __call__(self, function: Function) -> Function:
        names = [argument.name for argument in self._arguments]
        parameters = dict(zip(names, function.__code__.co_varnames))

        @wraps(function)
        def call(**keywords: Any) -> object:
            given = {n: keywords.pop(p) for n, p in parameters.items() if p in keywords}
            values = self.read(given, is_typed=True)
            return function(**{parameters[n]: v for n, v in values.items()}, **keywords)

        # The catalogue knows what its caller left out, and whether that is a client.
        vars(call)["like_jinja"] = self.read, function
        return cast(Function, call)

    def read(self, given: Given, is_typed: bool) -> Given:
        values, problems = dict(given), []
        for argument in self._arguments:
            name, value = argument.name, given.get(argument.name)
            try:
                if not is_typed and (value is None or isinstance(value, str)):
                    values[name] = self._from_text(argument, value)
                else:
                    self._member(argument, values, name, is_typed)
            except Invalid as invalid:
                problems += invalid.sentences("Argument", name)
        if problems:
            raise ArgumentError(problems)
        return {n: v for n, v in values.items() if n in given or v is not None}

    def _from_text(self, argument: Argument, text: str | None) -> object:
        """A client has only text, which is read by the type, and no `None`."""
        if text is None or is_blank(text) or len(text) > self._guards.max_input_length:
            return text
        if bool in argument.native_types and text.lower() not in ("true", "false"):
            raise argument.refusal(text)
        if argument.name in self._searched:  # plain text may not be meant as a list
            return self._value(argument, decode(text), argument.name, False)
        if (
            argument.fits_a_line
            or argument.is_json
            or getattr(argument, "is_flat", False)
        ):
            return text
        return self._value(argument, argument.convert(text), argument.name, False)

    def _member(
        self, field: Argument, owner: dict[str, object], path: str, is_typed: bool
    ) -> None:
        if field.name in owner:
            owner[field.name] = self._value(field, owner[field.name], path, is_typed)
        elif is_typed and path in self._empty_if_left_out:
            owner[field.name] = ""
        elif is_typed and path in self._never_left_out:
            raise Invalid(
                f"is left out, {_NO_TEXT}; pass a value, or None for the text of None"
            )

    def _value(self, kind: Argument, value: Any, path: str, is_typed: bool) -> object:
        if callable(value):
            raise Invalid("is a function or a method; pass its result")
        if path in self._tested and not isinstance(kind, Object):
            is_true = bool(float(value) if isinstance(value, Numeral) else value)
            return (str(value) if is_true else "") if path in self._printed else is_true
        if path in self._printed:
            return str(value)
        if value is None and path in self._never_none:
            raise Invalid(
                f"is None, {_NO_TEXT}; pass a value,"
                " or leave it out for the text of an undefined one"
            )
        if value is None:
            return "" if path in self._empty_if_none else None
        if path in self._searched and isinstance(value, Mapping | AbstractSet):
            value = list(value)
        _demand_type(kind, value)
        if is_typed and path in self._whole:
            self._demand_plain(kind, value)
        if isinstance(kind, Object):
            return self._object(kind, value, path, is_typed)
        if isinstance(kind, Array) and isinstance(value, Mapping | Sequence):
            return self._items(kind, value, f"{path}[]", is_typed)
        return value

    def _demand_plain(self, kind: Argument, value: object) -> None:
        checked = value
        with suppress(Invalid):  # the function says what is wrong with it
            checked = kind.converter(self._guards)(value)
        if repr(checked) != repr(value):
            raise Invalid(
                "is filtered or compared as a whole, so it takes only plain lists and dicts,"
                " with any fields in their declared order and none of them None"
            )

    def _items(self, kind: Array, value: Any, path: str, is_typed: bool) -> object:
        items, is_map = {}, isinstance(value, Mapping)
        for key, item in value.items() if is_map else enumerate(value):
            if is_map:
                _refuse_subclass(key, "plain text as keys")
            try:
                items[key] = self._value(kind.items, item, path, is_typed)
            except Invalid as invalid:
                raise Invalid(invalid.inside(f"[{quoted(key)}]")) from None
        return items if is_map else list(items.values())

    def _object(self, kind: Object, value: Any, path: str, is_typed: bool) -> object:
        names = [field.name for field in kind.fields]
        # An enum's member and a named tuple have fields, though they are plain values too.
        is_record = isinstance(value, Enum) or hasattr(value, "_fields")
        is_plain = hasattr(value, "__getitem__") or isinstance(value, int | float)
        if isinstance(value, Mapping):
            members = dict(value)
        elif is_plain and not (is_record and kind.ignores_extra):
            raise kind.refusal(value)
        else:
            members = {n: getattr(value, n) for n in names if hasattr(value, n)}
        for field in kind.fields:
            try:
                self._member(field, members, f"{path}.{field.name}", is_typed)
            except Invalid as invalid:
                raise Invalid(invalid.inside(f".{field.name}")) from None
        # The checker drops other keys and `None`, so the template would see less.
        others = [key for key in members if key not in names]
        if others and not kind.ignores_extra:
            raise Invalid(list(kind.unknown_fields(dict.fromkeys(others, True))))
        is_filled = any(members.get(name) is not None for name in names)
        if bool(value) != is_filled and (
            path in self._tested or not kind.ignores_extra
        ):
            raise Invalid("has no field with a value; give one, or leave it out")
        return members


def _refuse_subclass(value: object, wanted: str) -> None:
    """Refuses one, such as an enum, whose text would change if a checker made it plain."""
    if isinstance(value, str):
        differs = hasattr(value, "__html__") or str(value) != str.__str__(value)
    else:
        differs = isinstance(value, float) and str(value) != float.__repr__(value)
    if differs:
        name = type(value).__name__
        raise Invalid(f"takes {wanted}, but got a {name}, which Jinja treats otherwise")


def _demand_type(kind: Argument, value: object) -> None:
    """Refuses what a checker would convert, and what acts unlike its plain form."""
    if isinstance(kind, Object) and isinstance(value, Enum):
        return
    if hasattr(value, "__missing__"):
        raise Invalid(
            f"is a {type(value).__name__}, which makes up missing keys;"
            " pass a dict that has every key that the template looks up"
        )
    is_text = isinstance(value, str) and not isinstance(value, Numeral)
    _refuse_subclass(value, "plain text" if is_text else "a plain number")
    if isinstance(kind, String):
        fits = isinstance(value, str)
    elif kind.native_types == (int,) and isinstance(value, float | Numeral):
        fits = str(value).lstrip("-").isdecimal()
    else:
        fits = kind.is_json or not (
            is_text or (isinstance(value, Numeral) and not kind.fits_a_line)
        )
    if not fits:
        raise Invalid(
            f"takes {kind.noun}, but got {'the text ' * is_text}{quoted(value)};"
            " if the template is meant for that, change the type in the spec"
        )
