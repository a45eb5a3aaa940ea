"""Who asks, and how messages are reshaped for clients that would lose some."""

from collections.abc import Callable, Sequence
from itertools import groupby

from ..core.messages import Embedded, Message
from .content import wire_role
from .jsonrpc import Json
from .revisions import Revision

Adapter = Callable[[Sequence[Message]], Sequence[Message]]

_NOT_SENT = " (not included: this message can hold only text)"


class Client:
    __slots__ = ("capabilities", "name", "revision", "user")

    def __init__(
        self, revision: Revision, name: str | None, capabilities: Json, user: str | None
    ) -> None:
        self.revision = revision
        self.name = name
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
    is_binary = isinstance(getattr(content, "data", None), bytes)
    return message.text + _NOT_SENT if is_binary else message.text


def _turns(messages: Sequence[Message]) -> list[tuple[str, str]]:
    """Each run of messages with one role, as that role and one text."""
    return [
        (role, "\n\n".join(map(_inlined, run)))
        for role, run in groupby(messages, wire_role)
    ]


def flatten(messages: Sequence[Message]) -> Sequence[Message]:
    """One user text message. A conversation keeps its speakers as labels."""
    turns = _turns(messages)
    if any(role == "assistant" for role, _ in turns):
        turns = [(role, f"{role.title()}: {text}") for role, text in turns]
    return [Message("user", "\n\n".join(text for _, text in turns))]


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


# By `clientInfo.name`.
ADAPTERS: dict[str, Adapter] = {
    "gemini-cli-mcp-client": flatten,
    "goose": alternate,
    "goose-cli": alternate,
    "goose-desktop": alternate,
}
