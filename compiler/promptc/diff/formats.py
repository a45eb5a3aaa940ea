"""A list of changes for a terminal, a program or a pull request."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from promptc.base.diagnostics import counted
from promptc.diff.rules import Change
from promptc.runtime.testing.golden import visible
from promptc.targets.python import markdown


@dataclass(frozen=True)
class Comparison:
    changes: Sequence[Change]
    # Rules and subjects whose breaking changes are intended.
    allowed: Collection[str]
    name_servers: bool

    def verdict(self, change: Change) -> str:
        if not change.is_breaking:
            return "safe"
        names = {change.rule, change.subject, change.subject.partition("@")[0]}
        return "breaking" if names.isdisjoint(self.allowed) else "allowed"

    def group(self, verdict: str) -> list[Change]:
        return [change for change in self.changes if self.verdict(change) == verdict]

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


def as_text(comparison: Comparison, paint: Callable[[str, str], str]) -> str:
    colours = {"breaking": "red", "allowed": "yellow", "safe": "green"}
    lines = []
    for verdict, changes in comparison.groups():
        lines.append(paint(f"{verdict.title()}:", colours[verdict]))
        for change in changes:
            subject = paint(visible(comparison.subject(change)), "bold")
            where = f" {change.place}" if change.place and change.is_breaking else ""
            origin = paint(visible(f"[{change.rule}]{where}"), "dim")
            lines.append(f"  {subject}: {visible(change.message)} {origin}")
        lines.append("")
    return "\n".join([*lines, comparison.summary])


def as_json(comparison: Comparison) -> str:
    def row(change: Change) -> dict[str, object]:
        span = change.place.span if change.place else None
        return {
            "rule": change.rule,
            "server": change.server,
            "subject": change.subject,
            "message": change.message,
            "path": span and span.path,
            "line": span and span.line,
        }

    verdicts = ("breaking", "allowed", "safe")
    rows = {v: [row(change) for change in comparison.group(v)] for v in verdicts}
    return json.dumps(rows, indent=2, ensure_ascii=False)


def as_markdown(comparison: Comparison) -> str:
    lines = ["## Prompt changes", "", comparison.summary]
    for verdict, changes in comparison.groups():
        lines += ["", f"### {verdict.title()}", ""]
        lines += ["| Subject | Change | Rule |", "|---|---|---|"]
        lines += [
            f"| {markdown.code(comparison.subject(change))}"
            f" | {markdown.text(change.message)} | `{change.rule}` |"
            for change in changes
        ]
    return "\n".join(lines)
