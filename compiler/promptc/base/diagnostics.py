"""Places in spec files, and the one diagnostic type with its fixes.

A check speaks of values: a place is a key path, perhaps with a stretch of that string,
and an edit says what the value should hold there. Only when a report is read does each
file's `Layout` turn those into offsets and into text with the escapes that the file needs.
Offsets count the characters of `Source.text`, which has no BOM and ends lines with `\\n`.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple, Protocol

KeyPath = tuple[str | int, ...]
Stretch = tuple[int, int]
Severity = Literal["error", "warning"]


class Layout(Protocol):
    """How the values of a parsed file are written in its text."""

    def __call__(self, place: Place) -> Stretch: ...

    def spell(self, edit: Edit) -> list[tuple[Stretch, str]]:
        """What to replace in the file, and with what. It is empty if nothing would do."""


@dataclass(eq=False)
class Source:
    """A file's text. Positions are only worked out when there is one to report."""

    name: str
    text: str
    locate: Layout | None = None
    equals: str = " = "

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> Position:
        line = bisect_right(self.line_starts, offset)
        return Position(line, offset - self.line_starts[line - 1] + 1)


class Position(NamedTuple):
    """Both count from 1, and a column counts characters."""

    line: int
    column: int


class Span(NamedTuple):
    """The first line of a place, as it is shown."""

    path: str
    line: int
    column: int
    length: int
    excerpt: str


@dataclass(frozen=True, slots=True)
class Place:
    """A value in a spec file, its key, or a stretch of a string or a plain file."""

    source: Source
    keys: KeyPath = ()
    stretch: Stretch | None = None
    on_key: bool = False
    # Set once the place has been found in the file.
    found: Stretch | None = None

    def at(self, *keys: str | int) -> Place:
        return Place(self.source, self.keys + keys)

    def key(self, key: str) -> Place:
        return Place(self.source, (*self.keys, key), on_key=True)

    def inside(self, start: int, end: int) -> Place:
        return Place(self.source, self.keys, (start, end))

    @property
    def equals(self) -> str:
        """What a hint puts between a key and its value, for this file's format."""
        return self.source.equals

    @property
    def offsets(self) -> Stretch:
        """Where it starts and ends in the file."""
        if self.found:
            return self.found
        if self.keys and self.source.locate:
            return self.source.locate(self)
        return self.stretch or (0, 1)

    @property
    def written(self) -> Place:
        """The same stretch of the file, quotes and all. An edit of it is not escaped."""
        return Place(self.source, (), self.offsets)

    @property
    def range(self) -> tuple[Position, Position]:
        """The end is just past the last character, and may be on a later line."""
        (start, end), source = self.offsets, self.source
        return source.position(start), source.position(min(end, len(source.text)))

    @property
    def span(self) -> Span:
        (start, end), source = self.offsets, self.source
        line, column = source.position(start)
        line_end = source.text.find("\n", start)
        excerpt = source.text[start - column + 1 : None if line_end < 0 else line_end]
        length = max(1, min(end - start, len(excerpt) - column + 1))
        return Span(source.name, line, column, length, excerpt)

    def __str__(self) -> str:
        span = self.span
        return f"{span.path}:{span.line}:{span.column}"


@dataclass(frozen=True, slots=True)
class Edit:
    """New text for a key, a string, or a stretch of a string or of a file."""

    place: Place
    text: str

    def spelled(self) -> list[Edit]:
        """The same change as edits of the file's own text, if that can hold it."""
        source = self.place.source
        if not (self.place.keys and source.locate):
            return [self]
        found = source.locate.spell(self)
        return [Edit(Place(source, (), stretch), text) for stretch, text in found]


@dataclass(frozen=True, slots=True)
class Fix:
    """One way to remove a diagnostic. Its edits go together, and do not overlap."""

    title: str
    edits: tuple[Edit, ...]
    # Whether it is surely what the author meant. `check --fix` applies no other.
    is_safe: bool = False

    def only_offered(self) -> Fix:
        return replace(self, is_safe=False)


def replacement(place: Place, text: str, title: str = "", *, safe: bool = False) -> Fix:
    """A fix of one edit. An empty stretch inserts, and an empty text removes."""
    return Fix(title or f"Write {text}", (Edit(place, text),), safe)


