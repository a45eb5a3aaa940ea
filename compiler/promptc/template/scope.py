"""What a template can see at each point, by Jinja's rules of scope.

A `Scope` is the state of one walk over a template's tree. Names live in a chain of frames:
a loop, a block, a macro call and an include each get their own, while an `if` shares the
one around it. A name is looked up from the innermost frame outwards, and then among the
prompt's arguments. What is known of each variable at this point is in the scope's `Flow`.

Includes and macros are checked anew at each use, with the types that hold there. That is why
they need no declared types, and why the scope counts what they expand to. A macro becomes a
plain function, so each outer variable that it reads is passed to it as one more parameter.

After an error the walk goes on. `give_up` reports it and gives a value of the invalid type,
which fits everywhere, so that one mistake gives one message.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from jinja2 import nodes

from promptc.base.diagnostics import AlreadyReported, Fix, Place, Report, SpecError
from promptc.ir import references
from promptc.ir.code import Const, Expression, Statement, Variable
from promptc.ir.types import NEVER, Type, Whitespace
from promptc.template.filters.own import OwnFilters
from promptc.template.flow import Flow, NeverRuns
from promptc.template.parsing import PlainFixes, TemplateSource
from promptc.template.typerules import MixedOptionals
from promptc.template.values import (
    Value,
    advice,
    failed,
    mixed_optionals,
    reading,
)

MAX_NESTING = 16
MAX_EXPANDED_NODES = 20_000
MAX_CHARACTERS = 20_000_000

# What ends the work on one expression or statement.
FAILURES = (SpecError, AlreadyReported, MixedOptionals, NeverRuns)


class Tested(NamedTuple):
    """An expression whose truth decides something."""

    node: nodes.Node
    value: Value
    # Whether it stands in a text that other prompts may use too.
    is_shared: bool


@dataclass
class Globals:
    """What all templates of a prompt share."""

    variables: Mapping[str, Variable]
    # Finds a partial or a file, given its name and the template that includes it.
    include: Callable[[str, TemplateSource, Place], TemplateSource]
    # Likewise, the text of a file.
    read_file: Callable[[str, TemplateSource, Place], str]
    # The slots that modifiers fill, or `None` where slots cannot be read.
    slots: Mapping[str, Variable] | None = None
    slots_read: set[str] = field(default_factory=set)
    tested: list[Tested] = field(default_factory=list)
    # False if a declaration was wrong, so that an unknown name may be its fault.
    complete: bool = True
    whitespace: Whitespace = "trim"
    plain_fixes: PlainFixes = field(default=lambda _: [])
    # Those of the user's that a template in a file can name.
    filters: Callable[[Path], OwnFilters] | None = None


@dataclass(frozen=True)
class Macro:
    node: nodes.Macro
    source: TemplateSource
    frame: Frame
    # The name that `from ... import ... as` gave it.
    alias: str = ""


@dataclass(frozen=True)
class Imported:
    """The name that `import ... as` binds."""

    source: TemplateSource
    frame: Frame

    @property
    def names(self) -> list[str]:
        hidden = self.frame.imported
        return [n for n in self.frame.names if n not in hidden and n[0] != "_"]

    def exported(self, name: str, place: Place) -> Binding:
        if name not in (known := self.names):
            message = f"{self.source.name!r} has no macro or variable '{name}'"
            hint = "define it at its top level, with no _ at the start of the name"
            fixes = advice(place, name, known, hint)
            raise SpecError("unknown-name", message, place, *fixes)
        references.use(self.frame.names[name], place)
        return self.frame.names[name]


@dataclass(frozen=True)
class Counter:
    """A `loop` of which only the index is used."""

    variable: Variable
    start: int


Binding = Variable | Macro | Imported | Counter


@dataclass(eq=False)
class Frame:
    kind: Literal["template", "macro", "loop", "block", "import"]
    parent: Frame | None
    names: dict[str, Binding] = field(default_factory=dict)
    open_ifs: int = 0
    # Names from outside the template that were read here, or only in an inner frame.
    read_here: set[str] = field(default_factory=set)
    read_within: set[str] = field(default_factory=set)
    # For a macro: the parameter through which each outer variable reaches it.
    captures: dict[Variable, Variable] = field(default_factory=dict)
    # For an outermost loop: what counts the turns of the loops inside it.
    steps: Variable | None = None
    # The names that it has imported, which it does not pass on to its own importer.
    imported: set[str] = field(default_factory=set)
    # No name is looked up beyond an import's frame, save the arguments if it sees them.
    sees_arguments: bool = True

    def outwards(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.parent


class TooLarge(Exception):
    """Ends the work on a template, as going on would only repeat the error."""

    def __init__(self, message: str, place: Place) -> None:
        hint = "simplify the template, or split the prompt"
        self.error = SpecError("limit", message, place, hint)


class Scope:
    def __init__(
        self,
        globals_: Globals,
        source: TemplateSource,
        flow: Flow,
        report: Report,
        lower_block: Callable[[Sequence[nodes.Node], Scope], list[Statement]],
    ) -> None:
        self.globals = globals_
        self.source = self._root = source
        self.report = report
        # Macros are called from expressions, which so need to lower statements.
        self.lower_block = lower_block
        self.frame = Frame("template", None)
        self.flow = flow
        # The calls of `loop.changed()` that can run, in order.
        self.effects: list[Expression] = []
        # Each partial that was included, in order.
        self.included: dict[TemplateSource, None] = {}
        # The text of each file that was read, in order.
        self.files: list[str] = []
        self.called: set[Macro] = set()
        # The includes and macros that are being expanded.
        self.expanding: list[TemplateSource | Macro] = [source]
        self._nesting = self._expanded_nodes = self._characters = 0

    def place(self, node: nodes.Node) -> Place:
        """Where a node starts. Within an expansion, each counts towards its limit."""
        place = self.source.at(node.lineno)
        if len(self.expanding) > 1:
            self._expanded_nodes += 1
            if self._expanded_nodes > MAX_EXPANDED_NODES:
                problem = f"more than {MAX_EXPANDED_NODES:,} expressions and tags"
                raise TooLarge(f"includes and macros expand to {problem}", place)
        return place

    def count_text(self, text: str, node: nodes.Node) -> None:
        self._characters += len(text)
        if self._characters > MAX_CHARACTERS:
            problem = (
                f"this template expands to more than {MAX_CHARACTERS:,} characters"
            )
            raise TooLarge(problem, self.place(node))

    @contextmanager
    def nested(self, node: nodes.Node) -> Iterator[None]:
        if self._nesting == MAX_NESTING:
            problem = f"blocks, includes and macros nest more than {MAX_NESTING} deep"
            raise TooLarge(problem, self.place(node))
        self._nesting += 1
        try:
            yield
        finally:
            self._nesting -= 1

    @contextmanager
    def entering(
        self,
        frame: Frame,
        node: nodes.Node,
        origin: TemplateSource | Macro | None = None,
    ) -> Iterator[Frame]:
        """An inner frame, perhaps of an include or a macro. No fact outlives it."""
        saved = self.frame, self.source, self.flow, self.expanding
        with self.nested(node):
            self.frame = frame
            if origin:
                self.source = origin.source if isinstance(origin, Macro) else origin
                self.expanding = [*self.expanding, origin]
            try:
                yield frame
            finally:
                self.frame, self.source, self.flow, self.expanding = saved

    @contextmanager
    def assuming(self, flow: Flow) -> Iterator[None]:
        saved = self.flow
        self.flow = saved.then(flow)
        try:
            yield
        finally:
            self.flow = saved

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """For a look at code whose errors are not to be reported."""
        report, self.report = self.report, self.report.branch()
        try:
            yield
        finally:
            self.report = report

    def note_test(self, node: nodes.Node, value: Value) -> None:
        is_in_modifier = value.place.keys[:1] == ("modifiers",)
        is_shared = is_in_modifier or self.source in self.included
        self.globals.tested.append(Tested(node, value, is_shared))

    def learn(self, variable: Variable, type_: Type) -> None:
        self.flow = self.flow.then(Flow({variable: type_}))

    @property
    def filters(self) -> OwnFilters:
        return self.globals.filters(self.source.file) if self.globals.filters else {}

    def give_up(self, failure: Exception, place: Place) -> Value:
        """The one way to leave code out: it has an error, or it can never run."""
        if isinstance(failure, MixedOptionals):
            failure = mixed_optionals(place)
        if isinstance(failure, SpecError) and not self.flow.reachable:
            # Nothing is absent where nothing runs, and its guard may have been left out.
            is_moot = failure.diagnostic.code == "maybe-absent"
            failure = NeverRuns() if is_moot else failure
        if isinstance(failure, SpecError | AlreadyReported):
            return failed(self.report.record(failure), place)
        if self.flow.reachable:
            raise AssertionError(f"{place}: code that can run would be lost")
        return Value(Const(None), NEVER, place)

    def find(self, name: str) -> Binding | None:
        """What a name means here, without counting that as a read."""
        frames = self._visible_frames()
        for frame in frames:
            if name in frame.names:
                return frame.names[name]
            is_edge = name == "loop" and frame.kind in ("template", "macro")
            # In Jinja, an outer `loop` may hide an argument of that name from here.
            if is_edge and any(f.kind == "loop" or name in f.names for f in frames):
                return None
        return self.arguments.get(name)

    def _visible_frames(self) -> Iterator[Frame]:
        for frame in self.frame.outwards():
            yield frame
            if frame.kind == "import":
                break

    @property
    def sees_arguments(self) -> bool:
        return all(frame.sees_arguments for frame in self._visible_frames())

    @property
    def arguments(self) -> Mapping[str, Variable]:
        return self.globals.variables if self.sees_arguments else {}

    def type_of(self, variable: Variable) -> Type:
        return self.flow.types.get(variable, variable.type)

    def read(self, name: str, place: Place) -> Value:
        binding = self.find(name)
        if binding is None and name.endswith("_"):
            # People write `class_` for the argument `class`, as in a program.
            binding = self.arguments.get(name[:-1])
        if binding is None:
            raise self.unknown(name, place)
        if isinstance(binding, Imported):
            hint = f"call one of its macros, as in {name}.NAME()"
            raise SpecError("type-mismatch", f"'{name}' is an import", place, hint)
        if not isinstance(binding, Variable):
            hint = f"call it, as in {name}()"
            raise SpecError("type-mismatch", f"'{name}' is a macro", place, hint)
        value = self.read_variable(binding, place, name)
        references.use(binding, place, value.type)
        return value

    def read_variable(self, variable: Variable, place: Place, name: str = "") -> Value:
        passed = list(
            takewhile(
                lambda f: f.names.get(name) is not variable, self.frame.outwards()
            )
        )
        self._note_outside_read(name, passed)
        value = self._through(passed, variable, place)
        value.name = name or value.name
        return value

    def pass_on(self, variable: Variable, home: Frame, place: Place) -> Value:
        """A variable that is seen in the frame of a macro or an import, as it is here."""
        shared = list(home.outwards())
        passed = list(takewhile(lambda f: f not in shared, self.frame.outwards()))
        return self._through(passed, variable, place)

    def _through(self, passed: list[Frame], variable: Variable, place: Place) -> Value:
        """Each macro on the way takes the variable as a parameter."""
        variable.is_read = True
        for frame in reversed(passed):
            if frame.kind == "macro":
                if variable not in frame.captures:
                    type_ = self.type_of(variable)
                    frame.captures[variable] = Variable(variable.name, type_, 1)
                variable = frame.captures[variable]
        return reading(variable, self.type_of(variable), place)

    def _note_outside_read(self, name: str, passed: list[Frame]) -> None:
        kinds = [frame.kind for frame in passed]
        if "template" in kinds:
            self.frame.read_here.add(name)
            for frame in passed[1 : kinds.index("template") + 1]:
                frame.read_within.add(name)

    def unknown(self, name: str, place: Place) -> SpecError:
        if not self.globals.complete:
            raise AlreadyReported(self.report.proof())
        outside = [self.globals.variables, *(f.names for f in self.frame.outwards())]
        frames = list(self._visible_frames())
        if frames[-1].kind == "import" and any(name in names for names in outside):
            message = f"an imported template does not see '{name}'"
            advised = "pass it to the macro, or end the import with 'with context'"
            return SpecError("unknown-name", message, place, advised)
        known = [*self.arguments, *(n for f in frames for n in f.names)]
        choices = [c for v in self.globals.variables.values() for c in v.type.choices]
        offset = place.stretch[0] if place.stretch else 0
        declare, hints = "declare it in 'arguments'", _HINTS
        if self._root.place.keys[:1] == ("resources",):
            declare = f"add {{{name}}} to the 'uri_template'"
            hints = hints | dict.fromkeys(_OF_A_PROMPT, _ONLY_THE_URI)
        hint = (
            self.source.actions_hint(offset)
            or hints.get(name)
            or next(
                (f"in a template, write {k}" for k in known if _is_part(name, k)), None
            )
            or (
                f"to mean the text, write '{name}' in quotes"
                if name in choices
                else None
            )
        )
        fixes: list[Fix] = []
        if not hint:
            hint, *fixes = advice(
                place, name, known, f"{declare}, or {{% set %}} it first"
            )
        # After its loop, `item` is out of reach, and no slip for `items`.
        # Beside `contract`, `contact` may be a second value that is not declared yet.
        if fixes and any(
            name in source.bound_names or fixes[0].edits[0].text in source.names
            for source in (self.source, self._root)
        ):
            fixes = [fix.only_offered() for fix in fixes]
        return SpecError("unknown-name", f"unknown name '{name}'", place, hint, *fixes)


def _is_part(name: str, known: str) -> bool:
    """Whether `name` is how Jinja would read the start of `known` with a hyphen."""
    return known.startswith(f"{name}_")


_OF_A_PROMPT = ("context", "slots", "output_schema")
_ONLY_THE_URI = "a resource reads only the variables of its URI; pass the value in one"
_HINTS = {
    "loop": "'loop' exists inside {% for %}, but not in a partial or macro called there",
    "context": "declare the values in [[context]]",
    "output_schema": "declare the answer's fields in the prompt's 'output'",
    "slots": "write slots.NAME, in a body or in a modifier that is no insert",
    "null": "test for a value with 'is defined'",
    "this": "name the item of a loop: {% for item in items %}",
}
