"""The files that specs name, and which are therefore no specs themselves."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

from promptc.base.files import Files, Kind
from promptc.base.scanner import scan
from promptc.spec.keys import TEMPLATE_KEYS
from promptc.spec.limits import MAX_FILE_BYTES
from promptc.spec.models import Dataset, Resource, Table
from promptc.spec.parsing import decode

# A template may name more files. Only as a supporting file is TOML or JSON no spec.
Use = Literal["template", "content", "supporting", "dataset"]
# A path as it was written.
Mention = tuple[str, Use]

_FILE_KEYS: dict[str, Use] = {
    "template_file": "template",
    "text_file": "template",
    "file": "content",
    "image": "content",
    "audio": "content",
    "files": "supporting",
}
_MAY_NAME = re.compile(r"\b(?:include|import)\b|\bfile\s*\(")
_SEEMS_PATH = re.compile(r"[\w./\\-]+")
# What a slip of the hand, or an editor that adds `.txt`, makes of a spec's ending.
_MISNAMED = re.compile(
    r"\.(?:(?:prompts|promt|propmt|prmopt|promp|pormpt)\.md|prompt\.(?:markdown|mdx|txt)"
    r"|(?:prompt\.md|toml|json)(?:\.txt|[ .]+)|toml\.md|tml|tmol|toaml)\Z",
    re.IGNORECASE,
)


def is_misnamed(name: str) -> bool:
    return bool(_MISNAMED.search(name))


def _may_be_text(name: str) -> bool:
    return name.lower().endswith(".md") or is_misnamed(name)


def named_in(table: Table) -> Iterator[Mention]:
    for key, value in vars(table).items():
        if not value or (key == "text" and isinstance(table, Resource)):
            continue
        items = list(value.values()) if key == "partials" else value
        for item in items if isinstance(items, list) else (items,):
            if isinstance(item, str):
                if isinstance(table, Dataset):
                    yield item, "dataset"
                elif key in _FILE_KEYS:
                    yield item, _FILE_KEYS[key]
                elif key in TEMPLATE_KEYS:
                    yield from _named_in_template(item)
            elif isinstance(item, Table):
                yield from named_in(item)


def _named_in_template(text: str) -> Iterator[Mention]:
    for tag in scan(text) if _MAY_NAME.search(text) else ():
        tokens = tag.tokens
        for name, bracket, path in zip(tokens, tokens[1:], tokens[2:]):
            if (name.text, bracket.text, path.kind) == ("file", "(", "string"):
                yield path.text[1:-1], "content"
        if tag.word in ("include", "import", "from", "set", "with"):
            # A name may be set beforehand, or be joined from parts.
            parts = [token.text[1:-1] for token in tokens if token.kind == "string"]
            names = dict.fromkeys([*parts, "".join(parts)])
            yield from ((name, "template") for name in names if name)


def seemingly_named(text: str) -> list[Mention]:
    """Guesses the files that a broken spec names, so that they become no prompts."""
    words = dict.fromkeys(_SEEMS_PATH.findall(text))
    return [(word, "template") for word in words if re.search(r"\.[A-Za-z]", word)]


def not_specs(
    found: Mapping[str, Kind],
    named: Mapping[str, Iterable[Mention]],
    root: Path,
    files: Files,
) -> set[str]:
    """The files that another uses. `named` has what each one names, read as a spec."""
    uses = {use for mentions in named.values() for _, use in mentions}
    if not ("supporting" in uses or (uses and any(map(_may_be_text, found)))):
        return set()
    top = os.path.join(files.real(root), "")
    # In any letter case, as on macOS and Windows.
    by_path = defaultdict(list)
    for name, kind in found.items():
        folder, own = os.path.split(name)
        real = os.path.join(files.real(folder), own)
        by_path[(files.real(name) if kind == "link" else real).casefold()].append(name)

    @cache
    def named_by_template(path: str) -> list[Mention]:
        with suppress(OSError):
            return list(_named_in_template(decode(files.read(path, MAX_FILE_BYTES))))
        return []

    def used_by(specs: Iterable[str]) -> Iterator[str]:
        waiting = [(spec, *mention) for spec in specs for mention in named[spec]]
        seen = set()
        while waiting:
            beside, name, use = waiting.pop()
            path = os.path.join(os.path.dirname(beside), name.replace("\\", "/"))
            kind = files.kind(path := os.path.normpath(path))
            if (path, use) in seen or not (kind and files.real(path).startswith(top)):
                continue
            seen.add((path, use))
            if kind == "folder" and use == "supporting":
                yield from (n for n in found if n.startswith(os.path.join(path, "")))
            for other in by_path.get(files.real(path).casefold(), ()):
                if use == "supporting" or _may_be_text(other):
                    yield other
            if use == "template":
                waiting += [(path, *mention) for mention in named_by_template(path)]

    # What nobody names is a spec. So are files that only name each other.
    used, undecided = set[str](), set(found)
    while specs := undecided.difference(used_by(undecided)):
        used.update(used_by(specs))
        undecided -= specs | used
    return used
