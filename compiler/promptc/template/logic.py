"""`and`, `or` and chained comparisons, with what each outcome proves."""

from collections.abc import Sequence

from promptc.ir import code
from promptc.ir.code import Const
from promptc.ir.types import BOOLEAN
from promptc.template.effects import has_effect
from promptc.template.operators import comparison
from promptc.template.typerules import join
from promptc.template.values import Value, sound, storable


def combined(operator: str, left: Value, right: Value, test: bool) -> Value:
    """`and` or `or`, where `right` was lowered in the light of `left`."""
    is_and = operator == "and"
    if left.truth is not None and left.truth != is_and:
        return left
    sound(left, right)
    goes_on = left.given(is_and)
    both = goes_on.then(right.given(is_and))
    one = left.given(not is_and).either(goes_on.then(right.given(not is_and)))
    if_true, if_false = (both, one) if is_and else (one, both)
    result: code.Expression = code.Binary(operator, left.code, right.code, test)
    if left.truth is not None and not has_effect(left.code):
        result, type_ = right.code, right.type
    elif test:
        type_ = BOOLEAN
        if right.truth is not None and not has_effect(result):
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
