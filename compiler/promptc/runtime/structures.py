"""Arguments that hold other values: arrays and objects."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .arguments import Argument, Invalid, String, bounds, is_blank, too_long, within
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
        reason = f"{error.msg.lower()} at character {error.pos + 1}"
        raise Invalid(f"is not valid JSON: {reason}") from None
    except UnicodeEncodeError:
        raise Invalid("has JSON with half of a surrogate pair") from None
    except RecursionError:
        raise Invalid("has JSON that is nested too deeply") from None
    return value


def _size(value: object) -> int:
    """The characters in a checked value, counting one for any other scalar."""
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    if isinstance(value, list):
        return sum(map(_size, value))
    return len(value) if isinstance(value, str) else 1


@dataclass(kw_only=True)
class Array(Argument):
    noun = "a list"

    items: Argument = field(default_factory=String)
    min_length: int | None = None
    max_length: int | None = None

    @property
    def limits(self) -> str:
        return bounds(self.min_length, self.max_length, "item")

    @property
    def is_flat(self) -> bool:
        return not isinstance(self.items, Array | Object)

    @property
    def takes(self) -> str:
        form = "comma-separated, one a line or JSON" if self.is_flat else "JSON"
        limits = f", {self.limits}" if self.limits else ""
        return f"a list ({form}{limits}) where each item is {self.items.takes}"

    def convert(self, value: object, guards: Guards) -> object:
        given = self._split(value.strip()) if isinstance(value, str) else value
        if not isinstance(given, Sequence) or isinstance(given, str | bytes):
            raise self.refusal(value)
        items = []
        problems: list[tuple[str, str]] = []
        accept = self.items.accept
        for index, item in enumerate(given):
            if isinstance(item, str):
                item = item.strip() or None
            if item is None:
                continue
            try:
                items.append(accept(item, guards))
            except Invalid as invalid:
                problems += invalid.inside(f"[{index}]")
                if len(problems) >= MAX_PROBLEMS:
                    break
        if problems:
            raise Invalid(problems)
        if not within(len(items), self.min_length, self.max_length):
            raise Invalid(f"takes {self.limits}, but got {len(items)}")
        if given is value and (size := _size(items)) > guards.max_input_length:
            raise too_long(size, guards)
        return items

    def _split(self, text: str) -> object:
        if text.startswith("[") or not self.is_flat:
            try:
                return _decode(text)
            except Invalid:
                if not self.is_flat or _LOOKS_LIKE_JSON.match(text):
                    raise
        return _LINE_END.split(text) if _LINE_END.search(text) else text.split(",")

    def complete(self, typed: str) -> list[str]:
        """Completes the last item of a comma-separated list."""
        earlier, comma, last = typed.rpartition(",")
        taken = {item.strip().casefold() for item in earlier.split(",")}
        lead = f"{earlier}, " if comma else ""
        offers = self.items.complete(last)
        return [lead + offer for offer in offers if offer.casefold() not in taken]


@dataclass(kw_only=True)
class Object(Argument):
    noun = "a JSON object"

    fields: Sequence[Argument]

    @property
    def takes(self) -> str:
        names = [
            f.name if f.required and f.default is None else f"{f.name} (optional)"
            for f in self.fields
        ]
        return f"{self.noun} with {listed(names, 'and')}"

    def convert(self, value: object, guards: Guards) -> object:
        given = _decode(value) if isinstance(value, str) else value
        if not isinstance(given, Mapping):
            raise self.refusal(value)
        members = {}
        problems = []
        for member in self.fields:
            try:
                checked = member.accept(given.get(member.name), guards)
            except Invalid as invalid:
                problems += invalid.inside(f".{member.name}")
            else:
                if checked is not None:
                    members[member.name] = checked
        if not given.keys() <= members.keys():
            problems += self._unknown_fields(given)
        if problems:
            raise Invalid(problems)
        if given is value and (size := _size(members)) > guards.max_input_length:
            raise too_long(size, guards)
        return members

    def _unknown_fields(self, given: Mapping[object, object]) -> list[tuple[str, str]]:
        names = [member.name for member in self.fields]
        unknown = [k for k, v in given.items() if k not in names and not is_blank(v)]
        return [
            ("", f"has no field {quoted(key)}: it takes {self.takes}")
            for key in unknown[:MAX_PROBLEMS]
        ]
