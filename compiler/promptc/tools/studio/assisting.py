"""Writing without the syntax: what `assist/` offers, for the browser.

What changes one text comes back as that text, unsaved. What also moves golden files is
written at once, and can be undone.
"""

import os
from dataclasses import replace
from functools import cache
from typing import Any

from promptc.assist import declarations
from promptc.assist.actions import quick_fixes
from promptc.assist.completion import completions
from promptc.assist.documents import Document
from promptc.assist.edits import edited_files
from promptc.assist.rename import target_named
from promptc.base.diagnostics import Diagnostic
from promptc.base.failure import Failure
from promptc.base.files import Memory
from promptc.spec.parsing import decode
from promptc.tools.rename.plan import plan_rename
from promptc.tools.studio.project import (
    Drafted,
    Json,
    Project,
    Request,
    Version,
    version_of,
)
from promptc.tools.test.names import SUFFIX, prompt_folder, server_folder
from promptc.workspace.pipeline import Analysis


class Check(Request):
    path: str
    drafts: dict[str, str]


class Complete(Check):
    # The text before the caret. Browsers count characters in another way.
    before: str


class Fix(Check):
    line: int
    message: str
    title: str


class Declared(Version):
    argument: str


class Declare(Declared):
    # As typed. `None` removes the argument.
    settings: dict[str, Any] | None
    is_new: bool = False
    is_used: bool = False


class Vary(Version):
    variant: str


class Rename(Drafted):
    argument: str | None = None
    new: str
    alias: bool = False


def check(project: Project, request: Check) -> Json:
    """The findings in this file, and the errors that unsaved text causes in others."""
    project.editable(request.path)
    saved = {(d.place.source.name, d.message) for d in project.analysis().diagnostics}
    analysis = project.analysis(request.drafts)
    own, elsewhere = [], []
    for each in analysis.diagnostics:
        if project.shown(each.place.source.name) == request.path:
            own.append(each)
        elif (each.place.source.name, each.message) not in saved:
            elsewhere.append(each)

    def titles(found: Diagnostic) -> list[str]:
        return [fix.title for fix in quick_fixes(analysis, found)]

    return {
        "found": project.diagnostics(own, titles),
        "elsewhere": project.diagnostics(elsewhere),
        "errors": sum(each.severity == "error" for each in analysis.diagnostics),
    }


def fix(project: Project, request: Fix) -> Json:
    analysis = project.analysis(request.drafts)
    for found in analysis.diagnostics:
        at = project.where(found.place)
        wanted = request.path, request.line, request.message
        if (at["path"], at["line"], found.message) == wanted:
            for each in quick_fixes(analysis, found):
                if each.title == request.title:
                    files = edited_files(each.edits, analysis.files)
                    texts = {project.shown(p): decode(d) for p, d in files.items()}
                    for name in texts:
                        project.editable(name)
                    return {"texts": texts}
    raise Failure("The text has changed since this was offered.")


def complete(project: Project, request: Complete) -> Json:
    path, analysis = project.editable(request.path), project.analysis(request.drafts)
    document, offset = Document.of(analysis, path.as_posix()), len(request.before)

    @cache
    def checked(text: str) -> Analysis:
        return project.workspace.analyse(Memory({str(path): text}, over=analysis.files))

    found = [
        {"text": each.text, "detail": each.detail, "typed": typed}
        for each in completions(document, offset, checked)
        if each.text.lower().startswith((typed := request.before[each.start :]).lower())
    ]
    return {"offers": found}


def _entry(project: Project, request: Version) -> declarations.Entry:
    server = project.server(request, request.drafts)
    place = version_of(server, request.name, request.version).place
    project.editable(project.shown(place.source.name))
    document = Document.of(project.analysis(request.drafts), place.source.name)
    return declarations.Entry(document, place.keys)


def declared(project: Project, request: Declared) -> Json:
    return {
        "settings": declarations.settings_of(_entry(project, request), request.argument)
    }


def declare(project: Project, request: Declare) -> Json:
    """Its uses are the writer's to mend."""
    entry, name = _entry(project, request), request.argument
    if request.settings is None:
        new = declarations.remove_argument(entry, name)
    elif request.is_new:
        new = declarations.add_argument(entry, name, request.settings)
    else:
        new = declarations.change_argument(entry, name, request.settings)
    changed = [new]
    if request.is_new and request.is_used:
        analysis = project.analysis(request.drafts)
        changed += [
            declarations.use_argument(entry._replace(document=new), name, analysis)
        ]
    return _unsaved(project, request, "arguments", *changed)


def vary(project: Project, request: Vary) -> Json:
    project.sound(request, request.drafts)
    entry, analysis = _entry(project, request), project.analysis(request.drafts)
    new, keys = declarations.add_variant(entry, request.variant, analysis)
    place = project.where(new.place(keys))
    return _unsaved(project, request, "variants", new) | {"place": place}


def _unsaved(project: Project, request: Drafted, key: str, *changed: Document) -> Json:
    """Their texts, unless what they declare under the prompt's key is itself wrong."""
    texts = {project.shown(new.path): new.text for new in changed}
    for name in texts:
        project.editable(name)
    known = {each.message for each in project.analysis(request.drafts).diagnostics}
    for each in project.analysis(request.drafts | texts).diagnostics:
        is_own = each.severity == "error" and each.place.keys[2:3] == (key,)
        if is_own and each.message not in known:
            raise Failure(f"{each.message}; {each.hint}")
    return {"texts": texts}


def rename(project: Project, request: Rename) -> Json:
    project.refuse_drafts(request.drafts)
    analysis, server = project.analysis(), project.server(request)
    old = ":".join(filter(None, [request.name, request.argument]))
    target = target_named(replace(analysis, checked=(server,)), old)
    change, notes = plan_rename(analysis, target, request.new, alias=request.alias)
    files = change.contents(analysis.files)
    return {"undo": project.change(files, "renamed", analysis.files), "notes": notes}


def delete(project: Project, request: Drafted) -> Json:
    """With its golden files. Recorded answers were paid for, so they stay."""
    project.refuse_drafts(request.drafts)
    analysis, server = project.analysis(), project.server(request)
    files = declarations.without_prompt(analysis, server, request.name)
    project.rehearse(files)
    for prompt in server.family(request.name).versions:
        folder = server_folder(server.head) / prompt_folder(prompt)
        files |= dict.fromkeys(map(os.fspath, folder.glob(f"*{SUFFIX}")))
    return {"undo": project.change(files, "deleted", analysis.files)}
