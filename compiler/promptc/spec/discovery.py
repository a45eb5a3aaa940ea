"""Finds the spec files under a path, and the server to which each belongs."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from promptc.base.diagnostics import KeyPath, Place, Report, Source, SpecError
from promptc.base.failure import WrongCall
from promptc.base.files import DISK, NAME_NOT_UTF8, Files, Kind, is_utf8
from promptc.base.reads import Reads, digest_of
from promptc.base.typos import respellings_within
from promptc.ir import references
from promptc.ir.references import Declaration
from promptc.output.tree import MANIFEST
from promptc.runtime.core.errors import closest, listed
from promptc.spec.limits import MAX_FILE_BYTES
from promptc.spec.mentions import is_misnamed
from promptc.spec.models import SharedModifier, Spec, UsedLibrary
from promptc.spec.parsing import SUFFIXES, parse_spec, read_source
from promptc.spec.validation import validate

SPEC_FILE = f"{listed(SUFFIXES.values())} file"
# In the manifest of `export`. Other targets write to hidden folders.
_PLUGIN = re.compile(r"(\S+)/\.claude-plugin/")
_ENDINGS = tuple(SUFFIXES.values())
OTHER_FOLDERS = ("assets", "snapshots")
_SEEMS_SERVER = re.compile(
    r"""(?m)^[ \t[]*["']?(?:server|library)["']?[ \t]*(?:[].=]|\r?$)"""
    r'|"(?:server|library)"\s*:'
)
# The shared declarations that a prompt asks for by name.
NAMED_KEYS = ("filters", "arguments", "tools", "partials", "context", "resources")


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

    def digest(self, *keys: str | int) -> str:
        """The digest of all that is written under these keys, whatever keys those are."""
        value: Any = self.data
        for key in keys:
            value = value[key]
        damaged = sorted(map(repr, self._damaged_under.get(keys, ())))
        return digest_of((str(self.path), keys, value, damaged))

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


def entries_of(
    files: Iterable[SpecFile], key: str
) -> Iterator[tuple[Any, SpecFile, Place]]:
    """Each entry of a list such as `[[tools]]`, with its file and its place."""
    for file in files:
        for index, model in enumerate(getattr(file.spec, key)):
            yield model, file, file.place.at(key, index)


@dataclass
class ServerPaths:
    """A server's files. The first one has its `[server]`, if any has."""

    files: list[str]
    folder: Path
    # Those that are or may be its own, but cannot be used: they do not parse, or could
    # as well join another server.
    unusable: list[str] = field(default_factory=list)


@dataclass(eq=False)
class ServerFiles:
    """A server's or library's first file, and those others that have more than prompts."""

    files: list[SpecFile]
    folder: Path
    # The libraries that it names itself, by their names.
    uses: dict[str, "ServerFiles"] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """The name that its author gave it."""
        head = self.files[0].spec.server or self.files[0].spec.library
        return head.name if head else "prompts"

    @cached_property
    def homes(self) -> list["ServerFiles"]:
        """Itself, and then every library that it reaches."""
        reached = (home for used in self.uses.values() for home in used.homes)
        return [self, *dict.fromkeys(reached)]

    def files_with(self, key: str) -> Sequence[SpecFile]:
        """Each prompt asks, so this does not look through them all."""
        return self._by_key.get(key, ())

    @cached_property
    def _by_key(self) -> dict[str, list[SpecFile]]:
        by_key: dict[str, list[SpecFile]] = {}
        for file in self.files:
            for key in file.shared_keys:
                by_key.setdefault(key, []).append(file)
        return by_key

    def declared_libraries(self) -> Iterator[tuple[UsedLibrary, SpecFile, Place]]:
        return self._declared("libraries")

    def declared_modifiers(self) -> Iterator[tuple[SharedModifier, SpecFile, Place]]:
        return self._declared("modifiers")

    def _declared(self, key: str) -> Iterator[tuple[Any, SpecFile, Place]]:
        """One that is known to be wrong has been reported."""
        for model, file, place in entries_of(self.files_with(key), key):
            if not file.is_damaged(place):
                yield model, file, place

    @property
    def name(self) -> str:
        """Tells it from the project's other servers."""
        first = self.files[0]
        return str(
            first.path if first.spec.server or first.spec.library else self.folder
        )


@dataclass
class Project:
    # The project's folder. No path may lead out of it.
    root: Path
    files: Reads
    # Its keys are the real paths of all the files that a spec names as a dataset.
    datasets: Mapping[str, None]
    # False if a file of the server cannot be used: an unknown name may be in it.
    complete: bool = True
    # The folders of a server and then of its libraries, if it has any.
    homes: Sequence[Path] = ()

    def library_of(self, file: Path) -> Path | None:
        """The folder of the library that holds a file. No path in it may lead out."""
        if len(self.homes) < 2:
            return None
        folders, above = self._homes_by_path, Path(os.path.abspath(file)).parents
        home = next((folders[each] for each in above if each in folders), self.homes[0])
        return None if home is self.homes[0] else home

    @cached_property
    def _homes_by_path(self) -> dict[Path, Path]:
        return {Path(os.path.abspath(home)): home for home in self.homes}

    def resolve(self, name: str, beside: Path, place: Place) -> Path:
        """The existing file that `name` means in the file `beside`."""
        path = Path(os.path.normpath(beside.parent / name.replace("\\", "/")))
        root = self.library_of(beside) or self.root
        if "\0" in name or not _is_inside(path, root, self.files):
            raise SpecError(
                "outside-folder",
                f"{name!r} leads outside {root.as_posix()}",
                place,
                "move the file into that folder; links are followed",
            )
        if self.files.kind(path) != "file":
            is_folder = self.files.kind(path.parent) == "folder"
            entries = self.files.entries(path.parent) if is_folder else {}
            near = sorted(entries.keys() - {path.name})
            match = closest(path.name, near)
            hint = f"paths are relative to {beside.name}"
            if match:
                hint = f"did you mean '{name.removesuffix(path.name)}{match}'?"
            # Few keys take a folder, so one is only named in the hint.
            guess = None if entries.get(match or "") == "folder" else match
            fixes = respellings_within(place, path.name, guess, near)
            message = f"there is no file {name!r}"
            raise SpecError("missing-file", message, place, hint, *fixes)
        if references.are_wanted():
            start = Place(Source(path.as_posix(), "")).inside(0, 0)
            references.note(Declaration("file", path.name, start), place)
        return path


def seems_a_server(data: bytes) -> bool:
    """Whether a TOML or JSON file may start a server or library, even if it is broken."""
    return bool(_SEEMS_SERVER.search(data.decode("ascii", "ignore").replace("\0", "")))


def _is_inside(path: Path, root: Path, files: Files) -> bool:
    return Path(files.real(path)).is_relative_to(files.real(root))


def spec_paths(folder: Path) -> Iterator[Path]:
    """The spec files in a folder, at any depth."""
    found = _walk(str(folder), None, DISK)
    return (Path(name) for name, _ in found if name.lower().endswith(_ENDINGS))


def _walk(folder: str, root: str | None, files: Files) -> Iterator[tuple[str, Kind]]:
    """The specs and what may hide some, in an order that is the same on every system."""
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
        target = files.kind(path) if kind == "link" else kind
        if (
            target != "folder"
            and (name.lower().endswith(_ENDINGS) or is_misnamed(name))
            or kind == "file"
            and _is_text(name)
        ):
            yield path, kind
        elif name in OTHER_FOLDERS or name in exported:
            continue
        elif kind == "folder":
            folders.append(path)
        elif target is None or (target == "folder" and _hides_specs(path, root, files)):
            yield path, kind
    for path in folders:
        if _is_empty_submodule(path, files):
            yield path, "folder"
        elif not files.kind(os.path.join(path, MANIFEST)):
            yield from _walk(path, root, files)


def _is_text(name: str) -> bool:
    """Markdown that is no spec, though it may be meant as one."""
    lower = name.lower()
    return lower.endswith(".md") and not (lower.endswith(_ENDINGS) or is_misnamed(name))


def _hides_specs(link: str, root: str | None, files: Files) -> bool:
    """Whether it leads to specs that are found in no other way."""
    if root is None or _is_inside(Path(link), Path(root), files):
        return False
    return any(name.lower().endswith(_ENDINGS) for name, _ in _walk(link, None, files))


def _is_empty_submodule(folder: str, files: Files) -> bool:
    if files.entries(folder):
        return False
    path = Path(files.real(folder))
    return any(
        re.search(
            rf'(?m)^\s*path\s*=\s*"?{re.escape(path.relative_to(top).as_posix())}"?\s*$',
            files.read(top / ".gitmodules").decode(errors="replace"),
        )
        for top in path.parents
        if files.kind(top / ".gitmodules") == "file"
    )


def find_specs(path: Path, files: Files) -> tuple[dict[str, Kind], list[str]]:
    """The spec files at a path, of which there is at least one, and other Markdown."""
    kind = files.kind(path)
    if kind is None:
        raise WrongCall(f"{path} does not exist; `promptc init` starts a project")
    if kind != "folder" and not path.name.lower().endswith(_ENDINGS):
        raise WrongCall(f"{path} is not a {SPEC_FILE}")
    if kind != "folder":
        return {str(path): kind}, []
    found = dict(_walk(str(path), str(path), files))
    texts = [name for name, kind in found.items() if kind == "file" and _is_text(name)]
    for name in texts:
        del found[name]
    if not found:
        raise WrongCall(f"{path} holds no {SPEC_FILE}")
    return found, texts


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
    place = Place(Source(path.as_posix(), ""))
    if kind == "folder":
        message = "this git submodule is not checked out, so its specs are missing"
        hint = "run `git submodule update --init --recursive`"
        raise SpecError("unreadable", message, place, hint)
    if kind != "file" and (
        files.kind(path) != "file" or (root and not _is_inside(path, root, files))
    ):
        raise SpecError(
            "unreadable",
            "this is not a regular file inside the project's folder",
            place,
            "put the file or folder itself here, not a link to it",
        )
    if is_misnamed(path.name):
        raise SpecError(
            "unreadable",
            "this is named almost like a spec, and no spec uses it",
            place,
            f"end its name in {listed(_ENDINGS)}, or move it to assets/",
        )
    # Generated files name it, from the server's folder.
    if not is_utf8(str(path.relative_to(root)) if root else path.name):
        raise SpecError("encoding", NAME_NOT_UTF8, place, "rename it")
    source = read_source(path, files)
    data = parse_spec(source)
    place = Place(_WatchedSource(source, lambda: files.read(path, MAX_FILE_BYTES)))
    return SpecFile(path, place, data, *validate(data, place, report))


def group_files(
    starts_server: Mapping[str, bool],
    unparsed: Collection[str],
    load: Callable[[str], SpecFile],
    root: Path,
    report: Report,
) -> list[ServerPaths]:
    """Each of the files joins the nearest server in or above its folder."""
    servers = {
        path: ServerPaths([], Path(path).parent)
        for path, starts in starts_server.items()
        if starts
    }
    by_folder = defaultdict(list)
    for path, server in servers.items():
        by_folder[server.folder].append(path)
    if not servers:
        servers[""], by_folder[root] = ServerPaths([], root), [""]

    @cache
    def nearest(folder: str) -> list[str]:
        above = (Path(folder), *Path(folder).parents)
        return next((by_folder[p] for p in above if by_folder[p]), [])

    for path in sorted(starts_server, key=lambda path: path not in servers):
        candidates = [path] if path in servers else nearest(os.path.dirname(path))
        if len(candidates) == 1 and path not in unparsed:
            servers[candidates[0]].files.append(path)
            continue
        for candidate in candidates:
            servers[candidate].unusable.append(path)
        if path in unparsed:
            continue
        if candidates:
            names = listed([Path(candidate).name for candidate in candidates])
            report.error(
                "ambiguous-server",
                f"this file could join the server of {names}",
                load(path).place,
                "give each server a folder of its own",
            )
        elif not any(Path(other).parent in Path(path).parents for other in unparsed):
            report.error(
                "no-server",
                "neither this file's folder nor one above it has a [server]",
                load(path).place,
                "move it beside a server's file, or give it a [server] table",
            )
    return list(servers.values())
