"""A prompt's `like_jinja`: the values that are read as plain Jinja reads them."""

from collections.abc import Iterator, Sequence

from promptc.base.diagnostics import Place, Report
from promptc.check.names import unknown_name
from promptc.ir.server import Argument
from promptc.spec import models

_PLAIN_TYPES = ("string", "integer", "number", "boolean", "json")
_TYPES_BY_LIST = {
    **dict.fromkeys(("printed", "empty_if_none", "empty_if_left_out"), ("string",)),
    "tested": ("boolean", "object"),
    "searched": ("array",),
}


def check_like_jinja(
    model: models.LikeJinja | None,
    arguments: Sequence[Argument],
    place: Place,
    report: Report,
) -> dict[str, tuple[str, ...]] | None:
    if model is None:
        return None
    known = {path: a for each in arguments for path, a in _paths(each, each.name)}
    for path, argument in known.items():
        if argument.type not in (*_PLAIN_TYPES, "array", "map", "object"):
            message = f"'like_jinja' cannot read '{path}', of the type {argument.type}"
            report.error("conflicting-keys", message, place, "remove 'like_jinja'")
    lists: dict[str, list[str]] = model.model_dump()
    for key, paths in lists.items():
        for index, path in enumerate(paths):
            at = place.at(key, index)
            wanted = _TYPES_BY_LIST.get("printed" if path in model.printed else key)
            if path not in known:
                hint = "write a path such as orders[].id, or remove it"
                report.record(unknown_name("value", path, at, list(known), hint))
            elif wanted and known[path].type not in wanted:
                message = (
                    f"'{path}' is {key}, so its type must be {' or '.join(wanted)}"
                )
                report.error("invalid-value", message, at, "remove it from this list")
    return {key: tuple(paths) for key, paths in lists.items() if paths}


def _paths(argument: Argument, path: str) -> Iterator[tuple[str, Argument]]:
    yield path, argument
    if argument.items:
        yield from _paths(argument.items, f"{path}[]")
    for field in argument.fields:
        yield from _paths(field, f"{path}.{field.name}")
