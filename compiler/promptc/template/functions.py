"""The functions that a template may call without defining them."""

from dataclasses import replace

from promptc.base.diagnostics import Fix, Place, SpecError
from promptc.ir.code import Const, apply
from promptc.ir.types import INTEGER, view_of
from promptc.template.filters.table import FILTERS
from promptc.template.scope import Macro, Scope
from promptc.template.values import Value, advice, constant, expect, literal_text

_SMALL_RANGE = 10_000


def unknown_function(name: str, scope: Scope, place: Place) -> SpecError:
    filter_ = {"len": "length", "str": "string", "sorted": "sort"}.get(name, name)
    macros = [
        known
        for frame in scope.frame.outwards()
        for known, binding in frame.names.items()
        if isinstance(binding, Macro)
    ]
    fixes: list[Fix] = []
    if filter_ in FILTERS or filter_ in scope.filters:
        hint = f"use the filter, as in value | {filter_}"
    elif name == "namespace":
        hint = (
            "no loop can change an outer variable; use filters such as select and sum"
        )
    else:
        otherwise = "only macros, range and file can be called"
        hint, *fixes = advice(place, name, ["range", "file", *macros], otherwise)
    return SpecError("unknown-name", f"unknown function '{name}'", place, hint, *fixes)


def call_file(
    scope: Scope, place: Place, arguments: list[Value], keywords: dict[str, Value]
) -> Value:
    if keywords or len(arguments) != 1:
        hint = 'it is called as file("path")'
        raise SpecError("bad-call", "the arguments do not fit 'file'", place, hint)
    name = literal_text(arguments[0], "the name of a file")
    text = scope.globals.read_file(name, scope.source, arguments[0].place)
    scope.files.append(text)
    return constant(text, place)


def call_range(
    place: Place, arguments: list[Value], keywords: dict[str, Value]
) -> Value:
    if keywords or not 1 <= len(arguments) <= 3:
        hint = "it is called as range([start,] stop[, step])"
        raise SpecError("bad-call", "the arguments do not fit 'range'", place, hint)
    bounds = [expect(argument, "integer") for argument in arguments]
    numbers = apply("bounded.range", *bounds)
    if all(
        isinstance(b, Const)
        and isinstance(b.value, int)
        and abs(b.value) < _SMALL_RANGE
        for b in bounds
    ):
        numbers = replace(numbers, operation="items.range")
    return Value(numbers, view_of(INTEGER), place)
