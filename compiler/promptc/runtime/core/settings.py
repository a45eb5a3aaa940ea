"""All of a request but its messages: the settings, the tools and the answer's schema."""

import json
import marshal
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from .content import Model, copied
from .dialects import ANTHROPIC, CHAT, GOOGLE, RESPONSES, Dialect, Json
from .errors import RequestError, listed

# Gives an output's JSON Schema in the form of the API with this name.
Shaper = Callable[[str, Json], Json]

_KEYWORDS = (
    *("model", "temperature", "top_p", "max_tokens", "stop", "seed", "extra"),
    *("tool_choice", "reasoning", "leave_out"),
)
_PROVIDERS = ("openai", "anthropic", "google")
_MODES = ("auto", "required", "none")
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class _Api(NamedTuple):
    dialect: Dialect
    provider: str
    # Where it keeps each setting that it has, with dots between the keys.
    paths: Mapping[str, str]
    needs: Sequence[str]
    # Its form of a tool, of each of `_MODES`, and of the choice of one tool.
    tool: Callable[[Json], Json]
    modes: Sequence[object]
    named: Callable[[str], Json]


def _paths(*same: str, under: str = "", **own: str) -> dict[str, str]:
    paths = {key: key for key in ("tools", "tool_choice", *same)} | own
    return {"model": "model", **{key: under + path for key, path in paths.items()}}


def _schema_as(key: str) -> Callable[[Json], Json]:
    return lambda tool: {key if k == "parameters" else k: v for k, v in tool.items()}


_APIS = {
    "chat": _Api(
        CHAT,
        "openai",
        _paths(
            *("temperature", "top_p", "stop", "seed"),
            max_tokens="max_completion_tokens",
            reasoning="reasoning_effort",
            output="response_format",
        ),
        ["model"],
        lambda tool: {"type": "function", "function": tool},
        _MODES,
        lambda name: {"type": "function", "function": {"name": name}},
    ),
    "responses": _Api(
        RESPONSES,
        "openai",
        _paths(
            *("temperature", "top_p"),
            max_tokens="max_output_tokens",
            reasoning="reasoning.effort",
            output="text.format",
        ),
        ["model"],
        lambda tool: {"type": "function", **tool, "strict": False},
        _MODES,
        lambda name: {"type": "function", "name": name},
    ),
    "anthropic": _Api(
        ANTHROPIC,
        "anthropic",
        _paths(
            "max_tokens",
            stop="stop_sequences",
            reasoning="output_config.effort",
            output="output_config.format",
        ),
        ["model", "max_tokens"],
        _schema_as("input_schema"),
        [{"type": "auto"}, {"type": "any"}, {"type": "none"}],
        lambda name: {"type": "tool", "name": name},
    ),
    "google": _Api(
        GOOGLE,
        "google",
        _paths(
            *("temperature", "top_p", "seed"),
            under="config.",
            max_tokens="max_output_tokens",
            stop="stop_sequences",
            reasoning="thinking_config.thinking_level",
            tool_choice="tool_config.function_calling_config",
            output="response_json_schema",
        ),
        ["model"],
        _schema_as("parameters_json_schema"),
        [{"mode": "AUTO"}, {"mode": "ANY"}, {"mode": "NONE"}],
        lambda name: {"mode": "ANY", "allowed_function_names": [name]},
    ),
}
_MOST_STOPS = {"chat": 4, "google": 5}


def _chosen(api: _Api, model: Model, overrides: Json) -> Json:
    """The spec's settings, then the provider's own, then the caller's."""
    for key in overrides.keys() - _KEYWORDS:
        known = listed(_KEYWORDS)
        raise TypeError(f"There is no setting '{key}'. You can set {known}.")
    settings = model.settings()
    own = {name: settings.pop(name, {}) for name in _PROVIDERS}[api.provider]
    without = own.pop("without", [])
    extra = settings.get("extra", {}) | own.get("extra", {})
    settings = {k: v for k, v in settings.items() if k not in without} | own
    if "extra" not in without:
        settings["extra"] = extra
    settings = {"model": settings.pop("name", None), **settings, **overrides}
    if (stop := settings.get("stop")) is not None:
        settings["stop"] = [stop] if isinstance(stop, str) else list(stop) or None
    return {key: value for key, value in settings.items() if value is not None}


def _check(api: _Api, settings: Json) -> None:
    name, title = api.dialect[:2]
    if foreign := [key for key in settings if key not in api.paths]:
        error = RequestError(
            f"{title} has no {listed(map(repr, foreign))}. Remove"
            f" {'them' if foreign[1:] else 'it'} from the spec's model, or pass"
            f" {', '.join(f'{key}=None' for key in foreign)}."
        )
        error.foreign = foreign
        raise error
    if missing := [key for key in api.needs if key not in settings]:
        keys = ["'name'" if key == "model" else repr(key) for key in missing]
        raise RequestError(
            f"{title} needs {listed(map(repr, missing), 'and')}. Set"
            f" {listed(keys, 'and')} in the spec's model, or pass"
            f" {', '.join(f'{key}=...' for key in missing)}."
        )
    stops, problem = settings.get("stop", []), None
    if len(stops) > (most := _MOST_STOPS.get(name, len(stops))):
        problem = "stop", f"at most {most} stop sequences"
    elif name == "anthropic" and not all(map(str.strip, stops)):
        problem = "stop", "no stop sequence that is only white space"
    elif name == "responses" and settings.get("max_tokens", 16) < 16:
        problem = "max_tokens", "no max_tokens under 16"
    if problem:
        key, rule = problem
        advice = f"Change '{key}' in the spec's model, or pass {key}=..."
        raise RequestError(f"{title} takes {rule}. {advice}")


