"""A server whose prompts are checked one by one, and only when they have changed.

A save should cost one prompt's work, however many the server has. So `CheckedServer`
checks what the prompts share each time, which is little, and takes each prompt's
*summary* from the cache while nothing that it depends on has changed. A summary holds
only the prompt's findings and the names that it claims. The full IR is too large to
keep, so `family` works it out again when a command needs it, and `derive` caches what
a command makes of it.

Two things do not fit into one prompt's check. Two prompts may claim one Python name or
one bundled file, so the claims of all summaries are compared, and only those that clash
are checked in full, for their positions. And if a file of the server does not parse, a
name that seems unknown may be declared in it. Prompts are first checked as if nothing
were missing, so that those which pass keep their cached results and stay usable. Those
that fail are checked once more, leniently, to leave out the errors that only follow.
"""

from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, TypedDict, TypeVar

from promptc.base.diagnostics import Report
from promptc.base.names import Claim
from promptc.base.progress import Progress
from promptc.base.reads import Dependencies, recording
from promptc.check.library import check_bundled
from promptc.check.server import ServerChecker
from promptc.ir.references import collecting
from promptc.ir.server import Family, Server, ServerHead
from promptc.spec.discovery import Project, ServerPaths
from promptc.targets.python import checks as python
from promptc.workspace.cache import Cache
from promptc.workspace.findings import Finding, findings_of
from promptc.workspace.libraries import Entry, Loader
from promptc.workspace.outlines import SpecFiles
from promptc.workspace.references import Reference, references_of
from promptc.workspace.shared_texts import Use, uses_of

T = TypeVar("T")
# Work that a command will `derive`, with its name.
Derivation = tuple[str, Callable[["CheckedServer", Family], T]]
Ahead = Sequence[Derivation[object]]


@dataclass(frozen=True)
class _Checked:
    family: Family
    report: Report
    # Its Python names and its files in the package, which no other prompt may have too.
    names: Sequence[Claim]
    bundled: Sequence[Claim]
    dependencies: Dependencies


class _Summary(TypedDict):
    findings: list[Finding]
    # True also without a finding of its own, if it uses something that is wrong.
    failed: bool
    # For each claim, the name that it becomes and the prompt or file that wants it.
    claims: list[tuple[str, str]]
    uses: list[Use]
    aliases: list[str]


