"""What all types of argument share, and text. Each type checks and converts a value."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from .errors import listed, quoted
from .guards import DEFAULT_GUARDS, Guards, Rule
from .shortcuts import Shortcut

# Gives the checked form of a value, or raises `Invalid`.
Check = Callable[[object], object]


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

    def usual_argument(self, value: str, guards: Guards, code: Shortcut) -> str:
        """A test, as source, that holds only if `argument_checker` would return it."""
        return self.usual(value, guards, code)

    def usual(self, value: str, guards: Guards, code: Shortcut) -> str:
        """A test, as source, that holds only if `converter` would return the value."""
        return "False"

    def write_part(self, value: str, guards: Guards, code: Shortcut) -> None:
        """Source that checks an item or a field and adds it to `size`, or gives up."""
        code.demand(self.usual(value, guards, code))
        code.add("size += 1")

    def shortcut(self, guards: Guards) -> Check | None:
        """For a structure: gives a usual value as it is once checked, or else `None`."""
        return None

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

    def usual(self, value: str, guards: Guards, code: Shortcut) -> str:
        test = f"type({value}) is str"
        if self.choices:
            return f"{test} and {value} in {code.constant(frozenset(self.choices))}"
        test += code.between(f"len({value})", self.min_length, self.max_length)
        for rule in self.rules_under(guards):
            test += f" and not {code.constant(rule.objection)}({value})"
        return test

    def usual_argument(self, value: str, guards: Guards, code: Shortcut) -> str:
        limit = code.constant(guards.max_input_length)
        # The length comes before the rules, which take time for each character.
        fits = f"type({value}) is str and 0 < len({value}) <= {limit}"
        rest = self.usual(value, guards, code).removeprefix(f"type({value}) is str")
        return f"{fits} and not {value}.isspace(){rest}"

    def write_part(self, value: str, guards: Guards, code: Shortcut) -> None:
        code.demand(self.usual(value, guards, code))
        code.add(f"size += len({value}) or 1")
