"""Runs the studio on loopback until it is interrupted."""

import asyncio
import signal
import socket
import threading
import webbrowser
from contextlib import suppress

import uvicorn

from promptc.base.failure import Failure
from promptc.base.terminal import prints_to_stderr
from promptc.tools.studio.app import Studio
from promptc.tools.studio.guards import Guard
from promptc.tools.studio.project import Project

# The same from run to run if it can be, so that links to prompts keep working.
USUAL_PORT = 7407

_LOOPBACK = "127.0.0.1"


def listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server(
            (_LOOPBACK, USUAL_PORT if port is None else port)
        )
    except OSError as error:
        if port is None:
            return listen(0)
        reason = str(error.strerror).partition(" (while attempting")[0]
        raise Failure(f"cannot listen on port {port}: {reason}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(project: Project, listener: socket.socket, *, opens: bool) -> None:
    port = listener.getsockname()[1]
    guard, address = Guard(port), f"http://{_LOOPBACK}:{port}/?token="
    studio = Studio(project, guard)

    class Server(uvicorn.Server):
        async def main_loop(self) -> None:
            following = asyncio.create_task(studio.follow())
            await super().main_loop()
            following.cancel()
            studio.close()

    config = uvicorn.Config(
        studio,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="critical",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=1,
    )
    # After its clean shutdown uvicorn raises the signal again, which would kill us.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(address + guard.token, flush=True)
        with prints_to_stderr():
            if opens:
                url = address + guard.ticket
                threading.Thread(
                    target=webbrowser.open, args=[url], daemon=True
                ).start()
            Server(config).run([listener])
