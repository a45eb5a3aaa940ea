"""Replies on disk, valid for one package's content, one SDK and one set of options."""

import os
import sys
from contextlib import suppress
from importlib.util import find_spec, source_hash
from pathlib import Path

from ..core.options import Options

MAX_FILES = 40
# The lists come from `catalog.json` and the code around it, never from these.
_IRRELEVANT_FOLDERS = ("prompts", "assets", "providers", "__pycache__")


def cache_folder() -> Path:
    if given := os.getenv("XDG_CACHE_HOME"):
        return Path(given, "promptc")
    usual = {"win32": "AppData/Local", "darwin": "Library/Caches"}
    return Path.home() / usual.get(sys.platform, ".cache") / "promptc"


def _fingerprint(package: Path, options: Options) -> bytes:
    parts = [repr(options), *_sdk_versions()]
    for folder, folders, files in os.walk(package):
        folders[:] = sorted(set(folders).difference(_IRRELEVANT_FOLDERS))
        for name in sorted(files):
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                parts.append(source_hash(file.read()).hex())
    return source_hash(ascii(parts).encode())


def _sdk_versions() -> list[str]:
    """From the names of its metadata folders: `importlib.metadata` is slow to import."""
    spec = find_spec("mcp")
    origin = Path(spec.origin if spec and spec.origin else "")
    neighbours = os.listdir(origin.parent.parent)
    versions = [n for n in neighbours if n.startswith(("mcp-", "mcp_types-"))]
    return [*sorted(versions), str(origin.stat().st_mtime_ns)]


class Replies:
    """A file for each reply, with a checksum. Whatever goes wrong is only a miss."""

    def __init__(self, package: Path, options: Options) -> None:
        self._folder = cache_folder() / package.name
        self._fingerprint = _fingerprint(package, options)

    def get(self, key: bytes) -> bytes | None:
        with suppress(OSError), self._file(key).open("rb") as file:
            if os.name == "posix" and os.fstat(file.fileno()).st_uid != os.getuid():
                return None
            checksum, _, reply = file.read().partition(b"\n")
            if checksum == self._checksum(key, reply):
                return reply
        return None

    def put(self, key: bytes, reply: bytes) -> None:
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            draft = self._folder / f"draft-{os.getpid()}"
            draft.write_bytes(self._checksum(key, reply) + b"\n" + reply)
            draft.replace(self._file(key))
            for old in sorted(self._folder.iterdir(), key=os.path.getmtime)[
                :-MAX_FILES
            ]:
                old.unlink()

    def _file(self, key: bytes) -> Path:
        return self._folder / source_hash(self._fingerprint + key).hex()

    def _checksum(self, key: bytes, reply: bytes) -> bytes:
        return source_hash(self._fingerprint + key + reply).hex().encode()
