"""The declared resources of a server. Nothing else can be embedded or read."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, ClassVar

from ..errors import PromptError, quoted
from ..feature import Feature, by_declared_name
from ..messages import Embedded, Link
from ..options import Options

if TYPE_CHECKING:
    from ...protocol.core import PromptServer


class ResourceNotFound(PromptError):
    """No declared resource has this URI, or its file is missing or out of bounds."""

    def __init__(self, uri: str, reason: str = "") -> None:
        problem = f"There is no resource {quoted(uri)}"
        super().__init__(f"{problem}: {reason}." if reason else f"{problem}.")
        self.uri = uri


@dataclass
class Resource(ABC):
    """One declaration. Its `uri` is an RFC 6570 template if it has a `{`."""

    # Whether reading may wait for a disk or a provider.
    blocking: ClassVar[bool] = False
    needs_root: ClassVar[bool] = False

    name: str
    uri: str
    _: KW_ONLY
    description: str | None = None
    mime_type: str | None = None

    @property
    def is_template(self) -> bool:
        return "{" in self.uri

    def start(self, roots: Mapping[str, str]) -> None:
        """Take the folders that were given with `--root`."""

    def match(self, uri: str) -> Mapping[str, object] | None:
        """The URI's variables, if the URI is one of this resource."""
        return {} if uri == self.uri else None

    @abstractmethod
    def read(self, uri: str, variables: Mapping[str, object]) -> Embedded:
        """The content at a URI that `match` accepted."""

    def complete(self, variable: str, typed: str) -> list[str]:
        """Values for one of the URI's variables."""
        return []

    def holding(self, uri: str, data: str | bytes) -> Embedded:
        usual = "text/plain" if isinstance(data, str) else "application/octet-stream"
        return Embedded(uri, self.mime_type or usual, data)


def precedence(uri: str) -> int:
    """Sorts the more specific URI first: the one with the longer fixed start."""
    return -len(uri.partition("{")[0])


class Resources(Feature):
    name = "resources"

    def __init__(self, declared: Sequence[Resource]) -> None:
        self.declared = declared
        self._fixed = {r.uri: r for r in declared if not r.is_template}
        templates = [resource for resource in declared if resource.is_template]
        self._templates = sorted(templates, key=lambda r: precedence(r.uri))
        self._stand_ins: Mapping[str, str] = {}

    def start(self, options: Options) -> None:
        names = [resource.name for resource in self.declared if resource.needs_root]
        given = by_declared_name("--root", options.roots, names)
        for resource in self.declared:
            resource.start({name: str(folder) for name, folder in given.items()})
        self._stand_ins = options.stand_ins
        super().start(options)

    def serve(self, server: PromptServer) -> None:
        from ...protocol.resources import serve_resources  # it imports the SDK

        serve_resources(server, self)

    def find(self, uri: str) -> tuple[Resource, Mapping[str, object]]:
        """The resource with this very URI, or else the best template that matches."""
        if uri in self._fixed:
            return self._fixed[uri], {}
        for resource in self._templates:
            if (variables := resource.match(uri)) is not None:
                return resource, variables
        raise ResourceNotFound(uri)

    def embed(self, uri: str) -> Embedded:
        """The content at a URI."""
        self.ensure_started()
        resource, variables = self.find(uri)
        if self._stand_ins and (text := self._stand_in(uri)) is not None:
            return resource.holding(uri, text)
        return resource.read(uri, variables)

    def link(self, uri: str) -> Link:
        resource, _ = self.find(uri)
        return Link(uri, resource.name, resource.description, resource.mime_type)

    def _stand_in(self, uri: str) -> str | None:
        from urllib.parse import unquote

        return self._stand_ins.get(uri, self._stand_ins.get(unquote(uri)))
