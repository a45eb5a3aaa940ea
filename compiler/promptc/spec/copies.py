"""The copies of git libraries in `.libraries/`, each with a record of what was copied.

A copy keeps the paths of its repository, so that a library's own `path` to another holds.
"""

import hashlib
import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

from pydantic import ValidationError

from promptc.base.diagnostics import Place, Source, SpecError
from promptc.base.files import Files
from promptc.base.line_ends import with_lf
from promptc.spec import models

FOLDER = ".libraries"
MAX_FILES = 20_000
MAX_BYTES = 200_000_000

_REVISION = re.compile(r"\w[\w./@+-]*")
# Over HTTP, the user's name may be a token, and so may the query.
_CREDENTIALS = re.compile(r"(?i)(?:(https?://)[^\s/]*|(://[^\s/:@]*):[^\s/]*(?=@))@")
_QUERY = re.compile(r"(?i)(https?://[^\s?]*)\?[^\s'\"]*")


def without_secrets(text: str) -> str:
    """The text, with no password or token in any URL."""
    bare = _CREDENTIALS.sub(lambda found: found[1] or f"{found[2]}@", text)
    return _QUERY.sub(r"\1", bare)


class Origin(NamedTuple):
    git: str
    rev: str
    path: str


def origin_of(entry: models.UsedLibrary, place: Place) -> Origin:
    """Of an entry that has `git`. Nothing in it can be read as an option."""
    url = entry.git or ""
    path = posixpath.normpath((entry.path or ".").replace("\\", "/"))
    if not url or not url.isprintable() or re.match(r"-|[\w+.-]*::", url):
        hint = "write it as https://HOST/PATH, git@HOST:PATH or a folder's path"
        raise SpecError("invalid-value", "this is no git URL", place.at("git"), hint)
    if entry.rev is None:
        hint = f'add rev{place.equals}"v1.0.0", or a branch or commit'
        raise SpecError("missing-key", "a library from git needs 'rev'", place, hint)
    if not _REVISION.fullmatch(entry.rev):
        message, hint = f"{entry.rev!r} is no revision", "name a tag, branch or commit"
        raise SpecError("invalid-value", message, place.at("rev"), hint)
    if path.partition("/")[0] in ("", "..") or not path.isprintable():
        message, hint = "this path leaves the repository", "write it from its top"
        raise SpecError("outside-folder", message, place.at("path"), hint)
    return Origin(without_secrets(url), entry.rev, path)


class Record(models.Table):
    """The content of `.libraries/NAME.json`."""

    format: Literal[1] = 1
    git: str
    rev: str
    path: str
    version: str
    commit: str
    # Of `files`, which has that of each file.
    digest: str
    files: dict[str, str]

    @property
    def origin(self) -> Origin:
        return Origin(self.git, self.rev, self.path)

    def encode(self) -> bytes:
        return f"{json.dumps(self.model_dump(), indent=2)}\n".encode()


def file_digest(data: bytes) -> str:
    """The same in a checkout that has other line ends."""
    return hashlib.sha256(with_lf(data)).hexdigest()


def total_digest(digests: Mapping[str, str]) -> str:
    return file_digest(json.dumps(digests, sort_keys=True).encode())


def read_records(folder: Path, files: Files) -> dict[str, Record]:
    """By the name of the library, and so of its copy's folder."""
    records = {}
    names = files.entries(folder) if files.kind(folder) == "folder" else ()
    for name in sorted(n for n in names if n.endswith(".json") and n[0] != "."):
        try:
            record = Record.model_validate_json(files.read(folder / name, MAX_BYTES))
        except (ValidationError, OSError):
            record = None
        if record is None or record.digest != total_digest(record.files):
            place = Place(Source((folder / name).as_posix(), ""))
            hint = "restore it from git, or delete it and its folder and run `promptc update`"
            message = "this is not as `promptc update` wrote it"
            raise SpecError("library-copy", message, place, hint)
        records[name.removesuffix(".json")] = record
    return records


def is_copied(name: str) -> bool:
    """Whether a file or folder of this name counts as part of a library."""
    return name == FOLDER or not (name.startswith(".") or name == "__pycache__")


def bears_on_users(path: str) -> bool:
    """Takes a path in a library. Its users have golden files and answers of their own."""
    steps = path.split("/")
    return steps[0] not in ("snapshots", "answers") and all(map(is_copied, steps))


def digests_in(
    folder: Path, files: Files, recorded: Iterable[str] = ()
) -> dict[str, str]:
    """Of each file, by its path in the folder. A link has a blank one.

    A hidden folder counts only if it leads to one of the `recorded` paths.
    """
    ways = {above.as_posix() for path in recorded for above in PurePath(path).parents}

    def walk(prefix: str) -> Iterator[tuple[str, str]]:
        for name, kind in files.entries(folder / prefix).items():
            if kind == "folder" and (is_copied(name) or prefix + name in ways):
                yield from walk(f"{prefix}{name}/")
            elif is_copied(name):
                path = prefix + name
                yield path, (
                    file_digest(files.read(folder / path)) if kind == "file" else ""
                )

    return dict(walk("")) if files.kind(folder) == "folder" else {}


def find_copy(origin: Origin, beside: Path, place: Place, files: Files) -> Path:
    """The folder that stands for the library's repository, if it is as it was copied."""
    records, hint = read_records(beside / FOLDER, files), "run `promptc update`"
    name = next((n for n, record in records.items() if record.origin == origin), None)
    if name is None:
        others = [
            r.rev for r in records.values() if origin._replace(rev=r.rev) == r.origin
        ]
        message = f"this library has no copy in {(beside / FOLDER).as_posix()}"
        if others:
            message = f"the copy of this library is of {others[0]}, not {origin.rev}"
        raise SpecError("library-copy", message, place.at("rev"), hint)
    copy, wanted = beside / FOLDER / name, records[name].files
    found = digests_in(copy, files, wanted)
    if edited := edited_files(found, wanted):
        message = f"{(copy / edited[0]).as_posix()} is not as it was copied"
        hint = f"make the change in the library itself; delete {copy.as_posix()} and {hint}"
        raise SpecError("library-copy", message, place.at("rev"), hint)
    if missing := wanted.keys() - found:
        message = f"{(copy / min(missing)).as_posix()} is missing from the copy"
        hint += f", and commit all of {FOLDER}/"
        raise SpecError("library-copy", message, place.at("rev"), hint)
    return copy


def edited_files(found: Mapping[str, str], wanted: Mapping[str, str]) -> list[str]:
    return sorted(path for path in found if found[path] != wanted.get(path))
