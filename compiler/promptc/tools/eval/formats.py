"""An evaluation for a terminal, a program, a pull request, CI and a browser."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from promptc.base import markdown
from promptc.base.pages import html_page, text_table
from promptc.base.printing import counted
from promptc.runtime.core.reasoning import answer_text
from promptc.runtime.core.templating.fences import fence
from promptc.runtime.testing.golden import visible
from promptc.tools.eval.replies import total_cost
from promptc.tools.eval.results import (
    STATUSES,
    UNSCORED,
    Attempt,
    CaseResult,
    Evaluation,
    PromptResult,
)
from promptc.tools.test import junit

# Text and Markdown show this much of a prompt's failures. The others show all.
_MAX_CASES, _MAX_NAMES, _MAX_LINES, _MAX_WIDTH = 10, 30, 4, 200
# In Markdown. A comment on GitHub holds 65,536 characters.
_MAX_ANSWER_CHARACTERS = 30_000


def as_json(evaluation: Evaluation, findings: Sequence[str]) -> str:
    def members(value: Any) -> dict[str, object]:
        return {field.name: getattr(value, field.name) for field in fields(value)}

    data = {"findings": findings, **members(evaluation)}
    return json.dumps(data, default=members, ensure_ascii=False) + "\n"


def as_text(evaluation: Evaluation, findings: Sequence[str]) -> str:
    lines = []
    for prompt in evaluation.prompts:
        body = [*text_table(_rows(prompt)), *_comparisons(prompt)]
        if failures := list(_failures(prompt)):
            body += ["", *failures]
        lines += [_title(prompt), *(f"  {line}".rstrip() for line in body), ""]
    lines += [*(f"FAILED {finding}" for finding in findings), _cost(evaluation)]
    return "".join(f"{visible(line)}\n" for line in lines)


def as_markdown(evaluation: Evaluation, findings: Sequence[str]) -> str:
    """All that a model wrote stands in a code block, so it links and notifies nobody."""
    lines = [f"## Prompt evals: {'failed' if findings else 'passed'}", ""]
    lines += [f"- {markdown.text(line)}" for line in (*findings, _cost(evaluation))]
    remaining = _MAX_ANSWER_CHARACTERS
    for prompt in evaluation.prompts:
        headings, *rows = [list(map(markdown.text, row)) for row in _rows(prompt)]
        rule = ["---", *["--:"] * len(headings[1:])]
        lines += ["", f"### {markdown.text(_title(prompt))}", ""]
        lines += [f"| {' | '.join(row)} |" for row in (headings, rule, *rows)]
        lines += [""] * bool(prompt.comparisons)
        lines += [
            f"{'  ' * line.startswith(' ')}- {markdown.text(line)}"
            for line in _comparisons(prompt)
        ]
        block = "\n".join(map(visible, _failures(prompt)))
        if block and (remaining := remaining - len(block)) > 0:
            lines += ["", "<details><summary>Answers that did not pass</summary>", ""]
            lines += [fence(block, "text"), "", "</details>"]
    return "\n".join(lines) + "\n"


def as_html(evaluation: Evaluation, findings: Sequence[str]) -> str:
    return html_page(
        "eval",
        evaluation=evaluation,
        findings=findings,
        title=_title,
        rows=_rows,
        ranked=ranked,
        cost=_cost(evaluation),
        visible=lambda text: "\n".join(map(visible, text.split("\n"))),
    )


def as_junit(evaluation: Evaluation, findings: Sequence[str]) -> bytes:
    """A suite for each arm of today's specs, and one for what fails the run."""
    root = Element("testsuites", name="promptc")
    for prompt in evaluation.prompts:
        for index, arm in enumerate(prompt.arms):
            if arm.is_old:
                continue
            name = visible(f"{prompt.server}/{prompt.prompt} {arm.label}")
            suite = SubElement(root, "testsuite", name=name)
            for case in (case for case in prompt.cases if case.attempts[index]):
                attempts = case.attempts[index]
                seconds = sum(reply.seconds for a in attempts for reply in a.replies)
                test = junit.add_test(suite, case.name, seconds)
                test.set("file", visible(case.path))
                if worst := _worst(attempts):
                    kind = "error" if worst.status in UNSCORED else "failure"
                    text = [reply.text for reply in worst.replies]
                    junit.explain(test, kind, "\n".join([*worst.notes, *text]))
    if findings:
        suite = SubElement(root, "testsuite", name="findings")
        for finding in findings:
            junit.explain(junit.add_test(suite, finding, 0), "failure", finding)
    return junit.document(root)


