"""Arguments that hold other values: arrays and objects."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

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

MAX_PROBLEMS = 20
_LINE_END = re.compile(r"\r\n?|\n")
# `["a", "b"` is broken JSON, while `[WIP] fix, [x] done` is a list of two.
_LOOKS_LIKE_JSON = re.compile(r"""\[\s*["'{]|\[[^\[\]]*,[^\[\]]*\]\Z""")


def _unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise Invalid("has JSON in which a key appears twice")
    return members


_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_unique_keys
)


def _decode(text: str) -> object:
    """JSON with its numbers left as typed, for the item's own type to read."""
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
    if not isinstance(member, String):
        return check
    convert = member.converter(guards)

    def check_text(value: object) -> object:
        if isinstance(value, str) and not value.strip():
            with suppress(Invalid):
                return convert(value)
        return check(value)

    return check_text


class _Structure(Argument):
    def argument_checker(self, guards: Guards) -> Check:
        check_parts = self.checker(guards)

        def check(value: object) -> object:
            checked = check_parts(value)
            # What came as text has been measured already.
            is_unmeasured = value and not isinstance(value, str)
            if is_unmeasured and (size := _size((checked,))) > guards.max_input_length:
                raise too_long(size, guards)
            return checked

        return check


@dataclass(kw_only=True)
class Array(_Structure):
    noun = "a list"

    items: Argument = field(default_factory=String)
    min_length: int | None = None
    max_length: int | None = None

    @property
    def limits(self) -> str:
        return bounds(self.min_length, self.max_length, "item")

    @property
    def is_flat(self) -> bool:
        return not isinstance(self.items, _Structure)

    @property
    def takes(self) -> str:
        form = "comma-separated, one a line or JSON" if self.is_flat else "JSON"
        limits = f", {self.limits}" if self.limits else ""
        return f"a list ({form}{limits}) where each item is {self.items.takes}"

    def converter(self, guards: Guards) -> Check:
        check_item = self.items.converter(guards)
        # Then only the items' types need a look, which is had for all at once.
        is_any_text = self.items == String(suggest=self.items.suggest)
        is_any_text = is_any_text and not guards.deny_input

        def convert(value: object) -> object:
            given = self._split(value.strip()) if isinstance(value, str) else value
            if type(given) is not list and (
                not isinstance(given, Sequence) or isinstance(given, str | bytes)
            ):
                raise self.refusal(value)
            if is_any_text and {*map(type, given)} <= {str}:
                items = list(given)
            else:
                items = _check_each(given, check_item)
            if not within(len(items), self.min_length, self.max_length):
                raise Invalid(f"takes {self.limits}, but got {len(items)}")
            return items

        return convert

    def _split(self, text: str) -> object:
        """JSON's items as they are, or else those of a text box, which are trimmed."""
        if text.startswith("[") or not self.is_flat:
            try:
                return _decode(text)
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


@dataclass(kw_only=True)
class Object(_Structure):
    noun = "a JSON object"

    fields: Sequence[Argument]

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
            given = _decode(value) if isinstance(value, str) else value
            if type(given) is not dict and not isinstance(given, Mapping):
                raise self.refusal(value)
            members = {}
            problems = [] if names.issuperset(given) else self._unknown_fields(given)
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

    def _unknown_fields(self, given: Mapping[object, object]) -> list[tuple[str, str]]:
        names = [member.name for member in self.fields]
        unknown = [k for k, v in given.items() if k not in names and not is_blank(v)]
        return [
            ("", f"has no field {quoted(key)}: it takes {self.takes}")
            for key in unknown[:MAX_PROBLEMS]
        ]
