"""Works out how an output folder must change to hold some trees. It changes nothing.

Each tree has a manifest in the output, which lists its files with a digest of each.
That is the only evidence of who wrote a file, and it is committed with the files, so
every checkout comes to the same answer. `owners.claim` first decides which manifests
are this project's. The plan then compares the wanted files with the disk. It may
replace or remove a file only if one of those manifests lists it and, in a shared tree,
the digest shows that nobody has edited it since. Anything else that lies where a file
is wanted is in the way, and the writer refuses the whole plan. `--check` prints the
same plan that a write carries out, so the two cannot disagree.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from promptc.base.failure import Failure
from promptc.base.files import DISK
from promptc.base.line_ends import with_lf
from promptc.output.manifest import digest, format_manifest, read_manifest
from promptc.output.tree import Tree


@dataclass
class Plan:
    """Paths are relative to the output folder."""

    out: Path
    missing: dict[str, bytes] = field(default_factory=dict)
    changed: dict[str, bytes] = field(default_factory=dict)
    stale: list[str] = field(default_factory=list)
    # What is not promptc's to replace, where it would have to write.
    in_the_way: list[str] = field(default_factory=list)
    # Generated once, then edited by hand. If still wanted, it is also in the way.
    edited: list[str] = field(default_factory=list)
    # Hand-written, and just as it would be generated. It stays hand-written.
    identical: list[str] = field(default_factory=list)
    executable: set[str] = field(default_factory=set)
    manifests: set[str] = field(default_factory=set)
    # Manifests that list the old files and the new, for while both may exist.
    interim: dict[str, bytes] = field(default_factory=dict)

    @property
    def findings(self) -> list[tuple[str, str]]:
        """For `--check`: how each file is out of date, and its path."""
        groups = {
            "changed": [*self.changed, *self.in_the_way],
            "missing": list(self.missing),
            "stale": self.stale,
        }
        return [(how, path) for how, paths in groups.items() for path in sorted(paths)]


def make_plan(out: Path, trees: Sequence[Tree]) -> Plan:
    """`trees` are as `owners.claim` gives them."""
    planner = _Planner(out, trees)
    for tree in trees:
        planner.add(tree)
    return planner.plan


class _Planner:
    def __init__(self, out: Path, trees: Sequence[Tree]) -> None:
        self.plan = plan = Plan(out, manifests={tree.manifest_path for tree in trees})
        self._root = os.path.join(out, "")
        self._real = cache(lambda name: Path(os.path.realpath(out / name)))
        self._old = {path: read_manifest(out / path).entries for path in plan.manifests}
        # Manifests are pooled, so a file may pass from one tree to another.
        self._listed_by = {tree.manifest_path: tree for tree in trees}
        self._digests: dict[str, set[str]] = defaultdict(set)
        wanted = set(plan.manifests)
        for tree in trees:
            prefix = tree.prefix
            for name, checksum in self._old[tree.manifest_path]:
                self._listed_by[prefix + name] = tree
                self._digests[prefix + name].add(checksum)
            paths = {prefix + name for name in tree.files}
            if twice := paths & wanted:
                raise Failure(f"{out / min(twice)} would be generated twice")
            wanted |= paths
        for path in filter(self._is_listed, sorted(self._digests.keys() - wanted)):
            (plan.edited if self._is_edited(path) else plan.stale).append(path)
        self._leaving = {self._root + path for path in plan.stale}
        # Where letter case is ignored, a file's old spelling is found under its new one.
        self._respelled = {file.casefold(): file for file in self._leaving}

    def add(self, tree: Tree) -> None:
        plan, prefix, hand_written = self.plan, tree.prefix, set()
        # Windows has no run bit.
        runnable = tree.executable if os.name == "posix" else None
        plan.executable.update(prefix + name for name in runnable or ())
        for name, data in tree.files.items():
            path = prefix + name
            run_bit = None if runnable is None else name in runnable
            is_current = self._compare(path, data, run_bit, tree.shared)
            if is_current and tree.shared and path not in self._listed_by:
                plan.identical.append(path)
                hand_written.add(name)
        entries = {entry for entry in tree.entries if entry[0] not in hand_written}
        self._refuse_links(tree)
        path, old = tree.manifest_path, self._old[tree.manifest_path]
        if entries:
            self._compare(path, format_manifest(tree.header, entries), None, True)
        elif self._is_listed(path):
            plan.stale.append(path)
        if not old >= entries:
            plan.interim[path] = format_manifest(tree.header, old | entries)

    def _compare(
        self, path: str, data: bytes, run_bit: bool | None, any_line_ends: bool
    ) -> bool:
        """Whether the file is up to date. If not, the plan gets it."""
        plan, file = self.plan, self._root + path
        if self._respelled and _is_same(file, self._respelled.get(file.casefold())):
            plan.missing[path] = data
        elif _holds(file, data, run_bit, any_line_ends):
            return True
        elif not os.path.lexists(file) or _is_emptied(file, self._leaving):
            plan.missing[path] = data
        elif not self._is_listed(path):
            plan.in_the_way.append(path)
        elif self._is_edited(path):
            plan.in_the_way.append(path)
            plan.edited.append(path)
        else:
            plan.changed[path] = data
        return False

    def _is_listed(self, path: str) -> bool:
        """Whether it is listed, and is a regular file that lies inside its tree."""
        tree, file = self._listed_by.get(path), self._root + path
        # Another spelling, as with `./`, could stand for a file that is still wanted.
        if tree is None or not {"", ".", ".."}.isdisjoint(path.split("/")):
            return False
        if os.path.islink(file) or not os.path.isfile(file):
            return False
        return self._real(os.path.dirname(path)).is_relative_to(self._real(tree.folder))

    def _is_edited(self, path: str) -> bool:
        if path in self.plan.manifests or not self._listed_by[path].shared:
            return False
        data = DISK.read(self._root + path)
        return self._digests[path].isdisjoint([digest(with_lf(data)), digest(data)])

    def _refuse_links(self, tree: Tree) -> None:
        """A new file must not go through a link, into a folder that is someone else's."""
        plan, prefix = self.plan, tree.prefix
        folders = {os.path.dirname(n) for n in tree.files if prefix + n in plan.missing}
        while folders := folders - {""}:
            paths = sorted(prefix + folder for folder in folders)
            plan.in_the_way += [p for p in paths if os.path.islink(self._root + p)]
            folders = set(map(os.path.dirname, folders))


def _holds(file: str, data: bytes, run_bit: bool | None, any_line_ends: bool) -> bool:
    try:
        found = DISK.read(file, 2 * len(data))
    except OSError:
        return False
    if found != data and not (any_line_ends and with_lf(found) == with_lf(data)):
        return False
    return run_bit is None or run_bit == DISK.can_run(file)


def _is_same(file: str, other: str | None) -> bool:
    return other is not None and os.path.exists(file) and os.path.samefile(file, other)


def _is_emptied(folder: str, leaving: set[str]) -> bool:
    """Whether it is a folder that goes with the stale files in it."""
    if os.path.islink(folder) or not os.path.isdir(folder):
        return False
    # With `/` on Windows too, as in `leaving`.
    inside = [f"{folder}/{name}" for name in os.listdir(folder)]
    return bool(inside) and all(p in leaving or _is_emptied(p, leaving) for p in inside)
