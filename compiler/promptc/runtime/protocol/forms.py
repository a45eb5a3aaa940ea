"""Asks a person for missing arguments, through a client that can show a form."""

from ..core.arguments import Argument, spelled
from ..core.catalog import Catalog, Entry
from ..core.errors import ArgumentError
from .clients import Client
from .content import InputRequired, as_typed
from .jsonrpc import INVALID_PARAMS, Json, RpcError, dump, optional, parse, present
from .revisions import Revision

FORM = "arguments"


def answers(params: Json) -> Json:
    """What the person has entered in this form and those before it."""
    # The state needs no seal: it holds only what the client could send as arguments.
    try:
        earlier = parse(optional(params, "requestState", str) or "{}")
    except (ValueError, RecursionError):
        earlier = None
    if not isinstance(earlier, dict):
        raise RpcError(INVALID_PARAMS, "The requestState is not one of this server.")
    response = _response(params)
    is_accepted = response.get("action") == "accept"
    entered = optional(response, "content", dict) if is_accepted else {}
    return as_typed(earlier | entered)


def _response(params: Json) -> Json:
    return optional(optional(params, "inputResponses", dict), FORM, dict)


def can_ask(client: Client, params: Json, error: ArgumentError) -> bool:
    """Whether a form would mend the request, and can reach the person."""
    declared = client.capabilities.get("elicitation")
    if declared is None or not client.revision.forms:
        return False
    if declared.get("form") is None and declared.get("url") is not None:
        return False
    if len(error.missing) < len(error.problems):
        return False
    if not (response := _response(params)):
        return True
    # Only a client that drives the rounds itself can end them, so no other is asked
    # twice. A field that came back blank has had its answer.
    is_partial = response.get("action") == "accept" and client.revision.stateless
    return is_partial and answers(params).keys().isdisjoint(error.missing)


def ask(
    catalog: Catalog, entry: Entry, error: ArgumentError, params: Json, client: Client
) -> InputRequired:
    """The result that has a client show the form."""
    descriptions, revision = _listed_descriptions(catalog, entry), client.revision
    fields = {
        a.name: _field(a, revision)
        | {"title": a.name, "description": descriptions.get(a.name) or a.takes}
        for a in entry.prompt.arguments
        if a.name in error.missing
    }
    schema = {"type": "object", "properties": fields, "required": [*fields]}
    form = present(
        mode="form" if revision.form_modes else None,
        message=f"The prompt '{entry.prompt.name}' needs more input.",
        requestedSchema=schema,
    )
    requests = {FORM: {"method": "elicitation/create", "params": form}}
    result = InputRequired(resultType="input_required", inputRequests=requests)
    if entered := answers(params):
        result["requestState"] = dump(entered)
    return result


def _listed_descriptions(catalog: Catalog, entry: Entry) -> dict[str, str]:
    name = entry.prompt.name
    if catalog.index["prompts"][name].get("default") != entry.prompt.version:
        return {}
    return {a["name"]: a.get("description") for a in catalog.listing[name]["arguments"]}


def _field(argument: Argument, revision: Revision) -> Json:
    if argument.choices:
        return {"type": "string", "enum": [*map(spelled, argument.choices)]}
    keywords = argument.keywords() | {"pattern": None}  # a form has no patterns
    if keywords.get("type") in ("string", "integer", "number", "boolean"):
        return present(**keywords)
    items = getattr(argument, "items", None)  # not every package has `Array`
    is_list = keywords.get("type") == "array"
    if revision.multiple_choice and is_list and items and items.choices:
        return {"type": "array", "items": _field(items, revision)}
    return {"type": "string"}
