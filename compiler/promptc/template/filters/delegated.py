"""The rarer filters. They are type-checked here, and run as Jinja's own functions."""

from promptc.ir.code import Const, Expression, apply
from promptc.ir.types import (
    MARKUP,
    TEXT,
    Type,
    iterator_of,
    list_of,
    tuple_of,
)
from promptc.template.calls import Lowering
from promptc.template.filters.scalars import check_json, given, margin
from promptc.template.filters.scalars import default as or_default
from promptc.template.filters.sequences import an_item, picked
from promptc.template.members import as_mapping
from promptc.template.typerules import NUMERIC, is_ordered, is_printable, join
from promptc.template.values import (
    Value,
    as_items,
    as_text,
    as_width,
    existing,
    expect,
    guarded,
    item_type,
    literal_text,
    mismatch,
    storable,
    unsupported,
)


def delegate(
    name: str,
    value: Value,
    result: Type,
    operand: Expression,
    /,
    *arguments: Expression,
    **keywords: Expression,
) -> Value:
    gives = "text" if result.kind in ("text", "markup") else "value"
    call = apply(f"jinja.{gives}", Const(name), operand, *arguments, **keywords)
    return value.becomes(call, result)


def _text_or_markup(value: Value) -> Expression:
    """Markup stays as it is, so that it is not escaped twice."""
    if value.type.kind == "mixed" or value.type.kind == "markup":
        as_text(value)
        return guarded(value).code
    return as_text(value)


def on_text(name: str, result: Type) -> Lowering:
    return lambda value, /: delegate(name, value, result, _text_or_markup(value))


def wordwrap(
    value: Value,
    /,
    width: Value | None = None,
    break_long_words: Value | None = None,
    wrapstring: Value | None = None,
    break_on_hyphens: Value | None = None,
) -> Value:
    options = given(
        width=(width, "integer"),
        break_long_words=(break_long_words, "boolean"),
        wrapstring=(wrapstring, "text"),
        break_on_hyphens=(break_on_hyphens, "boolean"),
    )
    if wrapstring:
        options["wrapstring"] = margin(wrapstring)
    return delegate("wordwrap", value, TEXT, expect(value, "text"), **options)


def filesizeformat(value: Value, /, binary: Value | None = None) -> Value:
    options = given(binary=(binary, "boolean"))
    return delegate("filesizeformat", value, TEXT, expect(value, *NUMERIC), **options)


def urlize(
    value: Value,
    /,
    trim_url_limit: Value | None = None,
    nofollow: Value | None = None,
    target: Value | None = None,
    rel: Value | None = None,
) -> Value:
    options = given(
        trim_url_limit=(trim_url_limit, "integer"), nofollow=(nofollow, "boolean")
    )
    for name, option in (("target", target), ("rel", rel)):
        if option:
            options[name] = Const(literal_text(option, f"'{name}'"))
    return delegate("urlize", value, TEXT, _text_or_markup(value), **options)


def _flat_mapping(value: Value) -> Expression:
    keys, values = as_mapping(value).type.members
    if keys.kind != "text" or not is_printable(values) or values.optional:
        raise mismatch(value, "an object of plain values")
    return value.code


def urlencode(value: Value, /) -> Value:
    is_mapping = value.type.kind in ("record", "mapping")
    operand = _flat_mapping(value) if is_mapping else as_text(value)
    return delegate("urlencode", value, TEXT, operand)


def xmlattr(value: Value, /, autospace: Value | None = None) -> Value:
    options = given(autospace=(autospace, "boolean"))
    return delegate("xmlattr", value, TEXT, _flat_mapping(value), **options)


def pprint(value: Value, /) -> Value:
    return delegate("pprint", value, TEXT, check_json(value, "date"))


def tojson(value: Value, /, indent: Value | None = None) -> Value:
    widths = [as_width(indent)] if indent else []
    existing_or_none = value if value.type.optional == "none" else existing(value)
    return delegate("tojson", value, MARKUP, check_json(existing_or_none), *widths)


def _rows(name: str, value: Value, count: Value, fill_with: Value | None) -> Value:
    item, arguments = item_type(value), [as_width(count)]
    if fill_with and fill_with.code != Const(None):
        item = join(item, storable(guarded(fill_with)).type)
        arguments.append(fill_with.code)
    return delegate(
        name, value, iterator_of(list_of(item)), as_items(value), *arguments
    )


def batch(value: Value, /, linecount: Value, fill_with: Value | None = None) -> Value:
    return _rows("batch", value, linecount, fill_with)


def columns(value: Value, /, slices: Value, fill_with: Value | None = None) -> Value:
    return _rows("slice", value, slices, fill_with)


def dictsort(
    value: Value,
    /,
    case_sensitive: Value | None = None,
    by: Value | None = None,
    reverse: Value | None = None,
) -> Value:
    keys, values = as_mapping(value).type.members
    order = literal_text(by, "'by'") if by else "key"
    if by and order not in ("key", "value"):
        raise unsupported(f"sorting by {order!r}", by.place, "use 'key' or 'value'")
    if not is_ordered(keys if order == "key" else values):
        raise mismatch(value, f"an object whose {order}s have one plain type")
    options = given(
        case_sensitive=(case_sensitive, "boolean"),
        by=(by, "text"),
        reverse=(reverse, "boolean"),
    )
    pairs = list_of(tuple_of(keys, values))
    return delegate("dictsort", value, pairs, value.code, **options)


def groupby(
    value: Value,
    /,
    attribute: Value,
    default: Value | None = None,
    case_sensitive: Value | None = None,
) -> Value:
    key = picked(an_item(value)[1], attribute)
    options = given(case_sensitive=(case_sensitive, "boolean"))
    if default:
        key, options["default"] = or_default(key, guarded(default)), default.code
    if not is_ordered(guarded(key).type):
        raise mismatch(key, "text, numbers or dates")
    group = Type("group", members=(key.type, list_of(item_type(value))))
    items = as_items(value)
    return delegate("groupby", value, list_of(group), items, attribute.code, **options)
