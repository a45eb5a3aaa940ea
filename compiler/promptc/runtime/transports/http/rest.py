"""`--rest`: the prompts for programs in any language, as `openapi.json` describes them."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from ...core.arguments import bounds, is_whole
from ...core.catalog import Entry
from ...core.content import separated
from ...core.errors import (
    ArgumentError,
    Problem,
    PromptError,
    RequestError,
    did_you_mean,
    listed,
    quoted,
)
from ...core.feature import Call
from ...core.messages import Message, Result
from ...protocol.bodies import APIS, OVERRIDES, RANGES, request_body
from ...protocol.content import encoded_block, result_meta
from ...protocol.jsonrpc import (
    HALF_A_PAIR,
    INTERNAL_ERROR,
    Json,
    as_rpc_error,
    dump,
    encode,
    escaped,
    parse_whole,
    present,
    refuse_constant,
)
from ...protocol.prompts import Prompts
from ...protocol.revisions import NEWEST
from ...protocol.server import Server
from . import headers, logs
from .exchange import JSON, Exchange, Refused, demand_method

# The JSON type of each member that a body may have. Any may also be null.
_RENDER = {"arguments": "object", "context": "object", "overrides": "object"}
_RENDER |= dict.fromkeys(("version", "subject", "variant", "api"), "string")
_PARSE = {"text": "string", "version": "string"}
_FEEDBACK = {"exposure": "string", "success": "boolean"}
_FEEDBACK |= {"response_time_ms": "number", "satisfaction": "number"}

_OF_THE_CALL = {"context", "subject", "variant"}
_IN_EVERY_REPLY = {"promptc/version", "promptc/variant", "promptc/exposure"}
_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
}


# Takes the prompt's name, the body and the user. Only work for a thread is awaited.
_Handler = Callable[[str, Json, str | None], bytes | Awaitable[bytes]]


@dataclass(slots=True)
class _Route:
    method: str
    # With `{name}` for the prompt.
    path: str
    name: str
    handler: _Handler
    # What the log says of it.
    notes: dict[str, str]


class Rest:
    """Answers requests that have passed the app's checks, or raises `Refused`."""

    def __init__(self, server: Server, max_body: int) -> None:
        self._server, self._max_body = server, max_body
        self._route = lru_cache(maxsize=1024)(self._find_route)

    def answer(
        self, exchange: Exchange, path: str, user: str | None
    ) -> Awaitable[None]:
        route = self._route(path)
        demand_method(exchange, route.method)
        exchange.notes.update(route.notes)
        # Whoever wants spans has imported it, and nobody else should pay for that.
        run = self._traced if "opentelemetry.trace" in sys.modules else self._run
        return run(exchange, route, user)

    def _find_route(self, path: str) -> _Route:
        handler: _Handler
        match path.split("/"):
            case ["", "v1", "prompts", name] if name:
                method, path, handler = "POST", "/v1/prompts/{name}", self._render
            case ["", "v1", "prompts", name, "parse"]:
                method, path, handler = "POST", "/v1/prompts/{name}/parse", self._parse
            case ["", "v1", "feedback"]:
                method, name, handler = "POST", "", self._feedback
            case ["", "v1", "prompts"]:
                method, name, handler = "GET", "", self._list
            case ["", "openapi.json"]:
                method, name, handler = "GET", "", self._describe
            case _:
                raise Refused(404, "There is no such route. /openapi.json lists them.")
        notes = present(method=f"{method} {path}", name=name[: logs.MAX_TEXT] or None)
        return _Route(method, path, name, handler, notes)

    async def _traced(
        self, exchange: Exchange, route: _Route, user: str | None
    ) -> None:
        from ...protocol.tracing import http_span

        with http_span(
            route.method, route.path, route.name, exchange.headers
        ) as note_status:
            try:
                await self._run(exchange, route, user)
            except Refused as refusal:
                note_status(refusal.status)
                raise
            note_status(exchange.status)

    async def _run(self, exchange: Exchange, route: _Route, user: str | None) -> None:
        body = {}
        if route.method == "POST":
            content_type = exchange.headers.get(b"content-type", b"")
            headers.check_types(content_type, b"", "application/json")
            body = _decoded(await exchange.read(self._max_body))
        try:
            reply = route.handler(route.name, body, user)
            reply = reply if isinstance(reply, bytes) else await reply
        except Refused:
            raise
        except UnicodeEncodeError:
            raise Refused(422, HALF_A_PAIR) from None
        except Exception as error:  # noqa: BLE001 - every request gets a reply
            safe = as_rpc_error(route.path, error)
            refusal = Refused(500 if safe.code == INTERNAL_ERROR else 422, str(safe))
            refusal.problems = getattr(error, "problems", ())
            raise refusal from None
        del body  # a slow client would keep it alive
        await exchange.respond(200, reply, JSON)

    def _describe(self, *_: object) -> bytes:
        return self._server.catalog.openapi

    def _list(self, *_: object) -> bytes:
        return b'{"prompts":%s}' % self._server.catalog.listing_json

    def _render(
        self, name: str, body: Json, user: str | None
    ) -> bytes | Awaitable[bytes]:
        prompts = self._server.service.prompts
        call = _call(body, user)
        entry = _found(prompts.find, name, body)
        if entry.prompt.blocking:
            work = partial(_rendered, prompts, entry, call, body)
            return self._in_thread(f"prompt {entry.prompt.name}", work)
        return _rendered(prompts, entry, call, body)

    def _parse(self, name: str, body: Json, user: str | None) -> bytes:
        _check_members(body, _PARSE)
        entry = _found(self._server.catalog.find, name, body)
        output = entry.prompt.result([]).parse(body.get("text"))
        return json.dumps({"output": output}, default=str).encode()

    async def _feedback(self, name: str, body: Json, user: str | None) -> bytes:
        experiments: Any = self._server.catalog.features.get("experiments")
        if experiments is None:
            raise Refused(404, "This server has no variants, so it takes no feedback.")
        _check_members(body, _FEEDBACK)
        if "exposure" not in body:
            raise _wrong("exposure", "is required")
        record = partial(experiments.record_feedback, **body)
        try:
            await self._in_thread("tool record_feedback", record)
        except ArgumentError as error:  # these lie at the top of the body
            for problem in error.problems:
                if isinstance(problem, Problem):
                    problem.path = problem.path.removeprefix("arguments.")
            raise
        return b"{}"

    def _in_thread(self, owner: str, work: Callable[[], bytes]) -> Awaitable[bytes]:
        future = Future[bytes]()

        def job() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except Exception as error:  # noqa: BLE001 - the request raises it
                    future.set_exception(error)

        self._server.run(owner, job)
        return asyncio.wrap_future(future)


