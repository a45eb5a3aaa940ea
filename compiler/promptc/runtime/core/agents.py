"""A prompt whose replies can be read: it has tools, a history or an `output`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

from .calls import AnyCall, plain
from .errors import RequestError, quoted
from .guards import DEFAULT_GUARDS
from .messages import Message, Model, Result, Tool
from .prompt import Prompt
from .structures import Instance

if TYPE_CHECKING:
    from .replies import Reply

Calls = TypeVar("Calls", bound=AnyCall)
Tools = Iterable[Tool | Mapping[str, Any] | Instance]
_FUNCTION = ("name", "description", "parameters")
_GOOGLE_KEYS = {"parameters_json_schema", "parametersJsonSchema"}


def _json_schema(schema: Any) -> Any:
    """Google's own kind of schema has its types in capitals."""
    if isinstance(schema, list):
        return [*map(_json_schema, schema)]
    if not isinstance(schema, dict):
        return schema
    own = {"type": kind.lower()} if isinstance(kind := schema.get("type"), str) else {}
    inner = {
        key: _json_schema(schema[key]) for key in ("items", "anyOf") if key in schema
    }
    if members := schema.get("properties"):
        inner["properties"] = {key: _json_schema(each) for key, each in members.items()}
    return schema | own | inner


def _tool(given: Tool | Mapping[str, Any] | Instance) -> Tool:
    forms: dict[str, object]
    tool: Any = plain(given) if hasattr(given, "model_fields_set") else given
    match tool:
        case Tool():
            return tool
        case {"function": {"name": str()}}:
            forms, tool = {"chat": tool}, tool["function"]
            schema = tool.get("parameters")
        case {"type": "function", "name": str()}:
            schema, forms = tool.get("parameters"), {"responses": tool}
        case {"name": str(), "input_schema": schema}:
            forms = {"anthropic": tool}
        case {"name": str(), "inputSchema": schema}:
            forms = {}
        case {"name": str()} if keys := tool.keys() & _GOOGLE_KEYS:
            schema, forms = tool[keys.pop()], {"google": tool}
        case {"name": str()} if tool.keys() <= {*_FUNCTION}:
            schema, forms = _json_schema(tool.get("parameters")), {}
        case _:
            raise RequestError(
                "A tool is this package's Tool, or a function as an API or MCP lists it,"
                f" but got {quoted(given)}. A provider's own tools go into"
                " extra={'tools': [...]}."
            )
    if tool.get("strict") and "anthropic" not in forms:  # both of OpenAI's APIs have it
        own = {key: tool[key] for key in (*_FUNCTION, "strict") if key in tool}
        forms.setdefault("chat", {"type": "function", "function": own})
        forms.setdefault("responses", {"type": "function", **own})
    return Tool(tool["name"], tool.get("description"), schema, given=forms)


class Readable(Result):
    guards = DEFAULT_GUARDS

    def _with_tools(self, tools: Tools) -> Self:
        result = type(self)([], self.version)
        vars(result).update(vars(self), tools=[*self.tools, *map(_tool, tools)])
        # The output guards see a prompt's tools.
        Prompt("", "", guards=self.guards).result(self.messages, tools=result.tools)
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

    def result(
        self,
        messages: list[Message],
        model: Model | None = None,
        tools: Sequence[Tool] | None = None,
    ) -> AgentResult[Calls]:
        result = super().result(messages, model, tools)
        assert isinstance(result, AgentResult)
        result.guards = self.guards
        return result
