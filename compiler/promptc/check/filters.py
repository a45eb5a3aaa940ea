"""`[[filters]]`: each is typed by its function's signature, and its file is never run."""

import ast
from collections.abc import Sequence
from functools import partial
from inspect import Parameter, Signature
from pathlib import Path

from promptc.base.diagnostics import AlreadyReported, Place, Reported, Source, SpecError
from promptc.base.names import Namespace, underscored
from promptc.base.reads import digest_of, recording
from promptc.check.library import Library
from promptc.check.providers import (
    Function,
    fault,
    find_function,
    last_name,
    with_defaults,
)
from promptc.check.scopes import Scoped
from promptc.ir import code, references, types
from promptc.ir.types import Type
from promptc.spec import models
from promptc.spec.discovery import SpecFile, entries_of
from promptc.template.filters.own import Declared
from promptc.template.typerules import join, join_all

_PLAIN = {
    "str": types.TEXT,
    "int": types.INTEGER,
    "float": types.NUMBER,
    "bool": types.BOOLEAN,
    "date": types.DATE,
    "None": types.NONE,
    "object": types.JSON,
    "Any": types.JSON,
}
_LISTS = ("list", "List", "Sequence")
# As a result, these could be a set or a generator.
_READ_AS_LISTS = (*_LISTS, "Collection", "Iterable")
_MAPS = ("dict", "Dict", "Mapping")
_FROM_JINJA = ("pass_context", "pass_environment", "pass_eval_context")
_KNOWN = "str, int, float, bool, date, list[...], dict[str, ...] or object"


def check_filters(library: Library) -> Scoped[Declared | Reported]:
    """Jinja takes no slash in a filter's name, so a library's is `house.NAME`."""
    return Scoped(
        library.project,
        library.homes[0],
        "filters",
        partial(_filters_in, library),
        lambda name: f"{underscored(name)}.",
    )


def _filters_in(
    library: Library, files: Sequence[SpecFile], prefix: str
) -> dict[str, tuple[Declared | Reported, str]]:
    names, found = Namespace("filter", library.report, exact=True), {}
    for model, file, place in entries_of(files, "filters"):
        if not names.claim(model.name, place.at("name")):
            continue
        checked: Declared | Reported
        with recording() as read:
            try:
                if file.is_damaged(place):
                    raise AlreadyReported(library.report.proof())
                checked = _declared(model, prefix, library, file.path, place)
            except (SpecError, AlreadyReported) as error:
                checked = library.report.record(error)
        found[model.name] = checked, digest_of((file.digest(*place.keys), read))
    return found


def _declared(
    model: models.Filter, prefix: str, library: Library, beside: Path, place: Place
) -> Declared:
    if not model.name.isidentifier():
        message = f"a template cannot write the filter {model.name!r}"
        hint = "use letters, digits and _, and start with a letter"
        raise SpecError("invalid-filter", message, place.at("name"), hint)
    where = place.at("function")
    path, source, function = find_function(
        model.function, library, beside, where, "filter"
    )
    returns = _type_of(function.returns, _LISTS)
    signature = _signature(function, source)
    if isinstance(function, ast.AsyncFunctionDef):
        problem, hint = "is async", "remove 'async'; a provider can wait for data"
    elif any(last_name(node) in _FROM_JINJA for node in function.decorator_list):
        problem = "asks for Jinja's own state"
        hint = "remove the decorator, and pass what it needs as arguments"
    elif not (function.args.args or function.args.posonlyargs or function.args.vararg):
        problem, hint = "takes no value", "give it a first parameter"
    elif returns is None or returns.kind == "never":
        problem = "must be declared to return a value that templates know"
        hint = f"annotate its result, as in -> str, with {_KNOWN}"
    else:
        relative = library.relative(path)
        own = code.Filter(
            prefix + model.name, function.name, source.text, relative, returns, place
        )
        references.note(own.declaration, own.declaration.place)
        return Declared(own, signature)
    raise fault(source, function, f"{function.name}() {problem}", hint, "filter")


def _signature(function: Function, source: Source) -> Signature:
    listed, defaulted = function.args, with_defaults(function.args)
    parameters = []
    for kind, group in (
        (Parameter.POSITIONAL_ONLY, listed.posonlyargs),
        (Parameter.POSITIONAL_OR_KEYWORD, listed.args),
        (Parameter.VAR_POSITIONAL, [listed.vararg] if listed.vararg else []),
        (Parameter.KEYWORD_ONLY, listed.kwonlyargs),
        (Parameter.VAR_KEYWORD, [listed.kwarg] if listed.kwarg else []),
    ):
        for node in group:
            type_ = parameter_type(node)
            if type_ is None:
                message = f"a template cannot fill '{node.arg}'"
                raise fault(source, node, message, f"annotate it as {_KNOWN}", "filter")
            default = None if node in defaulted else Parameter.empty
            parameters.append(
                Parameter(node.arg, kind, default=default, annotation=type_)
            )
    return Signature(parameters)


def parameter_type(parameter: ast.arg) -> Type | None:
    return _type_of(parameter.annotation or ast.Name("object"), _READ_AS_LISTS)


def _type_of(annotation: ast.expr | None, lists: tuple[str, ...]) -> Type | None:
    match annotation:
        case None:
            return None
        case ast.BinOp(left, ast.BitOr(), right):
            name, parts = "Union", [left, right]
        case ast.Subscript(owner, inner):
            name = last_name(owner)
            parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
        case _:
            name, parts = last_name(annotation).strip("'"), []
    members = [type_ for part in parts if (type_ := _type_of(part, lists))]
    if len(members) < len(parts):
        return None
    match members:
        case [_, *_] if name == "Union":
            return join_all(members)
        case [only] if name == "Optional":
            return join(only, types.NONE)
        case [] | [_] if name in lists:
            return types.list_of(members[0] if members else types.JSON)
        case [] if name in _MAPS:
            return types.map_of(types.JSON)
        case [key, value] if name in _MAPS and key in (types.TEXT, types.JSON):
            return types.map_of(value)
    return None if members else _PLAIN.get(name)
