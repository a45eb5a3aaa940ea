"""A whole run of `promptc test`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from promptc.base.diagnostics import Diagnostic
from promptc.base.failure import Failure, WrongCall
from promptc.base.progress import Progress, unseen
from promptc.ir.server import Server
from promptc.tools.test.coverage import Coverage
from promptc.tools.test.names import server_folder
from promptc.tools.test.orphans import find_orphans, prune
from promptc.tools.test.passes import Passes
from promptc.tools.test.plan import Planned, is_wanted, plan
from promptc.tools.test.running import Verdict, run_cases
from promptc.workspace.loading import load
from promptc.workspace.pipeline import Analysis


@dataclass
class Outcome:
    # By server.
    verdicts: dict[str, list[Verdict]] = field(default_factory=dict)
    orphans: list[Path] = field(default_factory=list)
    pruned: list[Path] = field(default_factory=list)
    coverage: Coverage = field(default_factory=Coverage)
    # The number of cases that passed before, and did not need to run again.
    unchanged: int = 0

    @property
    def all_verdicts(self) -> list[Verdict]:
        return [verdict for each in self.verdicts.values() for verdict in each]

    @property
    def failed(self) -> bool:
        is_case_failing = any(verdict.is_failure for verdict in self.all_verdicts)
        return is_case_failing or bool(self.orphans or self.coverage.missed)

    def findings(self, analyses: Sequence[Analysis]) -> list[Diagnostic]:
        """All that fails, for a program or a pull request."""
        paths = " ".join(analysis.path.as_posix() for analysis in analyses)
        hint = f"if the change is meant, run `promptc test --update {paths}`"
        found = [
            Diagnostic(
                f"case-{verdict.status}",
                "\n".join([verdict.planned.case.id, *verdict.notes, verdict.diff]),
                verdict.planned.place,
                hint,
            )
            for verdict in self.all_verdicts
            if verdict.is_failure
        ]
        for file in self.orphans:
            place = analyses[0].checked[0].head.place
            found += [
                Diagnostic("orphan", f"no case has {file.as_posix()}", place, hint)
            ]
        for branch, prompt in self.coverage.missed:
            message = f"no case of {prompt.pinned} takes: {branch.label}"
            found += [Diagnostic("coverage", message, branch.place, "add a case")]
        return found


def run_suite(
    analyses: Sequence[Analysis],
    *,
    update: bool = False,
    keywords: Sequence[str] = (),
    coverage: bool = False,
    reuse: bool = False,
    progress: Progress = unseen,
) -> Outcome:
    """Test the prompts that were selected in each project.

    With `reuse`, a case whose last pass still stands is counted, and gets no verdict.
    """
    outcome, orphans = Outcome(), list[Path]()
    plans: list[tuple[Server, list[Planned], Passes | None]] = []
    with ExitStack() as sections:
        for analysis in analyses:
            is_whole = analysis.selected is None and analysis.path.is_dir()
            whole, standing = [], list[Path]()
            for checked in () if analysis.failed else analysis.checked:
                passes, names = None, checked.names
                if reuse and is_whole and not (keywords or coverage):
                    section = checked.cache.section(f"testing {checked.head.name}")
                    passes = Passes(checked, sections.enter_context(section))
                    names = [name for name in names if name not in passes.standing]
                    standing += chain.from_iterable(passes.standing.values())
                server = checked.whole(names)
                whole.append((server, cases := plan(server)))
                cases = [
                    c
                    for c in cases
                    if analysis.is_selected(server.name, c.prompt.name)
                    and is_wanted(c.case, keywords)
                ]
                plans.append((server, cases, passes))
            orphans += [] if keywords else find_orphans(analysis, whole, standing)
            outcome.unchanged += len(standing)
        wanted = [planned.case for _, cases, _ in plans for planned in cases]
        for keyword in keywords:
            if not any(is_wanted(case, [keyword]) for case in wanted):
                raise WrongCall(f"no case matches -k {keyword!r}")
        if not (update or orphans or wanted or outcome.unchanged):
            raise Failure("there is no prompt to test")
        for server, cases, passes in plans:
            if cases:
                covered = outcome.coverage if coverage else None
                verdicts = _run(server, cases, update, covered, progress)
                outcome.verdicts.setdefault(server.name, []).extend(verdicts)
                if passes:
                    passes.keep(verdicts)
    if update:
        for orphan in orphans:
            prune(orphan)
        outcome.pruned = orphans
    else:
        outcome.orphans = orphans
    return outcome


def _run(
    server: Server,
    cases: Sequence[Planned],
    update: bool,
    coverage: Coverage | None,
    progress: Progress,
) -> list[Verdict]:
    prompts = {planned.prompt.pinned: planned.prompt for planned in cases}
    names = {prompt.name for prompt in prompts.values()}
    needed = tuple(family for family in server.families if family.name in names)
    with load(replace(server, families=needed), traced=coverage is not None) as loaded:
        running = run_cases(loaded.catalog, cases, server_folder(server), update=update)
        verdicts = list(progress(running, len(cases), f"Testing {server.name}"))
        if coverage is not None:
            coverage.add(loaded, prompts.values())
    return verdicts
