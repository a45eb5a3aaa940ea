"""Runs a `prompts/get` that cannot wait on the spot, in the SDK's runner.

The SDK's dispatcher gives each request a task, a cancel scope and a relay, which cost
more than all the rest. A request skips it only if the SDK has already admitted one
with the same protocol version, client and capabilities.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import anyio
import mcp_types as types
from mcp.server import CallNext, HandlerResult
from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner

from ..protocol.content import Json
from ..protocol.core import PromptServer
from ..protocol.exchange import Exchange
from ..protocol.handlers import Context

_RESERVED = "io.modelcontextprotocol/"


def _meta(params: Mapping[str, Any] | None) -> Json:
    meta = params.get("_meta") if params else None
    return meta if isinstance(meta, dict) else {}


def _envelope(meta: Json) -> Json:
    return {key: value for key, value in meta.items() if key.startswith(_RESERVED)}


class Express:
    def __init__(self, server: PromptServer) -> None:
        self._server = server
        self._runner: ServerRunner[Any] | None = None
        self._envelope: Json = {}
        self._never_cancelled = anyio.Event()
        server.sdk.middleware.insert(0, self._learn)

    async def answer(self, request: types.JSONRPCRequest) -> Json | None:
        """The result, or `None` if the request must go the long way.

        One that fails does so: it has had no effect, and it may need a form.
        """
        params, runner = request.params, self._runner
        if request.method != "prompts/get" or not params or runner is None:
            return None
        meta = _meta(params)
        if _envelope(meta) != self._envelope:
            return None
        with suppress(Exception):
            find = self._server.catalog.find
            if not find(params["name"], meta.get("promptc/version")).prompt.blocking:
                exchange = Exchange(request.id, None, self._never_cancelled)
                return await runner.on_request(exchange, request.method, params)
        return None

    async def _learn(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        session = ctx.session
        if ctx.method == "initialize":
            self._runner = None
        elif (
            self._runner is None
            and ctx.request_id is not None
            and session.client_capabilities is not None
        ):
            connection = Connection.from_envelope(ctx.protocol_version, None, None)
            connection.client_params = session.client_params
            connection.client_capabilities = session.client_capabilities
            self._runner = ServerRunner(self._server.sdk, connection, None)
            self._envelope = _envelope(_meta(ctx.params))
        return await call_next(ctx)
