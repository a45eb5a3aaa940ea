"""Argument types: each turns typed text or a Python value into a checked value."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from .errors import listed, quoted
from .guards import DEFAULT_GUARDS, Guards, Rule

# Gives the checked form of a value, or raises `Invalid`.
Check = Callable[[object], object]

_INTEGER = re.compile(r"[+-]?[0-9]{1,300}")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")


class Invalid(Exception):
    """A refused value: where in the argument it lies, and the end of a sentence."""

    def __init__(self, reason: str | list[tuple[str, str]]) -> None:
        self.problems = [("", reason)] if isinstance(reason, str) else reason

    def inside(self, step: str) -> list[tuple[str, str]]:
        return [(step + path, why) for path, why in self.problems]

    def sentences(self, subject: str, name: str) -> list[str]:
        return [f"{subject} '{name}{path}' {why}." for path, why in self.problems]


class Missing(Invalid):
    """A required value that is absent or blank."""


class Sent(str):
    """Text as a client sent it, where a Python `str` would stand for itself."""


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and (not value or value.isspace()))


def spelled(value: object) -> str:
    """A value as a person would type it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def bounds(low: float | None, high: float | None, unit: str = "") -> str:
    """`from 1 to 5`, `at least 1`, `at most 5` or nothing."""
    if unit:
        unit = f" {unit}" if (low if high is None else high) == 1 else f" {unit}s"
    if low is not None and high is not None:
        return f"from {low} to {high}{unit}"
    if low is not None:
        return f"at least {low}{unit}"
    return f"at most {high}{unit}" if high is not None else ""


def within(value: float, low: float | None, high: float | None) -> bool:
    return (low is None or value >= low) and (high is None or value <= high)


class Argument(ABC):
    """What all types share. An absent value becomes the default, or else `None`."""

    noun: ClassVar[str]
    # Whether a list of such values can be typed with commas between them.
    fits_a_line: ClassVar[bool] = True
    # Whether blank text is a value in an object's field.
    keeps_blanks: ClassVar[bool] = False
    is_json: ClassVar[bool] = False
    is_binary: ClassVar[bool] = False

    def __init__(
        self,
        name: str = "",
        *,
        description: str | None = None,
        required: bool = True,
        default: object = None,
        choices: Sequence[object] = (),
        suggest: Sequence[object] = (),
        min: float | None = None,
        max: float | None = None,
        min_length: int | None = None,
        max_length: int | None = None,
        rules: Sequence[Rule] = (),
    ) -> None:
        self.name, self.description = name, description
        self.required, self.default = required, default
        self.choices, self.suggest, self.rules = choices, suggest, rules
        self.min, self.max = min, max
        self.min_length, self.max_length = min_length, max_length

    @property
    def takes(self) -> str:
        """What the argument accepts, for descriptions and errors."""
        if self.choices:
            return f"one of {listed(map(spelled, self.choices))}"
        return f"{self.noun}, {self.limits}" if self.limits else self.noun

    @property
    def limits(self) -> str:
        return ""

    @property
    def offers(self) -> Sequence[object]:
        """The values that completion proposes."""
        return self.choices or self.suggest

    @abstractmethod
    def converter(self, guards: Guards) -> Check:
        """Checks a value that is present."""

    def rules_under(self, guards: Guards) -> list[Rule]:
        return [rule for rule in (*self.rules, guards.deny_input) if rule]

    def longest(self, guards: Guards) -> tuple[int, str]:
        """The most characters that a value can have as text, and who says so."""
        return guards.max_input_length, "max_input_length"

    def keywords(self) -> dict[str, Any]:
        """What JSON Schema says about the type. `None` is left out."""
        return {"type": type(self).__name__.lower()}

    def schema(self) -> dict[str, Any]:
        keywords = {
            **self.keywords(),
            "description": self.description,
            "enum": list(self.choices) or None,
            "default": self.default,
        }
        return {key: value for key, value in keywords.items() if value is not None}

    def refusal(self, value: object) -> Invalid:
        return Invalid(f"takes {self.takes}, but got {quoted(value)}")

    def checker(self, guards: Guards) -> Check:
        """Checks any value, present or not."""
        convert, default = self.converter(guards), None
        limit, source = self.longest(guards)
        if self.default is not None:
            default = self.converter(DEFAULT_GUARDS)(self.default)

        def check(value: object) -> object:
            if isinstance(value, str):
                if len(value) > limit:
                    raise too_long(len(value), limit, source)
                if value and not value.isspace():
                    return convert(value)
            elif value is not None:
                return convert(value)
            if default is None and self.required:
                raise Missing(f"is required, and takes {self.takes}")
            return default

        return check

    def argument_checker(self, guards: Guards) -> Check:
        """Checks a whole argument, as opposed to an item or a field of one."""
        return self.checker(guards)

    def accept(self, value: object, guards: Guards) -> object:
        """Check one value, where keeping a checker is not worth while."""
        return self.argument_checker(guards)(value)

    def complete(self, typed: str) -> list[str]:
        """Values that hold the typed text, those that start with it first."""
        wanted = typed.strip().casefold()
        matches = [o for o in map(spelled, self.offers) if wanted in o.casefold()]
        return sorted(matches, key=lambda text: not text.casefold().startswith(wanted))


