"""The way in: a workspace gives the checked project, and says when to ask again."""

import time
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from promptc.base.diagnostics import Diagnostic, Report
from promptc.base.failure import WrongCall
from promptc.base.files import DISK, Files
from promptc.base.progress import Progress, unseen
from promptc.base.reads import Reads
from promptc.ir.server import Server
from promptc.spec import copies
from promptc.spec.discovery import Project
from promptc.targets.python.checks import check_heads
from promptc.workspace.cache import Cache
from promptc.workspace.findings import findings_of, report_of
from promptc.workspace.libraries import Loader
from promptc.workspace.outlines import SpecFiles
from promptc.workspace.references import Reference
from promptc.workspace.scope import absolute
from promptc.workspace.selection import select
from promptc.workspace.servers import Ahead, CheckedServer
from promptc.workspace.shared_texts import with_shared_texts_spared


@dataclass(frozen=True)
class Analysis:
    """The project as it was at one moment. Later saves do not change it."""

    checked: tuple[CheckedServer, ...]
    diagnostics: list[Diagnostic]
    failed: bool
    # False if a file could not be parsed, so that prompts may be missing.
    complete: bool
    files: Reads
    # The folder or the lone file that was read.
    path: Path
    # By server, the prompts that the workspace's parts stand for. `None` means all.
    selected: Mapping[str, set[str]] | None
    # False if the project has servers that those parts leave out.
    has_all_servers: bool
    specs: SpecFiles
    # The folders of the libraries that it holds or uses, but for copies from git.
    libraries: Sequence[Path]

    def is_spec(self, path: str) -> bool:
        return str(Path(path)) in self.specs.outlines

    def holds(self, folder: Path) -> bool:
        return absolute(folder).is_relative_to(absolute(self.path))

    def is_selected(self, server: str, prompt: str) -> bool:
        return self.selected is None or prompt in self.selected[server]

    @cached_property
    def servers(self) -> tuple[Server, ...]:
        """The full IR of every prompt, which no cache holds. Empty after an error."""
        return () if self.failed else tuple(each.whole() for each in self.checked)

    @cached_property
    def references(self) -> list[Reference]:
        """Every declaration and use of a name, also in files with errors."""
        return [found for server in self.checked for found in server.references()]

    def with_errors(self, report: Report) -> "Analysis":
        """A copy that also has the errors of a later check, if that found any."""
        if not report.error_count:
            return self
        for diagnostic in self.diagnostics:
            report.add(diagnostic)
        return replace(self, diagnostics=report.diagnostics, failed=True)


