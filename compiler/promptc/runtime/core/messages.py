"""What a prompt returns."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Unpack, cast

from .content import (
    NO_MODEL,
    Content,
    Embedded,
    Link,
    Media,
    Message,
    Model,
    Record,
    Role,
    Tool,
    copied,
)
from .errors import PromptError

if TYPE_CHECKING:
    from .apis import (
        AnthropicRequest,
        ChatRequest,
        GoogleRequest,
        Overrides,
        ResponsesRequest,
    )

__all__ = [
    "Content",
    "Embedded",
    "Link",
    "Media",
    "Message",
    "Model",
    "Result",
    "Role",
    "Tool",
]


class Result(Record):
    """A rendered prompt."""

    __match_args__ = (
        "messages",
        "version",
        "deprecated",
        "variant",
        "exposure",
        "model",
        "output_schema",
        "tools",
    )

    # Until `model` is read, all results of the prompt share it.
    model_in_use = NO_MODEL
    _owns_model = False
    tools: Sequence[Tool] = ()
    schema_text: str | None = None
    _metadata: Mapping[str, Any] = {}

    def __init__(
        self,
        messages: list[Message],
        version: str,
        deprecated: bool | str = False,
        variant: str | None = None,
        exposure: str | None = None,
    ) -> None:
        self.messages = messages
        self.version = version
        self.deprecated = deprecated
        self.variant = variant
        self.exposure = exposure

    @property
    def text(self) -> str:
        """The text of all messages, with a blank line between them."""
        if len(self.messages) == 1:
            return str(self.messages[0].content)
        return "\n\n".join([message.text for message in self.messages])

    @property
    def model(self) -> Model:
        """The settings. A change of their tables holds for this result alone."""
        if not self._owns_model:
            self.model = Model(**self.model_in_use.settings())
        return self.model_in_use

    @model.setter
    def model(self, model: Model) -> None:
        self.model_in_use, self._owns_model = model, True

    @property
    def metadata(self) -> dict[str, Any]:
        return copied(self._metadata)

    @metadata.setter
    def metadata(self, metadata: Mapping[str, Any]) -> None:
        self._metadata = metadata

    @property
    def output_schema(self) -> dict[str, Any] | None:
        """The JSON Schema of the answer, if the prompt declares its fields."""
        return json.loads(self.schema_text) if self.schema_text else None

    def parse(self, text: str | None) -> Mapping[str, Any]:
        """The model's answer as checked fields, or `OutputError`."""
        raise PromptError("This prompt declares no 'output', so nothing can be parsed.")

    def to_openai(self, **overrides: Unpack[Overrides]) -> ChatRequest:
        """Keyword arguments for OpenAI's `chat.completions.create`."""
        return cast("ChatRequest", self._request("chat", overrides))

    def to_openai_responses(self, **overrides: Unpack[Overrides]) -> ResponsesRequest:
        """Keyword arguments for OpenAI's `responses.create`."""
        return cast("ResponsesRequest", self._request("responses", overrides))

    def to_anthropic(self, **overrides: Unpack[Overrides]) -> AnthropicRequest:
        """Keyword arguments for Anthropic's `messages.create`."""
        return cast("AnthropicRequest", self._request("anthropic", overrides))

    def to_google(self, **overrides: Unpack[Overrides]) -> GoogleRequest:
        """Keyword arguments for Google's `models.generate_content`."""
        return cast("GoogleRequest", self._request("google", overrides))

    def _request(self, api: str, overrides: Overrides) -> object:
        settings_for, with_messages = _writers()
        tools = tuple([tool.definition for tool in self.tools])
        schema = self.schema_text, self._shaped
        settings = settings_for(api, self.model_in_use, overrides, tools, *schema)
        return with_messages(api, self.messages, *settings)

    @staticmethod
    def _shaped(api: str, schema: dict[str, Any]) -> dict[str, Any]:
        """Only a prompt with an `output` has the code that fits its schema to an API."""
        raise PromptError("This prompt declares no 'output', so no schema can be sent.")


@cache
def _writers() -> tuple[Callable[..., Any], Callable[..., object]]:
    """A server seldom needs them, and an import costs more than a short request."""
    from .apis import with_messages
    from .settings import settings_for

    return settings_for, with_messages
