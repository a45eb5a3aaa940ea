"""Works out how the copies of a project's git libraries must change. It writes nothing."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from promptc.base.diagnostics import Report
from promptc.base.failure import Failure, WrongCall
from promptc.base.files import DISK, Memory
from promptc.output.plan import Plan
from promptc.runtime.core.errors import did_you_mean, quoted
from promptc.spec import copies
from promptc.spec.copies import Origin, Record
from promptc.tools.update.fetching import Commit, File
from promptc.workspace.pipeline import Analysis, Workspace


@dataclass(frozen=True)
class Update:
    """One library's copy. Without a `new` record, no spec uses it any more."""

    # The copy's folder, which has the library's name.
    folder: Path
    old: Record | None
    new: Record | None
    files: dict[str, File]

    @property
    def record_path(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}.json")

    def changes(self) -> Iterator[tuple[str, str]]:
        """What happens to each file that differs, and its path."""
        old, new = (record.files if record else {} for record in (self.old, self.new))
        for path in sorted(old.keys() | new.keys()):
            if old.get(path) != new.get(path):
                how = "changed" if path in old else "added"
                yield how if path in new else "removed", path


def find_updates(analysis: Analysis, name: str | None) -> list[Update]:
    """Of all libraries, or of the one that has been copied under this name."""
    updates, known, report = list[Update](), set[str](), Report()
    stores: dict[Path, dict[Origin, tuple[str, Path]]] = {}
    old: dict[Path, dict[str, Record]] = {}
    for server in analysis.checked:
        store = server.files.folder / copies.FOLDER
        with report.catching():
            old[store] = copies.read_records(store, DISK)
            wanted = stores.setdefault(store, {})
            for used, file, place in server.files.declared_libraries():
                if used.git is not None:
                    wanted[copies.origin_of(used, place)] = used.git, file.path.parent
    # A library may be named in what could not be read.
    damaged = (f.damaged for s in analysis.checked for f in s.files.files)
    is_lost = any(keys[:1] != ("prompts",) for each in damaged for keys in each)
    if report.error_count or is_lost or not analysis.complete:
        found = report.diagnostics or analysis.diagnostics
        raise Failure(f"{analysis.path} has errors, so nothing was written", found)
    for store, wanted in stores.items():
        records, fetched = old[store], dict[str, Update]()
        names = {(r.git, r.path): own for own, r in records.items()}
        known.update(records)
        for origin, (url, beside) in wanted.items():
            if name and names.get((origin.git, origin.path), name) != name:
                continue
            own, record, files = _fetch(origin, url, beside)
            known.add(own)
            update = Update(store / own, records.get(own), record, files)
            if (first := fetched.setdefault(own.lower(), update)) is not update:
                raise Failure(
                    f"there are two versions of the library '{own}':"
                    f" {_source(first.new)} and {_source(record)}; use the same one"
                )
        updates += (u for u in fetched.values() if name in (None, u.folder.name))
        if name is None and analysis.has_all_servers:
            unused = records.keys() - {u.folder.name for u in fetched.values()}
            updates += (Update(store / n, records[n], None, {}) for n in sorted(unused))
    if name and not updates:
        hint = did_you_mean(name, known - {name}) or f" For a folder, write {name}/."
        raise WrongCall(
            f"{analysis.path} takes no library {quoted(name)} from git.{hint}"
        )
    return updates


def _source(record: Record | None) -> str:
    return f"{record.rev} of {record.git}" if record else ""


def _fetch(
    origin: Origin, url: str, beside: Path
) -> tuple[str, Record, dict[str, File]]:
    """The library's name, its record, and its files with those of the libraries it uses."""
    with TemporaryDirectory(prefix="promptc_") as scratch:
        commit = Commit(url, origin.rev, beside, Path(scratch))
        # It is checked in memory, as a repository that is named for the commit.
        top, files = Path(commit.id[:12]), dict[str, File]()
        workspace, added = Workspace(top / origin.path), set[Path]()
        wanted = {workspace.path}
        where = f"{origin.path} at {origin.rev} of {origin.git}"
        hint = f"{where} is no library; 'path' must name the folder with [library]"
        while wanted:
            for folder in wanted:
                files |= commit.files_in(folder.relative_to(top).as_posix())
            added |= wanted
            contents = {str(top / path): file.data for path, file in files.items()}
            try:
                analysis = workspace.analyse(
                    Memory({**contents, str(top / ".git"): b""})
                )
            except WrongCall:
                raise Failure(hint) from None
            wanted = workspace.library_folders - added
    heads = [
        s.head
        for s in analysis.checked
        if s.is_library and s.head.folder == workspace.path
    ]
    if not heads and (analysis.complete or not analysis.failed):
        raise Failure(hint)
    if analysis.failed:
        raise Failure(
            f"{where} has errors, so nothing was written", analysis.diagnostics
        )
    if len({path.casefold() for path in files}) < len(files):
        raise Failure(f"{where} has two files whose names differ only in letter case")
    digests = {path: copies.file_digest(files[path].data) for path in sorted(files)}
    record = Record(
        git=origin.git,
        rev=origin.rev,
        path=origin.path,
        version=heads[0].version,
        commit=commit.id,
        digest=copies.total_digest(digests),
        files=digests,
    )
    return heads[0].name, record, files


def as_before(updates: list[Update]) -> Memory:
    """The disk, where each old copy passes for the revision that the specs now ask for."""
    records = {
        str(u.record_path): u.old.model_copy(update=u.new.origin._asdict()).encode()
        for u in updates
        if u.old and u.new
    }
    return Memory(records, over=DISK)


def plan_for(updates: list[Update], root: Path) -> Plan:
    plan = Plan(root)
    for update in updates:
        folder, old = update.folder, update.old.files if update.old else {}
        for link in filter(os.path.islink, (folder.parent, folder, update.record_path)):
            raise Failure(f"{link} is a link, so nothing was written; remove it")
        new = update.new.files if update.new else {}
        found = copies.digests_in(folder, DISK, [*old, *new])
        # What is new already was written by an update that was killed.
        edited = [p for p in copies.edited_files(found, old) if found[p] != new.get(p)]
        if edited:
            raise Failure(
                f"{(folder / edited[0]).as_posix()} is not as it was copied, so nothing was"
                f" written; make the change in the library itself, and delete {folder.as_posix()}"
            )
        inside, record = (
            p.relative_to(root).as_posix() for p in (folder, update.record_path)
        )
        plan.stale += (f"{inside}/{path}" for path in found if path not in new)
        for path, file in update.files.items():
            is_mode_right = (
                os.name != "posix" or DISK.can_run(folder / path) == file.can_run
            )
            if found.get(path) != new[path] or not is_mode_right:
                plan.changed[f"{inside}/{path}"] = file.data
            if file.can_run:
                plan.executable.add(f"{inside}/{path}")
        plan.manifests.add(record)
        if update.new is None:
            plan.stale.append(record)
        elif update.new != update.old:
            plan.changed[record] = update.new.encode()
    return plan
