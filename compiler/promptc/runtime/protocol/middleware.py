"""Spares each request the work of the SDK that cannot change its answer."""

from mcp.server import CallNext, HandlerResult
from mcp.server.context import ServerMiddleware
from opentelemetry.trace import ProxyTracerProvider, get_tracer_provider

from .handlers import Context, is_admitted

LIST_METHODS = frozenset(
    {"prompts/list", "resources/list", "resources/templates/list", "tools/list"}
)


def only_while_tracing(tracing: ServerMiddleware[object]) -> ServerMiddleware[object]:
    """The SDK builds a span for each request, even when nothing collects them."""

    async def middleware(ctx: Context, call_next: CallNext) -> HandlerResult:
        if isinstance(get_tracer_provider(), ProxyTracerProvider):
            return await call_next(ctx)
        return await tracing(ctx, call_next)

    return middleware


class ListCache:
    """Keeps the SDK's validated form of each page, which is fixed within a build."""

    def __init__(self) -> None:
        self.pages: dict[tuple[str, str, str | None], HandlerResult] = {}

    async def __call__(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        if ctx.method not in LIST_METHODS or not is_admitted(ctx):
            return await call_next(ctx)
        cursor = (ctx.params or {}).get("cursor")
        if not isinstance(cursor, str | None):
            return await call_next(ctx)
        key = ctx.method, ctx.protocol_version, cursor
        if key not in self.pages:
            self.pages[key] = await call_next(ctx)
        return self.pages[key]
