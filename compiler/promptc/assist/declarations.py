"""Adds, changes and removes a prompt's arguments, adds a case or a variant, and removes a prompt.

Settings are as a form has them: text, with a list of texts for `choices` and a boolean
for `required`. A blank one is left out, and keys that are not named stay as they are.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from promptc.assist.documents import Document, in_library
from promptc.assist.edits import rewritten
from promptc.assist.structure import insertion, without
from promptc.base.diagnostics import Edit, KeyPath
from promptc.base.failure import Failure
from promptc.check.names import variable_name
from promptc.runtime.testing.cases import as_typed
from promptc.spec.conversion import portable
from promptc.spec.parsing import is_markdown
from promptc.workspace.pipeline import Analysis
from promptc.workspace.servers import CheckedServer

Settings = Mapping[str, Any]

_BOUNDS = ("min", "max", "min_length", "max_length")
_TEXTS = ("description", "type", "default", "example", *_BOUNDS)
_BODIES = ("template", "template_file", "messages")
_TAG_AFTER_TEXT = re.compile(r"\S.*\{[%#][^{}]*[^-+]([%#]\})")
_WRITTEN_AS_TEXT = ("string", "date", "image", "document")


class Entry(NamedTuple):
    """One version of a prompt, in its file."""

    document: Document
    keys: KeyPath

    @property
    def arguments(self) -> list[dict[str, Any]]:
        """A shared one has only its name."""
        listed = self.document.get((*self.keys, "arguments")) or []
        return [each if isinstance(each, dict) else {"name": each} for each in listed]

    def keys_of(self, name: str) -> KeyPath:
        names = [each.get("name") for each in self.arguments]
        if name not in names:
            raise Failure(f"This prompt has no argument {name!r}.")
        return (*self.keys, "arguments", names.index(name))

    def last_text(self, analysis: Analysis) -> tuple[Document, KeyPath] | None:
        """The last template of its own body. One that is a whole file has no keys."""
        for keys, value in reversed([*self.document.values()]):
            is_own = keys[:2] == self.keys and keys[2:] and keys[2] in _BODIES
            if is_own and keys[-1] in ("template", "text"):
                return self.document, keys
            if is_own and keys[-1] in ("template_file", "text_file"):
                return _beside(self.document, str(value), analysis), ()
        return None


def settings_of(entry: Entry, name: str) -> dict[str, Any] | None:
    """`None` for a shared argument, which the prompt only names."""
    if not isinstance(table := entry.document.get(entry.keys_of(name)), dict):
        return None
    return {key: as_typed(table.get(key, "")) for key in _TEXTS} | {
        "type": table.get("type", "string"),
        "required": _is_required(table),
        "choices": [*map(as_typed, table.get("choices", ()))],
    }


def add_argument(entry: Entry, name: str, settings: Settings) -> Document:
    if any(each.get("name") == name for each in entry.arguments):
        raise Failure(f"This prompt has an argument {name!r} already.")
    table = {"name": name} | _written(settings)
    # Some clients fill arguments by position, so the required ones come first.
    required = [i for i, each in enumerate(entry.arguments, 1) if _is_required(each)]
    index = max(required, default=0) if _is_required(table) else len(entry.arguments)
    return _with(entry.document, (*entry.keys, "arguments", index), table)


def change_argument(entry: Entry, name: str, settings: Settings) -> Document:
    document, keys = entry.document, entry.keys_of(name)
    if (shown := settings_of(entry, name)) is None:
        raise Failure(f"{name!r} is shared by several prompts; change it where it is.")
    old, new = _written(shown), _written(shown | dict(settings))
    for key in shown:
        if old.get(key) != new.get(key):
            if key in document.get(keys):
                document = _without(document, (*keys, key))
            if key in new:
                document = _with(document, (*keys, key), new[key])
    if "default" in new and document.get((*keys, "required")):
        document = _without(document, (*keys, "required"))
    return document


def remove_argument(entry: Entry, name: str) -> Document:
    """Also its values in the prompt's cases. Its uses in the text stay, as errors."""
    document = _without(entry.document, entry.keys_of(name))
    for index in range(len(document.get((*entry.keys, "tests")) or ())):
        keys = (*entry.keys, "tests", index, "arguments")
        if name in (document.get(keys) or ()):
            document = _without(document, (*keys, name))
    return document


def add_case(entry: Entry, case: Mapping[str, Any]) -> Document:
    return _appended(entry.document, (*entry.keys, "tests"), portable(case))


