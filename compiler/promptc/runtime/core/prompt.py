"""The checks at both ends of a prompt function."""

from collections.abc import Mapping, Sequence
from operator import call
from typing import TypeVarTuple

from .arguments import Argument, Invalid, Missing, Sent
from .errors import ArgumentError
from .guards import DEFAULT_GUARDS, Guards
from .messages import Message, Model, Result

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
        model: Model | None = None,
        metadata: Mapping[str, object] | None = None,
    ) -> None:
        self.name = name
        self.version = version
        self.arguments = arguments
        self.description = description
        self.guards = guards
        self.deprecated = deprecated
        # Whether rendering may wait for a disk or a provider.
        self.blocking = blocking
        self.model = model
        self.metadata = metadata
        self.json_arguments = [a.name for a in arguments if a.is_json]
        self.check_length = guards.check_length
        self._checkers = [argument.argument_checker(guards) for argument in arguments]

    def check(self, *values: *Values) -> tuple[*Values]:
        """The arguments, converted and with their defaults filled in."""
        try:
            return tuple(map(call, self._checkers, values))  # type: ignore[return-value]
        except Invalid:
            raise self.complaint(values) from None

    def as_sent(self, given: Mapping[str, object]) -> Mapping[str, object]:
        """A client's arguments, marked where their text is JSON that is yet to be read."""
        texts = {name: given.get(name) for name in self.json_arguments}
        return {**given, **{n: Sent(v) for n, v in texts.items() if isinstance(v, str)}}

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

    def result(self, messages: list[Message], model: Model | None = None) -> Result:
        """The messages as a result, if they pass the output guards."""
        self.guards.check_output(messages)
        result = Result(messages, self.version, self.deprecated)
        if model := model or self.model:
            result.model = model
        if self.metadata:
            result.metadata = self.metadata
        return result
