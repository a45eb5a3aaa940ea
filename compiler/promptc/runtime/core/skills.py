"""The prompts as skills, whose files clients read at `skill://NAME/PATH`."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

from .feature import Feature, OfferedResource
from .guards import DEFAULT_GUARDS, Guards
from .messages import Embedded, Message
from .resources.media_types import as_text, guess_mime_type

# Among the assets. It holds the list, and each file under its digest.
FOLDER = "_skills"
INDEX = "index.json"


class Skills(Feature):
    name = "skills"

    def __init__(self, assets: Path, guards: Guards = DEFAULT_GUARDS) -> None:
        self._assets = assets
        self._guards = guards

    def _load(self, name: str) -> bytes:
        return (self._assets / f"{FOLDER}/{name}").read_bytes()

    @cached_property
    def _listing(self) -> list[dict[str, Any]]:
        listing: list[dict[str, Any]] = json.loads(self._load(INDEX))
        return listing

    @cached_property
    def _digests(self) -> dict[str, str]:
        files = (file for skill in self._listing for file in skill["resources"])
        return {file["uri"]: file["digest"].removeprefix("sha256:") for file in files}

    def skills(self) -> Sequence[dict[str, Any]]:
        return self._listing

    def resources(self) -> Sequence[OfferedResource]:
        """Each `SKILL.md`. The skill's entry lists its other files."""
        keys = ((skill["uri"], skill["frontmatter"]) for skill in self._listing)
        return [self._offer(uri, own["name"], own["description"]) for uri, own in keys]

    def resource_at(self, uri: str) -> OfferedResource | None:
        return self._offer(uri, uri, None) if uri in self._digests else None

    def _offer(self, uri: str, name: str, description: str | None) -> OfferedResource:
        return OfferedResource(
            name=name,
            uri=uri,
            is_template=False,
            description=description,
            mime_type=guess_mime_type(PurePath(uri)),
            blocking=False,
            read=self._read,
            complete=lambda variable, typed: (),
        )

    def _read(self, uri: str) -> Embedded:
        data, kind = self._load(self._digests[uri]), guess_mime_type(PurePath(uri))
        if as_text(data, kind) is None:
            content = Embedded(uri, kind or "application/octet-stream", data)
        else:  # with any BOM, or the digest would not fit
            content = Embedded(uri, kind or "text/plain", data.decode())
        self._guards.check_output([Message("user", content)])
        return content
