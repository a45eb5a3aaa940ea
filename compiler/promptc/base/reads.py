"""One look at a project's files, which records what each piece of work depends on.

The cache must know when a result is out of date, and lists of dependencies that are
kept by hand go wrong. So all work reads through `Reads`, and inside `recording()` each
read is noted as a *dependency*: a string that holds the call, such as `kind a/b.md`.
With it goes a *digest* of what came back, also if that was an error or "there is none",
because a file that appears later can change a result too. Parsed declarations, such
as one partial, take part as *facts*, whose digests are given with `define`.

To test a cached result, the cache looks up `Reads.digests` for each of its dependencies,
which makes the call again, and compares. Each call is made only once, so that all work
sees the files of one moment, and one read serves every prompt that depends on it.
"""

import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar, overload

from promptc.base.files import Files, Kind

T = TypeVar("T")
U = TypeVar("U")

# The digest of each dependency.
Dependencies = dict[str, str]

_RECORDING: ContextVar[Dependencies | None] = ContextVar("dependencies", default=None)


def digest_of(content: object) -> str:
    """A digest of bytes, or of plain data whose `repr` says all about it."""
    data = (
        content if isinstance(content, bytes | memoryview) else repr(content).encode()
    )
    return hashlib.sha256(data).hexdigest()[:32]


@contextmanager
def recording() -> Iterator[Dependencies]:
    """What the block depends on. A recording around this one does not get it."""
    dependencies: Dependencies = {}
    token = _RECORDING.set(dependencies)
    try:
        yield dependencies
    finally:
        _RECORDING.reset(token)


class _Digests(dict[str, str]):
    def __init__(self, compute: Callable[[str], str]) -> None:
        self._compute = compute

    def __missing__(self, dependency: str) -> str:
        return self.setdefault(dependency, self._compute(dependency))


class Reads(Files):
    """Files that make each call once, so later saves do not show through."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._results: dict[str, Any] = {}
        self.digests: dict[str, str] = _Digests(self._compute)
        # The bytes that were read, by their digests.
        self.contents: dict[str, bytes] = {}

    def read(self, path: str | Path, limit: int = sys.maxsize) -> bytes:
        data: bytes = self._call(f"read {limit} {path}")
        return data

    def kind(self, path: str | Path) -> Kind | None:
        kind: Kind | None = self._call(f"kind {path}")
        return kind

    def entries(self, folder: str | Path) -> Mapping[str, Kind]:
        entries: Mapping[str, Kind] = self._call(f"entries {folder}")
        return entries

    def real(self, path: str | Path) -> str:
        real: str = self._call(f"real {path}")
        return real

    def can_run(self, path: str | Path) -> bool:
        return bool(self._call(f"can_run {path}"))

    def define(self, fact: str, digest: str) -> str:
        """Give a fact its digest, before its first use. Returns its dependency."""
        self.digests[dependency := f"fact {fact}"] = digest
        return dependency

    def depend_on(self, dependencies: Iterable[str]) -> None:
        """The work at hand depends on these."""
        if (recorded := _RECORDING.get()) is not None:
            for dependency in dependencies:
                recorded[dependency] = self.digests[dependency]

    def paths_read(self, dependencies: Iterable[str] | None = None) -> list[str]:
        """The files among these dependencies, or else all that were read so far."""
        calls = self.digests if dependencies is None else dependencies
        return [call.split(" ", 2)[2] for call in calls if call.startswith("read ")]

    def _call(self, dependency: str) -> Any:
        recorded, digest = _RECORDING.get(), self.digests[dependency]
        if recorded is not None:
            recorded[dependency] = digest
        result = self._results[dependency]
        if isinstance(result, OSError):
            raise result.with_traceback(None)
        return result

    def _compute(self, dependency: str) -> str:
        method, _, subject = dependency.partition(" ")
        if method == "fact":
            return ""  # never defined, as for a partial that nobody declares
        try:
            if method == "read":
                limit, _, path = subject.partition(" ")
                data = self._results[dependency] = self._files.read(path, int(limit))
                self.contents[digest := digest_of(data)] = data
                return digest
            result = self._results[dependency] = getattr(self._files, method)(subject)
        except OSError as error:
            self._results[dependency] = error
            return digest_of((error.errno, vars(error)))
        return digest_of(result)


class WatchedTable(Mapping[str, T]):
    """Whoever looks a name up depends on that entry alone, or on there being none."""

    def __init__(
        self, reads: Reads, fact: str, entries: Mapping[str, tuple[T, str]]
    ) -> None:
        """Each entry is a value and its digest."""
        self._reads, self._entries = reads, entries
        self._names = reads.define(fact, digest_of(list(entries)))
        for name, (_, digest) in entries.items():
            reads.define(f"{fact} {name}", digest)

    def __getitem__(self, name: str) -> T:
        self._reads.depend_on([f"{self._names} {name}"])
        return self._entries[name][0]

    def __iter__(self) -> Iterator[str]:
        self._reads.depend_on([self._names])
        return iter(self._entries)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class WatchedList(Sequence[T]):
    """Whoever looks into it depends on all of it."""

    def __init__(
        self, reads: Reads, fact: str, items: Sequence[T], digest: str
    ) -> None:
        self._reads, self._items = reads, items
        self._dependencies = [reads.define(fact, digest)]
        self._derived: dict[object, Any] = {}

    def derive(self, work: Callable[[Sequence[T]], U]) -> U:
        """`work(items)`, worked out once."""
        self._reads.depend_on(self._dependencies)
        if work not in self._derived:
            self._derived[work] = work(self._items)
        result: U = self._derived[work]
        return result

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[T]: ...
    def __getitem__(self, index: int | slice) -> T | Sequence[T]:
        self._reads.depend_on(self._dependencies)
        return self._items[index]

    def __iter__(self) -> Iterator[T]:
        self._reads.depend_on(self._dependencies)
        return iter(self._items)

    def __len__(self) -> int:
        self._reads.depend_on(self._dependencies)
        return len(self._items)
