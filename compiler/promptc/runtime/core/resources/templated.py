"""Resources whose URIs have variables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Unpack

from ..arguments import Argument, Invalid
from ..errors import RenderError
from ..guards import DEFAULT_GUARDS
from ..messages import Embedded
from .registry import About, Resource
from .uris import UriPattern


class Templated(Resource):
    def __init__(
        self,
        name: str,
        uri: str,
        variables: Sequence[Argument] = (),
        **about: Unpack[About],
    ) -> None:
        super().__init__(name, uri, **about)
        self.variables = variables
        self._pattern = UriPattern(uri)
        self.starts = self._pattern.starts if self.is_template else ()

    def match(self, uri: str) -> Mapping[str, object] | None:
        return self._pattern.match(uri)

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


class Rendered(Templated):
    def __init__(
        self,
        name: str,
        uri: str,
        *,
        render: Callable[..., str],
        variables: Sequence[Argument] = (),
        **about: Unpack[About],
    ) -> None:
        super().__init__(name, uri, variables, **about)
        self.render = render

    def read(self, uri: str, variables: Mapping[str, object]) -> Embedded:
        values = self.convert(variables)
        try:
            return self.holding(uri, self.render(*values))
        except (ArithmeticError, ValueError) as error:
            raise RenderError(f"{self.uri} cannot be rendered: {error}.") from error
