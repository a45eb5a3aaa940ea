"""What `parts` and `cache` make of a prompt's messages."""

from collections.abc import Sequence

from .content import Message, Multipart, Role


class Inserted(Message):
    """A caller's message, which modifiers leave alone."""

    __slots__ = ()
    # A history makes one for each turn, and this halves what that costs.
    __init__ = object.__init__


class Given(Multipart):
    """The same, with a cache mark or several parts."""


def joined(role: Role, messages: Sequence[Message]) -> list[Message]:
    """One message with the parts of all, or none if there are no parts."""
    parts = [part for message in messages for part in message.parts]
    return [Multipart(role, parts)] if parts else []


def marked(message: Message) -> Message:
    """The message, with a cache mark at its end."""
    if not isinstance(message, Multipart):
        kind = Multipart if type(message) is Message else Given
        message = kind(message.role, message.parts)
    return message.marked()


def cached(messages: Sequence[Message]) -> list[Message]:
    """The messages, with a cache mark at the end of the last."""
    return [*messages[:-1], *map(marked, messages[-1:])]
