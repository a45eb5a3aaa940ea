"""`[[prompts.tests]]` entries."""

from collections.abc import Collection, Mapping, Sequence

from promptc.base.diagnostics import Place, Report
from promptc.base.names import Namespace, safe_name
from promptc.check.library import Library
from promptc.check.names import unknown_name
from promptc.check.uris import declared_at
from promptc.ir.server import Case, Prompt
from promptc.runtime.core.errors import listed
from promptc.spec import models


def check_cases(
    cases: Sequence[models.Case], prompt: Prompt, library: Library
) -> tuple[Case, ...]:
    report = library.report
    names, checked = Namespace("test", report), []
    variants = [variant.name for variant in prompt.variants]
    for index, model in enumerate(cases):
        place = prompt.place.at("tests", index)
        names.claim(model.name, place.at("name"), safe_name(model.name))
        if model.variant is not None:
            _check_name("variant", model.variant, variants, place.at("variant"), report)
        errors = report.error_count
        check_names(model, place, prompt, library)
        missing = [
            a.name
            for a in prompt.arguments
            if a.required and a.name not in model.arguments
        ]
        # A name that is not known may be the missing one, misspelt.
        if missing and model.error is None and report.error_count == errors:
            message = f"this case will fail, as it has no value for {listed(map(repr, missing), 'and')}"
            hint = "add that to its 'arguments', or give the argument a default"
            report.warn("suspicious", message, place.at("name"), hint)
        checked.append(
            Case(
                name=model.name,
                place=place,
                arguments=with_images(model.arguments, place, prompt, library),
                context=model.context,
                variant=model.variant,
                resources=model.resources,
                contains=_texts(model.contains),
                not_contains=_texts(model.not_contains),
                error=model.error,
            )
        )
    return tuple(checked)


def check_names(
    model: models.Case | models.Dataset, place: Place, prompt: Prompt, library: Library
) -> None:
    """Checks that a case names only declared arguments, context and resources."""
    report, resources = library.report, library.resources
    # A case that expects an error may misspell on purpose.
    must_fail = isinstance(model, models.Case) and model.error is not None
    for key, what, given, declared in (
        ("arguments", "argument", model.arguments, prompt.arguments),
        ("context", "context value", model.context, library.context),
    ):
        for name in () if must_fail else given:
            known = [argument.name for argument in declared]
            _check_name(what, name, known, place.at(key).key(name), report, given)
    for uri in model.resources if resources is not None else ():
        with report.catching():
            declared_at(uri, resources or (), place.at("resources").key(uri))


def with_images(
    values: Mapping[str, object], place: Place, prompt: Prompt, library: Library
) -> dict[str, object]:
    """A case's arguments, with the content of each image file that they name."""
    read, spec = dict(values), library.folder / prompt.source
    for name in (a.name for a in prompt.arguments if a.holds_images):
        if name in read:
            with library.report.catching():
                where = place.at("arguments", name)
                read[name] = library.images(read[name], spec, where)
    return read


def _check_name(
    what: str,
    name: str,
    known: Sequence[str],
    place: Place,
    report: Report,
    siblings: Collection[str] = (),
) -> None:
    if name not in known:
        hint = "" if known else f"remove it, or declare the {what}"
        report.record(unknown_name(what, name, place, known, hint, siblings))


def _texts(value: str | list[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)