def _title(prompt: PromptResult) -> str:
    title = f"{prompt.server}/{prompt.prompt}: {counted(len(prompt.cases), 'case')}"
    if not prompt.judge:
        return title
    attempts = (a for case in prompt.cases for arm in case.attempts for a in arm)
    replies = {id(reply): reply for a in attempts for reply in a.verdicts}.values()
    tokens = sum(reply.input_tokens + reply.output_tokens for reply in replies)
    price = "" if (cost := total_cost(replies)) is None else f" for {_dollars(cost)}"
    return f"{title}, judged by {prompt.judge} with {counted(tokens, 'token')}{price}"


def _dollars(cost: float | None) -> str:
    if cost is None:
        return "-"
    return "<$0.0001" if 0 < cost < 0.0001 else f"${cost:,.{4 if cost < 1 else 2}f}"


def _cost(evaluation: Evaluation) -> str:
    recorded = counted(evaluation.recorded, "recorded answer")
    return f"{counted(evaluation.calls, 'call')} made, {recorded} used."


def _rows(prompt: PromptResult) -> list[list[str]]:
    arms = prompt.arms
    shown = [s for s in STATUSES if s in STATUSES[:2] or any(a.counts[s] for a in arms)]
    headings = ["Model", "Rate", "95% interval", *map(str.capitalize, shown)]
    has_cache = any(arm.cached_tokens for arm in arms)
    has_cost = any(arm.cost is not None for arm in arms)
    headings += ["Tokens in", *["Cached"] * has_cache, "Tokens out"]
    return [[*headings, *["Cost"] * has_cost, "Median time"]] + [
        [
            arm.label,
            f"{arm.rate.value:.1%}" if arm.rate else "-",
            f"{arm.rate.low * 100:.1f}-{arm.rate.high:.1%}" if arm.rate else "-",
            *(f"{arm.counts[status]:,}" for status in shown),
            f"{arm.input_tokens:,}",
            *[f"{arm.cached_tokens:,}"] * has_cache,
            f"{arm.output_tokens:,}",
            *[_dollars(arm.cost)] * has_cost,
            "-" if arm.median_seconds is None else f"{arm.median_seconds:.2f} s",
        ]
        for arm in arms
    ]


def _comparisons(prompt: PromptResult) -> Iterator[str]:
    for comparison in prompt.comparisons:
        yield comparison.message
        for word, names in (("worse", comparison.worse), ("better", comparison.better)):
            more = (
                f" and {len(names) - _MAX_NAMES:,} more" if names[_MAX_NAMES:] else ""
            )
            if names:
                yield f"  {len(names):,} {word}: {', '.join(names[:_MAX_NAMES])}{more}"


def _worst(attempts: Sequence[Attempt]) -> Attempt | None:
    unpassed = [attempt for attempt in attempts if attempt.status != "passed"]
    return max(unpassed, key=lambda a: STATUSES.index(a.status), default=None)


def ranked(prompt: PromptResult) -> list[tuple[str, CaseResult]]:
    """Each case with its kind, those that a reviewer needs most first."""
    worse = {name for each in prompt.comparisons for name in each.worse}
    better = {name for each in prompt.comparisons for name in each.better}

    def kind(case: CaseResult) -> str:
        statuses = {attempt.status for arm in case.attempts for attempt in arm}
        if not statuses.isdisjoint(UNSCORED):
            return "unscored"
        if case.name in worse or case.name in better:
            return "worse" if case.name in worse else "better"
        return "passed" if statuses == {"passed"} else "failed"

    order = ("unscored", "worse", "better", "failed", "passed")
    kinds = [(kind(case), case) for case in prompt.cases]
    return sorted(kinds, key=lambda pair: order.index(pair[0]))


def _failures(prompt: PromptResult) -> Iterator[str]:
    """Of OLD's, only those that have no score."""
    failures = [
        (case, arm, worst)
        for _, case in ranked(prompt)
        for arm, attempts in zip(prompt.arms, case.attempts)
        if (worst := _worst(attempts)) and not (arm.is_old and worst.answer)
    ]
    for case, arm, attempt in failures[:_MAX_CASES]:
        name = "" if case.name.endswith(f":{case.line}") else f": {case.name}"
        label = f" ({arm.label})" if prompt.arms[1:] else ""
        yield f"{case.path}:{case.line}: {attempt.status}{name}{label}"
        yield from (f"  {line}" for line in _excerpt("\n".join(attempt.notes)))
        for reply in attempt.replies[-_MAX_LINES:]:
            text = answer_text(reply.text) or reply.text
            yield from (f"  | {line}" for line in _excerpt(text))
    if rest := len(failures[_MAX_CASES:]):
        yield f"and {rest:,} more, which --format html shows"


def _excerpt(text: str) -> list[str]:
    lines = text.strip().split("\n")
    cut = [
        line[:_MAX_WIDTH] + "..." * bool(line[_MAX_WIDTH:])
        for line in lines[:_MAX_LINES]
    ]
    return cut + ["..."] * bool(lines[_MAX_LINES:])
