"""The prompts of checked servers as skills or commands, for whoever ships those."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from promptc.base.diagnostics import Place, Report, format_text, summary
from promptc.base.failure import Failure
from promptc.base.names import Namespace
from promptc.targets.agents.entries import Entry, emit_entry
from promptc.targets.agents.formats import SKILLS, Format
from promptc.targets.agents.served import served_files
from promptc.workspace.pipeline import Analysis
from promptc.workspace.servers import CheckedServer


def checked_entries(
    servers: Sequence[CheckedServer], format: Format, report: Report
) -> list[dict[str, Entry]]:
    """Each server's entries by prompt, for one folder that they all share."""
    found = [
        server.derive(
            f"exporting for {format.name}",
            partial(emit_entry, server.head, format=format),
        )
        for server in servers
    ]
    uses = Counter(
        e["name"].lower() for each in found for e in each.values() if e["files"]
    )
    names = Namespace("prompt", report)
    for server, entries in zip(servers, found):
        for name, entry in entries.items():
            for code, message, hint in entry["errors"]:
                report.error(code, message, _place(server, name), hint)
            if entry["files"] and uses[entry["name"].lower()] > 1:
                owner = f"{server.head.name}/" * (len(servers) > 1)
                names.claim(owner + name, _place(server, name), entry["name"])
    return found


def _place(server: CheckedServer, name: str) -> Place:
    return server.family(name).shown.place.at("name")


def with_skills_checked(analysis: Analysis) -> Analysis:
    """So that `check` finds what would stop the build of a server with skills."""
    report = Report()
    for server in analysis.checked:
        if server.head.skills:
            checked_entries([server], SKILLS, report)
    return analysis.with_errors(report)


def served_skills(server: CheckedServer) -> tuple[dict[str, bytes], list[str]]:
    """The files that its package needs to serve skills, and notes on what it lacks."""
    report = Report()
    (entries,) = checked_entries([server], SKILLS, report)
    if report.error_count:
        errors = "".join(map(format_text, report.diagnostics)).rstrip()
        raise Failure(f"the skills have {summary(report.diagnostics)}:\n{errors}")
    names = ", ".join(name for name, entry in entries.items() if entry["needs_server"])
    topic = "Not served as skills, as they need what only the server has"
    return served_files(entries.values()), [f"note: {topic}: {names}"] * bool(names)
