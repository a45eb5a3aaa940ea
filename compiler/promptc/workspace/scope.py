"""Finds the project that a path belongs to, in one way for every command.

A prompt means the same whichever path led to it, so a file or a subfolder is never
read without the server that it joins. The search goes upwards, as far as a folder
named `specs` or the top of the repository. It parses only the files that seem to start
a server, because it runs before the cache is opened.
"""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from pathlib import Path

from promptc.base.diagnostics import SpecError
from promptc.base.files import DISK
from promptc.spec.discovery import OTHER_FOLDERS, seems_a_server, spec_paths
from promptc.spec.limits import MAX_FILE_BYTES
from promptc.spec.models import Server, Spec
from promptc.spec.parsing import format_of, is_markdown, parse

USUAL_FOLDER = "specs"
# A folder with one of these belongs to a program, and cannot be read as specs.
_OTHER_PROJECTS = ("pyproject.toml", "package.json", "Cargo.toml")
_KEYS = "|".join(Spec.model_fields).encode()
_SEEMS_SPEC = re.compile(rb"""(?m)(^[^\w\n]*|")(%s)\b""" % _KEYS)


@dataclass(frozen=True)
class Scope:
    # What is read: the project's folder, or a spec file that stands alone.
    path: Path
    # The files and folders in it that were asked for. Without any, all of it was.
    parts: tuple[Path, ...] = ()

    def __str__(self) -> str:
        return str(self.path)


def find_project(path: Path) -> Scope:
    """The project of a spec, of a file that a spec names, or of a folder."""
    root = _find_root(absolute(path))
    if root is None or root == absolute(path):
        return Scope(path)
    return _around(path, root)


def widest_project(path: Path) -> Scope | None:
    """The `specs` around a folder that is a project by its own `[server]`."""
    above = (each for each in _folders(absolute(path)) if each != absolute(path))
    usual = next((each for each in above if each.name == USUAL_FOLDER), None)
    return _around(path, usual) if usual else None


def _around(path: Path, root: Path) -> Scope:
    """The root is relative only if the path is, which may be on another drive."""
    return Scope(root if path.anchor else Path(os.path.relpath(root)), (path,))


def find_projects(paths: Iterable[Path]) -> list[Scope]:
    """Each project once, with all the parts of it that the paths name."""
    by_root: dict[Path, list[Scope]] = {}
    for path in paths:
        scope = find_project(path)
        by_root.setdefault(absolute(scope.path), []).append(scope)
    return [_joined(scopes) for scopes in by_root.values()]


def _joined(scopes: list[Scope]) -> Scope:
    if not all(scope.parts for scope in scopes):
        return Scope(scopes[0].path)
    return Scope(scopes[0].path, tuple(p for scope in scopes for p in scope.parts))


def server_files(path: Path) -> list[Path]:
    """The files that start a server in the nearest folder, at or above the path."""
    found = (_server_files(each) for each in _folders(absolute(path)))
    return next(filter(None, found), [])


def absolute(path: str | Path) -> Path:
    """Links stay as they are, since a file joins the server of the folder it is seen in."""
    return Path(os.path.abspath(path))


def _find_root(path: Path) -> Path | None:
    """`None` if the path is a project of its own."""
    kind = DISK.kind(path)
    if kind is None or path.name == USUAL_FOLDER:
        return None
    folders = list(_folders(path))
    usual = [folder for folder in folders if folder.name == USUAL_FOLDER]
    # Golden files show where a server without a name was tested before.
    tested = [f for f in folders if DISK.kind(f / "snapshots" / "prompts")]
    # With nothing above a folder to join, its own files need not be read.
    if kind == "folder" and not any(
        folder in (*usual, *tested) or _holds_specs(folder)
        for folder in folders
        if folder != path
    ):
        return None
    if servers := server_files(path):
        home = servers[0].parent
        # A server may use files from beside its folder.
        is_library = "library" in (_data(servers[0]) or {})
        root = usual[0] if usual and home != path and not is_library else home
    else:
        above = dropwhile(lambda folder: not _holds_specs(folder), folders)
        filled = takewhile(lambda folder: _holds_specs(folder), above)
        if not (roots := tested or usual or list(filled)):
            return None
        root = roots[-1]
    if not usual and _stands_alone(path, root, servers):
        return None
    return root


def _folders(path: Path) -> Iterator[Path]:
    """The folders that could be the path's project, from the inside out."""
    is_folder = DISK.kind(path) == "folder"
    shared = {absolute(os.path.expanduser("~")), absolute(tempfile.gettempdir())}
    for step in (path, *path.parents):
        if step in shared or step == step.parent:
            return
        if (is_folder or step != path) and not _is_a_programs(step):
            yield step
        if step.name == USUAL_FOLDER or _is_top_of_repository(step):
            return
        # The folder above does not look in here for specs.
        is_hidden = step.name.startswith(".") and (is_folder or format_of(path))
        if is_hidden or (is_folder and step.name in OTHER_FOLDERS):
            return


def _is_top_of_repository(folder: Path) -> bool:
    """A submodule's top does not count, as its specs may join a server above it."""
    return bool(DISK.kind(folder / ".git")) and not any(
        DISK.kind(above / ".gitmodules") for above in folder.parents
    )


def _stands_alone(path: Path, root: Path, servers: list[Path]) -> bool:
    """Whether it is a spec among other tools' files, which no other spec joins."""
    if path.parent != root or not format_of(path) or (servers and path not in servers):
        return False
    has_others = False
    for other in spec_paths(root):
        if other != path and _joins_a_server(other):
            return False
        has_others = has_others or other != path
    return has_others


def _is_a_programs(folder: Path) -> bool:
    """Whether it has a program's project file, other than one that a spec names."""
    return folder.name != USUAL_FOLDER and any(
        DISK.kind(folder / name)
        and not any(
            name.encode() in _bytes(spec)
            for spec in _candidates(folder)
            if spec.name != name and _is_spec(spec)
        )
        for name in _OTHER_PROJECTS
    )


def _holds_specs(folder: Path) -> bool:
    return any(_is_spec(file) for file in _candidates(folder))


def _server_files(folder: Path) -> list[Path]:
    return [file for file in _candidates(folder) if starts_a_server(file)]


def _candidates(folder: Path) -> list[Path]:
    with suppress(OSError):  # a folder above the project may be closed to us
        names = sorted(DISK.entries(folder))
        return [folder / n for n in names if format_of(n) and not n.startswith(".")]
    return []


def _joins_a_server(file: Path) -> bool:
    return _is_spec(file) and not starts_a_server(file)


def starts_a_server(file: Path) -> bool:
    """A broken spec may, while another tool's `[server]` with a port does not."""
    if is_markdown(file) or not seems_a_server(_bytes(file)):
        return False
    if (data := _data(file)) is None:
        return True
    server = data.get("server", data.get("library"))
    return isinstance(server, dict) and (
        "prompts" in data or not server.keys().isdisjoint(Server.model_fields)
    )


def _is_spec(file: Path) -> bool:
    if is_markdown(file):
        return True
    if not _SEEMS_SPEC.search(_bytes(file)):
        return False
    data = _data(file)
    return (
        data is None
        or not data.keys().isdisjoint(Spec.model_fields.keys() - {"server", "library"})
        or starts_a_server(file)
    )


def _bytes(file: Path) -> bytes:
    with suppress(OSError):
        return DISK.read(file, MAX_FILE_BYTES)
    return b""


def _data(file: Path) -> dict[str, object] | None:
    with suppress(SpecError):
        return parse(file)
    return None
