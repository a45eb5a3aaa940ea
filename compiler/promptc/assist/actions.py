"""The quick fixes for a diagnostic: its own, and those that only an author can choose."""

import re
from collections.abc import Iterator

from promptc.assist.documents import Document
from promptc.assist.structure import insertion
from promptc.base.diagnostics import Diagnostic, Fix
from promptc.ir.server import Prompt
from promptc.spec.models import NAME_PATTERN
from promptc.workspace.pipeline import Analysis

_UNKNOWN = re.compile(r"(?:unknown name|there is no argument) '(.*)'")


def quick_fixes(analysis: Analysis, diagnostic: Diagnostic) -> Iterator[Fix]:
    yield from diagnostic.fixes
    if diagnostic.message.startswith("the prompt's own text is never served"):
        document = Document.of(analysis, diagnostic.place.source.name)
        if edit := insertion(document, diagnostic.place.keys[:-1], {"name": "control"}):
            yield Fix("Add the variant 'control'", (edit,))
    unknown = _UNKNOWN.fullmatch(diagnostic.message)
    if not unknown or not re.match(NAME_PATTERN, name := unknown[1]):
        return
    for prompt, is_shared in _prompts_with(analysis, diagnostic, name):
        if any(argument.name == name for argument in prompt.arguments):
            continue
        document = Document.of(analysis, prompt.place.source.name)
        # Some clients fill arguments by position, so the required ones come first.
        required = [i for i, each in enumerate(prompt.arguments, 1) if each.required]
        keys = (*prompt.place.keys, "arguments", max(required, default=0))
        for value in (name,) * is_shared + ({"name": name},):
            if edit := insertion(document, keys, value):
                what = "Use the shared" if value == name else "Declare the"
                where = f" in {prompt.pinned}" * (not _is_in(diagnostic, prompt))
                yield Fix(f"{what} argument '{name}'{where}", (edit,))
                break


def _is_in(diagnostic: Diagnostic, prompt: Prompt) -> bool:
    place = diagnostic.place
    own = prompt.place.source.name, prompt.place.keys
    return (place.source.name, place.keys[:2]) == own


def _prompts_with(
    analysis: Analysis, diagnostic: Diagnostic, name: str
) -> Iterator[tuple[Prompt, bool]]:
    """Those that have the text or include it, and whether their server shares the name."""
    place = diagnostic.place
    for server in analysis.checked:
        shared = server.references([])
        is_shared = any((r["kind"], r["name"]) == ("argument", name) for r in shared)
        for broken in sorted(server.broken):
            is_included = any(
                (r["declaration"]["path"], tuple(r["declaration"]["keys"]))
                == (place.source.name, place.keys)
                for r in server.references([broken])[len(shared) :]
            )
            for prompt in server.family(broken).versions:
                if is_included or _is_in(diagnostic, prompt):
                    yield prompt, is_shared
