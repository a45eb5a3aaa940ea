"""Lowers Jinja's expression nodes."""

import math
from collections.abc import Sequence
from dataclasses import replace

from jinja2 import nodes

from promptc.base.diagnostics import AlreadyReported, Place, SpecError
from promptc.base.names import underscored
from promptc.ir import code, references
from promptc.ir.code import Branch, Const, Variable
from promptc.ir.types import (
    BOOLEAN,
    INTEGER,
    TEXT,
    UNDEFINED,
    Type,
    list_of,
    tuple_of,
)
from promptc.template import calls, functions, members, operators, probing
from promptc.template.effects import is_effect, misplaced_effect
from promptc.template.filters.table import apply_filter, find_filter
from promptc.template.flow import ALWAYS
from promptc.template.logic import chained, combined
from promptc.template.macros import call_macro
from promptc.template.methods import call_method
from promptc.template.predicates import TESTS
from promptc.template.scope import FAILURES, Counter, Imported, Macro, Scope
from promptc.template.tree import is_damaged
from promptc.template.typerules import join, join_all
from promptc.template.values import (
    Value,
    as_test,
    as_text,
    concat,
    constant,
    expect,
    failed,
    sound,
    storable,
    unsupported,
)

_COMPARISONS = {
    "eq": "==",
    "ne": "!=",
    "gt": ">",
    "gteq": ">=",
    "lt": "<",
    "lteq": "<=",
    "in": "in",
    "notin": "not in",
}


def lower(
    node: nodes.Node, scope: Scope, block: Value | None = None, *, test: bool = False
) -> Value:
    """The node's value, or an invalid one after an error has been reported.

    `block` is the text of a block that a filter applies to. With `test`, only the
    value's truth matters.
    """
    place = scope.place(_first_part(node))
    try:
        if test and (guard := _guard(node, scope, place)):
            return guard
        value = _lower(node, scope, place, block, test)
        if test:
            scope.note_test(node, as_test(value))
        return value
    except FAILURES as failure:
        if isinstance(failure, SpecError) and references.are_wanted():
            _note_unread(node, failure, scope)
        return scope.give_up(failure, place)


def _note_unread(node: nodes.Node, failure: SpecError, scope: Scope) -> None:
    """What an unknown filter, test or function is given has not been looked at."""
    is_unknown = failure.diagnostic.code.startswith("unknown-")
    if is_unknown and isinstance(node, nodes.Filter | nodes.Test | nodes.Call):
        operand = [node.node] if isinstance(node, nodes.Test) else []
        with scope.quietly():
            for part in (*operand, *node.args, *(pair.value for pair in node.kwargs)):
                lower(part, scope)


def _guard(node: nodes.Node, scope: Scope, place: Place) -> Value | None:
    """A test like `items | length > 0`, which also tells whether its subject exists."""
    is_comparison = isinstance(node, nodes.Compare) and len(node.ops) == 1
    match node.expr if isinstance(node, nodes.Compare) and is_comparison else node:
        case nodes.Filter(
            node=nodes.Name() | nodes.Getattr(node=nodes.Name()) as operand,
            name="length" | "count" | "default" | "d",
        ) if (
            len(list(node.find_all(nodes.Name))) == 1
        ):
            subject = lower(operand, scope)
        case _:
            return None
    if subject.type.optional != "absent" or subject.type.kind == "never":
        return None
    missing = operators.is_missing(subject)
    with scope.assuming(missing.given(True)):
        without = _lower(node, scope, place, None, True).truth
    with scope.assuming(missing.given(False)):
        test = as_test(_lower(node, scope, place, None, True))
    if without is None:
        return None
    if without:
        return combined("or", missing, test, test=True)
    return combined("and", operators.negation(missing), test, test=True)


def _first_part(node: nodes.Node) -> nodes.Node:
    """Jinja places a comparison at its end, and a test at its `is`."""
    match node:
        case nodes.Compare(expr=first) | nodes.Test(node=first):
            return _first_part(first)
    return node


def _all(parts: Sequence[nodes.Node], scope: Scope) -> list[Value]:
    values = [lower(part, scope) for part in parts]
    sound(*values)
    return values


