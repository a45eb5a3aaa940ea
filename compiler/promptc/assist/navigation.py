"""Hover, definitions, references and symbols, from what checking has noted."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from promptc.assist.documents import Document, Span
from promptc.base.diagnostics import KeyPath
from promptc.spec.keys import keys_of
from promptc.workspace.pipeline import Analysis
from promptc.workspace.references import Location, Reference

# The lists whose entries have a name, and what each entry is.
_NAMED = {
    "prompts": "prompt",
    "arguments": "argument",
    "context": "context",
    "resources": "resource",
    "tools": "tool",
    "filters": "filter",
    "tests": "case",
    "variants": "variant",
}


@dataclass(frozen=True)
class Hover:
    span: Span
    # Such as "argument focus: text", and then plain paragraphs.
    heading: str
    paragraphs: Sequence[str]


@dataclass(frozen=True)
class Symbol:
    kind: str
    name: str
    span: Span
    # The prompt that it is a part of, or "".
    parent: str = ""


def span_of(location: Location) -> Span:
    return Span(location["path"], location["start"], location["end"])


def references_at(analysis: Analysis, path: str, offset: int) -> list[Reference]:
    """In a partial, there is one for each prompt that includes it."""
    found = [
        each
        for each in analysis.references
        if (at := each["place"])["path"] == path and at["start"] <= offset <= at["end"]
    ]
    # A name may stand inside a longer reference, such as a URI.
    spans = (span_of(each["place"]) for each in found)
    inner = min(spans, key=lambda span: span.end - span.start, default=None)
    return [each for each in found if span_of(each["place"]) == inner]


def definitions(analysis: Analysis, path: str, offset: int) -> list[Span]:
    found = references_at(analysis, path, offset)
    return sorted({span_of(each["declaration"]) for each in found})


def uses(
    analysis: Analysis, path: str, offset: int, *, declarations: bool = True
) -> list[Span]:
    """It needs an analysis of the whole project."""
    declared = set(definitions(analysis, path, offset))
    found = {
        span_of(each["place"])
        for each in analysis.references
        if span_of(each["declaration"]) in declared
    }
    return sorted(found if declarations else found - declared)


def hover(analysis: Analysis, path: str, offset: int) -> Hover | None:
    if not (found := references_at(analysis, path, offset)):
        return _key_hover(Document.of(analysis, path), offset)
    first = found[0]
    types = " or ".join(dict.fromkeys(r["type"] for r in found if r["type"]))
    heading = f"{first['kind']} {first['name']}" + f": {types}" * bool(types)
    paragraphs = list(_about(analysis, first))
    if first["fields"]:
        paragraphs.append(f"Fields: {', '.join(first['fields'])}")
    if any(each["may_be_absent"] for each in found):
        paragraphs.append("It may be absent here.")
    elif types:
        paragraphs.append("It always has a value here.")
    return Hover(span_of(first["place"]), heading, paragraphs)


def _about(analysis: Analysis, reference: Reference) -> Iterator[str]:
    declared = reference["declaration"]
    if reference["kind"] in ("file", "variable", "macro", "slot"):
        return
    document, keys = Document.of(analysis, declared["path"]), tuple(declared["keys"])
    if reference["kind"] == "partial":
        yield str(document.get(keys) or "")
    elif isinstance(table := document.get(keys[:-1]), dict):
        if "description" in table:
            yield str(table["description"])
        if isinstance(choices := table.get("choices"), list):
            yield f"Choices: {', '.join(map(str, choices))}"
        if "default" in table:
            yield f"Default: {table['default']}"


def _key_hover(document: Document, offset: int) -> Hover | None:
    for keys, _ in document.values():
        if keys and isinstance(key := keys[-1], str):
            start, end = document.place(keys, on_key=True).offsets
            is_here = start <= offset <= end and key in document.text[start:end]
            is_key = is_here and end - start <= len(key) + 2
            if is_key and (description := keys_of(keys[:-1]).get(key)):
                return Hover(Span(document.path, start, end), key, [description])
    return None


def symbols(document: Document) -> Iterator[Symbol]:
    """What a spec declares. A prompt comes before its parts."""

    def span(keys: KeyPath, *, on_key: bool = False) -> Span:
        start, end = document.place(keys, on_key=on_key).offsets
        is_quoted = document.text.startswith(("'", '"'), start) and end - start > 1
        return Span(document.path, start + is_quoted, end - is_quoted)

    for keys, value in document.values():
        match keys:
            case ("partials", str(name)):
                yield Symbol("partial", name, span(keys, on_key=True))
            case (str(key), int()) | ("prompts", int(), str(key), int()) if (
                key in _NAMED and isinstance(value, dict) and value.get("name")
            ):
                parent = document.get((*keys[:2], "name")) if keys[2:] else ""
                at = span((*keys, "name"))
                yield Symbol(_NAMED[key], str(value["name"]), at, str(parent))


def project_symbols(analysis: Analysis, query: str) -> Iterable[Symbol]:
    """The prompts and shared declarations whose names hold the query."""
    query = query.lower()
    for path, outline in analysis.specs.outlines.items():
        names = (each["name"] for each in outline["prompts"])
        if outline["shares"] or any(query in name.lower() for name in names):
            found = symbols(Document.of(analysis, Path(path).as_posix()))
            yield from (s for s in found if not s.parent and query in s.name.lower())
