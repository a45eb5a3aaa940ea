"""A request that is handed to the SDK's runner without a dispatcher."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import anyio
import mcp_types as types
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.message import MessageMetadata
from mcp.shared.transport_context import TransportContext


@dataclass
class Exchange:
    """The SDK's `DispatchContext` where there is room for the reply alone."""

    request_id: types.RequestId
    message_metadata: MessageMetadata = None
    cancel_requested: anyio.Event = field(default_factory=anyio.Event)
    transport = TransportContext(kind="jsonrpc", can_send_request=False)
    can_send_request = False

    async def send_raw_request(
        self,
        method: str,
        params: Mapping[str, Any] | None,
        opts: CallOptions | None = None,
    ) -> dict[str, Any]:
        raise NoBackChannelError(method)

    async def notify(self, *_: object, **__: object) -> None:
        pass

    progress = notify
