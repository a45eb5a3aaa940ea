"""A rule or a subagent as one client's file: a fixed text under front matter."""

import re
from collections.abc import Iterator, Mapping, Sequence

from promptc.ir.server import Prompt
from promptc.targets.agents import formats
from promptc.targets.agents.entries import Entry, description_of, unsupported_keys
from promptc.targets.agents.formats import Format
from promptc.targets.agents.front_matter import front_matter, tool_names

LOST_LIMIT = "A limit on tools is lost, so the subagent may do more than was meant"
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_GLOBS = 1_000
# Claude Code's and Copilot's tools that change nothing.
_READING = {"read", "grep", "glob", "ls", "search", "web", "webfetch", "websearch"}
_SHELLS = {"bash", "execute", "shell", "*"}


def write_standing(entry: Entry, prompt: Prompt, text: str, format: Format) -> None:
    def note(topic: str, *details: str) -> None:
        entry["notes"].append((topic, ", ".join(details)))

    skill = prompt.skill
    own = dict(skill.front_matter)
    # Cursor's key for a rule that the model or the user picks. Copilot has those too.
    is_on_demand = own.pop("alwaysApply", None) is False and not skill.paths
    is_trusted = skill.written_for in format.trusts
    keys: dict[str, object] = {"description": description_of(prompt)}
    if format.kind == "agent":
        # In Copilot any text is a name, and other agents hand off by it.
        is_titled = is_trusted and format is formats.COPILOT_AGENTS
        name = (prompt.title or prompt.name) if is_titled else entry["name"]
        if (limit := {} if is_trusted else _limit(own, format)) is None:
            key = "readonly" if format is formats.CURSOR_AGENTS else "tools"
            note(f"Left out until it has `{key}`, as its limit on tools would be lost")
            return
        keys = {"name": name, **keys, **limit}
    elif format is formats.COPILOT_RULES and not is_on_demand:
        keys["applyTo"] = _joined(skill.paths, entry) or "**"
    elif format is formats.CURSOR_RULES:
        keys["alwaysApply"] = not (skill.paths or is_on_demand)
    elif format is not formats.COPILOT_RULES:
        keys = {"paths": list(skill.paths)} if skill.paths else {}
        if is_on_demand:
            note("The client has no rules on demand, so this one always applies")
        if prompt.deprecated:
            note("The client shows no description, so nothing marks it as deprecated")

    known = {*format.keys, *(own if is_trusted else ())} - {*format.ignores}
    if skill.written_for and not is_trusted:
        known.discard("model")  # each client has its own names for models
    keys |= {k: v for k, v in own.items() if k in known and k not in keys}
    if unknown := [key for key in own if key not in known]:
        note("Front matter that the target does not know is left out", *unknown)
    is_limited = keys.get("readonly") or "tools" in keys
    if {"tools", "disallowedTools"} & {*unknown} and not is_limited:
        note(LOST_LIMIT)
    if not is_trusted and (found := format.directives.findall(text)):
        topic = "The client may attach files or tools that the text names"
        note(topic, *[*dict.fromkeys(found)][:3])
    if keys.get("name", entry["name"]) not in (prompt.name, prompt.title):
        note("The name is changed to fit", entry["name"])
    kept = {"description": description_of(prompt)} | keys
    kept |= {"title": prompt.title} if keys.get("name") == prompt.title else {}
    if lost := [*unsupported_keys(prompt, kept)]:
        note("These keys have no place", *lost)

    head = f"{front_matter(keys)}\n" if keys or text.startswith("---") else ""
    if format is formats.AGENTS_MD:
        globs = ", ".join(f"`{glob}`" for glob in skill.paths)
        head = f"For files that match {globs}:\n\n" if globs else ""
    elif format is formats.CURSOR_RULES and skill.paths:
        # Cursor reads the rest of this line as it stands, so it takes no quotes.
        head = f"---\nglobs: {_joined(skill.paths, entry)}{head.removeprefix('---')}"
    entry["files"][format.main.format(entry["name"])] = head + text


def _limit(own: Mapping[str, object], format: Format) -> dict[str, object] | None:
    """A limit on a subagent's tools in another client's keys, or `None` if it has none."""
    names = tool_names(own.get("tools"))
    denied = tool_names(own.get("disallowedTools")) or []
    is_cursors = format is formats.CURSOR_AGENTS
    if names is None and own.get("readonly") is True and not is_cursors:
        names = ["Read", "Grep", "Glob"]
    if format not in (formats.CURSOR_AGENTS, formats.COPILOT_AGENTS):
        return {"tools": ", ".join(names)} if names and "tools" not in own else {}
    if is_cursors and "readonly" in own:
        return {}
    if names is None:
        return None if denied else {}
    names = [name for name in names if name not in denied]
    if not is_cursors:
        return {"tools": names}
    lowered = set(map(str.lower, names))
    if lowered <= _READING:
        return {"readonly": True}
    # Whoever has the whole shell can change any file already.
    return {} if lowered & _SHELLS else None


def _joined(globs: Sequence[str], entry: Entry) -> str:
    """These clients part globs at each comma, so `*.{js,ts}` becomes two."""
    found: list[str] = []
    for glob in _expanded(globs):
        if "," in glob or len(found) == _MOST_GLOBS:
            message = f"{glob!r} has a comma, or is past {_MOST_GLOBS:,} globs"
            entry["errors"].append(("invalid-value", message, "write * or ? there"))
            break
        found.append(glob)
    return ",".join(dict.fromkeys(found))


def _expanded(globs: Sequence[str]) -> Iterator[str]:
    pending = list(reversed(globs))
    while pending:
        glob = pending.pop()
        if braces := _BRACES.search(glob):
            before, after = glob[: braces.start()], glob[braces.end() :]
            pending += (before + w + after for w in reversed(braces[1].split(",")))
        else:
            yield glob
