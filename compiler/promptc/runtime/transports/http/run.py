"""Runs the app under uvicorn, in this process or in workers."""

import importlib
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import uvicorn
from mcp.server.subscriptions import ListenHandler
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from ...core.catalog import Catalog
from ...core.errors import UsageError
from ...core.options import Options
from ...core.processes import end_with_parent
from ...protocol.core import PromptServer
from .access import bracketed
from .app import Background, create_app, started_app
from .logs import announce
from .settings import HttpSettings

# Longer than proxies keep an idle connection, so that they are the ones to close it.
KEEP_ALIVE_SECONDS = 75
# Requests in flight get this long. Kubernetes kills a pod after 30 s by default.
SHUTDOWN_SECONDS = 20


class _Workers(Multiprocess):
    def terminate_all(self) -> None:
        super().terminate_all()
        # Else new connections would wait here, for workers that no longer accept any.
        for listener in self.sockets:
            listener.close()


def run(catalog: Catalog, options: Options, settings: HttpSettings) -> None:
    """Serve a generated package until SIGINT or SIGTERM."""
    if settings.workers == 1:
        catalog.start(options)
        return serve(PromptServer(catalog, options), settings)
    # A rehearsal, so that a wrong option is reported once and plainly.
    started_app(catalog, options, settings)
    catalog.stop()
    factory = partial(_worker_app, catalog.import_name, options, settings)
    with _listen(settings) as listener:
        supervisor = _Workers(_config(factory, settings), [listener])
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        sys.exit(STARTUP_FAILURE)


def serve(
    server: PromptServer, settings: HttpSettings, background: Background | None = None
) -> None:
    """Serve in this process until SIGINT or SIGTERM, then stop the catalogue."""

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            # These streams never end by themselves.
            entry = server.sdk.get_request_handler("subscriptions/listen")
            if entry and isinstance(entry.handler, ListenHandler):
                entry.handler.close()
            await super().shutdown(sockets)

    app = create_app(server, settings, background)
    # After its clean shutdown uvicorn raises the signal again, which would kill us.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _listen(settings) as listener:
        Server(_config(lambda: app, settings)).run([listener])


def _worker_app(package: str, options: Options, settings: HttpSettings) -> ASGIApp:
    end_with_parent(lambda: signal.raise_signal(signal.SIGTERM))
    catalog = importlib.import_module(f"{package}._catalog").CATALOG
    return started_app(catalog, options, settings)


def _config(factory: Callable[[], ASGIApp], settings: HttpSettings) -> uvicorn.Config:
    return uvicorn.Config(
        factory,
        factory=True,
        workers=settings.workers,
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )


def _listen(settings: HttpSettings) -> socket.socket:
    host = bracketed(settings.host)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise UsageError(
            f"Cannot listen on {host}:{settings.port}: {reason}."
        ) from None
    # Connections inherit this. Without uvloop, nothing else would set it.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    url = f"http://{host}:{listener.getsockname()[1]}/mcp"
    announce("listening", url=url, authentication=bool(settings.auth))
    return listener
