"""Answers a request for a prompt, by whichever route it came."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import TypeVar

from ..core.catalog import Catalog, Entry
from ..core.errors import ArgumentError, PromptError
from ..core.feature import Call
from ..core.messages import Message, Result
from ..core.options import Options
from .clients import Client, flatten
from .content import Blocking, as_typed, in_single_parts, prompt_result
from .jsonrpc import Json, optional, required

# Parameters of the aliases of `prompts/get`, each short for an entry of `_meta`.
_ALIAS_PARAMETERS = ("version", "variant", "context")

# Takes a prompt with its version and variant, the seconds, and whether it failed.
Observer = Callable[[tuple[str, str, str], float, bool], None]
T = TypeVar("T")


class Prompts:
    def __init__(
        self, catalog: Catalog, options: Options, observe: Observer | None
    ) -> None:
        self.catalog, self.options, self.observe = catalog, options, observe
        self.are_tools = options.tools or catalog.index["server"].get("tools", False)
        self.files = catalog.features.get("files")

    def get_by_alias(self, params: Json, client: Client) -> Json | Blocking:
        own = {f"promptc/{n}": params[n] for n in _ALIAS_PARAMETERS if n in params}
        params = params | {"_meta": optional(params, "_meta", dict) | own}
        if client.revision.stateless:  # only core methods may ask for input
            client = Client(client.revision, client.name, {}, client.user)
        return self.get(params, client)

    def get(self, params: Json, client: Client) -> Json | Blocking:
        arguments = optional(params, "arguments", dict)
        for value in arguments.values():
            if type(value) is not str:
                arguments = as_typed(arguments)
                break
        if "inputResponses" in params or "requestState" in params:
            from .forms import answers

            arguments = arguments | answers(params)
        meta = params.get("_meta") or {}
        name = required(params, "name", str)
        entry = self.find(name, meta.get("promptc/version"))
        call = Call(arguments, meta, client.user)
        if client.needs.handover:
            from . import handover

            if not handover.arrives_whole(self.catalog, entry, call):
                return handover.result(self.catalog, self.options, name, entry, call)
        if entry.prompt.blocking:
            work = partial(self._prompt, entry, call, params, client)
            return Blocking(f"prompt {entry.prompt.name}", work)
        return self._prompt(entry, call, params, client)

    def find(self, name: str, version: object) -> Entry:
        """A prompt to render. All that cannot be found count as one, without a name."""
        try:
            return self.catalog.find(name, version)
        except PromptError:
            if self.observe:
                self.observe(("", "", ""), 0, True)
            raise

    def render(self, entry: Entry, call: Call, finish: Callable[[Result], T]) -> T:
        """Every route renders here, so that each request is counted once."""
        if not self.observe:
            return finish(self.catalog.render(entry, call))
        started, variant, failed = perf_counter(), None, True
        try:
            result = self.catalog.render(entry, call)
            variant = result.variant
            finished, failed = finish(result), False
            return finished
        finally:
            series = entry.prompt.name, entry.prompt.version, variant or ""
            self.observe(series, perf_counter() - started, failed)

    def rendered(self, entry: Entry, call: Call) -> Result:
        """For MCP, with the way to the prompt's files."""
        result = self.render(entry, call, in_single_parts)
        if not self.files:
            return result
        if text := self.files.directions(entry.prompt, self.are_tools):
            messages = result.messages
            # An assistant's last words stay last, as the model is to continue them.
            at = len(messages)
            while at and messages[at - 1].role == "assistant":
                at -= 1
            result.messages = [*messages[:at], Message("user", text), *messages[at:]]
        return result

    def _prompt(self, entry: Entry, call: Call, params: Json, client: Client) -> Json:
        try:
            result = self.rendered(entry, call)
        except ArgumentError as error:
            if "elicitation" in client.capabilities:
                from . import forms

                if forms.can_ask(client, params, error):
                    return forms.ask(self.catalog, entry, error, params, client)
            raise
        adapt = flatten if self.options.flatten else client.needs.prompts
        adapted = adapt(result.messages) if adapt else None
        reply = prompt_result(result, client.revision, adapted)
        if entry.prompt.description is not None:
            reply["description"] = entry.prompt.description
        return reply
