"""Specs as they were at a git revision."""

import os
import subprocess
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from promptc.base.failure import Failure, WrongCall
from promptc.base.progress import Progress, unseen
from promptc.workspace.pipeline import Analysis, analyse


def revision_and_path(side: str, other: str) -> tuple[str, Path]:
    """Takes REVISION:PATH apart. A bare revision means the path of the `other` side."""
    revision, _, path = side.partition(":")
    if not revision:
        raise WrongCall(f"{side!r} is neither a path nor a git revision")
    others = other if os.path.exists(other) else other.partition(":")[2]
    return revision, Path(path or others or "specs")


def analyse_at(revision: str, path: Path, progress: Progress = unseen) -> Analysis:
    """The specs at `path` as git has them. Only the analysis keeps their files."""
    with TemporaryDirectory(prefix="promptc_") as scratch:
        top, copy = _export(revision, path, Path(scratch).resolve())
        # From there, positions name the files as the repository does.
        with chdir(top):
            return analyse(copy.relative_to(top), progress)


def _export(revision: str, path: Path, scratch: Path) -> tuple[Path, Path]:
    """Copy `path` at `revision` under `scratch`. Returns the copy of the repository's
    top folder, and that of `path`.

    This is a checkout through an index of our own. So it treats links, line ends and
    large files as the working tree's checkout did, and leaves the repository as it is.
    """
    wanted = path.resolve()
    nearby = next(folder for folder in (wanted, *wanted.parents) if folder.is_dir())
    unknown = f"{revision} is neither a path nor a git revision"
    try:
        top = _git(nearby, scratch, "rev-parse", "--show-toplevel")
    except Failure as failure:
        raise WrongCall(f"{unknown} ({failure})") from None
    repository = Path(os.fsdecode(top).rstrip("\n")).resolve()
    try:
        verify = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")
        tree = _git(repository, scratch, *verify).decode().strip()
    except Failure:
        raise WrongCall(
            f"{unknown}; a shallow clone may need `git fetch` first"
        ) from None
    _git(repository, scratch, "read-tree", tree)

    inside = wanted.relative_to(repository)
    names = _git(repository, scratch, "ls-files", "-z", "--", str(inside))
    if not names:
        raise WrongCall(
            f"{revision} has no {inside.as_posix()}; if the specs were elsewhere,"
            f" name them as {revision}:PATH"
        )
    if names == os.fsencode(inside.as_posix()) + b"\0":
        # A single file can refer to anything in its folder.
        names = _git(repository, scratch, "ls-files", "-z", "--", str(inside.parent))
    needed = [name for name in names.split(b"\0") if not name.endswith(b".golden")]
    copy = scratch / "tree"
    checkout = ("checkout-index", "-z", "--stdin", f"--prefix={copy.as_posix()}/")
    _git(repository, scratch, *checkout, stdin=b"\0".join(needed))
    return copy, copy / inside


def _git(folder: Path, scratch: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    settings = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
    # A hook inherits these, and they would hide the repository that holds the folder.
    inherited = {
        k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")
    }
    try:
        done = subprocess.run(
            ["git", "--literal-pathspecs", *settings, *arguments],
            cwd=folder,
            env={**inherited, "GIT_INDEX_FILE": str(scratch / "index")},
            input=stdin,
            capture_output=True,
            check=False,
        )
    except FileNotFoundError:
        raise Failure("git is not installed") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise Failure(f"git: {reason.removeprefix('fatal: ')}")
    return done.stdout