class Workspace:
    """The specs at a path. It keeps what it has worked out, by default in memory.

    With `parts`, it gives only the servers that those files and folders belong to.
    """

    def __init__(
        self, path: Path, cache: Cache | None = None, parts: Sequence[Path] = ()
    ) -> None:
        self.path, self.parts = path, parts
        self.cache = cache or Cache()
        self._opened = time.time()
        # Those that the last analysis asked for, also if they were missing.
        self.library_folders: set[Path] = set()

    def analyse(
        self,
        files: Files = DISK,
        progress: Progress = unseen,
        only: Sequence[str] = (),
        ahead: Ahead = (),
    ) -> Analysis:
        """Read every file, and check what is not as it was. One call at a time.

        With `only`, it is as if the project had just those spec files. What the caller
        will derive last may be done `ahead`, with each prompt's check, which is faster.
        """
        reads = Reads(files)
        specs = SpecFiles(self.path, reads, self.cache, only)
        outlines = specs.outlines
        findings = [found for each in outlines.values() for found in each["findings"]]
        report = report_of(findings, reads).branch()
        project = Project(specs.folder, reads, specs.datasets())
        unparsed = {path for path, each in outlines.items() if not each["is_parsed"]}
        starts = {path: each["starts_server"] for path, each in outlines.items()}
        groups = specs.groups(report)
        everyone = [
            CheckedServer(paths, specs, project, self.cache, report, progress, ahead)
            for paths in groups
            if paths.files
        ]
        self.library_folders = {
            f for server in everyone for f in server.library_folders
        }
        selection = select(self.parts, outlines, groups, everyone, reads)
        servers = tuple(selection.servers)
        # Of two that clash, the later gets the error. A broken [server] has no name.
        ordered = sorted(everyone, key=servers.__contains__)
        named = [s for s in ordered if not any(map(starts.get, s.paths.unusable))]
        # Beside servers, a library is checked, but is no server of its own.
        served = [s for s in everyone if not s.is_library] or everyone
        check_heads([server.head for server in named if server in served], report)
        wrong = {
            d.place.source.name for d in report.diagnostics if d.severity == "error"
        }
        findings = [f for path in selection.files for f in outlines[path]["findings"]]
        for server in servers:
            server.is_sound &= not wrong or wrong.isdisjoint(_posix(server.paths.files))
            findings += server.findings
        if report.diagnostics:
            others = _posix(outlines.keys() - selection.files)
            own = Report()
            for found in report.diagnostics:
                if found.place.source.name not in others:
                    own.add(found)
            findings += findings_of(own)
        report = report_of(findings, reads)
        for server in (server for server in servers if not server.is_library):
            if not (report.error_count or server.names or server.head.resources):
                message, hint = "this server has no prompts", "add a [[prompts]] entry"
                report.warn("suspicious", message, server.head.place, hint)
        failed = report.error_count > 0
        if not failed:  # a broken spec may use any file
            specs.warn_of_strays(self.parts, files, report)
        if selection.unused and not failed:
            raise WrongCall(
                f"{selection.unused[0]} is no spec, and holds none; no spec in"
                f" {self.path} uses it"
            )
        complete = not any(group.unusable for group in groups) and not unparsed
        diagnostics = report.diagnostics
        if any(found.safe_fix for found in diagnostics):
            uses = (use for server in everyone for use in server.uses)
            findings += (found for server in everyone for found in server.findings)
            diagnostics = list(
                with_shared_texts_spared(
                    diagnostics, uses, findings, reads, complete=complete
                )
            )
            # A library's text has users that this project does not know.
            homes = [home for server in everyone for home in server.files.homes[1:]]
            inside = tuple(f"{home.folder.as_posix()}/" for home in homes)
            diagnostics = [
                (
                    found.only_offered()
                    if found.place.source.name.startswith(inside)
                    else found
                )
                for found in diagnostics
            ]
        return Analysis(
            checked=tuple(server for server in servers if server in served),
            diagnostics=diagnostics,
            failed=failed,
            complete=complete,
            files=reads,
            path=self.path,
            selected=selection.prompts,
            has_all_servers=len(selection.files) == len(outlines),
            specs=specs,
            libraries=_libraries(servers, served),
        )

    def find_libraries(self, files: Files) -> set[Path]:
        """What `library_folders` would be after an analysis, with no prompt checked."""
        reads = Reads(files)
        specs, folders = SpecFiles(self.path, reads, self.cache), set[Path]()
        for paths in specs.groups(Report()):
            if paths.files:
                (loader := Loader(reads, self.cache, Report())).home(paths, specs)
                folders |= loader.folders
        return folders

    @property
    def root(self) -> Path:
        """The folder that no path may lead out of."""
        return self.path if self.path.is_dir() else self.path.parent

    def saves(self, *, goldens: bool = False) -> AsyncIterator[set[str]]:
        """Yields whenever a file may have changed since the workspace was made."""
        from promptc.workspace.watching import saves

        return saves(self.root, lambda: self.library_folders, self._opened, goldens)


def _libraries(
    servers: Sequence[CheckedServer], served: Sequence[CheckedServer]
) -> list[Path]:
    folders = {home.folder for server in servers for home in server.files.homes}
    folders -= {server.files.folder for server in served}
    return sorted(folder for folder in folders if copies.FOLDER not in folder.parts)


def _posix(paths: Iterable[str]) -> set[str]:
    """The paths as diagnostics spell them."""
    return {Path(path).as_posix() for path in paths}


def analyse(path: Path, progress: Progress = unseen) -> Analysis:
    """One look at the spec file or folder at `path`, which keeps nothing."""
    return Workspace(path).analyse(progress=progress)
