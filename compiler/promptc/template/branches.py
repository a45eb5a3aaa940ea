"""`if` statements."""

from collections.abc import Sequence
from contextlib import ExitStack

from jinja2 import nodes

from promptc.ir import code
from promptc.ir.code import Arm, Assign, Branch, Const, If, Statement, Variable
from promptc.ir.types import NEVER, UNDEFINED
from promptc.template.assignments import always_assigns, names_set_in
from promptc.template.expressions import lower
from promptc.template.scope import Scope, TooLarge
from promptc.template.typerules import join, join_all
from promptc.template.values import Facts, Value

MAX_ARMS = 200


def lower_if(node: nodes.If, scope: Scope) -> list[Statement]:
    if len(node.elif_) >= MAX_ARMS:
        raise TooLarge(f"this if has more than {MAX_ARMS} arms", scope.place(node))
    initial = _declare_ahead(node, scope)
    scope.frame.open_ifs += 1
    try:
        with scope.nested(node):
            statements = _lower_arms(node, scope)
    finally:
        scope.frame.open_ifs -= 1
    needed = []
    for variable, value in initial.items():
        if variable.is_read or not always_assigns(statements, variable):
            variable.type = join(variable.type, value.type)
            variable.assignments += 1
            needed.append(Assign((variable,), value.code))
    return [*needed, *statements]


def _declare_ahead(node: nodes.If, scope: Scope) -> dict[Variable, Value]:
    """A variable for each name that an arm sets, with its value if no arm does."""
    initial = {}
    place = scope.place(node)
    for name in names_set_in([node]) if not scope.frame.open_ifs else ():
        own = scope.frame.names.get(name)
        if isinstance(own, Variable) and (own.assignments or own in initial):
            continue
        value = Value(Const(None), UNDEFINED, place)
        if own is None and isinstance(scope.find(name), Variable):
            value = scope.read(name, place)
        variable = scope.frame.names[name] = Variable(name, NEVER)
        scope.facts[variable] = value.type
        initial[variable] = value
    return initial


def _lower_arms(node: nodes.If, scope: Scope) -> list[Statement]:
    arms: list[Arm] = []
    endings: list[Facts] = []
    is_open = True  # whether no earlier test is known to hold

    def lower_arm(
        test: Value | None, body: Sequence[nodes.Node], branch: Branch
    ) -> None:
        is_live = is_open and (test is None or test.truth is not False)
        with scope.assuming(test.if_true if test else {}, is_live):
            statements = tuple(scope.lower_block(body, scope))
            if is_live:
                is_certain = test is None or test.truth
                arms.append(
                    Arm(
                        None if not test or is_certain else test.code,
                        statements,
                        branch,
                    )
                )
                endings.append(scope.facts)

    with ExitStack() as earlier_tests:
        for part in [node, *node.elif_]:
            test = lower(part.test, scope, test=True)
            lower_arm(
                test, part.body, Branch(test.place, "if" if part is node else "elif")
            )
            is_open = is_open and not test.truth
            earlier_tests.enter_context(scope.assuming(test.if_false, is_open))
        lower_arm(None, node.else_, Branch(scope.place(node), "else"))
    for variable in {variable for ending in endings for variable in ending}:
        before = scope.type_of(variable)
        scope.facts[variable] = join_all(e.get(variable, before) for e in endings)
    return list(arms[0].body) if len(arms) == 1 else [If(tuple(arms))]


def only_if(test: code.Expression, body: Sequence[Statement], branch: Branch) -> If:
    return If((Arm(test, tuple(body), branch), Arm(None, ())))
