"""The declared resources of a server. Nothing else can be embedded or read."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import ClassVar, TypedDict, Unpack

from ..arguments import Invalid, String
from ..errors import ArgumentError, ResourceNotFound
from ..feature import Feature, OfferedResource, by_declared_name
from ..guards import DEFAULT_GUARDS, Guards
from ..messages import Embedded, Link, Message
from ..options import Options

_ANY_TEXT = String(required=False)


class About(TypedDict, total=False):
    description: str
    mime_type: str


class Resource(ABC):
    """One declaration. Its `uri` is an RFC 6570 template if it has a `{`."""

    # Whether reading may wait for a disk or a provider.
    blocking: ClassVar[bool] = False
    needs_root: ClassVar[bool] = False
    # A template's fixed start, as it is written and percent-encoded.
    starts: Sequence[str] = ()

    def __init__(self, name: str, uri: str, **about: Unpack[About]) -> None:
        self.name = name
        self.uri = uri
        self.is_template = "{" in uri
        self.description = about.get("description")
        self.mime_type = about.get("mime_type")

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

    def refusal(self, variable: str, invalid: Invalid) -> ArgumentError:
        subject = f"In {self.uri}, the variable"
        return ArgumentError(invalid.sentences(subject, variable))

    def holding(self, uri: str, data: str | bytes) -> Embedded:
        usual = "text/plain" if isinstance(data, str) else "application/octet-stream"
        return Embedded(uri, self.mime_type or usual, data)


class ByStart:
    """Finds the templates that a URI may match, without trying all of them."""

    def __init__(self, starts: Sequence[Sequence[str]]) -> None:
        self._found: dict[str, list[tuple[int, int]]] = {}
        for index, own in enumerate(starts):
            for start in own:
                self._found.setdefault(start, []).append((-len(own[0]), index))
        self._lengths = set(map(len, self._found))

    def indexes(self, uri: str) -> list[int]:
        """The more specific first: the one with the longer fixed start."""
        found = {hit for n in self._lengths for hit in self._found.get(uri[:n], ())}
        return [index for _, index in sorted(found)]


class Resources(Feature):
    """A prompt guards what it embeds. The server's `guards` hold for what clients read."""

    name = "resources"

    def __init__(
        self, declared: Sequence[Resource], guards: Guards = DEFAULT_GUARDS
    ) -> None:
        self._declared = declared
        self._guards = guards
        self._fixed = {r.uri: r for r in declared if not r.is_template}
        self._templates = ByStart([resource.starts for resource in declared])
        self._stand_in: Callable[[str], str | None] | None = None

    def start(self, options: Options) -> None:
        names = [resource.name for resource in self._declared if resource.needs_root]
        given = by_declared_name("--root", options.roots, names)
        folders = {name: str(folder) for name, folder in given.items()}
        for resource in self._declared:
            resource.start(folders)
        self._stand_in = options.stand_in
        super().start(options)

    def resources(self) -> Sequence[OfferedResource]:
        return [self._offer(resource) for resource in self._declared]

    def resource_at(self, uri: str) -> OfferedResource | None:
        try:
            return self._offer(self._find(uri)[0])
        except ResourceNotFound:
            return None

    def embed(self, uri: str) -> Embedded:
        """The content at a URI, for a prompt."""
        return self._content(uri, *self._find(uri))

    def link(self, uri: str) -> Link:
        resource, _ = self._find(uri)
        return Link(uri, resource.name, resource.description, resource.mime_type)

    def _find(self, uri: str) -> tuple[Resource, Mapping[str, object]]:
        """The resource with this very URI, or else the best template that matches."""
        if uri in self._fixed:
            return self._fixed[uri], {}
        for index in self._templates.indexes(uri):
            resource = self._declared[index]
            if (variables := resource.match(uri)) is not None:
                return resource, variables
        raise ResourceNotFound(uri)

    def _offer(self, resource: Resource) -> OfferedResource:
        return OfferedResource(
            name=resource.name,
            uri=resource.uri,
            is_template=resource.is_template,
            description=resource.description,
            mime_type=resource.mime_type,
            blocking=resource.blocking,
            read=self._read,
            complete=partial(self._complete, resource),
        )

    def _read(self, uri: str) -> Embedded:
        resource, variables = self._find(uri)
        for name, value in variables.items():
            try:
                _ANY_TEXT.accept(value, self._guards)
            except Invalid as invalid:
                raise resource.refusal(name, invalid) from None
        content = self._content(uri, resource, variables)
        self._guards.check_output([Message("user", content)])
        return content

    def _complete(self, resource: Resource, variable: str, typed: str) -> list[str]:
        deny = self._guards.deny_output
        values = resource.complete(variable, typed)
        return [value for value in values if not (deny and deny.objection(value))]

    def _content(
        self, uri: str, resource: Resource, variables: Mapping[str, object]
    ) -> Embedded:
        self.ensure_started()
        if self._stand_in and (text := self._stand_in(uri)) is not None:
            return resource.holding(uri, text)
        return resource.read(uri, variables)
