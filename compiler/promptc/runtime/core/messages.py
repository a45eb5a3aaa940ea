"""What a prompt returns."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["user", "assistant", "system"]


@dataclass(slots=True)
class Embedded:
    """A resource with its content."""

    uri: str
    mime_type: str
    data: str | bytes

    def __str__(self) -> str:
        if isinstance(self.data, str):
            return self.data
        return f"[{self.uri}: {self.mime_type}, {len(self.data):,} bytes]"


@dataclass(slots=True)
class Link:
    """A pointer to a resource that the client can read."""

    uri: str
    name: str
    description: str | None = None
    mime_type: str | None = None

    def __str__(self) -> str:
        link = f"[{self.name}]({self.uri})"
        return f"{link}: {self.description}" if self.description else link


@dataclass(slots=True)
class Media:
    """An image or a sound."""

    kind: Literal["image", "audio"]
    name: str
    mime_type: str
    data: bytes

    def __str__(self) -> str:
        return f"[{self.kind} {self.name}: {self.mime_type}, {len(self.data):,} bytes]"


Content = str | Embedded | Link | Media


@dataclass(slots=True)
class Message:
    """One turn of a conversation."""

    role: Role
    content: Content

    @property
    def text(self) -> str:
        """The content as text. Binary content is described in square brackets."""
        return str(self.content)


@dataclass(slots=True)
class Result:
    """A rendered prompt."""

    messages: list[Message]
    version: str
    deprecated: bool | str = False
    variant: str | None = None
    exposure: str | None = None

    @property
    def text(self) -> str:
        """The text of all messages, with a blank line between them."""
        if len(self.messages) == 1:
            return str(self.messages[0].content)
        return "\n\n".join([message.text for message in self.messages])
