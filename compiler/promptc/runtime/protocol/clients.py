"""Who asks, and how messages are reshaped for clients that would lose some."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from ..core.content import separated
from ..core.messages import Content, Embedded, Message
from .content import wire_role
from .jsonrpc import Json
from .revisions import Revision

Adapter = Callable[[Sequence[Message]], Sequence[Message]]

_NOT_SENT = " (not included: this message can hold only text)"


class Needs(NamedTuple):
    """What a client needs so that its model gets a prompt whole."""

    prompts: Adapter | None = None
    # With this, the client also gets the prompts as tools, without `--tools`.
    tools: Adapter | None = None
    # Whether `prompts/get` sends the model to those tools.
    handover: bool = False


class Client:
    __slots__ = ("capabilities", "name", "needs", "revision", "user")

    def __init__(
        self, revision: Revision, name: str | None, capabilities: Json, user: str | None
    ) -> None:
        self.revision = revision
        self.name = name
        self.needs = ADAPTERS.get(name, _NO_NEEDS)
        self.capabilities = capabilities
        # The authenticated user or, on stdio, the local user and host.
        self.user = user


def local_user() -> str:
    import getpass
    import socket

    try:
        name = getpass.getuser()
    except (OSError, KeyError, ImportError):  # a container's user may have no name
        name = ""
    return f"{name}@{socket.gethostname()}"


def _inlined(message: Message) -> str:
    """The content as text, which says so where text cannot carry it."""
    content = message.content
    if isinstance(content, Embedded) and isinstance(content.data, str):
        text = content.data.removesuffix("\n")
        return f'<resource uri="{content.uri}">\n{text}\n</resource>'
    return message.text if _kind(message) == "text" else message.text + _NOT_SENT


def _kind(message: Message) -> str:
    is_binary = isinstance(getattr(message.content, "data", None), bytes)
    return getattr(message.content, "kind", "file") if is_binary else "text"


def label(
    messages: Sequence[Message], keeps: tuple[str, ...] = ("image", "audio", "file")
) -> Sequence[Message]:
    """Only the user's messages, in which a conversation has its speakers as labels.

    All becomes text, but for the kinds of binary content that it `keeps`.
    """
    is_conversation = any(message.role == "assistant" for message in messages)
    parts: list[Content] = []
    for role, turn in groupby(separated(messages), wire_role):
        contents = [m.content if _kind(m) in keeps else _inlined(m) for m in turn]
        if is_conversation and isinstance(contents[0], str):
            contents[0] = f"{role.title()}: {contents[0]}"
        elif is_conversation:
            parts.append(f"{role.title()}:")
        parts += contents
    merged: list[Content] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        contents = list(run)
        merged += ["\n\n".join(map(str, contents))] if is_text else contents
    return [Message("user", content) for content in merged or [""]]


def flatten(messages: Sequence[Message]) -> Sequence[Message]:
    """One user text message."""
    return label(messages, keeps=())


def _label_conversations(messages: Sequence[Message]) -> Sequence[Message]:
    is_conversation = any(message.role == "assistant" for message in messages)
    return label(messages) if is_conversation else messages


def alternate(messages: Sequence[Message]) -> Sequence[Message]:
    """User and assistant in turn, the user first."""
    merged = []
    for _, group in groupby(messages, wire_role):
        first, *others = run = list(group)
        text = "\n\n".join(map(_inlined, run)) if others else first.content
        merged.append(Message(first.role, text))
    if merged and merged[0].role == "assistant":
        merged.insert(0, Message("user", "Begin."))
    return merged


_NO_NEEDS = Needs()
# By `clientInfo.name`.
ADAPTERS: dict[str | None, Needs] = {
    # It sends every turn as the user's.
    "claude-code": Needs(_label_conversations),
    # It has no prompts, and shows the model a resource in a tool's result as JSON.
    "codex-mcp-client": Needs(tools=label),
    # It reads only the first message, and only text.
    "gemini-cli-mcp-client": Needs(flatten),
    # It refuses turns that do not alternate.
    **dict.fromkeys(("goose", "goose-cli", "goose-desktop"), Needs(alternate)),
    # It drops links and sounds from a tool's result.
    "opencode": Needs(label, partial(label, keeps=("image", "file")), handover=True),
}
