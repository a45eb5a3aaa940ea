"""Limits on what goes into a prompt and what comes out of it."""

from collections.abc import Sequence
from typing import Protocol

from .content import Embedded, Media, Message, Multipart, separated
from .errors import RenderError


class Rule(Protocol):
    """A test of a text, such as a pattern or a phrase list."""

    def objection(self, text: str) -> str | None:
        """What is wrong with the text, as the end of a sentence."""


class ContentRule(Protocol):
    """A rule that can also look into binary content."""

    def objection(self, text: str | bytes) -> str | None: ...


def length_of(message: Message) -> int:
    return sum(
        len(part.data if isinstance(part, Embedded | Media) else str(part))
        for part in (each.content for each in separated([message]))
    )


class Guards:
    """Lengths are in characters, and bytes for binary content."""

    def __init__(
        self,
        max_input_length: int = 1_000_000,
        max_output_length: int = 10_000_000,
        deny_input: Rule | None = None,
        deny_output: ContentRule | None = None,
    ) -> None:
        self.max_input_length = max_input_length
        self.max_output_length = max_output_length
        self.deny_input = deny_input
        self.deny_output = deny_output

    def check_output(self, messages: Sequence[Message]) -> None:
        """All content passes here on its way out, from a prompt or from a resource."""
        length = 0
        for message in messages:
            if type(content := message.content) is str:
                length += len(content)
            else:
                length += getattr(message, "length", 0) or length_of(message)
        if length > self.max_output_length:
            raise self.too_long()
        if self.deny_output:
            contents = [message.content for message in separated(messages)]
            # The texts together, as a phrase may run from one into the next.
            parts: list[str | bytes] = ["\n\n".join(map(str, contents))]
            parts += [
                "\n\n".join(m.texts) for m in messages if isinstance(m, Multipart)
            ]
            embedded = [c for c in contents if isinstance(c, Embedded)]
            parts += [c.uri for c in embedded]
            parts += [c.data for c in embedded if isinstance(c.data, bytes)]
            for part in parts:
                if why := self.deny_output.objection(part):
                    raise RenderError(f"The output {why} (deny_output).")

    def too_long(self) -> RenderError:
        return RenderError(
            f"The output would be longer than {self.max_output_length:,} characters"
            " (max_output_length)."
        )


DEFAULT_GUARDS = Guards()
