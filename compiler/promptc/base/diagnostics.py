"""Places in spec files, the one diagnostic type, and its three formats."""

from __future__ import annotations

import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

KeyPath = tuple[str | int, ...]
Severity = Literal["error", "warning"]

_EXCERPT_WIDTH = 100


@dataclass(eq=False)
class Source:
    """A file's text. Positions are only worked out when there is one to report."""

    name: str
    text: str
    locate: Callable[[Place], tuple[int, int]] | None = None

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]


class Span(NamedTuple):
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
    stretch: tuple[int, int] | None = None
    on_key: bool = False

    def at(self, *keys: str | int) -> Place:
        return Place(self.source, self.keys + keys)

    def key(self, key: str) -> Place:
        return Place(self.source, (*self.keys, key), on_key=True)

    def inside(self, start: int, end: int) -> Place:
        return Place(self.source, self.keys, (start, end))

    @property
    def span(self) -> Span:
        source = self.source
        if self.keys and source.locate:
            start, end = source.locate(self)
        else:
            start, end = self.stretch or (0, 1)
        line = bisect_right(source.line_starts, start)
        line_start = source.line_starts[line - 1]
        line_end = source.text.find("\n", line_start)
        excerpt = source.text[line_start : None if line_end < 0 else line_end]
        length = max(1, min(end, line_start + len(excerpt)) - start)
        return Span(source.name, line, start - line_start + 1, length, excerpt)

    def __str__(self) -> str:
        span = self.span
        return f"{span.path}:{span.line}:{span.column}"


@dataclass(frozen=True)
class Diagnostic:
    code: str
    message: str
    place: Place
    hint: str
    severity: Severity = "error"


class SpecError(Exception):
    """Ends the work on one part of a spec. Whoever catches it goes on with the rest."""

    def __init__(self, code: str, message: str, place: Place, hint: str) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(code, message, place, hint)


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

    def add(self, diagnostic: Diagnostic) -> None:
        key = (diagnostic.place, diagnostic.code, diagnostic.message)
        self._found.setdefault(key, diagnostic)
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

    def error(self, code: str, message: str, place: Place, hint: str) -> None:
        self.add(Diagnostic(code, message, place, hint))

    def warn(self, code: str, message: str, place: Place, hint: str) -> None:
        self.add(Diagnostic(code, message, place, hint, "warning"))

    def catching(self) -> _Catching:
        """A `with` block that records a failure and carries on after it."""
        return _Catching(self)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return sorted(self._found.values(), key=lambda found: found.place.span[:3])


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


def _printable(text: str) -> str:
    """The text with one harmless character for each that a terminal would act on."""
    return "".join(
        c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text
    )


def _columns(text: str) -> int:
    """How many terminal cells the text fills."""
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c)
        for c in text
    )


def _excerpt(span: Span) -> tuple[str, str]:
    """The source line, cut to the fault if it is long, and the carets under it."""
    start = span.column - 1
    first = 0 if start < _EXCERPT_WIDTH - 20 else start - _EXCERPT_WIDTH // 2
    last = first + _EXCERPT_WIDTH
    before = ("..." if first else "") + _printable(span.excerpt[first:start])
    rest = _printable(span.excerpt[start:last])
    carets = "^" * max(1, _columns(rest[: span.length]))
    cut = "..." if len(span.excerpt) > last else ""
    return before + rest + cut, " " * _columns(before) + carets


def format_text(diagnostic: Diagnostic, colour: bool = False) -> str:
    def paint(text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour else text

    span = diagnostic.place.span
    style = "1;31" if diagnostic.severity == "error" else "1;33"
    label = paint(f"{diagnostic.severity}[{diagnostic.code}]", style)
    line, carets = _excerpt(span)
    margin = " " * len(str(span.line))
    position = paint(f"{diagnostic.place}:", "1")
    return (
        f"{position} {label}: {_printable(diagnostic.message)}\n"
        + f"  {span.line} | {line}".rstrip()
        + f"\n  {margin} | {paint(carets, style)}\n"
        f"  {paint('hint', '1;36')}: {_printable(diagnostic.hint)}\n"
    )


def format_json(diagnostics: Iterable[Diagnostic]) -> str:
    rows = [
        {
            "path": (span := diagnostic.place.span).path,
            "line": span.line,
            "column": span.column,
            "end_column": span.column + span.length,
            "severity": diagnostic.severity,
            "code": diagnostic.code,
            "message": diagnostic.message,
            "hint": diagnostic.hint,
        }
        for diagnostic in diagnostics
    ]
    return json.dumps(rows, indent=2) + "\n"


def format_github(diagnostic: Diagnostic) -> str:
    """A workflow command, which GitHub Actions shows on the line in a pull request."""

    def escape(text: str, special: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in special else c for c in text)

    span = diagnostic.place.span
    path = escape(span.path, "%\r\n:,")
    message = escape(f"{diagnostic.message}\nhint: {diagnostic.hint}", "%\r\n")
    return (
        f"::{diagnostic.severity} file={path},line={span.line},col={span.column},"
        f"endColumn={span.column + span.length},title={diagnostic.code}::{message}\n"
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def summary(diagnostics: Sequence[Diagnostic]) -> str:
    errors = sum(diagnostic.severity == "error" for diagnostic in diagnostics)
    warnings = len(diagnostics) - errors
    return f"{counted(errors, 'error')}, {counted(warnings, 'warning')}"
