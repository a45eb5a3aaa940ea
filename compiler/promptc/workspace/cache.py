"""Results by shelf and key, in memory and, between commands, on disk.

A shelf's file is a checksum and JSON. The checksum also covers the compiler and the
project, so a file that is damaged or was written for another counts as empty. Files are
replaced whole, so builds need no lock to share them.
"""

import json
import os
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import promptc
from promptc.base.files import DISK, write_atomically
from promptc.base.progress import Progress, unseen
from promptc.base.reads import Reads, mark_of, recording

T = TypeVar("T")
Shelf = dict[str, Any]
# The questions that work asked, their marks, the marks of its bytes, and its result.
_Entry = list[Any]

MAX_BYTES = 500_000_000
MAX_FILES = 1_000

# Stands for bytes in JSON, with their mark.
_BYTES = "\0"


@cache
def compiler_mark() -> str:
    """Of our own files, of Python, and of the version of black and every library."""
    found: list[object] = [sys.version]
    home = os.path.dirname(promptc.__file__)
    for folder, folders, names in os.walk(home):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for path in sorted(os.path.join(folder, name) for name in names):
            with suppress(OSError):
                found += [path.removeprefix(home), mark_of(DISK.read(path))]
    # These names hold the versions, and `importlib.metadata` takes long to say so.
    for folder in sys.path:
        with suppress(OSError):
            names = os.listdir(folder)
            found += sorted(n for n in names if n.endswith((".dist-info", ".egg-info")))
    return mark_of(found)


class Cache:
    def __init__(self, folder: Path | None = None, project: str = "") -> None:
        """Without a folder, it lives in memory alone."""
        self._folder, self._project = folder, project
        self._shelves: dict[str, Shelf] = {}

    @staticmethod
    def of_user(path: Path) -> "Cache":
        """The one that commands share for the specs at `path`."""
        from platformdirs import user_cache_path

        # Beside it lie folders named for packages, which have no hyphen.
        folder = user_cache_path("promptc") / "build-cache"
        return Cache(folder, f"{os.path.abspath(path)} {path}")

    @contextmanager
    def shelf(self, name: str) -> Iterator[Shelf]:
        """What was kept under this name. Replace its values, but do not change them.

        Only a process's first use goes to disk, so that a reload waits for no write.
        """
        is_first = name not in self._shelves
        old = self._load(name) if is_first else self._shelves[name]
        yield (new := dict(old))
        self._shelves[name] = new
        if is_first and new != old:
            self._store(name, new)

    def remember(
        self,
        name: str,
        reads: Reads,
        keys: Collection[str],
        work: Callable[[str], T],
        progress: Progress = unseen,
        label: str = "",
    ) -> dict[str, T]:
        """`work(key)` for each key, unless all that it read last time is unchanged.

        Results are JSON. They may hold bytes too, which are kept as a reference to the
        file that had them.
        """
        with self.shelf(name) as shelf:
            for key in shelf.keys() - keys:
                del shelf[key]
            stale = [key for key in keys if not _is_fresh(shelf.get(key), reads)]
            for key in progress(stale, len(stale), label):
                with recording() as asked:
                    result = work(key)
                shelf[key] = [[*asked], [*asked.values()], *_packed(result, reads)]
        return {key: _unpacked(shelf[key], reads) for key in keys}

    def _file(self, folder: Path, name: str) -> Path:
        return folder / mark_of((self._project, name))

    def _checksum(self, name: str, body: bytes) -> bytes:
        return mark_of((compiler_mark(), self._project, name, mark_of(body))).encode()

    def _load(self, name: str) -> Shelf:
        shelf: Shelf = {}
        if self._folder:
            with suppress(OSError):
                file = self._file(self._folder, name)
                checksum, _, body = DISK.read(file, MAX_BYTES).partition(b"\n")
                if checksum == self._checksum(name, body):
                    shelf = json.loads(body)
                    os.utime(file)  # it is in use, so others go first
        return shelf

    def _store(self, name: str, shelf: Shelf) -> None:
        if self._folder:
            body = json.dumps(shelf, separators=(",", ":")).encode()
            data = b"\n".join([self._checksum(name, body), body])
            with suppress(OSError):
                # It holds the text of prompts.
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                write_atomically(self._file(self._folder, name), data)
                _trim(self._folder)


def _is_fresh(entry: _Entry | None, reads: Reads) -> bool:
    if entry is None:
        return False
    questions, marks, files, _ = entry
    is_same: bool = marks == [*map(reads.marks.__getitem__, questions)]
    return is_same and (not files or reads.contents.keys() >= set(files))


def _packed(result: object, reads: Reads) -> tuple[list[str], Any]:
    """The marks of its bytes, and the result as the disk would give it back."""
    marks = []

    def reference(data: object) -> dict[str, str]:
        if not isinstance(data, bytes):
            raise TypeError(f"the cache cannot hold a {type(data).__name__}")
        marks.append(mark_of(data))
        reads.contents[marks[-1]] = data
        return {_BYTES: marks[-1]}

    return marks, json.loads(json.dumps(result, default=reference))


def _unpacked(entry: _Entry, reads: Reads) -> Any:
    _, _, marks, result = entry
    if not marks:
        return result

    def filled(table: dict[str, Any]) -> object:
        return reads.contents[table[_BYTES]] if table.get(_BYTES) in marks else table

    return json.loads(json.dumps(result), object_hook=filled)


def _trim(folder: Path) -> None:
    """Delete the files that were used longest ago, down to the limits."""
    found = []
    for name in os.listdir(folder):
        with suppress(OSError):  # another build may be at it too
            status = os.lstat(os.path.join(folder, name))
            found.append((status.st_mtime_ns, status.st_size, name))
    total = 0
    for count, (_, size, name) in enumerate(sorted(found, reverse=True), 1):
        total += size
        if total > MAX_BYTES or count > MAX_FILES:
            with suppress(OSError):
                (folder / name).unlink()