def too_long(length: int, limit: int, source: str = "") -> Invalid:
    problem = f"has {length:,} characters, but the limit is {limit:,}"
    return Invalid(f"{problem} ({source})" if source else problem)


class String(Argument):
    noun = "text"
    keeps_blanks = True

    @property
    def limits(self) -> str:
        return bounds(self.min_length, self.max_length, "character")

    def keywords(self) -> dict[str, Any]:
        patterns = (getattr(rule, "pattern", None) for rule in self.rules)
        return {
            "type": "string",
            "minLength": self.min_length,
            "maxLength": self.max_length,
            "pattern": next((f"^({p})$" for p in patterns if p), None),
        }

    def takes_any_text(self, guards: Guards) -> bool:
        """Whether nothing but its choices can refuse or change a `str`."""
        return not (self.min_length or self.max_length or self.rules_under(guards))

    def converter(self, guards: Guards) -> Check:
        rules = self.rules_under(guards)
        choices = {str(choice).strip().casefold(): choice for choice in self.choices}

        def convert(value: object) -> object:
            if not isinstance(value, str):
                raise self.refusal(value)
            if choices:
                if (choice := choices.get(value.strip().casefold())) is None:
                    raise self.refusal(value)
                return choice
            if not within(len(value), self.min_length, self.max_length):
                raise Invalid(f"takes {self.limits}, but got {len(value)}")
            for rule in rules:
                if objection := rule.objection(value):
                    raise Invalid(objection)
            return str.__str__(value)  # a subclass may print or concatenate otherwise

        return convert

    def checker(self, guards: Guards) -> Check:
        if self.rules_under(guards):
            return super().checker(guards)
        shortest = self.min_length or 1
        longest = min(
            self.max_length or guards.max_input_length, guards.max_input_length
        )
        choices = frozenset(self.choices) or None

        def check(value: object) -> object:
            # Nearly every value is ordinary text that needs no conversion.
            if (
                type(value) is str
                and shortest <= len(value) <= longest
                and (value in choices if choices else not value.isspace())
            ):
                return value
            if value is None and not (self.required and self.default is None):
                return self.default
            # Made when it is needed, as a large catalogue would hold thousands.
            return Argument.checker(self, guards)(value)

        return check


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

    def checker(self, guards: Guards) -> Check:
        check_any = super().checker(guards)
        low = -math.inf if self.min is None else self.min
        high = math.inf if self.max is None else self.max

        def check(value: object) -> object:
            if type(value) is int and low <= value <= high:
                return value
            return check_any(value)

        return check_any if self.choices else check

    def in_range(self, number: float, value: object) -> float:
        is_choice = not self.choices or number in self.choices
        if is_choice and within(number, self.min, self.max):
            return number
        raise self.refusal(value)


class Integer(_Numeric):
    noun = "an integer"

    def convert(self, value: object) -> object:
        if type(value) is int:
            return self.in_range(value, value)
        if isinstance(value, str) and _INTEGER.fullmatch(value.strip()):
            return self.in_range(int(value.strip()), value)
        raise self.refusal(value)


class Number(_Numeric):
    noun = "a number"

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

    def keywords(self) -> dict[str, Any]:
        return {"type": "string", "format": "date"}

    def convert(self, value: object) -> object:
        import datetime  # most servers have no date

        if type(value) is datetime.date:
            return value
        if isinstance(value, str):
            try:
                return datetime.date.fromisoformat(value.strip())
            except ValueError:
                pass
        raise self.refusal(value)