def add_variant(
    entry: Entry, name: str, analysis: Analysis
) -> tuple[Document, KeyPath]:
    """It starts with a copy of the text, whose keys are given too."""
    document, keys = entry.document, (*entry.keys, "variants")
    if not document.get(keys):
        document = _appended(document, keys, {"name": "control"})
    variants = document.get(keys)
    own = entry.keys if {*_BODIES} & {*document.get(entry.keys)} else (*keys, 0)
    body = {key: value for key in _BODIES if (value := document.get((*own, key)))}
    if file := body.get("template_file"):
        body = {"template": _beside(document, file, analysis).text}
    weight = max(each.get("weight", 1) for each in variants)
    table = {"name": name} | ({"weight": weight} if weight != 1 else {}) | body
    return _appended(document, keys, table), (*keys, len(variants), *body)


def without_prompt(
    analysis: Analysis, server: CheckedServer, name: str
) -> dict[str, bytes | None]:
    """The new content of each file that has a version of it, or `None` if it goes."""
    places = [prompt.place for prompt in server.family(name).versions]
    contents: dict[str, bytes | None] = {}
    for path in {place.source.name for place in places}:
        if in_library([server], path):
            raise Failure(f"{path} belongs to a library; delete the prompt there.")
        own = [place.keys for place in places if place.source.name == path]
        old = new = Document.of(analysis, path)
        is_all = len(own) == len(old.get(("prompts",)))
        if is_markdown(path) or (
            is_all and {*(old.data or ())} <= {"prompts", "$schema"}
        ):
            contents[path] = None
            continue
        for keys in sorted(own, reverse=True):
            new = _without(new, keys)
        contents[path] = rewritten(analysis.files.read(path), new.text)
    return contents


def _is_required(table: Settings) -> bool:
    return bool(table.get("required", "default" not in table))


def _written(settings: Settings) -> dict[str, Any]:
    """The keys that a spec needs for them, each in its own type."""

    def typed(text: str, is_number: bool = False) -> object:
        if is_number or settings.get("type", "string") not in _WRITTEN_AS_TEXT:
            with suppress(ValueError):
                return json.loads(text)
        return text

    table = {key: settings[key] for key in _TEXTS if settings.get(key)}
    table |= {key: typed(table[key]) for key in ("default", "example") if key in table}
    table |= {key: typed(table[key], True) for key in _BOUNDS if key in table}
    if table.get("type") == "string":
        del table["type"]
    if choices := settings.get("choices"):
        table["choices"] = [*map(typed, choices)]
    if not settings.get("required", True) and "default" not in table:
        table["required"] = False
    return table


def use_argument(entry: Entry, name: str, analysis: Analysis) -> Document:
    """The file of the prompt's last text, with a line that prints the argument."""
    table, variable = entry.document.get(entry.keys_of(name)), variable_name(name)
    if not (last := entry.last_text(analysis)):
        raise Failure(
            "It has no text of its own. Untick 'Add it to the end of the text'."
        )
    document, keys = last
    text = document.get(keys) if keys else document.text
    value = f"{variable} | join(', ')" if table.get("type") == "array" else variable
    line = f"{name}: {{{{ {value} }}}}"
    if table.get("required") is False:
        line = f"{{% if {variable} is defined %}}\n{line}\n{{% endif %}}"
    end = len(text.rstrip("\n"))
    # Such a tag would swallow the new line break.
    tag = _TAG_AFTER_TEXT.fullmatch(text[:end].rpartition("\n")[2].strip())
    start, closer = (text.rindex(tag[1]), f"+{tag[1]}") if tag else (end, "")
    place = document.place(keys).inside(start, end)
    return document.with_edit(Edit(place, f"{closer}\n{line}"))


def _beside(document: Document, name: str, analysis: Analysis) -> Document:
    path = os.path.normpath(Path(document.path).parent / name.replace("\\", "/"))
    return Document.of(analysis, Path(path).as_posix())


def _appended(document: Document, keys: KeyPath, table: object) -> Document:
    return _with(document, (*keys, len(document.get(keys) or ())), table, as_block=True)


def _with(
    document: Document, keys: KeyPath, value: object, as_block: bool = False
) -> Document:
    if not (edit := insertion(document, keys, value, as_block=as_block)):
        raise _unchangeable(document)
    return document.with_edit(edit)


def _without(document: Document, keys: KeyPath) -> Document:
    if not (shorter := without(document, keys)):
        raise _unchangeable(document)
    return shorter


def _unchangeable(document: Document) -> Failure:
    return Failure(
        f"As {document.path} is written, this must be changed in the editor."
    )
