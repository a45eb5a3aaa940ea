"""Writes the rules of arguments out as one function, as `dataclasses` does `__init__`.

To see that a value is right takes less time than a call does, so a checker that calls a
method for each rule would cost more than the rendering. Each type therefore states its
rules as a few lines of source: a test, and the method that is called only if the test
fails, to convert the value or to say in a sentence what is wrong. Those lines are the
only checker, for a library call, a client's request, a model's answer and the compiler.

No value or name of a spec becomes source. They are bound as constants, so text stays
text, and all checks of one shape share their compiled code.
"""

from functools import cache
from typing import Any, Literal, Self


class Source:
    """The body of a checking function, while it is being written."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._constants: list[object] = []
        self._constant_names: dict[int, str] = {}
        self._indent = "  "
        self._names = 0
        # The variable in which the function adds up what it has seen, if it has one.
        self.total: Literal["size", "keys"] | None = None

    def constant(self, value: object) -> str:
        if not (name := self._constant_names.get(key := id(value))):
            name = self._constant_names[key] = f"c{len(self._constants)}"
            self._constants.append(value)
        return name

    def variable(self) -> str:
        self._names += 1
        return f"v{self._names}"

    def add(self, *statements: str) -> None:
        self._lines.append(self._indent + "; ".join(statements))

    def block(self, head: str) -> Self:
        """For `with`, inside which the lines are indented."""
        self._lines.append(f"{self._indent}{head}:")
        return self

    def __enter__(self) -> None:
        self._indent += " "

    def __exit__(self, *_: object) -> None:
        self._indent = self._indent[:-1]

    def demand(self, tests: list[str], refusal: str) -> None:
        if tests:
            self.add(f"if not ({' and '.join(tests)}): raise {refusal}")

    def between(self, value: str, low: float | None, high: float | None) -> list[str]:
        limits = ((">=", low), ("<=", high))
        return [f"{value} {s} {self.constant(n)}" for s, n in limits if n is not None]

    def count(self, total: Literal["size", "keys"], amount: str) -> None:
        if total == self.total:
            self.add(f"{total} += {amount}")

    def function(self, parameter: str) -> Any:
        body = "\n".join(self._lines)
        return _compiled(parameter, len(self._constants), body)(*self._constants)


@cache
def _compiled(parameter: str, constants: int, body: str) -> Any:
    bound = ", ".join(f"c{number}" for number in range(constants))
    source = f"def bind({bound}):\n def check({parameter}):\n{body}\n return check"
    names: dict[str, Any] = {}
    exec(source, names)  # noqa: S102 - the source is ours alone
    return names["bind"]
