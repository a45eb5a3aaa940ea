"""Writes the body of one Python function from a template's statements.

A template becomes a run of `text += ...`, inside the `if` and `for` of its own tags. That
much is direct. The hard part is that the result must pass `mypy --strict` and still read
as if written by hand, although Jinja's variables may change their type and leave their
scope, and Python's may do neither. So `Locals` gives each variable a Python name of its
own, and hands that name on only to a later variable of exactly the same type. A variable
is annotated only where mypy would infer too narrow a type from its first value. The
first write assigns and the later ones append, which `is_empty` tracks through branches,
so that `text = ""` appears only where some path needs it. Each loop that writes also
checks the length of the text, so a runaway one stops before it fills the memory.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from promptc.ir import code
from promptc.ir.code import Branch, Statement, Variable
from promptc.ir.types import Type
from promptc.targets.python.declarations import annotation
from promptc.targets.python.expressions import ExpressionWriter, may_be_literal
from promptc.targets.python.layout import (
    Code,
    Group,
    Lines,
    fits,
    indented,
    lay_out,
    prefixed,
)
from promptc.targets.python.locals import Locals
from promptc.targets.python.module import Module


def _is_inferable(type_: Type) -> bool:
    """Whether mypy finds the type from a first value alone."""
    return type_.kind not in ("never", "mixed") and all(
        map(_is_inferable, type_.members)
    )


def _ending_in(start: str, value: str) -> Code:
    # After an annotation, black puts a long text in brackets.
    return start + value if ":" in start else prefixed(start, value)


class FunctionWriter(Locals):
    def __init__(
        self,
        module: Module,
        parameters: Mapping[Variable, str],
        prompt: str | None = None,
        trace: tuple[str, dict[Branch, int]] | None = None,
    ) -> None:
        """`prompt` names the `Prompt`, if there is one. `trace` numbers its branches."""
        super().__init__(module, parameters)
        self._prompt, self._trace = prompt, trace
        self.branches = trace and trace[1]
        self.expressions = ExpressionWriter(
            self, self.macro, self._coverage_probe if trace else None
        )
        self._read: set[Variable] = set()
        self._assigned: set[str] = set()
        self._text: str | None = None
        self._lines: Lines = []
        self._depth = 1

    def add(self, line: Code) -> None:
        self._lines += indented(lay_out(line, self._depth), self._depth)

    def _add_text(self, start: str, text: code.Expression) -> None:
        """A statement that ends in the text, as a block if a line cannot hold it."""
        source = self.expressions.text(text)
        if "\n" not in source and not fits(start + source, self._depth):
            source = self.expressions.block(text)
        self.add(_ending_in(start, source))

    @contextmanager
    def block(self, head: str, branch: Branch | None = None) -> Iterator[None]:
        """An indented block. An `else` with nothing in it is left out."""
        self.add(f"{head}:")
        start = len(self._lines)
        self._depth += 1
        self.record_branch(branch)
        yield
        if len(self._lines) == start and head == "else":
            self._lines.pop()
        elif len(self._lines) == start:
            self.add("pass")
        self._depth -= 1

    def _coverage_probe(self, branch: Branch) -> str:
        assert self._trace
        prompt, numbers = self._trace
        number = numbers.setdefault(branch, len(numbers))
        return f"{self.module.from_catalog('REACHED')}.append(({prompt!r}, {number}))"

    def record_branch(self, branch: Branch | None) -> None:
        if branch and self._trace:
            self.add(self._coverage_probe(branch))

    def finish(self, signature: Code, summary: Iterable[str] = ()) -> Lines:
        return [*lay_out(signature, 0), *indented(summary), *self._lines]

    def macro(self, function: code.Function) -> str:
        """The name of a module-level function. Calls that need the same code share it."""
        module = self.module
        writer = FunctionWriter(module, {}, self._prompt, self._trace)
        parameters = [
            prefixed(f"{writer.bind(parameter)}: ", annotation(parameter.type, module))
            for parameter in function.parameters
        ]
        match function.body:
            case [code.Write(text)] if len(writer.expressions.pieces(text)) == 1:
                writer._add_text("return ", text)
            case body:
                writer.add(f"return {writer.render(body, inline=False)}")
        key = (function.name, *map(str, parameters), *writer._lines)
        if key not in module.macros:
            name = module.macros[key] = module.new_global(f"_{function.name}")
            signature = Group(f"def {name}(", parameters, ") -> str:")
            module.macro_definitions.append(writer.finish(signature))
        return module.macros[key]

    def render(self, body: Sequence[Statement], *, inline: bool) -> str:
        """Write a template's statements, and give an expression for its text."""
        match body:
            case []:
                return '""'
            case [code.Write(text)] if inline:
                return self.expressions.text(text)
        self._read |= {
            n.variable for n in code.walk(tuple(body)) if isinstance(n, code.Read)
        }
        self._text = self._text or self.new_name("text")
        with self.scope():
            self._statements(body, self._text, is_empty=True)
        return self._text

    def _statements(
        self, body: Sequence[Statement], target: str, is_empty: bool = False
    ) -> None:
        """With `is_empty`, the target has yet to be assigned."""
        for step in body:
            if isinstance(step, code.Write):
                for piece in self.expressions.pieces(step.text):
                    operator = "=" if is_empty else "+="
                    self._add_text(
                        f"{self._assignment_target(target, piece)} {operator} ", piece
                    )
                    is_empty = False
            elif isinstance(step, code.Assign):
                self._assign(step)
            elif isinstance(step, code.Capture):
                name = self._names.get(step.target) or self.bind(
                    step.target, reusable=True
                )
                self._statements(step.body, name, is_empty=True)
            else:
                is_assigned = is_empty and _always_starts_writing(step)
                if is_empty and not is_assigned:
                    self.add(f'{self._assignment_target(target)} = ""')
                if isinstance(step, code.If):
                    self._if(step, target, is_assigned)
                else:
                    self._for(step, target)
                is_empty = False
        if is_empty:
            self.add(f'{self._assignment_target(target)} = ""')

    def _assignment_target(
        self, name: str, value: code.Expression | None = None
    ) -> str:
        """The name of a text, typed where mypy would keep it to its first `Literal`."""
        is_new = name not in self._assigned
        self._assigned.add(name)
        return f"{name}: str" if is_new and value and may_be_literal(value) else name

    def _assign(self, step: code.Assign) -> None:
        value = self.expressions.text(step.value)
        names = []
        for variable in step.targets:
            is_plain = variable.assignments < 2 and _is_inferable(variable.type)
            if variable not in self._read:
                names.append("_")
            elif variable in self._names:
                names.append(self._names[variable])
            elif is_plain:
                names.append(self.bind(variable, reusable=True))
            else:
                name = self.bind(variable)
                declared = f"{name}: {self._declared_type(variable)}"
                # mypy narrows a union when it is assigned, but not where it is declared.
                declare_first = len(step.targets) > 1 or (
                    "|" in declared and value != "None"
                )
                names.append(name if declare_first else declared)
                if declare_first:
                    self.add(declared)
        self._assigned.update(name.partition(":")[0] for name in names)
        self.add(_ending_in(f"{', '.join(names)} = ", value))

    def _declared_type(self, variable: Variable) -> str:
        type_ = variable.type
        if type_.kind != "mixed" or variable.assignments < 2:
            return str(annotation(type_, self.module))
        # A union, which mypy narrows at each assignment.
        members = dict.fromkeys(str(annotation(m, self.module)) for m in type_.members)
        return " | ".join([*members, *["None"] * bool(type_.optional)])

    def _if(self, step: code.If, target: str, is_empty: bool) -> None:
        for index, arm in enumerate(step.arms):
            head = "else"
            if arm.test is not None:
                head = f"{'elif' if index else 'if'} {self.expressions.write(arm.test)}"
            with self.block(head, arm.branch):
                self._statements(arm.body, target, is_empty)

    def _for(self, step: code.For, target: str) -> None:
        items = self.expressions.write(step.items)
        with self.scope():
            names = ", ".join(map(self._loop_name, step.targets))
            if step.counter:
                names = f"({names})" if len(step.targets) > 1 else names
                names = f"{self._loop_name(step.counter)}, {names}"
            with self.block(f"for {names} in {items}", step.branch):
                self._statements(step.body, target)
                if _writes(step.body):
                    self._check_length(target)

    def _check_length(self, text: str) -> None:
        """In line, as a call would cost as much as the rest of a short loop."""
        guards = f"{self._prompt}.guards"
        if not self._prompt:
            guards = self.module.use(".core.guards", "DEFAULT_GUARDS")
        with self.block(f"if len({text}) > {guards}.max_output_length"):
            self.add(f"raise {guards}.too_long()")

    def _loop_name(self, variable: Variable) -> str:
        if variable not in self._read:
            return "_"
        name = self.bind(variable, reusable=variable.assignments < 2)
        self._assigned.add(name)
        if variable.assignments > 1:
            self.add(f"{name}: {self._declared_type(variable)}")
        return name


def _always_starts_writing(step: code.If | code.For) -> bool:
    return isinstance(step, code.If) and all(
        arm.body and isinstance(arm.body[0], code.Write) for arm in step.arms
    )


def _writes(body: Sequence[Statement]) -> bool:
    """Whether the statements write, other than in a loop that checks for itself."""
    return any(
        isinstance(step, code.Write)
        or (isinstance(step, code.If) and any(_writes(arm.body) for arm in step.arms))
        for step in body
    )
