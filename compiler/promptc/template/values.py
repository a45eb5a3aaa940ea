"""Typed expressions, and the conversions that Jinja applies to them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from promptc.base.diagnostics import AlreadyReported, Fix, Place, Reported, SpecError
from promptc.base.typos import respellings_within
from promptc.ir import code
from promptc.ir.code import Const, Expression, Variable, apply
from promptc.ir.types import (
    BOOLEAN,
    DATE,
    INTEGER,
    NEVER,
    NONE,
    NUMBER,
    TEXT,
    Kind,
    Type,
    invalid,
)
from promptc.runtime.core.errors import closest, listed
from promptc.runtime.core.templating.limits import MAX_WIDTH
from promptc.template.flow import ALWAYS, UNREACHABLE, Flow, NeverRuns
from promptc.template.typerules import (
    COLLECTIONS,
    NUMERIC,
    describe,
    is_printable,
    join_all,
)

_MAX_DIGITS = 4300
_TOO_LARGE = 10**_MAX_DIGITS
_LITERAL_TYPES = {str: TEXT, int: INTEGER, float: NUMBER, bool: BOOLEAN}


@dataclass(slots=True)
class Value:
    code: Expression
    type: Type
    place: Place
    # For a variable or one of its fields: its spelling, and how to narrow its type.
    name: str | None = None
    narrow: Callable[[Type], Flow] | None = None
    # What its truth proves. Read them through `given`.
    if_true: Flow = ALWAYS
    if_false: Flow = ALWAYS

    @property
    def subject(self) -> str:
        if isinstance(self.code, Const) and self.code.value is not None:
            return repr(self.code.value)[:60]
        return f"'{self.name}'" if self.name else "this value"

    @property
    def truth(self) -> bool | None:
        """Whether it is true, if that is known now."""
        if self.type.error:
            return None
        if isinstance(self.code, Const):
            return bool(self.code.value)
        if self.type.kind == "never" or not self.if_true.reachable:
            return False
        return None if self.if_false.reachable else True

    def given(self, outcome: bool) -> Flow:
        """What holds where it came out true, or false."""
        proven = self.if_true if outcome else self.if_false
        return Flow(proven.types, self.truth in (None, outcome))

    def becomes(self, expression: Expression, type_: Type) -> Value:
        """A value that is computed from this one."""
        return Value(expression, type_, self.place)

    def knowing(self, type_: Type) -> Flow:
        """What follows from its having this type."""
        flow = self.narrow(type_) if self.narrow else ALWAYS
        return flow.then(UNREACHABLE) if type_ == NEVER else flow


def failed(proof: Reported, place: Place) -> Value:
    """Stands for an expression that has an error."""
    return Value(Const(None), invalid(proof), place)


def constant(value: code.Literal, place: Place) -> Value:
    if isinstance(value, int) and abs(value) >= _TOO_LARGE:
        message = f"this number has more than {_MAX_DIGITS:,} digits"
        raise SpecError("limit", message, place, "write a smaller one")
    type_ = NONE if value is None else _LITERAL_TYPES.get(type(value), DATE)
    return Value(Const(value), type_, place)


def reading(variable: Variable, type_: Type, place: Place) -> Value:
    variable.is_read = True
    value = Value(code.Read(variable), type_, place)
    return nameable(value, variable.name, lambda narrowed: Flow({variable: narrowed}))


def nameable(value: Value, name: str, narrow: Callable[[Type], Flow]) -> Value:
    """The value as something that a test can narrow."""
    value.name, value.narrow = name, narrow
    if value.type.optional:
        value.if_true = value.knowing(value.type.present)
    return value


def sound(*values: Value) -> None:
    """Ends the work on an expression if nothing can be said about an operand."""
    for value in values:
        if value.type.error:
            raise AlreadyReported(value.type.error)
    if any(value.type == NEVER for value in values):
        raise NeverRuns


def concat(parts: Iterable[Expression]) -> Expression:
    """Texts in a row, with neighbouring literals merged."""
    merged: list[Expression] = []
    for whole in parts:
        for part in whole.parts if isinstance(whole, code.Concat) else (whole,):
            if merged and isinstance(part, Const) and isinstance(merged[-1], Const):
                merged[-1] = Const(f"{merged[-1].value}{part.value}")
            elif part != Const(""):
                merged.append(part)
    if len(merged) > 1:
        return code.Concat(tuple(merged))
    return merged[0] if merged else Const("")


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A did-you-mean, or else a list of what is known."""
    known = list(known)
    if match := closest(name, known):
        return f"did you mean '{match}'?"
    return otherwise if otherwise or not known else f"use {listed(known[:20])}"


def advice(
    place: Place, name: str, known: Iterable[str], otherwise: str = ""
) -> tuple[str, *tuple[Fix, ...]]:
    """The hint and the fixes for an unknown name that is written within `place`."""
    known = list(known)
    fixes = respellings_within(place, name, closest(name, known), known)
    return suggest(name, known, otherwise), *fixes


def mismatch(value: Value, wanted: str, hint: str = "") -> SpecError:
    if not hint and value.type.kind == "iterator":
        hint = "add | list to keep its items"
    elif not hint and value.type.kind == "markup":
        hint = "escape last, after the other filters"
    elif not hint and wanted == "text" and value.type.kind in NUMERIC:
        hint = "add | string"
    elif not hint and value.type.kind == "text" and value.name:
        hint = "an argument is text unless it has a 'type'"
    return SpecError(
        "type-mismatch",
        f"expected {wanted}, but {value.subject} is {describe(value.type)}",
        value.place,
        hint or f"use {wanted} here",
    )


