"""Results by section and key, in memory and, between commands, on disk.

A section's file is a row of records, each with a checksum and some entries. A rebuild
appends those that it changed, and writes the file anew when many are out of date.
The checksum also covers the compiler and the project, so a record that is damaged or was
written for another counts as absent. Each entry holds what tells whether it still stands,
so any mix of records is right, and builds need no lock to share them.
"""

import marshal
import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import promptc
from promptc.base.files import DISK, write_atomically
from promptc.base.progress import Progress, unseen
from promptc.base.reads import Reads, digest_of, recording
from promptc.base.workers import map_on_cores

T = TypeVar("T")
CacheSection = dict[str, Any]
# What the work depended on, those digests, the digests of its files, and its result.
_Entry = tuple[list[str], list[str], list[str], Any]

MAX_BYTES = 500_000_000
MAX_FILES = 1_000

# A record starts with its checksum and its size.
_CHECKSUM, _HEADER = 32, 40
# So that a large section is never in memory twice.
_ENTRIES_PER_RECORD = 250
# With a digest, it stands for the bytes of a file.
_FILE = "\0"


@cache
def compiler_digest() -> str:
    """A digest of our own files and of the versions of Python and every library."""
    found: list[object] = [sys.version]
    home = os.path.dirname(promptc.__file__)
    for folder, folders, names in os.walk(home):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for path in sorted(os.path.join(folder, name) for name in names):
            with suppress(OSError):
                found += [path.removeprefix(home), digest_of(DISK.read(path))]
    # These names hold the versions, and `importlib.metadata` takes long to say so.
    for folder in sys.path:
        with suppress(OSError):
            names = os.listdir(folder)
            found += sorted(n for n in names if n.endswith((".dist-info", ".egg-info")))
    return digest_of(found)


