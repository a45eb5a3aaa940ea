"""Specs as they were at a git revision.

They are checked out into a temporary folder, through an index of our own. That treats
links, line ends and large files as the working tree's checkout did, and leaves the
repository as it is. A submodule's files are added to that index at the commit that the
revision names, so nothing of today's working tree takes part. The files pass for the
repository's own, so the cache has the result of each prompt whose files are the same.
"""

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from promptc.base.failure import Failure, WrongCall
from promptc.base.files import DISK, Files, Kind
from promptc.base.progress import Progress, unseen
from promptc.spec.parsing import format_of
from promptc.workspace.cache import Cache
from promptc.workspace.git import LINK, SUBMODULE, run_git
from promptc.workspace.pipeline import Analysis, Workspace
from promptc.workspace.scope import (
    USUAL_FOLDER,
    Scope,
    absolute,
    find_project,
    find_projects,
    server_files,
)

# Of a golden file, only its server's folder matters.
_GOLDEN = re.compile(r"((?:.*/)?snapshots/[^/]+)/.*\.golden")


class AbsentAtRevision(WrongCall):
    """The revision is there, but the path is not in it."""


def revision_and_paths(side: str, other: str | Scope) -> tuple[str, Sequence[Path]]:
    """Takes REVISION:PATH apart. A bare revision means the paths of the `other` side."""
    revision, _, path = side.partition(":")
    if not revision:
        raise WrongCall(f"{side!r} is neither a path nor a git revision")
    if not path and isinstance(other, Scope):
        return revision, other.parts or [other.path]
    others = other if os.path.exists(str(other)) else str(other).partition(":")[2]
    return revision, [Path(path or str(others) or USUAL_FOLDER)]


def analyse_at(
    revision: str, paths: Sequence[Path], progress: Progress = unseen
) -> Analysis:
    """The project of the paths as git has it. Only the analysis keeps its files."""
    with TemporaryDirectory(prefix="promptc_") as scratch:
        checkout = _Checkout(revision, paths[0], Path(scratch).resolve())
        copies = [copy for path in paths for copy in checkout.find(path)]
        # From there, positions name the files as the repository does.
        with chdir(checkout.top):
            scope, *others = find_projects(copies)
            if others:
                raise WrongCall(
                    f"at {revision}, {scope} and {others[0]} are two projects"
                )
            checkout.add(scope.path)
            # What lies beside the paths decides whether a file stands alone.
            scope = find_projects(copies)[0]
        cache = Cache.of_user(scope.path, checkout.repository).for_revisions()
        workspace, added = Workspace(scope.path, cache, scope.parts), set[Path]()
        files = _InPlaceOf(checkout.repository, checkout.top)
        # Each library may need more.
        while wanted := workspace.find_libraries(files) - added:
            added |= wanted
            outside = [f for f in wanted if not f.is_relative_to(scope.path)]
            if not [folder for folder in outside if checkout.add(folder)]:
                break
        with chdir(checkout.top):
            return workspace.analyse(files, progress)


class _InPlaceOf(Files):
    """The disk as if a checkout and its repository had changed places, seen from there."""

    def __init__(self, repository: Path, checkout: Path) -> None:
        self._checkout = ours = os.path.join(checkout, "")
        theirs = os.path.join(repository, "")
        self._swaps = (ours, theirs), (theirs, ours)

    def read(self, path: str | Path, limit: int = sys.maxsize) -> bytes:
        return DISK.read(self._swapped(path), limit)

    def kind(self, path: str | Path) -> Kind | None:
        return DISK.kind(self._swapped(path))

    def entries(self, folder: str | Path) -> Mapping[str, Kind]:
        return DISK.entries(self._swapped(folder))

    def real(self, path: str | Path) -> str:
        return self._swapped(DISK.real(self._swapped(path)))

    def can_run(self, path: str | Path) -> bool:
        return DISK.can_run(self._swapped(path))

    def _swapped(self, path: str | Path) -> str:
        for old, new in self._swaps:
            if (name := f"{path}{os.sep}").startswith(old):
                return (new + name.removeprefix(old))[:-1]
        return os.path.join(self._checkout, path)


def _prefix(folder: Path) -> str:
    """How git's names of the files in it start."""
    return "".join(f"{step}/" for step in folder.parts)


