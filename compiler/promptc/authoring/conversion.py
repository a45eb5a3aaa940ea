"""A spec's keys as TOML or as JSON."""

import datetime
import json
import math
import re
import tomllib
from collections.abc import Mapping
from typing import Any

import tomli_w

from promptc.failure import Failure

_SCHEMA_HINT = re.compile(r"\s*#:schema[ \t]+(\S[^\n]*)")


def schema_hint(toml: str) -> dict[str, str]:
    """The `#:schema` comment that starts a TOML file, as JSON's key for it."""
    hint = _SCHEMA_HINT.match(toml)
    return {"$schema": hint[1].strip()} if hint else {}


def to_json(spec: Mapping[str, Any]) -> str:
    return json.dumps(_portable(spec, ""), indent=2, ensure_ascii=False) + "\n"


def to_toml(spec: Mapping[str, Any]) -> str:
    keys = _portable(spec, "")
    hint = ""
    if isinstance(url := keys.get("$schema"), str) and url and url.isprintable():
        hint = f"#:schema {keys.pop('$schema')}\n\n"
    text = tomli_w.dumps(keys, multiline_strings=True, indent=2)
    if tomllib.loads(text) != keys:  # multi-line strings lose their carriage returns
        text = tomli_w.dumps(keys, indent=2)
    return hint + text


def _portable(value: Any, path: str) -> Any:
    """The value in types that both formats have. A null key means an absent one."""
    if isinstance(value, Mapping):
        return {
            key: _portable(member, f"{path}.{key}")
            for key, member in value.items()
            if member is not None
        }
    if isinstance(value, list):
        return [_portable(item, f"{path}[{index}]") for index, item in enumerate(value)]
    if value is None:
        raise Failure(f"{path[1:]} is null, which TOML cannot hold in an array")
    if isinstance(value, float) and not math.isfinite(value):
        raise Failure(f"{path[1:]} is {value}, which JSON cannot hold")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value
