"""Gets the answers and verdicts that a plan needs, from the records or the models.

A run has one trial for each case, arm and repeat. Each trial needs a call, which is
known by the digest of its request, so trials with equal requests share one call and
nothing is paid for twice. The constructor looks every call up in the records and
checks the answers that it finds. That is how the cost is known before the first call,
and why an offline run needs no SDK.

`evaluate` then makes the missing calls in rounds, because a further turn's request
holds the reply before it, and a judge's holds the answer that it judges. Each reply
is recorded as it arrives, so an interrupted run loses nothing. Checks are never
recorded: they run again each time, and a changed `expect` therefore costs no call.

A trial starts as "missing", and passes only once its answer and every verdict have been
read. Whatever goes wrong on the way leaves it without a score, which fails the run.
"""

import asyncio
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from promptc.base.failure import Failure
from promptc.base.progress import Progress, unseen
from promptc.ir.evals import EvalCase
from promptc.runtime.core.reasoning import answer_text
from promptc.tools.eval.calls import Caller, Request
from promptc.tools.eval.checks import graded
from promptc.tools.eval.judge import JudgePrompt, judge_prompt
from promptc.tools.eval.options import ModelOptions
from promptc.tools.eval.plan import Arm, PromptPlan, Rendered
from promptc.tools.eval.records import Records, records_path
from promptc.tools.eval.replies import Answer
from promptc.tools.eval.results import Attempt, Evaluation, Status
from promptc.tools.eval.scores import score
from promptc.tools.eval.turns import Conversation

_UNREADABLE = "the judge's verdict cannot be read"


@dataclass(eq=False, slots=True)
class _Call:
    """A request with its repeat. All who need it share this one."""

    request: Request
    records: Records
    key: str
    label: str
    judge_prompt: JudgePrompt | None
    answer: Answer | None = None
    status: Status = "missing"
    problem: str = "no answer is recorded"

    def is_usable(self, answer: Answer) -> bool:
        return not self.judge_prompt or bool(self.judge_prompt.verdict(answer))

    def take(self, answer: Answer) -> None:
        if not self.is_usable(answer):
            self.status = "no verdict"
            self.problem = f"{_UNREADABLE}: {answer.text[-300:].strip()!r}"
        else:
            self.records.add(self.key, self.label, answer)
            self.answer = answer


@dataclass(eq=False, slots=True)
class _Trial:
    plan: PromptPlan
    conversation: Conversation
    repeat: int
    label: str
    # That of the latest turn.
    call: _Call
    attempt: Attempt
    is_checked: bool = False
    judge_calls: list[_Call] = field(default_factory=list)

    @property
    def case(self) -> EvalCase:
        return self.conversation.case

    def later_calls(self) -> int:
        turns = self.case.max_turns if self.case.tool_results else 1
        return turns - self.conversation.turn + len(self.case.expect.rubric)


