"""The answer to `promptc/preview`. It renders the prompt at a place, saved or not.

The request has `textDocument` and `position`, and may have:

- `case`: one of the answer's `cases`. The default is the first.
- `arguments`: a list of `{"name", "value"}` texts, which replace the case's own.
- `run`: true lets providers and filters run. Otherwise a placeholder stands for a provider.

The answer says what was rendered in `server`, `prompt`, `cases`, `case` and `arguments`.
It has `messages`, a list of `{"role", "text"}`, or else an `error`. `needsRun` says
whether `run` may show more.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from promptc.assist.documents import Document
from promptc.base.printing import format_text
from promptc.ir.server import Prompt
from promptc.tools.test.dry import needs_filters, outcomes, without_code
from promptc.tools.test.plan import plan
from promptc.workspace.pipeline import Analysis
from promptc.workspace.servers import CheckedServer

Json = dict[str, Any]


def _prompt_at(
    analysis: Analysis, path: str, offset: int
) -> tuple[CheckedServer, Prompt] | None:
    """In a file without prompts, it is the one that uses the nearest text."""
    index = Document.of(analysis, path).prompt_at(offset)
    uses = []
    for server in analysis.checked:
        for name in server.declared_in([str(Path(path))]) if index is not None else ():
            for prompt in server.family(name).versions:
                if (prompt.place.source.name, prompt.place.keys[1]) == (path, index):
                    return server, prompt
        uses += [
            (abs(at["start"] - offset), server, each["prompt"])
            for each in server.references()
            for at in (each["place"], each["declaration"])
            if each["prompt"]
            and at["path"] == path
            and each["place"] != each["declaration"]
        ]
    if index is not None or not uses:
        return None
    _, server, name = min(uses, key=lambda use: use[0])
    return server, server.family(name).shown


def preview(
    analysis: Analysis,
    path: str,
    offset: int,
    wanted: str | None,
    given: Mapping[str, str],
    *,
    may_run: bool,
) -> Json | None:
    found = _prompt_at(analysis, path, offset)
    errors = (d for d in analysis.diagnostics if d.severity == "error")
    error = min(errors, key=lambda d: d.place.source.name != path, default=None)
    is_usable = found and found[0].is_sound and found[1].name not in found[0].broken
    if error and not is_usable:
        return {"error": format_text(error)}
    if not found:
        return None
    server, prompt = found[0].whole([found[1].name]), found[1]
    cases = {
        planned.case.id.partition("::")[2]: planned.case
        for planned in plan(server)
        if planned.prompt is prompt
    }
    name = wanted if wanted and wanted in cases else next(iter(cases))
    case = replace(cases[name], arguments={**cases[name].arguments, **given})
    answer: Json = {
        "server": server.name,
        "prompt": prompt.pinned,
        "cases": list(cases),
        "case": name,
        "arguments": case.arguments,
    }
    if not may_run and needs_filters(found[0], prompt.name):
        return answer | {"needsRun": True, "error": "It applies a filter of your own."}
    (outcome,) = outcomes(server if may_run else without_code(server), [case])
    answer["needsRun"] = prompt.blocking and not may_run
    if isinstance(outcome, str):
        return answer | {"error": outcome}
    messages = [{"role": each.role, "text": each.text} for each in outcome.messages]
    return answer | {"messages": messages}
