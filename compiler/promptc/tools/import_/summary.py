"""Tells what an import left out, and what needs a look."""

from collections.abc import Iterator, Mapping, Sequence

from promptc.base.printing import counted
from promptc.tools.import_.library import Library
from promptc.tools.import_.specs import examples, printable

_MOST_LINES_A_GROUP = 10


def failures(library: Library) -> Iterator[str]:
    for omission in library.omissions:
        if omission.failed:
            yield printable(f"{omission.origin}: not imported: {omission.reason}")


def details(library: Library, *, in_full: bool) -> Iterator[str]:
    skipped: dict[str, list[str]] = {}
    for omission in library.omissions:
        if not omission.failed:
            skipped.setdefault(omission.reason, []).append(omission.origin)
    notes: dict[str, list[str]] = {}
    for draft in library.prompts.values():
        for note in draft.notes:
            notes.setdefault(note.topic, []).append(draft.origin + examples(note))
    for draft in library.prompts.values():
        if draft.equal_calls:
            yield printable(
                f"{draft.origin}: equal in {counted(draft.equal_calls, 'call')}"
            )
    yield from _section("Skipped:", skipped, in_full)
    yield from _section("Needs a look (noted at the top of each spec):", notes, in_full)


def _section(
    heading: str, groups: Mapping[str, Sequence[str]], in_full: bool
) -> Iterator[str]:
    if not groups:
        return
    yield heading
    for topic, lines in sorted(groups.items()):
        yield f"  {topic} ({len(lines)})"
        shown = lines if in_full else lines[:_MOST_LINES_A_GROUP]
        yield from (f"    {printable(line)}" for line in shown)
        if len(shown) < len(lines):
            yield f"    and {len(lines) - len(shown)} more (--dry-run lists them all)"
    yield ""
