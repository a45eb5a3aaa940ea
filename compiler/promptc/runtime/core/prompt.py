"""The checks at both ends of a prompt function."""

from collections.abc import Mapping, Sequence
from typing import Protocol, TypeVarTuple

from .arguments import Argument, Check, Invalid, Missing, Sent
from .errors import ArgumentError
from .guards import DEFAULT_GUARDS, Guards
from .messages import Message, Model, Result
from .shortcuts import Shortcut

Values = TypeVarTuple("Values")


class _CheckAll(Protocol):
    def __call__(self, *values: *Values) -> tuple[*Values]:
        """The arguments, converted and with their defaults filled in."""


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
        # The longest text that passes the output guards unseen.
        self._room = -1 if guards.deny_output else guards.max_output_length
        # Made when they are needed, as a large catalogue would hold thousands.
        self._checkers: dict[int, Check] = {}
        self.check: _CheckAll = self._written_out()

    def _written_out(self) -> _CheckAll:
        code, guards = Shortcut(), self.guards
        given = [code.variable() for _ in self.arguments]
        code.add(f"[{', '.join(given)}] = values")
        check_one = code.constant(self._check_one)
        checked = []
        for index, (argument, value) in enumerate(zip(self.arguments, given)):
            check = f"{check_one}({index}, values)"
            if shortcut := argument.shortcut(guards):
                check = f"{code.constant(shortcut)}({value}) or {check}"
            else:
                usual = argument.usual_argument(value, guards, code)
                check = f"{value} if {usual} else {check}"
            if not argument.required or argument.default is not None:
                default = code.constant(argument.default)
                check = f"{default} if {value} is None else {check}"
            checked.append(f"{check}, ")
        code.add(f"return ({''.join(checked)})")
        check_all: _CheckAll = code.function("*values")
        return check_all

    def _check_one(self, index: int, values: Sequence[object]) -> object:
        if index not in self._checkers:
            self._checkers[index] = self.arguments[index].argument_checker(self.guards)
        try:
            return self._checkers[index](values[index])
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
        text = messages[0].content if len(messages) == 1 else None
        if type(text) is not str or len(text) > self._room:
            self.guards.check_output(messages)
        result = Result(messages, self.version, self.deprecated)
        if model := model or self.model:
            result.model = model
        if self.metadata:
            result.metadata = self.metadata
        return result
