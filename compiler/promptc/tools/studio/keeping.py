"""Keep: the form as a test case."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from promptc.assist import documents
from promptc.assist.declarations import Entry, add_case
from promptc.assist.edits import rewritten
from promptc.base.failure import Failure
from promptc.base.files import DISK
from promptc.base.reads import digest_of
from promptc.ir.server import Argument
from promptc.runtime.core.arguments import Invalid
from promptc.runtime.core.content import PDF
from promptc.runtime.core.guards import DEFAULT_GUARDS
from promptc.runtime.core.images import Document, Image, image_type, is_url
from promptc.runtime.testing.golden import SIGNATURE, read_golden
from promptc.spec.conversion import nulls
from promptc.spec.parsing import decode
from promptc.tools.studio.editing import check_replaceable
from promptc.tools.studio.forms import as_sent, typed
from promptc.tools.studio.project import Json, Project
from promptc.tools.studio.reviewing import verdicts_of
from promptc.tools.studio.trying import Form, Rendered, render
from promptc.tools.test.names import server_folder
from promptc.tools.test.plan import plan


class Keep(Form):
    digest: str
    case: str = Field(min_length=1)
    contains: list[str] = Field(default=[])
    expect: dict[Literal["contains", "rubric"], list[str]] = Field(default={})


def keep(project: Project, request: Keep) -> Json:
    """Adds the case and its golden file, once it is known to give what was shown."""
    own = project.server(request)
    project.refuse_drafts(request.drafts, own.files_of(request.name) + own.shared_files)
    done = render(project, request)
    done.check_seen(request.digest)
    spec = project.editable(project.shown(done.prompt.place.source.name))
    old = DISK.read(spec)
    if decode(old) != done.prompt.place.source.text:
        raise Failure(f"{spec.name} has just changed on disk. Try again.")
    files: dict[str, bytes | None] = {}
    document = documents.Document(spec.as_posix(), decode(old), is_spec=True)
    for case in _cases(project, request, done, spec, files):
        document = add_case(Entry(document, done.prompt.place.keys), case)
    files[str(spec)] = rewritten(old, document.text)
    after = project.rehearse(files).checked
    checked = next(each for each in after if each.head.name == request.server)
    server = checked.whole([request.name])
    earlier, cases = plan(done.server), plan(server)
    key = done.prompt.pinned, request.case
    (verdict,) = verdicts_of(
        server, [p for p in cases if (p.case.prompt, p.case.name) == key]
    )
    if verdict.status != "passed" and not verdict.change:
        raise Failure(f"Not saved: {verdict.notes[0]}")
    golden = verdict.planned.case.golden_text(done.outcome)
    if golden != (verdict.change[1] if verdict.change else read_golden(verdict.file)):
        raise Failure("Not saved: as a test case, these values give another result.")
    files[str(verdict.file)] = golden.encode()
    # A prompt's first case takes the place of its automatic one.
    for lost in {p.case.golden for p in earlier} - {p.case.golden for p in cases}:
        file = server_folder(server) / lost
        if project.is_content(file) and (read_golden(file) or "").startswith(SIGNATURE):
            if isinstance(done.outcome, str):
                raise Failure("Not saved: first save a case that the prompt accepts.")
            files[str(file)] = None
    check_replaceable(spec, digest_of(old))
    message = f"Saved the case in {project.shown(spec)}, with its golden file"
    return {"message": message, "undo": project.change(files, "saved")}


def _cases(
    project: Project,
    request: Keep,
    done: Rendered,
    spec: Path,
    files: dict[str, bytes | None],
) -> list[Json]:
    """Their keys. Each image goes into `files`, as a spec names one by its path."""

    def stored(url: str) -> str:
        if is_url(url):
            return url
        kind = Document if url.startswith(f"data:{PDF}") else Image
        try:
            data = kind().accept(url, DEFAULT_GUARDS)
        except Invalid:
            raise Failure(
                "Not saved: a case can only hold a real image or PDF."
            ) from None
        assert isinstance(data, bytes)
        suffix = (image_type(data) or PDF).partition("/")[2]
        path = done.server.folder / "assets" / f"case-{digest_of(data)[:12]}.{suffix}"
        if not project.is_content(path):
            raise Failure(f"Not saved: {path.parent} leads out of the project.")
        files[str(path)] = data
        return Path(os.path.relpath(path, spec.parent)).as_posix()

    def written(argument: Argument, value: object) -> object:
        natural = typed(argument, value, stored if argument.holds_images else str)
        # A case's text is read as a client's is, so JSON's own strings keep their quotes.
        is_quoted = argument.type == "json" and isinstance(natural, str)
        return as_sent(argument, value) if is_quoted or [*nulls(natural)] else natural

    def table(declared: Sequence[Argument], given: Json) -> Json:
        return {a.name: written(a, given[a.name]) for a in declared if a.name in given}

    case = {
        "name": request.case,
        "arguments": table(done.prompt.arguments, done.arguments),
        "context": table(done.server.context, done.context),
        "variant": done.variant,
        "resources": done.live,
        "contains": request.contains,
        "expect": {key: texts for key, texts in request.expect.items() if texts},
        "error": isinstance(done.outcome, str) and done.outcome.split("\n")[0],
    }
    cases: list[Json] = [case]
    # A refusal has no text, so the automatic case that it ends is written out.
    if case["error"] and not (done.prompt.cases or done.prompt.variants):
        automatic = next(p.case for p in plan(done.server) if p.prompt is done.prompt)
        if (server_folder(done.server) / automatic.golden).exists():
            arguments = table(done.prompt.arguments, dict(automatic.arguments))
            context = table(done.server.context, dict(automatic.context))
            kept = {"name": automatic.name, "arguments": arguments, "context": context}
            cases.insert(0, kept)
    return [{key: value for key, value in each.items() if value} for each in cases]