def _tools(api: _Api, definitions: Sequence[str], choice: str | None) -> Json:
    tools, (name, title) = {}, api.dialect[:2]
    for tool, given in json.loads(f"[{','.join(definitions)}]"):
        if (key := tool["name"]) in tools or not _TOOL_NAME.fullmatch(key):
            raise RequestError(
                f"A tool cannot be called {key!r}. Each needs a name of its own, of at"
                " most 64 letters, digits, '_' and '-'."
            )
        tools[key] = given.get(name) or api.tool(tool)
    if name == "chat" and len(tools) > 128:
        raise RequestError(f"{title} takes 128 tools, but there are {len(tools)}.")
    if choice not in (None, "auto", "none", *tools, *["required"] * bool(tools)):
        known = f"the tools are {listed(tools, 'and')}" if tools else "there is no tool"
        raise RequestError(f"The tool_choice is {choice!r}, but {known}.")
    if not tools:  # the APIs refuse a choice among none
        return {}
    each = [*tools.values()]
    settings: Json = {
        "tools": [{"function_declarations": each}] if name == "google" else each
    }
    if choice:
        modes = dict(zip(_MODES, api.modes))
        settings["tool_choice"] = modes.get(choice) or api.named(choice)
    return settings


def _replaced(key: str) -> RequestError:
    return RequestError(f"'extra' would replace the request's own '{key}'.")


def _add_extra(request: Json, extra: Json) -> None:
    """An SDK lets `extra_body` replace a whole key, which would lose what we put there."""
    for key in [key for key in extra if key in (*request, "messages", "input")]:
        ours, theirs = request.get(key), extra.pop(key)
        if key == "tools" and isinstance(theirs, list):
            request[key] += theirs
        elif type(ours) is type(theirs) is dict and not ours.keys() & theirs.keys():
            ours.update(theirs)
        else:
            raise _replaced(key)
    if extra:
        request["extra_body"] = extra


def _demand_apart(ours: Json, extra: Json) -> None:
    """Google takes each key in snake case or in camel case."""
    spelt = {key.replace("_", ""): value for key, value in ours.items()}
    for key, value in extra.items():
        name = key.replace("_", "").lower()
        # Its SDK takes the settings of that table beside the others.
        own = ours if name == "generationconfig" else spelt.get(name)
        if type(own) is type(value) is dict and name != "responsejsonschema":
            _demand_apart(own, value)
        elif own is not None:
            raise _replaced(key)


def _add_google_extra(config: Json, extra: Json) -> None:
    """Its SDK joins the tables itself, and lets `extra_body` win."""
    if "tools" in config and isinstance(extra.get("tools"), list):
        config["tools"] += extra.pop("tools")
    _demand_apart(config | {"contents": []}, extra)
    if extra:
        config["http_options"] = {"extra_body": extra}


@lru_cache(maxsize=256)
def _worked_out(
    name: str, given: bytes, tools: Sequence[str], schema: str | None, shape: Shaper
) -> bytes:
    api, (model, overrides) = _APIS[name], marshal.loads(given)
    settings = _chosen(api, Model(*model), overrides)
    leave_out, extra = settings.pop("leave_out", []), settings.pop("extra", {})
    choice = settings.pop("tool_choice", None)
    _check(api, settings)
    settings |= _tools(api, tools, choice)
    if schema:
        settings["output"] = shape(name, json.loads(schema))
    request: Json = {}
    for key, value in settings.items():
        *outer, last = api.paths[key].split(".")
        table = request
        for step in outer:
            table = table.setdefault(step, {})
        table[last] = value
    if name == "google":
        config = request.setdefault("config", {})
        config |= {"response_mime_type": "application/json"} if schema else {}
        _add_google_extra(config, extra)
    else:
        _add_extra(request, extra)
    kinds = [leave_out] if isinstance(leave_out, str) else leave_out
    return marshal.dumps((request, kinds))


def settings_for(
    name: str,
    model: Model,
    overrides: Mapping[str, Any],
    tools: Sequence[str],
    schema: str | None,
    shape: Shaper,
) -> tuple[Json, Sequence[str]]:
    """The request's keywords, and the kinds of part to leave out.

    They are worked out once and kept as bytes, so each caller gets a copy to change.
    """
    both: Any = tuple(model), overrides
    try:
        given = marshal.dumps(both, 2)
    except ValueError:  # an enum, or a mapping that is no dict
        given = marshal.dumps(copied({"both": both})["both"], 2)
    request, leave_out = marshal.loads(_worked_out(name, given, tools, schema, shape))
    return request, leave_out