class Cache:
    def __init__(
        self, folder: Path | None = None, project: str = "", seed: "Cache | None" = None
    ) -> None:
        """Without a folder, it lives in memory alone. A new section starts as the seed's."""
        self._folder, self._project, self._seed = folder, project, seed
        self._sections: dict[str, CacheSection] = {}
        # Entries that were made before their section was asked for.
        self._early: dict[str, CacheSection] = {}

    @staticmethod
    def of_user(path: Path, start: Path = Path()) -> "Cache":
        """The one that commands in the folder `start` share for the specs at `path`."""
        from platformdirs import user_cache_path

        # Beside it lie folders named for packages, which have no hyphen.
        folder = user_cache_path("promptc") / "build-cache"
        return Cache(folder, f"{os.path.abspath(start / path)} {path}")

    def for_revisions(self) -> "Cache":
        """For earlier states of the same specs. It leaves this one as it is."""
        return Cache(self._folder, f"{self._project} in git", seed=self)

    @contextmanager
    def section(self, name: str) -> Iterator[CacheSection]:
        """What was kept under this name. Replace its values, but do not change them.

        Only a process's first use goes to disk, so that a reload waits for no write.
        """
        is_first = name not in self._sections
        old, room = self._load(name) if is_first else (self._sections[name], 0)
        yield (new := dict(old))
        self._sections[name] = new
        if is_first and self._folder and new != old:
            changed = {k: v for k, v in new.items() if k not in old or old[k] != v}
            adds = len(changed) <= room and old.keys() <= new.keys()
            # A text of another class than `str` cannot be kept, which only costs time.
            with suppress(OSError, ValueError):
                self._store(self._folder, name, changed if adds else new, adds)

    def remember(
        self,
        name: str,
        reads: Reads,
        keys: Collection[str],
        work: Callable[[str], T],
        progress: Progress = unseen,
        label: str = "",
        ahead: Sequence[tuple[str, Callable[[str], object]]] = (),
    ) -> dict[str, T]:
        """`work(key)` for each key, unless all that it read last time is unchanged.

        Results are plain data, of the built-in types themselves. The bytes of a file that
        was read are kept as a reference. Long work may run in another process.

        `ahead` has the work of sections that will be asked for next. It is done straight
        after each key's own, while what both need is in that process's memory.
        """

        def entries(key: str) -> dict[str, _Entry]:
            made = {name: _entry(work, key, reads)}
            for later, its_work in ahead:
                # In its own turn it raises again, unless the command has ended by then.
                with suppress(Exception):
                    made[later] = _entry(its_work, key, reads)
            return made

        def is_fresh(entry: _Entry) -> bool:
            return entry[1] == [*map(reads.digests.__getitem__, entry[0])]

        def are_fresh(made: dict[str, _Entry]) -> bool:
            """A worker may have seen a file as it was at another moment."""
            return all(map(is_fresh, made.values()))

        with self.section(name) as section:
            section |= self._early.pop(name, {})
            for key in section.keys() - keys:
                del section[key]
            stale = [k for k in keys if k not in section or not is_fresh(section[k])]
            done = map_on_cores(entries, stale, progress, label, holds_here=are_fresh)
            for key, made in zip(stale, done, strict=True):
                section[key] = made.pop(name)
                for later, entry in made.items():
                    self._early.setdefault(later, {})[key] = entry
        return {key: _result(section[key], reads) for key in keys}

    def _file(self, folder: Path, name: str) -> Path:
        return folder / digest_of((self._project, name))

    def _checksum(self, name: str, body: bytes | memoryview) -> bytes:
        return digest_of(
            (compiler_digest(), self._project, name, digest_of(body))
        ).encode()

    def _load(self, name: str) -> tuple[CacheSection, int]:
        """The section, and how many entries may still be appended to its file."""
        section: CacheSection = {}
        if self._folder:
            with suppress(OSError):
                file, count = self._file(self._folder, name), 0
                rest = memoryview(DISK.read(file, MAX_BYTES))
                while rest:
                    end = _HEADER + int.from_bytes(rest[_CHECKSUM:_HEADER])
                    if rest[:_CHECKSUM] != self._checksum(name, rest[_HEADER:end]):
                        return section, 0
                    section |= (entries := marshal.loads(rest[_HEADER:end]))
                    rest, count = rest[end:], count + len(entries)
                os.utime(file)  # it is in use, so others go first
                return section, len(section) * 5 // 4 - count
        return self._seed._load(name)[0] if self._seed else section, 0

    def _store(
        self, folder: Path, name: str, entries: CacheSection, adds: bool
    ) -> None:
        file, records = self._file(folder, name), self._records(name, entries)
        # It holds the text of prompts.
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if adds:
            with file.open("ab") as log:
                log.writelines(records)
        else:
            write_atomically(file, records)
        _trim(folder)

    def _records(self, name: str, entries: CacheSection) -> Iterator[bytes]:
        rest = iter(entries.items())
        while some := dict(islice(rest, _ENTRIES_PER_RECORD)):
            body = marshal.dumps(some)
            size = len(body).to_bytes(_HEADER - _CHECKSUM)
            yield self._checksum(name, body) + size + body


def _entry(work: Callable[[str], object], key: str, reads: Reads) -> _Entry:
    with recording() as dependencies:
        result = work(key)
    files, held = {d for d in dependencies.values() if d in reads.contents}, []

    def reference(value: object) -> object:
        if isinstance(value, bytes) and (digest := digest_of(value)) in files:
            held.append(digest)
            return {_FILE: digest}
        return value

    result = _with_each(reference, result) if files else result
    return [*dependencies], [*dependencies.values()], held, result


def _result(entry: _Entry, reads: Reads) -> Any:
    _, _, held, result = entry
    if not held:
        return result

    def content(value: Any) -> object:
        is_reference = isinstance(value, dict) and value.get(_FILE) in held
        return reads.contents[value[_FILE]] if is_reference else value

    return _with_each(content, result)


def _with_each(change: Callable[[Any], object], data: Any) -> Any:
    """A copy of plain data, in which each value at any depth has gone through `change`."""
    if (changed := change(data)) is not data:
        return changed
    if isinstance(data, dict):
        return {key: _with_each(change, value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return type(data)([_with_each(change, value) for value in data])
    return data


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
