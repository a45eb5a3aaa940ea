"""The open files and their projects, and when each is checked.

A key has its own file checked at once, with its neighbours. When the typing pauses, the
whole project is checked as `promptc check` does it. Each kind of work has one thread, so
the next message is always read, and work on a text that has changed since is dropped.
"""

import asyncio
import logging
import sys
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from promptc.assist.projects import OpenProject, is_ours, project_of
from promptc.base.diagnostics import Diagnostic
from promptc.base.failure import WrongCall
from promptc.base.files import Files, Memory
from promptc.tools.lsp.texts import Texts, path_of, span_at
from promptc.tools.test.stored import with_every_error
from promptc.workspace.cache import Cache

T = TypeVar("T")
_Found = dict[str, list[types.Diagnostic]]

PAUSE_SECONDS = 0.25


class _Stale(Exception):
    pass


class _Interruptible(Memory):
    """Ends an analysis at its next file, once the result is of no use."""

    def __init__(self, files: Files, is_stale: Callable[[], bool]) -> None:
        super().__init__({}, over=files)
        self._is_stale = is_stale

    def read(self, path: str | Path, limit: int = sys.maxsize) -> bytes:
        if self._is_stale():
            raise _Stale
        return super().read(path, limit)


def presented(found: Diagnostic, texts: Texts) -> types.Diagnostic:
    severities = types.DiagnosticSeverity
    return types.Diagnostic(
        range=texts.range(span_at(found.place)),
        message=f"{found.message}\nhint: {found.hint}",
        severity=severities.Error if found.severity == "error" else severities.Warning,
        code=found.code,
        source="promptc",
    )


def _by_path(diagnostics: Iterable[Diagnostic], texts: Texts) -> _Found:
    found: _Found = {}
    for each in diagnostics:
        found.setdefault(each.place.source.name, []).append(presented(each, texts))
    return found


class Session:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._documents: dict[str, TextDocument] = {}
        self._homes: dict[str, OpenProject] = {}
        self.projects: dict[Path, OpenProject] = {}
        self._found: dict[OpenProject, _Found] = {}
        self._tasks: dict[object, asyncio.Task[None]] = {}
        self._near, self._far = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    def texts(self) -> Texts:
        return Texts(self._documents, self._server.workspace.position_codec)

    async def work(self, function: Callable[[], T], *, whole: bool = False) -> T:
        thread = self._far if whole else self._near
        return await asyncio.get_running_loop().run_in_executor(thread, function)

    def project(self, path: str) -> OpenProject | None:
        readers = (each for each in self.projects.values() if each.reads(path))
        return self._homes.get(path) or next(readers, None)

    def add_project(self, path: Path, files: Files) -> OpenProject | None:
        if not (root := project_of(path, files)):
            return None
        if root not in self.projects:
            self.projects[root] = OpenProject(root, Cache.of_user(root))
        return self.projects[root]

    def changed(self, uri: str, *, is_key: bool = False) -> None:
        """The text was opened, typed in or saved."""
        if not (path := path_of(uri)):
            return
        self._documents[path] = self._server.workspace.get_text_document(uri)
        texts, home = self.texts(), self.project(path)
        # Finding a project reads all its folder, which is seldom worth the wait.
        if is_key:
            is_due = not home and is_ours(Path(path), texts.files)
        else:
            is_due = not (home and home.reads(path) and home.path in Path(path).parents)
        if is_due and (found := self.add_project(Path(path), texts.files)):
            self._homes[path] = found
            if home and home is not found and home.path == Path(path):
                self._forget(home)  # it stood alone
        if (home := self.project(path)) and home.reads(path):
            self._start(path, self._check_near(home, path, texts))
        for project in self.projects.values():
            if project.reads(path) or (project is home and not is_key):
                self._refresh(project)

    def closed(self, uri: str) -> None:
        if path := path_of(uri):
            self._documents.pop(path, None)
            self._homes.pop(path, None)
            self._cancel(path)
            self.saved([uri])

    def saved(self, uris: Iterable[str]) -> None:
        """These have changed on the disk."""
        paths = list(filter(None, map(path_of, uris)))
        for root, project in self.projects.items():
            if any(project.reads(p) or Path(p).is_relative_to(root) for p in paths):
                self._refresh(project)

    def stop(self) -> None:
        for key in list(self._tasks):
            self._cancel(key)

    def _forget(self, project: OpenProject) -> None:
        self._cancel(self.projects.pop(project.path))
        self._publish(self._found.pop(project, {}), self.texts())

    def _cancel(self, key: object) -> None:
        if task := self._tasks.pop(key, None):
            task.cancel()

    def _start(self, key: object, work: Coroutine[Any, Any, None]) -> None:
        """It takes the place of any earlier work with that key."""
        self._cancel(key)
        self._tasks[key] = task = asyncio.ensure_future(work)
        task.add_done_callback(_log_failure)

    def _refresh(self, project: OpenProject) -> None:
        self._start(project, self._check_whole(project))

    async def _check_near(self, project: OpenProject, path: str, texts: Texts) -> None:
        def check() -> list[types.Diagnostic]:
            analysis = project.around(path, texts.files)
            found = analysis.diagnostics if analysis else ()
            return [presented(d, texts) for d in found if d.place.source.name == path]

        with suppress(WrongCall):  # the project is gone
            self._found.setdefault(project, {})[path] = await self.work(check)
            self._publish([path], texts)

    async def _check_whole(self, project: OpenProject) -> None:
        await asyncio.sleep(PAUSE_SECONDS * project.is_known)
        texts, task = self.texts(), asyncio.current_task()

        def is_stale() -> bool:
            # The first look must end, as no key is quick without it.
            return project.is_known and self._tasks.get(project) is not task

        def check() -> _Found:
            files = _Interruptible(texts.files, is_stale)
            with suppress(WrongCall, _Stale), project.whole(files) as analysis:
                return _by_path(with_every_error(analysis).diagnostics, texts)
            return {}

        new = await self.work(check, whole=True)
        own = list(filter(project.reads, self._documents))
        if any(self._documents[p].version != texts.versions.get(p) for p in own):
            self._refresh(project)  # a key in a file that this look has only just found
            return
        old, self._found[project] = self._found.get(project, {}), new
        for path in own:
            self._cancel(path)
        changed = (path for path in old | new if old.get(path) != new.get(path))
        self._publish(sorted({*changed, *own}), texts)

    def _publish(self, paths: Iterable[str], texts: Texts) -> None:
        for path in paths:
            # Two projects may read one file.
            every = (d for found in self._found.values() for d in found.get(path, ()))
            found = list({(repr(d.range), d.message): d for d in every}.values())
            self._server.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(
                    texts.uri(path), found, texts.versions.get(path)
                )
            )


def _log_failure(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and (error := task.exception()):
        logging.getLogger(__name__).error("a check failed", exc_info=error)
