"""Finds the spec files under a path, and the server to which each belongs."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from promptc.base.diagnostics import KeyPath, Place, Report, Source, SpecError
from promptc.base.failure import WrongCall
from promptc.base.files import DISK, NAME_NOT_UTF8, Files, Kind, is_utf8
from promptc.base.reads import Reads, mark_of
from promptc.output.tree import MANIFEST
from promptc.runtime.core.errors import closest, listed
from promptc.spec.limits import MAX_FILE_BYTES
from promptc.spec.models import Spec
from promptc.spec.parsing import SUFFIXES, parse_spec, read_source
from promptc.spec.validation import validate

SPEC_FILE = f"{listed(SUFFIXES.values())} file"
# In the manifest of `export`. Other targets write to hidden folders.
_PLUGIN = re.compile(r"(\S+)/\.claude-plugin/")
_ENDINGS = tuple(SUFFIXES.values())
OTHER_FOLDERS = ("assets", "snapshots")
# The shared declarations that a prompt asks for by name.
NAMED_KEYS = ("arguments", "partials", "context", "resources")


@dataclass(frozen=True, eq=False)
class SpecFile:
    path: Path
    place: Place
    # What the models were made from.
    data: dict[str, Any]
    spec: Spec
    # Keys that were reported as wrong and then dropped.
    damaged: set[KeyPath]

    @property
    def shared_keys(self) -> list[str]:
        return [key for key in self.data if key not in ("prompts", "$schema")]

    def mark(self, *keys: str | int) -> str:
        """Stands for all that is written under these keys, whatever keys those are."""
        value: Any = self.data
        for key in keys:
            value = value[key]
        damaged = sorted(map(repr, self._damaged_under.get(keys, ())))
        return mark_of((str(self.path), keys, value, damaged))

    def is_damaged(self, place: Place) -> bool:
        """Whether something in this table is known to be wrong."""
        return place.keys in self._damaged_under

    def has_lost_names(self, place: Place) -> bool:
        """Whether a list of declarations, one of its entries or a name was wrong."""
        paths, depth = self._damaged_under.get(place.keys, ()), len(place.keys)
        return any(path[depth + 1 :] in ((), ("name",)) for path in paths)

    @cached_property
    def _damaged_under(self) -> dict[KeyPath, list[KeyPath]]:
        under: dict[KeyPath, list[KeyPath]] = {}
        for path in self.damaged:
            for end in range(len(path) + 1):
                under.setdefault(path[:end], []).append(path)
        return under


@dataclass
class ServerPaths:
    """A server's files. The first one has its `[server]`, if any has."""

    files: list[str]
    folder: Path


@dataclass
class ServerFiles:
    """A server's first file, and those others that have more than prompts."""

    files: list[SpecFile]
    folder: Path

    @property
    def name(self) -> str:
        """Tells it from the project's other servers."""
        return str(self.files[0].path) if self.files[0].spec.server else ""


@dataclass
class Project:
    # The folder that was given. No path may lead out of it.
    root: Path
    files: Reads
    # Its keys are the real paths of all the files that a spec names as a dataset.
    datasets: Mapping[str, None]
    # False if a file could not be read: a name that seems unknown may be in it.
    complete: bool = True

    def resolve(self, name: str, beside: Path, place: Place) -> Path:
        """The existing file that `name` means in the file `beside`."""
        path = Path(os.path.normpath(beside.parent / name.replace("\\", "/")))
        if "\0" in name or not _is_inside(path, self.root, self.files):
            raise SpecError(
                "outside-folder",
                f"{name!r} leads outside {self.root.as_posix()}",
                place,
                "move the file into that folder; links are followed",
            )
        if self.files.kind(path) != "file":
            is_folder = self.files.kind(path.parent) == "folder"
            near = sorted(self.files.entries(path.parent)) if is_folder else []
            match = closest(path.name, (n for n in near if n != path.name))
            hint = f"paths are relative to {beside.name}"
            if match:
                hint = f"did you mean '{name.removesuffix(path.name)}{match}'?"
            raise SpecError(
                "missing-file",
                f"there is no file {name!r}",
                place,
                hint,
            )
        return path


def _is_inside(path: Path, root: Path, files: Files) -> bool:
    return Path(files.real(path)).is_relative_to(files.real(root))


