"""Find: the library, its search and its problems."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from pydantic import Field

from promptc.ir.code import Template
from promptc.ir.server import Family, Prompt
from promptc.tools.studio.project import (
    MAX_DIAGNOSTICS,
    Json,
    Project,
    Request,
    is_usable,
)
from promptc.workspace.servers import CheckedServer

_EXCERPT = 120
_ACCENT = re.compile("[\u0300-\u036f]")


class Entry(NamedTuple):
    """What is known of a prompt without working out its IR."""

    category: str = ""
    summary: str = ""
    text: str = ""
    # Folded for search: its name; that and the words about it; and those and its text.
    keys: tuple[str, str, str] = ("", "", "")
    has_variants: bool = False
    has_evals: bool = False


class Search(Request):
    query: str = Field(max_length=1000)
    server: str | None = None
    category: str | None = None
    limit: int = Field(ge=1)


_ENTRIES = WeakKeyDictionary[CheckedServer, dict[str, Entry]]()


def entries(server: CheckedServer) -> dict[str, Entry]:
    """Of every prompt. One that is broken has only its name."""
    if server not in _ENTRIES:
        known = server.derive("preparing the search", _entry) if server.is_sound else {}
        _ENTRIES[server] = {
            name: (
                Entry._make(known[name])
                if name in known
                else Entry(keys=(_folded(name),) * 3)
            )
            for name in server.names
        }
    return _ENTRIES[server]


def _entry(family: Family) -> tuple[object, ...]:
    """The fields of an `Entry`."""
    prompt, versions = family.shown, family.versions
    about = [prompt.title, prompt.description, prompt.category, *prompt.tags]
    texts = dict.fromkeys(t for version in reversed(versions) for t in _texts(version))
    text = " ".join(" ".join(filter(None, [*about, *texts])).split())
    name, head = _folded(family.name), _folded(" ".join(filter(None, about)))
    return (
        prompt.category or "",
        " ".join((prompt.description or prompt.title or text).split())[:_EXCERPT],
        text,
        (name, f"{name} {head}", f"{name} {_folded(text)}"),
        any(version.variants for version in versions),
        any(version.evals for version in versions),
    )


def _texts(prompt: Prompt) -> Iterator[str]:
    contents = [message.content for message in prompt.all_messages]
    for content in contents + [modifier.content for modifier in prompt.modifiers]:
        if isinstance(content, Template):
            yield from (content.source, *(text for _, text in content.partials))


def _folded(text: str) -> str:
    """Without case, width or accents."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold()


def search(project: Project, request: Search) -> Json:
    """Prompts that hold every word: by name first, then by description, then by text."""
    servers, words = project.analysis().checked, set(_folded(request.query).split())
    found = [(s, name, entry) for s in servers for name, entry in entries(s).items()]
    categories = Counter(entry.category for _, _, entry in found if entry.category)
    if request.server:
        found = [row for row in found if row[0].head.name == request.server]
    if request.category:
        found = [row for row in found if row[2].category == request.category]
    for word in words:
        named = {server for server in servers if word in _folded(server.head.name)}
        # The name of the only server would match every prompt, in each of its letters.
        if len(servers) == 1 and word != _folded(servers[0].head.name):
            named = set()
        found = [row for row in found if word in row[2].keys[2] or row[0] in named]

    def rank(row: tuple[CheckedServer, str, Entry]) -> tuple[int, str]:
        (own, head, text), distance = row[2].keys, 0
        for word in words:
            distance += (word != own) + (word not in own) + (word not in head)
            distance += word not in text
        return distance, own

    found.sort(key=rank)
    pattern = re.compile("|".join(map(re.escape, sorted(words))), re.IGNORECASE)
    return {
        "total": len(found),
        "servers": [(s.head.name, len(entries(s))) for s in servers],
        "homes": [s.head.name for s in servers if project.workspace.path.is_dir()],
        "categories": sorted(categories.items()),
        "rows": [
            {
                "server": server.head.name,
                "name": name,
                "broken": not is_usable(server, name),
                "excerpt": _excerpt(entry, pattern),
            }
            for server, name, entry in found[: request.limit]
        ],
    }


def _excerpt(entry: Entry, pattern: re.Pattern[str]) -> tuple[str, str, str]:
    """The words before a match, the match, and those after it."""
    hit = pattern.search(entry.summary) or pattern.search(entry.text)
    if not hit or not hit[0]:
        return entry.summary, "", ""
    start = max(0, hit.start() - 12)
    before = "…" * (start > 0) + hit.string[start : hit.start()]
    return before, hit[0], hit.string[hit.end() : hit.end() + _EXCERPT]


def overview(project: Project, _: Request) -> Json:
    analysis = project.analysis()
    severities = Counter(each.severity for each in analysis.diagnostics)
    return {
        "folder": str(project.root.resolve()),
        "errors": severities["error"],
        "warnings": severities["warning"],
        "servers": [
            {key: getattr(server.head, key) for key in ("name", "title", "description")}
            | {"prompts": len(server.names)}
            for server in analysis.checked
        ],
    }


def problems(project: Project, _: Request) -> Json:
    found = project.judged().diagnostics
    return {"found": project.diagnostics(found), "more": len(found) - MAX_DIAGNOSTICS}
