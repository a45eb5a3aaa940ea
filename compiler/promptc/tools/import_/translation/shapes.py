"""Works out arguments from a schema, from samples and from what a template does."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from promptc.runtime.core.content import ROLES
from promptc.spec.conversion import nulls

# "need": every call reads it. "whole": all its members are printed, not chosen ones.
# "truth": a test asks whether it is empty. "presence", "none": one tells absent from empty.
# "call": it is the result of a method. "computed": more than its text or truth matters.
# "raw": a filter or a comparison sees Python's own form of it.
# "unguarded": it is read even if absent. "searched": only its members and its length matter.
# Those from "messages" on say what it has to be.
Use = Literal[
    "read",
    "print",
    "test",
    "need",
    "whole",
    "truth",
    "presence",
    "none",
    "call",
    "computed",
    "raw",
    "unguarded",
    "searched",
    "messages",
    "image",
    "array",
    "object",
    "number",
    "integer",
    "map",
]
SCALARS = ("string", "integer", "number", "boolean")
_TYPES = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


class Misfit(Exception):
    """A sample that its argument would refuse."""


def type_of(value: object) -> str:
    return _TYPES.get(type(value), "string")


@dataclass(eq=False)
class Shape:
    """What is known of a value. A template is read twice: to fill this, then to use it."""

    declared: str | None = None
    required: bool | None = None
    # Its description, default and rules, as a spec has them.
    keys: dict[str, Any] = field(default_factory=dict)
    # `None` where a sample lacks it.
    samples: list[Any] = field(default_factory=list)
    fields: dict[str, "Shape"] = field(default_factory=dict)
    items: "Shape | None" = None
    uses: set[Use] = field(default_factory=set)

    def add_samples(self, samples: list[Any]) -> None:
        self.samples += samples
        for name, member in self.fields.items():
            member.add_samples(_members(samples, name))
        if self.items:
            self.items.add_samples(_items(samples))

    def member(self, name: str) -> "Shape":
        if name not in self.fields:
            self.fields[name] = Shape(samples=_members(self.samples, name))
        return self.fields[name]

    def item(self) -> "Shape":
        self.items = self.items or Shape(samples=_items(self.samples))
        return self.items

    @property
    def names(self) -> list[str]:
        """The names of the members that a schema, the template or a sample has."""
        tables = [sample for sample in self.samples if isinstance(sample, dict)]
        return list(dict.fromkeys(n for t in (self.fields, *tables) for n in t))

    @property
    def given(self) -> str | None:
        """The type by the schema, or else by the samples."""
        types = {type_of(sample) for sample in self.samples if sample is not None}
        if self.declared or len(types) < 2:
            return self.declared or next(iter(types), None)
        return "number" if types == {"integer", "number"} else "string"

    @property
    def type(self) -> str:
        for use in ("messages", "image", "map", "array", "object"):
            if use in self.uses:
                return use
        given = self.given
        if "whole" in self.uses and not self.uses & {"integer", "number"}:
            return given or ("string" if "print" in self.uses else "json")
        if given not in SCALARS and not self.declared:
            if "integer" in self.uses:
                return "integer"
            if "number" in self.uses:
                return "number"
            if "print" in self.uses:
                return "string"
        if given or not self.uses:
            return given or "json"
        others = self.uses - {"truth", "presence", "call", "unguarded"}
        return "boolean" if others == {"test"} else "string"

    @property
    def is_required(self) -> bool:
        if "default" in self.keys:
            return False
        if self.required is not None:
            return self.required
        is_always_given = all(sample not in (None, "") for sample in self.samples)
        return "need" in self.uses and "test" not in self.uses and is_always_given

    @property
    def may_be_absent(self) -> bool:
        return not (self.is_required or "default" in self.keys)

    def open_up(self) -> None:
        """It is printed with all that it holds, so nothing of that may be dropped."""
        self.uses.add("whole")
        if self.type in ("array", "map"):
            self.item().open_up()
        elif self.fields and self.type == "object":
            for name in self.names:
                self.member(name).open_up()

    def entry(self, *, is_output: bool = False) -> dict[str, Any]:
        """The keys of an argument, but for its name."""
        type_ = self.type
        keys: dict[str, Any] = {"type": type_}
        if type_ in ("array", "map"):
            if items := self.item().entry(is_output=is_output):
                key = "items" if type_ == "array" else "values"
                keys[key] = items["type"] if [*items] == ["type"] else items
        elif type_ == "object" and self.fields:
            keys["fields"] = list(self.entries(self.fields, is_output=is_output))
            if not (is_output or "whole" in self.uses):
                keys["extra"] = "ignore"
        elif type_ == "object":
            keys["type"] = "json"
        elif type_ == "string":
            del keys["type"]
        # Rules that were made for another type would be errors.
        own = self.keys.keys() if type_ == self.declared else {"description", "default"}
        keys |= {key: value for key, value in self.keys.items() if key in own}
        if keys.get("default") not in (None, {}):
            with suppress(Misfit):  # the compiler then says what is wrong with it
                keys["default"] = self.fitted(keys["default"])
        return keys

    @staticmethod
    def entries(
        shapes: dict[str, "Shape"], *, is_output: bool = False
    ) -> Iterator[dict[str, Any]]:
        for name, shape in shapes.items():
            optional = {"required": False} if shape.may_be_absent else {}
            yield {"name": name, **shape.entry(is_output=is_output), **optional}

    def fitted(self, value: Any) -> Any:
        """Converts a sample to a value of this type, or raises `Misfit`."""
        type_, found = self.type, type_of(value)
        if type_ == "string":
            value = str(value)
        elif type_ == found == "array" and None not in value:
            return [self.item().fitted(item) for item in value]
        elif type_ == found == "object" and self.fields:
            return self._fitted_members(value)
        elif type_ == "messages" and found == "array" and all(map(_is_turn, value)):
            return [{"role": m["role"], "content": m["content"]} for m in value]
        elif type_ == "json" or (type_ == "object" and not self.fields):
            if list(nulls(value)):
                raise Misfit
        elif found not in SCALARS or type_ not in (
            found,
            "number" * (found == "integer"),
        ):
            raise Misfit
        if value not in self.keys.get("choices", [value]):
            raise Misfit
        return value

    def _fitted_members(self, sample: dict[str, Any]) -> dict[str, Any]:
        members = {}
        for name, shape in self.fields.items():
            if sample.get(name) is not None:
                members[name] = shape.fitted(sample[name])
            elif shape.is_required:
                raise Misfit
        return members


def _members(samples: list[Any], name: str) -> list[Any]:
    return [sample.get(name) for sample in samples if isinstance(sample, dict)]


def _items(samples: list[Any]) -> list[Any]:
    return [item for sample in samples if isinstance(sample, list) for item in sample]


def _is_turn(message: object) -> bool:
    match message:
        case {"role": role, "content": str()}:
            return role in ROLES
    return False
