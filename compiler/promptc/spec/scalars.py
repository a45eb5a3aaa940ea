"""Reads each plain YAML scalar as its key's type asks. The models say which that is."""

import json
import re
import typing
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from promptc.ir.kinds import KINDS
from promptc.runtime.core.arguments import Check, Invalid
from promptc.runtime.core.guards import DEFAULT_GUARDS
from promptc.spec import models
from promptc.spec.keys import Options, is_table, options_by_key, options_inside
from promptc.spec.yaml_text import Plain

_NULL = ("", "~", "null", "Null", "NULL")
_JSON = re.compile(r"true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?")
_DIGIT_SEPARATOR = re.compile(r"(?<=\d)_(?=\d)")
_DECLARED = {"integer": int, "number": float, "boolean": bool}
# As a caller's text is read.
_READERS: dict[object, Check] = {
    t: KINDS[name]().converter(DEFAULT_GUARDS) for name, t in _DECLARED.items()
}

# An argument's keys as they were written, or `None` if another file has them.
_Declaration = Mapping[str, Any] | None


def typed_prompt(keys: dict[str, Any]) -> dict[str, Any]:
    """What does not fit its key stays as it is, for validation to report."""
    return _table(keys, models.Prompt, keys)


def free(value: Any) -> Any:
    """A value that has no type. A scalar is what JSON would take it for, or text."""
    if isinstance(value, dict):
        return {key: free(member) for key, member in value.items()}
    if isinstance(value, list):
        return [free(item) for item in value]
    if _is_null(value):
        return None
    if isinstance(value, Plain) and _JSON.fullmatch(value):
        return _scalar(value, float, bool)
    return _scalar(value)


def is_always_text(text: str) -> bool:
    """Whether no key would read this as anything else, even without quotes."""
    return text not in _NULL and isinstance(_scalar(Plain(text), *_READERS), str)


def _is_null(value: object) -> bool:
    return isinstance(value, Plain) and value in _NULL


def _scalar(value: Any, *kinds: object) -> Any:
    if not isinstance(value, Plain):
        return value
    for kind in kinds:
        if kind in _READERS:
            with suppress(Invalid):
                return _READERS[kind](_DIGIT_SEPARATOR.sub("", value))
    return str(value)


def _typed(value: Any, options: Options, prompt: Mapping[str, Any]) -> Any:
    if isinstance(value, str) and Any not in options:
        return _scalar(value, *options)
    for option in options:
        origin = typing.get_origin(option)
        if origin is type(value):
            inner = options_inside(option)
            if origin is list:
                return [_typed(item, inner, prompt) for item in value]
            return {key: _typed(item, inner, prompt) for key, item in value.items()}
        if is_table(option) and isinstance(value, dict):
            return _table(value, option, prompt)
    return free(value)


def _table(
    table: dict[str, Any], model: type[models.Table], prompt: Mapping[str, Any]
) -> dict[str, Any]:
    known, typed = options_by_key(model), {}
    for key, value in table.items():
        if key not in known:
            typed[key] = free(value)
        elif _is_null(value) and not (value and model.model_fields[key].is_required()):
            continue
        elif _is_open(known[key]):
            typed[key] = _as_declared(value, _declaration(key, table, model, prompt))
        else:
            typed[key] = _typed(value, known[key], prompt)
    return typed


@cache
def _is_open(options: Options) -> bool:
    """Whether the models leave a value's type to a declaration in the spec."""
    return any(option is Any or Any in typing.get_args(option) for option in options)


def _declaration(
    key: str, table: Mapping[str, Any], model: type, prompt: Mapping[str, Any]
) -> _Declaration:
    called = {"type": "object", "fields": prompt.get("arguments")}
    if issubclass(model, models.Item):
        return _item(table) if key == "suggest" else table
    if model is models.Comparison:
        field = str(table.get("field"))
        found = _field(called, field)
        if found is None:
            found = called
            for step in field.split("."):
                found = _field(found, step)
        return _item(found)
    return {
        # A tool may be declared in another file.
        "arguments": None if model is models.Call else called,
        "tool_results": None,
        "context": None,
        "fields": {"type": "object", "fields": prompt.get("output")},
    }.get(key, {"type": "json"})


def _item(declared: _Declaration) -> _Declaration:
    """The declaration of an array's items. Any other declaration stays as it is."""
    if declared is None or declared.get("type") != "array":
        return declared
    return _held(declared.get("items"))


def _held(items: object) -> _Declaration:
    return items if isinstance(items, dict) else {"type": items}


def _field(declared: _Declaration, name: str) -> _Declaration:
    if declared is not None and declared.get("type") == "map":
        return _held(declared.get("values"))
    if declared is not None and declared.get("type") != "object":
        return {}
    fields = declared and declared.get("fields")
    for field in fields if isinstance(fields, list) else ():
        if isinstance(field, dict) and field.get("name") == name:
            return field
    return None


def _as_declared(value: Any, declared: _Declaration) -> Any:
    kind = declared and declared.get("type")
    if kind == "json":
        return free(value)
    if isinstance(value, list):
        return [_as_declared(item, _item(declared)) for item in value]
    if isinstance(value, dict):
        return {
            key: (
                None
                if _is_null(member)
                else _as_declared(member, _field(declared, key))
            )
            for key, member in value.items()
        }
    if declared is not None:
        return _scalar(value, _DECLARED.get(str(kind)))
    # Whatever the type turns out to be, nothing that was typed is lost.
    guess = free(value)
    return guess if json.dumps(guess) == value else str(value)
