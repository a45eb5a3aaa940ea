"""What the repository around the specs says: its manifests, and what commits allow."""

import os
import re
from functools import cached_property
from pathlib import Path

from promptc.output.manifest import Manifest, parse_manifest
from promptc.workspace.git import run_git
from promptc.workspace.scope import USUAL_FOLDER

TRAILER = "Promptc-Allow"
_NAMES = (".promptc-*", "AGENTS.md")
_GOLDEN = re.compile(r"(?:^|[/\0])snapshots/[^\0]*\.golden\0")


class Repository:
    """Outside git, it is the current folder, or the one that holds `specs`."""

    def __init__(self, specs: Path) -> None:
        folder = specs.resolve()
        tops = (top for top in (folder, *folder.parents) if (top / ".git").exists())
        self._top = next(tops, None)
        is_beside = folder.name == USUAL_FOLDER and Path.cwd() not in folder.parents
        self._without_git = Path(os.path.relpath(folder.parent) if is_beside else ".")

    @cached_property
    def manifests(self) -> list[Path]:
        """Also each `AGENTS.md`. What git ignores is no part of a pull request."""
        if not self._top:
            return sorted(
                path for name in _NAMES for path in self._without_git.rglob(name)
            )
        globs = (f":(glob)**/{name}" for name in _NAMES)
        listing = self._git("ls-files", "-zco", "--exclude-standard", "--", *globs)
        paths = {self._top / name for name in listing.split("\0") if name}
        return sorted(Path(os.path.relpath(path)) for path in paths)

    def manifests_at(self, old: str) -> dict[Path, Manifest]:
        """Those of a revision, by where they would lie now."""
        if not self._top or os.path.exists(old):
            return {}
        revision = old.partition(":")[0]
        return {
            Path(os.path.relpath(self._top / name)): parse_manifest(
                os.fsencode(self._git("cat-file", "blob", f"{revision}:{name}"))
            )
            for name in self._names_at(revision).split("\0")
            if Path(name).name.startswith(".promptc-")
        }

    def allowed_since(self, old: str) -> list[str]:
        """The values of the trailer in each commit that OLD lacks."""
        if not self._top or os.path.exists(old):
            return []
        values = f"--format=%(trailers:key={TRAILER},valueonly,unfold)"
        commits = f"{old.partition(':')[0]}..HEAD"
        listing = self._git("log", values, "--end-of-options", commits, "--")
        return listing.replace(",", " ").split()

    def had_no_specs(self, old: str) -> bool:
        """Whether that revision has no golden file, as tested specs would anywhere."""
        return ":" not in old and not _GOLDEN.search(self._names_at(old))

    def _names_at(self, revision: str) -> str:
        return self._git("ls-tree", "-rz", "--name-only", "--end-of-options", revision)

    def _git(self, *arguments: str) -> str:
        return os.fsdecode(run_git(*arguments, cwd=self._top or Path()))
