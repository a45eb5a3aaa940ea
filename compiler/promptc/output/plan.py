"""Compares trees with what an output folder holds. It changes nothing."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from promptc.base.failure import Failure
from promptc.base.files import DISK
from promptc.output.manifest import format_manifest, read_manifest
from promptc.output.tree import Tree


@dataclass
class Plan:
    """Paths are relative to the output folder."""

    out: Path
    missing: dict[str, bytes] = field(default_factory=dict)
    changed: dict[str, bytes] = field(default_factory=dict)
    stale: list[str] = field(default_factory=list)
    # What promptc did not generate, where it would have to write.
    in_the_way: list[str] = field(default_factory=list)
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
    plan, wanted = Plan(out), dict[str, bytes]()
    # Manifests are pooled, so a file may pass from one tree to another.
    ownership = Ownership(out)
    modes: dict[str, bool] = {}
    for tree in trees:
        prefix, manifest = tree.prefix, tree.prefix + tree.manifest
        listed = read_manifest(out / manifest).paths
        ownership.add(tree, [*listed, tree.manifest])
        plan.manifests.add(manifest)
        if not tree.files:
            continue
        listing = {tree.manifest: format_manifest(tree.source, tree.files)}
        add_once(wanted, out, prefix, {**tree.files, **listing})
        if not listed >= tree.files.keys():
            plan.interim[manifest] = format_manifest(
                tree.source, {*listed, *tree.files}
            )
        if tree.executable is not None:
            modes |= run_bits(tree)
    plan.executable = {path for path, has_bit in modes.items() if has_bit}
    plan.stale = sorted(
        filter(ownership.owns, ownership.folders.keys() - wanted.keys())
    )
    compare(plan, wanted, modes, ownership)
    return plan


def add_once(
    wanted: dict[str, bytes], out: Path, prefix: str, files: Mapping[str, bytes]
) -> None:
    """Add a tree's files, and refuse any that another tree has."""
    added = {prefix + path: data for path, data in files.items()}
    if twice := added.keys() & wanted.keys():
        raise Failure(f"{out / min(twice)} would be generated twice")
    wanted.update(added)


def run_bits(tree: Tree) -> dict[str, bool]:
    """Whether each file is to have the run bit, on a system that has one."""
    if os.name != "posix":
        return {}
    prefix, runnable = tree.prefix, tree.executable or ()
    return {prefix + path: path in runnable for path in tree.files}


class Ownership:
    """Only what would be changed is looked at, as resolving every path is slow."""

    def __init__(self, out: Path) -> None:
        self._out = out
        # Each listed path, with the folder of the tree that lists it.
        self.folders: dict[str, str] = {}
        self._real = cache(lambda name: Path(os.path.realpath(out / name)))

    def add(self, tree: Tree, paths: Iterable[str]) -> None:
        prefix = tree.prefix
        self.folders |= {prefix + path: tree.folder for path in paths}

    def owns(self, path: str) -> bool:
        """Whether it is listed, and is a regular file that lies inside its tree."""
        folder, file = self.folders.get(path), os.path.join(self._out, path)
        # Another spelling, as with `./`, could stand for a file that is still wanted.
        if folder is None or not {"", ".", ".."}.isdisjoint(path.split("/")):
            return False
        if os.path.islink(file) or not os.path.isfile(file):
            return False
        return self._real(os.path.dirname(path)).is_relative_to(self._real(folder))


def compare(
    plan: Plan, wanted: dict[str, bytes], modes: dict[str, bool], ownership: Ownership
) -> None:
    root = os.path.join(plan.out, "")
    leaving = {root + path for path in plan.stale}
    # Where letter case is ignored, a file's old spelling is found under its new one.
    respelled = {file.casefold(): file for file in leaving}
    for path, data in wanted.items():
        file = root + path
        if respelled and _is_same(file, respelled.get(file.casefold())):
            plan.missing[path] = data
        elif holds(file, data, modes.get(path)):
            continue
        elif not os.path.lexists(file) or _is_emptied(file, leaving):
            plan.missing[path] = data
        elif ownership.owns(path):
            plan.changed[path] = data
        else:
            plan.in_the_way.append(path)


def holds(file: str, data: bytes, is_executable: bool | None) -> bool:
    try:
        if DISK.read(file, len(data)) != data:
            return False
    except OSError:
        return False
    return is_executable is None or is_executable == bool(os.stat(file).st_mode & 0o100)


def _is_same(file: str, other: str | None) -> bool:
    return other is not None and os.path.exists(file) and os.path.samefile(file, other)


def _is_emptied(folder: str, leaving: set[str]) -> bool:
    """Whether it is a folder that goes with the stale files in it."""
    if os.path.islink(folder) or not os.path.isdir(folder):
        return False
    inside = [os.path.join(folder, name) for name in os.listdir(folder)]
    return bool(inside) and all(p in leaving or _is_emptied(p, leaving) for p in inside)
