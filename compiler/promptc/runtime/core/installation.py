"""Keeps a running server to the build that it started with.

A server loads a module or an asset only when it is first asked for, so that it starts
quickly. By then, another build may have been installed over it. So the server reads its
build's checksums at the start, and compares each file with them as it loads it.
"""

from __future__ import annotations

import os
import sys
import time
from binascii import crc32
from bisect import bisect_left
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from typing import TYPE_CHECKING

from .errors import ServerError

if TYPE_CHECKING:
    from pathlib import Path

CHECKSUMS, OPENAPI = "checksums.txt", "openapi.json"
REPLACED = "This server's package was replaced while it ran. Restart the server."


def checksum_file(files: Mapping[str, bytes]) -> bytes:
    """For files by their path in the import package."""
    rows = (f"{path}\t{crc32(files[path]):08x}\n" for path in sorted(files))
    return "".join(["# path, CRC-32\n", *rows]).encode()


def installed_checksums(folder: str) -> bytes | None:
    return _read(os.path.join(folder, CHECKSUMS))


def build_digest(checksums: bytes) -> str:
    from hashlib import sha256  # slow to import, and only /health asks

    return sha256(checksums).hexdigest()


def pinned_checksums() -> bytes:
    return _build.checksums if _build else b""


def _read(file: str) -> bytes | None:
    try:
        with open(file, "rb", buffering=0) as stream:
            return stream.read()
    except OSError:
        return None


class _Build:
    """It is also the import finder of its modules, as it knows where each one is."""

    def __init__(self, package: str, folder: str, checksums: bytes) -> None:
        self.folder, self.checksums = folder, checksums
        self._package, self._module = package, sys.modules[package]
        self._started = time.time()
        # They are sorted by path, so a prompt's first use searches few of them.
        self._rows = checksums.splitlines()[1:]

    def is_replaced(self) -> bool:
        return installed_checksums(self.folder) != self.checksums

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        inner = name.removeprefix(f"{self._package}.")
        # A program may import the package anew, and so move on to another build.
        if inner != name and sys.modules.get(self._package) is self._module:
            stem = inner.replace(".", "/")
            for path in f"{stem}.py", f"{stem}/__init__.py":
                if self.verify(path) is not None:
                    return spec_from_file_location(name, self._file(path))
        return None

    def _file(self, path: str) -> str:
        return f"{self.folder}/{path}".replace("/", os.sep)

    def verify(self, path: str) -> bytes | None:
        """The file's content, if the build has such a file."""
        key = f"{path}\t".encode()
        index = bisect_left(self._rows, key)
        if index == len(self._rows) or not self._rows[index].startswith(key):
            return None
        data = _read(file := self._file(path))
        if data is None:
            raise ServerError(REPLACED)
        is_same = self._rows[index] == b"%s%08x" % (key, crc32(data))
        # A file that was edited by hand before the start belongs to this build.
        if not is_same and (
            self.is_replaced() or os.path.getmtime(file) > self._started
        ):
            raise ServerError(REPLACED)
        return data


# Each package has its own copy of this module.
_build: _Build | None = None


def pin_build(package: str, folder: str) -> None:
    """From now on, loading a file of another build raises `ServerError`."""
    global _build
    if _build is None and (checksums := installed_checksums(folder)):
        _build = _Build(package, folder, checksums)
        sys.meta_path.insert(0, _build)


def is_replaced() -> bool:
    return _build is not None and _build.is_replaced()


def read_asset(file: Path) -> bytes:
    data = _build.verify(file.relative_to(_build.folder).as_posix()) if _build else None
    return file.read_bytes() if data is None else data
