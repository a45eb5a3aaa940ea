"""Valid keys and tests that cannot do what they were written for."""

import math
import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from jinja2 import nodes

from promptc.base.diagnostics import Place, Report, replacement
from promptc.check.names import variable_name
from promptc.check.placeholders import may_be_imported
from promptc.ir import code
from promptc.ir.code import Binary, Compare, Const
from promptc.ir.server import Argument, Prompt
from promptc.spec.parsing import is_markdown
from promptc.spec.positions import double_quoted, walk
from promptc.template.scope import Tested

_YES = {"no": "yes", "false": "true", "off": "on", "n": "y", "0": "1"}
_YES_OR_NO = {*_YES, *_YES.values()}
_COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt}
_COMPARISONS |= {"<=": operator.le, ">": operator.gt, ">=": operator.ge}
# This spares most files the walk through all their values.
_MAY_MISQUOTE = re.compile("[“”„‘]|not_contains")
_CURLY = re.compile('[“”„]([^“”„]*)[“”"]|‘([^‘]*)’')


def check_slips(
    prompt: Prompt,
    data: Mapping[str, Any],
    tested: Sequence[Tested],
    context: Sequence[Argument],
    report: Report,
) -> None:
    """`data` has the prompt's keys as they were written."""
    _check_own_body(prompt, report)
    if is_markdown(prompt.source) and _MAY_MISQUOTE.search(prompt.place.source.text):
        _check_quotes(data, prompt.place, report)
    # An import keeps the logic of its source. A client's files have none.
    if tested and ("written_for" in data or not may_be_imported(prompt.place)):
        declared = dict([*_named(prompt.arguments), *_named(context, "context.")])
        for each in tested:
            if found := _literal(each) or _pair(each) or _bare(each, prompt, declared):
                report.warn("suspicious", found[0], each.value.place, found[1])


def _check_own_body(prompt: Prompt, report: Report) -> None:
    bodies = [variant.body or prompt.body for variant in prompt.variants]
    bodies += [condition.body for condition in prompt.conditions]
    is_served = any(body.digest == prompt.body.digest for body in bodies)
    if prompt.variants and prompt.body.messages and not is_served:
        control = f'{{ name{prompt.place.equals}"control" }}'
        report.warn(
            "unreachable",
            "the prompt's own text is never served, as each variant has another",
            prompt.place.at("variants", 0, "name"),
            f"add the variant {control}, which uses it, or remove that text",
        )


def _check_quotes(data: Mapping[str, Any], prompt: Place, report: Report) -> None:
    """Texts without quotes in YAML, which takes curly quotes and commas for text."""
    for keys, value in walk(data):
        if not isinstance(value, str) or keys[-1] in ("template", "text"):
            continue
        if _CURLY.fullmatch(value):
            problem = "these curly quotes are part of the value"
            meant = double_quoted(value[1:-1])
        elif keys[-1] == "not_contains" and "," in value:
            problem = "this is one phrase, so each part of it alone passes"
            items = filter(None, map(str.strip, value.split(",")))
            meant = f"[{', '.join(map(double_quoted, items))}]"
        else:
            continue
        place = prompt.at(*keys).written
        if place.source.text[slice(*place.offsets)] == value:
            hint = f"write {meant}; to keep it as it is, put it in 'single quotes'"
            keep = replacement(place, double_quoted(value), "Keep it as it is")
            fixes = replacement(place, meant), keep
            report.warn("suspicious", problem, place, hint, *fixes)


def _named(
    arguments: Iterable[Argument], owner: str = ""
) -> Iterator[tuple[str, Argument]]:
    for argument in arguments:
        name = owner + variable_name(argument.name)
        yield from ((name, argument), *_named(argument.fields, f"{name}."))


def _literal(tested: Tested) -> tuple[str, str] | None:
    """As in `tone == "dry" or "warm"`. `true`, `false` and `0` are switches."""
    node = tested.node
    if not isinstance(node, nodes.Const) or not node.value or node.value is True:
        return None
    hint = "compare something with it, as in x == 'a' or x == 'b'; a name has no quotes"
    return f"{tested.value.subject} by itself is always true", hint


def _pair(tested: Tested) -> tuple[str, str] | None:
    """As in `tone != "dry" or tone != "warm"`, which one outcome fits for any value."""
    match tested.value.code:
        case Binary(
            "and" | "or" as word,
            Compare(left, [(first, Const(str() | int() | float() as a))]),
            Compare(right, [(second, Const(str() | int() | float() as b))]),
        ) if (
            left == right and {first, second} <= _COMPARISONS.keys()
        ):
            # The two, and a value on each side of them.
            samples: list[Any] = [a, b]
            if isinstance(a, str) or isinstance(b, str):
                samples += ["", f"{a}\0", f"{b}\0"]
            else:
                samples += [-math.inf, (Fraction(a) + Fraction(b)) / 2, math.inf]
            join, other = (all, "or") if word == "and" else (any, "and")
            outcomes = {
                join([_COMPARISONS[first](s, a), _COMPARISONS[second](s, b)])
                for s in samples
            }
            if outcomes == {word == "or"}:
                outcome = "always" if word == "or" else "never"
                hint = f"for '{word}', did you mean '{other}'?"
                return f"this test is {outcome} true", hint
    return None


def _bare(
    tested: Tested, prompt: Prompt, declared: Mapping[str, Argument]
) -> tuple[str, str] | None:
    """A test of a value by itself, which only asks whether it is empty."""
    value = tested.value
    argument = declared.get(value.name or "")
    given = map(code.Read, filter(None, (*prompt.variables, prompt.context)))
    if not argument or not any(read in code.walk(value.code) for read in given):
        return None
    known = argument.choices or [argument.default]
    if argument.type == "string" and all(str(k).lower() in _YES_OR_NO for k in known):
        own_words = (str(k) for k in known if str(k).lower() not in _YES)
        yes = next(own_words, _YES.get(str(known[0]).lower()))
        hint = f'give it type{argument.place.equals}"boolean"'
        if argument.choices:
            hint += " and no choices"
        hint += f", or write {value.name} == {yes!r}"
        if argument.value_type.optional:
            hint += f"; for its presence, {value.name} is defined"
        problem = "is text, so it is true also when it says no or false"
        return f"{value.subject} {problem}", hint
    # A text that others use too may be meant for those who can leave it out.
    if all(argument.choices or [0]) and not (
        value.type.optional or argument.value_type.optional or tested.is_shared
    ):
        hint = f"compare it, as in {value.name} == {known[0]!r}"
        problem = "always has one of its choices, so it is always true"
        return f"{value.subject} {problem}", hint
    return None
