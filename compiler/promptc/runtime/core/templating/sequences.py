"""Items that may not exist. `None` stands for Jinja's undefined."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from ..errors import RenderError

T = TypeVar("T")
Other = TypeVar("Other")


def _itself(item: T) -> T:
    return item


def item_at(items: Sequence[T], index: int) -> T | None:
    return items[index] if -len(items) <= index < len(items) else None


def first(items: Iterable[T]) -> T | None:
    return next(iter(items), None)


def or_else(value: T | None, default: Other) -> T | Other:
    return default if value is None else value


def defined(value: T | None) -> T:
    """The value, where Jinja would fail without one."""
    if value is None:
        raise RenderError("The template uses an item that does not exist.")
    return value


def unique(items: Iterable[T], key: Callable[[T], object] = _itself) -> Iterator[T]:
    firsts: dict[object, T] = {}
    for item in items:
        firsts.setdefault(key(item), item)
    return iter(firsts.values())


def printed(value: object) -> str:
    return "" if value is None else str(value)


def smallest(items: Iterable[T], key: Callable[[T], Any] = _itself) -> T | None:
    return min(items, key=key, default=None)


def largest(items: Iterable[T], key: Callable[[T], Any] = _itself) -> T | None:
    return max(items, key=key, default=None)
