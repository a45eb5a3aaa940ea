"""Resources whose content is part of the package."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..messages import Embedded
from .registry import Resource


@dataclass(kw_only=True)
class Bundled(Resource):
    content: str | Path
    binary: bool = False

    @cached_property
    def _data(self) -> str | bytes:
        if isinstance(self.content, str):
            return self.content
        if self.binary:
            return self.content.read_bytes()
        return self.content.read_text(encoding="utf-8")

    def read(self, uri: str, variables: Mapping[str, object]) -> Embedded:
        return self.holding(uri, self._data)