@dataclass(frozen=True)
class Diagnostic:
    code: str
    message: str
    place: Place
    hint: str
    severity: Severity = "error"
    # Alternatives, the likeliest first.
    fixes: tuple[Fix, ...] = ()

    @property
    def safe_fix(self) -> Fix | None:
        return next((fix for fix in self.fixes if fix.is_safe), None)

    def only_offered(self) -> Diagnostic:
        """A copy in which no fix is marked as safe."""
        return replace(self, fixes=tuple(map(Fix.only_offered, self.fixes)))

    def located(self) -> Diagnostic:
        """A copy with offsets, and with each fix that the file can hold as its text."""
        if self.place.found:
            return self
        fixes = []
        for fix in self.fixes:
            if all(spelled := [edit.spelled() for edit in fix.edits]):
                edits = tuple(chain.from_iterable(spelled))
                is_safe = fix.is_safe and len(self.fixes) == 1
                fixes.append(Fix(fix.title, edits, is_safe))
        place = replace(self.place, found=self.place.offsets)
        return replace(self, place=place, fixes=tuple(fixes))


class SpecError(Exception):
    """Ends the work on one part of a spec. Whoever catches it goes on with the rest."""

    def __init__(
        self, code: str, message: str, place: Place, hint: str, *fixes: Fix
    ) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(code, message, place, hint, "error", fixes)


@dataclass(frozen=True, slots=True)
class Reported:
    """Proof that an error has been reported. Only a `Report` gives one out."""

    error: Diagnostic


class AlreadyReported(Exception):
    """Ends the work on a part that depends on a wrong one, with no second message."""

    def __init__(self, proof: Reported) -> None:
        self.proof = proof


@dataclass
class Report:
    """All findings of a run. A fault in a shared part is listed once."""

    _found: dict[tuple[Place, str, str], Diagnostic] = field(default_factory=dict)
    # Counts repeats too, so that a stage can tell whether its own work failed.
    error_count: int = 0
    _proof: Reported | None = None
    # A text that others may use too, each time that it is checked.
    uses: list[Place] = field(default_factory=list)

    def add(self, diagnostic: Diagnostic) -> None:
        # Through a YAML alias, two key paths lead to one stretch of the file.
        place = diagnostic.place.written if diagnostic.place.found else diagnostic.place
        key = (place, diagnostic.code, diagnostic.message)
        first = self._found.setdefault(key, diagnostic)
        if first.fixes != diagnostic.fixes:
            # Two uses of one text disagree on what was meant.
            self._found[key] = first.only_offered()
        if diagnostic.severity == "error":
            self.error_count += 1
            self._proof = Reported(diagnostic)

    def branch(self) -> Report:
        """An empty report for a later part, which may leave out what is wrong here."""
        return Report(_proof=self._proof)

    def proof(self) -> Reported:
        """What it takes to leave something out. Without an error, that is a bug."""
        if self._proof is None:
            raise AssertionError("a part of the spec would be lost without an error")
        return self._proof

    def record(self, failure: SpecError | AlreadyReported) -> Reported:
        """Either kind counts as an error, so work that left something out has failed."""
        if isinstance(failure, SpecError):
            self.add(failure.diagnostic)
        else:
            self.error_count += 1
            self._proof = failure.proof
        return self.proof()

    def error(
        self, code: str, message: str, place: Place, hint: str, *fixes: Fix
    ) -> None:
        self.add(Diagnostic(code, message, place, hint, "error", fixes))

    def warn(
        self, code: str, message: str, place: Place, hint: str, *fixes: Fix
    ) -> None:
        self.add(Diagnostic(code, message, place, hint, "warning", fixes))

    def catching(self) -> _Catching:
        """A `with` block that records a failure and carries on after it."""
        return _Catching(self)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Each is located, and they are in the order of the files."""
        located = map(Diagnostic.located, self._found.values())
        return sorted(located, key=lambda d: (d.place.source.name, d.place.offsets[0]))


@dataclass(slots=True)
class _Catching:
    report: Report

    def __enter__(self) -> None:
        return None

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if not isinstance(error, SpecError | AlreadyReported):
            return False
        self.report.record(error)
        return True
