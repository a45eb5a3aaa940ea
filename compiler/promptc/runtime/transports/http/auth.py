"""Bearer tokens: one static secret, or an OAuth issuer's JWTs."""

import hmac
from functools import lru_cache

import jwt
from mcp.server.auth.middleware.auth_context import AuthContextMiddleware
from mcp.server.auth.middleware.bearer_auth import (
    BearerAuthBackend,
    RequireAuthMiddleware,
)
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.routes import (
    build_resource_metadata_url,
    create_protected_resource_routes,
)
from mcp.server.auth.settings import AuthSettings
from pydantic import ValidationError
from starlette.routing import Route
from starlette.types import ASGIApp

from ...core.errors import UsageError
from .keys import ALGORITHMS, IssuerKeys
from .settings import OAuth

# For an issuer whose clock is ahead. The SDK allows none on the expiry.
CLOCK_SKEW = 60


class StaticVerifier:
    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        # No subject: everyone shares this token, so it identifies nobody.
        self._access = AccessToken(token=secret, client_id="static", scopes=[])

    async def verify_token(self, token: str) -> AccessToken | None:
        right = hmac.compare_digest(token.strip().encode(), self._secret)
        return self._access if right else None


class JwtVerifier:
    def __init__(self, oauth: OAuth) -> None:
        self._oauth = oauth
        self._keys = IssuerKeys(oauth)
        # Refreshed keys are new objects, and the SDK checks the expiry every time.
        self._accept = lru_cache(maxsize=4096)(self._decode)

    async def verify_token(self, token: str) -> AccessToken | None:
        token = token.strip()
        try:
            key = await self._keys.find(jwt.get_unverified_header(token).get("kid"))
            return self._accept(token, key) if key else None
        except (jwt.PyJWTError, ValueError):
            return None

    def _decode(self, token: str, key: jwt.PyJWK) -> AccessToken:
        claims = jwt.decode(
            token,
            key,
            ALGORITHMS,
            audience=self._oauth.audience,
            issuer=self._oauth.issuer,
            leeway=CLOCK_SKEW,
            options={"require": ["exp"]},
        )
        scopes = claims.get("scope") or claims.get("scp") or []
        return AccessToken(
            token=token,
            client_id=claims.get("client_id") or claims.get("azp") or "",
            scopes=scopes.split() if isinstance(scopes, str) else scopes,
            expires_at=int(claims["exp"]),
            subject=claims.get("sub"),
            claims=claims,
        )


class Authentication:
    """The SDK's parts, set up for a static token or an issuer."""

    def __init__(self, auth: str | OAuth) -> None:
        self.routes: list[Route] = []
        self._scopes: list[str] = []
        self._metadata_url = None
        if isinstance(auth, str):
            self.backend = BearerAuthBackend(StaticVerifier(auth))
            return
        self.backend = BearerAuthBackend(JwtVerifier(auth))
        self._scopes = list(auth.scopes)
        urls = _parsed_urls(auth)
        assert urls.resource_server_url is not None
        self._metadata_url = build_resource_metadata_url(urls.resource_server_url)
        self.routes = create_protected_resource_routes(
            urls.resource_server_url, [urls.issuer_url], self._scopes or None
        )

    def require(self, app: ASGIApp) -> ASGIApp:
        """`app`, for those whom `backend` has let in with the right scopes."""
        return RequireAuthMiddleware(
            AuthContextMiddleware(app),
            self._scopes,
            self._metadata_url,
            scopes_supported=self._scopes or None,
        )


def _parsed_urls(oauth: OAuth) -> AuthSettings:
    """This model keeps a URL as it is written, and clients compare issuers exactly."""
    try:
        return AuthSettings.model_validate(
            {
                "issuer_url": oauth.issuer,
                "resource_server_url": oauth.resource,
                "validate_token_resource": False,
            }
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"{problem['input']}: {problem['msg']}.") from None
