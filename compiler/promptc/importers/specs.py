"""Writes drafts as spec files that a person would want to edit."""

from collections.abc import Mapping
from dataclasses import replace

import tomli_w

from promptc.importers.markdown import opening_words, shortened
from promptc.importers.model import Draft, Note, Placeholder, placeholders
from promptc.importers.names import argument_names
from promptc.importers.templates import template
from promptc.spec.spelling import fits_literal_string, respelled

_MOST_INLINE_LINES = 12
_MOST_INLINE_CHARACTERS = 800
_MOST_EXAMPLES = 3


def server_files(name: str) -> dict[str, str]:
    return {
        "server.toml": f"[server]\n{_entries({'name': name, 'version': '0.1.0'})}\n"
    }


def prompt_files(name: str, draft: Draft) -> dict[str, str]:
    """The prompt's spec and, for a long body, its template. Adds to the notes."""
    arguments = _arguments(draft)
    title = draft.title or draft.name
    keys = {
        "name": name,
        "title": " ".join(title.split()) if title != name else "",
        "description": draft.description.strip() or opening_words(draft.body) or title,
        "category": draft.category.strip(),
        "tags": list(dict.fromkeys(tag.strip() for tag in draft.tags if tag.strip())),
    }
    lines = [
        f"# Imported from {printable(draft.origin)}",
        *(f"# {note.topic}{examples(note)}" for note in draft.notes),
        "",
        "[[prompts]]",
        _entries(keys),
        *(f"{key} = {_inline(value)}" for key, value in draft.keys.items()),
    ]
    if arguments:
        lines += ["arguments = [", *map(_argument_line, arguments.values()), "]"]
    files = {}
    text = template(draft.body, arguments)
    if _fits_inline(text):
        lines.append(f"template = '''\n{text}'''")
    else:
        lines.append(_entries({"template_file": f"{name}.md"}))
        files[f"prompts/{name}.md"] = text
    files[f"prompts/{name}.toml"] = "\n".join(lines) + "\n"
    return files


def printable(text: str) -> str:
    """Safe in a comment and on a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def examples(note: Note) -> str:
    """The first few, to follow a note's topic or origin."""
    shown = [printable(shortened(text, 60)) for text in note.examples[:_MOST_EXAMPLES]]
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


def _argument_line(argument: Placeholder) -> str:
    keys: dict[str, object] = {
        "name": argument.name,
        "description": argument.description,
        "default": argument.default,
    }
    if not (argument.required or argument.default):
        keys["required"] = False
    return f"  {{ {_entries(keys, ', ')} }},"


def _inline(value: object) -> str:
    """TOML that needs no header."""
    if isinstance(value, Mapping):
        pairs = (
            f"{tomli_w.dumps({key: 0}).removesuffix(' = 0' + chr(10))} = {_inline(item)}"
            for key, item in value.items()
        )
        return f"{{ {', '.join(pairs)} }}" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return respelled(tomli_w.dumps({"v": value})).removeprefix("v = ")[:-1]


def _fits_inline(text: str) -> bool:
    return (
        len(text) <= _MOST_INLINE_CHARACTERS
        and text.count("\n") <= _MOST_INLINE_LINES
        and fits_literal_string(text)
    )


def _entries(keys: Mapping[str, object], separator: str = "\n") -> str:
    """The keys that are not empty, as TOML."""
    return separator.join(
        respelled(tomli_w.dumps({key: value}, indent=2)).removesuffix("\n")
        for key, value in keys.items()
        if value not in ("", [])
    )
