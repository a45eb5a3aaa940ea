"""The model that a prompt is written for, and its settings."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Model(NamedTuple):
    """What the spec leaves open is `None`."""

    name: str | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    stop: Sequence[str] | None = None
    seed: int | None = None
    # More keys for the request's body.
    extra: Mapping[str, Any] | None = None

    def settings(self) -> dict[str, Any]:
        """Those that are set, as plain data that is the caller's own."""
        own = {key: value for key, value in self._asdict().items() if value is not None}
        return copied(own)


def copied(data: Mapping[str, Any]) -> dict[str, Any]:
    """All results share a prompt's data, so nobody gets the original to change."""
    copy: dict[str, Any] = json.loads(json.dumps(data, default=dict)) if data else {}
    return copy


NO_MODEL = Model()
