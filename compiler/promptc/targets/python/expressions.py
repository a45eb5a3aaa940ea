"""Expressions as Python source."""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from promptc.ir import code
from promptc.ir.code import Const, Expression
from promptc.targets.python import literals
from promptc.targets.python.filters import filter_name
from promptc.targets.python.layout import Unbreakable
from promptc.targets.python.locals import Locals
from promptc.targets.python.operations import SPELLINGS, Member, is_generic

# Python's precedence, loosest first.
LAMBDA, EITHER, OR, AND, NOT, COMPARE, SUM, PRODUCT, SIGN, ATOM = range(10)
_BINARY = {"or": OR, "and": AND, "+": SUM, "-": SUM}

# Python 3.11 allows none of these in the braces of an f-string.
_UNFIT_FOR_BRACES = re.compile(r"""[\\"#]|^\{""")
_PLAIN_BOUND = re.compile(r"-?\w*")
_MAX_ADDITIONS = 12
_LONG_TEXT = 60

# Parts of a text, each with its field in an f-string. Prose has an empty one.
_Run = list[tuple[Expression, str | None]]


class ExpressionWriter:
    def __init__(
        self,
        names: Locals,
        macro: Callable[[code.Function], str],
        probe: Callable[[code.Branch], str] | None,
    ) -> None:
        """`macro` names a function. `probe` gives code that notes a branch as taken."""
        self._names, self._module = names, names.module
        self._macro, self._coverage_probe = macro, probe
        self._in_braces = False
        self.variables_read: set[code.Variable] = set()

    def write(self, node: Expression, tightest: int = LAMBDA) -> str:
        """The source, in brackets if it binds more loosely than `tightest`."""
        text, binding = self._write(node)
        return f"({text})" if binding < tightest else text

    def text(self, node: Expression) -> str:
        """Like `write`, but long text with line breaks is written as lines."""
        return self.block(node) if is_long_text(node) else self.write(node)

    def block(self, node: Expression) -> str:
        """Like `write`, but text is written as lines between triple quotes."""
        match _parts(node):
            case [Const(str())] | [_, _, *_] as parts:
                return self._concat(parts, as_lines=True)[0]
        return self.write(node)

    def pieces(self, node: Expression) -> list[Expression]:
        """A text cut wherever a part cannot stand in an f-string."""
        if len(parts := _parts(node)) == 1:
            return parts
        runs = [tuple(part for part, _ in run) for run in self._runs(parts)]
        return [code.Concat(run) if len(run) > 1 else run[0] for run in runs]

    def _list(self, nodes: Sequence[Expression]) -> str:
        return ", ".join(self.write(node) for node in nodes)

    def _write(self, node: Expression) -> tuple[str, int]:
        match node:
            case Const(str(text)):
                return literals.string(text, "'" if self._in_braces else None), ATOM
            case Const(value):
                text = str(self._module.value(value))
                return text, SIGN if text[0] == "-" else ATOM
            case code.Read(variable):
                self.variables_read.add(variable)
                return self._names.name_of(variable), ATOM
            case code.Printed(value):
                return f"str({self.write(value)})", ATOM
            case code.Concat():
                return self._concat(_parts(node), as_lines=False)
            case code.Apply():
                return self._apply(node), ATOM
            case code.Call(function, arguments):
                return self._call(self._macro(function), arguments, ()), ATOM
            case code.FilterCall(own, arguments, options):
                name = filter_name(own, self._module)
                return self._call(name, arguments, options), ATOM
            case code.Index(owner, key):
                return f"{self.write(owner, ATOM)}[{self.write(key)}]", ATOM
            case code.Slice(owner, bounds):
                return f"{self.write(owner, ATOM)}[{self._bounds(bounds)}]", ATOM
            case code.ListOf(items):
                return f"[{self._list(items)}]", ATOM
            case code.TupleOf(items):
                return f"({self._list(items)}{',' * (len(items) == 1)})", ATOM
            case code.MappingOf(pairs):
                entries = [f"{self.write(k)}: {self.write(v)}" for k, v in pairs]
                return f"{{{', '.join(entries)}}}", ATOM
            case code.Unary("not", operand):
                return f"not {self.write(operand, NOT)}", NOT
            case code.Unary("missing", operand):
                return f"{self.write(operand, SUM)} is None", COMPARE
            case code.Unary("present", operand):
                return f"{self.write(operand, SUM)} is not None", COMPARE
            case code.Unary("spread", operand):
                return f"*{self.write(operand, ATOM)}", SIGN
            case code.Unary(operator, operand):
                return f"{operator}{self.write(operand, ATOM)}", SIGN
            case code.Binary(operator, left, right, is_test):
                level = _BINARY.get(operator, PRODUCT)
                first, second = self.write(left, level), self.write(right, level + 1)
                if is_test and _has_inferred_type(right):
                    second = f"bool({second})"  # or mypy expects the left side's type
                return f"{first} {operator} {second}", level
            case code.Compare(left, links):
                self._module.tests_equality |= any(op[0] not in "<>" for op, _ in links)
                rest = [f"{op} {self.write(right, SUM)}" for op, right in links]
                return " ".join([self.write(left, SUM), *rest]), COMPARE
            case code.Either():
                return self._either(node), EITHER
            case code.Each(lazy=lazy):
                return (
                    f"({self._each(node)})" if lazy else f"[{self._each(node)}]"
                ), ATOM
            case code.KeyFunction(parameter, body):
                with self._names.temporary_names([parameter]) as (name,):
                    return f"lambda {name}: {self.write(body)}", LAMBDA

    def _bounds(self, bounds: Sequence[Expression | None]) -> str:
        texts = [self.write(bound, OR) if bound else "" for bound in bounds]
        texts = texts if texts[2] else texts[:2]
        if all(map(_PLAIN_BOUND.fullmatch, texts)):
            return ":".join(texts)
        # Around anything longer, black spaces the colon as an operator.
        return " : ".join(texts).replace(":  :", "::", not texts[1]).strip()

    def _apply(self, node: code.Apply) -> str:
        spelling = SPELLINGS[node.operation]
        if not isinstance(spelling, Member):
            function = self._module.use(spelling.module, spelling.name)
            fixed = [(name, Const(value)) for name, value in spelling.fixed]
            return self._call(function, node.arguments, [*node.options, *fixed])
        owner, *arguments = node.arguments
        member = f"{self.write(owner, ATOM)}.{spelling.name}"
        return (
            self._call(member, arguments, node.options)
            if spelling.is_called
            else member
        )

    def _call(
        self,
        function: str,
        values: Sequence[Expression],
        options: Sequence[tuple[str, Expression]],
    ) -> str:
        match values, options:
            case [code.Each(lazy=True) as items], []:
                return f"{function}({self._each(items)})"
        arguments = [self.write(value) for value in values]
        if all(name.isascii() and _is_parameter_name(name) for name, _ in options):
            arguments += [f"{name}={self.write(value)}" for name, value in options]
        else:
            pairs = tuple((Const(name), value) for name, value in options)
            arguments.append(f"**{self.write(code.MappingOf(pairs))}")
        return f"{function}({', '.join(arguments)})"

    def _either(self, node: code.Either) -> str:
        then, otherwise = self.write(node.then, OR), self.write(node.otherwise, EITHER)
        if node.branches and self._coverage_probe:
            taken, skipped = map(self._coverage_probe, node.branches)
            then, otherwise = f"({taken} or {then})", f"({skipped} or ({otherwise}))"
        return f"{then} if {self.write(node.test, OR)} else {otherwise}"

    def _each(self, node: code.Each) -> str:
        items = self.write(node.items, OR)
        with self._names.temporary_names(node.targets) as names:
            text = f"{self.write(node.element)} for {', '.join(names)} in {items}"
            return f"{text} if {self.write(node.test, OR)}" if node.test else text

    @contextmanager
    def _braces(self) -> Iterator[None]:
        self._in_braces = True
        yield
        self._in_braces = False

    def _f_string_field(self, part: Expression) -> str | None:
        """The part as it stands in an f-string, if it can."""
        if self._in_braces:
            return None
        with self._braces():
            text = self.write(part.value if isinstance(part, code.Printed) else part)
        if isinstance(part, code.Printed) and part.may_be_float:
            text += "!s"  # the same text, without the slow way through `__format__`
        return None if _UNFIT_FOR_BRACES.search(text) else f"{{{text}}}"

    def _runs(self, parts: Sequence[Expression]) -> Iterator[_Run]:
        """The parts that can share one string, and each other part by itself."""
        pairs = [
            (p, "" if isinstance(p, Const) else self._f_string_field(p)) for p in parts
        ]
        for can_share, group in groupby(pairs, key=lambda pair: pair[1] is not None):
            run = list(group)
            yield from [run] if can_share else ([pair] for pair in run)

    def _concat(self, parts: Sequence[Expression], as_lines: bool) -> tuple[str, int]:
        """One f-string, with `+` around any part that cannot stand in it."""
        pieces: list[str] = []
        for run in self._runs(parts):
            if len(run) > 1 or isinstance(run[0][0], Const):
                pieces.append(Unbreakable(self._literal(run, as_lines)))
            else:
                pieces.append(self.write(run[0][0], PRODUCT))
        if len(pieces) > _MAX_ADDITIONS:
            return f"{self.write(Const(''))}.join([{', '.join(pieces)}])", ATOM
        return (" + ".join(pieces), SUM) if len(pieces) > 1 else (pieces[0], ATOM)

    def _literal(self, run: _Run, as_lines: bool) -> str:
        texts = [str(p.value) if isinstance(p, Const) else "" for p, _ in run]
        fields = [braces or "" for _, braces in run]
        prefix = "f" if any(fields) else ""
        if prefix:
            texts = [text.replace("{", "{{").replace("}", "}}") for text in texts]

        def filled(escape: Callable[[str], str]) -> str:
            return "".join(escape(text) + field for text, field in zip(texts, fields))

        if as_lines:
            return f'{prefix}"""\\\n{filled(literals.in_block)}"""'
        prose, has_apostrophe = "".join(texts), "'" in "".join(fields)
        if has_apostrophe and '"' in prose:
            return f'{prefix}"""{filled(literals.in_triple_quotes)}"""'
        quote = '"' if has_apostrophe else literals.best_quote(prose)
        quote = "'" if self._in_braces else quote
        return f"{prefix}{quote}{filled(lambda t: literals.in_quotes(t, quote))}{quote}"


