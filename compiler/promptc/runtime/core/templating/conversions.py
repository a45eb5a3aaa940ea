"""Filters that turn one type into another."""

import json
import math
from collections.abc import Mapping
from operator import methodcaller
from typing import Any, Literal


def to_json(value: object, indent: int = 2) -> str:
    return json.JSONEncoder(
        indent=indent or None,
        separators=(",", ": " if indent else ":"),
        ensure_ascii=False,
        default=methodcaller("isoformat"),
    ).encode(value)


def to_int(value: str | float, default: int = 0, base: int = 10) -> int:
    try:
        return int(value, base) if isinstance(value, str) else int(value)
    except ValueError:
        try:
            return int(float(value))
        except (ValueError, OverflowError):
            return default


def to_float(value: str | float, default: float = 0.0) -> float:
    try:
        return float(value)
    except ValueError:
        return default


def round_to(value: float, places: int, method: Literal["ceil", "floor"]) -> float:
    scale: float = 10**places
    return (math.ceil if method == "ceil" else math.floor)(value * scale) / scale


def members(record: Mapping[str, object]) -> Mapping[str, Any]:
    """An object as a plain mapping. The compiler has checked how its values are used."""
    return record


def is_integer(number: float | None) -> bool:
    return isinstance(number, int)


def is_float(number: float | None) -> bool:
    return isinstance(number, float)
