"""`prompts/get` and its aliases."""

from collections.abc import Mapping
from dataclasses import replace

import mcp_types as types
from mcp.server import CallNext, HandlerResult
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ..core.catalog import Entry
from ..core.errors import ArgumentError
from ..core.messages import Result
from . import sdk_forms as forms
from .clients import ADAPTERS, flatten
from .handlers import Context, Renderer, is_admitted, protocol_error
from .sdk_content import Json, as_typed, block, result_meta, wire_role

GET_METHODS = (
    "prompts/get",
    "prompts/get_version",
    "prompts/get_variant",
    "prompts/get_conditional",
)
# Parameters of the aliases, each short for an entry of `_meta`.
_ALIAS_PARAMETERS = ("version", "variant", "context")
_PLAIN_PARAMETERS = frozenset({"name", "arguments", "_meta"})


class Prompts:
    def __init__(self, server: Renderer) -> None:
        self._server = server

    async def get(
        self, ctx: Context, params: types.GetPromptRequestParams
    ) -> HandlerResult:
        meta: Mapping[str, object] = ctx.meta or {}
        if ctx.method != "prompts/get" and (given := ctx.params):
            own = {f"promptc/{n}": given[n] for n in _ALIAS_PARAMETERS if n in given}
            meta = {**meta, **own}
        arguments = (params.arguments or {}) | forms.answers(params)
        return await self._answer(ctx, params.name, arguments, meta)

    async def shortcut(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """Middleware that answers an ordinary request without three rounds of pydantic.

        It also turns values that are not strings, which the SDK would refuse, into text.
        """
        params = ctx.params
        if ctx.method not in GET_METHODS or not params:
            return await call_next(ctx)
        name, arguments = params.get("name"), params.get("arguments")
        if not isinstance(arguments, dict | None):
            return await call_next(ctx)
        arguments = as_typed(arguments or {})
        is_plain = isinstance(name, str) and params.keys() <= _PLAIN_PARAMETERS
        if not is_plain or not is_admitted(ctx):
            params = {**params, "arguments": arguments}
            return await call_next(replace(ctx, params=params))
        try:
            result = await self._answer(ctx, params["name"], arguments, ctx.meta or {})
        except Exception as error:
            raise protocol_error(ctx.method, error) from error
        if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
            result.setdefault("resultType", "complete")
            stamp = self._server.identity
            result.setdefault("_meta", {})[types.SERVER_INFO_META_KEY] = stamp
        return result

    async def _answer(
        self, ctx: Context, name: str, arguments: Json, meta: Mapping[str, object]
    ) -> Json:
        server = self._server
        catalog = server.catalog
        entry = catalog.find(name, meta.get("promptc/version"))
        try:
            result = await server.render(ctx, entry, arguments, meta)
        except ArgumentError as error:
            if not forms.can_ask(ctx, error):
                raise
            form = forms.form(catalog, entry, error, ctx.protocol_version)
            if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
                return forms.input_required(form)
            arguments = arguments | await forms.ask(ctx, form)
            if catalog is not server.catalog:  # reloaded while the person typed
                entry = server.catalog.find(name, meta.get("promptc/version"))
            result = await server.render(ctx, entry, arguments, meta)
        return self._on_wire(ctx, entry, result)

    def _on_wire(self, ctx: Context, entry: Entry, result: Result) -> Json:
        client = ctx.session.client_params
        adapt = client and ADAPTERS.get(client.client_info.name)
        if self._server.options.flatten:
            adapt = flatten
        revision = ctx.protocol_version
        reply: Json = {
            "_meta": result_meta(result),
            "messages": [
                {
                    "role": wire_role(message),
                    "content": block(message.content, revision),
                }
                for message in (adapt(result.messages) if adapt else result.messages)
            ],
        }
        if entry.prompt.description is not None:
            reply["description"] = entry.prompt.description
        return reply
