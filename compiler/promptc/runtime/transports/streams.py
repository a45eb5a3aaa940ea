"""The wire as the pair of message streams that the SDK's server runs on.

The SDK's own stdio transport moves every read and write to a thread, keeps lines of
any length, and drops the replies in flight when the input ends. Here it sees only the
lines that are not ordinary requests, so that it remains their judge.
"""

import asyncio
import io
import re
from functools import partial
from typing import Self

import anyio.to_thread
import mcp_types as types
from mcp import stdio_server
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from pydantic import ValidationError
from pydantic_core import from_json

from ..protocol.wire import Overlong, Wire, is_pollable
from .express import Express
from .opening import Opening

# Bytes of replies that a client may leave unread before its requests are left unread.
MAX_BACKLOG = 64_000_000
_ID = rb'\s*"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})|"[\w.:-]{0,100}")\s*'
_VERSION = rb'\s*"jsonrpc"\s*:\s*"2\.0"\s*'
_ID_AT_AN_END = re.compile(
    rb"\A\s*\{(?:%s,)?%s,|,%s(?:,%s)?\}\s*\Z" % (_VERSION, _ID, _ID, _VERSION)
)


class Streams:
    """Both streams in one, since the input ends only when its requests are answered."""

    def __init__(
        self, wire: Wire, opening: Opening | None, express: Express | None
    ) -> None:
        self._input, self._output = wire.input, wire.output
        self._opening = opening
        self._express = express
        self._loop = asyncio.get_running_loop()
        self._is_pollable = is_pollable(wire.input.descriptor)
        self._is_polling = False
        self._waiter: asyncio.Future[None] | None = None
        self._unanswered: dict[types.RequestId, int] = {}
        # Our own requests, such as a form, to which the client owes a reply.
        self._asked: set[types.RequestId | None] = set()

    async def receive(self) -> SessionMessage:
        while not self._output.broken:
            if self._output.backlog > MAX_BACKLOG:
                await self.flush()
            elif self._input.lines:
                if item := await self._decode(self._input.lines.popleft()):
                    return item
            elif not self._input.ended:
                await self._read()
            elif self._asked:
                closed = _error(self._asked.pop(), types.CONNECTION_CLOSED, "Closed")
                return SessionMessage(closed)
            elif self._unanswered:
                await self._wait()
            else:
                break
        raise anyio.EndOfStream

    async def send(self, item: SessionMessage, /) -> None:
        message, opening = item.message, self._opening
        line = _encode(message)
        if isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
            if message.id is not None:
                await self._settle(message.id)
                if opening and opening.is_repeat(message.id):
                    return
            self._output.write(line)
            if opening and message.id is not None:
                opening.record(message.id, line)
            return
        if isinstance(message, types.JSONRPCRequest):
            self._asked.add(message.id)
            self._wake()
        self._output.write(line)

    async def flush(self) -> None:
        if self._output.backlog:
            await anyio.to_thread.run_sync(self._output.flush, abandon_on_cancel=True)

    async def _decode(self, line: bytes) -> SessionMessage | None:
        if isinstance(line, Overlong):
            self._refuse(line)
            return None
        message: types.JSONRPCMessage | None
        try:
            message = types.JSONRPCRequest.model_validate_json(line, by_name=False)
        except ValidationError:
            if (message := await self._judge(line)) is None:
                return None
        request_id = getattr(message, "id", None)
        if self._opening:
            self._opening.received(line, request_id)
        if not isinstance(message, types.JSONRPCRequest):
            self._asked.discard(request_id)
        elif await self._answered_at_once(message):
            return None
        elif message.method != "subscriptions/listen":  # that ends with the connection
            self._unanswered[message.id] = self._unanswered.get(message.id, 0) + 1
            cancelled = partial(self._settle, message.id)
            metadata = ServerMessageMetadata(on_request_unanswered=cancelled)
            return SessionMessage(message, metadata)
        return SessionMessage(message)

    async def _answered_at_once(self, request: types.JSONRPCRequest) -> bool:
        # Never ahead of another request, which might be an `initialize`.
        if self._unanswered or not self._express:
            return False
        if (result := await self._express.answer(request)) is None:
            return False
        reply = types.JSONRPCResponse(jsonrpc="2.0", id=request.id, result=result)
        try:
            self._output.write(_encode(reply))
        except ValueError:  # text that is not Unicode, which the long way reports
            return False
        return True

    async def _judge(self, line: bytes) -> types.JSONRPCMessage | None:
        """What the SDK's transport makes of a line. It answers a malformed request."""
        text = io.StringIO(line.decode("utf-8-sig", errors="replace"))
        refusal = io.StringIO()
        transport = stdio_server(anyio.wrap_file(text), anyio.wrap_file(refusal))
        async with transport as (items, replies), items, replies:
            judged = [i.message async for i in items if isinstance(i, SessionMessage)]
        self._output.write(refusal.getvalue().encode())
        return judged[0] if judged else None

    def _refuse(self, line: Overlong) -> None:
        match = _ID_AT_AN_END.search(line)
        request_id = from_json(match[1] or match[2]) if match else None
        why = f"The message is longer than {self._input.limit:,} bytes."
        self._output.write(_encode(_error(request_id, types.INVALID_REQUEST, why)))

    async def _settle(self, request_id: types.RequestId) -> None:
        if (others := self._unanswered.pop(request_id, 0) - 1) > 0:
            self._unanswered[request_id] = others
        if self._input.ended or self._output.broken:
            self._wake()

    async def _read(self) -> None:
        if not self._is_pollable:
            await anyio.to_thread.run_sync(self._input.read, abandon_on_cancel=True)
            return
        if not self._is_polling:
            self._loop.add_reader(self._input.descriptor, self._on_readable)
            self._is_polling = True
        await self._wait()

    def _on_readable(self) -> None:
        if self._input.lines or self._input.ended:
            self._stop_polling()
        else:
            self._input.read()
        if self._input.lines or self._input.ended:
            self._wake()

    def _stop_polling(self) -> None:
        if self._is_polling:
            self._loop.remove_reader(self._input.descriptor)
            self._is_polling = False

    def _wait(self) -> asyncio.Future[None]:
        self._waiter = self._loop.create_future()
        return self._waiter

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    async def aclose(self) -> None:
        self._stop_polling()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


def _encode(message: types.JSONRPCMessage) -> bytes:
    serializer = message.__pydantic_serializer__
    return serializer.to_json(message, by_alias=True, exclude_unset=True) + b"\n"


def _error(
    request_id: types.RequestId | None, code: int, message: str
) -> types.JSONRPCError:
    error = types.ErrorData(code=code, message=message)
    return types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error)
