"""An `expect` table, whose values may be columns of a dataset."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from promptc.base.diagnostics import Place, SpecError
from promptc.base.typos import respellings
from promptc.check.arguments import check_pattern
from promptc.check.calls import find_field, find_tools
from promptc.check.datasets import Cells, Sheet, Value
from promptc.check.library import Library
from promptc.check.providers import find_function
from promptc.check.values import checker_of, mark_json_string
from promptc.ir.evals import (
    Expect,
    ExpectedCall,
    PythonCheck,
)
from promptc.ir.server import Argument, Prompt
from promptc.runtime.core.arguments import Invalid, is_blank
from promptc.runtime.core.errors import closest, listed
from promptc.runtime.core.guards import Guards
from promptc.runtime.testing.cases import as_typed
from promptc.spec import models
from promptc.template.values import suggest

_LISTS = ("contains", "not_contains", "matches", "rubric")
_PARAMETERS = ("answer", "output", "case")
_NOTHING_TO_CHECK = "this case expects nothing, so every answer would pass"


def column_of(value: object) -> str | None:
    match value:
        case models.Column(column=name) | {"column": str(name)} if (
            not isinstance(value, dict) or len(value) == 1
        ):
            return name
    return None


def value_of(value: object, place: Place, sheet: Sheet | None) -> Value:
    if sheet and (name := column_of(value)) is not None:
        heading = sheet.require(name, place.at("column"))
        return lambda cells: cells.get(heading)
    if isinstance(value, models.Column):
        message, hint = "only a dataset has columns", "write the text itself"
        raise SpecError("misplaced-key", message, place, hint)
    return lambda cells: value


def cell_reader(argument: Argument, cell: Value, sheet: Sheet) -> Value:
    """A table's cell is text to be read, while JSON Lines has real values."""
    if not sheet.has_types:
        return sheet.normalised(cell, argument.type)
    return lambda cells: mark_json_string(argument, cell(cells))


def typed_as(argument: Argument, prompt: Prompt) -> Callable[[object, Place], object]:
    """Reads a value as the server reads what a client sends."""
    checker = checker_of(argument)
    guards = Guards(prompt.guards.max_input_length, prompt.guards.max_output_length)

    def typed(value: object, place: Place) -> object:
        try:
            return checker.accept(as_typed(value), guards)
        except Invalid as invalid:
            path, why = invalid.problems[0]
            message = f"'{argument.name}{path}' {why}"
            hint = "change the value, or the rule that it breaks"
            raise SpecError("invalid-value", message, place, hint) from None

    return typed


