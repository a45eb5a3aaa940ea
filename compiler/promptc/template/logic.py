"""`and`, `or` and chained comparisons, with what each outcome proves."""

from collections.abc import Sequence

from promptc.ir import code
from promptc.ir.code import Const
from promptc.ir.types import BOOLEAN
from promptc.template.operators import comparison
from promptc.template.typerules import join
from promptc.template.values import Facts, Value, builtin, common_facts, sound, storable


def combined(operator: str, left: Value, right: Value, test: bool) -> Value:
    """`and` or `or`, where `right` was lowered in the light of `left`."""
    is_and = operator == "and"
    if left.truth is not None and left.truth != is_and:
        return left
    sound(left, right)
    if_true: Facts
    if_false: Facts
    if is_and:
        if_true = {**left.if_true, **right.if_true}
        if_false = common_facts(left.if_false, {**left.if_true, **right.if_false})
    else:
        if_true = common_facts(left.if_true, {**left.if_false, **right.if_true})
        if_false = {**left.if_false, **right.if_false}
    result: code.Expression = code.Binary(operator, left.code, right.code)
    if left.truth is not None:
        result, type_ = right.code, right.type
    elif test:
        type_ = BOOLEAN
        match right.code:
            case code.Call(code.Library(".core.templating.sequences")):
                # Else mypy would infer a generic function's type from the left side.
                result = code.Binary(operator, left.code, builtin("bool", right.code))
        if right.truth is not None:
            result = left.code if right.truth == is_and else Const(right.truth)
    else:
        type_ = join(left.type if is_and else left.type.present, storable(right).type)
    return Value(result, type_, left.place, if_true=if_true, if_false=if_false)


def chained(values: Sequence[Value], operators: Sequence[str]) -> Value:
    """`a < b <= c`."""
    first, *others = [
        comparison(left, operator, right)
        for left, operator, right in zip(values, operators, values[1:])
    ]
    for other in others:
        match first.code, other.code:
            case code.Compare(left, links), code.Compare(middle, more) if (
                middle is links[-1][1]
                and links[-1][0][0] in "<>"
                and more[0][0][0] in "<>"
            ):
                first = first.becomes(code.Compare(left, links + more), BOOLEAN)
            case _:
                first = combined("and", first, other, test=False)
    return first
