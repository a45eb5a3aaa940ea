"""Serves one client on standard input and output."""

import asyncio
import signal
from collections.abc import Callable, Coroutine

import anyio
from mcp.server import NotificationOptions

from ..core.guards import DEFAULT_GUARDS
from ..core.processes import terminate_on_hangup
from ..protocol.core import PromptServer
from ..protocol.wire import LINE_LIMIT, Wire
from .express import Express
from .opening import Opening
from .streams import Streams


def serve_stdio(
    server: PromptServer,
    *,
    notifications: NotificationOptions | None = None,
    background: Callable[[], Coroutine[object, object, object]] | None = None,
    wire: Wire | None = None,
    opening: Opening | None = None,
) -> None:
    """Serve until the input ends or a signal comes. `background` runs until then too."""
    wire = wire or Wire()
    usual = DEFAULT_GUARDS.max_input_length
    longest = server.catalog.index["server"].get("max_input_length", usual)
    wire.input.limit = max(LINE_LIMIT, LINE_LIMIT * longest // usual)

    async def serve() -> None:
        loop = asyncio.get_running_loop()
        # A task that notifies the client needs requests that have a way back to it.
        streams = Streams(wire, opening, None if background else Express(server))
        async with anyio.create_task_group() as tasks:
            stop = tasks.cancel_scope.cancel
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
            terminate_on_hangup()
            if background:
                tasks.start_soon(background)
            settings = server.sdk.create_initialization_options(notifications)
            await server.sdk.run(streams, streams, settings)
            await streams.flush()
            stop()

    try:
        # Not on uvloop, which would cost 2 MB to save a few microseconds a request.
        anyio.run(serve)
    finally:
        # A client that is tired of waiting must not cut the caller's clean-up short.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        wire.output.release()
