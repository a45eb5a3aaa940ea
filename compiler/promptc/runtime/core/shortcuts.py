"""Writes a check out as one function, as `dataclasses` does for `__init__`.

Nearly every value needs no conversion, and to see that takes less time than a call.
A shortcut only accepts: whatever it doubts goes to the type's own checker. No value
or name of a spec becomes source, so checks of one shape share their compiled code.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


class Shortcut:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._constants: list[object] = []
        self._depth = 2
        self._names = 0

    def constant(self, value: object) -> str:
        self._constants.append(value)
        return f"c{len(self._constants) - 1}"

    def variable(self) -> str:
        self._names += 1
        return f"v{self._names}"

    def add(self, *lines: str) -> None:
        self._lines += (" " * self._depth + line for line in lines)

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        self.add(f"{head}:")
        self._depth += 1
        yield
        self._depth -= 1

    def demand(self, test: str) -> None:
        self.add(f"if not ({test}): return None")

    def between(self, value: str, low: float | None, high: float | None) -> str:
        """More of a test, to follow another."""
        limits = ((">=", low), ("<=", high))
        return "".join(
            f" and {value} {sign} {self.constant(limit)}"
            for sign, limit in limits
            if limit is not None
        )

    def function(self, parameter: str) -> Any:
        constants = ", ".join(f"c{index}" for index in range(len(self._constants)))
        head = [f"def bind({constants}):", f" def check({parameter}):"]
        source = "\n".join([*head, *self._lines, " return check"])
        return _compiled(source)(*self._constants)


@cache
def _compiled(source: str) -> Any:
    names: dict[str, Any] = {}
    exec(source, names)  # noqa: S102 - the source is ours alone
    return names["bind"]
