"""What a feature offers to clients, in terms that no protocol or transport shapes."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from .messages import Embedded


class OfferedTool(NamedTuple):
    name: str
    title: str
    description: str
    input_schema: Mapping[str, object]
    # MCP's `annotations`, such as `idempotentHint`.
    hints: Mapping[str, bool]
    # Gives the answer's text, or raises `PromptError`. It may wait.
    call: Callable[[Mapping[str, object]], str]


class OfferedResource(NamedTuple):
    """Its functions apply the server's guards, so no caller has to."""

    name: str
    uri: str
    is_template: bool
    description: str | None
    mime_type: str | None
    # Whether its functions may wait for a disk or a provider.
    blocking: bool
    # Takes a URI of this resource.
    read: Callable[[str], Embedded]
    # Takes the name of a variable and the text typed so far.
    complete: Callable[[str, str], Sequence[str]]
