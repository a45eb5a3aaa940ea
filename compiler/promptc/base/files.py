"""`Files`, through which the front end reads, and helpers for single files."""

import errno
import os
import stat
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, Protocol

from promptc.base.failure import Failure

NOT_UTF8 = "the file is not UTF-8 text; save it as UTF-8"
NAME_NOT_UTF8 = "the name of this file or of its folder is not UTF-8"

Kind = Literal["file", "folder", "link", "other"]

# Opening a pipe would otherwise wait for a writer.
_READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class TooLarge(OSError):
    def __init__(self, path: str | Path, size: int) -> None:
        super().__init__(errno.EFBIG, os.strerror(errno.EFBIG), str(path))
        self.size = size


class Files(Protocol):
    """All that the front end may ask about files."""

    def read(self, path: str | Path, limit: int = sys.maxsize) -> bytes:
        """A regular file's bytes, or `OSError`: `TooLarge` if it is over the limit."""

    def kind(self, path: str | Path) -> Kind | None:
        """What lies there, after any links."""

    def entries(self, folder: str | Path) -> Mapping[str, Kind]:
        """What a folder holds, by name and with links as links, or `OSError`."""

    def real(self, path: str | Path) -> str:
        """The absolute path, after any links."""

    def can_run(self, path: str | Path) -> bool:
        """Whether it has the run bit."""


class Disk(Files):
    def read(self, path: str | Path, limit: int = sys.maxsize) -> bytes:
        # Half the time of `open`, which counts when every file is read on each save.
        descriptor = os.open(path, _READING)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise OSError(errno.EINVAL, "this is not a regular file", str(path))
            if status.st_size > limit:
                raise TooLarge(path, status.st_size)
            data = b""
            while more := os.read(descriptor, status.st_size + 1):
                data += more
            return data
        finally:
            os.close(descriptor)

    def kind(self, path: str | Path) -> Kind | None:
        try:
            mode = os.stat(path).st_mode
        except (OSError, ValueError):
            return None
        return (
            "file"
            if stat.S_ISREG(mode)
            else "folder" if stat.S_ISDIR(mode) else "other"
        )

    def entries(self, folder: str | Path) -> Mapping[str, Kind]:
        with os.scandir(folder) as found:
            return {entry.name: _kind_of(entry) for entry in found}

    def real(self, path: str | Path) -> str:
        return os.path.realpath(path)

    def can_run(self, path: str | Path) -> bool:
        return os.path.exists(path) and bool(os.stat(path).st_mode & stat.S_IXUSR)


def _kind_of(entry: os.DirEntry[str]) -> Kind:
    if entry.is_symlink():
        return "link"
    return "file" if entry.is_file() else "folder" if entry.is_dir() else "other"


DISK = Disk()


class Memory(Files):
    """Files by path, alone or lying over others. `None` hides the file beneath."""

    def __init__(
        self, contents: Mapping[str, str | bytes | None], over: Files | None = None
    ) -> None:
        self._beneath = over
        self._files = {
            os.path.abspath(path): data.encode() if isinstance(data, str) else data
            for path, data in contents.items()
        }
        self._folders: dict[str, dict[str, Kind]] = {}
        for path, data in self._files.items():
            kind: Kind = "file"
            while data is not None and (name := os.path.basename(path)):
                path = os.path.dirname(path)
                self._folders.setdefault(path, {})[name] = kind
                kind = "folder"

    def read(self, path: str | Path, limit: int = sys.maxsize) -> bytes:
        key = os.path.abspath(path)
        if self._beneath and key not in self._files:
            return self._beneath.read(path, limit)
        if (data := self._files.get(key)) is None:
            raise _missing(path)
        if len(data) > limit:
            raise TooLarge(path, len(data))
        return data

    def kind(self, path: str | Path) -> Kind | None:
        key = os.path.abspath(path)
        if key in self._files:
            return None if self._files[key] is None else "file"
        if key in self._folders:
            return "folder"
        return self._beneath.kind(path) if self._beneath else None

    def entries(self, folder: str | Path) -> Mapping[str, Kind]:
        key, found = os.path.abspath(folder), {}
        if self._beneath and self._beneath.kind(folder) == "folder":
            found = dict(self._beneath.entries(folder))
        elif key not in self._folders:
            raise _missing(folder)
        for path, data in self._files.items():
            if data is None and os.path.dirname(path) == key:
                found.pop(os.path.basename(path), None)
        # A link stays a link, so that text laid over it is held to the same rules.
        return self._folders.get(key, {}) | found

    def real(self, path: str | Path) -> str:
        return self._beneath.real(path) if self._beneath else os.path.abspath(path)

    def can_run(self, path: str | Path) -> bool:
        return bool(self._beneath and self._beneath.can_run(path))


def _missing(path: str | Path) -> OSError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))


def is_utf8(name: str) -> bool:
    """Whether a name from the system is text. Python gives other bytes as surrogates."""
    return name.isascii() or not any("\ud800" <= c <= "\udfff" for c in name)


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    """UTF-8 text without its BOM, and with `\\n` for every line end."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Failure(f"{path}: {NOT_UTF8}") from None


def write_atomically(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Readers see the old content or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".promptc-{os.urandom(16).hex()}.tmp")
    try:
        with draft.open("wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
