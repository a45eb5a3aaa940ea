"""Changes that modifiers make to a prompt's own messages, never to a caller's."""

from .messages import Message


def paragraphs(first: str, second: str) -> str:
    """Two texts with a blank line between them, unless one is empty."""
    if first and second:
        return first.removesuffix("\n") + "\n\n" + second
    return first or second


def prepend(messages: list[Message], text: str) -> None:
    """Put `text` before the first text message."""
    for message in messages:
        if type(message) is Message and isinstance(message.content, str):
            message.content = paragraphs(text, message.content)
            return
    messages.insert(0, Message("user", text))


def append(messages: list[Message], text: str) -> None:
    """Put `text` after the last text message."""
    for message in reversed(messages):
        if type(message) is Message and isinstance(message.content, str):
            message.content = paragraphs(message.content, text)
            return
    messages.append(Message("user", text))
