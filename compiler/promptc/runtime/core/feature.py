"""How optional parts of the language plug into a catalogue, and what they offer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

from .content import Embedded
from .errors import UsageError, listed
from .options import Options, library_options, variable_name
from .prompt import Prompt

T = TypeVar("T")


class Call:
    """A request for a prompt, apart from the prompt's name."""

    __slots__ = ("arguments", "is_typed", "meta", "user")

    def __init__(
        self,
        arguments: Mapping[str, object] = {},
        meta: Mapping[str, object] = {},
        user: str | None = None,
        is_typed: bool = False,
    ) -> None:
        self.arguments = arguments
        # Whether its values are a program's, so that a blank is a value like any other.
        self.is_typed = is_typed
        self.meta = meta
        # The authenticated user or, on stdio, the local user and host.
        self.user = user


class OfferedTool(NamedTuple):
    name: str
    title: str
    description: str
    input_schema: Mapping[str, object]
    # MCP's `annotations`, such as `idempotentHint`.
    hints: Mapping[str, bool]
    # Gives the answer's text, or raises `PromptError`. It may wait.
    call: Callable[[Mapping[str, object]], str]


class OfferedResource(NamedTuple):
    """Its functions apply the server's guards, so no caller has to."""

    name: str
    uri: str
    is_template: bool
    description: str | None
    mime_type: str | None
    # Whether its functions may wait for a disk or a provider.
    blocking: bool
    # Takes a URI of this resource.
    read: Callable[[str], Embedded]
    # Takes the name of a variable and the text typed so far.
    complete: Callable[[str, str], Sequence[str]]


class Feature:
    """Context, resources, files, skills or experiments. A package holds only those that it uses."""

    name: ClassVar[str]
    has_tools: ClassVar[bool] = False
    # The catalogue fills these in: the package's own name, and its served prompts.
    package = ""
    find_prompt: Callable[[str], Prompt]
    _started = False

    def start(self, options: Options) -> None:
        """Take the options, or raise `UsageError`. A later call replaces them."""
        self._started = True

    def ensure_started(self) -> None:
        """Read the environment, if the package is a library that nobody configured."""
        if not self._started:
            self.start(library_options(variable_name(self.package)))

    def keywords(self, call: Call) -> Mapping[str, object]:
        """Values for those prompt functions that take them, such as `context`."""
        return {}

    def directions(self, prompt: Prompt, has_tools: bool) -> str | None:
        """What a client's model must be told beside the prompt."""
        return None

    def tools(self) -> Sequence[OfferedTool]:
        return ()

    def skills(self) -> Sequence[dict[str, Any]]:
        """As `skills/list` gives them."""
        return ()

    def resources(self) -> Sequence[OfferedResource]:
        return ()

    def resource_at(self, uri: str) -> OfferedResource | None:
        """The one of `resources` that answers for a URI."""
        return None

    def stop(self) -> None:
        """Finish pending work."""


def by_declared_name(
    flag: str, given: Mapping[str, T], declared: Iterable[str]
) -> dict[str, T]:
    """Options under the spec's spelling of their names. Later ones win."""
    names = {variable_name(name): name for name in declared}
    for name in given:
        if variable_name(name) not in names:
            raise UsageError(
                f"{flag} {name}: this server declares {listed(names.values(), 'and')}"
                " for that option."
            )
    return {names[variable_name(name)]: value for name, value in given.items()}
