"""Each check that a pull request needs, on one analysis."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from promptc.base.diagnostics import Diagnostic
from promptc.base.failure import Failure, WrongCall
from promptc.base.printing import counted, format_text, summary
from promptc.base.terminal import Painter
from promptc.ir.server import ServerHead
from promptc.output.plan import Plan
from promptc.output.tree import MANIFEST
from promptc.runtime.core.errors import UsageError
from promptc.runtime.testing.golden import visible
from promptc.tools.ci.outputs import (
    abandoned,
    build_plans,
    export_plans,
    intruders,
    withdrawn,
)
from promptc.tools.ci.report import State, Step
from promptc.tools.ci.repository import TRAILER, Repository
from promptc.tools.diff import formats as changes
from promptc.tools.diff.rules import Change
from promptc.tools.diff.servers import compare
from promptc.tools.eval.choosing import both_sides, with_cases
from promptc.tools.eval.options import ModelOptions
from promptc.tools.test.suite import run_suite
from promptc.workspace.pipeline import Analysis
from promptc.workspace.revisions import AbsentAtRevision

_MOST_FILES = 20


@dataclass(frozen=True, kw_only=True)
class Checks:
    analysis: Analysis
    # Each of `analysis.libraries` as a project of its own.
    libraries: Sequence[Analysis]
    against: str | None
    # Gives the project in a folder as `against` has it, or raises `Failure`.
    old: Callable[[Path], Analysis]
    repository: Repository
    allow: Sequence[str]
    release: bool
    strict: bool
    coverage: bool
    prune: bool
    min_pass: float | None
    no_eval: bool
    models: ModelOptions

    @property
    def _projects(self) -> list[Analysis]:
        return [self.analysis, *self.libraries]

    @property
    def _has_errors(self) -> bool:
        return any(project.failed for project in self._projects)

    def run(self) -> Iterator[Step]:
        yield self._check()
        steps: dict[str, Callable[[str], Step]] = {
            "test": self._test,
            "build --check": self._build,
            "export --check": self._export,
        }
        for command, work in (("eval --offline", self._eval), ("diff", self._diff)):
            steps[command] = partial(work, self.analysis)
            steps |= {
                f"{command} {library.path.as_posix()}": partial(work, library)
                for library in self.libraries
                if (self.against if command == "diff" else _with_evals(library))
            }
        for name, step in steps.items():
            if self._has_errors:
                yield Step(name, "not run", "the specs have errors")
                continue
            try:
                yield step(name)
            except (Failure, UsageError, OSError) as failure:
                first, _, rest = str(failure).partition("\n")
                rest += "".join(map(format_text, getattr(failure, "diagnostics", ())))
                found = [self._finding(name.split()[0], str(failure), "see the log")]
                is_wrong_call = isinstance(failure, WrongCall | UsageError)
                yield Step(name, "failed", first, rest, "", found, is_wrong_call)

    def _finding(self, code: str, message: str, hint: str) -> Diagnostic:
        return Diagnostic(code, message, self.analysis.checked[0].head.place, hint)

    def _check(self) -> Step:
        # A library's user reports again what it takes.
        each = (found for project in self._projects for found in project.diagnostics)
        found = [*{format_text(found): found for found in each}.values()]
        prompts = sum(len(server.names) for server in self.analysis.checked)
        said = summary(found) if found else f"{counted(prompts, 'prompt')}, no problems"
        state = _state(self._has_errors or (self.strict and found))
        details = "".join(map(format_text, found))
        if folders := [library.path.as_posix() for library in self.libraries]:
            said += f", also in {', '.join(folders)}"
        return Step("check", state, said, details, annotations=found)

    def _test(self, name: str) -> Step:
        servers = (server for project in self._projects for server in project.checked)
        if all(server.is_library and not server.names for server in servers):
            return Step(name, "does not apply", "this library has no prompt")
        outcome = run_suite(self._projects, coverage=self.coverage, reuse=True)
        cases = counted(len(outcome.all_verdicts) + outcome.unchanged, "case")
        return _step(name, cases, outcome.findings(self._projects))

    def _build(self, name: str) -> Step:
        plans = build_plans(self.analysis, self.repository.manifests, self.prune)
        return self._drift(name, plans, "package or library", self._abandoned(True))

    def _export(self, name: str) -> Step:
        plans = export_plans(self.analysis, self.repository.manifests, self.prune)
        found = [
            self._finding(
                "unlisted",
                f"{file.as_posix()} lies in an exported skill, but is not from its spec",
                "name it in the prompt's 'files', or delete it",
            )
            for file in intruders(self.repository, self.analysis)
        ]
        return self._drift(name, plans, "export", self._abandoned(False) or found)

    def _abandoned(self, of_build: bool) -> list[Diagnostic]:
        """Output that the change leaves behind would never be checked again."""
        if not self.against:
            return []
        try:
            old = self.old(self.analysis.path)
        except (Failure, UsageError):
            return []  # the step `diff` tells of that
        earlier = self.repository.manifests_at(self.against)
        found = abandoned(earlier, self.repository.manifests, old, self.analysis)
        return [
            self._finding(
                "abandoned",
                f"{file.as_posix()} is still there, but no manifest of these specs lists it",
                f"restore what promptc wrote in {manifest.as_posix()} and the server's id, or delete that output",
            )
            for manifest, file in found
            if (manifest.name == MANIFEST) == of_build
        ]

    def _drift(
        self,
        name: str,
        plans: Iterable[tuple[str, Plan]],
        what: str,
        found: list[Diagnostic],
    ) -> Step:
        places = []
        for command, plan in plans:
            places.append(plan.out.as_posix() if plan.out.name else "this folder")
            if lines := [
                f"{how}: {(plan.out / p).as_posix()}" for how, p in plan.findings
            ]:
                count = f"{counted(len(lines), 'file')} out of date"
                more = ["..."] * (len(lines) > _MOST_FILES)
                message = "\n".join([count, *lines[:_MOST_FILES], *more])
                found += [self._finding("drift", message, f"run `promptc {command}`")]
        if not (places or found):
            reason = f"the repository holds no {what} of these specs"
            return Step(name, "does not apply", reason)
        return _step(name, f"checked {', '.join(places) or 'nothing'}", found)

    def _eval(self, analysis: Analysis, name: str) -> Step:
        servers = _with_evals(analysis)
        if not servers:
            return Step(
                name, "does not apply", "no prompt has an `expect` or a dataset"
            )
        if self.no_eval:
            return Step(name, "does not apply", "--no-eval leaves the cases unchecked")
        if not any((server.folder / "answers").exists() for server in servers):
            raise Failure(
                "there are cases, but no recorded answers; run"
                f" `promptc eval {analysis.path.as_posix()}` and commit answers/, or pass --no-eval"
            )
        try:
            earlier = self.old(analysis.path).checked if self.against else ()
        except AbsentAtRevision:
            earlier = ()
        from promptc.tools.eval import formats, plan, running, scores

        new, old = both_sides(analysis.checked, earlier)
        plans = plan.make_plan(new, self.models, old=old)
        result = running.Run(plans, self.models, 1).evaluate(offline=True)
        failures = scores.findings(
            result, min_pass=self.min_pass, is_compared=bool(old)
        )
        hint = "run `promptc eval`, which also records the answers that are missing"
        return Step(
            name,
            _state(failures),
            "; ".join(failures)
            or counted(len(plans), "prompt")
            + f", no worse than at {self.against}" * bool(old),
            formats.as_text(result, failures),
            formats.as_markdown(result, failures),
            [self._finding("eval", failure, hint) for failure in failures],
        )

    def _diff(self, analysis: Analysis, name: str) -> Step:
        if not self.against:
            return Step(
                name, "does not apply", "--against names nothing to compare with"
            )
        is_main = analysis is self.analysis
        try:
            old = self.old(analysis.path)
        except AbsentAtRevision as absence:
            # They may have been moved, and then nothing would have been compared.
            if is_main and not self.repository.had_no_specs(self.against):
                raise
            return Step(name, "does not apply", str(absence).partition(";")[0])
        comparison = compare(old, analysis, release=self.release and is_main)
        if is_main:
            earlier = self.repository.manifests_at(self.against)
            gone = withdrawn(earlier, self.repository.manifests, old, analysis)
            found = [*comparison.changes, *gone]
        else:
            found = [_as_its_user_names(c, old, analysis) for c in comparison.changes]
        comparison = replace(
            comparison,
            changes=found,
            allowed=[*self.allow, *self.repository.allowed_since(self.against)],
            how_to_allow=f"add `{TRAILER}: {{}}` to a commit's message",
        )
        annotations = comparison.annotations(analysis.checked[0].head.place)
        return Step(
            name,
            _state(annotations),
            comparison.summary,
            changes.as_text(comparison, Painter(False)) if found else "",
            changes.as_markdown(comparison, name.partition(" ")[2]),
            annotations,
        )


def _as_its_user_names(change: Change, *sides: Analysis) -> Change:
    """So one trailer accepts a library's change both there and where it is used."""

    def named(name: str) -> str:
        is_shared = any(name in s.shared for side in sides for s in side.checked)
        is_own = is_shared and "/" not in name
        return name.replace(":", f":{change.server}/", 1) if is_own else name

    return replace(change, subject=named(change.subject), cause=named(change.cause))


def _with_evals(analysis: Analysis) -> list[ServerHead]:
    return [server.head for server in analysis.checked if with_cases(server)]


def _state(failure: object) -> State:
    return "failed" if failure else "passed"


def _step(name: str, said: str, found: Sequence[Diagnostic]) -> Step:
    lines = []
    for each in found:
        first, *rest = map(visible, each.message.rstrip().split("\n"))
        lines.append(f"{each.place}: {each.code}: {first}")
        lines += [f"  {line}" for line in (*rest, f"hint: {each.hint}")]
    said += f", {counted(len(found), 'finding')}" * bool(found)
    return Step(name, _state(found), said, "\n".join(lines), annotations=found)
