"""Diagnostics as plain data, which the cache can keep."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from promptc.base.diagnostics import Diagnostic, Place, Report, Source
from promptc.base.files import Files
from promptc.spec.parsing import MAX_FILE_BYTES, decode

# Severity, code, message, hint, file, whether that has text to show, start and length.
Finding = list[Any]


def findings_of(report: Report) -> list[Finding]:
    return [_finding(diagnostic) for diagnostic in report.diagnostics]


def _finding(found: Diagnostic) -> Finding:
    source, span = found.place.source, found.place.span
    start = source.line_starts[span.line - 1] + span.column - 1
    words = found.severity, found.code, found.message, found.hint
    return [*words, source.name, bool(source.text), start, span.length]


def report_of(findings: Iterable[Finding], files: Files) -> Report:
    """What several prompts found is listed once."""

    @cache
    def source(name: str, has_text: bool) -> Source:
        return Source(
            name, decode(files.read(name, MAX_FILE_BYTES) if has_text else b"")
        )

    report = Report()
    for severity, code, message, hint, name, has_text, start, length in findings:
        place = Place(source(name, has_text)).inside(start, start + length)
        report.add(Diagnostic(code, message, place, hint, severity))
    return report
