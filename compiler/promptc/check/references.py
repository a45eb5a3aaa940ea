"""Notes the names that a spec's keys declare and give, whatever else is wrong in it."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from promptc.base.diagnostics import Place, SpecError
from promptc.base.names import underscored
from promptc.check.library import CONTEXT_TITLE, Library
from promptc.check.names import variable_name
from promptc.check.uris import declared_at, note_resource
from promptc.ir import references
from promptc.ir.references import Declaration, Kind
from promptc.ir.server import Argument, Resource
from promptc.spec import models
from promptc.spec.discovery import SpecFile
from promptc.template.scope import FAILURES, Globals


def declare_shared(library: Library, resources: Sequence[Resource]) -> None:
    """What a server declares for all its prompts, also if none uses it."""
    for name in library.shared:
        # A library's is listed as `house/NAME`.
        _declare(name, "argument", replace(library.arguments.shared(name), name=name))
    _declare_context(library)
    for resource in resources:
        note_resource(resource, resource.place.at("name"))
    for partial in library.partials.values():
        declaration = partial.declaration
        references.note(declaration, declaration.place)
        for name, place in partial.includes():
            with suppress(*FAILURES):
                library.include(name, partial, place)


def declare_prompt(
    model: models.Prompt,
    place: Place,
    arguments: Sequence[Argument],
    globals_: Globals,
    library: Library,
) -> None:
    """Ties what its templates can read to the declarations."""
    for argument in arguments:
        _declare(globals_.variables[variable_name(argument.name)], "argument", argument)
    _declare_context(library)
    for index, modifier in enumerate(model.modifiers):
        name = modifier.position
        slot = name and (globals_.slots or {}).get(underscored(name))
        where = place.at("modifiers", index, "position")
        if name and slot and not references.use(slot, where):
            references.declare(slot, Declaration("slot", name, where))


def note_cases(
    model: models.Prompt,
    file: SpecFile,
    place: Place,
    arguments: Sequence[Argument],
    library: Library,
) -> None:
    """The names that tests and datasets give values to."""
    cases: list[tuple[Place, models.Case | models.Dataset]] = [
        *((place.at("tests", i), case) for i, case in enumerate(model.tests)),
        *((place.at("datasets", i), case) for i, case in enumerate(model.datasets)),
    ]
    for where, case in cases:
        _note_keys(case.arguments, where.at("arguments"), "argument", arguments)
        _note_keys(case.context, where.at("context"), "context", library.context)
        for uri in case.resources:
            with suppress(SpecError):
                declared_at(
                    uri, library.resources or (), where.at("resources").key(uri)
                )
        if isinstance(case, models.Dataset):
            with suppress(SpecError):
                library.project.resolve(case.file, file.path, where.at("file"))


def _declaration(kind: Kind, argument: Argument) -> Declaration:
    return Declaration(kind, argument.name, argument.place.at("name"))


def _declare(key: Hashable, kind: Kind, argument: Argument) -> None:
    declaration = _declaration(kind, argument)
    references.declare(key, declaration, argument.value_type)
    if argument.used_at:
        references.note(declaration, argument.used_at, argument.value_type)
    # The fields of a message are built in.
    while argument.items and argument.type != "messages":
        argument = argument.items
    for field in argument.fields:
        _declare((argument.value_type.title, field.name), "field", field)


def _declare_context(library: Library) -> None:
    for value in library.context:
        _declare((CONTEXT_TITLE, value.name), "context", value)


def _note_keys(
    given: Mapping[str, object], place: Place, kind: Kind, declared: Sequence[Argument]
) -> None:
    for argument in declared:
        if argument.name in given:
            key = place.key(argument.name)
            references.note(_declaration(kind, argument), key, argument.value_type)
            _note_fields(given[argument.name], place.at(argument.name), argument)


def _note_fields(value: object, place: Place, argument: Argument) -> None:
    if isinstance(value, dict) and argument.items and argument.type == "map":
        for key, item in value.items():
            _note_fields(item, place.at(key), argument.items)
    elif isinstance(value, dict):
        _note_keys(value, place, "field", argument.fields)
    elif isinstance(value, list) and argument.items and argument.type != "messages":
        for index, item in enumerate(value):
            _note_fields(item, place.at(index), argument.items)
