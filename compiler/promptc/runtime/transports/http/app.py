"""The ASGI app: /mcp, /metrics and the routes of `--rest` behind their checks, and /health."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from ...core.catalog import Catalog
from ...core.installation import is_replaced
from ...core.options import Options, variable_name
from ...core.processes import terminate_on_hangup
from ...protocol.jsonrpc import ErrorReply, RpcError, decode, encode, request_id
from ...protocol.server import Server
from ...protocol.session import Deferred, Session
from ..flags import given_values, options_from
from . import headers, logs, metrics
from .access import Access, RateLimit, StaticToken
from .exchange import (
    CLIENT_CLOSED,
    JSON,
    TEXT,
    Backlog,
    Event,
    Exchange,
    Receive,
    Refused,
    Send,
    demand_method,
)
from .settings import FLAGS, HttpSettings, OAuth, http_settings

# A character takes up to 4 bytes in UTF-8, and up to 12 as JSON escapes.
UTF8_BYTES, ESCAPED_BYTES, ENVELOPE_BYTES = 4, 12, 1_000_000

_MCP = ("/mcp", "/mcp/")
_REST = ("/v1/", "/openapi.json")
_EXPOSED = b"WWW-Authenticate, Retry-After, Mcp-Session-Id"


class Inbox:
    """Carries what a session sends later, from any thread, to its request's task."""

    queue: asyncio.Queue[bytes | None]

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()

    def put(self, data: bytes | None) -> None:
        with suppress(RuntimeError):  # the loop has ended
            self._loop.call_soon_threadsafe(lambda: self.queue.put_nowait(data))


