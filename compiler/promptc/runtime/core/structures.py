"""Arguments that hold other values: arrays and objects."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Protocol, TypeVar

from .arguments import Argument, Invalid, Numeral, String, is_blank, too_long
from .checking import Source
from .errors import listed, quoted
from .guards import Guards

T = TypeVar("T")
_Problems = Sequence[tuple[str, str]]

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


def records(value: T | Instance | Sequence[Instance] | Mapping[str, Instance]) -> T:
    """The argument, typed as it is once it has been checked."""
    return value  # type: ignore[return-value]


def attribute_names(value: Any) -> Iterable[str] | None:
    """What a dataclass or a pydantic model holds. Anything else gives `None`."""
    kind: Any = type(value)
    if hasattr(kind, "model_fields_set"):
        return [*kind.model_fields, *(value.model_extra or ())]
    return getattr(kind, "__dataclass_fields__", None)


def unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise Invalid("has JSON in which a key appears twice")
    return members


DECODER = json.JSONDecoder(
    parse_int=Numeral,
    parse_float=Numeral,
    parse_constant=Numeral,
    object_pairs_hook=unique_keys,
)


def demand_whole_characters(value: object, text: str) -> None:
    """Refuse a value if an escape in its JSON text gave what UTF-8 cannot hold."""
    try:
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()
    except (UnicodeEncodeError, RecursionError):
        raise Invalid("has JSON with half of a surrogate pair") from None


def decode(text: str) -> object:
    try:
        value = DECODER.decode(text)
    except json.JSONDecodeError as error:
        reason = f"{error.msg.lower().removesuffix(' at')} at character {error.pos + 1}"
        raise Invalid(f"is not valid JSON: {reason}") from None
    except RecursionError:
        raise Invalid("has JSON that is nested too deeply") from None
    demand_whole_characters(value, text)
    return value


class _Structure(Argument):
    fits_a_line = False

    def write_argument(self, value: str, guards: Guards, code: Source) -> None:
        """Its size is its characters, and one for each scalar that has none."""
        limit, code.total = code.constant(guards.max_input_length), "size"
        # Text is measured as it came.
        code.add("size = 0", f"is_text = type({value}) is str")
        super().write_argument(value, guards, code)
        refusal = f"{code.constant(too_long)}(size, {limit}, 'max_input_length')"
        code.demand([f"size <= {limit} or is_text"], refusal)
        code.total = None


class Array(_Structure):
    noun = "a list"
    unit = "item"
    native_types: Sequence[type] = (list,)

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
    def takes(self) -> str:
        form = "comma-separated, one a line or JSON" if self.is_flat else "JSON"
        limits = f", {self.limits}" if self.limits else ""
        return f"a list ({form}{limits}) where each item is {self.items.takes}"

    def convert(self, value: object) -> object:
        given = self._split(value.strip()) if isinstance(value, str) else value
        if not isinstance(given, Sequence) or isinstance(given, str | bytes):
            raise self.refusal(value)
        return given

    def write(self, value: str, guards: Guards, code: Source) -> None:
        self.write_conversion(value, code)
        item, items, problems = code.variable(), code.variable(), code.variable()
        own, invalid = code.constant(self), code.constant(Invalid)
        code.add(f"{items} = []", f"{problems} = ()")
        with code.block(f"for {item} in {value}"):
            with code.block("try"):
                self.items.write(item, guards, code)
            with code.block(f"except {invalid} as invalid"):
                code.add(f"{problems} = {own}.more({problems}, invalid, len({items}))")
            code.add(f"{items}.append({item})")
        code.add(f"if {problems}: raise {invalid}({problems})")
        code.add(f"{value} = {items}")
        self.write_length(value, code)

    def more(self, earlier: _Problems, invalid: Invalid, at: int | str) -> _Problems:
        """The problems so far, with those of one more item."""
        problems = [*earlier, *invalid.inside(f"[{quoted(at)}]")]
        if len(problems) >= MAX_PROBLEMS:
            raise Invalid(problems)
        return problems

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
    native_types = (dict,)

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

    def write(self, value: str, guards: Guards, code: Source) -> None:
        self.write_conversion(value, code)
        code.count("keys", f"len({value})")
        member, members, problems = code.variable(), code.variable(), code.variable()
        own, invalid = code.constant(self), code.constant(Invalid)
        code.add(f"{members} = {{}}", f"{problems} = ()")
        for field in self.fields:
            key, declared = code.constant(field.name), code.constant(field)
            is_present = f"{member} is not None"
            if isinstance(field, Array):  # which would take a blank for an empty list
                is_blank_text = f"{code.constant(is_blank)}({member})"
                is_present = f"type({member}) is list or not {is_blank_text}"
            code.add(f"{member} = {value}.get({key})")
            with code.block("try"):
                with code.block(f"if {is_present}"):
                    field.write(member, guards, code)
                    code.add(f"{members}[{key}] = {member}")
                if field.required or field.default is not None:
                    code.add(f"else: {members}[{key}] = {declared}.absent()")
            with code.block(f"except {invalid} as invalid"):
                refused = f"{own}.refused({declared}, invalid, {value}, {members})"
                code.add(f"{problems} += {refused}")
        if not self.ignores_extra:
            # Without defaults, each member has come from one of the value's keys.
            is_known = f"len({members}) == len({value})"
            if any(field.default is not None for field in self.fields):
                names = code.constant({field.name for field in self.fields})
                is_known = f"{names}.issuperset({value})"
            with code.block(f"if not {is_known}"):
                code.add(f"{problems} = (*{own}.unknown_fields({value}), *{problems})")
        code.add(f"if {problems}: raise {invalid}([*{problems}])")
        code.add(f"{value} = {members}")

    @staticmethod
    def refused(
        field: Argument, invalid: Invalid, given: Any, members: dict[str, object]
    ) -> _Problems:
        """A field's problems. Blank text that it cannot hold counts as absent."""
        if is_blank(given.get(field.name)):
            try:
                if (default := field.absent()) is not None:
                    members[field.name] = default
                return ()
            except Invalid as missing:
                invalid = missing
        return tuple(invalid.inside(f".{field.name}"))

    def convert(self, value: object) -> object:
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

    def unknown_fields(self, given: Mapping[object, object]) -> _Problems:
        names = [member.name for member in self.fields]
        unknown = [k for k, v in given.items() if k not in names and not is_blank(v)]
        return [
            ("", f"has no field {quoted(key)}: it takes {self.takes}")
            for key in unknown[:MAX_PROBLEMS]
        ]
