"""Logs as JSON lines on stderr. They hold no argument, URI, result or token."""

import logging
import sys
import time
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from pydantic_core import to_json
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# The ASGI scope's key for what the layers below want in the request's line.
NOTES = "promptc.notes"
MAX_NAME = 200


def _line(level: str, event: str, fields: dict[str, object]) -> str:
    entry = {"time": datetime.now(UTC), "level": level, "event": event, **fields}
    return to_json(entry, ensure_ascii=True).decode()


def announce(event: str, **fields: object) -> None:
    # A full disk or a closed pipe must not fail the request.
    with suppress(OSError):
        sys.stderr.write(_line("info", event, fields) + "\n")


class _Formatter(logging.Formatter):
    def __init__(self, debug: bool) -> None:
        super().__init__()
        self._debug = debug

    def format(self, record: logging.LogRecord) -> str:
        texts = {"logger": record.name, "message": record.getMessage()}
        if record.exc_info and (error := record.exc_info[1]):
            texts["exception"] = type(error).__name__
            # An exception's own text often quotes the value that caused it.
            texts["traceback"] = "".join(
                traceback.format_exception(error)
                if self._debug
                else traceback.format_tb(error.__traceback__)
            )
        return _line(
            record.levelname.lower(),
            "log",
            {k: v.encode(errors="replace").decode() for k, v in texts.items()},
        )


def configure_logging(level: str) -> None:
    """Send warnings and errors to stderr, unless the program has its own handlers."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(debug=level == "debug"))
    logging.basicConfig(handlers=[handler])


async def note_call(
    ctx: ServerRequestContext[Any, Any], call_next: CallNext
) -> HandlerResult:
    """SDK middleware that tells the request's line what was asked for."""
    notes = ctx.request.scope[NOTES] if ctx.request else {}
    notes["method"] = ctx.method[:MAX_NAME]
    notes["protocol"] = ctx.protocol_version
    if ctx.params and isinstance(name := ctx.params.get("name"), str):
        notes["name"] = name[:MAX_NAME]
    try:
        return await call_next(ctx)
    except MCPError as error:
        notes["error"] = error.error.code
        raise


class RequestLog:
    """Writes one line for each request."""

    def __init__(self, app: ASGIApp, level: str) -> None:
        self._app = app
        self._lowest_status = 400 if level == "warning" else 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        notes: dict[str, object] = {"client": (scope.get("client") or [None])[0]}
        scope[NOTES] = notes
        status = 500

        async def watch(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, watch)
        finally:
            if status >= self._lowest_status:
                elapsed = round((time.perf_counter() - started) * 1000, 2)
                announce("request", status=status, ms=elapsed, **notes)
