"""Limits on what goes into a prompt and what comes out of it."""

from dataclasses import dataclass
from typing import Protocol

from .errors import RenderError


class Rule(Protocol):
    """A test of a text, such as a pattern or a phrase list."""

    def objection(self, text: str) -> str | None:
        """What is wrong with the text, as the end of a sentence."""


@dataclass(frozen=True, slots=True)
class Guards:
    """Lengths are in characters, and bytes for binary content."""

    max_input_length: int = 1_000_000
    max_output_length: int = 10_000_000
    deny_input: Rule | None = None
    deny_output: Rule | None = None

    def check_length(self, text: str) -> None:
        """Stop a loop as soon as its output is too long."""
        if len(text) > self.max_output_length:
            raise self.too_long()

    def too_long(self) -> RenderError:
        return RenderError(
            f"The output would be longer than {self.max_output_length:,} characters"
            " (max_output_length)."
        )


DEFAULT_GUARDS = Guards()
