"""Serves one client on standard input and output."""

from collections.abc import Awaitable, Callable

import anyio
from mcp import stdio_server
from mcp.server import NotificationOptions

from ..catalog import Catalog
from ..options import Options
from .core import PromptServer


def run_stdio(catalog: Catalog, options: Options) -> None:
    catalog.start(options)
    try:
        serve_stdio(PromptServer(catalog, options))
    finally:
        catalog.stop()


def serve_stdio(
    server: PromptServer,
    *,
    notifications: NotificationOptions | None = None,
    background: Callable[[], Awaitable[object]] | None = None,
) -> None:
    """Serve until the input ends. `background` runs until then too."""

    async def serve() -> None:
        async with stdio_server() as streams, anyio.create_task_group() as tasks:
            if background:
                tasks.start_soon(background)
            opening = server.sdk.create_initialization_options(notifications)
            await server.sdk.run(*streams, opening)
            tasks.cancel_scope.cancel()

    anyio.run(serve)