class App:
    """It serves a started catalogue, and stops that when its lifespan ends."""

    _methods = b"POST"

    def __init__(self, server: Server, settings: HttpSettings) -> None:
        logs.configure(settings.log_level)
        terminate_on_hangup()
        self._server = server
        self._origins = {origin.encode() for origin in settings.origins}
        self._rate = RateLimit(settings.rate_limit) if settings.rate_limit else None
        self._max_body = settings.max_body or _default_max_body(server.catalog)
        self._lowest_logged = 400 if settings.log_level == "warning" else 0
        self._log, self._backlog = logs.RequestLog(), Backlog()
        self._admit: Callable[[Exchange], Awaitable[str | None]] | None = None
        self._routes: Mapping[str, Callable[..., Awaitable[None]]] = {}
        if isinstance(settings.auth, OAuth):
            from .oauth import Issuer

            issuer = Issuer(settings.auth)
            self._admit, self._routes = issuer.admit, issuer.routes
        elif settings.auth:
            self._admit = StaticToken(settings.auth).admit
        self._access = Access(settings)
        self._metrics = metrics.Metrics(settings.metrics_dir)
        server.report_to(self._metrics.observe)
        self._rest: Callable[[Exchange, str, str | None], Awaitable[None]] | None = None
        if settings.rest:
            from .rest import Rest

            self._rest = Rest(server, self._max_body).answer

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._live(receive, send)
        started = time.perf_counter()
        exchange = Exchange(scope, receive, send, self._backlog)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        # Both spellings, as a redirect from behind a proxy would name the wrong scheme.
        is_mcp = path in _MCP
        if not (
            is_mcp or path == "/metrics" or (self._rest and path.startswith(_REST))
        ):
            if path in self._routes:
                return await self._routes[path](scope, receive, send)
            if path == "/health":
                return await self._health(exchange)
            hint = b" The routes under /v1/ need --rest." * path.startswith(_REST)
            return await exchange.respond(404, b"MCP is at /mcp." + hint, TEXT)
        try:
            await self._serve(exchange, path)
        except Refused as refusal:
            if not exchange.status:
                reply = str(refusal).encode(), refusal.headers
                reply = reply if is_mcp else refusal.as_problem()
                await exchange.respond(refusal.status, *reply)
            exchange.status = refusal.status
        finally:
            exchange.hold(0)
            self._metrics.count(status := exchange.status or 500)
            if status >= self._lowest_logged:
                self._log.add(status, time.perf_counter() - started, exchange.notes)

    def end_streams(self) -> None:
        """Before a shutdown, which they would hold up. Only `serve` has any."""

    async def _health(self, exchange: Exchange) -> None:
        """Open to any host name, as probes use bare addresses. So it names no prompt."""
        catalog = self._server.catalog
        code, status = (503, "replaced") if is_replaced() else (200, "ok")
        build = {
            "version": catalog.index["server"]["version"],
            "digest": catalog.digest,
        }
        await exchange.respond(code, encode({"status": status, **build}), JSON)

    async def _live(self, receive: Receive, send: Send) -> None:
        if (await receive())["type"] != "lifespan.startup":
            return await send({"type": "websocket.close"})
        try:
            await send({"type": "lifespan.startup.complete"})
            await receive()
        finally:
            self._server.catalog.stop()
        await send({"type": "lifespan.shutdown.complete"})

    async def _serve(self, exchange: Exchange, path: str) -> None:
        """Checks a request's source, its token and its caller's rate, in that order."""
        given, method = exchange.headers, exchange.scope["method"]
        client = exchange.scope.get("client")
        address = client[0][: logs.MAX_TEXT] if client else "local"
        exchange.notes["client"] = address
        if self._origins and self._allow_origin(exchange) and method == "OPTIONS":
            return await exchange.respond(200, b"", ())
        self._access.check(exchange)
        user = None
        try:
            if self._admit and (user := await self._admit(exchange)):
                exchange.notes["user"] = user
        finally:  # wrong tokens count too
            if self._rate:
                self._rate.take((user,) if user else address)
        if path not in _MCP:
            if self._rest and path != "/metrics":
                return await self._rest(exchange, path, user)
            demand_method(exchange, "GET")
            exchange.notes["method"] = "GET /metrics"
            text = await asyncio.to_thread(self._metrics.text)
            return await exchange.respond(200, text, metrics.CONTENT_TYPE)
        if method != "POST":
            return await self._other_method(exchange)
        content_type, accept = given.get(b"content-type", b""), given.get(
            b"accept", b""
        )
        headers.check_types(content_type, accept, "application/json")
        await self._post(exchange, user)

    async def _other_method(self, exchange: Exchange) -> None:
        allow = b"allow", self._methods
        raise Refused(405, "Send messages with POST.", (*TEXT, allow))

    def _allow_origin(self, exchange: Exchange) -> bool:
        origin = exchange.headers.get(b"origin", b"")
        if origin.lower() not in self._origins:
            return False
        asked = exchange.headers.get(b"access-control-request-headers", b"")
        exchange.added = [
            (b"access-control-allow-origin", origin),
            (b"access-control-allow-methods", self._methods),
            (b"access-control-allow-headers", b"".join(asked.split())),
            (b"access-control-expose-headers", _EXPOSED),
            (b"access-control-max-age", b"600"),
            (b"vary", b"Origin"),
        ]
        return True

    async def _post(self, exchange: Exchange, user: str | None) -> None:
        message = None
        try:
            message = decode(await exchange.read(self._max_body))
            method = _note_call(message, exchange.notes)
            revision = headers.checked_revision(exchange.headers, message)
        except RpcError as error:
            exchange.notes["error"] = error.code
            named = headers.named_revision(exchange.headers)
            refusal = error.reply(request_id(message), named)
            return await exchange.respond(400, refusal, JSON)
        inbox, name = Inbox(), headers.client_name(exchange.headers)
        session = Session(
            self._server, inbox.put, revision=revision, client_name=name, user=user
        )
        reply = session.handle(message)
        del message  # a slow client would keep it alive
        assert session.client
        exchange.notes["protocol"] = session.client.revision.name
        if isinstance(reply, Deferred):
            reply = await self._follow(exchange, session, inbox, reply)
            if exchange.status:
                return
        status = 200 if reply else 202
        if isinstance(reply, ErrorReply):
            exchange.notes["error"] = reply.code
            status = headers.status_of(reply, revision)
        elif method == "initialize":
            streams = self._server.reloadable
            opened = headers.new_session(session.client.name, has_stream=streams)
            exchange.added = [*exchange.added, *opened]
        await exchange.respond(status, reply or b"", JSON if reply else ())

    async def _follow(
        self, exchange: Exchange, session: Session, inbox: Inbox, deferred: Deferred
    ) -> bytes:
        """The late reply. The request is cancelled if its client goes."""
        inbox.queue = queue = asyncio.Queue[bytes | None]()

        async def watch() -> None:
            while (await exchange.receive())["type"] != "http.disconnect":
                pass
            queue.put_nowait(None)

        watching = asyncio.create_task(watch())
        try:
            return await self._wait(exchange, session, inbox, deferred)
        finally:
            watching.cancel()
            session.close()

    async def _wait(
        self, exchange: Exchange, session: Session, inbox: Inbox, deferred: Deferred
    ) -> bytes:
        if (reply := await inbox.queue.get()) is None:
            raise Refused(CLIENT_CLOSED, "")
        return reply


def _note_call(message: object, notes: dict[str, str | int]) -> object:
    """Tells the log what was asked for, and returns the method."""
    if type(message) is not dict or type(method := message.get("method")) is not str:
        return None
    notes["method"] = method[: logs.MAX_TEXT]
    params = message.get("params")
    if type(params) is dict and type(name := params.get("name")) is str:
        notes["name"] = name[: logs.MAX_TEXT]
    return method


def _default_max_body(catalog: Catalog) -> int:
    """Room for every argument at its longest, or for one that is all escapes."""
    characters = catalog.max_input_length
    widest = max((len(p["arguments"]) for p in catalog.listing.values()), default=0)
    return characters * max(ESCAPED_BYTES, UTF8_BYTES * widest) + ENVELOPE_BYTES


def started_app(catalog: Catalog, options: Options, settings: HttpSettings) -> App:
    catalog.pin()
    catalog.start(options)
    seconds, public = settings.cache_seconds, not settings.auth
    return App(Server(catalog, options, cache_seconds=seconds, public=public), settings)


def app_from_environment(catalog: Catalog) -> App:
    """The app for any ASGI server, set up by `<PACKAGE>_<OPTION>` variables."""
    prefix = variable_name(catalog.package)
    given = given_values(FLAGS, None, prefix)
    given.pop("http", None)
    return started_app(
        catalog, options_from(None, prefix), http_settings(given, prefix)
    )
