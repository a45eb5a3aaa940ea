"""What the repository around the specs says: its manifests, and what commits allow."""

import os
import re
from functools import cached_property
from pathlib import Path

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
        # On Windows, the current folder may be a mapped drive or have a short name.
        self._here = Path.cwd().resolve()
        is_beside = folder.name == USUAL_FOLDER and self._here not in folder.parents
        self._without_git = self._from_here(folder.parent) if is_beside else Path()

    @cached_property
    def manifests(self) -> list[Path]:
        """Also each `AGENTS.md`."""
        if not self._top:
            return sorted(
                path for name in _NAMES for path in self._without_git.rglob(name)
            )
        return self.files(*(f"**/{name}" for name in _NAMES))

    def files(self, *globs: str) -> list[Path]:
        """What git ignores is no part of a pull request."""
        if not self._top:
            return []
        specs = (f":(glob){glob}" for glob in globs)
        listing = self._git("ls-files", "-zco", "--exclude-standard", "--", *specs)
        paths = {self._top / name for name in listing.split("\0") if name}
        return sorted(map(self._from_here, paths))

    def manifests_at(self, old: str) -> dict[Path, bytes]:
        """Those of a revision, by where they would lie now."""
        if not self._top or os.path.exists(old):
            return {}
        revision, reading = old.partition(":")[0], ("--batch", "--follow-symlinks")
        return {
            self._from_here(self._top / name): run_git(
                "cat-file",
                *reading,
                cwd=self._top,
                stdin=os.fsencode(f"{revision}:{name}"),
            ).partition(b"\n")[2]
            for name in self._names_at(revision).split("\0")
            if any(map(Path(name).match, _NAMES))
        }

    def allowed_since(self, old: str) -> list[str]:
        """The values of the trailer in each commit that OLD lacks.

        git sees only a last paragraph, and a squash or a co-author adds a later one.
        """
        if not self._top or os.path.exists(old):
            return []
        commits = f"{old.partition(':')[0]}..HEAD"
        messages = self._git("log", "--format=%B", "--end-of-options", commits, "--")
        values = re.findall(rf"(?mi)^{TRAILER} *:(.*(?:\n[ \t].*)*)", messages)
        return " ".join(values).replace(",", " ").split()

    def had_no_specs(self, old: str) -> bool:
        """Whether that revision has no golden file, as tested specs would anywhere."""
        return ":" not in old and not _GOLDEN.search(self._names_at(old))

    def _from_here(self, path: Path) -> Path:
        is_in_reach = path.is_relative_to(self._here.anchor)
        return Path(os.path.relpath(path, self._here)) if is_in_reach else path

    def _names_at(self, revision: str) -> str:
        return self._git("ls-tree", "-rz", "--name-only", "--end-of-options", revision)

    def _git(self, *arguments: str) -> str:
        return os.fsdecode(run_git(*arguments, cwd=self._top or Path()))
