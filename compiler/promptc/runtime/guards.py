"""Limits on what goes into a prompt and what comes out of it."""

from dataclasses import dataclass
from typing import Protocol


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


DEFAULT_GUARDS = Guards()
