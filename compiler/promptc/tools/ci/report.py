"""The steps of one run, as one report for a terminal, a pull request or GitHub's log."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, SubElement

from promptc.base import markdown
from promptc.base.diagnostics import Diagnostic
from promptc.base.printing import format_github, format_json
from promptc.runtime.core.templating.fences import fence
from promptc.runtime.testing.golden import visible
from promptc.tools.test import junit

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
    is_wrong_call: bool = False

    @property
    def status(self) -> int:
        """The exit status of the command that it stands for."""
        return 2 if self.is_wrong_call else int(self.state in ("failed", "not run"))


def _verdict(steps: Sequence[Step]) -> str:
    return "failed" if any(step.status for step in steps) else "passed"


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


def as_json(steps: Sequence[Step]) -> str:
    rows = [
        {"step": s.name, "state": s.state, "summary": s.summary}
        | {"findings": json.loads(format_json(s.annotations))}
        for s in steps
    ]
    return json.dumps(rows, indent=2) + "\n"


def as_junit(steps: Sequence[Step]) -> bytes:
    suite = SubElement(root := Element("testsuites"), "testsuite", name="promptc ci")
    for step in steps:
        test = junit.add_test(suite, step.name, 0)
        if step.state != "passed":
            kind = "failure" if step.status else "skipped"
            junit.explain(test, kind, f"{step.summary}\n{step.details}")
    return junit.document(root)
