"""What is stored: rounds, exposures and feedback."""

import json
import os
import re
from binascii import crc_hqx
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

from ..core.arguments import Argument, Invalid, String, is_blank
from ..core.catalog import MAX_UNKNOWN_NAMED
from ..core.errors import ArgumentError, quoted
from ..core.guards import DEFAULT_GUARDS
from ..core.scalars import Boolean, Number

WORST_RATING, BEST_RATING = 1, 5
MAX_RESPONSE_MS = 86_400_000


class Share(NamedTuple):
    variant: str
    digest: str
    # The part of all subjects that should get the variant.
    share: float


@dataclass(frozen=True)
class Round:
    """A prompt version with one set of texts and weights. Rounds are never pooled."""

    server: str
    prompt: str
    version: str
    shares: tuple[Share, ...]

    @cached_property
    def id(self) -> int:
        """Derived from the content, so that replicas agree on it."""
        content = json.dumps([self.server, self.prompt, self.version, self.shares])
        digest = blake2b(content.encode(), digest_size=8).digest()
        return int.from_bytes(digest, signed=True)


# Its id, its round's id, the variant, the subject's hash and the Unix time in ms.
Exposure = tuple[str, int, str, int, int]


def exposure_id(time_ms: int) -> str:
    """The time keeps the index in order, chance stops guessing, and a CRC typos."""
    body = time_ms.to_bytes(6) + os.urandom(8)
    return (body + crc_hqx(body, 0).to_bytes(2)).hex()


def served_at(exposure: str) -> int | None:
    """The time in an exposure id, or `None` if the text is no such id."""
    if re.fullmatch("[0-9a-f]{32}", exposure) and not crc_hqx(
        bytes.fromhex(exposure), 0
    ):
        return int(exposure[:12], 16)
    return None


class _IsExposureId:
    def objection(self, text: str) -> str | None:
        if served_at(text) is None:
            return f"takes the id that came with a prompt, but got {quoted(text)}"
        return None


EXPOSURE = String(
    "exposure",
    description='The id in the prompt\'s _meta["promptc/exposure"]',
    rules=[_IsExposureId()],
)
_TIME = "How long the answer took, in milliseconds"
_RATING = "The user's rating; higher is better"
MEASURES = (
    Boolean("success", description="Whether the answer did the job"),
    Number("response_time_ms", description=_TIME, min=0, max=MAX_RESPONSE_MS),
    Number("satisfaction", description=_RATING, min=WORST_RATING, max=BEST_RATING),
)


@dataclass(frozen=True)
class Feedback:
    exposure: str
    # Only those that were given, by name.
    measures: dict[str, object]


def checked_feedback(given: Mapping[str, object]) -> Feedback:
    """Feedback from a caller's values, or an `ArgumentError` with every problem."""
    values = checked_measures(given, EXPOSURE)
    return Feedback(str(values.pop("exposure")), values)


def checked_measures(
    given: Mapping[str, object], *others: Argument
) -> dict[str, object]:
    """The measures that were given, and the values of any other arguments."""
    arguments = {argument.name: argument for argument in (*others, *MEASURES)}
    problems = [
        f"There is no argument {quoted(n)}." for n in given if n not in arguments
    ][:MAX_UNKNOWN_NAMED]
    values = {}
    measured = [each for each in MEASURES if not is_blank(given.get(each.name))]
    for argument in (*others, *measured):
        name = argument.name
        try:
            values[name] = argument.accept(given.get(name), DEFAULT_GUARDS)
        except Invalid as invalid:
            problems += invalid.sentences("Argument", name)
    if not measured:
        problems.append("Give success, response_time_ms or satisfaction.")
    if problems:
        raise ArgumentError(problems)
    return values
