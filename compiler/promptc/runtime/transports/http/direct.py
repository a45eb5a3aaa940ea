"""Takes well-formed requests straight to the SDK's runner.

For a stateless request the SDK's transport sets up streams, tasks or cancel scopes that
cost more than the prompt. Whatever is not plainly right is still left to it.
"""

import secrets
from collections.abc import Mapping
from typing import Any

import mcp_types as types
from mcp.server import Server
from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner, modern_error_data
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER, check_accept_headers
from mcp.shared.inbound import (
    ERROR_CODE_HTTP_STATUS,
    MCP_PROTOCOL_VERSION_HEADER,
    InboundModernRoute,
    classify_inbound_request,
)
from mcp.shared.message import ServerMessageMetadata
from mcp_types.methods import validate_client_request
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic_core import from_json, to_json
from starlette.requests import Request
from starlette.responses import Response

from ...protocol.clients import ADAPTERS
from ...protocol.exchange import Exchange

_JSON = "application/json"


async def answer(sdk: Server[Any], request: Request, body: bytes) -> Response | None:
    """The response, or `None` for a request that the SDK's transport must handle."""
    headers = dict(pairs := request.headers.items())
    if not (
        request.method == "POST"
        and headers.get("content-type", "").partition(";")[0] == _JSON
        and check_accept_headers(request)[0]
    ):
        return None
    try:
        call = types.JSONRPCRequest.model_validate(message := from_json(body))
    except ValueError:
        return None
    version = headers.get(MCP_PROTOCOL_VERSION_HEADER, types.DEFAULT_NEGOTIATED_VERSION)
    if version in HANDSHAKE_PROTOCOL_VERSIONS:
        connection = _from_session(version, headers.get(MCP_SESSION_ID_HEADER, ""))
    elif call.method == "prompts/get" and len(headers) == len(pairs):
        route = classify_inbound_request(message, headers=headers)
        if not isinstance(route, InboundModernRoute):
            return None
        connection = Connection.from_envelope(
            version, route.client_info, route.client_capabilities
        )
    else:
        return None
    return await _run(ServerRunner(sdk, connection, None), request, call)


async def _run(
    runner: ServerRunner[Any], request: Request, call: types.JSONRPCRequest
) -> Response:
    exchange = Exchange(call.id, ServerMessageMetadata(request_context=request))
    reply = {"jsonrpc": "2.0", "id": call.id}
    try:
        result = await runner.on_request(exchange, call.method, call.params)
        body = to_json(reply | {"result": result})
    except Exception as error:  # noqa: BLE001 - the SDK logs what it does not expect
        problem = modern_error_data(error)
        body = to_json(reply | {"error": problem.model_dump(exclude_unset=True)})
        status = _status(problem.code, runner.connection.protocol_version, call.params)
        return Response(body, status, media_type=_JSON)
    opened = _new_session(runner.connection) if call.method == "initialize" else None
    return Response(body, headers=opened, media_type=_JSON)


def _status(code: int, version: str, params: Mapping[str, Any] | None) -> int:
    """A bad argument is an ordinary answer, but a bad envelope is a bad request."""
    if version in HANDSHAKE_PROTOCOL_VERSIONS:
        return 200
    if code != types.INVALID_PARAMS:
        return ERROR_CODE_HTTP_STATUS.get(code, 200)
    try:
        validate_client_request("server/discover", version, params)
        types.RequestParams.model_validate(params, by_name=False)
    except ValueError:
        return 400
    return 200


def _new_session(connection: Connection) -> dict[str, str] | None:
    """A session id that holds the name of a client whose results must be adapted.

    Only `initialize` names the client. It repeats the id, so no replica keeps state.
    """
    name = connection.client_params and connection.client_params.client_info.name
    if name not in ADAPTERS:
        return None
    return {MCP_SESSION_ID_HEADER: f"{secrets.token_hex(16)}.{name}"}


def _from_session(version: str, session_id: str) -> Connection:
    name = session_id.partition(".")[2]
    if name in ADAPTERS:
        return Connection.from_envelope(version, {"name": name, "version": ""}, {})
    return Connection.from_envelope(version, None, None)
