"""Holds a call's arguments against the JSON Schema of a tool that a caller added.

A keyword that is not known here, such as `pattern` or `format`, refuses nothing.
"""

import json
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import Any
from urllib.parse import unquote

from .errors import listed, quoted
from .structures import MAX_PROBLEMS

_TYPES = {
    "null": type(None),
    "boolean": bool,
    "integer": int,
    "number": float,
    "string": str,
    "array": list,
    "object": dict,
}
_BOUNDS = {
    int: ("minimum", "maximum", ""),
    float: ("minimum", "maximum", ""),
    str: ("minLength", "maxLength", " characters"),
    list: ("minItems", "maxItems", " items"),
}


def misfits(arguments: object, schema: object) -> list[str]:
    """A sentence for each problem."""
    try:
        found = [*islice(_problems(arguments, schema, "", schema), MAX_PROBLEMS)]
    except RecursionError:
        return ["The arguments are nested too deeply."]
    except (TypeError, AttributeError, json.JSONDecodeError):
        return ["The call cannot be checked, as the tool's own schema is not valid."]
    return [
        f"Argument '{path[1:]}' {why}." if path else f"The call {why}."
        for path, why in found
    ]


def is_same(one: Any, other: Any) -> bool:
    """As `==`, except that true is not 1."""
    if one != other or isinstance(one, bool) != isinstance(other, bool):
        return False
    keys = one if type(one) is dict else range(len(one)) if type(one) is list else ()
    return all(is_same(one[key], other[key]) for key in keys)


def _target(reference: object, root: Any) -> object:
    """What a `$ref` names within the schema, or `None`."""
    start, *steps = unquote(str(reference)).split("/")
    for step in steps:
        table = {str(n): v for n, v in enumerate(root)} if type(root) is list else root
        name = step.replace("~1", "/").replace("~0", "~")
        root = table.get(name) if type(table) is dict else None
    return root if start == "#" else None


def _has_type(value: Any, name: str) -> bool:
    if type(value) in (int, float) and name in ("integer", "number"):
        return name == "number" or value == int(value)
    return type(value) is _TYPES.get(name, type(value))


def _number(bound: Any) -> Any:
    return json.loads(bound) if isinstance(bound, str) else bound


def _problems(
    value: Any, schema: Any, path: str, root: Any
) -> Iterator[tuple[str, str]]:
    if not isinstance(schema, dict):
        yield from [(path, "is not allowed")] * (schema is False)
        return
    schema = {keyword: rule for keyword, rule in schema.items() if rule is not None}
    if value is None and schema.get("nullable"):
        return
    got = f"but got {quoted(value)}"
    names = [name] if isinstance(name := schema.get("type", []), str) else name
    if names and not any(_has_type(value, name.lower()) for name in names):
        yield path, f"takes the type {listed(names)}, {got}"
        return
    choices = [schema["const"]] if "const" in schema else schema.get("enum")
    if choices and not any(is_same(value, choice) for choice in choices):
        yield path, f"takes {listed(map(json.dumps, choices))}, {got}"
    if type(value) in _BOUNDS:
        low, high, unit = _BOUNDS[type(value)]
        size = len(value) if unit else value
        # Google writes a bound as text.
        if low in schema and size < _number(schema[low]):
            yield path, f"takes at least {schema[low]}{unit}, but got {size}"
        if high in schema and size > _number(schema[high]):
            yield path, f"takes at most {schema[high]}{unit}, but got {size}"
    options = schema.get("anyOf") or schema.get("oneOf") or []
    if options and all(any(_problems(value, each, path, root)) for each in options):
        yield path, f"fits none of its forms, {got}"
    inner = [(value, each, path) for each in schema.get("allOf", ())]
    if "$ref" in schema:
        inner.append((value, _target(schema["$ref"], root), path))
    if isinstance(value, list):
        first, rest = schema.get("prefixItems", ()), schema.get("items")
        if isinstance(rest, list):  # as drafts before 2020 write it
            first, rest = rest, schema.get("additionalItems")
        items = enumerate(zip(value, chain(first, repeat(rest))))
        inner += [(*item, f"{path}[{n}]") for n, item in items]
    if isinstance(value, dict):
        required = schema.get("required")
        for name in required if isinstance(required, list) else ():
            yield from [(f"{path}.{name}", "is required")] * (name not in value)
        known = schema.get("properties") or {}
        other = "patternProperties" in schema or schema.get("additionalProperties")
        inner += [(v, known.get(k, other), f"{path}.{k}") for k, v in value.items()]
    for each in inner:
        yield from _problems(*each, root)
