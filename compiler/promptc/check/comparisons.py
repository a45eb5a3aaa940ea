"""The table form of `when`. It lowers through the same rules as the Jinja form."""

import datetime
import json
import math

from promptc.base.diagnostics import Place, SpecError
from promptc.ir import code
from promptc.ir.types import Type, list_of
from promptc.spec import models
from promptc.template import members, operators
from promptc.template.logic import combined
from promptc.template.scope import Scope
from promptc.template.typerules import join_all
from promptc.template.values import Value, constant, sound

_OPERATORS = {
    "eq": "==",
    "neq": "!=",
    "gt": ">",
    "lt": "<",
    "gte": ">=",
    "lte": "<=",
    "in": "in",
    "contains": "contains",
}


def describe(model: models.Comparison) -> str:
    value = json.dumps(model.value, ensure_ascii=False, default=str)
    return f"{model.field} {_OPERATORS[model.operator]} {value}"


def lower_comparison(model: models.Comparison, scope: Scope, place: Place) -> Value:
    field = _field(model.field, scope, place.at("field"))
    if model.operator in ("eq", "neq"):
        value = _literal(model.value, field.type, place.at("value"))
        return operators.comparison(field, _OPERATORS[model.operator], value)
    # An absent field matches only `neq`.
    exists = operators.negation(operators.is_missing(field))
    with scope.assuming(exists.if_true):
        field = _field(model.field, scope, place.at("field"))
    value = _literal(model.value, field.type, place.at("value"))
    if model.operator == "contains":
        test = operators.comparison(value, "in", field)
    elif model.operator == "in" and value.type.kind != "list":
        message = "the operator 'in' takes a list"
        raise SpecError("type-mismatch", message, value.place, "put it in [brackets]")
    else:
        test = operators.comparison(field, _OPERATORS[model.operator], value)
    return combined("and", exists, test, test=True)


def _field(path: str, scope: Scope, place: Place) -> Value:
    whole = members.template_name(path or "_")
    name, *steps = [whole] if scope.find(whole) else path.split(".")
    sound(value := scope.read(members.template_name(name or "_"), place))
    for step in steps:
        sound(value := members.member(value, step, place))
    return value


def _literal(value: object, beside: Type, place: Place) -> Value:
    """A value of the spec. JSON has no dates, so beside a date, text is read as one."""
    if isinstance(value, list):
        items = [_literal(item, beside, place.at(i)) for i, item in enumerate(value)]
        literal = code.ListOf(tuple(item.code for item in items))
        return Value(literal, list_of(join_all(item.type for item in items)), place)
    if isinstance(value, str) and "date" in (t.kind for t in (beside, *beside.members)):
        try:
            value = datetime.date.fromisoformat(value)
        except ValueError:
            pass  # the comparison explains it
    is_finite = isinstance(value, float) and math.isfinite(value)
    if isinstance(value, str | int | float | datetime.date) and (
        is_finite or type(value) in (str, int, bool, datetime.date)
    ):
        return constant(value, place)
    hint = "write text, a number, a boolean, a date or a list of them"
    raise SpecError("type-mismatch", "nothing can be compared with this", place, hint)
