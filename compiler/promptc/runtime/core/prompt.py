"""The checks at both ends of a prompt function."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeVarTuple

from .arguments import Argument, Invalid, Missing
from .checking import Source
from .errors import ArgumentError
from .guards import DEFAULT_GUARDS, Guards
from .messages import Message, Model, Result, Tool

Values = TypeVarTuple("Values")


class _CheckAll(Protocol):
    def __call__(self, *values: *Values) -> tuple[*Values]:
        """The arguments, converted and with their defaults filled in."""


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) else []


def _as_message(tools: Sequence[Tool]) -> Message:
    """All that the model reads of them, for the guards. It is worked out once a tool."""
    for tool in tools:
        if "_text" not in vars(tool):
            texts = _texts([tool.name, tool.description, tool.parameters])
            vars(tool)["_text"] = "\n".join(texts)
    return Message("system", "\n".join([vars(tool)["_text"] for tool in tools]))


class Prompt:
    """One version of a prompt: its arguments and its guards."""

    _result_type: type[Result] = Result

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
        aliases: Mapping[str, str] = {},
        tools: Sequence[Tool] = (),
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
        # All results share them.
        self.tools: Sequence[Tool] = tuple(tools)
        self._tools_message = _as_message(tools) if tools else None
        # The present name for each old name of an argument.
        self.aliases = aliases
        # The longest text that passes the output guards unseen.
        self._longest_unchecked = -1 if guards.deny_output else guards.max_output_length
        self.check: _CheckAll = self._write_check()

    @property
    def json_arguments(self) -> list[str]:
        """The names, old ones too, of the arguments that take any JSON."""
        names = [argument.name for argument in self.arguments if argument.is_json]
        return names + [old for old, name in self.aliases.items() if name in names]

    def _write_check(self) -> Any:
        code = Source()
        values = [code.variable() for _ in self.arguments]
        names = "".join([f"{value}, " for value in values])
        with code.block("try"):
            code.add(f"[{names}] = values")
            for argument, value in zip(self.arguments, values):
                argument.write_argument(value, self.guards, code)
            code.add(f"return ({names})")
        complaint = f"{code.constant(self)}.complaint(values)"
        code.add(f"except {code.constant(Invalid)}: raise {complaint} from None")
        return code.function("*values")

    def complaint(
        self, values: Sequence[object], others: Sequence[str] = ()
    ) -> ArgumentError:
        """An error that names every problem with the values, after `others`."""
        problems, missing = list(others), []
        for argument, value in zip(self.arguments, values, strict=True):
            try:
                argument.checker(self.guards)(value)
            except Invalid as invalid:
                problems += invalid.sentences("Argument", argument.name)
                if isinstance(invalid, Missing):
                    missing.append(argument.name)
        return ArgumentError(problems, missing)

    def result(
        self,
        messages: list[Message],
        model: Model | None = None,
        tools: Sequence[Tool] | None = None,
    ) -> Result:
        """The messages as a result, if they pass the output guards."""
        text = messages[0].content if len(messages) == 1 else None
        if tools := self.tools if tools is None else tools:
            said = self._tools_message if tools is self.tools else None
            self.guards.check_output([*messages, said or _as_message(tools)])
        elif type(text) is not str or len(text) > self._longest_unchecked:
            self.guards.check_output(messages)
        result = self._result_type(messages, self.version, self.deprecated)
        if model := model or self.model:
            result.model_in_use = model
        if tools:
            result.tools = tools
        if self.metadata:
            result.metadata = self.metadata
        return result
