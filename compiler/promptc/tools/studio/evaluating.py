"""Did my edit help? A text's eval against another's. Only `evaluate` can pay."""

import asyncio
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import TypeVar

from anyio.to_thread import run_sync

from promptc.base.failure import Failure
from promptc.base.printing import counted
from promptc.ir.server import Server
from promptc.tools.eval.plan import PromptPlan, Rendered, make_plan
from promptc.tools.eval.results import SCORED, UNSCORED, Attempt, PromptResult
from promptc.tools.eval.running import Run
from promptc.tools.report.formats import rate_plot
from promptc.tools.studio.committed import committed
from promptc.tools.studio.finding import entries
from promptc.tools.studio.jobs import Job, in_plain_words
from promptc.tools.studio.project import (
    Json,
    Project,
    Request,
    Scope,
    Version,
    is_usable,
    untestable,
    version_of,
)

T = TypeVar("T")

MAX_CASES_SHOWN = 200

_ORDER = ("no text", "broke", "call failed", "mended", "failed", "not asked", "passed")
_VERDICTS = {
    "better": "This text does better than {}.",
    "worse": "This text does worse than {}.",
    "unchanged": "This text sends the same as {}.",
}


class Chosen(Version):
    variant: str | None = None
    model: str = ""
    # Another variant, in place of the committed text.
    against: str | None = None


class Evaluate(Chosen):
    # The number on the button that was pressed.
    calls: int


@dataclass
class _Match:
    """The chosen text, and the one that it is held against, if there is one."""

    plan: PromptPlan
    run: Run
    # Indexes of the plan's arms.
    sides: list[int]
    rival: str
    # Why there is no rival.
    note: str


def _earlier(project: Project, chosen: Chosen) -> tuple[list[Server], str, str]:
    """The text before the edit, its name, and why it is not the committed one."""
    analysis, note = committed(project), "The project has no commit to compare with."
    names = {
        chosen.name,
        *project.sound(chosen, chosen.drafts).family(chosen.name).aliases,
    }
    options = [(analysis, "the committed text")]
    options += [(project.analysis(), "the saved text")] * bool(chosen.drafts)
    for side, label in options:
        for server in side.checked if side else ():
            own = sorted(names.intersection(server.names))
            if server.head.name == chosen.server and own and is_usable(server, own[0]):
                return [server.whole(own)], label, "" if side is analysis else note
        if side is analysis and analysis:
            note = "The last commit has no working text of this prompt."
    return [], "", note


def _match(project: Project, chosen: Chosen) -> _Match | None:
    models = (chosen.model,) if chosen.model else project.models.models[:1]
    options = replace(project.models, models=models)
    with project.lock:
        checked = project.sound(chosen, chosen.drafts)
        prompt = version_of(checked, chosen.name, chosen.version)
        if not prompt.evals:
            return None
        old, rival, note = list[Server](), f"variant {chosen.against}", ""
        if not chosen.against:
            old, rival, note = _earlier(project, chosen)
        (plan,) = make_plan(
            [checked.whole([chosen.name])],
            options,
            old=old,
            is_chosen=lambda _, each: each.version == prompt.version,
        )
        arms = {arm.variant: arm for arm in plan.arms if not arm.is_old}
        if not (own := arms.get(chosen.variant or next(iter(arms)))):
            return None
        # Scores compare an arm with its baseline, or with the first arm.
        if chosen.against in arms.keys() - {None, own.variant}:
            plan, sides = replace(plan, arms=[arms[chosen.against], own]), [1, 0]
        else:
            plan = replace(plan, arms=[own, *filter(None, [own.baseline])])
            sides = list(range(len(plan.arms)))
        return _Match(plan, Run([plan], options), sides, rival, note)


def _attempts(match: _Match, result: PromptResult) -> Iterator[tuple[str, Attempt]]:
    """Each with a key that lasts while its case and its request do."""
    for index, case in enumerate(result.cases):
        for arm, attempts in zip(match.plan.arms, case.attempts, strict=True):
            if isinstance(rendered := arm.requests[index], Rendered):
                yield from ((f"{rendered.digest} {case.name}", a) for a in attempts)


