"""A result as the JSON body of a request to a model's API, for any language to send."""

from typing import Any

from ..core.messages import Result
from .jsonrpc import Json

# The library's method for each API.
APIS = {
    "openai": "to_openai",
    "openai-responses": "to_openai_responses",
    "anthropic": "to_anthropic",
    "google": "to_google",
}
# The JSON type of each setting that a caller may replace.
OVERRIDES = {"model": "string", "max_tokens": "integer", "seed": "integer"}
OVERRIDES |= {"temperature": "number", "top_p": "number", "stop": "array"}
OVERRIDES |= {"tool_choice": "string", "reasoning": "string", "leave_out": "array"}
# The lowest and highest values, as for the spec's model.
RANGES = {"temperature": (0, 2), "top_p": (0, 1), "max_tokens": (1, None)}


def request_body(result: Result, api: str, **overrides: Any) -> Json:
    body: Json = getattr(result, APIS[api])(**overrides)
    if api == "google":
        return _google_body(body["model"], body["contents"], body["config"])
    # Only Python's SDKs know this key, whose members they put into the body.
    body.update(body.pop("extra_body", ()))
    return body


def _google_body(model: str, contents: list[Json], config: Json) -> Json:
    """The API keeps apart what its SDK has in one `config`. It reads both spellings."""
    extra = config.pop("http_options", {}).get("extra_body", {})
    outer = ("system_instruction", "tools", "tool_config")
    body = {key: config.pop(key) for key in outer if key in config}
    body["generation_config"] = config
    _join(body, extra)
    if not config:
        del body["generation_config"]
    name = model if "/" in model else f"models/{model}"
    return {"model": name, "contents": contents, **body}


def _join(ours: Json, extra: Json) -> None:
    """As Google's SDK does it: table by table, under our spelling of each key."""
    spelt = {key.replace("_", "").lower(): key for key in ours}
    for key, value in extra.items():
        own = spelt.get(key.replace("_", "").lower(), key)
        if type(ours.get(own)) is type(value) is dict:
            _join(ours[own], value)
        else:
            ours[own] = value