def unsupported(what: str, place: Place, hint: str) -> SpecError:
    return SpecError("unsupported", f"{what} is not supported", place, hint)


def mixed_optionals(place: Place) -> SpecError:
    message = "this would be none in one case and undefined in another"
    hint = "add | default(none) to the part that may be undefined"
    return SpecError("type-mismatch", message, place, hint)


def unguarded(value: Value) -> SpecError:
    if value.type.optional == "none":
        problem, hint = "may be none", "give it a fallback, as in value or 'other'"
    else:
        problem, hint = "may be absent", "add | default(...)"
        test = f"{value.name} is defined"
        if value.name and value.place.keys[-1:] == ("when",):
            hint = f"write '{test} and' before it, or {hint}"
        elif value.name:
            hint = f"put it inside {{% if {test} %}}, or {hint}"
    return SpecError("maybe-absent", f"{value.subject} {problem}", value.place, hint)


def guarded(value: Value) -> Value:
    """The value, which must be known to exist."""
    if value.type.optional:
        raise unguarded(value)
    return value


def existing(value: Value) -> Value:
    """The value, where Jinja fails on an undefined one."""
    if value.type.optional == "undefined" and value.type.kind != "never":
        checked = apply("value.or_fail", value.code)
        return Value(checked, value.type.present, value.place, value.name)
    return guarded(value)


def expect(value: Value, *kinds: Kind) -> Expression:
    """The code of a value that must exist and have one of the kinds."""
    if value.type.kind not in kinds and (
        value.type.kind != "never" or value.type.optional
    ):
        wanted = (
            "a number" if kinds == NUMERIC else listed(describe(Type(k)) for k in kinds)
        )
        raise mismatch(value, wanted)
    return guarded(value).code


def literal_text(value: Value, what: str) -> str:
    if isinstance(value.code, Const) and isinstance(value.code.value, str):
        return value.code.value
    hint = "write the text itself, in quotes; to choose between several, use {% if %}"
    raise unsupported(f"computing {what}", value.place, hint)


def as_width(value: Value) -> Expression:
    """An integer on which the size of a result depends."""
    number = expect(value, "integer")
    match number:
        case Const(int(size)) if abs(size) <= MAX_WIDTH:
            return number
    return apply("bounded.width", number)


def as_text(value: Value) -> Expression:
    """The value as Jinja prints it."""
    type_, expression = value.type, value.code
    if not is_printable(type_):
        raise SpecError(
            "unprintable",
            f"{value.subject} is {describe(type_)}, which has no plain text",
            value.place,
            _printing_hint(type_, value.place),
        )
    if type_.optional not in (None, "undefined"):
        raise unguarded(value)
    if type_.kind == "never":
        return Const("")
    if not type_.optional:
        return _printed(expression, type_)
    match expression:
        case code.Either(_, then, Const(None)) if not _may_be_none(then):
            return replace(expression, then=_printed(then, type_), otherwise=Const(""))
    if type_.kind == "text":
        return code.Binary("or", expression, Const(""))
    return apply("value.printed", expression)


def image_hint(place: Place) -> str:
    return f'give it a message of its own: {{ argument{place.equals}"NAME" }}'


def _printing_hint(type_: Type, place: Place) -> str:
    as_json = "| list | json" if type_.kind in ("iterator", "view") else "| json"
    if type_.kind == "json":
        return "add | json"
    if "image" in (type_.kind, *(member.kind for member in type_.members)):
        return image_hint(place)
    if type_.kind in ("record", "mapping"):
        return "add | json, or print one of its fields"
    if type_.kind not in COLLECTIONS:
        return "print one of its attributes, or give each case a value that prints"
    if all(map(is_printable, type_.members)):
        return f"add | join(', ') or {as_json}, or loop over it"
    return f"add {as_json}, or loop over it"


def _may_be_none(expression: Expression) -> bool:
    return not isinstance(expression, Const | code.Concat) or expression == Const(None)


def _printed(expression: Expression, type_: Type) -> Expression:
    if type_.kind == "text":
        return expression
    if isinstance(expression, Const):
        return Const(str(expression.value))
    return code.Printed(expression, may_be_float=type_.kind == "number")


def item_type(value: Value) -> Type:
    """The type of what a loop over the value yields."""
    type_ = value.type
    if type_.kind in ("text", "record"):
        return TEXT
    if type_.kind == "mapping":
        return type_.members[0]
    if type_.kind in COLLECTIONS or type_.kind == "never":
        item = join_all(type_.members)
        # As the pairs of an empty object.
        return NEVER if item.kind == "tuple" and NEVER in item.members else item
    raise mismatch(value, "an array", "only arrays, objects and text have items")


def as_items(value: Value) -> Expression:
    """The value as Jinja loops over it: one that is undefined has no items."""
    item_type(value)
    if value.type.optional == "none":
        raise unguarded(value)
    if value.type.kind == "never":
        return code.TupleOf(())
    if value.type.optional:
        empty = Const("") if value.type.kind == "text" else code.TupleOf(())
        return code.Binary("or", value.code, empty)
    return value.code


def storable(value: Value) -> Value:
    """The value, which will be read any number of times."""
    if value.type.kind == "iterator":
        raise mismatch(value, "an array")
    return value


def as_test(value: Value) -> Value:
    """The value, for its truth alone."""
    if value.type.kind == "iterator":
        raise mismatch(value, "a test", "a lazy sequence is always true; add | list")
    return value
