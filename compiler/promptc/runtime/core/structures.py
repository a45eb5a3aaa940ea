"""Arguments that hold other values: arrays and objects."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any, ClassVar, Protocol, TypeVar

from .arguments import (
    Argument,
    Check,
    Invalid,
    String,
    bounds,
    is_blank,
    too_long,
    within,
)
from .errors import listed, quoted
from .guards import Guards
from .shortcuts import Shortcut

T = TypeVar("T")

MAX_PROBLEMS = 20
_LINE_END = re.compile(r"\r\n?|\n")
# `["a", "b"` is broken JSON, while `[WIP] fix, [x] done` is a list of two.
_LOOKS_LIKE_JSON = re.compile(r"""\[\s*["'{]|\[[^\[\]]*,[^\[\]]*\]\Z""")


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


class _PydanticModel(Protocol):
    @property
    def model_fields_set(self) -> set[str]: ...


# Stands in for an object, whose fields are then read as its attributes.
Instance = _Dataclass | _PydanticModel


def records(value: T | Instance | Sequence[Instance]) -> T:
    """The argument, typed as it is once it has been checked."""
    return value  # type: ignore[return-value]


def attribute_names(value: Any) -> Iterable[str] | None:
    """What a dataclass or a pydantic model holds. Anything else gives `None`."""
    kind: Any = type(value)
    if hasattr(kind, "model_fields_set"):
        return [*kind.model_fields, *(value.model_extra or ())]
    return getattr(kind, "__dataclass_fields__", None)


class Numeral(str):
    """A number of JSON as it was typed, for the value's own type to read."""


def _unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise Invalid("has JSON in which a key appears twice")
    return members


_DECODER = json.JSONDecoder(
    parse_int=Numeral,
    parse_float=Numeral,
    parse_constant=Numeral,
    object_pairs_hook=_unique_keys,
)


def decode(text: str) -> object:
    try:
        value = _DECODER.decode(text)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        reason = f"{error.msg.lower().removesuffix(' at')} at character {error.pos + 1}"
        raise Invalid(f"is not valid JSON: {reason}") from None
    except UnicodeEncodeError:
        raise Invalid("has JSON with half of a surrogate pair") from None
    except RecursionError:
        raise Invalid("has JSON that is nested too deeply") from None
    return value


def _size(values: Iterable[object]) -> int:
    """The characters in checked values, and one for each scalar that has none."""
    size = 0
    for value in values:
        if type(value) is str:
            size += len(value) or 1
        elif type(value) is dict:
            size += _size(value.values())
        else:
            size += _size(value) if type(value) is list else 1
    return size


def _check_each(given: Iterable[object], check_item: Check) -> list[object]:
    items = []
    problems: list[tuple[str, str]] = []
    for index, item in enumerate(given):
        try:
            items.append(check_item(item))
        except Invalid as invalid:
            problems += invalid.inside(f"[{index}]")
            if len(problems) >= MAX_PROBLEMS:
                break
    if problems:
        raise Invalid(problems)
    return items


def _field_checker(member: Argument, guards: Guards) -> Check:
    """Blank text is a field's value. Where the field cannot hold that, it is absent."""
    check = member.checker(guards)
    if not member.keeps_blanks:
        return check
    convert = member.converter(guards)

    def check_text(value: object) -> object:
        if isinstance(value, str) and not value.strip():
            with suppress(Invalid):
                return convert(value)
        return check(value)

    return check_text


class _Structure(Argument):
    fits_a_line = False

    def argument_checker(self, guards: Guards) -> Check:
        check_parts, limit = self.checker(guards), guards.max_input_length

        def check(value: object) -> object:
            checked = check_parts(value)
            # What came as text has been measured already.
            is_unmeasured = value and not isinstance(value, str)
            if is_unmeasured and (size := _size((checked,))) > limit:
                raise too_long(size, limit, "max_input_length")
            return checked

        return check

    def shortcut(self, guards: Guards) -> Check:
        code = Shortcut()
        code.add("size = 0")
        self.write_part("value", guards, code)
        code.demand(f"size <= {code.constant(guards.max_input_length)}")
        code.add("return value")
        check: Check = code.function("value")
        return check


class Array(_Structure):
    noun = "a list"

    def __init__(
        self, name: str = "", *, items: Argument | None = None, **options: Any
    ) -> None:
        super().__init__(name, **options)
        self.items = items or String()
        self.is_flat = self.items.fits_a_line

    def longest(self, guards: Guards) -> tuple[int, str]:
        return self.items.longest(guards)

    def keywords(self) -> dict[str, Any]:
        return {
            "type": "array",
            "items": self.items.schema(),
            "minItems": self.min_length,
            "maxItems": self.max_length,
        }

    @property
    def limits(self) -> str:
        return bounds(self.min_length, self.max_length, "item")

    @property
    def takes(self) -> str:
        form = "comma-separated, one a line or JSON" if self.is_flat else "JSON"
        limits = f", {self.limits}" if self.limits else ""
        return f"a list ({form}{limits}) where each item is {self.items.takes}"

    def converter(self, guards: Guards) -> Check:
        check_item = self.items.converter(guards)

        def convert(value: object) -> object:
            given = self._split(value.strip()) if isinstance(value, str) else value
            if type(given) is not list and (
                not isinstance(given, Sequence) or isinstance(given, str | bytes)
            ):
                raise self.refusal(value)
            items = _check_each(given, check_item)
            if not within(len(items), self.min_length, self.max_length):
                raise Invalid(f"takes {self.limits}, but got {len(items)}")
            return items

        return convert

    def write_part(self, value: str, guards: Guards, code: Shortcut) -> None:
        fits = code.between(f"len({value})", self.min_length, self.max_length)
        code.demand(f"type({value}) is list{fits}")
        item, items = code.variable(), code.variable()
        is_copied = isinstance(self.items, _Structure)
        code.add(f"{items} = {'[]' if is_copied else value}")
        with code.block(f"for {item} in {value}"):
            self.items.write_part(item, guards, code)
            code.add(*[f"{items}.append({item})"] * is_copied)
        code.add(f"{value} = {items}")

    def _split(self, text: str) -> object:
        """JSON's items as they are, or else those of a text box, which are trimmed."""
        if text.startswith("data:") and self.items.is_binary:
            return [text]
        if text.startswith("[") or not self.is_flat:
            try:
                return decode(text)
            except Invalid:
                if not self.is_flat or _LOOKS_LIKE_JSON.match(text):
                    raise
        typed = _LINE_END.split(text) if _LINE_END.search(text) else text.split(",")
        return list(filter(None, map(str.strip, typed)))

    def complete(self, typed: str) -> list[str]:
        """Completes the last item of a comma-separated list."""
        earlier, comma, last = typed.rpartition(",")
        taken = {item.strip().casefold() for item in earlier.split(",")}
        lead = f"{earlier}, " if comma else ""
        offers = self.items.complete(last)
        return [lead + offer for offer in offers if offer.casefold() not in taken]


class Object(_Structure):
    noun = "a JSON object"

    def __init__(
        self,
        name: str = "",
        *,
        fields: Sequence[Argument],
        extra: str = "refuse",
        **options: Any,
    ) -> None:
        super().__init__(name, **options)
        self.fields, self.ignores_extra = fields, extra == "ignore"

    def keywords(self) -> dict[str, Any]:
        fields = self.fields
        return {
            "type": "object",
            "properties": {f.name: f.schema() for f in fields},
            "required": [f.name for f in fields if f.required and f.default is None],
            "additionalProperties": None if self.ignores_extra else False,
        }

    @property
    def takes(self) -> str:
        names = [
            f.name if f.required and f.default is None else f"{f.name} (optional)"
            for f in self.fields
        ]
        return f"{self.noun} with {listed(names, 'and')}"

    def converter(self, guards: Guards) -> Check:
        checks = [(f.name, _field_checker(f, guards)) for f in self.fields]
        names = {member.name for member in self.fields}

        def convert(value: object) -> object:
            given = value if type(value) is dict else self._as_mapping(value)
            is_known = self.ignores_extra or names.issuperset(given)
            members, problems = {}, [] if is_known else self._unknown_fields(given)
            for name, check in checks:
                try:
                    if (checked := check(given.get(name))) is not None:
                        members[name] = checked
                except Invalid as invalid:
                    problems += invalid.inside(f".{name}")
            if problems:
                raise Invalid(problems)
            return members

        return convert

    def write_part(self, value: str, guards: Guards, code: Shortcut) -> None:
        code.demand(f"type({value}) is dict")
        members = code.variable()
        code.add(f"{members} = {{}}")
        for field in self.fields:
            key, member = code.constant(field.name), code.variable()
            code.add(f"{member} = {value}.get({key})")
            is_optional = not field.required and field.default is None
            with (
                code.block(f"if {member} is not None") if is_optional else nullcontext()
            ):
                field.write_part(member, guards, code)
                code.add(f"{members}[{key}] = {member}")
        if not self.ignores_extra:
            code.demand(f"len({members}) == len({value})")
        code.add(f"{value} = {members}")

    def _as_mapping(self, value: object) -> Mapping[object, Any]:
        given = decode(value) if isinstance(value, str) else value
        if isinstance(given, Mapping):
            return given
        if attribute_names(given) is None:
            raise self.refusal(value)
        # A field may share its name with a method, such as pydantic's `copy`.
        found = {
            f.name: getattr(given, f.name.replace("-", "_"), None) for f in self.fields
        }
        return {name: v for name, v in found.items() if not callable(v)}

    def _unknown_fields(self, given: Mapping[object, object]) -> list[tuple[str, str]]:
        names = [member.name for member in self.fields]
        unknown = [k for k, v in given.items() if k not in names and not is_blank(v)]
        return [
            ("", f"has no field {quoted(key)}: it takes {self.takes}")
            for key in unknown[:MAX_PROBLEMS]
        ]
