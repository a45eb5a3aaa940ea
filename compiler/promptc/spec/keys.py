"""What may stand at a key path of a spec. The models say so."""

from functools import cache
from types import UnionType
from typing import Any, Literal, TypeGuard, Union, get_args, get_origin, get_type_hints

from promptc.base.diagnostics import KeyPath
from promptc.spec.models import Spec, Table

TEMPLATE_KEYS = ("template", "text", "content", "resource", "link", "partials")

# The types that a value may have.
Options = tuple[object, ...]


def is_table(option: object) -> TypeGuard[type[Table]]:
    return isinstance(option, type) and issubclass(option, Table)


@cache
def _options(annotation: Any) -> Options:
    is_union = get_origin(annotation) in (Union, UnionType)
    return get_args(annotation) if is_union else (annotation,)


@cache
def options_by_key(model: type[Table]) -> dict[str, Options]:
    hints = get_type_hints(model)
    return {key: _options(hints[key]) for key in model.model_fields}


def options_inside(holder: Any) -> Options:
    """Those of the items of a `list[...]`, or of the values of a `dict[...]`."""
    return _options(get_args(holder)[-1])


def _options_at(keys: KeyPath) -> Options:
    if not keys:
        return (Spec,)
    for option in _options_at(keys[:-1]):
        if get_origin(option) is (list if isinstance(keys[-1], int) else dict):
            return options_inside(option)
        if is_table(option) and isinstance(keys[-1], str):
            return options_by_key(option).get(keys[-1], ())
    return ()


def model_at(keys: KeyPath) -> type[Table] | None:
    return next(filter(is_table, _options_at(keys)), None)


def keys_of(table: KeyPath) -> dict[str, str]:
    """Each key that the table may have, with its description."""
    fields = model.model_fields if (model := model_at(table)) else {}
    return {f.alias or key: f.description or "" for key, f in fields.items()}


def values_of(keys: KeyPath) -> list[object]:
    """The fixed values that may stand there."""
    options = _options_at(keys)
    literals = (option for option in options if get_origin(option) is Literal)
    booleans = [True, False] * (bool in options)
    return [*(value for each in literals for value in get_args(each)), *booleans]


def holds_template(keys: KeyPath) -> bool:
    """A `when` counts, though it has no braces."""
    if keys[:1] == ("partials",):
        return len(keys) == 2
    if not keys or (keys[0], keys[-1]) == ("resources", "text"):
        return False
    return keys[-1] in (*TEMPLATE_KEYS, "when") and keys[-1] in keys_of(keys[:-1])
