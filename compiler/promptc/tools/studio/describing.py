"""All that a prompt's page shows of it, but for its result."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

from promptc.assist.declarations import Entry
from promptc.assist.documents import Document
from promptc.base.diagnostics import Diagnostic, Place
from promptc.base.failure import Failure
from promptc.ir.server import Family, Prompt
from promptc.runtime.core.options import variable_name
from promptc.runtime.testing.cases import as_typed
from promptc.tools.studio.forms import control, form_values
from promptc.tools.studio.project import (
    Json,
    Project,
    Version,
    is_usable,
    version_of,
)
from promptc.workspace.pipeline import Analysis
from promptc.workspace.servers import CheckedServer

_TABS = 3
_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".wav", ".mp3", ".ogg", ".pdf")


def describe(project: Project, request: Version) -> Json:
    analysis = project.analysis(request.drafts)
    try:
        server = project.server(request, request.drafts)
        prompt = version_of(server, request.name, request.version)
    except Failure as failure:
        errors = (each for each in analysis.diagnostics if each.severity == "error")
        return {"lost": str(failure), "diagnostics": project.diagnostics(errors)}
    family = server.family(request.name)
    own = dict.fromkeys([prompt.place.source.name, *server.files_of(request.name)])
    files = [f for f in own if project.is_content(f) and not f.endswith(_MEDIA)]
    context = server.head.context if prompt.context else ()
    given = project.options_for(server.head).context
    preset = {variable_name(name): value for name, value in given.items()}

    def arguments(values: Mapping[str, object]) -> Json:
        found = form_values(prompt.arguments, values)
        for name in found.keys() & {a.name for a in prompt.arguments if a.holds_images}:
            found[name] = project.uploads.shortened(found[name])
        return found

    text = _text_place(prompt, analysis, is_usable(server, request.name))
    weights = sum(variant.weight for variant in prompt.variants) or 1
    return {
        **{key: getattr(prompt, key) for key in ("version", "title", "description")},
        **{key: getattr(prompt, key) for key in ("category", "tags")},
        "marks": [m for m in ("deprecated", "internal") if getattr(prompt, m)],
        "metadata": {key: as_typed(value) for key, value in prompt.metadata.items()},
        "versions": [_version(family, each) for each in reversed(family.versions)],
        "variants": [
            project.where(variant.place)
            | {"name": variant.name, "share": f"{variant.weight / weights:.0%}"}
            for variant in prompt.variants
        ],
        "rules": list(_rules(project, prompt)),
        "arguments": [control(argument) for argument in prompt.arguments],
        "context": [control(value) for value in context],
        "start": {
            "arguments": arguments({a.name: a.example for a in prompt.arguments}),
            "context": form_values(
                context,
                {v.name: preset.get(variable_name(v.name), v.example) for v in context},
            ),
            "resources": {},
        },
        "cases": [
            project.where(case.place)
            | {"name": case.name, "variant": case.variant, "error": case.error}
            | {"resources": {unquote(uri): t for uri, t in case.resources.items()}}
            | {"arguments": arguments(case.arguments)}
            | {"context": form_values(context, case.context)}
            for case in prompt.cases
        ],
        "place": project.where(prompt.place if text.keys else text) | {"column": None},
        "text_place": project.where(text),
        "libraries": list(_libraries(project, server, prompt, list(own))),
        "read": [*map(project.shown, [*own, *server.shared_files])],
        "files": [*map(project.shown, files[:_TABS])],
        "other_files": [*map(project.shown, files[_TABS:] + server.shared_files)],
        "diagnostics": project.diagnostics(_about(analysis, server, family)),
    }


def _text_place(prompt: Prompt, analysis: Analysis, is_sound: bool) -> Place:
    """A text that has a file of its own has no keys."""
    entry = Entry(Document.of(analysis, prompt.place.source.name), prompt.place.keys)
    last = entry.last_text(analysis) if is_sound else None
    return last[0].place(last[1]) if last else prompt.place


def _libraries(
    project: Project, server: CheckedServer, prompt: Prompt, files: list[str]
) -> Iterator[Json]:
    """Those that it comes from, or takes a file from."""
    for home in server.files.homes[1:]:
        if any(Path(file).is_relative_to(home.folder) for file in files):
            is_home = Path(prompt.place.source.name).is_relative_to(home.folder)
            folder = project.shown(home.folder)
            yield {"name": home.title, "folder": folder, "is_home": is_home}


def _version(family: Family, prompt: Prompt) -> Json:
    marks = ["current"] * (prompt is family.default) + [*prompt.labels]
    return {
        "version": prompt.version,
        "marks": marks + ["deprecated"] * bool(prompt.deprecated),
        "deprecation": prompt.deprecated is not True and prompt.deprecated,
        "created_at": prompt.created_at,
        "changelog": prompt.changelog,
    }


def _rules(project: Project, prompt: Prompt) -> Iterator[Json]:
    for condition in prompt.conditions:
        changes = {
            "another text": condition.body.digest != prompt.body.digest,
            "other model settings": condition.model != prompt.model,
            "other tools": condition.tools != prompt.tools,
        }
        then = " and ".join(words for words, differs in changes.items() if differs)
        when = condition.when
        yield project.where(when.place) | {"when": when.source, "then": then}
    for modifier in prompt.modifiers:
        yield project.where(modifier.place) | {
            "when": modifier.when and modifier.when.source,
            "then": f"{modifier.action}: {modifier.content.source[:200]}",
        }


def _about(
    analysis: Analysis, server: CheckedServer, family: Family
) -> list[Diagnostic]:
    """Those in its entries and its other files, and the errors that keep it from running."""
    if not analysis.diagnostics:
        return []
    stretches = [_lines(prompt.place) for prompt in family.versions]
    specs = {path for path, _, _ in stretches}
    read = {Path(file).as_posix() for file in server.files_of(family.name)}
    stretches += [(path, 0, math.inf) for path in read - specs]
    own = [
        each
        for each in analysis.diagnostics
        for path, first, end in stretches
        if each.place.source.name == path and first <= each.place.span.line < end
    ]
    if is_usable(server, family.name) or any(d.severity == "error" for d in own):
        return own
    return own + [each for each in analysis.diagnostics if each.severity == "error"]


def _lines(entry: Place) -> tuple[str, int, float]:
    """Its file, its first line and that of the next entry."""
    index, first = int(entry.keys[1]), entry.span.line
    # A place that the file lacks falls back on the start of the list.
    following = Place(entry.source, ("prompts", index + 1)).span.line
    return entry.source.name, first, following if following > first else math.inf
