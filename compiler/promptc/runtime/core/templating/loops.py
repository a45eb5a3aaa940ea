"""Jinja's `loop` variable."""

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from .sequences import item_at

T = TypeVar("T")
Choice = TypeVar("Choice")


class Loop(Generic[T]):
    def __init__(self, items: Iterable[T]) -> None:
        self._items = list(items)
        self._last_seen: tuple[object, ...] | None = None
        self.length = len(self._items)
        self.index0 = 0

    def __iter__(self) -> Iterator[tuple["Loop[T]", T]]:
        for index, item in enumerate(self._items):
            self.index0 = index
            yield self, item

    @property
    def index(self) -> int:
        return self.index0 + 1

    @property
    def revindex(self) -> int:
        return self.length - self.index0

    @property
    def revindex0(self) -> int:
        return self.revindex - 1

    @property
    def first(self) -> bool:
        return self.index0 == 0

    @property
    def last(self) -> bool:
        return self.index0 + 1 == self.length

    @property
    def previtem(self) -> T | None:
        return None if self.first else self._items[self.index0 - 1]

    @property
    def nextitem(self) -> T | None:
        return item_at(self._items, self.index)

    def cycle(self, *choices: Choice) -> Choice:
        return choices[self.index0 % len(choices)]

    def changed(self, *values: object) -> bool:
        previous, self._last_seen = self._last_seen, values
        return values != previous