def evals(project: Project, chosen: Chosen) -> Json:
    """From the recorded answers, and the calls that have failed since the start."""
    if not (match := _match(project, chosen)):
        return {}
    calls = match.run.calls_needed()
    (result,) = match.run.evaluate(offline=True).prompts
    for key, attempt in _attempts(match, result):
        if attempt.status == "missing" and key in project.failed_calls:
            attempt.status, attempt.notes = "error", project.failed_calls[key]
    own = match.plan.arms[match.sides[0]]
    labels = ["This text", match.rival.capitalize()][: len(match.sides)]
    rows = [
        project.where(
            planned.place.at("expect") if not planned.cells else planned.place
        )
        | {"is_row": bool(planned.cells)}
        | {"name": case.name, "kind": _kind(sides), "sides": [*map(_side, sides)]}
        | {"values": "\n".join(f"{k}: {v[:500]}" for k, v in case.arguments.items())}
        | (_unrendered(request) if isinstance(request, str) else {})
        for planned, case, request in zip(
            match.plan.cases, result.cases, own.requests, strict=True
        )
        if (sides := [next(iter(case.attempts[i]), None) for i in match.sides])[0]
    ]
    rows.sort(key=lambda row: _ORDER.index(row["kind"]))
    arms = [result.arms[index] for index in match.sides]
    plot = rate_plot("Score", {k: a.rate for k, a in zip(labels, arms)})
    return _conclusion(match, result, rows) | {
        "calls": calls,
        "retries": project.models.retries,
        "model": arms[0].model,
        "note": match.note,
        "labels": labels,
        "plot": plot and asdict(plot),
        "interval": [each.message.partition(": ")[2] for each in result.comparisons],
        "cases": rows[:MAX_CASES_SHOWN],
        "more": len(rows) - MAX_CASES_SHOWN,
    }


def _unrendered(reason: str) -> Json:
    """No call was made for such a case, and asking again would not help."""
    return {"kind": "no text", "sides": [{"status": "no text", "notes": [reason]}]}


def _kind(sides: list[Attempt | None]) -> str:
    own, *others = statuses = [side.status for side in sides if side]
    if {"error", "no verdict"}.intersection(statuses):
        return "call failed"
    if own == "missing":
        return "not asked"
    if others and others[0] in SCORED and (own == "passed") != (others[0] == "passed"):
        return "mended" if own == "passed" else "broke"
    return "passed" if own == "passed" else "failed"


def _side(attempt: Attempt | None) -> Json:
    if not attempt or attempt.status == "missing":
        return {"status": "not asked" if attempt else "skipped", "notes": []}
    is_lost = attempt.status in UNSCORED
    return {
        "status": "call failed" if is_lost else attempt.status,
        "notes": [*map(in_plain_words, attempt.notes)] if is_lost else attempt.notes,
        "answer": "\n\n".join(reply.text for reply in attempt.replies),
    }


