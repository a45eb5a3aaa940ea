"""Adds and removes the keys and items of a spec, and leaves all else as it is written.

There are many ways to write a table, and no parser of ours keeps the layout. So the
likely spellings are tried in turn, and the real parser says which gives the wanted data.
"""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from functools import reduce
from itertools import chain, islice
from operator import getitem
from textwrap import indent
from typing import Any

from promptc.assist.documents import Document
from promptc.base.diagnostics import Edit, KeyPath, Place
from promptc.base.scanner import end_of
from promptc.spec.conversion import inline_toml, toml_key
from promptc.spec.parsing import format_of

_PLAIN_YAML = re.compile(r"(?i)(?!(?:null|true|false)$)[a-z][\w.-]*", re.ASCII)
_HEADER = re.compile(r"\n+(?=\[)|\n*\Z")
_COMMENTS_ABOVE = re.compile(r"(?:^[ \t]*#.*\n)+\Z", re.MULTILINE)
_MARGIN = re.compile(r"[ \t]*")
_SHORT_LINE = 100


def insertion(
    document: Document, keys: KeyPath, value: object, *, as_block: bool = False
) -> Edit | None:
    """The edit that puts the value at the keys. What a list has there moves down.

    With `as_block`, a table at the end of a list gets several lines if it can.
    """
    blocks = _blocks(document, keys[:-1], value) if as_block else ()
    while document.get(keys[:-1]) is None and keys[1:]:
        keys, value = keys[:-1], [value] if type(keys[-1]) is int else {keys[-1]: value}
    wanted, table = _copied(document, keys[:-1])
    if isinstance(table, list) and isinstance(keys[-1], int):
        table.insert(keys[-1], value)
    elif isinstance(table, dict):
        table[keys[-1]] = value
    else:
        return None
    for offset, text in chain(blocks, _attempts(document, keys, value)):
        if document.edited(offset, offset, text).data == wanted:
            return Edit(Place(document.source).inside(offset, offset), text)
    return None


def without(document: Document, keys: KeyPath) -> Document | None:
    """A list or a table that this would empty goes too, if it can."""
    is_alone = keys[1:] and len(document.get(keys[:-1])) == 1
    if is_alone and (shorter := without(document, keys[:-1])):
        return shorter
    wanted, table = _copied(document, keys[:-1])
    del table[keys[-1]]
    attempts = (document.edited(*each, "") for each in _stretches(document, keys))
    return next((each for each in attempts if each.data == wanted), None)


def _copied(document: Document, keys: KeyPath) -> tuple[Any, Any]:
    """A copy of the data, and its part at the keys."""
    data: Any = deepcopy(document.data)
    return data, reduce(getitem, keys, data)


def _spelled(value: object, form: str | None) -> str:
    if form == "toml":
        return inline_toml(value)
    if isinstance(value, list):
        return f"[{', '.join(_spelled(item, form) for item in value)}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(_member(*pair, form) for pair in value.items())} }}"
    is_plain = form == "markdown" and _PLAIN_YAML.fullmatch(str(value))
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


def _member(key: str, value: object, form: str | None) -> str:
    is_bare = form != "json" and re.fullmatch(r"[A-Za-z0-9_-]+", key)
    equals = " = " if form == "toml" else ": "
    return f"{key if is_bare else json.dumps(key)}{equals}{_spelled(value, form)}"


