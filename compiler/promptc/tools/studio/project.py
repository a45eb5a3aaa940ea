"""The project as the browser sees it: saved, or with unsaved text laid over it."""

import gc
import os
import secrets
import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from promptc.base.diagnostics import Diagnostic, Place
from promptc.base.failure import Failure
from promptc.base.files import DISK, Files, Memory
from promptc.base.progress import Progress, unseen
from promptc.base.reads import Reads
from promptc.ir.server import Prompt, ServerHead
from promptc.output.saving import Contents, save
from promptc.runtime.core.errors import did_you_mean, quoted
from promptc.runtime.core.options import Options
from promptc.tools.eval.options import ModelOptions
from promptc.tools.studio.jobs import Jobs
from promptc.tools.studio.uploads import Uploads
from promptc.tools.test.stored import with_every_error
from promptc.workspace.pipeline import Analysis, Workspace
from promptc.workspace.servers import CheckedServer

Json = dict[str, Any]
# Unsaved text, by the path that the browser knows.
Drafts = Mapping[str, str]

MAX_DIAGNOSTICS = 200
MAX_UNDOS = 100
# Files that commands write, and no spec reads.
RECORDS = (".golden", ".answers", ".verdicts")

_NO_DRAFTS: Drafts = {}


class Request(BaseModel):
    """What the browser sends."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Named(Request):
    server: str
    name: str


class Drafted(Named):
    drafts: dict[str, str] = Field(default={})


class Version(Drafted):
    version: str | None = None


class Scope(Request):
    """One prompt or, without names, all."""

    server: str | None = None
    name: str | None = None

    def has(self, server: CheckedServer, name: str) -> bool:
        return self.server in (None, server.head.name) and self.name in (None, name)


class Project:
    """Hold `lock` to use it, or anything that it gives out but finished IR."""

    def __init__(
        self,
        workspace: Workspace,
        options_for: Callable[[ServerHead], Options],
        models: ModelOptions,
    ) -> None:
        self.workspace, self.root = workspace, workspace.root
        self.options_for, self.models = options_for, models
        self.lock = threading.Lock()
        self.uploads = Uploads()
        # The server puts its own call here.
        self.jobs = Jobs(lambda: None)
        # Why a request has no answer. Nothing else remembers that.
        self.failed_calls: dict[str, list[str]] = {}
        self.committed: tuple[str, Analysis] | None = None
        self._undos: dict[str, tuple[Contents, Contents]] = {}
        self._saved: Analysis | None = None
        self._is_stale = True
        self._drafted: tuple[Drafts, Analysis] | None = None
        self._opened: set[str] = set()
        self._written: dict[str, bytes] = {}

    def analysis(
        self, drafts: Drafts = _NO_DRAFTS, progress: Progress = unseen
    ) -> Analysis:
        if self._is_stale or not self._saved:
            # In this order, a save that comes during the work is not missed.
            self._is_stale, self._saved, self._drafted = False, None, None
            self.committed = None
            self._saved = self.workspace.analyse(progress=progress)
        if not (drafts := self._usable(drafts)):
            return self._saved
        if not self._drafted or self._drafted[0] != drafts:
            texts = {str(self.editable(name)): text for name, text in drafts.items()}
            self._drafted = None
            gc.collect()  # each analysis leaves cycles that hold all the files
            self._drafted = drafts, self.workspace.analyse(Memory(texts, over=DISK))
        return self._drafted[1]

    def _usable(self, drafts: Drafts) -> Drafts:
        """The draft of a file that has gone would bring it back, beside its successor."""
        usable: dict[str, str] = {}
        for name, text in drafts.items():
            with suppress(Failure):
                usable |= {name: text} if self.editable(name).exists() else {}
        return usable

    def refuse_drafts(self, drafts: Drafts, files: Iterable[str] | None = None) -> None:
        """For work on saved files, which these, or any, must not be at odds with."""
        usable = self._usable(drafts)
        for name in usable if files is None else map(self.shown, files):
            if name in usable:
                raise Failure(f"Save or discard your edits of {name} first.")

    def judged(self) -> Analysis:
        """The saved project, with every error that `promptc test` would report."""
        return with_every_error(replace(self.analysis(), files=Reads(DISK)))

    def rehearse(self, files: Contents) -> Analysis:
        """The project with these files, unless they would bring a new error."""
        known = {each.message for each in self.analysis().diagnostics}
        analysis = self.workspace.analyse(Memory(files, over=DISK))
        for each in analysis.diagnostics:
            if each.severity == "error" and each.message not in known:
                raise Failure(f"Not saved: {each.message}; {each.hint}")
        return analysis

    def notice(self, paths: Collection[str]) -> None:
        """Take note of changes on disk. This alone needs no lock."""
        if not paths or list(filter(self._is_news, paths)):
            self._is_stale = True

    def _is_news(self, path: str) -> bool:
        if (ours := self._written.pop(path, None)) is not None:
            with suppress(OSError):
                return DISK.read(path) != ours
        name = os.path.basename(path)
        return not (name.endswith(RECORDS) or name.startswith(".promptc-"))

    def change(self, files: Contents, done: str, seen: Files = DISK) -> str:
        """Writes all or none, if they are still as `seen`. Returns the key for `undo`."""
        if strays := [path for path in files if not self.is_content(path)]:
            raise Failure(
                f"Nothing was {done}: {strays[0]} is not the studio's to write."
            )
        before = {path: seen.read(path) if seen.kind(path) else None for path in files}
        self._save(before, files, done)
        self._undos[key := secrets.token_hex(8)] = files, before
        if len(self._undos) > MAX_UNDOS:
            del self._undos[next(iter(self._undos))]
        return key

    def undo(self, key: str) -> None:
        if key not in self._undos:
            raise Failure("This can no longer be undone.")
        self._save(*self._undos[key], "undone")
        del self._undos[key]

    def _save(self, before: Contents, after: Contents, done: str) -> None:
        specs = {
            path: data for path, data in after.items() if not path.endswith(RECORDS)
        }
        # So that the watcher's report of them does not cost a second analysis.
        self._written |= {os.path.abspath(p): data for p, data in specs.items() if data}
        try:
            save(before, after, done)
        finally:
            if specs:
                self._is_stale = True

    def shown(self, path: str | Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def is_content(self, path: str | Path) -> bool:
        """Whether it is, after any links, in the project, and neither code nor hidden."""
        real, root = Path(DISK.real(path)), DISK.real(self.root)
        if not real.is_relative_to(root):
            return False
        is_hidden = any(step.startswith(".") for step in real.relative_to(root).parts)
        return not is_hidden and real.suffix.lower() != ".py"

    def editable(self, name: str) -> Path:
        """A file that the compiler reads, or did when it was first opened."""
        path = os.path.normpath(self.root / name)
        if path not in self._opened:
            read = self.analysis().files.paths_read()
            self._opened |= {path}.intersection(map(os.path.normpath, read))
        if path not in self._opened or not self.is_content(path):
            for folder in self.workspace.library_folders:
                if Path(os.path.abspath(path)).is_relative_to(os.path.abspath(folder)):
                    raise Failure(f"{name} belongs to a library. Change it there.")
            raise Failure(
                f"The studio does not open {quoted(name)}: it edits only the specs and"
                " the texts that the saved specs use, and no Python or hidden file."
            )
        return Path(path)

    def server(self, named: Named, drafts: Drafts = _NO_DRAFTS) -> CheckedServer:
        """The one that has the prompt, which may be broken."""
        analysis = self.analysis(drafts)
        for server in analysis.checked:
            if server.head.name == named.server and named.name in server.names:
                return server
        if not analysis.complete:
            raise Failure(f"{quoted(named.name)} may be in a file that has an error.")
        hint = did_you_mean(named.name, (n for s in analysis.checked for n in s.names))
        raise Failure(f"There is no prompt {quoted(named.name)}.{hint}")

    def sound(self, named: Named, drafts: Drafts = _NO_DRAFTS) -> CheckedServer:
        server = self.server(named, drafts)
        if not is_usable(server, named.name):
            raise Failure("This prompt cannot run until the errors are mended.")
        return server

    def where(self, place: Place) -> Json:
        span = place.span
        return {"path": self.shown(span.path), "line": span.line, "column": span.column}

    def diagnostics(
        self,
        found: Iterable[Diagnostic],
        fixes: Callable[[Diagnostic], list[str]] = lambda _: [],
    ) -> list[Json]:
        """Errors first."""
        return [
            self.where(each.place)
            | {"end_column": each.place.span.column + each.place.span.length}
            | {"severity": each.severity, "message": each.message, "hint": each.hint}
            | {"fixes": fixes(each)}
            for each in sorted(found, key=lambda d: d.severity)[:MAX_DIAGNOSTICS]
        ]


def is_usable(server: CheckedServer, name: str) -> bool:
    return server.is_sound and name not in server.broken


def untestable(analysis: Analysis, scope: Scope) -> bool:
    """Whether an error may hide, or keeps from running, a prompt of the scope."""
    own = [
        (s, name) for s in analysis.checked for name in s.names if scope.has(s, name)
    ]
    if not all(is_usable(*each) for each in own):
        return True
    return not analysis.complete and not (scope.name and own)


def version_of(server: CheckedServer, name: str, pin: str | None) -> Prompt:
    family = server.family(name)
    if pin is None:
        return family.shown
    for prompt in family.versions:
        if prompt.version == family.pins.get(pin, pin):
            return prompt
    raise Failure(f"{quoted(name)} has no version {quoted(pin)}.")
