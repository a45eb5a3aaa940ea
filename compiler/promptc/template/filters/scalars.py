"""Filters on text, numbers and dates."""

from promptc.ir import code
from promptc.ir.code import Const, Expression, apply
from promptc.ir.types import INTEGER, NUMBER, TEXT, TURN, Kind, Type
from promptc.template.calls import Lowering
from promptc.template.methods import is_short_literal, replaced
from promptc.template.typerules import NUMERIC, is_printable, join
from promptc.template.values import (
    Value,
    as_text,
    as_width,
    constant,
    existing,
    expect,
    guarded,
    image_hint,
    literal_text,
    mismatch,
    storable,
    unsupported,
)

_JSON_SCALARS = ("text", "markup", *NUMERIC, "boolean", "never", "mixed", "json")
_JSON_KINDS = (*_JSON_SCALARS, "list", "tuple", "group", "record", "mapping")


def given(**options: tuple[Value | None, Kind]) -> dict[str, Expression]:
    """The options that the template passes, each checked for its kind."""
    return {name: expect(v, kind) for name, (v, kind) in options.items() if v}


def flag(value: Value | None) -> bool:
    """An option that decides which code is written."""
    if value is None:
        return False
    if not isinstance(value.code, Const):
        raise unsupported("computing this option", value.place, "write true or false")
    return bool(value.code.value)


def text_method(name: str) -> Lowering:
    return lambda value, /: value.becomes(apply(f"text.{name}", as_text(value)), TEXT)


def _is_plain(type_: Type) -> bool:
    members = (m.present if type_.kind == "record" else m for m in type_.members)
    is_data = type_.kind in _JSON_KINDS and type_.kind not in ("markup", "group")
    has_text = is_data and type_.title != TURN and type_.optional in (None, "none")
    return has_text and all(map(_is_plain, members))


def string(value: Value, /) -> Value:
    """Asked for by name, plain data and `none` have Python's text, as in Jinja."""
    type_ = value.type
    if (type_.optional == "none" or not is_printable(type_)) and _is_plain(type_):
        return value.becomes(code.Printed(value.code), TEXT)
    return value.becomes(as_text(value), TEXT)


def title(value: Value, /) -> Value:
    return value.becomes(apply("filter.title", as_text(value)), TEXT)


def trim(value: Value, /, chars: Value | None = None) -> Value:
    options = given(chars=(chars, "text")).values()
    return value.becomes(apply("text.strip", as_text(value), *options), TEXT)


def center(value: Value, /, width: Value | None = None) -> Value:
    columns = as_width(width) if width else Const(80)
    return value.becomes(apply("text.center", as_text(value), columns), TEXT)


def replace(
    value: Value, /, old: Value, new: Value, count: Value | None = None
) -> Value:
    options = given(count=(count, "integer")).values()
    result = replaced(as_text(value), as_text(old), as_text(new), *options)
    return value.becomes(result, TEXT)


def margin(value: Value) -> Expression:
    """What is put before or after each line, and so must be short."""
    if value.type.kind != "text":
        return as_width(value)
    if is_short_literal(value.code):
        return value.code
    return apply("bounded.margin", expect(value, "text"))


def indent(
    value: Value,
    /,
    width: Value | None = None,
    first: Value | None = None,
    blank: Value | None = None,
) -> Value:
    options = given(first=(first, "boolean"), blank=(blank, "boolean"))
    margins = [margin(width)] if width else []
    text = expect(existing(value), "text")
    return value.becomes(apply("filter.indent", text, *margins, **options), TEXT)


def truncate(
    value: Value,
    /,
    length: Value | None = None,
    killwords: Value | None = None,
    end: Value | None = None,
    leeway: Value | None = None,
) -> Value:
    if value.type.kind != "text":
        raise mismatch(value, "text", "add | string first")
    options = given(
        killwords=(killwords, "boolean"), end=(end, "text"), leeway=(leeway, "integer")
    )
    limits = given(length=(length, "integer")).values()
    # Jinja would hand an undefined value back still undefined, not as empty text.
    call = apply("filter.truncate", guarded(value).code, *limits, **options)
    return value.becomes(call, TEXT)


