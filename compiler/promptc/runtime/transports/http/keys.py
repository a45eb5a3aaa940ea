"""An OAuth issuer's public keys: found through its metadata, and kept fresh."""

import logging
import math
import time
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
from jwt import PyJWK, PyJWKSet
from starlette.exceptions import HTTPException

from .settings import OAuth, is_secure_url

# Never `none` or a shared secret: anyone can read the key set.
ALGORITHMS = [
    "EdDSA",
    *(f + n for f in ("RS", "PS", "ES") for n in ("256", "384", "512")),
]
# In seconds. Tokens with made-up key ids must not make us flood the issuer, and its
# outage must not become ours at once.
REFRESH_AFTER, RETRY_AFTER, GIVE_UP_AFTER, TIMEOUT = 300, 10, 3600, 5

logger = logging.getLogger(__name__)


class IssuerKeys:
    def __init__(self, oauth: OAuth) -> None:
        self._oauth = oauth
        self._keys: dict[str | None, PyJWK] = {}
        self._fetched = self._tried = -math.inf
        self._fetching = anyio.Lock()

    async def find(self, key_id: str | None) -> PyJWK | None:
        usable = key_id in self._keys and self._age() < GIVE_UP_AFTER
        # One request refreshes keys that still work, and the others do not wait.
        if not usable or (self._age() > REFRESH_AFTER and not self._fetching.locked()):
            async with self._fetching:
                if time.monotonic() - self._tried >= RETRY_AFTER:
                    await self._refresh()
        if self._age() >= GIVE_UP_AFTER:
            # A 401 would make clients throw away a good token.
            raise HTTPException(
                503,
                "The token cannot be checked: the issuer's keys are out of reach.",
                {"Retry-After": str(RETRY_AFTER)},
            )
        return self._keys.get(key_id)

    def _age(self) -> float:
        return time.monotonic() - self._fetched

    async def _refresh(self) -> None:
        try:
            with anyio.fail_after(TIMEOUT):
                self._keys = await self._fetch()
            self._fetched = time.monotonic()
        except Exception as error:  # noqa: BLE001 - whatever the issuer sends
            logger.error("Cannot fetch the keys of %s: %r", self._oauth.issuer, error)
        self._tried = time.monotonic()

    async def _fetch(self) -> dict[str | None, PyJWK]:
        async with httpx2.AsyncClient() as client:
            url = self._oauth.keys_url or await _discover(client, self._oauth.issuer)
            key_set = PyJWKSet.from_dict(_document(await client.get(url)))
        keys = {
            key.key_id: key
            for key in key_set
            if key.algorithm_name in ALGORITHMS and key.public_key_use in ("sig", None)
        }
        if not keys:
            raise ValueError(f"{url} holds no public signing key")
        if len(keys) == 1:
            # An issuer with one key need not name it in its tokens.
            (keys[None],) = keys.values()
        return keys


async def _discover(client: httpx2.AsyncClient, issuer: str) -> str:
    """The URL of the key set, from RFC 8414 or OpenID Connect metadata."""
    parts = urlsplit(issuer)
    origin, path = f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
    response = await client.get(
        f"{origin}/.well-known/oauth-authorization-server{path}"
    )
    if not response.is_success:
        response = await client.get(f"{origin}{path}/.well-known/openid-configuration")
    metadata = _document(response)
    if metadata.get("issuer") != issuer:
        raise ValueError(f"its metadata names the issuer {metadata.get('issuer')}")
    url = str(metadata.get("jwks_uri"))
    if not is_secure_url(url):
        raise ValueError(f"its jwks_uri is {url}, which is not an https URL")
    return url


def _document(response: httpx2.Response) -> dict[str, Any]:
    match response.raise_for_status().json():
        case dict() as document:
            return document
    raise ValueError(f"{response.url} is not a JSON object")
