"""A catalogue behind the SDK's low-level server, whatever the transport."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import mcp_types as types
from mcp.server import CacheHint, HandlerResult, Server
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.caching import CacheableMethod
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ..core.catalog import Catalog, Entry
from ..core.errors import PromptError, ResourceNotFound, did_you_mean, quoted
from ..core.feature import Call
from ..core.messages import Result
from ..core.offers import OfferedResource, OfferedTool
from ..core.options import Options
from .handlers import Context, Handler, ToolHandler, Workers, not_found, protocol_error
from .lists import completion, page
from .middleware import ListCache, only_while_tracing
from .prompts import GET_METHODS, Prompts
from .sdk_content import Json, dumped, present, resource_contents
from .sdk_tools import prompt_tools

Params = TypeVar("Params", bound=types.RequestParams)
T = TypeVar("T")


class PromptServer:
    """The caller starts the catalogue before this, and stops it afterwards.

    A client learns the capabilities once, so a `reloadable` server claims resources
    and tools even while it has none.
    """

    def __init__(
        self,
        catalog: Catalog,
        options: Options,
        *,
        cache_hints: Mapping[CacheableMethod, CacheHint] | None = None,
        reloadable: bool = False,
    ) -> None:
        info = catalog.index["server"]
        self.options = options
        self.sdk: Server[Any] = Server(
            info["name"],
            version=info["version"],
            title=info.get("title"),
            description=info.get("description"),
            cache_hints=cache_hints,
        )
        self.identity = self.sdk.server_info_stamp
        self.workers = Workers()
        self._reloadable = reloadable
        self._lists = ListCache()
        prompts = Prompts(self)
        self.sdk.middleware[:] = [
            *map(only_while_tracing, self.sdk.middleware),
            prompts.shortcut,
            self._lists,
        ]
        for method in GET_METHODS:
            self.handle(method, types.GetPromptRequestParams, prompts.get)
        self.handle("completion/complete", types.CompleteRequestParams, self._complete)
        self.swap(catalog)

    def swap(self, catalog: Catalog) -> None:
        """Serve another started catalogue from now on."""
        info = catalog.index["server"]
        self.catalog = catalog
        self.sdk.instructions = info.get("instructions")
        self._lists.pages.clear()
        self.offer("prompts/list", "prompts", catalog.index["listing"])
        self._offer_resources(catalog.resources())
        tools = (
            list(prompt_tools(self)) if self.options.tools or info.get("tools") else []
        )
        self._offer_tools([*tools, *map(self._in_a_thread, catalog.tools())])

    def handle(
        self, method: str, params_type: type[Params], handler: Handler[Params]
    ) -> None:
        """Register a handler, and give each of its failures the right error code."""

        async def guarded(ctx: Context, params: Params) -> HandlerResult:
            try:
                result = await handler(ctx, params)
            except Exception as error:
                raise protocol_error(method, error) from error
            is_modern = ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
            if is_modern and isinstance(result, dict):
                result.setdefault("resultType", "complete")
            return result

        self.sdk.add_request_handler(method, params_type, guarded)

    def offer(self, method: str, key: str, items: Sequence[object]) -> None:
        """Answer a list method with these items."""
        size = self.catalog.index["server"].get("page_size")

        async def handler(ctx: Context, params: types.PaginatedRequestParams) -> Json:
            return self.cacheable(method, page(key, items, params.cursor, size))

        self.handle(method, types.PaginatedRequestParams, handler)

    def cacheable(
        self, method: str, result: Json, hint: CacheHint | None = None
    ) -> Json:
        """The result with its cache hint, which the SDK drops for older revisions."""
        hint = hint or self.sdk.cache_hints.get(method, CacheHint())
        return result | {"ttlMs": hint.ttl_ms, "cacheScope": hint.scope}

    def user(self, ctx: Context) -> str | None:
        """The authenticated user on HTTP, and the local user and host otherwise."""
        if ctx.request is None:
            return _local_user()
        token = get_access_token()
        return token.subject if token else None

    async def render(
        self, ctx: Context, entry: Entry, arguments: Json, meta: Mapping[str, object]
    ) -> Result:
        call = Call(arguments, meta, self.user(ctx))
        if entry.prompt.blocking:
            owner = f"prompt {entry.prompt.name}"
            return await self.workers.run(owner, self.catalog.render, entry, call)
        return self.catalog.render(entry, call)

    def _claims(self, method: str) -> bool:
        """Whether clients may have been promised it, whatever this catalogue holds."""
        return self._reloadable or self.sdk.get_request_handler(method) is not None

    def _offer_resources(self, resources: Sequence[OfferedResource]) -> None:
        self._resources = {resource.uri: resource for resource in resources}
        if resources or self._claims("resources/list"):
            fixed = [_listed(r, "uri") for r in resources if not r.is_template]
            templates = [_listed(r, "uriTemplate") for r in resources if r.is_template]
            self.offer("resources/list", "resources", fixed)
            self.offer("resources/templates/list", "resourceTemplates", templates)
            self.handle("resources/read", types.ReadResourceRequestParams, self._read)

    async def _run(
        self, resource: OfferedResource, work: Callable[..., T], *arguments: str
    ) -> T:
        if not resource.blocking:
            return work(*arguments)
        return await self.workers.run(f"resource {resource.name}", work, *arguments)

    async def _read(
        self, ctx: Context, params: types.ReadResourceRequestParams
    ) -> Json:
        try:
            if (resource := self.catalog.resource_at(params.uri)) is None:
                raise ResourceNotFound(params.uri)
            content = await self._run(resource, resource.read, params.uri)
        except ResourceNotFound as error:
            raise not_found(ctx, params.uri, str(error)) from None
        result = {"contents": [resource_contents(content)]}
        # What a folder or a provider gives may change at any time, and may be private.
        hint = CacheHint() if resource.blocking else None
        return self.cacheable(ctx.method, result, hint)

    def _offer_tools(self, tools: Sequence[tuple[types.Tool, ToolHandler]]) -> None:
        """A `PromptError` from a tool's handler becomes an error result."""
        self._tools = {tool.name: handler for tool, handler in tools}
        if tools or self._claims("tools/list"):
            self.offer("tools/list", "tools", [dumped(tool) for tool, _ in tools])
            self.handle("tools/call", types.CallToolRequestParams, self._call_tool)

    def _in_a_thread(self, tool: OfferedTool) -> tuple[types.Tool, ToolHandler]:
        async def call(ctx: Context, given: Json) -> types.CallToolResult:
            text = await self.workers.run(f"tool {tool.name}", tool.call, given)
            return types.CallToolResult(content=[types.TextContent(text=text)])

        listed = types.Tool(
            name=tool.name,
            title=tool.title,
            description=tool.description,
            input_schema=dict(tool.input_schema),
            annotations=types.ToolAnnotations.model_validate(tool.hints),
        )
        return listed, call

    async def _call_tool(
        self, ctx: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in self._tools:
            hint = did_you_mean(params.name, self._tools)
            raise PromptError(f"There is no tool {quoted(params.name)}.{hint}")
        try:
            return await self._tools[params.name](ctx, params.arguments or {})
        except PromptError as error:
            text = types.TextContent(text=str(error))
            return types.CallToolResult(content=[text], is_error=True)

    async def _complete(
        self, ctx: Context, params: types.CompleteRequestParams
    ) -> Json:
        name, typed = params.argument.name, params.argument.value
        if isinstance(params.ref, types.ResourceTemplateReference):
            return completion(await self._complete_uri(params.ref.uri, name, typed))
        meta: Mapping[str, object] = ctx.meta or {}
        entry = self.catalog.find(params.ref.name, meta.get("promptc/version"))
        named = [a for a in entry.prompt.arguments if a.name == name]
        return completion(named[0].complete(typed) if named else [])

    async def _complete_uri(self, uri: str, variable: str, typed: str) -> list[str]:
        if (resource := self._resources.get(uri)) is None:
            raise ResourceNotFound(uri)
        values = await self._run(resource, resource.complete, variable, typed)
        # A file's name may hold bytes that JSON cannot carry.
        return [v for v in values if v.encode(errors="replace").decode() == v]


def _listed(resource: OfferedResource, uri_key: str) -> Json:
    return {uri_key: resource.uri} | present(
        name=resource.name,
        description=resource.description,
        mimeType=resource.mime_type,
    )


@cache
def _local_user() -> str:
    import getpass
    import socket

    try:
        name = getpass.getuser()
    except (OSError, KeyError, ImportError):  # a container's user may have no name
        name = ""
    return f"{name}@{socket.gethostname()}"
