"""Tests with `expect`, and `[[prompts.datasets]]`, as the cases of `promptc eval`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from operator import methodcaller
from pathlib import Path

from promptc.base.diagnostics import Place, SpecError
from promptc.base.tables import BadRow
from promptc.check.calls import as_result, check_results
from promptc.check.cases import check_names
from promptc.check.datasets import Cells, Sheet, read_sheet
from promptc.check.expectations import (
    Expectation,
    cell_reader,
    column_of,
    typed_as,
    value_of,
)
from promptc.check.library import Library
from promptc.ir.evals import (
    DEFAULT_MAX_TURNS,
    EvalCase,
)
from promptc.ir.server import Argument, Prompt
from promptc.runtime.core.errors import closest
from promptc.runtime.testing.cases import as_typed
from promptc.spec import models

MAX_WRONG_ROWS = 10


def check_evals(
    model: models.Prompt, beside: Path, prompt: Prompt, library: Library
) -> tuple[EvalCase, ...]:
    cases: list[EvalCase] = []
    for written, case in zip(model.tests, prompt.cases):
        place = case.place.at("expect")
        with library.report.catching():
            check_results(written, case.place, prompt)
            if written.expect is None:
                continue
            if case.error is not None:
                message = "a case that must fail gets no answer for 'expect' to check"
                hint = "keep one of 'expect' and 'error'"
                raise SpecError("conflicting-keys", message, place, hint)
            expect = Expectation(written.expect, place, beside, prompt, library, None)
            cases.append(
                EvalCase(
                    name=case.name,
                    place=case.place,
                    arguments=case.arguments,
                    context=case.context,
                    resources=case.resources,
                    expect=expect.of({}, place),
                    variant=case.variant,
                    cells={},
                    tool_results=_results(written, case.place, None)({}),
                    max_turns=written.max_turns or DEFAULT_MAX_TURNS,
                )
            )
    for index, dataset in enumerate(model.datasets):
        place = prompt.place.at("datasets", index)
        errors = library.report.error_count
        check_names(dataset, place, prompt, library)
        if library.report.error_count == errors:
            with library.report.catching():
                check_results(dataset, place, prompt)
                cases += _rows(dataset, place, beside, prompt, library)
    return tuple(cases)


def _columns(value: object) -> Iterator[str]:
    """All that a dataset's keys name."""
    if (name := column_of(value)) is not None:
        yield name
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _columns(part)


def _results(
    model: models.Conversation, place: Place, sheet: Sheet | None
) -> Callable[[Cells], dict[str, str]]:
    values = {
        name: value_of(value, place.at("tool_results", name), sheet)
        for name, value in model.tool_results.items()
    }
    return lambda cells: {name: as_result(of(cells)) for name, of in values.items()}


def _rows(
    model: models.Dataset, place: Place, beside: Path, prompt: Prompt, library: Library
) -> list[EvalCase]:
    report, file = library.report, place.at("file")
    free = [a for a in prompt.arguments if a.name not in model.arguments]
    named = set(_columns(list(model.model_dump().values())))
    path = library.project.resolve(model.file, beside, file)
    sheet = read_sheet(
        path,
        model.sheet,
        library.project.files,
        file,
        needed=named | {argument.name for argument in free if argument.required},
        known=named | {argument.name for argument in free},
    )
    if not sheet.rows:
        hint = "put a line of headings first, and then a line for each case"
        raise SpecError("invalid-dataset", f"{model.file} has no rows", file, hint)
    given = {
        key: {
            name: value_of(value, place.at(key, name), sheet)
            for name, value in getattr(model, key).items()
        }
        for key in ("arguments", "context", "resources")
    }
    unused = set(sheet.headings) - {sheet.find(name, file) for name in named}
    for argument in free:
        if heading := _heading(argument, sheet, file):
            given["arguments"][argument.name] = methodcaller("get", heading)
            unused.discard(heading)
    for name in (a.name for a in free if a.name not in given["arguments"]):
        if near := closest(name, sorted(unused), 0.8):
            message = f"the column {near!r} does not fill the argument {name!r}"
            hint = f'rename it, or add arguments.{name}{place.equals}{{ column{place.equals}"{near}" }}'
            report.warn("suspicious", message, file, hint)
    declared = {"arguments": prompt.arguments, "context": library.context}
    checks = []
    for key, arguments in declared.items():
        for argument in (a for a in arguments if a.name in given[key]):
            name = argument.name
            checks.append((key, name, typed_as(argument, prompt)))
            if not _is_fixed(getattr(model, key), name):
                given[key][name] = cell_reader(argument, given[key][name], sheet)
    # A file's name is relative to the file that holds the name.
    images = [
        (a, beside if _is_fixed(model.arguments, a.name) else path)
        for a in prompt.arguments
        if a.holds_images and a.name in given["arguments"]
    ]
    expect = Expectation(
        model.expect, place.at("expect"), beside, prompt, library, sheet
    )
    results = _results(model, place, sheet)
    # Two datasets may be sheets of one file.
    prefix = Path(model.file).name + (f":{model.sheet}" if model.sheet else "")
    cases, errors = [], report.error_count
    for row in sheet.rows:
        with report.catching(), sheet.in_row(row.line) as where:
            if isinstance(row, BadRow):
                raise SpecError("invalid-dataset", row.reason, where, "mend the row")
            values = {
                key: {name: value(row.values) for name, value in each.items()}
                for key, each in given.items()
            }
            for argument, folder in images:
                cell = values["arguments"][argument.name]
                if argument.items:
                    cell = typed_as(replace(argument, items=None), prompt)(cell, where)
                values["arguments"][argument.name] = library.images(cell, folder, where)
            for key, name, typed in checks:
                typed(values[key][name], where)
            cases.append(
                EvalCase(
                    name=f"{prefix}:{row.line}",
                    place=where,
                    arguments=values["arguments"],
                    context=values["context"],
                    resources={u: as_typed(t) for u, t in values["resources"].items()},
                    expect=expect.of(row.values, where),
                    variant=None,
                    cells=row.values,
                    tool_results=results(row.values),
                    max_turns=model.max_turns or DEFAULT_MAX_TURNS,
                )
            )
        if report.error_count - errors >= MAX_WRONG_ROWS:
            break
    return cases


def _is_fixed(values: Mapping[str, object], name: str) -> bool:
    return name in values and column_of(values[name]) is None


def _heading(argument: Argument, sheet: Sheet, place: Place) -> str | None:
    if not argument.required:
        return sheet.find(argument.name, place)
    remedy = f'; name one with arguments.{argument.name}{place.equals}{{ column{place.equals}"..." }}'
    return sheet.require(argument.name, place, remedy)
