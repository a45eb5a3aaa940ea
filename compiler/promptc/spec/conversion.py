"""A spec's keys as TOML or as JSON."""

import datetime
import json
import math
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

import tomli_w

from promptc.base.diagnostics import KeyPath
from promptc.base.failure import Failure
from promptc.spec.positions import walk
from promptc.spec.spelling import respelled

_SCHEMA_HINT = re.compile(r"\s*#:schema[ \t]+(\S[^\n]*)")
# tomli-w gives each item a line, even inside an inline table.
_TALL_ARRAY = re.compile(r'\[\n((?: +[-"\w].*,\n)+) *\]')
_SHORT_ARRAY = 80
# The paths inside values that may be any JSON. Elsewhere, a null key is an absent one.
_INSIDE_VALUE = re.compile(
    r"\.(?:metadata|extra|front_matter|default|example|expect\.fields)[.[]"
    r"|\]\.(?:arguments|context)\.[^.[]+[.[]"
)


def schema_hint(toml: str) -> dict[str, str]:
    """The `#:schema` comment that starts a TOML file, as JSON's key for it."""
    hint = _SCHEMA_HINT.match(toml)
    return {"$schema": hint[1].strip()} if hint else {}


def to_json(spec: Mapping[str, Any]) -> str:
    return json.dumps(portable(spec), indent=2, ensure_ascii=False) + "\n"


def to_toml(spec: Mapping[str, Any]) -> str:
    keys = portable(spec, has_null=False)
    hint = ""
    if isinstance(url := keys.get("$schema"), str) and url and url.isprintable():
        hint = f"#:schema {keys.pop('$schema')}\n\n"
    return hint + respelled(_basic_form(keys))


def inline_toml(value: object) -> str:
    """A value as TOML that needs no header."""
    if isinstance(value, Mapping):
        pairs = (f"{toml_key(k)} = {inline_toml(item)}" for k, item in value.items())
        return f"{{ {', '.join(pairs)} }}" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline_toml, value))}]"
    return respelled(tomli_w.dumps({"v": value})).removeprefix("v = ")[:-1]


def toml_key(key: str) -> str:
    return tomli_w.dumps({key: 0}).removesuffix(" = 0\n")


def nulls(value: object) -> Iterator[KeyPath]:
    """The path of each `None`, which TOML cannot hold."""
    return (keys for keys, each in walk(value) if each is None)


def is_in_basic_form(toml: str) -> bool:
    """Whether a file is as `to_toml` lays it out, but with every string in "quotes"."""
    hint = _SCHEMA_HINT.match(toml)
    text = toml[hint.end() if hint else 0 :].strip()
    return text == _basic_form(tomllib.loads(toml)).strip()


def _basic_form(keys: Mapping[str, Any]) -> str:
    text = tomli_w.dumps(keys, multiline_strings=True, indent=2)
    # The most readable form that means the same. A template may hold what looks like
    # an array, and multi-line strings lose their carriage returns.
    for form in (_TALL_ARRAY.sub(_on_one_line, text), text):
        if tomllib.loads(form) == keys:
            return form
    return tomli_w.dumps(keys, indent=2)


def _on_one_line(array: re.Match[str]) -> str:
    items = " ".join(line.strip() for line in array[1].split("\n")).rstrip(", ")
    return f"[{items}]" if len(items) <= _SHORT_ARRAY else array[0]


def portable(value: Any, path: str = "", has_null: bool = True) -> Any:
    """The value in types that all formats have, and without keys that are absent."""
    if isinstance(value, Mapping):
        return {
            key: portable(member, f"{path}.{key}", has_null)
            for key, member in value.items()
            if member is not None or _INSIDE_VALUE.search(f"{path}.{key}")
        }
    if isinstance(value, list):
        return [
            portable(item, f"{path}[{index}]", has_null)
            for index, item in enumerate(value)
        ]
    if value is None and not (has_null and _INSIDE_VALUE.search(path)):
        where = "which has no meaning there" if has_null else "which TOML cannot hold"
        raise Failure(f"{path[1:]} is null, {where}; if it is no value, remove it")
    if isinstance(value, float) and not math.isfinite(value):
        raise Failure(f"{path[1:]} is {value}, which JSON cannot hold")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value
