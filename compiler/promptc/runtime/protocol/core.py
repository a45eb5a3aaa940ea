"""A catalogue behind the SDK's low-level server, whatever the transport."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import mcp_types as types
from mcp.server import CacheHint, HandlerResult, Server
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.caching import CacheableMethod
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ..core.catalog import Catalog, Entry
from ..core.errors import PromptError, did_you_mean, quoted
from ..core.feature import Call
from ..core.messages import Result
from ..core.options import Options
from .content import Json, dumped
from .handlers import Context, Handler, ToolHandler, Workers, not_found, protocol_error
from .lists import completion, page
from .middleware import ListCache, only_while_tracing
from .prompts import GET_METHODS, Prompts
from .tools import add_prompt_tools

Params = TypeVar("Params", bound=types.RequestParams)
# Takes a resource's URI template, the name of a variable and the text typed so far.
Completer = Callable[[str, str, str], Awaitable[Sequence[str]]]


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
        self.complete_resource: Completer = _no_resource
        self._tools: dict[str, tuple[types.Tool, ToolHandler]] = {}
        self._lists.pages.clear()
        self.offer("prompts/list", "prompts", catalog.index["listing"])
        if self._reloadable or self.sdk.get_request_handler("resources/list"):
            self.offer("resources/list", "resources", [])
            self.offer("resources/templates/list", "resourceTemplates", [])
            self.handle("resources/read", types.ReadResourceRequestParams, _no_content)
        if self._reloadable or self.sdk.get_request_handler("tools/list"):
            self._offer_tools()
        if self.options.tools or info.get("tools"):
            add_prompt_tools(self)
        for feature in catalog.features.values():
            feature.serve(self)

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

    def add_tool(self, tool: types.Tool, handler: ToolHandler) -> None:
        """Offer a tool. A `PromptError` from its handler becomes an error result."""
        self._tools[tool.name] = tool, handler
        self._offer_tools()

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

    def _offer_tools(self) -> None:
        self.offer("tools/list", "tools", [dumped(t) for t, _ in self._tools.values()])
        self.handle("tools/call", types.CallToolRequestParams, self._call_tool)

    async def _call_tool(
        self, ctx: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in self._tools:
            hint = did_you_mean(params.name, self._tools)
            raise PromptError(f"There is no tool {quoted(params.name)}.{hint}")
        _, handler = self._tools[params.name]
        try:
            return await handler(ctx, params.arguments or {})
        except PromptError as error:
            text = types.TextContent(text=str(error))
            return types.CallToolResult(content=[text], is_error=True)

    async def _complete(
        self, ctx: Context, params: types.CompleteRequestParams
    ) -> Json:
        name, typed = params.argument.name, params.argument.value
        if isinstance(params.ref, types.ResourceTemplateReference):
            return completion(await self.complete_resource(params.ref.uri, name, typed))
        meta: Mapping[str, object] = ctx.meta or {}
        entry = self.catalog.find(params.ref.name, meta.get("promptc/version"))
        named = [a for a in entry.prompt.arguments if a.name == name]
        return completion(named[0].complete(typed) if named else [])


async def _no_resource(uri: str, variable: str, typed: str) -> Sequence[str]:
    raise PromptError(f"There is no resource {quoted(uri)}.")


async def _no_content(ctx: Context, params: types.ReadResourceRequestParams) -> Json:
    raise not_found(ctx, params.uri, f"There is no resource {quoted(params.uri)}.")


@cache
def _local_user() -> str:
    import getpass
    import socket

    try:
        name = getpass.getuser()
    except (OSError, KeyError, ImportError):  # a container's user may have no name
        name = ""
    return f"{name}@{socket.gethostname()}"
