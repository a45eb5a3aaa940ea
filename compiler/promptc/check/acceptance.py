"""What a provider is known to refuse. Each is a warning, as the caller chooses the API.

The rules are those of whole APIs, never of one model. What depends on a call's values is
left to the runtime, as is all that it can mend.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from promptc.base.diagnostics import Place
from promptc.check.library import Library
from promptc.check.request import MODEL_NAMES, PROVIDERS
from promptc.check.tools import check_choice
from promptc.ir.server import Argument, Asset, Body, Message, Prompt, Tool
from promptc.runtime.core.content import NO_MODEL, Model
from promptc.spec import models

_TITLES = {"openai": "OpenAI", "anthropic": "Anthropic", "google": "Google"}
_MOST_STOPS = {"openai": 4, "google": 5}
_MOST_TOOLS = 128
_MOST_OPTIONAL_FIELDS = 24
_LARGEST_IMAGE = 7_500_000
_FEWEST_TOKENS = 16
_MOVE_IT = "move it to the top, or give it the role user"

# What the provider does, where the cause is, and what to do about it.
_Refusal = tuple[str, Place, str]


class _Request(NamedTuple):
    """The prompt's own, or that of a condition or variant."""

    title: str
    place: Place
    body: Body
    model: Model
    tools: Sequence[Tool]
    # Each `model` table that it inherits, the nearest first.
    tables: Sequence[tuple[models.Model | None, Place]]

    def settings(self, provider: str) -> dict[str, Any]:
        own = getattr(self.model, provider) or {}
        merged = {**self.model._asdict(), **own}
        return merged | dict.fromkeys(own.get("without", ()))

    def where(self, provider: str, key: str) -> Place:
        for table, place in self.tables:
            for steps in ((provider, key), (key,)):
                holder = getattr(table, provider, None) if steps[1:] else table
                if getattr(holder, key, None) is not None:
                    return place.at("model", *steps)
        return self.place

    def may_go_to(self, provider: str) -> bool:
        name = self.settings(provider)["name"]
        is_named = name is None or MODEL_NAMES[provider].match(name)
        return bool(is_named or getattr(self.model, provider))


def check_acceptance(model: models.Prompt, prompt: Prompt, library: Library) -> None:
    found: dict[_Refusal, str] = {}
    for request in _requests(model, prompt, library):
        # Without any of these, it is a prompt for MCP clients.
        if request.model == NO_MODEL and not (request.tools or prompt.output):
            continue
        choices = {}
        for provider in PROVIDERS:
            if (choice := request.settings(provider)["tool_choice"]) is not None:
                choices[request.where(provider, "tool_choice")] = choice
            if request.may_go_to(provider):
                for refusal in _refusals(request, provider, prompt.output):
                    found.setdefault(refusal, _TITLES[provider])
        for place, choice in choices.items():
            check_choice(choice, place, request.tools, request.title, library.report)
            if choice == "required" and not (request.tools or prompt.awaits_tools):
                message = f"{request.title} has no tool, so none can be required"
                hint = "change 'tool_choice', or add 'tools'; [] leaves them to callers"
                library.report.warn("provider-rule", message, place, hint)
    for (what, place, hint), title in found.items():
        library.report.warn("provider-rule", f"{title}{what}", place, hint)


def _requests(
    model: models.Prompt, prompt: Prompt, library: Library
) -> Iterator[_Request]:
    shared = [
        (f.spec.model, f.place)
        for h in library.homes
        for f in h.files_with("model")
        if f.spec.model
    ]
    tables = [(model.model, prompt.place), *shared]
    if not prompt.variants:
        yield _Request(
            repr(prompt.name),
            prompt.place,
            prompt.body,
            prompt.model,
            prompt.tools,
            tables,
        )
    for arm in prompt.conditions:
        index = int(arm.when.place.keys[len(prompt.place.keys) + 1])
        place = prompt.place.at("conditions", index)
        own = [(model.conditions[index].model, place), *tables]
        title = f"the condition {arm.when.source!r}"
        yield _Request(title, place, arm.body, arm.model, arm.tools, own)
    for written, variant in zip(model.variants, prompt.variants):
        own = [(written.model, variant.place), *tables]
        body = variant.body or prompt.body
        title = f"the variant {variant.name!r}"
        yield _Request(title, variant.place, body, variant.model, variant.tools, own)


def _refusals(
    request: _Request, provider: str, output: Argument | None
) -> Iterator[_Refusal]:
    settings, equals = request.settings(provider), request.place.equals
    stops, stop = settings["stop"] or (), request.where(provider, "stop")
    own_stops = f"or set {provider}{equals}{{ stop{equals}[...] }} in 'model'"
    if len(stops) > (most := _MOST_STOPS.get(provider, len(stops))):
        yield f" takes at most {most} stops", stop, f"keep fewer, {own_stops}"
    if provider == "openai":
        if (settings["max_tokens"] or _FEWEST_TOKENS) < _FEWEST_TOKENS:
            what = f"'s Responses API refuses 'max_tokens' under {_FEWEST_TOKENS}"
            yield what, request.where(provider, "max_tokens"), "raise it"
        if len(request.tools) > _MOST_TOOLS:
            place = request.tools[_MOST_TOOLS].place
            yield f" takes at most {_MOST_TOOLS} tools", place, "offer fewer"
    elif provider == "anthropic":
        if not all(text.strip() for text in stops):
            yield " refuses a stop that is only white space", stop, f"remove it, {own_stops}"
        optional = [f for f in _values(output) if f.name and not f.required]
        if output and len(optional) > _MOST_OPTIONAL_FIELDS:
            what = (
                f" takes at most {_MOST_OPTIONAL_FIELDS} optional fields in an answer"
            )
            yield what, output.place, "make some of them required"
        yield from _conversation(request.body, has_output=bool(output))
    else:
        for index in _later_system_messages(request.body):
            place = request.body.place.at("messages", index)
            yield " takes a system message only at the start", place, _MOVE_IT


def _values(value: Argument | None) -> Iterator[Argument]:
    if value:
        yield value
        for inner in (value.items, *value.fields):
            yield from _values(inner)


def _roles(body: Body) -> list[str | None]:
    """What may be left out, and a caller's turns, have no role that we know."""
    return [None if m.when or m.kind == "argument" else m.role for m in body.messages]


def _later_system_messages(body: Body) -> list[int]:
    roles = _roles(body)
    opening = len(list(takewhile(lambda role: role in ("system", None), roles)))
    return [index for index in range(opening, len(roles)) if roles[index] == "system"]


def _conversation(body: Body, has_output: bool) -> Iterator[_Refusal]:
    roles = _roles(body)
    for index in _later_system_messages(body):
        if roles[index - 1] == "assistant" or roles[index + 1 : index + 2] == ["user"]:
            what = " takes a later system message only between a user's and an answer"
            yield what, body.place.at("messages", index), _MOVE_IT
    for index, message in enumerate(body.messages):
        if any(map(_is_too_large, message.parts)):
            place = body.place.at("messages", index)
            yield " takes no image of over 7.5 MB", place, "make it smaller"
    if has_output and roles[-1:] == ["assistant"]:
        what = " cannot go on from an assistant's message when there is an 'output'"
        yield what, body.place.at("messages", len(roles) - 1), "remove the message"


def _is_too_large(part: Message) -> bool:
    size = len(part.content.data) if isinstance(part.content, Asset) else 0
    return part.kind == "image" and size > _LARGEST_IMAGE
