"""JSON-RPC 2.0: bytes to messages and back, and errors."""

import json
import re
from json.encoder import encode_basestring
from typing import Any, NoReturn, TypeVar

from ..core.errors import PromptError, ServerError
from .revisions import Revision

Json = dict[str, Any]
T = TypeVar("T")

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
UNSUPPORTED_VERSION = -32022

_KINDS = {str: "a string", dict: "an object", list: "a list", bool: "true or false"}
_IGNORED_AROUND = " \t\r\n\ufeff"
HALF_A_PAIR = "The text holds half of a surrogate pair."
_NO_CONTROLS = bytes(range(32, 256))
_ESCAPES = [(c, encode_basestring(chr(c))[1:-1].encode()) for c in range(32)]
_ID = rb'\s*"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})|"[\w.:-]{0,100}")\s*'
_VERSION = rb'\s*"jsonrpc"\s*:\s*"2\.0"\s*'


class WithList(Json):
    """A result with one more member: a list, whose items are JSON already."""

    __slots__ = ("key", "listed")
    key: bytes
    listed: bytes


class ErrorReply(bytes):
    """A reply that is an error."""

    code: int
    # Whether the fault lies in the message's frame, not in what it asks for.
    malformed: bool


class RpcError(Exception):
    def __init__(
        self, code: int, message: str, data: object = None, *, malformed: bool = False
    ) -> None:
        super().__init__(message)
        self.code, self.data = code, data
        self.malformed = malformed or code in (PARSE_ERROR, INVALID_REQUEST)
        # What is left of the id of a message that could not be decoded.
        self.id: int | str | None = None

    def reply(
        self, request_id: int | str | None, revision: Revision | None = None
    ) -> ErrorReply:
        """`revision` is the client's, if that is known."""
        error = present(code=self.code, message=str(self), data=self.data)
        known = self.id if request_id is None else request_id
        message = {"jsonrpc": "2.0", "id": known, "error": error}
        if known is None and not (revision and revision.null_ids):
            del message["id"]
        reply = ErrorReply(encode(message))
        reply.code, reply.malformed = self.code, self.malformed
        return reply


def as_rpc_error(method: str, error: Exception) -> RpcError:
    """Only a `PromptError` is the caller's fault, and only its text is safe to show."""
    if isinstance(error, RpcError):
        return error
    if isinstance(error, PromptError):
        code = INTERNAL_ERROR if isinstance(error, ServerError) else INVALID_PARAMS
        return RpcError(code, str(error))
    import logging  # slow to import, and a sound server logs nothing

    logging.getLogger(__name__).error("%s failed", method, exc_info=error)
    return RpcError(INTERNAL_ERROR, "Internal server error")


def refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_decoder = json.JSONDecoder(parse_constant=refuse_constant)
parse = _decoder.decode
_encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
# CPython makes this anew for each value, which is a tenth of a small request's time.
_make_encoder = vars(json.encoder)["c_make_encoder"]
_chunks = _make_encoder and _make_encoder(
    None, _encoder.default, encode_basestring, None, ":", ",", False, False, True
)


def dump(value: object) -> str:
    return "".join(_chunks(value, 0)) if _chunks else _encoder.encode(value)


def encode_result(result: Json, before: bytes = b"", after: bytes = b"") -> bytes:
    """With what stands around it, so that a long one is copied only once."""
    try:
        body = dump(result).encode()
    except UnicodeEncodeError:
        raise PromptError(HALF_A_PAIR) from None
    if type(result) is not WithList:
        return b"".join((before, body, after))
    rest = b"," + body[1:] if result else b"}"
    return b"".join((before, b'{"', result.key, b'":', result.listed, rest, after))


def escaped(text: str) -> bytes:
    """The inside of a JSON string."""
    # `replace` skips through a text, where `json` looks twice at each character.
    try:
        data = text.encode().replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    except UnicodeEncodeError:
        raise PromptError(HALF_A_PAIR) from None
    data = data.replace(b"\n", b"\\n")
    if controls := data.translate(None, _NO_CONTROLS):
        for byte, escape in _ESCAPES:
            if byte in controls:
                data = data.replace(bytes([byte]), escape)
    return data


def parse_whole(data: bytes, decoder: json.JSONDecoder = _decoder) -> object:
    """Raises `ValueError` or `RecursionError`."""
    value, end = decoder.raw_decode(text := data.decode().strip(_IGNORED_AROUND))
    if end < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def decode(data: bytes) -> object:
    """A message or a batch, not yet checked."""
    try:
        return parse_whole(data)
    except json.JSONDecodeError as error:
        raise RpcError(PARSE_ERROR, f"Parse error: {error}.") from None
    except RecursionError:
        why = "the message is nested too deeply"
    except UnicodeDecodeError:
        why = "the message is not UTF-8"
    except ValueError:
        why = "a number is too long, or not finite"
    refusal = RpcError(PARSE_ERROR, f"Parse error: {why}.")
    refusal.id = salvage_id(data)
    raise refusal


def encode(message: object) -> bytes:
    """Half a surrogate pair, as in an id that is echoed, goes back as its escape."""
    return dump(message).encode(errors="backslashreplace")


def notification(name: str, params: Json) -> bytes:
    method = f"notifications/{name}"
    return encode({"jsonrpc": "2.0", "method": method, "params": params})


def request_id(message: object) -> int | str | None:
    found = message.get("id") if isinstance(message, dict) else None
    return found if type(found) is int or type(found) is str else None


def salvage_id(data: bytes) -> int | str | None:
    """The id of an unreadable request, so that its sender does not wait for ever."""
    first = re.match(rb"\s*\{(?:%s,)?%s," % (_VERSION, _ID), data[:200])
    found = first or re.search(rb",%s(?:,%s)?\}\s*\Z" % (_ID, _VERSION), data[-200:])
    return json.loads(found[1]) if found else None


def required(params: Json, name: str, kind: type[T]) -> T:
    value = params.get(name)
    if type(value) is not kind:
        problem = f"Invalid request parameters: '{name}' must be {_KINDS[kind]}."
        raise RpcError(INVALID_PARAMS, problem)
    return value


def optional(params: Json, name: str, kind: type[T]) -> T:
    """The member or, if it is absent or `null`, an empty one."""
    value = params.get(name)
    if type(value) is kind:
        return value
    return kind() if value is None else required(params, name, kind)


def present(**members: object) -> Json:
    """An object without the members that are `None`."""
    return {name: value for name, value in members.items() if value is not None}
