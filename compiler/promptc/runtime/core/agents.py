"""A prompt whose replies can be read: it has tools, a history or an `output`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

from .calls import AnyCall
from .errors import RequestError, quoted
from .messages import Message, Model, Result, Tool
from .prompt import Prompt

if TYPE_CHECKING:
    from .replies import Reply

Calls = TypeVar("Calls", bound=AnyCall)
Tools = Iterable[Tool | Mapping[str, Any]]


def _tool(given: Tool | Mapping[str, Any]) -> Tool:
    match given:
        case Tool():
            return given
        case {"function": {"name": str()} as tool}:
            api, key = "chat", "parameters"
        case {"type": "function", "name": str()} as tool:
            api, key = "responses", "parameters"
        case {"name": str(), "input_schema": _} as tool:
            api, key = "anthropic", "input_schema"
        case {"name": str(), "parameters_json_schema": _} as tool:
            api, key = "google", "parameters_json_schema"
        case {"name": str(), "inputSchema": _} as tool:
            api, key = "mcp", "inputSchema"
        case _:
            raise RequestError(
                f"A tool is a Tool, or a function as an API or MCP lists it, but got"
                f" {quoted(given)}. A provider's own tools go into extra={{'tools': [...]}}."
            )
    return Tool(
        tool["name"], tool.get("description"), tool.get(key), given={api: given}
    )


class Readable(Result):
    def _with_tools(self, tools: Tools) -> Self:
        result = type(self)([], self.version)
        vars(result).update(vars(self), tools=[*self.tools, *map(_tool, tools)])
        return result

    def _read(self, reply: object) -> Reply[Any, Any]:
        from .replies import read

        return read(reply, self.tools, self.parse)


class AgentResult(Readable, Generic[Calls]):
    """A rendered prompt whose model may call tools."""

    def with_tools(self, tools: Tools) -> AgentResult[AnyCall]:
        """The same, with more tools."""
        return cast("AgentResult[AnyCall]", self._with_tools(tools))

    def read(self, reply: object) -> Reply[Calls, Mapping[str, Any]]:
        """What the model said, from an SDK's reply or its JSON."""
        return self._read(reply)


class AgentPrompt(Prompt, Generic[Calls]):
    _result_type = AgentResult

    if TYPE_CHECKING:

        def result(
            self,
            messages: list[Message],
            model: Model | None = None,
            tools: Sequence[Tool] | None = None,
        ) -> AgentResult[Calls]: ...
