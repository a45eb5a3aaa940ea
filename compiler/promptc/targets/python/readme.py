"""The README of a generated package: how to run it, and a catalogue of its prompts."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from jinja2 import Template

from promptc.ir.server import Argument, Family, Prompt, Server
from promptc.runtime.core.options import variable_name
from promptc.runtime.testing.cases import as_typed
from promptc.targets.python import markdown
from promptc.targets.python.project import templates

_LONGEST_VALUE = 80


def render_readme(server: Server) -> str:
    shown = [shown_version(family) for family in server.families]
    roots = server.roots
    options = [
        *(
            part
            for value in server.context
            if value.required and not value.per_request
            for part in ("--context", f"{value.name}=VALUE")
        ),
        *(part for name in roots for part in ("--root", f"{name}=DIR")),
    ]
    entry = {"command": server.name, "args": options}
    return _template().render(
        server=server,
        entries=list(zip(server.families, shown, _anchors(server.families))),
        has_categories=any(prompt.category for prompt in shown),
        sample=next((f.default for f in server.families if f.default), None),
        roots=roots,
        command=" ".join([server.name, *options]),
        client_entry=json.dumps({"mcpServers": {server.name: entry}}, indent=2),
        prefix=variable_name(server.package),
    )


def shown_version(family: Family) -> Prompt:
    """The version that describes a prompt in a catalogue."""
    return family.default or family.versions[-1]


def has_history(family: Family) -> bool:
    first, *later = family.versions
    about = (first.changelog, first.created_at, first.labels, first.deprecated)
    return bool(later) or any(about)


@cache
def _template() -> Template:
    environment = templates()
    environment.filters.update(
        text=markdown.text,
        code=markdown.code,
        value=_value,
        with_fields=_with_fields,
        keywords=_keywords,
        has_history=has_history,
    )
    return environment.get_template("README.md.jinja")


def _anchors(families: Sequence[Family]) -> Iterator[str]:
    """GitHub's link to each heading. A repeated one gets a number."""
    seen = Counter(["prompts"])
    for family in families:
        anchor = family.name.lower().replace(".", "")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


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
        f"{argument.identifier}=..."
        for argument in prompt.arguments
        if argument.required
    )
