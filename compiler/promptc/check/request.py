"""What a prompt says about the call of a model: its settings and its answer."""

import datetime
import math
import re
from collections.abc import Mapping
from typing import Any

from promptc.base.diagnostics import Place, Report
from promptc.check.arguments import ArgumentChecker, record_of
from promptc.check.names import unknown_name
from promptc.check.tools import note_fields
from promptc.ir.server import Argument
from promptc.runtime.core.content import Model
from promptc.runtime.core.errors import listed
from promptc.spec import models
from promptc.spec.discovery import SpecFile

PROVIDERS = ("openai", "anthropic", "google")
MODEL_NAMES = {
    "openai": re.compile(r"(ft:)?(gpt-(?!oss)|chatgpt|o\d)"),
    "anthropic": re.compile("claude"),
    "google": re.compile("(models/)?gemini"),
}

# No argument can have this name, so no other record has this title.
_OUTPUT_TITLE = "@output"
_CONNECTION = re.compile(
    r"(x.)?api.?(key|base|token)|base.?url|authorization|(auth|access).?token",
    re.IGNORECASE,
)
_CLIENTS_OWN = "give it to the SDK's client, or set it in the environment"
_SET_ELSEWHERE = {
    "model": "write the model's 'name' instead",
    "messages": "write the prompt's own messages instead",
    "input": "write the prompt's own messages instead",
    "stream": "pass stream=True to the SDK, which then reads the reply as one",
}


def merge_model(
    base: Model, own: models.Model | None, place: Place, report: Report
) -> Model:
    """The settings of the table at `place`, over those of the table around it."""
    if own is None:
        return base
    place = place.at("model")
    changes = _changes(own, base.extra, place, report)
    for provider in PROVIDERS:
        merged = _inherited(getattr(base, provider) or {}, own, provider)
        if table := getattr(own, provider):
            merged = _for_provider(merged, table, place.at(provider), report)
        changes[provider] = merged or None
    return base._replace(**changes)


def _inherited(
    table: Mapping[str, Any], own: models.Model, provider: str
) -> dict[str, Any]:
    """What a nearer `model` leaves of a provider's table."""
    hidden = {key for key, value in own if value is not None}
    makers = [
        name for name, start in MODEL_NAMES.items() if start.match(own.name or "")
    ]
    if makers not in ([], [provider]):  # that model is of no use to this provider
        hidden.discard("name")
    extra = {k: v for k, v in table.get("extra", {}).items() if k not in own.extra}
    kept = {k: v for k, v in table.items() if k not in hidden}
    return kept | ({"extra": extra} if extra else {})


def _for_provider(
    base: Mapping[str, Any], own: models.ProviderSettings, place: Place, report: Report
) -> dict[str, Any]:
    known = [key for key in models.Settings.model_fields if key != "name"]
    for index, key in enumerate(own.without or ()):
        where = place.at("without", index)
        if key not in known:
            hint = f"write {listed(known)}"
            report.record(unknown_name("optional setting", key, where, known, hint))
        elif key in own.model_fields_set:
            message = f"'{key}' is both set and left out"
            report.error("conflicting-keys", message, where, "keep one of them")
    merged = {**base, **_changes(own, base.get("extra"), place, report)}
    without = [k for k in base.get("without", ()) if k not in own.model_fields_set]
    without = [] if own.without == [] else [*without, *(own.without or ())]
    if own.stop == []:
        without = [*without, "stop"]
    merged["without"] = sorted({*without}) or None
    return {k: v for k, v in merged.items() if v is not None and k not in without}


def _changes(
    own: models.Settings, extra: Mapping[str, Any] | None, place: Place, report: Report
) -> dict[str, Any]:
    """What a table sets. Its own `extra` is laid over the one that it inherits."""
    changes = own.model_dump(include={*models.Settings.model_fields}, exclude_none=True)
    if own.reasoning is not None and not own.reasoning.strip():
        hint = "write an effort, such as low or high"
        report.error(
            "invalid-value", "'reasoning' is blank", place.at("reasoning"), hint
        )
    if own.name is not None and (not own.name.strip() or "://" in own.name):
        message = "'name' must be a model's name, not blank and not an address"
        hint = f"write one such as gpt-6-luna; for an address, {_CLIENTS_OWN}"
        report.error("invalid-value", message, place.at("name"), hint)
    if own.stop is not None:
        stops = (own.stop,) if isinstance(own.stop, str) else tuple(own.stop)
        changes["stop"] = stops or None
        if "" in stops:
            hint = f"remove it; stop{place.equals}[] clears the ones that are inherited"
            message = "a stop sequence cannot be empty"
            report.error("invalid-value", message, place.at("stop"), hint)
    for key in own.extra:
        where = place.at("extra").key(key)
        if _CONNECTION.fullmatch(key):
            message = "a spec never holds an address or a key"
            report.error("misplaced-key", message, where, _CLIENTS_OWN)
        elif hint := _SET_ELSEWHERE.get(key, ""):
            report.error("misplaced-key", f"'extra' cannot set {key!r}", where, hint)
        elif key == "reasoning_effort":
            message = "in 'extra', this silently beats a keyword given to the SDK"
            hint = f"write reasoning{place.equals}... beside 'extra' instead"
            report.warn("suspicious", message, where, hint)
    extra = {**(extra or {}), **as_json(own.extra, place.at("extra"), report)}
    return changes | {"extra": extra or None}


def as_json(value: Any, place: Place, report: Report) -> Any:
    """Free data, the same from every kind of spec file: dates become text."""
    if isinstance(value, dict):
        return {k: as_json(v, place.at(k), report) for k, v in value.items()}
    if isinstance(value, list):
        return [as_json(item, place.at(i), report) for i, item in enumerate(value)]
    if isinstance(value, float) and not math.isfinite(value):
        message = f"JSON cannot hold {value}"
        report.error("invalid-value", message, place, "write a finite number")
    is_moment = isinstance(value, datetime.date | datetime.time)
    return value.isoformat() if is_moment else value


def check_output(
    entries: list[str | models.Argument] | None,
    file: SpecFile,
    place: Place,
    checker: ArgumentChecker,
    report: Report,
) -> Argument | None:
    """The answer, as one object."""
    if entries is None:
        return None
    if not entries:
        hint = "add the answer's fields, or remove the key"
        report.error("invalid-value", "'output' is empty", place, hint)
    fields = checker.check_list(entries, file, place, "field", (_OUTPUT_TITLE,))
    note_fields(fields)
    return record_of(_OUTPUT_TITLE, fields, place)
