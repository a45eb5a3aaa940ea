"""Diagnostics as plain data, which the cache can keep."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from promptc.base.diagnostics import Diagnostic, Place, Report, Source
from promptc.base.files import Files
from promptc.spec.limits import MAX_FILE_BYTES
from promptc.spec.parsing import decode, is_markdown

# Severity, code, message, hint, file, whether that has text to show, start and length.
Finding = list[Any]

_TOML_KEY = re.compile(r"""(?<=\w) = (?=["[{]|true\b|false\b|\.\.\.)""")


def findings_of(report: Report) -> list[Finding]:
    return [_finding(diagnostic) for diagnostic in report.diagnostics]


def _finding(found: Diagnostic) -> Finding:
    source, span = found.place.source, found.place.span
    start = source.line_starts[span.line - 1] + span.column - 1
    hint = found.hint
    # Hints spell keys as TOML does. What they say of a template holds in any format.
    if is_markdown(source.name) and not re.search(r"\{[{%]", hint):
        hint = _TOML_KEY.sub(": ", hint)
    words = found.severity, found.code, found.message, hint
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
