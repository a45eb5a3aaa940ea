"""Keeps the SDK's replies to a client's opening requests, to give while the SDK loads.

Loading takes about ten times as long as everything else in a start. A reply is reused
only for the same package, SDK, options and requests, so the SDK stays its only author.
"""

import json

from ..protocol.wire import Wire
from .replies import Replies

RequestId = int | str

_MAX_LINE = 100_000
_MAX_REQUESTS = 16
_METHODS = (
    "initialize",
    "server/discover",
    "ping",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "tools/list",
)


class Opening:
    """Follows a connection up to its first message of any other kind."""

    def __init__(self, replies: Replies) -> None:
        self._replies = replies
        self.is_over = False
        # What decides the SDK's state: the first request, and `initialized`.
        self._state = b""
        self._unrecorded: dict[RequestId, bytes] = {}
        self._answered: set[RequestId] = set()
        self._seen: set[bytes] = set()

    def answer(self, wire: Wire) -> None:
        """Reply from the cache for as long as it can.

        The lines that the SDK must still see are left at the head of the input.
        """
        lines, stateful = wire.input.lines, []
        while not wire.input.ended or lines:
            if not lines:
                wire.input.read()
                continue
            before = self._state
            request = self._follow(lines[0])
            reply = request and self._replies.get(request[1])
            if self.is_over or (request and not reply):
                break
            line = lines.popleft()
            if self._state != before:
                stateful.append(line)
            if request and reply:
                wire.output.write(_envelope(request[0]) + reply)
                if not before:
                    self._answered.add(request[0])
        lines.extendleft(reversed(stateful))
        self._state, self.is_over = b"", False

    def received(self, line: bytes, request_id: RequestId | None) -> None:
        """Note a well-formed message on its way to the SDK."""
        if request_id in self._unrecorded:  # the two replies could be mixed up
            self._unrecorded.clear()
            self.is_over = True
        if not self.is_over and (request := self._follow(line)):
            request_id, key = request
            # A client that only pings or lists must not cause a write each time.
            if key not in self._seen:
                self._seen.add(key)
                self._unrecorded[request_id] = key
            self.is_over = len(self._seen) >= _MAX_REQUESTS

    def is_repeat(self, request_id: RequestId) -> bool:
        """Whether the client already has this reply, from the cache."""
        if request_id not in self._answered:
            return False
        self._answered.remove(request_id)
        self._unrecorded.pop(request_id, None)
        return True

    def record(self, request_id: RequestId, line: bytes) -> None:
        """Keep the SDK's reply, if it answers an opening request."""
        if request_id in self._unrecorded:
            key, envelope = self._unrecorded.pop(request_id), _envelope(request_id)
            reply = line.removeprefix(envelope)
            if reply.startswith((b'"result":', b'"error":{"code":-32601,')):
                self._replies.put(key, reply)

    def _follow(self, line: bytes) -> tuple[RequestId, bytes] | None:
        """The id and cache key of an opening request."""
        try:
            message = json.loads(line[:_MAX_LINE].decode())
            has_id = "id" in message
            request_id, method = message.pop("id", None), message["method"]
            text = json.dumps(message, sort_keys=True).encode()
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            self.is_over = True
            return None
        key = self._state + text
        if method == "notifications/initialized" and self._state and not has_id:
            self._state = key
            return None
        is_plain_id = type(request_id) is int or (
            type(request_id) is str
            and request_id.isascii()
            and request_id.isprintable()
        )
        restarts = method == "initialize" and self._state
        if method not in _METHODS or not is_plain_id or restarts:
            self.is_over = True
            return None
        self._state = self._state or text
        return request_id, key


def _envelope(request_id: RequestId) -> bytes:
    """How the SDK begins a reply."""
    return b'{"jsonrpc":"2.0","id":%s,' % json.dumps(request_id).encode()
