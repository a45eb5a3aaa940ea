"""Finds the spec files under a path, and the server to which each belongs."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from promptc.base.diagnostics import KeyPath, Place, Report, Source, SpecError
from promptc.base.failure import WrongCall
from promptc.base.files import DISK, Files
from promptc.runtime.core.errors import closest, listed
from promptc.spec.models import Spec
from promptc.spec.parsing import parse_source, read_source
from promptc.spec.validation import validate

SUFFIXES = (".toml", ".json")
# Lists the files of a generated package, and so marks its folder as no spec.
MANIFEST = ".promptc-manifest"
_OTHER_FOLDERS = ("assets", "snapshots")


@dataclass(frozen=True, eq=False)
class SpecFile:
    path: Path
    place: Place
    spec: Spec
    # Keys that were reported as wrong and then dropped.
    damaged: set[KeyPath]

    def is_damaged(self, place: Place) -> bool:
        """Whether something in this table is known to be wrong."""
        return any(path[: len(place.keys)] == place.keys for path in self.damaged)

    def has_lost_names(self, place: Place) -> bool:
        """Whether a list of declarations, one of its entries or a name was wrong."""
        depth = len(place.keys)
        return any(
            path[:depth] == place.keys and path[depth + 1 :] in ((), ("name",))
            for path in self.damaged
        )


@dataclass
class ServerFiles:
    """A server's files. The first one has its `[server]`, if any has."""

    files: list[SpecFile]
    folder: Path


@dataclass
class Project:
    # The folder that was given. No path may lead out of it.
    root: Path
    servers: list[ServerFiles] = field(default_factory=list)
    # False if a file could not be read: a name that seems unknown may be in it.
    complete: bool = True
    files: Files = DISK

    def resolve(self, name: str, beside: Path, place: Place) -> Path:
        """The existing file that `name` means in the file `beside`."""
        path = Path(os.path.normpath(beside.parent / name.replace("\\", "/")))
        if "\0" in name or not _is_inside(path, self.root):
            raise SpecError(
                "outside-folder",
                f"{name!r} leads outside {self.root.as_posix()}",
                place,
                "move the file into that folder; links are followed",
            )
        if not os.path.isfile(path):
            near = os.listdir(path.parent) if os.path.isdir(path.parent) else []
            match = closest(path.name, (n for n in near if n != path.name))
            hint = f"paths are relative to {beside.name}"
            raise SpecError(
                "missing-file",
                f"there is no file {name!r}",
                place,
                f"did you mean '{match}'?" if match else hint,
            )
        return path


def _is_inside(path: Path, root: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def _raise(error: OSError) -> None:
    raise error


def spec_paths(path: Path) -> Iterator[Path]:
    """The spec files at a path, in an order that is the same on every system."""
    if not path.is_dir():
        yield path
        return
    for folder, folders, names in os.walk(path, onerror=_raise):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name not in _OTHER_FOLDERS
            and not os.path.exists(os.path.join(folder, name, MANIFEST))
        )
        for name in sorted(names):
            if name.lower().endswith(SUFFIXES) and not name.startswith("."):
                yield Path(folder, name)


def _load_file(path: Path, root: Path | None, report: Report) -> SpecFile:
    if not path.is_file() or (root and not _is_inside(path, root)):
        raise SpecError(
            "unreadable",
            "this is not a regular file inside the folder that was given",
            Place(Source(path.as_posix(), "")),
            "put the file itself here, not a link to it",
        )
    source = read_source(path)
    data = parse_source(source, is_json=path.suffix.lower() == ".json")
    return SpecFile(path, Place(source), *validate(data, Place(source), report))


def load_project(path: Path, report: Report) -> Project:
    is_folder = path.is_dir()
    if not path.exists():
        raise WrongCall(f"{path} does not exist; `promptc init` starts a project")
    if not is_folder and path.suffix.lower() not in SUFFIXES:
        raise WrongCall(f"{path} is not a .toml or .json file")
    project = Project(path if is_folder else path.parent)
    paths = list(spec_paths(path))
    if not paths:
        raise WrongCall(f"{path} holds no .toml or .json file")
    files = []
    for file in paths:
        with report.catching():
            files.append(_load_file(file, path if is_folder else None, report))
    project.complete = len(files) == len(paths)
    _group(files, project, report)
    return project


def _group(files: list[SpecFile], project: Project, report: Report) -> None:
    by_folder = defaultdict(list)
    for file in files:
        if file.spec.server:
            project.servers.append(ServerFiles([file], file.path.parent))
            by_folder[file.path.parent].append(project.servers[-1])
    if files and not project.servers:
        project.servers.append(ServerFiles(files, project.root))
        return
    for file in files:
        if file.spec.server:
            continue
        candidates = next((by_folder[p] for p in file.path.parents if by_folder[p]), [])
        if len(candidates) == 1:
            candidates[0].files.append(file)
        elif candidates:
            names = listed([server.files[0].path.name for server in candidates])
            report.error(
                "ambiguous-server",
                f"this file could join the server of {names}",
                file.place,
                "give each server a folder of its own",
            )
            project.complete = False
        elif project.complete:
            report.error(
                "no-server",
                "neither this file's folder nor one above it has a [server]",
                file.place,
                "move it beside a server's file, or give it a [server] table",
            )
