"""Carries out a plan: all of it or, after any failure, none.

A killed process can undo nothing, so the order of the steps lets the next run mend.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

from promptc.base.failure import Failure
from promptc.output.named import blaming
from promptc.output.plan import Plan
from promptc.runtime.core.errors import listed

STAGING = ".promptc-staging"


@contextmanager
def turn() -> Iterator[None]:
    """Hold this from making a plan until it is applied."""
    from filelock import FileLock

    # One for each user, and outside the output, so that it leaves no litter there.
    user = hashlib.sha256(os.fsencode(os.path.expanduser("~"))).hexdigest()[:20]
    with FileLock(Path(tempfile.gettempdir(), f"promptc-{user}.lock")):
        yield


def write_new(
    out: Path, files: Mapping[str, bytes], executable: Iterable[str] = ()
) -> None:
    """All of the files or, if one of them exists, none."""
    for name in files:
        if os.path.lexists(out / name):
            raise exists_already(out / name)
    with turn():
        apply(Plan(out, missing=dict(files), executable={*executable}))


def exists_already(path: Path, advice: str = "move it away") -> Failure:
    return Failure(f"{path} exists already, so nothing was written; {advice}")


def apply(plan: Plan, by_products: Sequence[str] = ()) -> None:
    """`by_products` were derived from files that change, and are deleted afterwards."""
    out = plan.out
    if plan.in_the_way:
        raise _refusal(plan)
    shutil.rmtree(out / STAGING, ignore_errors=True)
    writes = plan.missing | plan.changed
    if not writes and not plan.stale:
        return
    manifests = {path: writes.pop(path) for path in plan.manifests & writes.keys()}
    with ExitStack() as undo:
        _make_folder(Path(os.path.realpath(out)), undo)
        stage = _Stage(plan, undo)
        # Every byte is written aside first, so a full disk changes nothing.
        claims, contents, lists = map(stage.drafts, (plan.interim, writes, manifests))
        # A file is listed before it exists, and is gone before it is struck out.
        stage.move_in(claims)
        stage.move_out(path for path in plan.stale if path not in plan.manifests)
        stage.move_in(contents)
        stage.move_in(lists)
        stage.move_out(path for path in plan.stale if path in plan.manifests)
        undo.pop_all()

    def tidy() -> None:
        stage.clear()
        for path in by_products:
            _attempt(os.unlink, out / path)
        _remove_empty_folders(out, [*plan.stale, *by_products])

    try:
        tidy()
    except KeyboardInterrupt:  # it is too late to undo, so finish
        tidy()
        raise


def _refusal(plan: Plan) -> Failure:
    edited = sorted({*plan.in_the_way} & {*plan.edited})
    paths = (edited or plan.in_the_way)[:5]
    names = listed([(plan.out / path).as_posix() for path in paths], "and")
    if edited:
        return Failure(
            f"{names} was edited by hand, and will not be overwritten;"
            " move the change into the spec, and delete the file"
        )
    return Failure(
        f"promptc did not generate {names}, and will not overwrite it;"
        " move it away, or choose another --out. If you imported it, delete it"
    )


class _Stage:
    """Holds new files until they move in, and old ones in case they must come back.

    A step's undoing is noted before the step, as Ctrl-C may come straight after it.
    """

    def __init__(self, plan: Plan, undo: ExitStack) -> None:
        self._plan, self._undo, self._numbers = plan, undo, count()
        self._root, self._leaving = os.path.join(plan.out, ""), set(plan.stale)
        self._by_folder: dict[str, Path] = {}
        self._by_device: dict[int, Path] = {}
        undo.callback(self.clear)
        self._staging("")

    def clear(self) -> None:
        for staging in self._by_device.values():
            shutil.rmtree(staging, ignore_errors=True)

    def drafts(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """Write the files aside, and say where each path's draft is."""
        drafts = {}
        for path, data in files.items():
            drafts[path] = draft = self._aside(path)
            mode = 0o777 if path in self._plan.executable else 0o666
            opener = partial(os.open, mode=mode)
            with (
                blaming(self._plan.out, path),
                open(draft, "xb", opener=opener) as file,
            ):
                file.write(data)
        return drafts

    def move_in(self, drafts: Mapping[str, str]) -> None:
        out = self._plan.out
        for folder in sorted({os.path.dirname(path) for path in drafts}):
            _make_folder(out / folder, self._undo)
        for path, draft in drafts.items():
            file = self._root + path
            with blaming(out, path):
                if os.path.isfile(file):
                    # A copy, so that the file is never absent.
                    old = shutil.copy2(file, self._aside(path))
                    self._undo.callback(_attempt, os.replace, old, file)
                else:
                    self._undo.callback(_attempt, os.unlink, file)
                os.replace(draft, file)

    def move_out(self, paths: Iterable[str]) -> None:
        out, gone = self._plan.out, []
        for path in paths:
            old = self._aside(path)
            self._undo.callback(_attempt, _put_back, old, out / path)
            os.replace(out / path, old)
            gone.append(path)
        # A file may be about to take a folder's place.
        _remove_empty_folders(out, gone)

    def _aside(self, path: str) -> str:
        return f"{self._staging(os.path.dirname(path))}/{next(self._numbers)}"

    def _staging(self, name: str) -> Path:
        """A folder on the same file system as this one, as a rename needs."""
        if name not in self._by_folder:
            is_new = name in self._leaving or not os.path.exists(self._root + name)
            self._by_folder[name] = (
                self._staging(os.path.dirname(name))
                if name and is_new
                else self._staging_near(self._plan.out / name)
            )
        return self._by_folder[name]

    def _staging_near(self, folder: Path) -> Path:
        if not folder.is_dir():
            raise NotADirectoryError(0, "this is not a folder", str(folder))
        if self._by_device and not os.access(folder, os.W_OK):
            raise PermissionError(0, "this folder is read-only", str(folder))
        device = folder.stat().st_dev
        if device not in self._by_device:
            self._by_device[device] = folder / STAGING
            shutil.rmtree(folder / STAGING, ignore_errors=True)
            with blaming(folder):
                (folder / STAGING).mkdir()
        return self._by_device[device]


def _make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.exists():
        _make_folder(folder.parent, undo)
        undo.callback(_attempt, os.rmdir, folder)
        folder.mkdir()


def _put_back(old: str, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    os.replace(old, file)


def _attempt(step: Callable[..., None], *paths: str | Path) -> None:
    with suppress(OSError):
        step(*paths)


def _remove_empty_folders(out: Path, removed: Iterable[str]) -> None:
    folders = {folder for path in removed for folder in Path(path).parents[:-1]}
    for folder in sorted(folders, reverse=True):
        _attempt(os.rmdir, out / folder)
