"""`loop.changed()`, the one call that changes something.

Lowering is free to drop, repeat and reorder all other code. So each statement is
checked afterwards: it must make the calls that were written, once and in their order.
"""

from collections.abc import Sequence

from promptc.base.diagnostics import Place, SpecError
from promptc.ir import code
from promptc.template.values import unsupported


def is_effect(node: object) -> bool:
    match node:
        case code.Apply("loop.changed"):
            return True
        case code.Call(code.Function(body=body)):
            return has_effect(body)
    return False


def has_effect(node: object) -> bool:
    return any(map(is_effect, code.walk(node)))


def misplaced_effect(place: Place) -> SpecError:
    hint = "call it first, as in {% set is_new = loop.changed(...) %}"
    return unsupported("loop.changed() in this position", place, hint)


def are_kept(
    written: Sequence[code.Expression], statements: Sequence[code.Statement]
) -> bool:
    last_first = filter(is_effect, code.walk(tuple(statements)))
    return list(map(id, last_first)) == list(map(id, reversed(written)))
