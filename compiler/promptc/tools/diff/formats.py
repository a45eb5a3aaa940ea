"""A list of changes for a terminal, a program or a pull request."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from promptc.base import markdown
from promptc.base.diagnostics import Diagnostic, Place
from promptc.base.printing import counted, first_names
from promptc.base.words import Piece, excerpts
from promptc.runtime.testing.golden import visible
from promptc.tools.diff.rules import Change

# What a person is shown of one change. JSON has all of it.
MAX_EXCERPTS, MAX_PIECE = 20, 1000


@dataclass(frozen=True)
class Comparison:
    changes: Sequence[Change]
    name_servers: bool
    # Rules, subjects and causes whose breaking changes are intended.
    allowed: Collection[str] = ()
    # How the reader can allow the name `{}`, if at all.
    how_to_allow: str = ""

    def verdict(self, change: Change) -> str:
        if not change.is_breaking:
            return "safe"
        return "allowed" if {*change.allowances} & {*self.allowed} else "breaking"

    def group(self, verdict: str) -> list[Change]:
        """The changes that are alike and have one cause are told once."""
        alike: dict[object, list[Change]] = {}
        for index, change in enumerate(self.changes):
            if self.verdict(change) == verdict:
                words = tuple(map(tuple, change.texts.values())) if change.cause else ()
                key = change.server, change.cause, change.rule, change.message, words
                alike.setdefault(key if change.cause else index, []).append(change)
        return [_as_one(changes) for changes in alike.values()]

    def message(self, change: Change) -> str:
        if not change.reaches:
            return change.message
        names = first_names(change.reaches)
        prompts = f"{counted(len(change.reaches), 'prompt')} ({names})"
        return f"{change.message}, in {prompts}"

    def hint(self, *changes: Change) -> str:
        names = dict.fromkeys(change.allowances[0] for change in changes)
        return self.how_to_allow.format(", ".join(names))

    @property
    def advice(self) -> list[str]:
        """What the author of a change that fails needs to know."""
        if not (breaking := self.group("breaking")) or not self.how_to_allow:
            return []
        used = {n for c in self.changes if c.is_breaking for n in c.allowances}
        idle = ", ".join(dict.fromkeys(n for n in self.allowed if n not in used))
        lines = [f"Allowed, but no breaking change has this name: {idle}"] * bool(idle)
        return [*lines, f"To accept what is meant, {self.hint(*breaking)}"]

    def annotations(self, otherwise: Place) -> list[Diagnostic]:
        """What is gone has no place of its own."""
        return [
            Diagnostic(
                change.rule,
                f"{self.subject(change)}: {self.message(change)}",
                change.place or otherwise,
                f"if it is meant, {self.hint(change)}",
            )
            for change in self.group("breaking")
        ]

    def groups(self) -> Iterator[tuple[str, list[Change]]]:
        for verdict in ("breaking", "allowed", "safe"):
            if changes := self.group(verdict):
                yield verdict, changes

    def subject(self, change: Change) -> str:
        if self.name_servers and change.subject != change.server:
            return f"{change.server}/{change.subject}"
        return change.subject

    @property
    def summary(self) -> str:
        if not self.changes:
            return "No changes."
        counts = [counted(len(self.group("breaking")), "breaking change")]
        counts += [f"{len(c):,} {v}" for v, c in self.groups() if v != "breaking"]
        return ", ".join(counts) + "."


def _as_one(alike: Sequence[Change]) -> Change:
    first, subjects = alike[0], [change.subject for change in alike]
    return (
        replace(first, subject=first.cause, reaches=subjects) if first.cause else first
    )


def _excerpts(change: Change, show: Callable[[Piece], str]) -> list[str]:
    """A line for each group of changed words."""
    groups = [
        [Piece("same", f"{part}: " * (len(change.texts) > 1)), *group]
        for part, words in change.texts.items()
        for group in excerpts(words)
    ]
    # What an agent may do is never cut short.
    if change.rule.startswith("permissions-"):
        return ["".join(show(_legible(piece)) for piece in group) for group in groups]
    lines = ["".join(show(_legible(_cut(p))) for p in g) for g in groups[:MAX_EXCERPTS]]
    if len(groups) > MAX_EXCERPTS:
        lines.append(f"and {len(groups) - MAX_EXCERPTS:,} more")
    return lines


def _cut(piece: Piece) -> Piece:
    text = piece.text
    if len(text) > MAX_PIECE:
        text = f"{text[: MAX_PIECE // 2]}…{text[-MAX_PIECE // 2 :]}"
    return piece._replace(text=text)


def _legible(piece: Piece) -> Piece:
    text = piece.text
    if piece.kind != "same" and text.isspace():
        text = text.replace(" ", "␣").replace("\t", r"\t")
    return piece._replace(text=visible(text))


def as_text(comparison: Comparison, paint: Callable[[str, str], str]) -> str:
    def marked(piece: Piece) -> str:
        if piece.kind == "removed":
            return paint(f"[-{piece.text}-]", "red")
        is_added = piece.kind == "added"
        return paint(f"{{+{piece.text}+}}", "green") if is_added else piece.text

    colours = {"breaking": "red", "allowed": "yellow", "safe": "green"}
    lines = []
    for verdict, changes in comparison.groups():
        lines.append(paint(f"{verdict.title()}:", colours[verdict]))
        for change in changes:
            subject = paint(visible(comparison.subject(change)), "bold")
            where = f" {change.place}" if change.place and change.is_breaking else ""
            origin = paint(visible(f"[{change.rule}]{where}"), "dim")
            message = visible(comparison.message(change))
            lines.append(f"  {subject}: {message} {origin}")
            lines += [f"    {line}" for line in _excerpts(change, marked)]
        lines.append("")
    return "\n".join([*lines, *map(visible, comparison.advice), comparison.summary])


def as_json(comparison: Comparison) -> str:
    def row(change: Change) -> dict[str, object]:
        span = change.place.span if change.place else None
        return {
            "rule": change.rule,
            "server": change.server,
            "subject": change.subject,
            "message": change.message,
            "reaches": change.reaches,
            "path": span and span.path,
            "line": span and span.line,
            "texts": {
                part: [piece._asdict() for piece in words]
                for part, words in change.texts.items()
            },
        }

    verdicts = ("breaking", "allowed", "safe")
    rows = {v: [row(change) for change in comparison.group(v)] for v in verdicts}
    return json.dumps(rows, indent=2, ensure_ascii=False)


def _in_markdown(piece: Piece) -> str:
    text = re.sub(r"\S(.*\S)?", lambda inner: markdown.text(inner[0]), piece.text)
    tag = {"removed": "del", "added": "ins"}.get(piece.kind)
    return f"<{tag}>{text}</{tag}>" if tag else text


def as_markdown(comparison: Comparison, folder: str = "") -> str:
    lines = [
        "## Prompt changes" + f" in {markdown.code(folder)}" * bool(folder),
        "",
        comparison.summary,
    ]
    lines += [f"\n{markdown.text(line)}" for line in comparison.advice]
    for verdict, changes in comparison.groups():
        lines += ["", f"### {verdict.title()}", ""]
        lines += ["| Subject | Change | Rule |", "|---|---|---|"]
        for change in changes:
            subject = markdown.code(comparison.subject(change))
            message = markdown.text(comparison.message(change))
            said = [message, *_excerpts(change, _in_markdown)]
            lines.append(f"| {subject} | {'<br>'.join(said)} | `{change.rule}` |")
    return "\n".join(lines)
