"""The types `integer`, `number`, `boolean` and `date`."""

import re
from collections.abc import Sequence
from typing import Any

from .arguments import Argument, Numeral, bounds, is_whole
from .checking import Source
from .guards import Guards

_INTEGER = re.compile(r"[+-]?[0-9]{1,300}")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_INF = float("inf")
_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")


class _Numeric(Argument):
    @property
    def limits(self) -> str:
        return bounds(self.min, self.max)

    def keywords(self) -> dict[str, Any]:
        return {**super().keywords(), "minimum": self.min, "maximum": self.max}

    def write(self, value: str, guards: Guards, code: Source) -> None:
        low, high, tests = self.min, self.max, []
        if float in self.native_types:
            low, high = _as_float(low), _as_float(high)
            if not all(
                limit is not None and abs(limit) < _INF for limit in (low, high)
            ):
                tests.append(f"{value} - {value} == 0")  # it is finite
        tests += code.between(value, low, high)
        if self.choices:
            tests.append(f"{value} in {code.constant(self.choices)}")
        if tests:
            code.add(f"given = {value}")
        super().write(value, guards, code)
        code.demand(tests, f"{code.constant(self)}.refusal(given)")


def _as_float(limit: float | None) -> float | None:
    """Two floats compare several times as fast as a float and an integer."""
    return float(limit) if limit is not None and abs(limit) < 2**53 else limit


class Integer(_Numeric):
    noun = "an integer"
    native_types = (int,)

    def convert(self, value: object) -> object:
        if isinstance(value, str) and _INTEGER.fullmatch(value.strip()):
            return int(value.strip())
        # JSON Schema takes 3.0 for an integer, and some languages have no other 3.
        if isinstance(value, float | Numeral) and is_whole(float(value)):
            return int(float(value))
        raise self.refusal(value)


class Number(_Numeric):
    noun = "a number"
    native_types = (float, int)

    def convert(self, value: object) -> object:
        """A whole number typed without a point stays whole: `3` prints as `3`."""
        if isinstance(value, float):
            return float(value)
        if not isinstance(value, str) or not _NUMBER.fullmatch(text := value.strip()):
            raise self.refusal(value)
        if _INTEGER.fullmatch(text):
            return int(text)
        number = float(text)
        return int(number) if "." not in text and is_whole(number) else number


class Boolean(Argument):
    noun = "true or false"
    native_types = (bool,)

    def convert(self, value: object) -> object:
        word = value.strip().lower() if isinstance(value, str) else None
        if word in _TRUE or word in _FALSE:
            return word in _TRUE
        raise self.refusal(value)

    @property
    def offers(self) -> Sequence[object]:
        return (True, False)


class Date(Argument):
    noun = "a date such as 2026-01-31"

    @property
    def native_types(self) -> Sequence[type]:
        import datetime  # most servers have no date

        return (datetime.date,)

    def keywords(self) -> dict[str, Any]:
        return {"type": "string", "format": "date"}

    def convert(self, value: object) -> object:
        import datetime

        if isinstance(value, str):
            try:
                return datetime.date.fromisoformat(value.strip())
            except ValueError:
                pass
        raise self.refusal(value)
