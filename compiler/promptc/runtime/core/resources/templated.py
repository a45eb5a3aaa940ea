"""Resources whose URIs have variables."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ..arguments import Argument, Invalid
from ..errors import RenderError
from ..guards import DEFAULT_GUARDS
from ..messages import Embedded
from .registry import Resource

if TYPE_CHECKING:
    from mcp.shared.uri_template import UriTemplate


@dataclass(kw_only=True)
class Templated(Resource):
    variables: Sequence[Argument] = ()

    @cached_property
    def _template(self) -> UriTemplate:
        # Importing the SDK is slow, and the library needs it for nothing else.
        from mcp.shared.uri_template import UriTemplate

        return UriTemplate.parse(self.uri)

    def match(self, uri: str) -> Mapping[str, object] | None:
        return self._template.match(uri)

    def convert(self, given: Mapping[str, object]) -> list[object]:
        """A value for each of `variables`: checked, or `None` if it is absent."""
        values = []
        for variable in self.variables:
            try:
                values.append(variable.accept(given.get(variable.name), DEFAULT_GUARDS))
            except Invalid as invalid:
                raise self.refusal(variable.name, invalid) from None
        return values

    def complete(self, variable: str, typed: str) -> list[str]:
        named = [v for v in self.variables if v.name == variable]
        return named[0].complete(typed) if named else []


@dataclass(kw_only=True)
class Rendered(Templated):
    render: Callable[..., str]

    def read(self, uri: str, variables: Mapping[str, object]) -> Embedded:
        values = self.convert(variables)
        try:
            return self.holding(uri, self.render(*values))
        except (ArithmeticError, ValueError) as error:
            raise RenderError(f"{self.uri} cannot be rendered: {error}.") from error
