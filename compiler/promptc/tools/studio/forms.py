"""Between arguments and the form, whose values are text, or lists and tables of such."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from promptc.check.values import checker_of
from promptc.ir.kinds import KINDS
from promptc.ir.server import Argument
from promptc.runtime.core import arguments as runtime
from promptc.runtime.core.guards import DEFAULT_GUARDS
from promptc.runtime.core.structures import Array
from promptc.runtime.testing.cases import JsonString, as_typed
from promptc.tools.studio.project import Json


def control(argument: Argument, depth: int = 0) -> Json:
    """What the browser needs to draw it."""
    keys = ("name", "description", "takes", "required", "min", "max")
    drawn_as = "array" if argument.items else argument.type
    return {key: getattr(argument, key) for key in keys} | {
        "type": "json" if argument.type == "map" else drawn_as,
        "depth": depth,
        "default": None if argument.default is None else as_typed(argument.default),
        "choices": [*map(as_typed, argument.choices)],
        "suggest": argument.suggest,
        "items": argument.items and control(argument.items, depth + 1),
        "fields": [control(member, depth + 1) for member in argument.fields],
    }


def form_values(declared: Sequence[Argument], values: Mapping[str, object]) -> Json:
    """A spec's values. A structure that the fields cannot hold whole becomes text."""
    found = {}
    for argument in declared:
        if (value := values.get(argument.name)) is not None:
            try:
                if isinstance(value, JsonString) or not isinstance(value, str):
                    value = _for_form(argument, value)
                elif argument.type == "map":
                    pass
                elif argument.items and not argument.items.fields:
                    value = Array().accept(value, DEFAULT_GUARDS)
                found[argument.name] = value
            except (LookupError, runtime.Invalid):
                found[argument.name] = as_typed(value)
    return found


def _for_form(argument: Argument, value: object) -> object:
    if argument.type in ("json", "map"):
        return json.dumps(value, ensure_ascii=False, indent=2, default=str)
    if isinstance(value, list | tuple) and argument.items:
        return [_for_form(argument.items, item) for item in value]
    if isinstance(value, Mapping) and argument.fields:
        fields = {member.name: member for member in argument.fields}
        read = [name for name in value if name in fields or not argument.ignores_extra]
        return {name: _for_form(fields[name], value[name]) for name in read}
    return as_typed(value)


def typed(
    argument: Argument | None, value: Any, image: Callable[[str], object] = str
) -> object:
    """A form's value in its own type. What is wrong stays, for the prompt to refuse."""
    if argument is None:
        return value
    if isinstance(value, list):
        return [typed(argument.items, item, image) for item in value]
    if isinstance(value, dict):
        fields = {member.name: member for member in argument.fields}
        return {key: typed(fields.get(key), each, image) for key, each in value.items()}
    if argument.holds_images:
        return image(value)
    kind = argument.type
    if isinstance(value, str) and kind not in ("string", "array", "messages", "object"):
        reader = checker_of(argument) if kind == "map" else KINDS[kind]()
        with suppress(runtime.Invalid):
            return reader.accept(value, DEFAULT_GUARDS)
    return value


def as_sent(argument: Argument, value: object) -> str:
    """The text that a client would send for it."""
    return value if isinstance(value, str) else as_typed(typed(argument, value))
