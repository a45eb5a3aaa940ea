"""The way in: a workspace gives the checked project, and says when to ask again."""

import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from promptc.base.diagnostics import Diagnostic, Report
from promptc.base.files import DISK, Files
from promptc.base.progress import Progress, unseen
from promptc.base.reads import Reads
from promptc.ir.server import Server
from promptc.spec.discovery import Project, group_files
from promptc.targets.python.checks import check_heads
from promptc.workspace.cache import Cache
from promptc.workspace.findings import findings_of, report_of
from promptc.workspace.outlines import SpecFiles
from promptc.workspace.servers import CheckedServer


@dataclass(frozen=True)
class Analysis:
    """The project as it was at one moment. Later saves do not change it."""

    checked: tuple[CheckedServer, ...]
    diagnostics: list[Diagnostic]
    failed: bool
    # False if a file could not be parsed, so that prompts may be missing.
    complete: bool
    files: Reads

    @cached_property
    def servers(self) -> tuple[Server, ...]:
        """The full IR of every prompt, which no cache holds. Empty after an error."""
        return () if self.failed else tuple(each.whole() for each in self.checked)

    def with_errors(self, report: Report) -> "Analysis":
        """With those of a later check, if it found any."""
        if not report.error_count:
            return self
        for diagnostic in self.diagnostics:
            report.add(diagnostic)
        return replace(self, diagnostics=report.diagnostics, failed=True)


class Workspace:
    """The specs at a path. It keeps what it has worked out, by default in memory."""

    def __init__(self, path: Path, cache: Cache | None = None) -> None:
        self.path = path
        self.cache = cache or Cache()
        self._opened = time.time()

    def analyse(self, files: Files = DISK, progress: Progress = unseen) -> Analysis:
        """Read every file, and check what is not as it was. One call at a time."""
        reads = Reads(files)
        specs = SpecFiles(self.path, reads, self.cache)
        outlines = specs.outlines
        flawed = [outline for outline in outlines.values() if outline["findings"]]
        findings = [finding for outline in flawed for finding in outline["findings"]]
        report = report_of(findings, reads).branch()
        root = self.path if reads.kind(self.path) == "folder" else self.path.parent
        parsed = {p: o["starts_server"] for p, o in outlines.items() if o["is_parsed"]}
        is_complete = len(parsed) == len(outlines)
        project = Project(root, reads, specs.datasets(), is_complete)
        servers = tuple(
            CheckedServer(paths, specs, project, self.cache, report, progress)
            for paths in group_files(parsed, specs.__getitem__, project, report)
        )
        check_heads([server.head for server in servers], report)
        is_spoiled = report.error_count or any(o["spoils_server"] for o in flawed)
        spoiled = {name for outline in flawed for name in outline["spoiled"]}
        for server in servers:
            server.is_sound &= not is_spoiled
            server.broken |= spoiled.intersection(server.names)
            findings += server.findings
        report = report_of(findings + findings_of(report), reads)
        for server in servers:
            if not (report.error_count or server.names or server.head.resources):
                message, hint = "this server has no prompts", "add a [[prompts]] entry"
                report.warn("suspicious", message, server.head.place, hint)
        failed = report.error_count > 0
        return Analysis(servers, report.diagnostics, failed, project.complete, reads)

    @property
    def root(self) -> Path:
        """The folder that no path may lead out of."""
        return self.path if self.path.is_dir() else self.path.parent

    def saves(self, *, goldens: bool = False) -> AsyncIterator[set[str]]:
        """Yields whenever a file may have changed since the workspace was made."""
        from promptc.workspace.watching import saves

        return saves(self.root, self._opened, goldens)


def analyse(path: Path, progress: Progress = unseen) -> Analysis:
    """One look at the spec file or folder at `path`, which keeps nothing."""
    return Workspace(path).analyse(progress=progress)
