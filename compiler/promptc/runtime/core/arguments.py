"""What all types of argument share, and text. Each type checks and converts a value."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, ClassVar

from .checking import Source
from .errors import Problem, listed, quoted
from .guards import DEFAULT_GUARDS, Guards, Rule

# Gives the checked form of a value, or raises `Invalid`.
Check = Callable[[object], object]


class Invalid(Exception):
    """A refused value: where in the argument it lies, and the end of a sentence."""

    def __init__(self, reason: str | list[tuple[str, str]]) -> None:
        self.problems = [("", reason)] if isinstance(reason, str) else reason

    def inside(self, step: str) -> list[tuple[str, str]]:
        return [(step + path, why) for path, why in self.problems]

    def sentences(self, subject: str, name: str) -> list[str]:
        root = "arguments" if subject == "Argument" else subject.lower()
        return [
            Problem.at(f"{root}.{name}{path}", f"{subject} '{name}{path}' {why}.")
            for path, why in self.problems
        ]


class Missing(Invalid):
    """A required value that is absent."""


class Numeral(str):
    """A number of JSON as it was typed, for the value's own type to read."""


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and (not value or value.isspace()))


def is_whole(number: float) -> bool:
    """A larger float may stand for any of several integers."""
    return number.is_integer() and abs(number) < 2**53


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


class Argument:
    """What all types share. An absent value becomes the default, or else `None`."""

    noun: ClassVar[str]
    # Whether a list of such values can be typed with commas between them.
    fits_a_line: ClassVar[bool] = True
    is_json: ClassVar[bool] = False
    is_binary: ClassVar[bool] = False
    # What `min_length` and `max_length` count.
    unit: ClassVar[str] = ""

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
        return bounds(self.min_length, self.max_length, self.unit)

    @property
    def offers(self) -> Sequence[object]:
        """The values that completion proposes."""
        return self.choices or self.suggest

    @property
    def native_types(self) -> Sequence[type]:
        """The Python types whose values need no conversion."""
        return ()

    def convert(self, value: object) -> object:
        """A value of any other type, as one of those."""
        raise self.refusal(value)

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

    def wrong_length(self, length: int) -> Invalid:
        return Invalid(f"takes {self.limits}, but got {length}")

    def too_long(self, text: str, guards: Guards) -> Invalid:
        return too_long(len(text), *self.longest(guards))

    def absent(self) -> object:
        """What stands for an absent value. A default is copied, as it may be a list."""
        if self.default is not None:
            return self.converter(DEFAULT_GUARDS)(self.default)
        if self.required:
            raise Missing(f"is required, and takes {self.takes}")
        return None

    def write(self, value: str, guards: Guards, code: Source) -> None:
        """Source that puts a present value in its checked form, or raises `Invalid`."""
        self.write_conversion(value, code)
        code.count("size", "1")

    def write_conversion(self, value: str, code: Source) -> None:
        convert = f"{value} = {code.constant(self)}.convert({value})"
        code.add(f"if {self._needs_conversion(value, code)}: {convert}")

    def _needs_conversion(self, value: str, code: Source) -> str:
        tests = [f"type({value}) is not {code.constant(t)}" for t in self.native_types]
        return " and ".join(tests) or "True"

    def write_length(self, value: str, code: Source) -> None:
        if self.min_length is not None or self.max_length is not None:
            tests = code.between(f"len({value})", self.min_length, self.max_length)
            code.demand(tests, f"{code.constant(self)}.wrong_length(len({value}))")

    def write_argument(self, value: str, guards: Guards, code: Source) -> None:
        """As `write`, for a whole argument, which may be absent or too long."""
        own, limit = code.constant(self), code.constant(self.longest(guards)[0])
        with code.block(f"if {value} is not None"):
            # The length comes before the rules, which take time for each character.
            is_long = f"isinstance({value}, str) and len({value}) > {limit}"
            if str not in self.native_types:
                is_long = f"{self._needs_conversion(value, code)} and {is_long}"
            refusal = f"{own}.too_long({value}, {code.constant(guards)})"
            code.add(f"if {is_long}: raise {refusal}")
            self.write(value, guards, code)
        absent = "absent()" if self.required and self.default is None else "default"
        code.add(f"else: {value} = {own}.{absent}")

    def converter(self, guards: Guards) -> Check:
        """Checks a value that is present."""
        return _check(self.write, guards)

    def checker(self, guards: Guards) -> Check:
        """Checks a whole argument, as a Python caller gives it."""
        return _check(self.write_argument, guards)

    def from_client(self, value: object) -> object:
        """A client's value as a Python caller's. A form sends a blank for nothing."""
        return None if is_blank(value) else value

    def accept(self, value: object, guards: Guards) -> object:
        """Check a whole argument, as a client sends it."""
        return self.checker(guards)(self.from_client(value))

    def complete(self, typed: str) -> list[str]:
        """Values that hold the typed text, those that start with it first."""
        wanted = typed.strip().casefold()
        matches = [o for o in map(spelled, self.offers) if wanted in o.casefold()]
        return sorted(matches, key=lambda text: not text.casefold().startswith(wanted))


@lru_cache(maxsize=1024)
def _check(write: Callable[[str, Guards, Source], None], guards: Guards) -> Check:
    code = Source()
    write("value", guards, code)
    code.add("return value")
    check: Check = code.function("value")
    return check


def too_long(length: int, limit: int, source: str = "") -> Invalid:
    problem = f"has {length:,} characters, but the limit is {limit:,}"
    return Invalid(f"{problem} ({source})" if source else problem)


class String(Argument):
    noun = "text"
    unit = "character"
    native_types = (str,)

    def keywords(self) -> dict[str, Any]:
        patterns = (getattr(rule, "pattern", None) for rule in self.rules)
        return {
            "type": "string",
            "minLength": self.min_length,
            "maxLength": self.max_length,
            "pattern": next((f"^({p})$" for p in patterns if p), None),
        }

    def from_client(self, value: object) -> object:
        if value is None or (type(value) is str and value and not value.isspace()):
            return value
        takes_blank = self.min_length == 0 and not self.choices
        return value if takes_blank or not is_blank(value) else None

    def convert(self, value: object) -> object:
        if not isinstance(value, str):
            raise self.refusal(value)
        return str.__str__(value)  # a subclass may print or concatenate otherwise

    def choice(self, text: str) -> object:
        wanted = text.strip().casefold()
        for choice in self.choices:
            if str(choice).strip().casefold() == wanted:
                return choice
        raise self.refusal(text)

    def write(self, value: str, guards: Guards, code: Source) -> None:
        self.write_conversion(value, code)
        if self.choices:
            own, choices = code.constant(self), code.constant(frozenset(self.choices))
            code.add(f"if {value} not in {choices}: {value} = {own}.choice({value})")
        else:
            self.write_length(value, code)
            for rule in self.rules_under(guards):
                with code.block(f"if why := {code.constant(rule)}.objection({value})"):
                    code.add(f"raise {code.constant(Invalid)}(why)")
        code.count("size", f"len({value}) or 1")