def spec_paths(path: Path) -> Iterator[Path]:
    """The spec files at a path on the disk."""
    if path.is_dir():
        yield from (Path(name) for name, _ in _walk(str(path), DISK))
    else:
        yield path


def _walk(folder: str, files: Files) -> Iterator[tuple[str, Kind]]:
    """In an order that is the same on every system."""
    prefix = "" if folder == os.curdir else os.path.join(folder, "")
    entries, folders = files.entries(folder), []
    exported = {
        plugin
        for name, kind in entries.items()
        if kind == "file" and name.startswith(".promptc-plugin-")
        for plugin in _PLUGIN.findall(
            files.read(prefix + name).decode(errors="replace")
        )
    }
    for name in sorted(name for name in entries if not name.startswith(".")):
        path, kind = prefix + name, entries[name]
        if kind == "folder":
            folders += [] if name in OTHER_FOLDERS or name in exported else [path]
        elif name.lower().endswith(_ENDINGS) and (
            kind != "link" or files.kind(path) != "folder"
        ):
            yield path, kind
    for path in folders:
        if not files.kind(os.path.join(path, MANIFEST)):
            yield from _walk(path, files)


def find_specs(path: Path, files: Files) -> dict[str, Kind]:
    """The spec files at a path. There is at least one."""
    kind = files.kind(path)
    if kind is None:
        raise WrongCall(f"{path} does not exist; `promptc init` starts a project")
    if kind != "folder" and not path.name.lower().endswith(_ENDINGS):
        raise WrongCall(f"{path} is not a {SPEC_FILE}")
    if kind != "folder":
        return {str(path): kind}
    found = dict(_walk(str(path), files))
    if not found:
        raise WrongCall(f"{path} holds no {SPEC_FILE}")
    return found


class _WatchedSource(Source):
    """Work that looks past the models, as for a position, depends on the whole text."""

    def __init__(self, source: Source, read: Callable[[], object]) -> None:
        vars(self).update(vars(source), _read=read)

    def __getattribute__(self, name: str) -> Any:
        if name in ("text", "locate", "line_starts"):
            self._read()
        return super().__getattribute__(name)


def load_file(
    path: Path, kind: Kind, root: Path | None, files: Files, report: Report
) -> SpecFile:
    if kind != "file" and (
        files.kind(path) != "file" or (root and not _is_inside(path, root, files))
    ):
        raise SpecError(
            "unreadable",
            "this is not a regular file inside the folder that was given",
            Place(Source(path.as_posix(), "")),
            "put the file itself here, not a link to it",
        )
    # Generated files name it, from the server's folder.
    if not is_utf8(str(path.relative_to(root)) if root else path.name):
        place = Place(Source(path.as_posix(), ""))
        raise SpecError("encoding", NAME_NOT_UTF8, place, "rename it")
    source = read_source(path, files)
    data = parse_spec(source)
    place = Place(_WatchedSource(source, lambda: files.read(path, MAX_FILE_BYTES)))
    return SpecFile(path, place, data, *validate(data, place, report))


def group_files(
    starts_server: Mapping[str, bool],
    load: Callable[[str], SpecFile],
    project: Project,
    report: Report,
) -> list[ServerPaths]:
    """Each of the files joins the nearest server in or above its folder."""
    servers = [
        ServerPaths([path], Path(path).parent)
        for path, starts in starts_server.items()
        if starts
    ]
    if not servers:
        return [ServerPaths([*starts_server], project.root)] if starts_server else []
    by_folder = defaultdict(list)
    for server in servers:
        by_folder[server.folder].append(server)

    @cache
    def nearest(folder: str) -> list[ServerPaths]:
        above = (Path(folder), *Path(folder).parents)
        return next((by_folder[p] for p in above if by_folder[p]), [])

    for path, starts in starts_server.items():
        if starts:
            continue
        candidates = nearest(os.path.dirname(path))
        if len(candidates) == 1:
            candidates[0].files.append(path)
        elif candidates:
            names = listed([Path(server.files[0]).name for server in candidates])
            report.error(
                "ambiguous-server",
                f"this file could join the server of {names}",
                load(path).place,
                "give each server a folder of its own",
            )
            project.complete = False
        elif project.complete:
            report.error(
                "no-server",
                "neither this file's folder nor one above it has a [server]",
                load(path).place,
                "move it beside a server's file, or give it a [server] table",
            )
    return servers
