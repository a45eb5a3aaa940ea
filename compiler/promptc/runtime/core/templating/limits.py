"""Operations whose cost a caller's value decides. Each refuses before it spends."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from ..errors import RenderError

T = TypeVar("T")
Number = TypeVar("Number", int, float)

MAX_RANGE = 1_000_000
MAX_STEPS = 2_000_000
MAX_WIDTH = 1_000
MAX_TEXT = 50_000_000
MAX_POWER_BITS = 10_000


def _check(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise RenderError(f"The output would be too long: {what.format(limit)}.")


def bounded_range(*bounds: int) -> range:
    numbers = range(*bounds)
    size = len(numbers[: MAX_RANGE + 1])
    _check(size, MAX_RANGE, "range() has a limit of {:,} steps")
    return numbers


def bounded_width(width: int) -> int:
    _check(abs(width), MAX_WIDTH, "a width or count has a limit of {:,}")
    return width


def bounded_margin(margin: str) -> str:
    bounded_width(len(margin))
    return margin


def check_text(length: int) -> None:
    _check(length, MAX_TEXT, "a computed text has a limit of {:,} characters")


def repeat(text: str, times: int) -> str:
    check_text(len(text) * times)
    return text * times


def repeat_items(items: Sequence[T], times: int) -> list[T]:
    _check(len(items) * times, MAX_RANGE, "a computed list has a limit of {:,} items")
    check_text(sum(len(str(item)) for item in items) * times)
    return list(items) * times


def replace(text: str, old: str, new: str, count: int = -1) -> str:
    found = text.count(old)
    check_text(len(new) * (found if count < 0 else min(found, count)))
    return text.replace(old, new, count)


def join(separator: str, texts: Iterable[str]) -> str:
    parts, length = [], 0
    for text in texts:
        length += len(text) + len(separator)
        check_text(length)
        parts.append(text)
    return separator.join(parts)


def power(base: Number, exponent: Number) -> Number:
    if isinstance(base, int) and isinstance(exponent, int):
        bits = (abs(base).bit_length() - 1) * max(exponent, 0)
        _check(bits, MAX_POWER_BITS, "a power has a limit of {:,} bits")
    result: Number = base**exponent
    return result


class Steps:
    """Counts the turns of nested loops, which may run for long and write nothing."""

    def __init__(self) -> None:
        self._taken = 0

    def count(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            self._taken += 1
            if self._taken > MAX_STEPS:
                _check(
                    self._taken, MAX_STEPS, "nested loops have a limit of {:,} steps"
                )
            yield item
