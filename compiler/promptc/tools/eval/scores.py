"""Pass rates, the comparisons between them, and what makes a run fail."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, median

from promptc.base.evidence import ERROR_RATE, Estimate, Sample, paired_difference
from promptc.base.printing import counted
from promptc.runtime.testing.cases import as_typed
from promptc.tools.eval.plan import Arm, PromptPlan, Rendered
from promptc.tools.eval.replies import total_cost
from promptc.tools.eval.results import (
    SCORED,
    STATUSES,
    UNSCORED,
    ArmResult,
    Attempt,
    CaseResult,
    Comparison,
    Evaluation,
    PromptResult,
    Verdict,
)

# Unless the interval rules out a drop of this size, there are too few cases to tell.
NOTABLE_DROP = 0.1
_WORDING = {"error": "with an error", "no verdict": "with no verdict"}
_IMAGE_DATA = re.compile("(?<=;base64,)[A-Za-z0-9+/=]+")

Attempts = Mapping[Arm, Sequence[list[Attempt]]]
# By the case's index: its request's digest, and the mean score of its repeats.
Shares = dict[int, tuple[str, float]]


def score(
    plans: Sequence[PromptPlan], attempts: Attempts, judges: Sequence[str | None]
) -> list[PromptResult]:
    shares = {arm: _shares(arm, each) for arm, each in attempts.items()}
    pairs = [list(_pairs(plan)) for plan in plans]
    # Every comparison is a chance of a false alarm, so those of one kind share the 5%.
    family_size = Counter(
        baseline.is_old
        for each in pairs
        for arm, baseline in each
        if _differ(shares[arm], shares[baseline])
    )
    return [
        PromptResult(
            server=plan.server.name,
            prompt=plan.prompt.pinned,
            judge=judge,
            arms=[_arm(plan, arm, attempts[arm], shares[arm]) for arm in plan.arms],
            comparisons=[
                _compare(plan, arm, base, shares, max(1, family_size[base.is_old]))
                for arm, base in own
            ],
            cases=list(_cases(plan, attempts)),
        )
        for plan, own, judge in zip(plans, pairs, judges)
    ]


def _shares(arm: Arm, attempts: Sequence[list[Attempt]]) -> Shares:
    shares = {}
    for index, (rendered, repeats) in enumerate(zip(arm.requests, attempts)):
        scores = [a.score for a in repeats if a.status in SCORED]
        if scores and isinstance(rendered, Rendered):
            shares[index] = rendered.digest, fmean(scores)
    return shares


def _pairs(plan: PromptPlan) -> Iterator[tuple[Arm, Arm]]:
    first, *others = current = [arm for arm in plan.arms if not arm.is_old]
    yield from ((arm, arm.baseline) for arm in current if arm.baseline)
    yield from ((arm, first) for arm in others)


def _differ(one: Shares, other: Shares) -> bool:
    return any(one[index] != other[index] for index in one.keys() & other.keys())


def _model(arm: Arm) -> str:
    names = (r.request.model for r in arm.requests if isinstance(r, Rendered))
    return arm.model or ", ".join(dict.fromkeys(names))


def _label(plan: PromptPlan, arm: Arm) -> str:
    """Only what tells it from the others."""
    words = []
    if plan.arms[-1].is_old:
        words.append("old" if arm.is_old else "new")
    if arm.prompt.version != plan.prompt.version:
        words.append(arm.prompt.version)
    if arm.variant:
        words.append(f"[{arm.variant}]")
    return " ".join([*words, _model(arm)]).strip() or "-"


def _arm(
    plan: PromptPlan, arm: Arm, attempts: Sequence[list[Attempt]], shares: Shares
) -> ArmResult:
    every = [attempt for repeats in attempts for attempt in repeats]
    counts = Counter(attempt.status for attempt in every)
    answers = [reply for attempt in every for reply in attempt.replies]
    times = [sum(reply.seconds for reply in a.replies) for a in every if a.answer]
    # Cases with the same request share an answer, so they are not independent.
    digests = [digest for digest, _ in shares.values()]
    sample = Sample.of([share for _, share in shares.values()], digests)
    return ArmResult(
        label=_label(plan, arm),
        version=arm.prompt.version,
        variant=arm.variant,
        model=_model(arm),
        is_old=arm.is_old,
        cases=len(set(digests)),
        rate=sample.estimate() if sample.size else None,
        counts={status: counts[status] for status in STATUSES},
        input_tokens=sum(answer.input_tokens for answer in answers),
        cached_tokens=sum(answer.cached_tokens for answer in answers),
        output_tokens=sum(answer.output_tokens for answer in answers),
        cost=total_cost(answers),
        median_seconds=median(times) if times else None,
    )


def _compare(
    plan: PromptPlan,
    arm: Arm,
    base: Arm,
    shares: Mapping[Arm, Shares],
    family_size: int,
) -> Comparison:
    new, old = shares[arm], shares[base]
    gains = {i: new[i][1] - old[i][1] for i in new if i in old}
    digests = [(new[i][0], old[i][0]) for i in gains]
    distinct = len(set(digests))
    error_rate = ERROR_RATE / family_size
    total_loss = [-1.0] * len(gains)
    can_be_worse = bool(gains) and (
        paired_difference(total_loss, error_rate, digests).high < 0
    )
    verdict: Verdict
    if not gains:
        difference, verdict, words = None, "too few", "no case has a score for both"
    elif not _differ(new, old):
        difference, verdict = Estimate(0, 0, 0), "unchanged"
        words = "unchanged, as the requests are the same"
    else:
        difference = paired_difference([*gains.values()], error_rate, digests)
        verdict, meaning = _verdict(difference)
        value, low, high = (100 * number for number in vars(difference).values())
        words = (
            f"{meaning}: {value:+.1f} points ({100 - 100 * error_rate:.4g}% interval"
            f" {low:+.1f} to {high:+.1f}) on {counted(distinct, 'case')}"
        )
    return Comparison(
        arm=plan.arms.index(arm),
        baseline=plan.arms.index(base),
        cases=distinct,
        difference=difference,
        confidence=1 - error_rate,
        verdict=verdict,
        can_be_worse=can_be_worse,
        message=f"{_label(plan, arm)} against {_label(plan, base)}: {words}",
        worse=[plan.cases[index].name for index, gain in gains.items() if gain < 0],
        better=[plan.cases[index].name for index, gain in gains.items() if gain > 0],
    )


def _verdict(difference: Estimate) -> tuple[Verdict, str]:
    if difference.high < 0:
        return "worse", "worse"
    if difference.low > 0:
        return "better", "better"
    if difference.low < -NOTABLE_DROP:
        return "too few", "too few cases to tell"
    return "similar", "no clear difference"


def _cases(plan: PromptPlan, attempts: Attempts) -> Iterator[CaseResult]:
    for index, case in enumerate(plan.cases):
        span = case.place.span
        arguments = {
            name: _IMAGE_DATA.sub("...", as_typed(value))
            for name, value in case.arguments.items()
        }
        each = [attempts[arm][index] for arm in plan.arms]
        yield CaseResult(case.name, span.path, span.line, arguments, each)


def findings(
    evaluation: Evaluation, *, min_pass: float | None, is_compared: bool
) -> list[str]:
    """Why the run fails. An answer with no rate and no old score to meet must pass."""
    found = []
    for prompt in evaluation.prompts:
        for index, arm in enumerate(prompt.arms):
            name = f"{prompt.prompt}, {arm.label}"
            counts = Counter({status: arm.counts[status] for status in UNSCORED})
            if min_pass is None and not arm.is_old:
                counts.update(a.status for a in _without_old_score(prompt, index))
            note = " with no old score to meet" * is_compared
            if parts := [
                f"{counts[s]:,} {_WORDING.get(s, s)}{note * (s in SCORED)}"
                for s in STATUSES
                if counts[s] and s != "passed"
            ]:
                found.append(f"{name}: {', '.join(parts)}")
            # Rounded, as 7 of 10 must meet 0.7 whatever floats make of them.
            rate = round(arm.rate.value, 12) if arm.rate else 0
            if min_pass is not None and not arm.is_old and rate < min_pass:
                found.append(f"{name}: {rate:.1%} is below --min-pass {min_pass:.1%}")
        for comparison in prompt.comparisons:
            if not prompt.arms[comparison.baseline].is_old:
                continue
            summary = f"{prompt.prompt}, {comparison.message}"
            if comparison.verdict == "worse":
                found.append(summary)
            elif min_pass is None and _is_untestable_drop(comparison):
                found.append(
                    f"{summary}; with so few cases any drop fails, so add cases or"
                    " give --min-pass"
                )
    return found


def _is_untestable_drop(comparison: Comparison) -> bool:
    """A comparison that could not have failed is no reason to accept a drop."""
    gain = round(comparison.difference.value, 12) if comparison.difference else 0
    return gain < 0 and not comparison.can_be_worse


def _without_old_score(prompt: PromptResult, arm: int) -> Iterator[Attempt]:
    """The arm's scored attempts at the cases that no comparison with OLD covers."""
    baselines = [c.baseline for c in prompt.comparisons if c.arm == arm]
    old = [index for index in baselines if prompt.arms[index].is_old]
    for case in prompt.cases:
        if not any(a.status in SCORED for index in old for a in case.attempts[index]):
            yield from (a for a in case.attempts[arm] if a.status in SCORED)
