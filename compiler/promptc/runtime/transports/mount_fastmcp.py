"""Adds a package to a `FastMCP` as a provider, so its middleware and checks apply."""

# Only those who mount on FastMCP have it installed.
# mypy: disable-error-code="import-not-found,misc,no-any-return"

from collections.abc import Sequence
from inspect import isawaitable, iscoroutinefunction
from typing import Any

import anyio.to_thread
import mcp_types as types
from fastmcp import FastMCP
from fastmcp.prompts import Message, Prompt, PromptResult
from fastmcp.resources import (
    Resource,
    ResourceContent,
    ResourceResult,
    ResourceTemplate,
)
from fastmcp.server.dependencies import get_context
from fastmcp.server.providers import Provider

from ..core.catalog import Catalog
from ..protocol.jsonrpc import present
from .mount import chain_completions, dumped, mounted_service


def mount(catalog: Catalog, server: FastMCP[Any]) -> None:
    mounted = mounted_service(catalog)
    # The server's lists leave out what needs a token, and its own provider's do not.
    own = server.local_provider
    mounted.refuse_clashes(
        server.list_prompts(run_middleware=False),
        server.list_resources(run_middleware=False),
        server.list_resource_templates(run_middleware=False),
        *(own.list_prompts(), own.list_resources(), own.list_resource_templates()),
    )

    class OurPrompt(Prompt):
        async def render(self, arguments: dict[str, Any] | None = None) -> PromptResult:
            result = await mounted.get_prompt(self.name, arguments, get_context())
            if isinstance(result, types.InputRequiredResult):
                return self.convert_result(result)
            messages = [Message(sent.content, sent.role) for sent in result.messages]
            return PromptResult(messages, result.description, result.meta)

    class OurResource(Resource):
        # As it was written, which `uri` may not be.
        source: str

        async def read(self) -> ResourceResult:
            content = await mounted.read(self.source, get_context())
            return ResourceResult([ResourceContent(*content)])

    class OurTemplate(ResourceTemplate):
        def matches(self, uri: str) -> None:
            """It is only listed: FastMCP would misread `{+path}`."""

    prompts = {
        name: OurPrompt.model_validate(
            {key.removeprefix("_"): value for key, value in listed.items()}
        )
        for name, listed in catalog.listing.items()
    }
    fixed: list[Resource] = []
    templates: list[ResourceTemplate] = []
    for uri, resource in mounted.resources.items():
        about = present(
            name=resource.name,
            description=resource.description,
            mime_type=resource.mime_type,
        )
        if resource.is_template:
            templates.append(OurTemplate(uri_template=uri, parameters={}, **about))
        else:
            fixed.append(
                OurResource.model_validate(about | {"uri": uri, "source": uri})
            )

    class Package(Provider):
        async def _list_prompts(self) -> Sequence[Prompt]:
            return [*prompts.values()]

        async def _get_prompt(self, name: str, version: object = None) -> Prompt | None:
            if not mounted.has_prompt(name):
                return None
            return prompts.get(name) or OurPrompt(name=name)

        async def _list_resources(self) -> Sequence[Resource]:
            return fixed

        async def _get_resource(
            self, uri: str, version: object = None
        ) -> Resource | None:
            matching = [
                t
                for t in await own.list_resource_templates()
                if t.matches(uri) is not None
            ]
            own_uris = [t.uri_template for t in matching]
            if await own.get_resource(uri) or not mounted.has_resource(uri, own_uris):
                return None
            return OurResource.model_construct(uri=uri, name=uri, source=uri)

        async def _list_resource_templates(self) -> Sequence[ResourceTemplate]:
            return templates

    def complete_first() -> None:
        # FastMCP has no public way to ask for the handler that this one replaces.
        other = getattr(server, "_completion_handler", None)

        async def complete(ref: Any, argument: Any, context: Any) -> Any:
            if mounted.owns(ref):
                params = {"ref": dumped(ref), "argument": dumped(argument)}
                result = await mounted.call("completion/complete", params)
                return types.Completion.model_validate(result["completion"])
            if other is None or iscoroutinefunction(other):
                return other and await other(ref, argument, context)
            values = await anyio.to_thread.run_sync(other, ref, argument, context)
            return await values if isawaitable(values) else values

        server.add_completion_handler(complete)

    server.add_provider(Package())
    chain_completions(server, complete_first)
