"""Joins two edits of one text. merge3 would do, but it is under the GPL."""

import re

from promptc.base.words import Change, changed_lines

MINE, THEIRS = "<<<<<<< yours\n", ">>>>>>> on disk\n"


def merged(base: str, mine: str, theirs: str) -> str:
    """Both sets of changes. Where they meet, both texts stand between git's marks."""
    own, other = list(changed_lines(base, mine)), list(changed_lines(base, theirs))
    groups: list[Change] = []
    for start, end, _ in sorted(own + other):
        if groups and (start < groups[-1].end or start == groups[-1].start):
            groups[-1] = groups[-1]._replace(end=max(end, groups[-1].end))
        else:
            groups.append(Change(start, end, ""))
    for index, (start, end, _) in enumerate(groups):
        inside = (
            [c for c in side if c.start == start or start < c.start < end]
            for side in (own, other)
        )
        first, *rest = dict.fromkeys(_applied(base, c, start, end) for c in inside if c)
        if rest:
            both = (re.sub(r"(?<=[^\n])\Z", "\n", text) for text in (first, *rest))
            first = MINE + "=======\n".join(both) + THEIRS
        groups[index] = Change(start, end, first)
    return _applied(base, groups, 0, len(base))


def _applied(text: str, changes: list[Change], start: int, end: int) -> str:
    parts = []
    for change in changes:
        parts += [text[start : change.start], change.text]
        start = change.end
    return "".join(parts) + text[start:end]
