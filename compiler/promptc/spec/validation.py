"""Validates data with the models, and says what is wrong in the spec's own terms."""

import datetime
import re
import typing
from collections import defaultdict
from collections.abc import Collection
from functools import reduce
from operator import getitem
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from promptc.base.diagnostics import Fix, KeyPath, Place, Report, replacement
from promptc.base.typos import respellings
from promptc.runtime.core.errors import closest, listed, quoted
from promptc.spec.habits import habit
from promptc.spec.keys import is_table, model_at
from promptc.spec.models import Prompt, Server, Spec, Table
from promptc.spec.parsing import is_markdown
from promptc.spec.type_fixes import type_fixes

_EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
    "date_type": "a date",
    "datetime_type": "a date",
}
_BOUNDS = {
    "greater_than": "above {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than_equal": "at most {le:g}",
}
# For a list or a table where something else belongs.
_YAML_HINTS = {
    "a list": "start each entry with '- ', as in '- name: code'",
    "text": "put text that starts with a bracket or holds ': ' in 'single quotes'",
}
# What people write by habit from other formats.
_SYNONYMS = {
    "content": "text",
    "prompt": "template",
    "args": "arguments",
    "params": "arguments",
    "parameters": "arguments",
    "enum": "choices",
    "options": "choices",
    "properties": "fields",
    "minimum": "min",
    "maximum": "max",
    "regex": "pattern",
    "int": "integer",
    "float": "number",
    "list": "array",
    "dict": "object",
    "text": "string",
    "==": "eq",
    "!=": "neq",
}


class _Fault(typing.NamedTuple):
    path: KeyPath
    errors: list[ErrorDetails]


def validate(
    data: dict[str, Any], root: Place, report: Report
) -> tuple[Spec, set[KeyPath]]:
    """The spec, without the parts that are wrong, and the paths of those parts.

    What remains is still checked, so that one run finds every error.
    """
    damaged: set[KeyPath] = set()
    reporting: Report | None = report
    while True:
        try:
            return Spec.model_validate(data), damaged
        except ValidationError as error:
            faults = _faults(data, error)
        for fault in faults:
            if reporting:
                _explain(fault, data, root, reporting)
        for fault in reversed(faults):
            _mend(data, fault, damaged)
        # Later rounds only find the holes that mending left.
        reporting = None


def _faults(data: object, error: ValidationError) -> list[_Fault]:
    by_path = defaultdict(list)
    for details in error.errors(include_url=False):
        by_path[_real_path(data, details)].append(details)
    # In a union, the member that fits the value best fails further down.
    parents = {path[:end] for path in by_path for end in range(len(path))}
    return [_Fault(*pair) for pair in by_path.items() if pair[0] not in parents]


def _real_path(data: Any, details: ErrorDetails) -> KeyPath:
    """The error's location without the tags of union members."""
    path = []
    for step in details["loc"]:
        if isinstance(data, dict) and step in data or isinstance(step, int):
            data = data[step]
            path.append(step)
    if details["type"] == "missing":
        path.append(details["loc"][-1])
    return tuple(path)


def _model_at(path: KeyPath) -> type[Table]:
    """A key that is named like a member of a union may have stayed in the path."""
    return model_at(path) or _model_at(path[:-1])


def _suggestion(word: str, known: list[str]) -> str | None:
    return _SYNONYMS[word] if _SYNONYMS.get(word) in known else closest(word, known)


def _keys_beside(path: KeyPath) -> list[str]:
    fields = _model_at(path[:-1]).model_fields
    return [name for name, field in fields.items() if not field.alias]


def _header(path: KeyPath) -> str:
    return ".".join(step for step in path if isinstance(step, str))


def _belongs_above(path: KeyPath) -> bool:
    """In TOML, a key below a `[[prompts.arguments]]` header is the argument's."""
    return len(path) == 5 and path[0] == "prompts" and path[-1] in Prompt.model_fields


def _respellings(
    place: Place, word: str, known: list[str], siblings: Collection[str] = ()
) -> list[Fix]:
    """A habit from another format means one thing, however unlike it is spelt."""
    match = _suggestion(word, known)
    if match and match == _SYNONYMS.get(word) and match not in siblings:
        is_alone = [*map(_SYNONYMS.get, siblings)].count(match) < 2
        return [replacement(place, match, safe=is_alone)]
    return respellings(place, word, match, known, siblings, is_keyword=True)


def _unknown_key(place: Place, table: dict[str, Any], report: Report) -> None:
    path, key = place.keys, str(place.keys[-1])
    known, is_yaml = _keys_beside(path), is_markdown(place.source.name)
    match, fixes = _suggestion(key, known), list[Fix]()
    if direct := habit(place, table, known):
        hint, fixes = direct
    elif _belongs_above(path):
        how = (
            "do not indent it" if is_yaml else f"move it above [[{_header(path[:-1])}]]"
        )
        hint = f"it belongs to the table around this one; {how}"
    elif path[-2:-1] == ("model",) and re.search("key|url|endpoint", key.lower()):
        hint = "a spec never holds an address or a key; give it to the SDK's client"
    elif is_yaml and len(path) == 3 and key in Spec.model_fields:
        hint = "a Markdown file holds one prompt; put this in a TOML or JSON file"
    elif is_yaml and table[key] is None and not match:
        hint = "in { braces } a comma ends a value; put the text in 'single quotes'"
    elif len(path) == 1 and key in Prompt.model_fields:
        header = "[[prompts]]" + " or [server]" * (key in Server.model_fields)
        hint = f"it belongs to a table; put it under a {header} header"
    elif match:
        hint, fixes = f"did you mean '{match}'?", _respellings(place, key, known, table)
        # The file may be no spec at all, such as a client's list of "servers".
        if len(path) == 1 and not _is_spec({match: table[key]}):
            fixes = [fix.only_offered() for fix in fixes]
    else:
        hint = f"use {listed(sorted(known))}"
        hint += "; keep files that are no specs in assets/" * (len(path) == 1)
    report.error("unknown-key", f"unknown key {key!r}", place, hint, *fixes)