def _object(pairs: list[tuple[str, object]]) -> Json:
    if len(members := dict(pairs)) < len(pairs):
        raise Refused(400, "The body has a key twice in one object.")
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=refuse_constant)


def _decoded(data: bytes) -> Json:
    try:
        body = parse_whole(data, _DECODER)
    except (ValueError, RecursionError) as error:
        raise Refused(400, f"The body is not JSON: {str(error)[:200]}.") from None
    if type(body) is not dict:
        raise Refused(400, "The body must be a JSON object.")
    return body


def _found(find: Callable[[str, object], Entry], name: str, body: Json) -> Entry:
    try:
        return find(name, body.get("version"))
    except PromptError as error:
        if type(error) is not PromptError:
            raise
        raise Refused(404, str(error)) from None


def _wrong(path: str, why: str) -> ArgumentError:
    return ArgumentError([Problem.at(path, f"{quoted(path)} {why}.")])


def _check_members(given: Json, types: Mapping[str, str], inside: str = "") -> None:
    for name, value in given.items():
        if name not in types:
            hint = did_you_mean(name, types) or f" You can give {listed(types)}."
            sentence = f"There is no member {quoted(name)}.{hint}"
            raise ArgumentError([Problem.at(inside + name, sentence)])
        if type(value) is float and types[name] == "integer" and is_whole(value):
            given[name] = int(value)
        elif value is not None and type(value) not in _TYPES[types[name]]:
            why = f"takes a JSON {types[name]}, but got {quoted(value)}"
            raise _wrong(inside + name, why)


