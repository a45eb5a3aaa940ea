"""Plans for folders in which people write too.

A manifest here has the digest of each file. So a file is promptc's only if promptc
wrote it, and only until someone edits it. That holds in every clone of a repository.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from promptc.base.files import DISK
from promptc.base.reads import mark_of
from promptc.output.manifest import format_manifest, read_manifest
from promptc.output.plan import Ownership, Plan, add_once, compare, holds, run_bits
from promptc.output.tree import Tree


@dataclass
class SealedPlan(Plan):
    # Generated once, then edited by hand. If still wanted, it is also in the way.
    edited: list[str] = field(default_factory=list)
    # Hand-written, and just as it would be generated. It stays hand-written.
    twins: list[str] = field(default_factory=list)


def sealed_paths(manifest: Path) -> Iterator[tuple[str, str]]:
    """Each path with a digest. After a merge or a killed run, a path may have two."""
    for line in read_manifest(manifest).paths:
        digest, _, path = line.partition(" ")
        yield path, digest


class _Seals(Ownership):
    def __init__(self, out: Path) -> None:
        super().__init__(out)
        self.digests: dict[str, set[str]] = defaultdict(set)

    def read(self, tree: Tree) -> None:
        for path, digest in sealed_paths(self._out / tree.folder / tree.manifest):
            self.digests[tree.prefix + path].add(digest)
            self.folders[tree.prefix + path] = tree.folder
        self.add(tree, [tree.manifest])

    def owns(self, path: str) -> bool:
        return super().owns(path) and not self.is_edited(path)

    def is_edited(self, path: str) -> bool:
        if path not in self.digests or not super().owns(path):
            return False
        data = DISK.read(self._out / path)
        # git may have changed the line ends.
        forms = data, data.replace(b"\r\n", b"\n")
        return self.digests[path].isdisjoint(map(mark_of, forms))


def make_sealed_plan(out: Path, trees: Sequence[Tree]) -> SealedPlan:
    plan, seals = SealedPlan(out), _Seals(out)
    wanted: dict[str, bytes] = {}
    modes: dict[str, bool] = {}
    for tree in trees:
        seals.read(tree)
        add_once(wanted, out, tree.prefix, tree.files)
        modes |= run_bits(tree)
    plan.executable = {path for path, has_bit in modes.items() if has_bit}
    unwanted = sorted(seals.digests.keys() - wanted.keys())
    plan.stale = [path for path in unwanted if seals.owns(path)]
    compare(plan, wanted, modes, seals)
    for path, data in list(plan.changed.items()):
        if mark_of(data) in seals.digests[path] and _has_crlf(plan, path, data, modes):
            del plan.changed[path]
    plan.edited = list(filter(seals.is_edited, [*unwanted, *plan.in_the_way]))
    absent = {*plan.missing, *plan.in_the_way}
    plan.twins = sorted(wanted.keys() - seals.digests.keys() - absent)
    for tree in trees:
        _refuse_links(plan, tree)
        _plan_manifest(plan, tree, seals)
    return plan


def _has_crlf(plan: Plan, path: str, data: bytes, modes: dict[str, bool]) -> bool:
    return holds(str(plan.out / path), data.replace(b"\n", b"\r\n"), modes.get(path))


def _refuse_links(plan: Plan, tree: Tree) -> None:
    """A new file must not go through a link, into a folder that is someone else's."""
    root, prefix = os.path.join(plan.out, tree.prefix), tree.prefix
    folders = {os.path.dirname(p) for p in tree.files if prefix + p in plan.missing}
    while folders := folders - {""}:
        plan.in_the_way += [prefix + f for f in folders if os.path.islink(root + f)]
        folders = set(map(os.path.dirname, folders))


def _plan_manifest(plan: SealedPlan, tree: Tree, seals: _Seals) -> None:
    path, twins = tree.prefix + tree.manifest, set(plan.twins)
    plan.manifests.add(path)
    lines = {
        f"{mark_of(data)} {name}"
        for name, data in tree.files.items()
        if tree.prefix + name not in twins
    }
    old = read_manifest(plan.out / path)
    if not lines:
        plan.stale += [path] * seals.owns(path)
    elif old.paths != lines or old.source != tree.source:
        writes = plan.changed if old.heading else plan.missing
        writes[path] = format_manifest(tree.source, lines, _by_path)
        if not old.paths >= lines:
            both = old.paths | lines
            plan.interim[path] = format_manifest(tree.source, both, _by_path)


def _by_path(line: str) -> list[str]:
    return line.split(" ", 1)[::-1]
