"""Writes drafts as spec files that a person would want to edit."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from promptc.spec.conversion import inline_toml, to_json, to_toml
from promptc.spec.discovery import OTHER_FOLDERS
from promptc.spec.markdown_writing import body_of, to_markdown
from promptc.spec.spelling import fits_literal_string
from promptc.targets.python.new_servers import new_server_id
from promptc.tools.import_.calls import cover
from promptc.tools.import_.markdown import opening_words, shortened
from promptc.tools.import_.model import Draft, Note, Placeholder, placeholders
from promptc.tools.import_.names import argument_names, category_of
from promptc.tools.import_.templates import template

_MOST_INLINE_LINES = 12
_MOST_INLINE_CHARACTERS = 800
_MOST_EXAMPLES = 3
_SECTIONS = ("messages", "variants", "tests")


def server_files(name: str, file_format: str | None) -> dict[str, str]:
    keys = {"server": {"name": name, "id": new_server_id(), "version": "0.1.0"}}
    if file_format == "json":
        return {"server.json": to_json(keys)}
    return {"server.toml": to_toml(keys)}


def prompt_files(name: str, draft: Draft, file_format: str | None) -> dict[str, str]:
    """The prompt's spec and, for a long body, its template. Adds to the notes."""
    keys = _keys(name, draft)
    # A supporting file has no say in the text, and one such as package.json is no spec.
    bare = replace(draft, files={}) if "files" in keys else draft
    cover(bare, {key: value for key, value in keys.items() if key != "files"})
    keys |= _filled({"tests": draft.keys.get("tests", [])})
    folder, stem = folder_of(name, draft), name
    while any(path.lower().startswith(f"{stem.lower()}.") for path in draft.files):
        stem = f"_{stem}"
    comments = [
        f"Imported from {printable(draft.origin)}",
        *(f"{note.topic}{examples(note)}" for note in draft.notes),
    ]
    if file_format == "markdown" or (
        not file_format and draft.is_translated and _suits_markdown(keys)
    ):
        return {f"{folder}/{stem}.prompt.md": to_markdown(keys, stem, comments)}
    files = {}
    if not _fits_inline(keys.get("template", "")):
        # In the files of a server, that ending would make it a prompt of its own.
        keys["template_file"] = f"{stem}{'.txt' * name.lower().endswith('.prompt')}.md"
        files[f"{folder}/{keys['template_file']}"] = keys.pop("template")
    if file_format == "json":
        return files | {f"{folder}/{stem}.json": to_json({"prompts": [keys]})}
    lines = [*(f"# {comment}" for comment in comments), *_section("prompts", keys)]
    return files | {f"{folder}/{stem}.toml": "\n".join(lines) + "\n"}


def folder_of(name: str, draft: Draft) -> str:
    """Supporting files keep their paths, so a prompt with any needs its own folder."""
    if "files" not in draft.keys:
        return "prompts"
    return f"skills/{name}{'_' * (name in OTHER_FOLDERS)}"


def _keys(name: str, draft: Draft) -> dict[str, Any]:
    title = draft.title or draft.name
    keys: dict[str, Any] = {
        "name": name,
        "title": " ".join(title.split()) if title != name else "",
        "description": draft.description.strip() or opening_words(draft.body) or title,
        "category": draft.category.strip() or category_of(draft.folders),
        "tags": list(dict.fromkeys(tag.strip() for tag in draft.tags if tag.strip())),
        **draft.keys,
    }
    if not draft.is_translated:
        arguments = _arguments(draft)
        keys["arguments"] = list(map(_argument, arguments.values()))
        keys["template"] = template(draft.body, arguments)
    return _filled(keys)


def _suits_markdown(keys: Mapping[str, Any]) -> bool:
    """Blank lines around a message are plain to see in TOML, and need a trick there."""
    body = None if "whitespace" in keys else body_of(keys)
    return body is not None and '{{ "" }}' not in body


def printable(text: str) -> str:
    """The text with escapes that make it safe in a comment and on a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def examples(note: Note) -> str:
    """The first few, to follow a note's topic or origin."""
    shown = [printable(shortened(text, 120)) for text in note.examples[:_MOST_EXAMPLES]]
    more = len(note.examples) - len(shown)
    return (f": {', '.join(shown)}" if shown else "") + f" and {more} more" * (more > 0)


def _arguments(draft: Draft) -> dict[str, Placeholder]:
    """The argument for each placeholder's name, with the required ones first."""
    uses: dict[str, list[Placeholder]] = {}
    for placeholder in placeholders(draft.body):
        uses.setdefault(placeholder.name, []).append(placeholder)
    arguments = {}
    for (original, places), name in zip(uses.items(), argument_names(list(uses))):
        default = next((p.default for p in places if p.default.strip()), "")
        description = next((p.description for p in places if p.description), "")
        arguments[original] = replace(
            places[0],
            name=name,
            required=not default and all(place.required for place in places),
            default=default,
            description=description.strip() or (original if name != original else ""),
        )
    draft.note(
        "An argument has several defaults, and the first is used",
        (name for name in uses if len({p.default for p in uses[name]} - {""}) > 1),
    )
    return dict(sorted(arguments.items(), key=lambda entry: not entry[1].required))


def _argument(argument: Placeholder) -> dict[str, Any]:
    keys = {
        "name": argument.name,
        "description": argument.description,
        "default": argument.default,
    }
    is_optional = not (argument.required or argument.default)
    return _filled(keys) | ({"required": False} if is_optional else {})


def _filled(keys: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value not in ("", [])}


def _section(header: str, keys: Mapping[str, Any]) -> Iterator[str]:
    yield from ("", f"[[{header}]]")
    for key, value in keys.items():
        if key in ("arguments", "output") and isinstance(value, list):
            yield from (
                f"{key} = [",
                *(f"  {inline_toml(item)}," for item in value),
                "]",
            )
        elif key == "like_jinja" and value:
            yield from (f"{key}.{k} = {inline_toml(v)}" for k, v in value.items())
        elif key not in _SECTIONS:
            yield f"{key} = {inline_toml(value)}"
    for key in _SECTIONS:
        for table in keys.get(key, ()):
            yield from _section(f"{header}.{key}", table)


def _fits_inline(text: str) -> bool:
    return (
        len(text) <= _MOST_INLINE_CHARACTERS
        and text.count("\n") <= _MOST_INLINE_LINES
        and fits_literal_string(text)
    )
