"""The checks at both ends of a prompt function."""

from collections.abc import Sequence
from operator import call
from typing import TypeVarTuple

from .arguments import Argument, Invalid, Missing
from .errors import ArgumentError
from .guards import DEFAULT_GUARDS, Guards
from .messages import Message, Result

Values = TypeVarTuple("Values")


class Prompt:
    """One version of a prompt: its arguments and its guards."""

    def __init__(
        self,
        name: str,
        version: str,
        arguments: Sequence[Argument] = (),
        *,
        description: str | None = None,
        guards: Guards = DEFAULT_GUARDS,
        deprecated: bool | str = False,
        blocking: bool = False,
    ) -> None:
        self.name = name
        self.version = version
        self.arguments = arguments
        self.description = description
        self.guards = guards
        self.deprecated = deprecated
        # Whether rendering may wait for a disk or a provider.
        self.blocking = blocking
        self.check_length = guards.check_length
        self._checkers = [argument.argument_checker(guards) for argument in arguments]

    def check(self, *values: *Values) -> tuple[*Values]:
        """The arguments, converted and with their defaults filled in."""
        try:
            return tuple(map(call, self._checkers, values))  # type: ignore[return-value]
        except Invalid:
            raise self.complaint(values) from None

    def complaint(
        self, values: Sequence[object], others: Sequence[str] = ()
    ) -> ArgumentError:
        """An error that names every problem with the values, after `others`."""
        problems, missing = list(others), []
        for argument, value in zip(self.arguments, values, strict=True):
            try:
                argument.accept(value, self.guards)
            except Invalid as invalid:
                problems += invalid.sentences("Argument", argument.name)
                if isinstance(invalid, Missing):
                    missing.append(argument.name)
        return ArgumentError(problems, missing)

    def result(self, messages: list[Message]) -> Result:
        """The messages as a result, if they pass the output guards."""
        self.guards.check_output(messages)
        return Result(messages, self.version, self.deprecated)