def _has_inferred_type(node: Expression) -> bool:
    """Whether mypy takes its type from the code around it."""
    if isinstance(node, code.Apply):
        return is_generic(node.operation)
    return isinstance(node, code.Each)


def may_be_literal(node: Expression) -> bool:
    """Whether it passes a value on, which mypy may know to be one of a few."""
    passes_on = isinstance(node, code.Read | code.Index | code.Either)
    is_choice = isinstance(node, code.Binary) and node.operator in ("and", "or")
    return passes_on or is_choice or _has_inferred_type(node)


def _is_parameter_name(name: str) -> bool:
    return not keyword.iskeyword(name) and name != "__debug__"


def _parts(text: Expression) -> list[Expression]:
    """The parts of a concatenation, or else the text alone."""
    parts: list[Expression] = [*text.parts] if isinstance(text, code.Concat) else [text]
    for index, part in enumerate(parts):
        match part:
            # As from `file(...) | trim`, which then reads as the prose that it is.
            case code.Apply("text.strip", [Const(str(prose))], []):
                parts[index] = Const(prose.strip())
    return parts


def is_long_text(node: Expression) -> bool:
    parts = _parts(node)
    text = "".join(
        str(p.value) if isinstance(p, Const) else "{some_expression}" for p in parts
    )
    return "\n" in text.strip("\n") and (len(text) > _LONG_TEXT or text.count("\n") > 3)
