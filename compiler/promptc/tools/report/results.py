"""A server's experiments with their results. These classes are also the JSON format."""

import math
from collections.abc import Mapping
from contextlib import closing
from dataclasses import astuple, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from promptc.base.evidence import Estimate
from promptc.base.failure import Failure, WrongCall
from promptc.ir.server import Prompt, Server
from promptc.runtime.core.errors import UsageError, listed
from promptc.runtime.experiments.experiment import Variant, round_of
from promptc.runtime.experiments.feature import OFF, owner_of
from promptc.runtime.experiments.location import default_location, locate
from promptc.runtime.experiments.records import WORST_RATING, Round, Share
from promptc.runtime.experiments.store import Store, StoreError
from promptc.tools.report.copies import readable
from promptc.tools.report.totals import RATING_SPAN, Totals, read_totals
from promptc.tools.report.verdict import Verdict, decide, split_warnings


@dataclass(frozen=True, kw_only=True)
class VariantResult:
    name: str
    digest: str
    share: float
    uses: int
    subjects: int
    # The subjects who gave feedback on the metric that decides.
    answered: int
    success_rate: Estimate | None
    response_time_ms: float | None
    # From 1 to 5.
    satisfaction: Estimate | None
    score: float


@dataclass(frozen=True, kw_only=True)
class RoundResult:
    prompt: str
    version: str
    # Whether its texts and weights are those of the spec, and if not, what differs.
    current: bool
    change: str | None
    first_use: str | None
    last_use: str | None
    variants: list[VariantResult]
    verdict: Verdict
    warnings: list[str]


@dataclass(frozen=True)
class ServerResult:
    name: str
    store: str
    rounds: list[RoundResult]


def server_result(
    server: Server, store: str | None, *, before_id: bool = False
) -> ServerResult:
    """Each experiment of the spec, followed by its earlier rounds, newest first."""
    location, stored = _read(server, store, before_id)
    current = {
        (prompt.first_name, prompt.version): _round(server, prompt)
        for prompt in server.prompts
        if prompt.variants
    }
    earlier = [round_ for round_ in stored if round_ not in current.values()]
    earlier.sort(key=lambda r: max(t.last for t in stored[r].values()), reverse=True)
    grouped = {key: [round_] for key, round_ in current.items()}
    for round_ in earlier:
        grouped.setdefault((round_.prompt, round_.version), []).append(round_)
    results = [
        _round_result(round_, stored.get(round_, {}), current.get(key))
        for key, group in grouped.items()
        for round_ in group
    ]
    names = {old: family.name for family in server.families for old in family.aliases}
    results = [replace(r, prompt=names.get(r.prompt, r.prompt)) for r in results]
    return ServerResult(server.name, location, results)


def sharing_note(server: Server, store: str | None) -> str | None:
    """What was stored without an id cannot show which project of that name it is from."""
    own = default_location(owner_of(server.name, server.id))
    if store:
        location, earlier = (
            _read(replace(server, id=None), store) if server.id else ("", {})
        )
        if not earlier or location == str(own):
            return None
        return (
            f"{location} also has data from a server named {server.name} without an id,"
            " which is not counted; if it is this project's, pass --before-id"
        )
    common = default_location(server.name)
    if not common.exists():
        return None
    if not server.id:
        return (
            f"every project whose server is named {server.name} writes to {common};"
            " give [server] an id, and this one gets a store of its own"
        )
    # A new name must not replace a store that is already in use.
    renaming = "" if own.exists() else f", or rename it to {own.name}"
    return (
        f"{common} is from a project of this name without an id, and is not read;"
        f" if it is this project's, read it with --store and --before-id{renaming}"
    )


def _read(
    server: Server, url: str | None, before_id: bool = False
) -> tuple[str, dict[Round, dict[str, Totals]]]:
    if url == OFF:
        raise WrongCall("the store is off, so it holds nothing; give --store another")
    owner = owner_of(server.name, server.id)
    default = default_location(owner)
    try:
        location = locate(url) if url else default
    except UsageError as error:
        raise WrongCall(str(error)) from None
    if isinstance(location, Path) and not location.exists():
        if url:
            raise Failure(f"there is no store at {location}")
        return str(location), {}
    owners = [owner, server.name] if before_id else [owner]
    # All that is in an id's own store was put there for it, under whichever name.
    counted = None if server.id and location == default else owners
    try:
        with readable(location) as source, closing(Store(source)) as store:
            return str(location), read_totals(store, owner, counted)
    except (StoreError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise Failure(f"cannot read the store {location}: {reason}") from None


def _round(server: Server, prompt: Prompt) -> Round:
    variants = [
        Variant(v.name, weight=v.weight, digest=v.digest) for v in prompt.variants
    ]
    return round_of(
        owner_of(server.name, server.id), prompt.first_name, prompt.version, variants
    )


def _round_result(
    round_: Round, stored: Mapping[str, Totals], current: Round | None
) -> RoundResult:
    totals = {s.variant: stored.get(s.variant, Totals()) for s in round_.shares}
    verdict = decide(totals)
    return RoundResult(
        prompt=round_.prompt,
        version=round_.version,
        current=round_ == current,
        change=None if round_ == current else _change(round_, current),
        first_use=_time(min((t.first for t in stored.values()), default=None)),
        last_use=_time(max((t.last for t in stored.values()), default=None)),
        variants=[_variant(s, totals[s.variant], verdict) for s in round_.shares],
        verdict=verdict,
        warnings=split_warnings(round_.shares, totals),
    )


def _variant(share: Share, totals: Totals, verdict: Verdict) -> VariantResult:
    success, rating, time = totals.success, totals.satisfaction, totals.response_time_ms
    satisfaction = None
    if rating.size:
        scaled = astuple(rating.estimate())
        satisfaction = Estimate(*(WORST_RATING + RATING_SPAN * x for x in scaled))
    quality = sum(sample.mean for sample in (success, rating) if sample.size)
    return VariantResult(
        name=share.variant,
        digest=share.digest,
        share=share.share,
        uses=totals.uses,
        subjects=totals.subjects,
        answered=success.size if verdict.metric == "success" else rating.size,
        success_rate=success.estimate() if success.size else None,
        response_time_ms=time.mean if time.size else None,
        satisfaction=satisfaction,
        score=0.4 * quality + 0.2 * math.log1p(totals.uses),
    )


def _change(round_: Round, current: Round | None) -> str:
    if current is None:
        return "no longer in the spec"
    then = {share.variant: share.digest for share in round_.shares}
    now = {share.variant: share.digest for share in current.shares}
    if then.keys() != now.keys():
        return "the spec now has other variants"
    edited = [name for name in then if then[name] != now[name]]
    if edited:
        return f"the spec now has other text for {listed(edited, 'and')}"
    return "the spec now has other weights"


def _time(unix_ms: int | None) -> str | None:
    if unix_ms is None:
        return None
    return datetime.fromtimestamp(unix_ms // 1000, UTC).isoformat()