class _Checkout:
    """A revision's files, which are written under `top` as they are needed."""

    def __init__(self, revision: str, path: Path, scratch: Path) -> None:
        self._revision, self._scratch, self.top = revision, scratch, scratch / "tree"
        self._objects: list[str] = []
        self._written: set[str] = set()
        # Where links led, as they may form a circle.
        self._followed: set[Path] = set()
        unknown = f"{revision} is neither a path nor a git revision"
        try:
            self.repository = self._repository_of(absolute(path))
        except Failure as failure:
            raise WrongCall(f"{unknown} ({failure})") from None
        try:
            verify = ("rev-parse", "--verify", "--end-of-options")
            self._git("read-tree", self._git(*verify, f"{revision}^{{tree}}"))
        except Failure:
            raise WrongCall(
                f"{unknown}; a shallow clone may need `git fetch` first"
            ) from None
        self._list()
        # The search for a project ends here.
        (self.top / ".git").mkdir(parents=True)

    def find(self, path: Path) -> list[Path]:
        """The path from `top`, or for a new part of a server, that server's file."""
        inside = self._inside(path)
        if self.add(inside):
            return [inside]
        if (today := find_project(path)).parts:
            servers = map(self._inside, server_files(path) or [today.path])
            if found := [server for server in servers if self.add(server)]:
                return found
        raise AbsentAtRevision(
            f"{self._revision} has no {inside.as_posix()}; if the specs were elsewhere,"
            f" name them as {self._revision}:PATH"
        )

    def add(self, path: Path) -> bool:
        """Write the path and what tells its project. Returns whether it is there."""
        above = {step.as_posix() for step in (path, *path.parents)}
        while submodules := [
            name
            for name, (mode, _) in self._entries.items()
            if mode == SUBMODULE and (name in above or name.startswith(_prefix(path)))
        ]:
            self._graft(submodules)
        # A single file can refer to anything in its folder.
        is_file = self._mode(path) not in (None, LINK)
        below = _prefix(path.parent if is_file else path)
        goldens = tuple(_prefix(Path(step, "snapshots", "prompts")) for step in above)
        self._write(
            name
            for name in self._entries
            if name in above
            or name.startswith((below, *goldens))
            or ((name.rpartition("/")[0] or ".") in above and format_of(name))
        )
        for link in (
            step for step in (path, *path.parents) if self._mode(step) == LINK
        ):
            target = Path(os.path.realpath(self.top / link)) / path.relative_to(link)
            if not target.is_relative_to(self.top):
                raise Failure(
                    f"at {self._revision}, {link.as_posix()} is a link that leads out of"
                    " the repository, so git does not have what it held"
                )
            if (real := target.relative_to(self.top)) not in self._followed:
                self._followed.add(real)
                self.add(real)
        return (self.top / path).exists()

    def _mode(self, path: Path) -> str | None:
        entry = self._entries.get(path.as_posix())
        return entry[0] if entry else None

    def _repository_of(self, path: Path) -> Path:
        """The innermost one, or its superproject if the command was run from there."""
        here, folder = Path.cwd(), next(f for f in (path, *path.parents) if f.is_dir())
        top = Path(self._git("rev-parse", "--show-toplevel", cwd=folder)).resolve()
        while not here.resolve().is_relative_to(top) and (
            outer := self._git("rev-parse", "--show-superproject-working-tree", cwd=top)
        ):
            top = Path(outer).resolve()
        return top

    def _inside(self, path: Path) -> Path:
        """Links in the repository stay, as they may have led elsewhere at the revision."""
        path = absolute(path)
        for step in reversed((path, *path.parents)):
            if (real := step.resolve()).is_relative_to(self.repository):
                return real.relative_to(self.repository) / path.relative_to(step)
        raise WrongCall(f"{path} is not in the repository {self.repository}")

    def _list(self) -> None:
        lines = self._git("ls-files", "-z", "--stage").split("\0")
        rows = (line.partition("\t") for line in lines if line)
        # The mode and the object of each file.
        self._entries = {name: facts.split()[:2] for facts, _, name in rows}

    def _graft(self, submodules: Iterable[str]) -> None:
        """Put each submodule's files in the place of its entry."""
        # That of a submodule which has since been moved or removed is kept in here.
        common = self.repository / self._git("rev-parse", "--git-common-dir")
        for parent, folders, _ in os.walk(common / "modules"):
            if "objects" in folders:
                self._objects.append(os.path.join(parent, "objects"))
                folders.remove("objects")
        for name in submodules:
            commit, folder = self._entries[name][1], self.repository / name
            if (folder / ".git").exists():
                with suppress(Failure):
                    own = self._git("rev-parse", "--git-path", "objects", cwd=folder)
                    self._objects.append(str(folder / own))
            self._git("update-index", "--force-remove", "--", name)
            try:
                self._git("read-tree", f"--prefix={name}/", commit)
            except Failure:
                raise Failure(
                    f"at {self._revision}, {name} is a submodule at commit"
                    f" {commit[:12]}, which is not here; run `git submodule update --init"
                    " --recursive`, and `git fetch` in it"
                ) from None
        self._list()

    def _write(self, names: Iterable[str]) -> None:
        needed, folders = [], set()
        for name in set(names) - self._written:
            self._written.add(name)
            if golden := _GOLDEN.fullmatch(name):
                folders.add(golden[1])
            else:
                needed.append(os.fsencode(name))
        for folder in folders:
            (self.top / folder).mkdir(parents=True, exist_ok=True)
        prefix = f"--prefix={self.top.as_posix()}/"
        self._git(
            "checkout-index", "-f", "-z", "--stdin", prefix, stdin=b"\0".join(needed)
        )

    def _git(self, *arguments: str, cwd: Path | None = None, stdin: bytes = b"") -> str:
        settings = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
        variables = {}
        if cwd is None:
            variables["GIT_INDEX_FILE"] = str(self._scratch / "index")
            stores = "GIT_ALTERNATE_OBJECT_DIRECTORIES"
            known = [os.environ.get(stores), *self._objects]
            variables[stores] = os.pathsep.join(filter(None, known))
        command, cwd = (
            "--literal-pathspecs",
            *settings,
            *arguments,
        ), cwd or self.repository
        printed = run_git(*command, cwd=cwd, stdin=stdin, variables=variables)
        return os.fsdecode(printed).rstrip("\n")