class Run:
    def __init__(
        self, plans: Sequence[PromptPlan], options: ModelOptions, repeat: int = 1
    ) -> None:
        self._plans, self._options, self._repeat = plans, options, repeat
        self._records: dict[tuple[str, ...], Records] = {}
        self._calls: dict[tuple[Records, str], _Call] = {}
        self._trials: list[_Trial] = []
        self._judges = {id(plan): options.judge or _first_model(plan) for plan in plans}
        self._attempts = {
            arm: [
                self._start(plan, arm, *pair) for pair in zip(plan.cases, arm.requests)
            ]
            for plan in plans
            for arm in plan.arms
        }
        self._check()

    def calls_needed(self) -> int:
        """At most: an answer that fails another check needs no judge, nor every turn."""
        unanswered = (trial for trial in self._trials if not trial.call.answer)
        return len(self._missing()) + sum(trial.later_calls() for trial in unanswered)

    def evaluate(
        self, *, offline: bool = False, progress: Progress = unseen
    ) -> Evaluation:
        """It runs an event loop of its own."""
        recorded = len(self._calls) - len(self._missing())
        calls = 0 if offline or not self._missing() else self._call_models(progress)
        for trial in self._trials:
            _apply_verdicts(trial)
        prompts = score(self._plans, self._attempts, self._judges_used())
        return Evaluation(prompts, calls, recorded)

    def prune(self) -> int:
        """Deletes what this run did not use from the files that it did use."""
        used = {records.path for records in self._records.values()}
        return sum(
            records.prune()
            for records in self._records.values()
            # A judge's file serves all models of a prompt, and a verdict names none.
            if records.path.suffix == ".answers"
            or used.issuperset(records.path.parent.glob("*.answers"))
        )

    def _start(
        self,
        plan: PromptPlan,
        arm: Arm,
        case: EvalCase,
        rendered: Rendered | str | None,
    ) -> list[Attempt]:
        if rendered is None:
            return []
        if isinstance(rendered, str):
            return [Attempt("skipped" if arm.is_old else "error", notes=[rendered])]
        attempts = [Attempt("missing") for _ in range(self._repeat)]
        for number, attempt in enumerate(attempts, 1):
            label = case.name + (f" [{arm.variant}]" if arm.variant else "")
            label += f" #{number}" if number > 1 else ""
            key = f"{rendered.digest}-{number}"
            call = self._call(plan, rendered.request, key, label)
            conversation = Conversation(case, rendered, rendered.request)
            trial = _Trial(plan, conversation, number, label, call, attempt)
            self._trials.append(trial)
        return attempts

    def _call(
        self,
        plan: PromptPlan,
        request: Request,
        key: str,
        label: str,
        for_judge: JudgePrompt | None = None,
    ) -> _Call:
        where = plan.prompt.name, request.model, "verdicts" if for_judge else "answers"
        if (records := self._records.get((plan.server.name, *where))) is None:
            records = Records(records_path(plan.server, *where))
            self._records[plan.server.name, *where] = records
        if (records, key) not in self._calls:
            call = _Call(request, records, key, label, for_judge)
            if (recorded := records.get(key)) and call.is_usable(recorded):
                call.answer = recorded
            self._calls[records, key] = call
        return self._calls[records, key]

    def _missing(self) -> list[_Call]:
        calls = self._calls.values()
        return [call for call in calls if not call.answer and call.status == "missing"]

    def _judges_used(self) -> list[str | None]:
        return [
            self._judges[id(plan)] if any(c.expect.rubric for c in plan.cases) else None
            for plan in self._plans
        ]

    def _check(self) -> None:
        """Checks each reply that has come, and notes the calls that must follow it."""
        with ExitStack() as stack:
            for plan in self._plans:
                stack.enter_context(plan.loaded)
            for trial in self._trials:
                while (answer := trial.call.answer) and not trial.is_checked:
                    try:
                        self._take(trial, answer)
                    except Failure as failure:
                        trial.is_checked, attempt = True, trial.attempt
                        attempt.answer, attempt.notes = answer, [str(failure)]
                        attempt.status = "error"

    def _take(self, trial: _Trial, answer: Answer) -> None:
        conversation, attempt = trial.conversation, trial.attempt
        if (problems := conversation.follow(answer)) is None:
            key = f"{conversation.request.digest()}-{trial.repeat}"
            label = f"{trial.label}, turn {conversation.turn}"
            trial.call = self._call(trial.plan, conversation.request, key, label)
            attempt.turns.append(answer)
            return
        trial.is_checked, attempt.answer = True, answer
        attempt.score, attempt.notes = _grade(conversation, answer, problems)
        attempt.status = "cut off" if answer.ending == "cut off" else "failed"
        if attempt.score:
            attempt.status = "passed"  # So far. A score under 1 fails after the judges.
            trial.judge_calls = list(self._judge_calls(trial, answer))

    def _judge_calls(self, trial: _Trial, answer: Answer) -> Iterator[_Call]:
        for rubric in trial.case.expect.rubric:
            text = answer_text(answer.text)
            for_judge = judge_prompt(trial.conversation.request.result, text, rubric)
            judge = self._judges[id(trial.plan)]
            request = Request.of(for_judge.result, self._options, judge)
            key = request.digest()
            yield self._call(trial.plan, request, key, trial.label, for_judge)

    def _call_models(self, progress: Progress) -> int:
        caller = Caller(self._options)
        with asyncio.Runner() as runner:
            try:
                apis = {call.request.api for call in self._missing()} | {
                    self._options.api_of(self._judges[id(trial.plan)] or "")
                    for trial in self._trials
                    if trial.case.expect.rubric and not trial.is_checked
                }
                for api in sorted(apis):
                    caller.connect(api)
                while calls := self._missing():
                    is_judging = all(call.judge_prompt for call in calls)
                    label = "Judging" if is_judging else "Asking"
                    with closing(self._as_completed(calls, caller, runner)) as done:
                        for _ in progress(done, len(calls), label):
                            pass
                    self._check()
            finally:
                runner.run(caller.close())
                for records in self._records.values():
                    records.sort()
        return caller.calls

    def _as_completed(
        self, calls: Sequence[_Call], caller: Caller, runner: asyncio.Runner
    ) -> Generator[None]:
        waiting, done = iter(calls), asyncio.Queue[Exception | None]()

        async def work() -> None:
            try:
                for call in waiting:
                    await _make(call, caller)
                    done.put_nowait(None)
            except Exception as error:  # noqa: BLE001 - it is raised below
                done.put_nowait(error)

        loop = runner.get_loop()
        workers = [loop.create_task(work()) for _ in calls[: self._options.jobs]]
        try:
            for _ in calls:
                if error := (
                    runner.run(done.get()) if done.empty() else done.get_nowait()
                ):
                    raise error
                yield
        finally:
            for worker in workers:
                worker.cancel()


