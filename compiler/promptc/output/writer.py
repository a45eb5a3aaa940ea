"""Carries out a plan so that no failure leaves what the next build cannot mend."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from promptc.output.plan import Plan
from promptc.spec.discovery import MANIFEST

STAGING = ".promptc-staging"


def apply(plan: Plan, out: Path) -> None:
    """Every byte is written aside first, so a full disk changes nothing."""
    staging = out / STAGING
    shutil.rmtree(staging, ignore_errors=True)
    writes = plan.missing | plan.changed
    if not writes and not plan.stale:
        return
    manifests = {
        path: writes.pop(path) for path in list(writes) if path.endswith(MANIFEST)
    }
    _check_writable(out, [*writes, *manifests, *plan.stale])
    is_new = not out.exists()
    staging.mkdir(parents=True)
    try:
        # A file is listed before it exists, and is gone before it is struck out.
        claims, contents, lists = [
            _stage(files, staging / str(number), out)
            for number, files in enumerate((plan.interim, writes, manifests))
        ]
        _move(claims)
        for path in plan.stale:
            (out / path).unlink(missing_ok=True)
        _move(contents)
        _move(lists)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                out.rmdir()
    _forget_bytecode(out / path for path in (*plan.changed, *plan.stale))
    _remove_empty_folders(out, plan.stale)


def _check_writable(out: Path, paths: Iterable[str]) -> None:
    for name in sorted({os.path.dirname(path) for path in paths}):
        folder = next(f for f in (out / name, *(out / name).parents) if f.exists())
        if not folder.is_dir():
            raise NotADirectoryError(0, "this is not a folder", str(folder))
        if not os.access(folder, os.W_OK):
            raise PermissionError(0, "this folder is read-only", str(folder))


def _stage(files: dict[str, bytes], prefix: Path, out: Path) -> dict[str, str]:
    """Write the files, and say where each one is to go."""
    moves = {}
    for number, (path, data) in enumerate(files.items()):
        draft, target = f"{prefix}-{number}", os.path.join(out, path)
        try:
            with open(draft, "wb") as file:
                file.write(data)
        except OSError as error:
            raise OSError(error.errno, error.strerror, target) from None
        moves[draft] = target
    return moves


def _move(moves: dict[str, str]) -> None:
    for folder in {os.path.dirname(target) for target in moves.values()}:
        os.makedirs(folder, exist_ok=True)
    for draft, target in moves.items():
        os.replace(draft, target)


def _forget_bytecode(files: Iterable[Path]) -> None:
    """Python misses an edit that keeps a module's size and its second of writing."""
    modules = {(file.parent, file.stem) for file in files if file.suffix == ".py"}
    for folder in {folder for folder, _ in modules}:
        for compiled in folder.glob("__pycache__/*.pyc"):
            if (folder, compiled.name.partition(".")[0]) in modules:
                compiled.unlink(missing_ok=True)


def _remove_empty_folders(out: Path, removed: Iterable[str]) -> None:
    folders = {folder for path in removed for folder in Path(path).parents[:-1]}
    for folder in sorted(folders, reverse=True):
        for empty in (out / folder / "__pycache__", out / folder):
            with suppress(OSError):
                empty.rmdir()
