"""Where a request may come from: its Host and Origin, and its machine."""

from functools import lru_cache
from urllib.parse import urlsplit

from mcp.server.transport_security import (
    TransportSecurityMiddleware,
    TransportSecuritySettings,
)
from starlette.exceptions import HTTPException
from starlette.requests import Request

from ...core.errors import quoted
from .settings import HttpSettings, OAuth, is_loopback

_LOCAL_NAMES = ("127.0.0.1", "localhost", "[::1]")
_ANY_ADDRESS = ("0.0.0.0", "::")

_is_loopback = lru_cache(maxsize=256)(is_loopback)


def bracketed(host: str) -> str:
    """A host as a URL spells it."""
    return f"[{host}]" if ":" in host else host


def _on_any_port(names: list[str]) -> list[str]:
    return [*names, *(f"{name}:*" for name in names)]


class Access:
    def __init__(self, settings: HttpSettings) -> None:
        hosts = [*_LOCAL_NAMES, *settings.hosts]
        if settings.host not in _ANY_ADDRESS:
            hosts.append(bracketed(settings.host))
        if isinstance(settings.auth, OAuth):
            hosts.append(bracketed(urlsplit(settings.auth.resource).hostname or ""))
        local_origins = _on_any_port([f"http://{name}" for name in _LOCAL_NAMES])
        self._headers = TransportSecurityMiddleware(
            TransportSecuritySettings(
                allowed_hosts=_on_any_port(hosts),
                allowed_origins=[*local_origins, *settings.origins],
            )
        )
        self._local_only = not (settings.auth or settings.public)

    async def check(self, request: Request) -> None:
        # The bind address is not enough: another program may have chosen it, and a
        # proxy on this machine may forward for others.
        if self._local_only and not _is_local(request):
            raise HTTPException(
                403,
                "This server has no authentication, so it answers only its own"
                " machine. Give it a token or an OAuth issuer, or make it --public.",
            )
        if refusal := await self._headers.validate_request(request):
            header = "host" if refusal.status_code == 421 else "origin"
            raise HTTPException(
                refusal.status_code,
                f"The {header} {quoted(request.headers.get(header, ''))} is not"
                f" allowed. --allow-{header} adds one.",
            )


def _is_local(request: Request) -> bool:
    client, server = request.scope.get("client"), request.scope.get("server")
    # A Unix socket has a path and no port, and its client has no address.
    here = not server or server[1] is None or _is_loopback(server[0])
    return here and (not client or _is_loopback(client[0]))