async def _make(call: _Call, caller: Caller) -> None:
    try:
        answer = await caller.ask(call.request)
    except Failure as failure:
        call.status, call.problem = "error", str(failure)
    else:
        call.take(answer)


def _first_model(plan: PromptPlan) -> str | None:
    """One judge for all arms, or their scores could not be compared."""
    requests = (each for arm in plan.arms for each in arm.requests)
    return next((r.request.model for r in requests if isinstance(r, Rendered)), None)


def _grade(
    conversation: Conversation, answer: Answer, wrong_calls: list[str]
) -> tuple[float, list[str]]:
    if answer.ending == "cut off":
        return 0.0, ["the answer ends early, as at max_tokens or by a filter"]
    if answer.ending == "refused":
        return 0.0, ["the model refused"]
    if wrong_calls or answer.ending == "calls":
        return float(not wrong_calls), wrong_calls
    text = answer_text(answer.text)
    if answer.text.strip() and not text:
        return 0.0, ["the reply holds reasoning, but no answer"]
    return graded(conversation.case, conversation.request.result, text)


def _apply_verdicts(trial: _Trial) -> None:
    attempt = trial.attempt
    if not trial.call.answer:
        attempt.status, attempt.notes = trial.call.status, [trial.call.problem]
    for rubric, call in zip(trial.case.expect.rubric, trial.judge_calls):
        prompt = call.judge_prompt
        verdict = call.answer and prompt and prompt.verdict(call.answer)
        if call.answer:
            attempt.verdicts.append(call.answer)
        if not verdict:
            attempt.notes.append(f"judging {rubric!r}: {call.problem}")
            attempt.status = "failed" if attempt.status == "failed" else call.status
        elif not verdict[0]:
            attempt.notes.append(f"the judge fails it on {rubric!r}: {verdict[1]}")
            attempt.status = "failed"
    if attempt.status != "passed":
        attempt.score = 0.0
    elif attempt.score < 1:
        attempt.status = "failed"
