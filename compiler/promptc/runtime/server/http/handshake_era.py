"""Stateless requests of the revisions that open with `initialize`.

The SDK sets up a transport, streams and several tasks for each of them. Here they go
straight to its `serve_one`, as requests of the later revisions do.
"""

import secrets
from typing import Any

import mcp_types as types
from mcp.server import Server
from mcp.server.connection import Connection
from mcp.server.runner import modern_error_data, serve_one
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER, check_accept_headers
from mcp.shared.inbound import MCP_PROTOCOL_VERSION_HEADER
from mcp.shared.message import ServerMessageMetadata
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import Response

from ..clients import ADAPTERS
from ..exchange import Exchange


async def answer(sdk: Server[Any], request: Request, body: bytes) -> Response | None:
    """The response to a well-formed request of this era. All else is left to the SDK."""
    headers = request.headers
    version = headers.get(MCP_PROTOCOL_VERSION_HEADER, types.DEFAULT_NEGOTIATED_VERSION)
    if not (
        version in HANDSHAKE_PROTOCOL_VERSIONS
        and request.method == "POST"
        and headers.get("content-type", "").partition(";")[0] == "application/json"
        and check_accept_headers(request)[0]
    ):
        return None
    try:
        call = types.JSONRPCRequest.model_validate(from_json(body))
    except ValueError:
        return None
    connection = _connection(version, headers.get(MCP_SESSION_ID_HEADER, ""))
    exchange = Exchange(call.id, ServerMessageMetadata(request_context=request))
    reply: types.JSONRPCMessage
    try:
        result = await serve_one(
            sdk,
            exchange,
            call.method,
            call.params,
            connection=connection,
            lifespan_state=None,
        )
        reply = types.JSONRPCResponse(jsonrpc="2.0", id=call.id, result=result)
    except Exception as error:  # noqa: BLE001 - the SDK logs what it does not expect
        problem = modern_error_data(error)
        reply = types.JSONRPCError(jsonrpc="2.0", id=call.id, error=problem)
    return Response(
        reply.model_dump_json(by_alias=True, exclude_unset=True),
        headers=_session_header(connection) if call.method == "initialize" else None,
        media_type="application/json",
    )


def _session_header(connection: Connection) -> dict[str, str] | None:
    """A session id that holds the name of a client whose results must be adapted.

    Only `initialize` names the client. It repeats the id, so no replica keeps state.
    """
    name = connection.client_params and connection.client_params.client_info.name
    if name not in ADAPTERS:
        return None
    return {MCP_SESSION_ID_HEADER: f"{secrets.token_hex(16)}.{name}"}


def _connection(version: str, session_id: str) -> Connection:
    name = session_id.partition(".")[2]
    if name in ADAPTERS:
        return Connection.from_envelope(version, {"name": name, "version": ""}, {})
    return Connection.from_envelope(version, None, None)
