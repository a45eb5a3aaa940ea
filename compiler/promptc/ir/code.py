"""Compiled templates. Jinja's rules are already applied: each node does what it says."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field

from promptc.base.diagnostics import Place
from promptc.ir.operations import OPERATIONS
from promptc.ir.references import Declaration
from promptc.ir.types import Type

Literal = str | int | float | bool | datetime.date | None


@dataclass(eq=False, slots=True)
class Variable:
    """Compared by identity. Its type grows while its template is being checked."""

    name: str
    type: Type
    assignments: int = 0
    is_read: bool = False


@dataclass(frozen=True, slots=True)
class Branch:
    """A path through a prompt that a test case can take or miss."""

    place: Place
    label: str


@dataclass(frozen=True, slots=True)
class Const:
    value: Literal

    def __eq__(self, other: object) -> bool:
        """`1`, `1.0` and `true` print differently, as do `0.0` and `-0.0`."""
        return (
            isinstance(other, Const)
            and self.value == other.value
            and repr(self.value) == repr(other.value)
        )


@dataclass(frozen=True, slots=True)
class Read:
    variable: Variable


@dataclass(frozen=True, slots=True)
class Printed:
    """A value that is not text, as text."""

    value: Expression
    may_be_float: bool = False


@dataclass(frozen=True, slots=True)
class Concat:
    parts: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class ListOf:
    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class TupleOf:
    items: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class MappingOf:
    pairs: tuple[tuple[Expression, Expression], ...]


@dataclass(frozen=True, slots=True)
class Unary:
    """`-`, `+`, `not`, `missing`, `present`, or `spread` among the items of a list."""

    operator: str
    operand: Expression


@dataclass(frozen=True, slots=True)
class Binary:
    """Arithmetic, `and` or `or`."""

    operator: str
    left: Expression
    right: Expression
    # Whether only the truth of the result matters.
    is_test: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Compare:
    left: Expression
    links: tuple[tuple[str, Expression], ...]


@dataclass(frozen=True, slots=True)
class Either:
    test: Expression
    then: Expression
    otherwise: Expression
    branches: tuple[Branch, Branch] | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Index:
    owner: Expression
    key: Expression


@dataclass(frozen=True, slots=True)
class Slice:
    owner: Expression
    bounds: tuple[Expression | None, Expression | None, Expression | None]


@dataclass(frozen=True, slots=True)
class Apply:
    operation: str
    arguments: tuple[Expression, ...] = ()
    options: tuple[tuple[str, Expression], ...] = ()

    def __post_init__(self) -> None:
        if self.operation not in OPERATIONS:
            raise AssertionError(f"{self.operation} is not in ir/operations.py")


@dataclass(frozen=True, slots=True)
class Call:
    function: Function
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Filter:
    """A function of the user's, with the text and the path of its file."""

    name: str = field(compare=False)
    function: str
    code: str
    source: str = field(compare=False)
    returns: Type = field(compare=False)
    place: Place = field(compare=False)

    @property
    def declaration(self) -> Declaration:
        return Declaration("filter", self.name, self.place.at("name"))


@dataclass(frozen=True, slots=True)
class FilterCall:
    filter: Filter
    arguments: tuple[Expression, ...]
    options: tuple[tuple[str, Expression], ...]


@dataclass(frozen=True, slots=True)
class Each:
    """`element` for each item that passes the test, lazily or as a list."""

    element: Expression
    targets: tuple[Variable, ...]
    items: Expression
    test: Expression | None = None
    lazy: bool = True


@dataclass(frozen=True, slots=True)
class KeyFunction:
    parameter: Variable
    body: Expression


@dataclass(eq=False, slots=True)
class Function:
    """A macro for one set of argument types, or the template of a resource."""

    name: str
    parameters: tuple[Variable, ...]
    body: tuple[Statement, ...]
    # A resource's, for its source. A macro's is part of the template around it.
    template: Template | None = None


Expression = (
    Const
    | Read
    | Printed
    | Concat
    | ListOf
    | TupleOf
    | MappingOf
    | Unary
    | Binary
    | Compare
    | Either
    | Index
    | Slice
    | Apply
    | Call
    | FilterCall
    | Each
    | KeyFunction
)


@dataclass(frozen=True, slots=True)
class Write:
    text: Expression


@dataclass(frozen=True, slots=True)
class Assign:
    targets: tuple[Variable, ...]
    value: Expression


@dataclass(frozen=True, slots=True)
class Capture:
    """Collects what the body writes in a variable."""

    target: Variable
    body: tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class Arm:
    """A part of an `If`. The last one has no test."""

    test: Expression | None
    body: tuple[Statement, ...]
    branch: Branch | None = None


@dataclass(frozen=True, slots=True)
class If:
    arms: tuple[Arm, ...]


@dataclass(frozen=True, slots=True)
class For:
    targets: tuple[Variable, ...]
    items: Expression
    body: tuple[Statement, ...]
    branch: Branch
    # Takes the first part of each pair that `items` yields: an index or a `loop`.
    counter: Variable | None = None


Statement = Write | Assign | Capture | If | For


@dataclass(frozen=True, slots=True)
class Template:
    body: tuple[Statement, ...]
    # Changes when the source does, or a partial that it includes.
    digest: str
    # As it was written, and the name and text of each partial that it includes.
    source: str
    partials: tuple[tuple[str, str], ...] = ()
    # What else goes into the digest: the files that it reads, and its settings.
    others: tuple[str, ...] = ()


def apply(operation: str, /, *arguments: Expression, **options: Expression) -> Apply:
    return Apply(operation, arguments, tuple(options.items()))


def walk(node: object) -> Iterator[Expression | Statement]:
    """Every node in some code, last first, without entering the functions it calls."""
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, tuple):
            pending += node
        elif isinstance(node, _NODES):
            if not isinstance(node, Arm):
                yield node
            pending += [getattr(node, name) for name in node.__slots__]


def walk_with_macros(node: object) -> Iterator[Expression | Statement]:
    for part in walk(node):
        yield part
        if isinstance(part, Call):
            yield from walk_with_macros(part.function.body)


def filters_in(node: object) -> list[Filter]:
    """The user's filters that some code calls, also in its macros."""
    calls = (part for part in walk_with_macros(node) if isinstance(part, FilterCall))
    return list(dict.fromkeys(call.filter for call in calls))


def filter_texts(node: object) -> list[str]:
    """What a digest needs, to change when one of those filters does."""
    return [f"{own.function}\n{own.code}" for own in filters_in(node)]


_NODES = Expression | Statement | Arm
