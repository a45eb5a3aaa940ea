"""The prompts of some servers, as data and as text."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

from promptc.base.terminal import Painter
from promptc.check.tools import as_json
from promptc.ir.server import Argument, Family, Prompt, ServerHead
from promptc.runtime.testing.golden import visible
from promptc.workspace.openapi import values_schema
from promptc.workspace.servers import CheckedServer


class Listed(TypedDict):
    data: dict[str, Any]
    lines: list[str]


def select(
    server: CheckedServer, category: str | None, tags: Sequence[str], paint: Painter
) -> list[Listed]:
    """The prompts in the category that have all the tags, in any letter case."""

    def listed(family: Family) -> Listed:
        data = json.loads(json.dumps(_as_data(server.head, family), default=str))
        return Listed(data=data, lines=list(_family_lines(family, paint)))

    wanted = {tag.casefold() for tag in tags}
    what = "listing in colour" if paint.colour else "listing"
    return [
        each
        for each in server.derive(what, listed).values()
        if wanted <= {tag.casefold() for tag in each["data"]["tags"]}
        if not category
        or category.casefold() == (each["data"]["category"] or "").casefold()
    ]


def _as_data(server: ServerHead, family: Family) -> dict[str, object]:
    prompt = family.shown
    return {
        "server": server.name,
        "name": family.name,
        "aliases": family.aliases,
        "version": family.default and family.default.version,
        "title": prompt.title,
        "description": prompt.description,
        "category": prompt.category,
        "tags": prompt.tags,
        "arguments": [_argument_data(argument) for argument in prompt.arguments],
        "input_schema": values_schema(prompt.arguments),
        "output_schema": prompt.output and values_schema(prompt.output.fields),
        "kind": family.kind,
        "paths": prompt.skill.paths,
        "internal": prompt.internal,
        "whitespace": prompt.whitespace,
        "like_jinja": prompt.like_jinja,
        "metadata": prompt.metadata,
        "model": prompt.model.settings(),
        "tools": [as_json(tool) for tool in prompt.tools],
        "output": prompt.output and [_argument_data(f) for f in prompt.output.fields],
        "files": [file.path for file in prompt.skill.files],
        "front_matter": prompt.skill.front_matter,
        "written_for": prompt.skill.written_for,
        "versions": [
            {
                "version": version.version,
                "labels": version.labels,
                "deprecated": version.deprecated,
                "created_at": version.created_at,
                "changelog": version.changelog,
                "variants": {v.name: v.weight for v in version.variants},
                "eval_cases": len(version.evals),
                "file": version.place.source.name,
            }
            for version in reversed(family.versions)
        ],
    }


def _argument_data(argument: Argument) -> dict[str, object]:
    return {
        "name": argument.name,
        "aliases": argument.aliases,
        "type": argument.type,
        "required": argument.required,
        "default": argument.default,
        "choices": argument.choices,
        "description": argument.description,
    }


def as_lines(
    server: ServerHead, prompts: Sequence[Listed], paint: Painter
) -> Iterator[str]:
    yield paint(f"{server.name} {visible(server.version)}", "bold")
    categories: dict[str, list[str]] = {}
    for each in prompts:
        categories.setdefault(each["data"]["category"] or "", []).extend(each["lines"])
    for category, lines in sorted(categories.items()):
        yield ""
        if category:
            yield paint(f"{_one_line(category)}:", "bold")
        yield from lines


def _family_lines(family: Family, paint: Painter) -> Iterator[str]:
    prompt = family.shown
    version = prompt.version if family.default else "(no current version)"
    tags = [paint(f"#{_one_line(tag)}", "dim") for tag in prompt.tags]
    call = f"{paint(family.name, 'cyan')}({_names(prompt.arguments)})"
    if prompt.output:
        call += f" -> {{{_names(prompt.output.fields)}}}"
    model = prompt.model.name and f"for {_one_line(prompt.model.name)}"
    kind = f"({family.kind})" * (family.kind != "prompt")
    notes = filter(None, (model, kind, "(internal)" * prompt.internal))
    yield " ".join([f"  {call}", version, *notes, *tags])
    if about := prompt.description or prompt.title:
        yield f"    {_one_line(about)}"
    if tools := dict.fromkeys(tool.name for tool in prompt.all_tools):
        yield paint(f"    tools: {', '.join(tools)}", "dim")
    if family.has_history:
        for each in reversed(family.versions):
            yield paint(f"    {_history_line(each, each is family.default)}", "dim")


def _names(values: Sequence[Argument]) -> str:
    return ", ".join(a.name if a.required else f"[{a.name}]" for a in values)


def _history_line(prompt: Prompt, is_current: bool) -> str:
    badges = ["current"] * is_current + [f"@{label}" for label in prompt.labels]
    if prompt.deprecated:
        reason = "" if prompt.deprecated is True else f": {prompt.deprecated}"
        badges.append(f"deprecated{reason}")
    status = f"({', '.join(badges)})" if badges else None
    parts = (f"@{prompt.version}", prompt.created_at, status, prompt.changelog)
    return _one_line(" ".join(filter(None, parts)))


def _one_line(text: str) -> str:
    return visible(" ".join(text.split()))