def fence(value: Value, /, language: Value | None = None) -> Value:
    languages = []
    if language:
        # A block without a language is fine, so an absent one needs no guard.
        optional = (
            "undefined"
            if language.type.optional == "absent"
            else language.type.optional
        )
        languages.append(
            as_text(
                language.becomes(language.code, language.type.with_optional(optional))
            )
        )
    return value.becomes(apply("filter.fence", as_text(value), *languages), TEXT)


def check_json(value: Value, *more_kinds: Kind) -> Expression:
    def check(type_: Type) -> None:
        is_undefined = type_.optional not in (None, "none")
        if type_.kind not in (*_JSON_KINDS, *more_kinds) or is_undefined:
            part = guarded(value.becomes(value.code, type_))
            remedy = "list" if type_.kind in ("iterator", "view") else "string"
            hint = (
                image_hint(value.place) if type_.kind == "image" else f"add | {remedy}"
            )
            raise mismatch(part, "data that JSON can hold", hint)
        for member in type_.members:
            check(member.present if type_.kind == "record" else member)

    check((value if value.type.optional == "none" else guarded(value)).type)
    return value.code


def json(value: Value, /, indent: Value | None = None) -> Value:
    widths = [as_width(indent)] if indent else []
    return value.becomes(apply("filter.json", check_json(value, "date"), *widths), TEXT)


def date(value: Value, /, format: Value | None = None) -> Value:
    day = expect(existing(value), "date")
    if format is None:
        return value.becomes(apply("date.isoformat", day), TEXT)
    return value.becomes(apply("date.strftime", day, expect(format, "text")), TEXT)


def default(
    value: Value, /, default_value: Value | None = None, boolean: Value | None = None
) -> Value:
    other = storable(default_value or constant("", value.place))
    if value.type.kind == "never" and (value.type.optional != "none" or flag(boolean)):
        return other
    if not flag(boolean) and value.type.optional in (None, "none"):
        return value
    type_ = join(storable(value).type.present, other.type)
    # The only false object is `{}`, and type checkers see through `or`.
    if flag(boolean) or (type_.kind == "record" and other.code == code.MappingOf(())):
        return value.becomes(code.Binary("or", value.code, other.code), type_)
    return value.becomes(apply("filter.default", value.code, other.code), type_)


def absolute(value: Value, /) -> Value:
    number = expect(existing(value), *NUMERIC)
    return value.becomes(apply("filter.abs", number), Type(value.type.kind))


def to_int(
    value: Value, /, default: Value | None = None, base: Value | None = None
) -> Value:
    options = given(default=(default, "integer"), base=(base, "integer"))
    source = expect(existing(value), "text", "boolean", *NUMERIC)
    return value.becomes(apply("filter.int", source, **options), INTEGER)


def to_float(value: Value, /, default: Value | None = None) -> Value:
    defaults = [expect(default, *NUMERIC)] if default else []
    source = expect(existing(value), "text", "boolean", *NUMERIC)
    return value.becomes(apply("filter.float", source, *defaults), NUMBER)


def rounded(
    value: Value, /, precision: Value | None = None, method: Value | None = None
) -> Value:
    number = expect(existing(value), *NUMERIC)
    places = as_width(precision) if precision else Const(0)
    if method is None or (rounding := literal_text(method, "the method")) == "common":
        return value.becomes(
            apply("filter.round", number, places), Type(value.type.kind)
        )
    if rounding not in ("ceil", "floor"):
        hint = "use 'common', 'ceil' or 'floor'"
        raise unsupported(f"the method {rounding!r}", method.place, hint)
    call = apply("number.round_toward", number, places, method.code)
    return value.becomes(call, NUMBER)
