"""Writes a template that extends another as the one text that both stand for."""

from collections.abc import Callable, Iterator

from promptc.base.scanner import Tag, scan
from promptc.tools.import_.model import Unreadable
from promptc.tools.import_.translation.source import MOST_TAGS

# For each block's name, its texts from the child's to the base's.
Bodies = dict[str, list[str]]


def flattened(text: str, parent: Callable[[str], str], bodies: Bodies) -> str:
    """`parent` gives the text of a name. A block becomes a `with`, for its scope."""
    blocks = list(_blocks(text))
    for start, end in blocks:
        body = f"with {start.closer}{text[start.end : end.start]}{end.opener} endwith"
        bodies.setdefault(start.tokens[1].text, []).append(body)
    tags = [
        t for t in scan(text) if not any(a.end <= t.start < b.end for a, b in blocks)
    ]
    for tag in tags:
        if tag.word == "extends" and [t.kind for t in tag.tokens[1:]] == ["string"]:
            # Below `extends`, only what defines a name has any effect.
            kept = "".join(
                text[other.start : other.end]
                for other in tags
                if other.start > tag.start and other.word in ("set", "import", "from")
            )
            base = flattened(parent(tag.tokens[1].text[1:-1]), parent, bodies)
            return text[: tag.start] + kept + base
    return _filled(text, bodies, [])


def _blocks(text: str) -> Iterator[tuple[Tag, Tag]]:
    starts = []
    for tag in scan(text):
        if tag.word == "block":
            starts.append(tag)
        elif tag.word == "endblock":
            yield starts.pop(), tag


def _filled(text: str, bodies: Bodies, supers: list[str]) -> str:
    places = [(a, b, bodies[a.tokens[1].text]) for a, b in _blocks(text)]
    for tag in scan(text) if supers else ():
        if "".join(token.text for token in tag.tokens) == "super()":
            opener = "{%-" if "-" in tag.opener else "{%+"
            closer = "-%}" if "-" in tag.closer else "+%}"
            places.append(
                (tag._replace(opener=opener), tag._replace(closer=closer), supers)
            )
    result, position = "", 0
    for start, end, (body, *rest) in sorted(places, key=lambda place: place[0].start):
        if start.start >= position:
            inner = _filled(f"{start.opener} {body} {end.closer}", bodies, rest)
            result, position = result + text[position : start.start] + inner, end.end
        if result.count("{%") > MOST_TAGS:
            raise Unreadable(f"with what it extends it has over {MOST_TAGS:,} tags")
    return result + text[position:]