def _conclusion(match: _Match, result: PromptResult, rows: list[Json]) -> Json:
    """No verdict is given while a case lacks a score that it could have."""
    table = [[side["status"] for side in row["sides"]] for row in rows]
    if textless := table.count(["no text"]):
        fault = f"this text cannot be filled in for {counted(textless, 'case')}"
        return {"tone": "error", "sentence": f"No verdict: {fault}."}
    if lacking := [row for row in table if {"not asked", "call failed"} & set(row)]:
        failed = sum("call failed" in row for row in lacking)
        parts = [f"the call failed for {counted(failed, 'case')}"] * bool(failed)
        if waiting := len(lacking) - failed:
            parts.append(
                f"the model is still to be asked about {counted(waiting, 'case')}"
            )
        tone = "error" if failed else "info"
        return {"tone": tone, "sentence": f"No verdict yet: {', and '.join(parts)}."}
    paired = [row for row in table if row[1:] and row[1] in SCORED]
    now = sum(row[0] == "passed" for row in paired or table)
    count = len(paired or table)
    tally = f"passes {now:,} of {counted(count, 'case')} ({now / count:.0%})"
    if not paired:
        why = f" No case could be compared with {match.rival}." * bool(table[0][1:])
        return {"tone": "info", "sentence": f"This text {tally}.{why}"}
    was = sum(row[1] == "passed" for row in paired)
    verdict = result.comparisons[0].verdict
    unsure = "This text does as well as {}."
    if now != was:
        way = "better" if now > was else "worse"
        unsure = f"This text looks {way} than {{}}, but that may be chance."
    words = [_VERDICTS.get(verdict, unsure).format(match.rival), f"It {tally}"]
    words[-1] += (
        "." if verdict == "unchanged" else f", against {was:,} ({was / count:.0%})."
    )
    # The verdict is on scores, which a Python check can give in parts.
    if any(
        0 < a.score < 1 for case in result.cases for arm in case.attempts for a in arm
    ):
        rates = (result.arms[index].rate for index in match.sides)
        means = ", against ".join(f"{rate.value:.0%}" for rate in rates if rate)
        words.append(f"Its mean score is {means}.")
    kinds = [row["kind"] for row in rows]
    if "broke" in kinds or "mended" in kinds:
        broke, mended = kinds.count("broke"), kinds.count("mended")
        words.append(f"It broke {broke:,} and mended {mended:,}.")
    if alone := len(table) - count:
        words.append(f"{counted(alone, 'case')} could not be compared.")
    tone = {"better": "good", "worse": "error"}.get(verdict, "info")
    if uncounted := sum(row[0] != "passed" for row in table) - (count - now):
        words.append(f"Of those, it fails {uncounted:,}.")
        tone = "error" if verdict == "worse" else "warning"
    return {"tone": tone, "sentence": " ".join(words)}


async def evaluate(project: Project, request: Evaluate) -> Json:
    if not (match := await run_sync(_match, project, request)):
        raise Failure("This prompt has no case to evaluate.")
    if (needed := match.run.calls_needed()) > request.calls:
        raise Failure(
            f"This now takes up to {counted(needed, 'call')}, so none was made."
        )
    job = Job("eval", request.server, request.name, total=needed)
    return {"id": project.jobs.start(job, _Running(project, match, job).finished).id}


class _Running:
    """An eval in a thread of its own, where it has an event loop of its own."""

    def __init__(self, project: Project, match: _Match, job: Job) -> None:
        self._project, self._match, self._job = project, match, job
        self._server = asyncio.get_running_loop()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._outcome = Future[None]()

    async def finished(self) -> None:
        self._outcome.set_running_or_notify_cancel()
        # Ctrl-C would wait for a pool's thread. Each answer is recorded as it comes.
        threading.Thread(target=self._work, daemon=True).start()
        try:
            await asyncio.wrap_future(self._outcome)
        except asyncio.CancelledError:
            with suppress(RuntimeError):  # it has ended by itself
                if self._loop:
                    self._loop.call_soon_threadsafe(self._cancel_calls)
            raise

    def _cancel_calls(self) -> None:
        for task in asyncio.all_tasks():
            task.cancel()

    def _work(self) -> None:
        run = self._match.run
        try:
            try:
                (result,) = run.evaluate(progress=self._follow).prompts
            except asyncio.CancelledError:
                (result,) = run.evaluate(offline=True).prompts
            for key, attempt in _attempts(self._match, result):
                if attempt.status in ("error", "no verdict"):
                    self._project.failed_calls[key] = attempt.notes
            self._outcome.set_result(None)
        except Exception as error:  # noqa: BLE001 - the job gets it
            self._outcome.set_exception(error)
        self._announce()

    def _follow(self, items: Iterable[T], total: int, label: str) -> Iterator[T]:
        self._loop = asyncio.get_event_loop()
        if self._job.state != "running":
            raise asyncio.CancelledError
        for item in items:
            self._job.done += 1
            self._announce()
            yield item

    def _announce(self) -> None:
        with suppress(RuntimeError):  # the server has ended
            self._server.call_soon_threadsafe(self._project.jobs.announce)


def evaluated(project: Project, _: Request) -> Json:
    analysis = project.analysis()
    found = [
        {"server": server.head.name, "name": name}
        for server in analysis.checked
        for name, entry in entries(server).items()
        if entry.has_evals
    ]
    return {"evaluated": found, "is_partial": untestable(analysis, Scope())}
