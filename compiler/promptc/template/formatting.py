"""Format strings. They are literals, so they can be tried at build time."""

import datetime
import re
import string
from collections.abc import Callable, Mapping, Sequence

from promptc.base.diagnostics import SpecError
from promptc.ir import code
from promptc.ir.code import apply
from promptc.ir.types import TEXT
from promptc.runtime.core.templating import text
from promptc.template.typerules import is_printable
from promptc.template.values import (
    Value,
    guarded,
    literal_text,
    mismatch,
    unsupported,
)

_SAMPLES = {
    "integer": 1,
    "number": 1.5,
    "boolean": True,
    "date": datetime.date(2000, 1, 1),
}
_PERCENT_FIELD = re.compile(r"%%|%(?:\([^)]*\))?([^a-zA-Z%]*)")


def _formatted(
    operation: str,
    function: Callable[..., str],
    layout: Value,
    values: Sequence[Value],
    named: Mapping[str, Value],
) -> Value:
    def sample(value: Value) -> object:
        if not is_printable(guarded(value).type):
            raise mismatch(value, "text or a number")
        return _SAMPLES.get(value.type.kind, "text")

    try:
        function(
            literal_text(layout, "a format"),
            *map(sample, values),
            **{name: sample(value) for name, value in named.items()},
        )
    except (TypeError, ValueError, LookupError) as error:
        raise SpecError(
            "type-mismatch",
            f"this format does not fit its values: {error}",
            layout.place,
            "give one value of the right type for each placeholder",
        ) from None
    call = apply(
        operation,
        layout.code,
        *(value.code for value in values),
        **{name: value.code for name, value in named.items()},
    )
    return layout.becomes(call, TEXT)


def _check_widths(layout: Value, specifications: list[str]) -> None:
    if any(re.search(r"\d{4}|[*{]", spec) for spec in specifications):
        hint = "write a width of up to 999, or use .ljust() or .rjust()"
        raise unsupported("a huge or computed width", layout.place, hint)


def printf(layout: Value, /, *values: Value, **named: Value) -> Value:
    _check_widths(layout, _PERCENT_FIELD.findall(literal_text(layout, "a format")))
    if values and named:
        raise unsupported("mixing named and other values", layout.place, "name all")
    return _formatted("filter.format", text.printf, layout, values, named)


def percent_format(layout: Value, operand: Value) -> Value:
    if not isinstance(operand.code, code.TupleOf):
        return printf(layout, operand)
    items = map(operand.becomes, operand.code.items, operand.type.members)
    return printf(layout, *items)


def brace_format(layout: Value, /, *values: Value, **named: Value) -> Value:
    try:
        fields = list(string.Formatter().parse(literal_text(layout, "a format")))
    except ValueError:
        fields = []  # the trial explains it
    if any(not re.fullmatch(r"\w*", name or "") for _, name, _, _ in fields):
        hint = "pass the member itself as a value"
        raise unsupported("reading a member in a format", layout.place, hint)
    _check_widths(layout, [spec or "" for _, _, spec, _ in fields])
    return _formatted("format.braces", text.format_text, layout, values, named)
