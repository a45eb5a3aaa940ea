"""What all request handlers share: their types, error codes and worker threads."""

import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Protocol, TypeVar

import anyio.to_thread
import mcp_types as types
from mcp import MCPError
from mcp.server import HandlerResult, ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ..core.catalog import Catalog, Entry
from ..core.errors import PromptError, ServerError
from ..core.messages import Result
from ..core.options import Options
from .sdk_content import Json

T = TypeVar("T")
Context = ServerRequestContext[Any]
Handler = Callable[[Context, T], Awaitable[HandlerResult]]
ToolHandler = Callable[[Context, Json], Awaitable[types.CallToolResult]]

THREADS_EACH = 64
_RESOURCE_NOT_FOUND = -32002

logger = logging.getLogger(__name__)


class Renderer(Protocol):
    """What the handlers of prompts need of their server."""

    # A reload replaces it.
    catalog: Catalog
    options: Options
    identity: Json

    async def render(
        self, ctx: Context, entry: Entry, arguments: Json, meta: Mapping[str, object]
    ) -> Result: ...


def protocol_error(method: str, error: Exception) -> MCPError:
    """Only a `PromptError` is the caller's fault, and only its text is safe to show."""
    if isinstance(error, MCPError):
        return error
    if isinstance(error, ServerError):
        return MCPError(types.INTERNAL_ERROR, str(error))
    if isinstance(error, PromptError):
        return MCPError(types.INVALID_PARAMS, str(error))
    logger.error("%s failed", method, exc_info=error)
    return MCPError(types.INTERNAL_ERROR, "Internal server error")


def not_found(ctx: Context, uri: str, message: str) -> MCPError:
    """The error for an unknown resource, whose code changed in 2026-07-28."""
    is_modern = ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
    code = types.INVALID_PARAMS if is_modern else _RESOURCE_NOT_FOUND
    return MCPError(code, message, {"uri": uri})


def is_admitted(ctx: Context) -> bool:
    """Whether the SDK would pass this request on, if its own parameters are right."""
    # HTTP is stateless, so there is no handshake to wait for.
    is_open = ctx.request is not None or ctx.session.client_capabilities is not None
    has_sound_meta = ctx.meta is not None or "_meta" not in (ctx.params or ())
    return is_open and has_sound_meta and ctx.request_id is not None


class Workers:
    """Threads for work that may wait, rationed so that no owner can starve another."""

    def __init__(self) -> None:
        self._limiters: dict[str, anyio.CapacityLimiter] = defaultdict(
            lambda: anyio.CapacityLimiter(THREADS_EACH)
        )

    async def run(self, owner: str, work: Callable[..., T], *arguments: object) -> T:
        return await anyio.to_thread.run_sync(
            work, *arguments, abandon_on_cancel=True, limiter=self._limiters[owner]
        )
