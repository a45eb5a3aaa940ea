"""The types `integer`, `number`, `boolean` and `date`."""

import math
import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from .arguments import Argument, Check, bounds, within
from .guards import Guards
from .shortcuts import Shortcut

_INTEGER = re.compile(r"[+-]?[0-9]{1,300}")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")


class Scalar(Argument):
    """A type whose values hold no text for a guard to look at."""

    @abstractmethod
    def convert(self, value: object) -> object: ...

    def converter(self, guards: Guards) -> Check:
        return self.convert


class _Numeric(Scalar):
    @property
    def limits(self) -> str:
        return bounds(self.min, self.max)

    def keywords(self) -> dict[str, Any]:
        return {**super().keywords(), "minimum": self.min, "maximum": self.max}

    def in_range_test(self, value: str, code: Shortcut) -> str:
        if self.choices:
            return f" and {value} in {code.constant(self.choices)}"
        return code.between(value, self.min, self.max)

    def in_range(self, number: float, value: object) -> float:
        is_choice = not self.choices or number in self.choices
        if is_choice and within(number, self.min, self.max):
            return number
        raise self.refusal(value)


class Integer(_Numeric):
    noun = "an integer"

    def usual(self, value: str, guards: Guards, code: Shortcut) -> str:
        return f"type({value}) is int{self.in_range_test(value, code)}"

    def convert(self, value: object) -> object:
        if type(value) is int:
            return self.in_range(value, value)
        if isinstance(value, str) and _INTEGER.fullmatch(value.strip()):
            return self.in_range(int(value.strip()), value)
        raise self.refusal(value)


class Number(_Numeric):
    noun = "a number"

    def usual(self, value: str, guards: Guards, code: Shortcut) -> str:
        is_finite = f"type({value}) is float and {value} - {value} == 0.0"
        return f"({is_finite} or type({value}) is int){self.in_range_test(value, code)}"

    def convert(self, value: object) -> object:
        number = self._parse(value.strip()) if isinstance(value, str) else value
        if type(number) is int or (isinstance(number, float) and math.isfinite(number)):
            return self.in_range(number, value)
        raise self.refusal(value)

    @staticmethod
    def _parse(text: str) -> float | None:
        """A whole number typed without a point stays whole: `3` prints as `3`."""
        if _INTEGER.fullmatch(text):
            return int(text)
        if not _NUMBER.fullmatch(text):
            return None
        number = float(text)
        is_whole = "." not in text and number.is_integer() and abs(number) < 2**53
        return int(number) if is_whole else number


class Boolean(Scalar):
    noun = "true or false"

    def usual(self, value: str, guards: Guards, code: Shortcut) -> str:
        return f"type({value}) is bool"

    def convert(self, value: object) -> object:
        if isinstance(value, bool):
            return value
        word = value.strip().lower() if isinstance(value, str) else None
        if word in _TRUE or word in _FALSE:
            return word in _TRUE
        raise self.refusal(value)

    @property
    def offers(self) -> Sequence[object]:
        return (True, False)


class Date(Scalar):
    noun = "a date such as 2026-01-31"

    def usual(self, value: str, guards: Guards, code: Shortcut) -> str:
        import datetime  # most servers have no date

        return f"type({value}) is {code.constant(datetime.date)}"

    def keywords(self) -> dict[str, Any]:
        return {"type": "string", "format": "date"}

    def convert(self, value: object) -> object:
        import datetime

        if type(value) is datetime.date:
            return value
        if isinstance(value, str):
            try:
                return datetime.date.fromisoformat(value.strip())
            except ValueError:
                pass
        raise self.refusal(value)