def _lower(
    node: nodes.Node, scope: Scope, place: Place, block: Value | None, test: bool
) -> Value:
    match node:
        case nodes.Name(name=name):
            return scope.read(name, place)
        case nodes.Const(value=value):
            if isinstance(value, float) and not math.isfinite(value):
                raise unsupported("an infinite number", place, "write a smaller one")
            return constant(value, place)
        case nodes.Filter(node=operand, name=name):
            value = lower(operand, scope, block) if operand else block
            assert value is not None
            if name == probing.PROBE:
                probing.look(value, scope)
            if "." in name and not (scope.globals.complete or name in scope.filters):
                # Its library may be the one that could not be read.
                raise AlreadyReported(scope.report.proof())
            find_filter(name, place, scope.filters)
            arguments, keywords = _arguments(node, scope, value)
            return apply_filter(name, place, arguments, keywords, scope.filters)
        case nodes.Test(node=operand, name=name):
            lowering = calls.look_up(TESTS, "test", name, scope.place(node))
            arguments, keywords = _arguments(node, scope, lower(operand, scope))
            return calls.apply(lowering, name, place, arguments, keywords)
        case nodes.Getattr(node=owner, attr=name):
            return _attribute(owner, name, scope, scope.source.word_after(node.lineno))
        case nodes.Getitem():
            return _item(node, scope, place)
        case nodes.Call():
            value = _call(node, scope, place)
            if scope.flow.reachable and is_effect(value.code):
                scope.effects.append(value.code)
            return value
        case nodes.CondExpr():
            return _conditional(node, scope, place)
        case nodes.And() | nodes.Or():
            return _logic(node, scope, test)
        case nodes.Not(node=operand):
            sound(value := lower(operand, scope, test=True))
            return operators.negation(value)
        case nodes.Compare():
            values = _all([node.expr, *(link.expr for link in node.ops)], scope)
            return chained(values, [_COMPARISONS[link.op] for link in node.ops])
        case nodes.UnaryExpr(node=operand):
            return operators.signed(node.operator, *_all([operand], scope))
        case nodes.Sub(
            left=nodes.Name(name=head), right=nodes.Name(name=tail)
        ) if not scope.find(head) and scope.find(f"{head}_{tail}"):
            raise scope.unknown(head, place)  # one slip, so one error
        case nodes.BinExpr(left=left, right=right):
            operands = _all([left, right], scope)
            if isinstance(node, nodes.Pow):
                _check_power(node, *operands)
            return operators.arithmetic(node.operator, *operands)
        case nodes.Concat(nodes=parts):
            return Value(concat(map(as_text, _all(parts, scope))), TEXT, place)
        case nodes.Tuple() if is_damaged(node):
            return _damaged(node.items, scope, place)
        case nodes.List() | nodes.Tuple() | nodes.Dict():
            return _collection(node, scope, place)
    raise unsupported("this kind of expression", place, "write it another way")


def _damaged(names: Sequence[nodes.Node], scope: Scope, place: Place) -> Value:
    """A tag with a syntax error. It may have been the guard of any name in it."""
    guarded = ALWAYS
    with scope.quietly():  # its words need not be names
        for name in names:
            with scope.assuming(guarded):
                value = lower(name, scope)
            if value.type.optional and value.type.kind != "never":
                guarded = guarded.then(value.knowing(value.type.present))
    value = failed(scope.report.proof(), place)
    return replace(value, if_true=guarded, if_false=guarded)


def _check_power(node: nodes.Pow, base: Value, exponent: Value) -> None:
    """Jinja drops the brackets of a negative constant: `(-2) ** n` is `-(2 ** n)`."""
    if isinstance(base.code, Const) and isinstance(base.code.value, int | float):
        may_be_negative = str(base.code.value).startswith("-")
    else:
        is_variable = isinstance(node.left, nodes.Name) or any(
            isinstance(part, code.Read) for part in code.walk(base.code)
        )
        may_be_negative = not is_variable and not isinstance(node.left, nodes.Pow)
    if may_be_negative and not isinstance(exponent.code, Const):
        hint = "Jinja gets its sign wrong; {% set %} the base first"
        raise unsupported("a power of a negative constant", base.place, hint)


def _arguments(
    node: nodes.Filter | nodes.Test | nodes.Call, scope: Scope, *leading: Value
) -> tuple[list[Value], dict[str, Value]]:
    if spread := node.dyn_args or node.dyn_kwargs:
        raise unsupported("* or **", scope.place(spread), "pass each argument")
    effects = len(scope.effects)
    arguments = [*leading, *(lower(argument, scope) for argument in node.args)]
    keywords = {str(pair.key): lower(pair.value, scope) for pair in node.kwargs}
    if len(keywords) < len(node.kwargs):
        message = "an argument is given twice"
        raise SpecError("bad-call", message, scope.place(node), "remove one")
    # A filter's argument may be worked out for each item, or only if it is needed.
    if isinstance(node, nodes.Filter) and len(scope.effects) > effects:
        raise misplaced_effect(scope.place(node))
    sound(*arguments, *keywords.values())
    return arguments, keywords


def _collection(
    node: nodes.List | nodes.Tuple | nodes.Dict, scope: Scope, place: Place
) -> Value:
    if not isinstance(node, nodes.Dict):
        items = [storable(item) for item in _all(node.items, scope)]
        codes, types = tuple(i.code for i in items), [
            i.type.without_choices for i in items
        ]
        if isinstance(node, nodes.Tuple):
            return Value(code.TupleOf(codes), tuple_of(*types), place)
        return Value(code.ListOf(codes), list_of(join_all(types)), place)
    keys = _all([pair.key for pair in node.items], scope)
    values = [storable(v) for v in _all([pair.value for pair in node.items], scope)]
    codes = tuple(expect(key, "text", "integer", "boolean") for key in keys)
    type_ = Type(
        "mapping",
        members=(
            join_all(Type(key.type.kind) for key in keys),
            join_all(value.type.without_choices for value in values),
        ),
        names=tuple(
            k.value for k in codes if isinstance(k, Const) and isinstance(k.value, str)
        ),
    )
    pairs = tuple(zip(codes, (value.code for value in values), strict=True))
    return Value(code.MappingOf(pairs), type_, place)


