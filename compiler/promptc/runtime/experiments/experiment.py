"""Chooses a prompt's variant for a subject, the same way in every process."""

import json
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from hashlib import blake2b
from itertools import takewhile
from typing import TypeVar

from ..core.arguments import is_blank
from ..core.errors import PromptError, listed, quoted
from ..core.messages import Model, Result
from ..core.prompt import Prompt
from .feature import Experiments
from .records import Round, Share

Rendered = TypeVar("Rendered", bound=Result)

_as_json = json.JSONEncoder(default=str).encode


@dataclass(frozen=True)
class Variant:
    name: str
    _: KW_ONLY
    weight: float
    # Changes with the variant's text and model.
    digest: str
    # If it is not the prompt's own.
    model: Model | None = None


@dataclass(slots=True)
class Assignment:
    variant: str
    # The subject's hash, or `None` if the variant was forced.
    subject: int | None


def _opening(value: object) -> object:
    """A history up to an API's first reply, so that an agent's loop keeps its variant."""
    if type(value) is not list:
        return value
    return [*takewhile(lambda turn: not getattr(turn, "is_reply", False), value)]


def round_of(
    server: str, prompt: str, version: str, variants: Sequence[Variant]
) -> Round:
    """Neither the variants' order nor the scale of their weights tells rounds apart."""
    total = math.fsum(variant.weight for variant in variants)
    shares = [
        Share(variant.name, variant.digest, float(f"{variant.weight / total:.9g}"))
        for variant in variants
        if variant.weight > 0
    ]
    return Round(server, prompt, version, tuple(sorted(shares)))


class Experiment:
    """The variants of one version of a prompt."""

    def __init__(
        self,
        experiments: Experiments,
        prompt: Prompt,
        variants: Sequence[Variant],
        first_name: str = "",
    ) -> None:
        self._experiments = experiments
        self._prompt = prompt.name
        # A renamed prompt keeps its subjects and its rounds.
        self._name = first_name or prompt.name
        self._has_history = any(hasattr(a, "is_history") for a in prompt.arguments)
        self._names = [variant.name for variant in variants]
        self._models = {v.name: v.model for v in variants if v.model}
        self._runners = [
            (variant.name, variant.name.encode(), variant.weight)
            for variant in variants
            if variant.weight > 0
        ]
        self._round = round_of(experiments.owner, self._name, prompt.version, variants)

    def check(self, forced: str | None, subject: str | None) -> None:
        """Refuse a wrong request, whether or not a variant will answer it."""
        if not is_blank(forced) and forced not in self._names:
            raise PromptError(
                f"'{self._prompt}' has no variant {quoted(forced)}."
                f" You can ask for {listed(self._names)}."
            )
        if not isinstance(subject, str | None):
            raise PromptError(f"The subject must be text, but is {quoted(subject)}.")

    def assign(
        self, forced: str | None, subject: str | None, *arguments: object
    ) -> Assignment:
        """The forced variant, or else the subject's, or else that of the arguments."""
        self.check(forced, subject)
        if forced is not None and not is_blank(forced):
            return Assignment(forced, None)
        self._experiments.ensure_started()
        if is_blank(subject):
            subject = self._experiments.subject or _as_json(
                [*map(_opening, arguments)] if self._has_history else arguments
            )
        identity = f"{self._name}\0{subject}".encode(errors="surrogatepass")
        key = blake2b(identity, digest_size=8).digest()
        return Assignment(self._fastest(key), int.from_bytes(key, signed=True))

    def _fastest(self, key: bytes) -> str:
        """Weighted rendezvous hashing. A change here would reassign every subject.

        Each variant draws a time from the key, and a greater weight shortens it. So a
        change of one weight moves subjects only to that variant, or only from it.
        """
        winner, best = "", math.inf
        for name, salt, weight in self._runners:
            draw = int.from_bytes(blake2b(key + salt, digest_size=8).digest())
            time = -math.log((draw + 1) / 2**64) / weight
            if time < best:
                winner, best = name, time
        return winner

    def finish(self, result: Rendered, assignment: Assignment | None) -> Rendered:
        """Mark the result with its variant, and record it unless that was forced."""
        if assignment is not None:
            result.variant = assignment.variant
            if model := self._models.get(assignment.variant):
                result.model_in_use = model
            if assignment.subject is not None:
                result.exposure = self._experiments.expose(
                    self._round, assignment.variant, assignment.subject
                )
        return result
