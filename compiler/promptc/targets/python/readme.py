"""The README of a generated package: how to run it, and a catalogue of its prompts."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypedDict

from promptc.base import markdown
from promptc.ir.server import Argument, Family, Prompt, ServerHead
from promptc.runtime.testing.cases import as_typed
from promptc.targets.python.names import named_versions, parameter_name, variable_prefix
from promptc.targets.python.project import from_template
from promptc.targets.python.publishing import registry_name

_LONGEST_VALUE = 80


class Sample(TypedDict):
    function: str
    keywords: str


class ReadmeEntry(TypedDict):
    """One family's share, with its cells and its section as Markdown."""

    name: str
    # `None` if it has none, as against one that is blank.
    category: str | None
    summary: str
    section: str
    # A call of its current version.
    sample: Sample | None


def readme_entry(family: Family) -> ReadmeEntry:
    prompt = family.shown
    samples = (
        Sample(function=min(names.exports), keywords=_keywords(version))
        for version, names in named_versions(family)
        if version is family.default
    )
    return ReadmeEntry(
        name=family.name,
        category=markdown.text(prompt.category) if prompt.category else None,
        summary=markdown.text(prompt.description or prompt.title or ""),
        section="".join(f"{block}\n" for block in _section(family, prompt)),
        sample=next(samples, None),
    )


def render_readme(server: ServerHead, entries: Sequence[ReadmeEntry]) -> str:
    has_categories = any(entry["category"] is not None for entry in entries)
    options = []
    for value in server.context:
        if value.required and not value.per_request:
            options += ["--context", f"{value.name}=VALUE"]
    for name in server.roots:
        options += ["--root", f"{name}=DIR"]
    entry = {"command": server.name, "args": options}
    return from_template(
        "README.md",
        server,
        rows="\n".join(_rows(entries, has_categories)),
        sections="".join(entry["section"] for entry in entries),
        has_categories=has_categories,
        sample=next(filter(None, (entry["sample"] for entry in entries)), None),
        roots=server.roots,
        context_table=_value_table("Name", server.context),
        registry_name=registry_name(server),
        command=" ".join([server.name, *options]),
        client_entry=json.dumps({"mcpServers": {server.name: entry}}, indent=2),
        prefix=variable_prefix(server.name),
    )


def _section(family: Family, prompt: Prompt) -> Iterator[str]:
    yield f"### `{family.name}`\n"
    if prompt.title:
        yield f"**{markdown.text(prompt.title)}**\n"
    if prompt.description:
        yield f"{markdown.text(prompt.description)}\n"
    yield "".join(f"- {fact}\n" for fact in _facts(family, prompt))
    if prompt.arguments:
        yield _value_table("Argument", prompt.arguments)
    if prompt.output:
        yield _value_table("Answer's field", prompt.output.fields)
    if family.has_history:
        rows = (_version_row(family, each) for each in reversed(family.versions))
        yield _table(["Pin", "Labels", "Date", "Status", "Changes"], rows)


def _facts(family: Family, prompt: Prompt) -> Iterator[str]:
    if family.default:
        yield f"Version: {prompt.version}"
    else:
        yield f"No version is current. Pin one, as in `{prompt.pinned}`."
    if family.internal:
        yield "Internal: only the library offers it."
    settings = prompt.model.settings().items()
    for label, items in {
        "Model": [f"{markdown.text(key)} {_value(value)}" for key, value in settings],
        "Metadata": [_value(prompt.metadata)] if prompt.metadata else [],
        "Tags": [*map(markdown.text, prompt.tags)],
        "Variants": [f"`{v.name}` (weight {v.weight:g})" for v in prompt.variants],
    }.items():
        if items:
            yield f"{label}: {', '.join(items)}"


def _table(headings: Sequence[str], rows: Iterable[str]) -> str:
    lines = [f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *rows, ""]
    return "\n".join(lines)


def _value_table(heading: str, arguments: Sequence[Argument]) -> str:
    rows = map(_value_row, _with_fields(arguments))
    return _table([heading, "Takes", "Default", "Description"], rows)


def _value_row(argument: Argument) -> str:
    default = "required" if argument.required else "none"
    if argument.default is not None:
        default = _value(argument.default)
    about = f" {markdown.text(argument.description)}" if argument.description else ""
    if argument.example is not None and not argument.holds_images:
        about += f" (example: {_value(argument.example)})"
    if argument.per_request:
        about += " (a request may set it)"
    return (
        f"| `{argument.name}` | {markdown.text(argument.takes)} | {default} |{about} |"
    )


def _version_row(family: Family, version: Prompt) -> str:
    status = "current" if version is family.default else ""
    if reason := version.deprecated:
        status = "deprecated" + ("" if reason is True else f": {markdown.text(reason)}")
    labels = ", ".join(map(markdown.code, version.labels))
    date, changes = (
        markdown.text(t or "") for t in (version.created_at, version.changelog)
    )
    return f"| `{version.pinned}` | {labels} | {date} | {status} | {changes} |"


def _rows(entries: Sequence[ReadmeEntry], has_categories: bool) -> Iterator[str]:
    seen = {"prompts": 1}
    for entry in entries:
        # GitHub's link to the heading. A repeated one gets a number.
        anchor = entry["name"].lower().replace(".", "")
        count = seen.get(anchor, 0)
        seen[anchor] = count + 1
        link = f"[`{entry['name']}`](#{anchor}{f'-{count}' if count else ''})"
        category = f" {entry['category'] or ''} |" if has_categories else ""
        yield f"| {link} |{category} {entry['summary']} |"


def _value(value: object) -> str:
    typed = as_typed(value)
    cut = "..." if len(typed) > _LONGEST_VALUE else ""
    return markdown.code(typed[:_LONGEST_VALUE] + cut)


def _with_fields(arguments: Sequence[Argument], owner: str = "") -> Iterator[Argument]:
    """Each argument, followed by its fields under names such as `files[].path`."""
    for argument in arguments:
        name = owner + argument.name
        yield replace(argument, name=name) if owner else argument
        while argument.items:
            argument, name = argument.items, f"{name}[]"
        yield from _with_fields(argument.fields, f"{name}.")


def _keywords(prompt: Prompt) -> str:
    return ", ".join(
        f"{parameter_name(argument.name)}=..."
        for argument in prompt.arguments
        if argument.required
    )
