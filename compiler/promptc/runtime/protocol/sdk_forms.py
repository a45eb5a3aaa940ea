"""Asks a person for missing arguments, through a client that can show a form."""

import mcp_types as types
from mcp import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS, is_version_at_least
from pydantic import ValidationError

from ..core.arguments import Argument, Boolean, Date, Integer, Number, String, spelled
from ..core.catalog import Catalog, Entry
from ..core.errors import ArgumentError
from .handlers import Context
from .sdk_content import Json, as_typed, dumped, present

_FIRST_WITH_FORMS = "2025-06-18"
_FIRST_WITH_MULTIPLE_CHOICE = "2025-11-25"
_FORM = "arguments"


def can_ask(ctx: Context, error: ArgumentError) -> bool:
    """Whether a form would mend the request, and can reach the person."""
    capabilities = ctx.session.client_capabilities
    declared = capabilities.elicitation if capabilities else None
    if declared is None or len(error.missing) < len(error.problems):
        return False
    if declared.form is None and declared.url is not None:
        return False
    if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
        # The aliases cannot return `input_required`, and nobody is asked twice.
        is_repeated = bool((ctx.params or {}).get("inputResponses"))
        return ctx.method == "prompts/get" and not is_repeated
    has_forms = is_version_at_least(ctx.protocol_version, _FIRST_WITH_FORMS)
    return has_forms and ctx.session.can_send_request


def form(
    catalog: Catalog, entry: Entry, error: ArgumentError, revision: str
) -> types.ElicitRequestFormParams:
    descriptions = _listed_descriptions(catalog, entry)
    fields = {
        a.name: _field(a, revision)
        | {"title": a.name, "description": descriptions.get(a.name) or a.takes}
        for a in entry.prompt.arguments
        if a.name in error.missing
    }
    return types.ElicitRequestFormParams(
        message=f"The prompt '{entry.prompt.name}' needs more input.",
        requested_schema={
            "type": "object",
            "properties": fields,
            "required": [*fields],
        },
    )


def _listed_descriptions(catalog: Catalog, entry: Entry) -> dict[str, str]:
    name = entry.prompt.name
    if catalog.index["prompts"][name].get("default") != entry.prompt.version:
        return {}
    listed: Json = next(p for p in catalog.index["listing"] if p["name"] == name)
    return {a["name"]: a.get("description") for a in listed["arguments"]}


def _field(argument: Argument, revision: str) -> Json:
    if argument.choices:
        return {"type": "string", "enum": [*map(spelled, argument.choices)]}
    if isinstance(argument, Integer | Number):
        kind = "integer" if isinstance(argument, Integer) else "number"
        return present(type=kind, minimum=argument.min, maximum=argument.max)
    if isinstance(argument, Boolean):
        return {"type": "boolean"}
    if isinstance(argument, Date):
        return {"type": "string", "format": "date"}
    if isinstance(argument, String):
        shortest, longest = argument.min_length, argument.max_length
        return present(type="string", minLength=shortest, maxLength=longest)
    items = getattr(argument, "items", None)  # not every package has `Array`
    has_lists = is_version_at_least(revision, _FIRST_WITH_MULTIPLE_CHOICE)
    if has_lists and items and items.choices:
        return {"type": "array", "items": _field(items, revision)}
    return {"type": "string"}


def input_required(form: types.ElicitRequestFormParams) -> Json:
    """From 2026-07-28, the client shows the form and repeats its request."""
    request = types.ElicitRequest(params=form)
    return dumped(types.InputRequiredResult(input_requests={_FORM: request}))


def answers(params: types.GetPromptRequestParams) -> Json:
    """What the person entered, in a repeated request."""
    return _accepted((params.input_responses or {}).get(_FORM))


async def ask(ctx: Context, form: types.ElicitRequestFormParams) -> Json:
    """Before 2026-07-28, the server waits while the client shows the form."""
    try:
        schema = form.requested_schema
        response = await ctx.session.elicit_form(form.message, schema, ctx.request_id)
    except (MCPError, ValidationError):
        return {}
    return _accepted(response)


def _accepted(response: object) -> Json:
    if isinstance(response, types.ElicitResult) and response.action == "accept":
        return as_typed(response.content or {})
    return {}
