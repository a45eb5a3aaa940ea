"""The steps of one run, as one report for a terminal, a pull request or GitHub's log."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from promptc.base import markdown
from promptc.base.diagnostics import Diagnostic
from promptc.base.printing import format_github
from promptc.runtime.core.templating.fences import fence
from promptc.runtime.testing.golden import visible

# A step that applies but could not be run fails the whole.
State = Literal["passed", "failed", "not run", "does not apply"]


@dataclass(frozen=True)
class Step:
    name: str
    state: State
    summary: str
    details: str = ""
    # Better than the details in a code block, where there is some.
    markdown: str = ""
    annotations: Sequence[Diagnostic] = ()


def has_failed(steps: Sequence[Step]) -> bool:
    return any(step.state in ("failed", "not run") for step in steps)


def _verdict(steps: Sequence[Step]) -> str:
    return "failed" if has_failed(steps) else "passed"


def as_text(steps: Sequence[Step]) -> str:
    blocks = [f"== {s.name}\n{s.details.rstrip()}\n\n" for s in steps if s.details]
    width = max(len(step.name) for step in steps)
    rows = [f"{s.name:<{width}}  {s.state}: {visible(s.summary)}\n" for s in steps]
    return "".join([*blocks, *rows, f"promptc ci {_verdict(steps)}\n"])


def as_markdown(steps: Sequence[Step]) -> str:
    lines = [
        f"# Prompts: {_verdict(steps)}",
        "",
        "| Step | Result | |",
        "|---|---|---|",
    ]
    lines += [f"| `{s.name}` | {s.state} | {markdown.text(s.summary)} |" for s in steps]
    for step in (step for step in steps if step.details):
        block = f"## {step.name}\n\n{fence(step.details.rstrip(), 'text')}"
        lines += ["", step.markdown.rstrip() or block]
    return "\n".join([*lines, ""])


def as_github(steps: Sequence[Step]) -> str:
    """The runner acts on no line of the text, which holds what specs say."""
    token = secrets.token_hex(16)
    annotations = (format_github(each) for step in steps for each in step.annotations)
    return "".join(
        [*annotations, f"::stop-commands::{token}\n{as_text(steps)}::{token}::\n"]
    )
