"""Lowers Jinja's statement nodes."""

from collections.abc import Iterable, Sequence

from jinja2 import nodes

from promptc.ir import code
from promptc.ir.code import Assign, Capture, Const, Read, Statement, Variable, Write
from promptc.ir.types import TEXT
from promptc.template.assignments import assign, declare, note_targets, unpack
from promptc.template.branches import lower_if
from promptc.template.effects import are_kept, misplaced_effect
from promptc.template.expressions import lower
from promptc.template.imports import lower_import
from promptc.template.includes import lower_include
from promptc.template.loops import lower_for
from promptc.template.macros import define_macro
from promptc.template.scope import FAILURES, Frame, Scope
from promptc.template.values import (
    Value,
    as_text,
    concat,
    expect,
    sound,
    unsupported,
)

_INSTEAD = {
    "Extends": ("extends", "share text with {% include %}"),
    "Block": ("block", "share text with {% include %}"),
    "CallBlock": ("call", "capture the text with {% set %} and pass it to the macro"),
    "Scope": ("autoescape", "remove it, and put '| e' after each value to escape"),
}


def lower_block(body: Sequence[nodes.Node], scope: Scope) -> list[Statement]:
    statements: list[Statement] = []
    for node in body:
        statements += _lower_or_give_up(node, scope)
    return merged(statements)


def _lower_or_give_up(node: nodes.Node, scope: Scope) -> list[Statement]:
    errors, effects = scope.report.error_count, len(scope.effects)
    try:
        statements = _lower(node, scope)
        written = scope.effects[effects:]
        is_whole = scope.report.error_count == errors
        if written and is_whole and not are_kept(written, statements):
            raise misplaced_effect(scope.place(node))
        return statements
    except FAILURES as failure:
        scope.give_up(failure, scope.place(node))
        return []


def merged(statements: Iterable[Statement]) -> list[Statement]:
    """The statements, with each run of writes as one."""
    result: list[Statement] = []
    run = []
    for statement in [*statements, None]:
        if isinstance(statement, Write):
            run.append(statement.text)
            continue
        if (text := concat(run)) != Const(""):
            result.append(Write(text))
        run.clear()
        if statement:
            result.append(statement)
    return result


def _lower(node: nodes.Node, scope: Scope) -> list[Statement]:
    match node:
        case nodes.TemplateData(data=text):
            scope.count_text(text, node)
            return [Write(Const(text))]
        case nodes.Expr() if scope.source.is_uri and not scope.source.is_one_expression:
            return [Write(_in_uri(node, scope))]
        case nodes.Expr():
            sound(value := lower(node, scope))
            return [Write(as_text(value))]
        case nodes.Output():  # from {% print %}
            return lower_block(node.nodes, scope)
        case nodes.If():
            return lower_if(node, scope)
        case nodes.For():
            return lower_for(node, scope)
        case nodes.Assign(target=target, node=source):
            return [_set(target, lower(source, scope), scope)]
        case nodes.AssignBlock():
            return _set_block(node, scope)
        case nodes.FilterBlock():
            statements, value = _captured(node, "block", scope)
            sound(value)
            expect(value, "text", "markup")
            return [*statements, Write(as_text(value))]
        case nodes.With():
            return _with(node, scope)
        case nodes.Include():
            return lower_include(node, scope)
        case nodes.Import() | nodes.FromImport():
            return lower_import(node, scope)
        case nodes.Macro():
            define_macro(node, scope)
            return []
    tag, hint = _INSTEAD.get(type(node).__name__, ("this tag", "remove it"))
    raise unsupported(f"'{tag}'", scope.place(node), hint)


def _in_uri(node: nodes.Expr, scope: Scope) -> code.Expression:
    """Only what the author wrote out stays literal: a value is encoded, known or not."""
    if isinstance(node, nodes.Concat):
        return concat(_in_uri(part, scope) for part in node.nodes)
    sound(value := lower(node, scope))
    text = as_text(value)
    looks_written = isinstance(text, Const | code.Concat)
    if looks_written and not isinstance(node, nodes.Const):
        return code.Printed(text)
    return text


def _set(target: nodes.Node, value: Value, scope: Scope) -> Assign:
    place = scope.place(target)
    names = unpack(target, value, scope)
    variables = tuple(assign(*pair, scope, place) for pair in names)
    note_targets(target, scope)
    return Assign(variables, value.code)


def _captured(
    node: nodes.AssignBlock | nodes.FilterBlock, name: str, scope: Scope
) -> tuple[list[Statement], Value]:
    """What must run first, and the block's text after its filters."""
    place = scope.place(node)
    with scope.entering(Frame("block", scope.frame), node):
        body = lower_block(node.body, scope)
        match body:
            case []:
                value = Value(Const(""), TEXT, place)
            case [*steps, Write(text)] if all(isinstance(s, Assign) for s in steps):
                body, value = steps, Value(text, TEXT, place)
            case _:
                variable = Variable(name, TEXT, assignments=1)
                body, value = [Capture(variable, tuple(body))], Value(
                    Read(variable), TEXT, place
                )
        if node.filter:
            value = lower(node.filter, scope, value)
    return body, value


def _set_block(node: nodes.AssignBlock, scope: Scope) -> list[Statement]:
    name = node.target.name if isinstance(node.target, nodes.Name) else "block"
    statements, value = _captured(node, "block" if node.filter else name, scope)
    is_new = name not in scope.frame.names and scope.find(name) is None
    match statements, value.code:
        case [Capture(variable)], Read() if (
            is_new and not node.filter and name != "loop"
        ):
            if isinstance(node.target, nodes.Name):
                scope.frame.names[name] = variable
                note_targets(node.target, scope)
                return statements
    return [*statements, _set(node.target, value, scope)]


def _with(node: nodes.With, scope: Scope) -> list[Statement]:
    values = [lower(value, scope) for value in node.values]
    statements: list[Statement] = []
    with scope.entering(Frame("block", scope.frame), node):
        for target, value in zip(node.targets, values, strict=True):
            names = unpack(target, value, scope)
            variables = tuple(declare(name, type_, scope) for name, type_ in names)
            note_targets(target, scope)
            statements.append(Assign(variables, value.code))
        return statements + lower_block(node.body, scope)