def _is_slots(node: nodes.Node, scope: Scope) -> bool:
    return (
        isinstance(node, nodes.Name)
        and node.name == "slots"
        and scope.globals.slots is not None
        and scope.find("slots") is None
        and scope.sees_arguments
    )


def _slot(name: str, scope: Scope, place: Place) -> Value:
    spelled = underscored(name or "_")
    scope.globals.slots_read.add(spelled)
    variable = (scope.globals.slots or {}).get(spelled)
    references.use(variable, place, TEXT)
    return scope.read_variable(variable, place) if variable else constant("", place)


def _module(node: nodes.Node, scope: Scope) -> Imported | None:
    binding = scope.find(node.name) if isinstance(node, nodes.Name) else None
    if not isinstance(binding, Imported):
        return None
    references.use(binding, scope.place(node))
    return binding


def _attribute(owner: nodes.Node, name: str, scope: Scope, place: Place) -> Value:
    if _is_slots(owner, scope):
        return _slot(name, scope, place)
    if module := _module(owner, scope):
        variable = module.exported(name, place)
        if not isinstance(variable, Variable):
            hint = f"call it, as in .{name}()"
            raise SpecError("type-mismatch", f"'{name}' is a macro", place, hint)
        return scope.pass_on(variable, module.frame, place)
    counter = scope.find(owner.name) if isinstance(owner, nodes.Name) else None
    if not isinstance(counter, Counter):
        return members.attribute(_all([owner], scope)[0], name, place)
    index = Value(code.Read(counter.variable), INTEGER, place)
    if name == "first":
        test = code.Compare(index.code, (("==", Const(counter.start)),))
        return index.becomes(test, BOOLEAN)
    if name == "index0" and counter.start:
        return operators.arithmetic("-", index, constant(1, place))
    return index


def _item(node: nodes.Getitem, scope: Scope, place: Place) -> Value:
    key = node.arg
    if isinstance(key, nodes.Const) and _is_slots(node.node, scope):
        return _slot(str(key.value), scope, scope.source.at(key.lineno))
    if not isinstance(key, nodes.Slice):
        return members.item(*_all([node.node, key], scope))
    owner = lower(node.node, scope)
    start, stop, step = (
        lower(b, scope) if b else None for b in (key.start, key.stop, key.step)
    )
    sound(owner, *filter(None, (start, stop, step)))
    return members.sliced(owner, start, stop, step)


def _call(node: nodes.Call, scope: Scope, place: Place) -> Value:
    callee = node.node
    if isinstance(callee, nodes.Getattr):
        place = scope.source.word_after(callee.lineno)
        if module := _module(callee.node, scope):
            if isinstance(macro := module.exported(callee.attr, place), Macro):
                return call_macro(macro, scope, place, *_arguments(node, scope))
            raise unsupported("calling this value", place, "leave out the brackets")
        (owner, *arguments), keywords = _arguments(
            node, scope, lower(callee.node, scope)
        )
        return call_method(owner, callee.attr, place, arguments, keywords)
    if isinstance(callee, nodes.Name):
        place, binding = scope.place(callee), scope.find(callee.name)
        if isinstance(binding, Macro):
            references.use(binding, place)
            return call_macro(binding, scope, place, *_arguments(node, scope))
        if binding is None and callee.name == "range":
            arguments, keywords = _arguments(node, scope)
            return functions.call_range(place, arguments, keywords)
        if binding is None and callee.name == "file":
            content = functions.call_file(scope, place, *_arguments(node, scope))
            scope.count_text(scope.files[-1], node)
            return content
        if binding is None:
            raise functions.unknown_function(callee.name, scope, place)
        sound(lower(callee, scope))
        if callee.name == "file":
            hint = "the argument or variable 'file' hides the function; rename it"
            raise unsupported("calling this value", place, hint)
    raise unsupported("calling this value", place, "call a macro, a method or range")


def _conditional(node: nodes.CondExpr, scope: Scope, place: Place) -> Value:
    test = lower(node.test, scope, test=True)
    with scope.assuming(test.given(True)):
        then = lower(node.expr1, scope)
    with scope.assuming(test.given(False)):
        otherwise = Value(Const(None), UNDEFINED, place)
        if node.expr2:
            otherwise = lower(node.expr2, scope)
    if test.truth is not None:
        return then if test.truth else otherwise
    sound(test, then, otherwise)
    branches = Branch(test.place, "inline if"), Branch(test.place, "inline else")
    either = code.Either(test.code, then.code, otherwise.code, branches)
    return Value(either, join(storable(then).type, storable(otherwise).type), place)


def _logic(node: nodes.And | nodes.Or, scope: Scope, test: bool) -> Value:
    left = as_test(lower(node.left, scope, test=test))
    if isinstance(node.left, nodes.Const):  # as in `x == ("a" or "b")`
        scope.note_test(node.left, left)
    with scope.assuming(left.given(isinstance(node, nodes.And))):
        right = lower(node.right, scope, test=test)
    return combined(node.operator, left, right, test)