def _call(body: Json, user: str | None) -> Call:
    _check_members(body, _RENDER)
    if (api := body.get("api")) is not None and api not in APIS:
        raise _wrong("api", f"takes {listed(APIS)}, but got {quoted(api)}")
    if overrides := body.get("overrides"):
        _check_members(overrides, OVERRIDES, "overrides.")
        for name, value in overrides.items():
            if type(value) is list and any(type(text) is not str for text in value):
                raise _wrong(f"overrides.{name}", "takes a list of strings")
            if value is not None and name in RANGES:
                low, high = RANGES[name]
                if value < low or (high and value > high):
                    why = f"must be {bounds(low, high)}, but got {quoted(value)}"
                    raise _wrong(f"overrides.{name}", why)
        if not api:
            raise _wrong("overrides", "applies only with 'api'")
    meta = {}
    for name in body:
        if name in _OF_THE_CALL:
            meta[f"promptc/{name}"] = body[name]
    return Call(body.get("arguments") or {}, meta, user, True)


def _rendered(prompts: Prompts, entry: Entry, call: Call, body: Json) -> bytes:
    if not body.get("api"):
        return prompts.render(entry, call, _with_messages)
    if "variant" not in entry.keywords:
        return prompts.render(entry, call, partial(_with_request, body, lambda: None))
    # A variant that the API refuses has reached nobody, so it must not count as seen.
    experiments: Any = prompts.catalog.features["experiments"]
    with experiments.withholding() as expose:
        return prompts.render(entry, call, partial(_with_request, body, expose))


@lru_cache(maxsize=1024)
def _opening(version: str, variant: str | None) -> bytes:
    return encode({"version": version, "variant": variant})[:-1]


def _reply(result: Result, members: bytes) -> bytes:
    exposure = b'"%s"' % result.exposure.encode() if result.exposure else b"null"
    opening = _opening(result.version, result.variant)
    return b'%s,"exposure":%s,%s}' % (opening, exposure, members)


def _with_request(
    body: Json, expose: Callable[[], str | None], result: Result
) -> bytes:
    try:
        request = request_body(result, body["api"], **body.get("overrides") or {})
    except RequestError as error:
        if "pass " not in str(error):
            raise
        hint = "Here, such keywords go into 'overrides', with null for None."
        raise RequestError(f"{error} {hint}") from None
    members = present(request=request, deprecated=result.deprecated or None)
    encoded = dump(members).encode()[1:-1]
    result.exposure = expose()
    return _reply(result, encoded)


def _with_messages(result: Result) -> bytes:
    members = b'"messages":[%s]' % b",".join(map(_message, result.messages))
    for key, value in result_meta(result).items():
        if key not in _IN_EVERY_REPLY:
            name = key.removeprefix("promptc/")
            members += f',"{name}":{dump(value)}'.encode()
    return _reply(result, members)


def _message(message: Message) -> bytes:
    """Text as it is, and anything else as a list of MCP's blocks."""
    if type(message.content) is str:
        content = b'"%s"' % escaped(message.content)
    else:
        blocks = [encoded_block(each.content, NEWEST) for each in separated([message])]
        content = b"[%s]" % b",".join(blocks)
    mark = b',"cache":true' if message.cache else b""
    return b'{"role":"%s","content":%s%s}' % (message.role.encode(), content, mark)
