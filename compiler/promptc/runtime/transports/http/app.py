"""The ASGI app: MCP at /mcp, behind its checks, and /health."""

from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager

import anyio
from mcp.server import CacheHint
from mcp.server.caching import CACHEABLE_METHODS
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...core.catalog import Catalog
from ...core.options import Options, variable_name
from ...core.processes import terminate_on_hangup
from ...protocol.core import PromptServer
from ..flags import given_values, options_from
from . import direct
from .access import Access
from .auth import Authentication
from .limits import RateLimit, default_max_body, read_body
from .logs import NOTES, RequestLog, configure_logging, note_call
from .settings import FLAGS, HttpSettings, http_settings

Background = Callable[[], Coroutine[object, object, object]]


class _Transport:
    """Hands a request that has been let in to the SDK."""

    def __init__(self, server: PromptServer, settings: HttpSettings) -> None:
        self._sdk = server.sdk
        self._max_body = settings.max_body or default_max_body(server.catalog.index)
        self.manager = StreamableHTTPSessionManager(
            server.sdk,
            json_response=True,
            stateless=not settings.sessions,
            # `Access` has made this check already, before authentication.
            security_settings=TransportSecuritySettings(
                enable_dns_rebinding_protection=False
            ),
            max_request_body_size=self._max_body,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        declared = request.headers.get("content-length", "")
        body = await read_body(receive, declared, self._max_body)
        if self.manager.stateless and (
            response := await direct.answer(self._sdk, request, body)
        ):
            return await response(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.manager.handle_request(scope, replay, send)


class _Gate:
    """Checks a request's source, its token and its caller's rate, in that order."""

    def __init__(
        self, app: ASGIApp, settings: HttpSettings, auth: Authentication | None
    ) -> None:
        self._access = Access(settings)
        self._auth = auth
        self._rate = RateLimit(settings.rate_limit) if settings.rate_limit else None
        self._app = auth.require(app) if auth else app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, notes = Request(scope), scope[NOTES]
        try:
            await self._access.check(request)
            if self._auth and (known := await self._auth.backend.authenticate(request)):
                scope["auth"], scope["user"] = known
                if subject := scope["user"].access_token.subject:
                    notes["user"] = subject
            if self._rate:
                self._rate.take(notes.get("user") or f"address {notes['client']}")
            await self._app(scope, receive, send)
        except HTTPException as refusal:
            response = PlainTextResponse(
                refusal.detail, refusal.status_code, refusal.headers
            )
            await response(scope, receive, send)
        except ClientDisconnect:
            await Response(status_code=400)(scope, receive, send)


async def _health(request: Request) -> Response:
    """Open to any host name, as probes use bare addresses. So it tells nothing."""
    return JSONResponse({"status": "ok"})


def _hint_at_caching(server: PromptServer, settings: HttpSettings) -> None:
    hint = CacheHint(
        ttl_ms=settings.cache_seconds * 1000,
        scope="private" if settings.auth else "public",
    )
    server.sdk.cache_hints = dict.fromkeys(CACHEABLE_METHODS, hint)


def create_app(
    server: PromptServer, settings: HttpSettings, background: Background | None = None
) -> Starlette:
    """An app whose lifespan runs `background`, and stops the catalogue at its end."""
    configure_logging(settings.log_level)
    terminate_on_hangup()
    _hint_at_caching(server, settings)
    server.sdk.middleware.insert(0, note_call)
    transport = _Transport(server, settings)
    auth = Authentication(settings.auth) if settings.auth else None
    endpoint: ASGIApp = RequestLog(_Gate(transport, settings, auth), settings.log_level)
    if settings.origins:
        endpoint = CORSMiddleware(
            endpoint,
            allow_origins=settings.origins,
            allow_methods=["POST"],
            allow_headers=["*"],
            expose_headers=["WWW-Authenticate", "Retry-After", MCP_SESSION_ID_HEADER],
        )

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        try:
            async with transport.manager.run(), anyio.create_task_group() as tasks:
                if background:
                    tasks.start_soon(background)
                yield
                tasks.cancel_scope.cancel()
        finally:
            server.catalog.stop()

    # Both spellings, as a redirect from behind a proxy would name the wrong scheme.
    routes = [Route("/mcp", endpoint), Route("/mcp/", endpoint)]
    routes += [Route("/health", _health), *(auth.routes if auth else ())]
    return Starlette(routes=routes, lifespan=lifespan)


def started_app(
    catalog: Catalog, options: Options, settings: HttpSettings
) -> Starlette:
    catalog.start(options)
    return create_app(PromptServer(catalog, options), settings)


def app_from_environment(catalog: Catalog) -> Starlette:
    """The app for any ASGI server, set up by `<PACKAGE>_<OPTION>` variables."""
    prefix = variable_name(catalog.package)
    given = given_values(FLAGS, None, prefix)
    given.pop("http", None)
    return started_app(
        catalog, options_from(None, prefix), http_settings(given, prefix)
    )