def _attempts(
    document: Document, keys: KeyPath, value: object
) -> Iterator[tuple[int, str]]:
    text, form = document.text, format_of(document.path)
    parent, key = keys[:-1], keys[-1]
    new = _member(key, value, form) if isinstance(key, str) else _spelled(value, form)
    table = document.get(parent)
    siblings = list(table) if isinstance(table, dict) else range(len(table))
    following = siblings[key : key + 1] if isinstance(key, int) else []
    # After the item before it, or after one of the first keys.
    earlier = siblings[:key][-1:] if isinstance(key, int) else siblings[:3]
    for sibling in (*following, *earlier):
        start, end = document.place((*parent, sibling)).offsets
        if isinstance(sibling, str):
            start = document.place((*parent, sibling), on_key=True).offsets[0]
        line = text.rfind("\n", 0, start) + 1
        lead, end = text[line:start], start + len(text[start:end].rstrip())
        line_end = end + len(text[end:].partition("\n")[0])
        gap = " " if lead.strip() else f"\n{lead}"
        if text.startswith("[[", start) and isinstance(value, dict):
            pairs = (_member(*pair, form) for pair in value.items())
            entry = "\n".join([text[start:end], *pairs])
            if sibling in following:
                yield start, f"{entry}\n\n"
            for header in islice(_HEADER.finditer(text, end), 20):
                yield header.start(), f"\n\n{entry}"
        elif sibling in following:
            yield start, f"{new},{gap}"
            yield line, f"{lead}{new}\n"
        else:
            yield end, f",{gap}{new}"
            margin = lead if isinstance(key, int) else " " * len(lead)
            yield line_end, f"\n{margin}{new}"
            yield line_end, f"\n{lead}{new}"  # after a dotted key
    start, end = document.place(parent).offsets
    yield start + 1, new
    yield end, f"\n{new}"
    yield text.find("\n") + 1, f"{new}\n"
    yield 0, f"---\n{new}\n---\n"


def _blocks(document: Document, keys: KeyPath, table: Any) -> Iterator[tuple[int, str]]:
    """Ways to write a table of several lines at the end of the list at the keys."""
    text, form, items = document.text, format_of(document.path), document.get(keys)
    if form == "toml":
        header = ".".join(key for key in keys if isinstance(key, str))
        end = f"{text}\n".index("\n", document.end_of(keys[:-1]))
        yield end, "\n".join([f"\n\n[[{header}]]", *_assignments(table)])
    elif form == "json":
        member = json.dumps(table if items else [table], indent=2, ensure_ascii=False)
        member = member if items else f'"{keys[-1]}": {member}'
        around = keys[:-1]
        last = (
            (*keys, len(items) - 1) if items else (*around, [*document.get(around)][-1])
        )
        yield document.end_of(last), f",\n{indent(member, _margin(document, last))}"
    else:
        from promptc.spec.markdown import front_matter  # only this needs YAML
        from promptc.spec.markdown_writing import to_yaml

        margin = _margin(document, keys) if items else ""
        item = indent(to_yaml([table]), margin, lambda line: line != "\n")
        yield text.find("\n", document.end_of(keys) - 1) + 1, item
        front, member = front_matter(text), f"{keys[-1]}:\n{item}"
        yield (front.end, member) if front else (0, f"---\n{member}---\n")


def _margin(document: Document, keys: KeyPath) -> str:
    """The indent of the line in which the value starts."""
    start = document.text.rfind("\n", 0, document.place(keys).offsets[0]) + 1
    return document.text[start : end_of(_MARGIN, document.text, start)]


def _assignments(table: dict[str, Any], owner: str = "") -> Iterator[str]:
    for key, value in table.items():
        line = f"{owner}{toml_key(key)} = {inline_toml(value)}"
        is_long = len(line) > _SHORT_LINE or "\n" in line
        if is_long and isinstance(value, dict) and not owner:
            yield from _assignments(value, f"{key}.")
        elif is_long and isinstance(value, list):
            items = "".join(f"  {inline_toml(item)},\n" for item in value)
            yield f"{owner}{toml_key(key)} = [\n{items}]"
        else:
            yield line


def _stretches(document: Document, keys: KeyPath) -> Iterator[tuple[int, int]]:
    text, on_key = document.text, isinstance(keys[-1], str)
    start = document.place(keys, on_key=on_key).offsets[0]
    end = len(text[: document.end_of(keys)].rstrip())
    first = text.rfind("\n", 0, start) + 1
    last = end + len("".join(text[end:].partition("\n")[:2]))
    if text.startswith("[[", first):
        # A header takes its own comment along, and the blank line that set it apart.
        comments = _COMMENTS_ABOVE.search(text, max(0, first - 2000), first)
        first = comments.start() if comments and comments.start() else first
        yield first - text.endswith("\n\n", 0, first), last
    yield first, last
    if comma := re.compile(r"\s*,\s*").match(text, end):
        yield start, comma.end()
    if (before := text[:start].rstrip()).endswith(","):
        yield len(before) - 1, end
    yield start, end
