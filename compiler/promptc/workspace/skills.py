"""The prompts of checked servers as skills or commands, for whoever ships those."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from promptc.base.diagnostics import Place, Report
from promptc.base.failure import Failure
from promptc.base.names import Namespace
from promptc.base.printing import format_text, summary
from promptc.ir.server import Family, Prompt
from promptc.runtime.core.errors import PromptError
from promptc.targets.agents.entries import Entry, emit_entry, under_old_names
from promptc.targets.agents.formats import SKILLS, Format
from promptc.targets.agents.plain import plain
from promptc.targets.agents.served import served_files
from promptc.targets.agents.standing import write_standing
from promptc.workspace.pipeline import Analysis
from promptc.workspace.servers import CheckedServer, Derivation


def exporting(format: Format) -> Derivation[dict[str, Entry]]:
    return f"exporting each {format.kind} for {format.name}", partial(_entries, format)


def checked_entries(
    servers: Sequence[CheckedServer],
    format: Format,
    report: Report,
    chosen: Mapping[str, Collection[str]] | None = None,
) -> list[dict[str, Entry]]:
    """Each server's entries by name or alias, for one folder that they all share.

    `chosen` has, by server, the only prompts that are wanted.
    """
    found = [
        {
            name: entry
            for own, entries in server.derived(exporting(format)).items()
            if chosen is None or own in chosen[server.head.name]
            for name, entry in entries.items()
        }
        for server in servers
    ]
    uses = Counter(
        e["name"].lower() for each in found for e in each.values() if e["files"]
    )
    names = Namespace("prompt", report)
    for server, entries in zip(servers, found):
        for name, entry in entries.items():
            own = entry["alias_of"] or name
            for code, message, hint in entry["errors"]:
                report.error(code, message, _place(server, own), hint)
            if entry["files"] and uses[entry["name"].lower()] > 1:
                owner = f"{server.head.name}/" * (len(servers) > 1)
                names.claim(owner + name, _place(server, own), entry["name"])
    return found


def _entries(format: Format, server: CheckedServer, family: Family) -> dict[str, Entry]:
    entries = {family.name: _entry(server, format, family, family)}
    for old in under_old_names(family, format):
        entry = entries[old.name] = _entry(server, format, old, family)
        # The prompt's own entry says all of that.
        entry.update({"alias_of": family.name, "notes": [], "errors": []})
    return entries


def _entry(server: CheckedServer, format: Format, family: Family, own: Family) -> Entry:
    entry, prompt = emit_entry(server.head, family, format), family.default
    if (
        prompt
        and own.default
        and not prompt.internal
        and family.kind == format.kind != "prompt"
    ):
        try:
            write_standing(entry, prompt, _fixed_text(server, own.default), format)
        except PromptError as error:
            entry["errors"].append(("invalid-value", str(error), "change its text"))
    return entry


def _fixed_text(server: CheckedServer, prompt: Prompt) -> str:
    """A rule or a subagent reads no value, so its logic is run here."""
    if (text := plain(prompt)) and not prompt.guards.deny_output:
        return text.text
    from promptc.runtime.core.feature import Call
    from promptc.runtime.protocol.clients import flatten
    from promptc.workspace.loading import load

    with load(server.whole([prompt.name])) as loaded:
        entry = loaded.catalog.find(prompt.pinned, internal=True)
        result = loaded.catalog.render(entry, Call({}, {}))
    if all(
        isinstance(m.content, str) and m.role != "assistant" for m in result.messages
    ):
        return result.text
    return flatten(result.messages)[0].text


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
