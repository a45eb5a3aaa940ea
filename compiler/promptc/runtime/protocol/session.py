"""The state of one client's conversation with the server.

A session does no I/O. A transport hands it each message and writes out the bytes that
it returns, so stdio, HTTP and the tests all share one implementation of the protocol.
The session checks the JSON-RPC frame, works out which revision the client speaks, and
asks the `Service` for the result. A client with a handshake names its revision once, in
`initialize`, and a stateless client names it in the `_meta` of every request. A session
keeps to whichever style it sees first.

Most requests are answered at once on the caller's thread, with no lock, because
rendering a prompt costs less than handing it to another thread. Two kinds must wait.
Work that may block on a disk or a provider runs on one of the server's threads. A
request that lacks an argument sends the client a form, and is repeated when the answer
comes. For both, the session returns `Deferred.REPLY` and later passes the reply to
`send`. All that waits is guarded by the lock `server.changed`. Whichever of the reply and
a cancellation first takes a request out of `_running` or `_forms` wins, so no request is
answered twice.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING

from . import opening
from .clients import Client
from .content import Blocking, InputRequired
from .jsonrpc import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    Json,
    RpcError,
    WithList,
    as_rpc_error,
    decode,
    encode,
    encode_result,
    notification,
    request_id,
    required,
)
from .revisions import VERSION_KEY, Revision
from .server import Server

if TYPE_CHECKING:
    from .tracing import Span

MAX_BATCH = 100
# Once the replies to a batch have this many bytes, further ones are errors.
MAX_BATCH_REPLIES = 32_000_000
# Forms and subscriptions at once, which wait for the client.
MAX_OPEN = 1000

_SERVER_KEY = "io.modelcontextprotocol/serverInfo"

# Takes a reply that came late, or no bytes if its request was cancelled.
Deliver = Callable[[bytes], None]


class Deferred(Enum):
    """What `send` will be given, from any thread and perhaps at once."""

    REPLY = "one reply"
    STREAM = "notifications, until `close` or `notifier.end_streams`"


Outcome = bytes | Deferred | None


class _Request:
    client: Client
    span: Span | None = None

    def __init__(
        self, id_: int | str, method: str, params: Json, deliver: Deliver
    ) -> None:
        self.id = id_
        self.method = method
        self.params = params
        self.deliver = deliver


class Session:
    """A connection, or one HTTP request, whose transport then knows its `revision`.

    `send` must not wait. It is given no bytes for a request that was cancelled. A
    thread calls `wait_for_capacity` before it works, so that unread replies do not pile up.
    """

    def __init__(
        self,
        server: Server,
        send: Deliver,
        *,
        revision: Revision | None = None,
        client_name: str | None = None,
        user: str | None = None,
        wait_for_capacity: Callable[[], None] | None = None,
    ) -> None:
        self._server = server
        self._send = send
        self._user = user
        self._wait_for_capacity = wait_for_capacity
        self._is_connection = revision is None
        # Once it is known, so is the era.
        self.client = revision and Client(revision, client_name, {}, user)
        self._running: set[_Request] = set()
        self._forms: dict[int | str | None, tuple[_Request, str]] = {}
        self._forms_sent = 0
        self.notifier = server.notifier(send)
        self._has_no_input = False

    def receive(self, data: bytes) -> Outcome:
        try:
            message = decode(data)
        except RpcError as error:
            return self.refuse(error, None)
        return self.handle(message)

    def wait(self, running: int = 0) -> None:
        """Wait until at most that many requests are left to threads."""
        if len(self._running) > running or not running:
            with self._server.changed:
                self._server.changed.wait_for(lambda: len(self._running) <= running)

    def end_input(self) -> None:
        """Answer the requests whose forms can no longer come back."""
        with self._server.changed:
            self._has_no_input = True
            for number in [*self._forms]:
                self._responded(number, None)

    def close(self) -> None:
        """The client has gone: drop all that waits."""
        with self._server.changed:
            self.notifier.close()
            for request in self._running:
                if request.span:
                    request.span.end(b"")
            self._running.clear()
            self._forms.clear()

    def refuse(self, error: RpcError, id_: int | str | None) -> bytes:
        """The reply to a message that is no request."""
        return error.reply(id_, self.client.revision if self.client else None)

    def _invalid(self, why: str, id_: int | str | None) -> bytes:
        return self.refuse(RpcError(INVALID_REQUEST, f"Invalid request: {why}."), id_)

    def _batch(self, messages: list[object]) -> Outcome:
        if not (self.client and self.client.revision.batches):
            return self._invalid("this revision has no batches", None)
        if not 0 < len(messages) <= MAX_BATCH:
            return self._invalid(f"a batch holds from 1 to {MAX_BATCH} messages", None)
        replies: list[bytes] = []

        def joined() -> bytes:
            return b"[%s]" % b",".join(filter(None, replies)) if any(replies) else b""

        def keep(message: object, reply: bytes) -> None:
            if reply and sum(map(len, replies)) > MAX_BATCH_REPLIES:
                why = f"the replies to a batch are over {MAX_BATCH_REPLIES:,} bytes"
                reply = self._invalid(why, request_id(message))
            replies.append(reply)

        def deliver(message: object, reply: bytes) -> None:
            keep(message, reply)
            if len(replies) == len(messages):
                self._send(joined())

        # No thread delivers before each message has had its turn.
        with self._server.changed:
            for message in messages:
                outcome: Outcome
                if isinstance(message, dict) and message.get("method") == "initialize":
                    why = "initialize cannot be part of a batch"
                    outcome = self._invalid(why, request_id(message))
                else:
                    outcome = self.handle(message, partial(deliver, message))
                if not isinstance(outcome, Deferred):
                    keep(message, outcome or b"")
            return Deferred.REPLY if len(replies) < len(messages) else joined() or None

    def handle(self, message: object, deliver: Deliver | None = None) -> Outcome:
        """The reply to a decoded message, if it has one and that is ready.

        Only a member of a batch has a `deliver` of its own.
        """
        if type(message) is list and not deliver:
            return self._batch(message)
        id_ = request_id(message)
        if type(message) is not dict or message.get("jsonrpc") != "2.0":
            return self._invalid('a message is an object with "jsonrpc": "2.0"', id_)
        method, params = message.get("method"), message.get("params")
        if type(method) is not str:
            if method is None and ("result" in message or "error" in message):
                self._responded(id_, message.get("result"))
                return None
            return self._invalid("'method' must be a string", id_)
        if params is None:
            params = {}
        elif type(params) is not dict:
            return self._invalid("'params' must be an object", id_)
        if id_ is None:
            if "id" in message and not method.startswith("notifications/"):
                return self._invalid("'id' must be a string or an integer", None)
            self._notified(method, params)
            return None
        request = _Request(id_, method, params, deliver or self._send)
        # Whoever wants spans has imported it, and nobody else should pay for that.
        if "opentelemetry.trace" in sys.modules:
            return self._traced(request)
        return self._request(request)

    def _traced(self, request: _Request) -> Outcome:
        from .tracing import Span, is_collected

        if not is_collected():
            return self._request(request)
        span = request.span = Span(
            request.id, request.method, request.params, self.client
        )
        request.deliver = partial(span.deliver, request.deliver)
        with span.current():
            outcome = self._request(request)
        if outcome is not Deferred.REPLY:
            span.end(outcome if isinstance(outcome, bytes) else b"")
        return outcome

    def _request(self, request: _Request) -> Outcome:
        try:
            answer = self._answer(request)
            if type(answer) is WithList:
                return self._reply(request, answer)
            if isinstance(answer, Deferred):
                return answer
            return self._reply_or_defer(request, answer)
        except Exception as error:  # noqa: BLE001 - every request gets a reply
            return as_rpc_error(request.method, error).reply(request.id)

    def _answer(self, request: _Request) -> Json | Blocking | Deferred:
        method, params, client = request.method, request.params, self.client
        meta, service = params.get("_meta"), self._server.service
        has_envelope = type(meta) is dict and VERSION_KEY in meta
        is_stateless = client.revision.stateless if client else has_envelope
        if method == "initialize" and not (client and is_stateless):
            request.client = self.client = opening.handshake(params, self._user)
            service = service.with_tools if self.client.needs.tools else service
            return opening.initialize_result(service, self.client.revision)
        if is_stateless:
            if method == "initialize" and self._is_connection:
                raise opening.too_late_for_handshake(params)
            client = opening.envelope(meta, self._user)
            # A probe leaves the client free to choose any of the revisions it learns of.
            if method != "server/discover":
                self.client = client
        elif has_envelope:
            why = "this client began with a handshake, so _meta cannot name a revision"
            raise RpcError(INVALID_REQUEST, f"Invalid request: {why}.")
        elif meta is not None and (method == "ping" or method in service.methods):
            required(params, "_meta", dict)
        request.client = client or opening.UNINITIALIZED
        if request.client.needs.tools:
            service = service.with_tools
        if handler := service.methods.get(method):
            if client is None:
                why = "Received request before initialization was complete"
                raise RpcError(INVALID_PARAMS, why)
            return handler(params, client)
        if not is_stateless and method == "ping":
            return {}
        if is_stateless and method == "server/discover":
            return opening.discover_result(service)
        if is_stateless and method == "subscriptions/listen":
            return self._listen(request)
        raise RpcError(METHOD_NOT_FOUND, "Method not found", method)

    def _reply(self, request: _Request, result: Json) -> bytes:
        if request.client.revision.stateless:
            result.setdefault("resultType", "complete")
            result.setdefault("_meta", {})[_SERVER_KEY] = self._server.service.identity
        id_ = b"%d" % request.id if type(request.id) is int else encode(request.id)
        return encode_result(result, b'{"jsonrpc":"2.0","id":%s,"result":' % id_, b"}")

    def _reply_or_defer(
        self, request: _Request, answer: Json | Blocking
    ) -> bytes | Deferred:
        """The reply, or else the start of what it waits for."""
        if isinstance(answer, Blocking):
            with self._server.changed:
                self._server.run(answer.owner, partial(self._work, request, answer))
                self._running.add(request)
            return Deferred.REPLY
        if isinstance(answer, InputRequired) and not request.client.revision.stateless:
            return self._ask(request, answer)
        return self._reply(request, answer)

    def _work(self, request: _Request, blocking: Blocking) -> None:
        if self._wait_for_capacity:
            self._wait_for_capacity()
        if request not in self._running:  # cancelled while it waited for its turn
            return
        try:
            answer = blocking.work()
            with self._server.changed:
                if request in self._running:
                    self._finish(request, self._reply_or_defer(request, answer))
        except Exception as error:  # noqa: BLE001 - every request gets a reply
            self._finish(request, as_rpc_error(request.method, error).reply(request.id))

    def _finish(self, request: _Request, outcome: bytes | Deferred) -> None:
        with self._server.changed:
            if request in self._running:
                self._running.remove(request)
                self._server.changed.notify_all()
                if isinstance(outcome, bytes):
                    request.deliver(outcome)

    def _ask(self, request: _Request, input_required: InputRequired) -> Deferred:
        ((key, form),) = input_required["inputRequests"].items()
        with self._server.changed:
            self._check_open_limit()
            self._forms_sent += 1
            self._forms[self._forms_sent] = request, key
            if self._has_no_input:
                self._responded(self._forms_sent, None)
            else:
                self._send(encode({"jsonrpc": "2.0", "id": self._forms_sent, **form}))
        return Deferred.REPLY

    def _responded(self, number: int | str | None, result: object) -> None:
        """Repeat a request with its form's answer, as a stateless client does itself."""
        with self._server.changed:
            if number not in self._forms:
                return
            asked, key = self._forms.pop(number)
            answer = (
                result if isinstance(result, dict) and result else {"action": "cancel"}
            )
            params = asked.params | {"inputResponses": {key: answer}}
            again = _Request(asked.id, asked.method, params, asked.deliver)
            if isinstance(outcome := self._request(again), bytes):
                again.deliver(outcome)

    def _check_open_limit(self) -> None:
        if len(self._forms) + len(self.notifier.streams) >= MAX_OPEN:
            why = f"{MAX_OPEN:,} forms or subscriptions are open already."
            raise RpcError(INTERNAL_ERROR, why)

    def _notified(self, method: str, params: Json) -> None:
        if method == "notifications/cancelled":
            self._cancel(request_id({"id": params.get("requestId")}))
        elif method == "notifications/initialized" and self._is_connection:
            has_handshake = self.client and not self.client.revision.stateless
            if has_handshake:
                self.notifier.watch()

    def _cancel(self, id_: int | str | None) -> None:
        with self._server.changed:
            for request in [r for r in self._running if r.id == id_]:
                self._finish(request, b"")
            for number in [n for n, (r, _) in self._forms.items() if r.id == id_]:
                self._send(notification("cancelled", {"requestId": number}))
                self._forms.pop(number)[0].deliver(b"")
            self.notifier.cancel(id_)

    def _listen(self, request: _Request) -> Deferred:
        def end(result: Json) -> None:
            request.deliver(self._reply(request, result))

        with self._server.changed:
            self._check_open_limit()
            self.notifier.listen(request.id, request.params, end)
        return Deferred.STREAM
