"""The `resources/*` methods, and the completion of resource templates."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import mcp_types as types
from mcp.server import CacheHint

from ..core.resources.registry import Resource, ResourceNotFound, Resources
from .content import Json, present, resource_contents
from .core import PromptServer
from .handlers import Context, not_found

T = TypeVar("T")


def serve_resources(server: PromptServer, resources: Resources) -> None:
    async def run(resource: Resource, work: Callable[..., T], *arguments: str) -> T:
        if not resource.blocking:
            return work(*arguments)
        return await server.workers.run(f"resource {resource.name}", work, *arguments)

    async def read(ctx: Context, params: types.ReadResourceRequestParams) -> Json:
        try:
            resource, _ = resources.find(params.uri)
            content = await run(resource, resources.embed, params.uri)
        except ResourceNotFound as error:
            raise not_found(ctx, params.uri, str(error)) from None
        result = {"contents": [resource_contents(content)]}
        # What a folder or a provider gives may change at any time, and may be private.
        hint = CacheHint() if resource.blocking else None
        return server.cacheable(ctx.method, result, hint)

    async def complete(uri: str, variable: str, typed: str) -> Sequence[str]:
        for resource in resources.declared:
            if resource.uri == uri:
                values = await run(resource, resource.complete, variable, typed)
                # A file's name may hold bytes that JSON cannot carry.
                return [v for v in values if v.encode(errors="replace").decode() == v]
        raise ResourceNotFound(uri)

    fixed = [_listed(r, "uri") for r in resources.declared if not r.is_template]
    templates = [_listed(r, "uriTemplate") for r in resources.declared if r.is_template]
    server.offer("resources/list", "resources", fixed)
    server.offer("resources/templates/list", "resourceTemplates", templates)
    server.handle("resources/read", types.ReadResourceRequestParams, read)
    server.complete_resource = complete


def _listed(resource: Resource, uri_key: str) -> Json:
    return {uri_key: resource.uri} | present(
        name=resource.name,
        description=resource.description,
        mimeType=resource.mime_type,
    )
