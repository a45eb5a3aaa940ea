"""Diagnostics as text, as JSON and for GitHub, and counts in words."""

import json
import unicodedata
from collections.abc import Iterable, Sequence

from promptc.base.diagnostics import Diagnostic, Fix, Place, Span
from promptc.base.terminal import Painter

_EXCERPT_WIDTH = 100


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
    paint, span = Painter(colour), diagnostic.place.span
    style = "bold red" if diagnostic.severity == "error" else "bold yellow"
    label = paint(f"{diagnostic.severity}[{diagnostic.code}]", style)
    line, carets = _excerpt(span)
    margin = " " * len(str(span.line))
    position = paint(f"{diagnostic.place}:", "bold")
    return (
        f"{position} {label}: {_printable(diagnostic.message)}\n"
        + f"  {span.line} | {line}".rstrip()
        + f"\n  {margin} | {paint(carets, style)}\n"
        f"  {paint('hint', 'bold cyan')}: {_printable(diagnostic.hint)}\n"
    )


def format_fixed(diagnostic: Diagnostic) -> str:
    """The line that reports a diagnostic whose first fix has been applied."""
    words = f"{diagnostic.message}. {diagnostic.fixes[0].title}"
    return f"{diagnostic.place}: fixed[{diagnostic.code}]: {_printable(words)}\n"


def _range(place: Place) -> dict[str, object]:
    start, end = place.range
    return {"start": start._asdict(), "end": end._asdict()}


def _fix(fix: Fix) -> dict[str, object]:
    edits = [
        {"path": edit.place.source.name, "range": _range(edit.place), "text": edit.text}
        for edit in fix.edits
    ]
    return {"title": fix.title, "safe": fix.is_safe, "edits": edits}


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
            "range": _range(diagnostic.place),
            "keys": diagnostic.place.keys,
            "fixes": [_fix(fix) for fix in diagnostic.fixes],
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


def first_names(names: Sequence[str], most: int = 10) -> str:
    """`a, b, c and 5 more`."""
    more = f" and {len(names) - most:,} more" if names[most:] else ""
    return ", ".join(names[:most]) + more
