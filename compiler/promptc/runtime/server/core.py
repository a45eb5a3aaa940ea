"""A catalogue behind the SDK's low-level server, whatever the transport."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from typing import Any, TypeVar

import mcp_types as types
from mcp import MCPError
from mcp.server import CacheHint, HandlerResult, Server, ServerRequestContext
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.caching import CacheableMethod

from ..catalog import Catalog
from ..errors import PromptError, ServerError, did_you_mean, quoted
from ..feature import Call
from ..options import Options
from .content import Json, block, result_meta, wire_role
from .lists import page

T = TypeVar("T")
Params = TypeVar("Params", bound=types.RequestParams)
Context = ServerRequestContext[Any]
ToolHandler = Callable[[Context, Json], Awaitable[types.CallToolResult]]

logger = logging.getLogger(__name__)


class PromptServer:
    """The caller starts the catalogue before this, and stops it afterwards."""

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
            instructions=info.get("instructions"),
            cache_hints=cache_hints,
        )
        self._tools: dict[str, tuple[types.Tool, ToolHandler]] = {}
        self.handle("prompts/list", types.PaginatedRequestParams, self._list)
        self.handle("prompts/get", types.GetPromptRequestParams, self._get)
        self.swap(catalog)

    def swap(self, catalog: Catalog) -> None:
        """Serve another started catalogue from now on."""
        self.catalog = catalog
        self._tools = {}
        for feature in catalog.features.values():
            feature.serve(self)

    def handle(
        self,
        method: str,
        params_type: type[Params],
        handler: Callable[[Context, Params], Awaitable[HandlerResult]],
    ) -> None:
        """Register a handler, and give each of its failures the right error code."""

        async def guarded(ctx: Context, params: Params) -> HandlerResult:
            try:
                return await handler(ctx, params)
            except MCPError:
                raise
            except ServerError as error:
                raise MCPError(types.INTERNAL_ERROR, str(error)) from None
            except PromptError as error:
                raise MCPError(types.INVALID_PARAMS, str(error)) from None
            except Exception:
                logger.exception("%s failed", method)
                raise MCPError(types.INTERNAL_ERROR, "Internal server error") from None

        self.sdk.add_request_handler(method, params_type, guarded)

    def add_tool(self, tool: types.Tool, handler: ToolHandler) -> None:
        """Offer a tool. A `PromptError` from its handler becomes an error result."""
        self._tools[tool.name] = tool, handler
        self.handle("tools/list", types.PaginatedRequestParams, self._list_tools)
        self.handle("tools/call", types.CallToolRequestParams, self._call_tool)

    def user(self, ctx: Context) -> str | None:
        """The authenticated user on HTTP, and the local user and host otherwise."""
        if ctx.request is None:
            return _local_user()
        token = get_access_token()
        return token and (token.subject or token.client_id)

    async def _list_tools(
        self, ctx: Context, params: types.PaginatedRequestParams
    ) -> HandlerResult:
        return types.ListToolsResult(tools=[tool for tool, _ in self._tools.values()])

    async def _call_tool(
        self, ctx: Context, params: types.CallToolRequestParams
    ) -> HandlerResult:
        if params.name not in self._tools:
            hint = did_you_mean(params.name, self._tools)
            raise PromptError(f"There is no tool {quoted(params.name)}.{hint}")
        try:
            return await self._tools[params.name][1](ctx, params.arguments or {})
        except PromptError as error:
            text = types.TextContent(text=str(error))
            return types.CallToolResult(content=[text], is_error=True)

    async def _list(
        self, ctx: Context, params: types.PaginatedRequestParams
    ) -> HandlerResult:
        index = self.catalog.index
        size = index["server"].get("page_size")
        return types.ListPromptsResult.model_validate(
            page("prompts", index["listing"], params.cursor, size)
        )

    async def _get(
        self, ctx: Context, params: types.GetPromptRequestParams
    ) -> HandlerResult:
        meta: Mapping[str, object] = ctx.meta or {}
        entry = self.catalog.find(params.name, meta.get("promptc/version"))
        result = self.catalog.render(
            entry, Call(params.arguments or {}, meta, self.user(ctx))
        )
        return {
            "resultType": "complete",
            "messages": [
                {
                    "role": wire_role(m),
                    "content": block(m.content, ctx.protocol_version),
                }
                for m in result.messages
            ],
            "_meta": result_meta(result),
        }


@cache
def _local_user() -> str:
    import getpass
    import socket

    try:
        name = getpass.getuser()
    except (OSError, KeyError):  # a container's user may have no name
        name = ""
    return f"{name}@{socket.gethostname()}"