class CheckedServer:
    """Here a prompt is a family: all the versions of one name."""

    def __init__(
        self,
        paths: ServerPaths,
        specs: SpecFiles,
        project: Project,
        cache: Cache,
        earlier: Report,
        progress: Progress,
        ahead: Ahead,
    ) -> None:
        self.cache, self._progress, self._reads = cache, progress, project.files
        self.paths, loading = paths, earlier.branch()
        loader = Loader(self._reads, cache, loading)
        home = loader.home(paths, specs)
        self.files, self.library_folders = home.files, loader.folders
        # False if one of its files cannot be used, so that prompts may be missing.
        self.complete = not (paths.unusable or loading.error_count)
        project = replace(
            project,
            homes=[each.folder for each in self.files.homes],
            datasets=ChainMap(project.datasets, *loader.datasets),  # type: ignore[arg-type]
        )
        self._project = replace(project, complete=self.complete)
        self._checked: dict[str, _Checked] = {}
        self._entries: dict[str, list[Entry]] = {}
        self._entry_facts: dict[str, str] = {}
        self._list_entries(home.entries)

        self._report = report = loading.branch()
        # A prompt that passes needs nothing from a file that could not be read.
        self._checker = ServerChecker(project, self.files, report)
        self.head: ServerHead = self._checker.head
        self.shared = self._checker.shared
        # This changes with anything that every prompt depends on.
        self.settings_digest = self._checker.digest
        # The prompts that have an error. The others can be used if `is_sound`.
        self.broken: set[str] = set()
        self.is_sound = not (report.error_count or loading.error_count)
        self.findings = findings_of(report if self.complete else self._lenient[1])
        self.findings += findings_of(loading)
        self.uses = uses_of(report)
        self._ahead = ahead if self.is_sound else ()
        self._check_prompts()
        for path in (*paths.files, *paths.unusable):
            outline = specs.outlines[path]
            is_ambiguous = outline["is_parsed"] and path in paths.unusable
            self.is_sound &= not (outline["breaks_server"] or is_ambiguous)
            self.broken.update(self._entries.keys() & outline["broken_names"])

    @property
    def names(self) -> Sequence[str]:
        """The names of all its prompts, broken ones too, in the order of the specs."""
        return list(self._entries)

    @property
    def is_library(self) -> bool:
        return self.files.files[0].spec.library is not None

    def family(self, name: str) -> Family:
        """A prompt's full IR, worked out on demand. It is unsound if that is broken."""
        return self._check(name).family

    def files_of(self, name: str) -> list[str]:
        """Where a prompt is declared, and then the other files that it reads."""
        own = [entry.path for entry in self._entries[name]]
        read = self._reads.paths_read(self._check(name).dependencies)
        return list(dict.fromkeys(own + read))

    def declared_in(self, paths: Collection[str]) -> set[str]:
        """The prompts that these spec files declare, or all if they share keys with them."""
        for file in self.files.files:
            is_bare = file.shared_keys == ["server"] and file.spec.prompts
            if str(file.path) in paths and file.shared_keys and not is_bare:
                return set(self._entries)
        entries = self._entries.items()
        return {name for name, own in entries if any(e.path in paths for e in own)}

    @property
    def shared_files(self) -> list[str]:
        """The spec files that declare something for all its prompts."""
        return [str(file.path) for file in self.files.files if file.shared_keys]

    def whole(self, names: Iterable[str] | None = None) -> Server:
        """The full IR, with these prompts or else with all that are not broken."""
        names = self._usable() if names is None else list(names)
        families = map(self.family, self._progress(names, len(names), "Reading"))
        fields: dict[str, Any] = vars(self.head) | {
            "resources": tuple(self.head.resources)
        }
        return Server(**fields, families=tuple(families))

    def derive(self, what: str, work: Callable[[Family], T]) -> dict[str, T]:
        """`work(family)` by name, for each prompt that is not broken, from the cache.

        `what` names the work. That may read `head` and the analysis's `files`, and
        nothing else that can change. It returns plain data, as `Cache.remember` says.
        """
        return self._remember(what, self._usable(), partial(self._derived, what, work))

    def derived(self, derivation: Derivation[T]) -> dict[str, T]:
        what, work = derivation
        return self.derive(what, partial(work, self))

    def references(self, names: Collection[str] | None = None) -> list[Reference]:
        """The references in what the prompts share, then in these prompts or in all.

        A prompt's are kept in a cache entry of their own. They depend on the whole text of
        its files, as any position does, which its other results must not.
        """
        if names is None:
            found = self._remember("indexing", self.names, self._references_in)
        else:
            found = {name: self._references_in(name) for name in names}
        return [*self._shared_references, *chain.from_iterable(found.values())]

    @cached_property
    def _shared_references(self) -> list[Reference]:
        with collecting() as uses:
            ServerChecker(self._project, self.files, self._report.branch())
        return references_of(uses, None)

    def _references_in(self, name: str) -> list[Reference]:
        with collecting() as uses:
            checked = self._check_with(self._checker, name)
        self._reads.depend_on(checked.dependencies)
        return references_of(uses, name)

    def _usable(self) -> list[str]:
        return [name for name in self._entries if name not in self.broken]

    def _remember(
        self,
        what: str,
        names: Sequence[str],
        work: Callable[[str], T],
        ahead: Ahead = (),
    ) -> dict[str, T]:
        home, label = self.files.name, what.capitalize()
        next_ones = [
            (f"{later} {home}", partial(self._derived, later, partial(its, self)))
            for later, its in ahead
        ]
        return self.cache.remember(
            f"{what} {home}", self._reads, names, work, self._progress, label, next_ones
        )

    def _derived(self, what: str, work: Callable[[Family], T], name: str) -> T:
        checked = self._check(name)
        # Work that is done ahead comes here before the broken prompts are known.
        assert not checked.report.error_count
        result = work(checked.family)
        # Nothing needs the prompt after the command's last work, so results take its room.
        if self._ahead and what == self._ahead[-1][0]:
            del self._checked[name]
            for entry in self._entries[name]:
                entry.specs.let_go(entry.path)
        return result

    def _list_entries(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self._entries.setdefault(entry.facts.name, []).append(entry)
        for name, own in self._entries.items():
            digest = "".join([e.digest for e in own] + [h.name for h in own[0].via])
            fact = f"{self.files.name} prompt {name}"
            self._entry_facts[name] = self._reads.define(fact, digest)

    def _check(self, name: str) -> _Checked:
        if name not in self._checked:
            self._checked[name] = self._check_with(self._checker, name)
        self._reads.depend_on(self._checked[name].dependencies)
        return self._checked[name]

    def _check_with(self, checker: ServerChecker, name: str) -> _Checked:
        own = self._entries[name]
        entries = [(entry.specs[entry.path], entry.index) for entry in own]
        report = self._report.branch()
        with recording() as dependencies:
            self._reads.depend_on([self._entry_facts[name]])
            family, bundled = checker.family(entries, own[0].via, report)
            python.check_family(family, report)
            return _Checked(
                family, report, python.claims(family), bundled, dependencies
            )

    @cached_property
    def _lenient(self) -> tuple[ServerChecker, Report]:
        """A checker that is silent about names that an unreadable file may declare."""
        report = self._report.branch()
        return ServerChecker(self._project, self.files, report), report

    def _summary(self, name: str, *, lenient: bool = False) -> _Summary:
        checked = (
            self._check_with(self._lenient[0], name) if lenient else self._check(name)
        )
        self._reads.depend_on(checked.dependencies)
        findings = findings_of(checked.report)
        for found in findings:
            # A shared modifier may fit other prompts.
            if (
                found["place"]["keys"][:1] == ["modifiers"]
                and f"'{name}'" not in found["message"]
            ):
                found["hint"] += f" (found for the prompt '{name}')"
        return _Summary(
            findings=findings,
            failed=checked.report.error_count > 0,
            claims=[(key, name) for key, _ in _keys(checked.names, "name")]
            + _keys(checked.bundled, "file"),
            uses=uses_of(checked.report),
            aliases=checked.family.aliases,
        )

    def _check_prompts(self) -> None:
        summaries = self._remember("checking", self.names, self._summary, self._ahead)
        found = {name: v["findings"] for name, v in summaries.items() if v["findings"]}
        failed = [name for name, summary in summaries.items() if summary["failed"]]
        if not self.complete:
            again = partial(self._summary, lenient=True)
            for name, summary in self._remember("rechecking", failed, again).items():
                found[name] = summary["findings"]
        self.broken.update(failed)
        # The present name for each old name of a prompt.
        self.aliases = {old: n for n, s in summaries.items() for old in s["aliases"]}
        self.uses += (use for summary in summaries.values() for use in summary["uses"])
        self.findings += (finding for each in found.values() for finding in each)
        self._check_clashes(summaries)

    def _check_clashes(self, summaries: dict[str, _Summary]) -> None:
        """Only the prompts that do clash are needed in full, for their places."""
        owners = dict(_keys(self._checker.bundled, "file"))
        contested = {
            key
            for summary in summaries.values()
            for key, name in summary["claims"]
            if owners.setdefault(key, name) != name
        }
        if not contested:
            return
        clashing = {
            name: self._check(name)
            for name, summary in summaries.items()
            if any(key in contested for key, _ in summary["claims"])
        }
        report = Report()
        python.check_claims((checked.names for checked in clashing.values()), report)
        files = [claim for checked in clashing.values() for claim in checked.bundled]
        check_bundled([*self._checker.bundled, *files], report)
        self.findings += findings_of(report)
        self.broken.update(clashing)


def _keys(claims: Iterable[Claim], kind: str) -> list[tuple[str, str]]:
    return [(f"{kind} {claim.becomes.lower()}", claim.name) for claim in claims]
