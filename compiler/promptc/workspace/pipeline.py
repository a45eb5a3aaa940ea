"""The compiler's front half in one call: files to checked servers."""

from dataclasses import dataclass
from pathlib import Path

from promptc.base.diagnostics import Diagnostic, Report
from promptc.base.progress import Progress, unseen
from promptc.check.server import check_servers
from promptc.ir.server import Server
from promptc.spec.discovery import load_project


@dataclass(frozen=True)
class Analysis:
    # Empty if there are errors.
    servers: tuple[Server, ...]
    diagnostics: list[Diagnostic]
    failed: bool


def analyse(path: Path, progress: Progress = unseen) -> Analysis:
    """Read and check the spec file or folder at `path`."""
    report = Report()
    servers = check_servers(load_project(path, report), report, progress)
    failed = report.error_count > 0
    return Analysis(() if failed else servers, report.diagnostics, failed)
