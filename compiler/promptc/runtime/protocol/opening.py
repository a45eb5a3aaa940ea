"""How a client and a server introduce themselves, in each of the two eras."""

from .clients import Client
from .content import for_revision
from .jsonrpc import (
    INVALID_PARAMS,
    UNSUPPORTED_VERSION,
    Json,
    RpcError,
    optional,
    present,
    required,
)
from .revisions import (
    CAPABILITIES_KEY,
    CLIENT_KEY,
    FALLBACK,
    REVISIONS,
    VERSION_KEY,
    Revision,
)
from .service import Service

# Whoever pings before a handshake.
UNINITIALIZED = Client(FALLBACK, None, {}, None)


def handshake(params: Json, user: str | None) -> Client:
    """The client that sent this `initialize`."""
    revision = REVISIONS.get(required(params, "protocolVersion", str))
    return Client(
        revision if revision and not revision.stateless else FALLBACK,
        _name(required(params, "clientInfo", dict)),
        _capabilities(params, "capabilities"),
        user,
    )


def envelope(meta: object, user: str | None) -> Client:
    """The client that a stateless request names in its `_meta`."""
    try:
        if not isinstance(meta, dict):
            why = (
                f"_meta must be an object with '{VERSION_KEY}' and '{CAPABILITIES_KEY}'"
            )
            raise RpcError(INVALID_PARAMS, f"Invalid request parameters: {why}.")
        capabilities = _capabilities(meta, CAPABILITIES_KEY)
        revision = REVISIONS.get(version := required(meta, VERSION_KEY, str))
        if not (revision and revision.stateless):
            raise _unsupported(version)
        is_named = meta.get(CLIENT_KEY) is not None
        name = _name(required(meta, CLIENT_KEY, dict)) if is_named else None
    except RpcError as error:
        error.malformed = True
        raise
    return Client(revision, name, capabilities, user)


def too_late_for_handshake(params: Json) -> RpcError:
    return _unsupported(str(params.get("protocolVersion"))[:100], stateless=True)


def _unsupported(version: str, *, stateless: bool = False) -> RpcError:
    # A revision that was refused here is not offered, or the client would try it again.
    stateless = stateless or version in REVISIONS
    supported = [
        n for n, r in reversed(REVISIONS.items()) if r.stateless or not stateless
    ]
    data = {"supported": supported, "requested": version}
    return RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version", data)


def _name(info: Json) -> str:
    required(info, "version", str)
    return required(info, "name", str)


def _capabilities(holder: Json, key: str) -> Json:
    capabilities = required(holder, key, dict)
    if "elicitation" in capabilities:
        optional(capabilities, "elicitation", dict)
    return capabilities


def initialize_result(service: Service, revision: Revision) -> Json:
    """The result of `initialize`."""
    info = for_revision(revision, service.identity)
    if not revision.server_description:
        info = {key: value for key, value in info.items() if key != "description"}
    return present(
        protocolVersion=revision.name,
        capabilities=service.capabilities,
        serverInfo=info,
        instructions=service.catalog.index["server"].get("instructions"),
    )


def discover_result(service: Service) -> Json:
    """The result of `server/discover`."""
    capabilities = {**service.capabilities}
    if resources := capabilities.get("resources"):
        # One method now serves both kinds of notification.
        capabilities["resources"] = resources | {"subscribe": resources["listChanged"]}
    return present(
        supportedVersions=[*reversed(REVISIONS)],
        capabilities=capabilities,
        instructions=service.catalog.index["server"].get("instructions"),
        **service.cache_hint,
    )
