"""One look at a project, which notes what each piece of work has read.

A *question* is a call of `Files`, or a look at a named fact such as a partial. Its
*mark* stands for the content of the answer, also when that is "there is none". Work
need not be done again while its questions have the marks that they had.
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

# The mark of each question.
Asked = dict[str, str]

_ASKED: ContextVar[Asked | None] = ContextVar("asked", default=None)


def mark_of(content: object) -> str:
    """Of bytes, or of plain data whose `repr` says all about it."""
    data = content if isinstance(content, bytes) else repr(content).encode()
    return hashlib.sha256(data).hexdigest()[:32]


@contextmanager
def recording() -> Iterator[Asked]:
    """What the block asks. A recording around this one does not get it."""
    asked: Asked = {}
    token = _ASKED.set(asked)
    try:
        yield asked
    finally:
        _ASKED.reset(token)


class _Marks(dict[str, str]):
    def __init__(self, find: Callable[[str], str]) -> None:
        self._find = find

    def __missing__(self, question: str) -> str:
        return self.setdefault(question, self._find(question))


class Reads(Files):
    """Files that answer each question once, so later saves do not show through."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._answers: dict[str, Any] = {}
        self.marks: dict[str, str] = _Marks(self._find)
        # The bytes that were read, by their marks.
        self.contents: dict[str, bytes] = {}

    def read(self, path: str | Path, limit: int = sys.maxsize) -> bytes:
        data: bytes = self._ask(f"read {limit} {path}")
        return data

    def kind(self, path: str | Path) -> Kind | None:
        kind: Kind | None = self._ask(f"kind {path}")
        return kind

    def entries(self, folder: str | Path) -> Mapping[str, Kind]:
        entries: Mapping[str, Kind] = self._ask(f"entries {folder}")
        return entries

    def real(self, path: str | Path) -> str:
        real: str = self._ask(f"real {path}")
        return real

    def can_run(self, path: str | Path) -> bool:
        return bool(self._ask(f"can_run {path}"))

    def state(self, fact: str, mark: str) -> str:
        """Give a fact its mark, before anyone asks for it. Returns its question."""
        self.marks[question := f"fact {fact}"] = mark
        return question

    def note(self, questions: Iterable[str]) -> None:
        """The work at hand depends on these."""
        if (asked := _ASKED.get()) is not None:
            for question in questions:
                asked[question] = self.marks[question]

    def paths_read(self, questions: Iterable[str] | None = None) -> list[str]:
        """The files that these questions read, or else that any has so far."""
        asked = self.marks if questions is None else questions
        return [q.split(" ", 2)[2] for q in asked if q.startswith("read ")]

    def _ask(self, question: str) -> Any:
        asked, mark = _ASKED.get(), self.marks[question]
        if asked is not None:
            asked[question] = mark
        answer = self._answers[question]
        if isinstance(answer, OSError):
            raise answer.with_traceback(None)
        return answer

    def _find(self, question: str) -> str:
        method, _, subject = question.partition(" ")
        if method == "fact":
            return ""  # never stated, as for a partial that nobody declares
        try:
            if method == "read":
                limit, _, path = subject.partition(" ")
                data = self._answers[question] = self._files.read(path, int(limit))
                self.contents[mark := mark_of(data)] = data
                return mark
            answer = self._answers[question] = getattr(self._files, method)(subject)
        except OSError as error:
            self._answers[question] = error
            return mark_of((error.errno, vars(error)))
        return mark_of(answer)


class WatchedTable(Mapping[str, T]):
    """Whoever looks a name up depends on that entry alone, or on there being none."""

    def __init__(
        self, reads: Reads, fact: str, entries: Mapping[str, tuple[T, str]]
    ) -> None:
        """Each entry is a value and its mark."""
        self._reads, self._entries = reads, entries
        self._names = reads.state(fact, mark_of(list(entries)))
        for name, (_, mark) in entries.items():
            reads.state(f"{fact} {name}", mark)

    def __getitem__(self, name: str) -> T:
        self._reads.note([f"{self._names} {name}"])
        return self._entries[name][0]

    def __iter__(self) -> Iterator[str]:
        self._reads.note([self._names])
        return iter(self._entries)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class WatchedList(Sequence[T]):
    """Whoever looks into it depends on all of it."""

    def __init__(self, reads: Reads, fact: str, items: Sequence[T], mark: str) -> None:
        self._reads, self._items = reads, items
        self._questions = [reads.state(fact, mark)]

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[T]: ...
    def __getitem__(self, index: int | slice) -> T | Sequence[T]:
        self._reads.note(self._questions)
        return self._items[index]

    def __iter__(self) -> Iterator[T]:
        self._reads.note(self._questions)
        return iter(self._items)

    def __len__(self) -> int:
        self._reads.note(self._questions)
        return len(self._items)