class Expectation:
    """An `expect` table, checked once and then filled in for each row."""

    def __init__(
        self,
        model: models.Expect,
        place: Place,
        beside: Path,
        prompt: Prompt,
        library: Library,
        sheet: Sheet | None,
    ) -> None:
        self._sheet, self._patterns = sheet, set[str]()
        self._equals = None
        if model.equals is not None:
            self._equals = self._text(model.equals, place.at("equals"))
        self._lists: dict[str, list[Value]] = {}
        for key in _LISTS:
            given, where = getattr(model, key), place.at(key)
            is_list = isinstance(given, list)
            self._lists[key] = [
                self._text(text, where.at(index) if is_list else where)
                for index, text in enumerate(given if is_list else [given])
            ]
        self._fields = {
            name: self._field(name, model.fields, place.at("fields"), prompt)
            for name in model.fields
        }
        self._calls = None
        if model.calls is not None:
            self._calls = [
                (call.name, self._arguments(call, place.at("calls", index), prompt))
                for index, call in enumerate(model.calls)
            ]
        self._python = None
        if model.python is not None:
            where = place.at("python")
            self._python = _python(model.python, where, beside, prompt, library)
        self._asks_more = bool(self._equals or self._fields or self._python)
        self._asks_more |= self._calls is not None
        if not (self._asks_more or any(self._lists.values())):
            if not prompt.output:
                hint = f"add {listed(models.Expect.model_fields)}"
                raise SpecError("missing-key", _NOTHING_TO_CHECK, place, hint)
            self._asks_more = True  # That the answer parses.

    def of(self, cells: Cells, place: Place) -> Expect:
        """A blank cell asks nothing, but a row must ask something."""
        lists = {
            key: tuple(text for value in values for text in _texts(value(cells)))
            for key, values in self._lists.items()
        }
        for pattern in lists["matches"]:
            self._check_pattern(pattern, place)
        equals = as_typed(self._equals(cells)).strip() if self._equals else None
        if equals == "" or not (self._asks_more or any(lists.values())):
            message = "this row has no value for 'equals'"
            message = message if equals == "" else _NOTHING_TO_CHECK
            hint = "fill in the cell, or remove the row"
            raise SpecError("invalid-dataset", message, place, hint)
        fields = {name: field(cells, place) for name, field in self._fields.items()}
        calls = tuple(
            ExpectedCall(name, {key: of(cells, place) for key, of in values.items()})
            for name, values in self._calls or ()
        )
        return Expect(
            equals=equals,
            fields=fields,
            python=self._python,
            calls=None if self._calls is None else calls,
            **lists,
        )

    def _text(self, text: str | models.Column, place: Place) -> Value:
        if is_blank(text):
            message, hint = "an expected text cannot be blank", "remove it"
            raise SpecError("invalid-value", message, place, hint)
        if isinstance(text, str) and "matches" in place.keys[-2:]:
            self._check_pattern(text, place)
        return value_of(text, place, self._sheet)

    def _check_pattern(self, pattern: str, place: Place) -> None:
        if pattern not in self._patterns:
            check_pattern(pattern, place)
            self._patterns.add(pattern)

    def _field(
        self, name: str, siblings: Mapping[str, object], place: Place, prompt: Prompt
    ) -> Callable[[Cells, Place], object]:
        declared = {
            field.name: field
            for field in (prompt.output.fields if prompt.output else ())
        }
        if name not in declared:
            message = f"this prompt's 'output' has no field {name!r}"
            hint = suggest(name, declared) or "declare it there"
            where, guess = place.key(name), closest(name, declared)
            fixes = respellings(where, name, guess, declared, siblings)
            raise SpecError("unknown-name", message, where, hint, *fixes)
        return self._expected(declared[name], siblings[name], place.at(name), prompt)

    def _arguments(
        self, call: models.Call, place: Place, prompt: Prompt
    ) -> dict[str, Callable[[Cells, Place], object]]:
        tools = find_tools(call.name, place.at("name"), prompt)
        place = place.at("arguments")
        expected = {}
        for name, given in call.arguments.items():
            field = find_field(name, place.key(name), tools)
            if field.type == "string" and is_blank(given):
                # For a client, a blank stands for nothing, but a model's is a value.
                field = replace(field, min_length=field.min_length or 0)
            expected[name] = self._expected(field, given, place.at(name), prompt)
        return expected

    def _expected(
        self, field: Argument, given: object, place: Place, prompt: Prompt
    ) -> Callable[[Cells, Place], object]:
        typed = typed_as(field, prompt)
        if self._sheet is None or column_of(given) is None:
            fixed = typed(mark_json_string(field, given), place)
            return lambda cells, row: fixed
        value = cell_reader(field, value_of(given, place, self._sheet), self._sheet)
        return lambda cells, row: typed(value(cells), row)


def _texts(cell: object) -> list[str]:
    """In JSON Lines, a cell may hold several."""
    parts = cell if isinstance(cell, list) else [cell]
    return [as_typed(part) for part in parts if not is_blank(part)]


def _python(
    reference: str, place: Place, beside: Path, prompt: Prompt, library: Library
) -> PythonCheck:
    path, source, function = find_function(reference, library, beside, place, "check")
    signature = function.args
    names = [p.arg for p in (*signature.args, *signature.kwonlyargs)]
    offered = [name for name in _PARAMETERS if name != "output" or prompt.output]
    if isinstance(function, ast.AsyncFunctionDef):
        message, hint = f"{function.name}() cannot be async", "remove 'async'"
        raise SpecError("invalid-check", message, place, hint)
    if signature.posonlyargs or not names or not set(names) <= set(offered):
        message = f"{function.name}() must take only {listed(offered)}, by name"
        hint = f"write def {function.name}(answer: str) -> bool"
        raise SpecError("invalid-check", message, place, hint)
    if set(names) == {"case"}:
        message = f"{function.name}() never sees the answer, so it cannot check it"
        hint = f"write def {function.name}(answer: str, case: dict) -> bool"
        raise SpecError("invalid-check", message, place, hint)
    return PythonCheck(function.name, source.text, library.relative(path), (*names,))