def _is_spec(data: dict[str, Any]) -> bool:
    try:
        Spec.model_validate(data)
    except ValidationError:
        return False
    return True


def _explain(fault: _Fault, data: Any, root: Place, report: Report) -> None:
    path, errors = fault
    # A bound says more than the other members of a union do.
    error = next((e for e in errors if e["type"] not in _EXPECTED), errors[0])
    kind, value, place = error["type"], error["input"], root.at(*path)
    key = next(step for step in reversed(path) if isinstance(step, str))
    subject = f"'{key}'" if path[-1] == key else f"an item of '{key}'"
    if kind == "extra_forbidden":
        table = reduce(getitem, path[:-1], data)
        _unknown_key(root.at(*path[:-1]).key(key), table, report)
    elif kind == "missing":
        meaning = _model_at(path[:-1]).model_fields[key].description or ""
        hint = f"add '{key}': {meaning[0].lower()}{meaning[1:-1]}"
        report.error("missing-key", f"this table has no '{key}'", place, hint)
    elif kind == "string_pattern_mismatch":
        hint = "use up to 64 ASCII letters, digits, '_', '.' and '-'"
        if re.search("[A-Za-z0-9]", value):
            hint += f", such as '{_valid_name(value)}'"
        # Callers use the name, so its author chooses it.
        fix = replacement(place, _valid_name(value))
        report.error(
            "invalid-name", f"{quoted(value)} is not a valid name", place, hint, fix
        )
    elif kind == "literal_error":
        known = re.findall("'(.*?)'", error["ctx"]["expected"])
        match = _suggestion(str(value), known)
        hint = f"did you mean '{match}'?" if match else f"use {listed(known)}"
        message = f"{subject} cannot be {quoted(value)}"
        fixes = _respellings(place, value, known) if isinstance(value, str) else []
        report.error("invalid-value", message, place, hint, *fixes)
    elif kind in _EXPECTED:
        wanted = listed(dict.fromkeys(_EXPECTED[e["type"]] for e in errors))
        message = f"{subject} must be {wanted}, not {_described(value)}"
        hint = _type_hint(place, wanted, value)
        if is_markdown(root.source.name) and isinstance(value, list | dict):
            hint = _YAML_HINTS.get(wanted.split(" or ")[0], hint)
        report.error(
            "wrong-type", message, place, hint, *type_fixes(place, wanted, value)
        )
    else:
        bound = _BOUNDS.get(kind, "a finite number").format(**error.get("ctx", {}))
        message = f"{subject} cannot be {quoted(value)}"
        report.error("invalid-value", message, place, f"it must be {bound}")


def _described(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return "null" if value is None else str(value).lower()
    if isinstance(value, str):
        return f"the text {quoted(value)}"
    if isinstance(value, datetime.date | datetime.time):
        return "a date or time"
    return "a table" if isinstance(value, dict) else quoted(value)


def _type_hint(place: Place, wanted: str, value: object) -> str:
    path, equals = place.keys, place.equals
    if value is None:
        return "leave it out"
    if wanted == "a list" and isinstance(value, dict):
        return (
            f"in TOML, each entry starts with [[{_header(path)}]], in double brackets"
        )
    if wanted == "a list":
        return "put it in [square brackets]"
    if path[-1] == "model" and isinstance(value, str):
        return (
            f"give its 'name' in a table, as in model{equals}{{ name{equals}\"...\" }}"
        )
    if path[-1] == "version" and isinstance(value, int | float):
        return 'write three numbers in quotes, such as "1.0.0"'
    if wanted.startswith("text") and not isinstance(value, list | dict):
        return 'put it in "quotes"'
    if isinstance(value, str) and wanted != "a table":
        return f"write {wanted}, without quotes"
    return f"write {wanted} here"


def _valid_name(name: str) -> str:
    return re.sub("[^A-Za-z0-9_.-]+", "_", name).strip("_.-")[:64] or "unnamed"


def _mend(data: Any, fault: _Fault, damaged: set[KeyPath]) -> None:
    """Correct or remove what a fault points at. No item of a list changes its index."""
    path, kind = fault.path, fault.errors[0]["type"]
    root = data
    try:
        data = reduce(getitem, path[:-1], root)
    except (KeyError, TypeError):
        return  # it went with an earlier fault
    key = path[-1]
    if kind == "extra_forbidden":
        value, match = data.pop(key), _suggestion(str(key), _keys_beside(path))
        if _belongs_above(path):
            data, match = root["prompts"][path[1]], str(key)
        if match and match not in data:
            data[match] = value
            return
    elif kind == "string_pattern_mismatch":
        data[key] = _valid_name(data[key])
    elif kind == "missing":
        # One of the wrong type would be dropped, and be missing again, without end.
        wanted = _model_at(path[:-1]).model_fields[str(key)].annotation
        data[key] = {} if is_table(wanted) else _PLACEHOLDERS.get(str(key), "unnamed")
    elif isinstance(key, str):
        data.pop(key, None)
    else:
        data[key] = "unnamed" if kind == "string_type" else {}
    damaged.add(path)


_PLACEHOLDERS = {"when": "true", "action": "append", "operator": "eq", "content": ""}
