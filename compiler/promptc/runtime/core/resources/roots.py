"""Files under a folder that is named at start-up, and no others."""

import os
import re
import stat
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path, PurePath
from typing import Unpack

from ..errors import PromptError, ResourceNotFound, ServerError, UsageError, quoted
from ..messages import Embedded
from .media_types import as_text, guess_mime_type
from .registry import About
from .templated import Templated

DEFAULT_MAX_BYTES = 5_000_000
MAX_PATH_LENGTH = 4096
# The files among which completion looks for a reason to name their folder.
MAX_SEARCHED = 10_000
# On any system.
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:")
# Should the file be swapped after its check, neither follow a link nor wait on a pipe.
_OPEN_FLAGS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


def _is_hidden(path: PurePath) -> bool:
    """Whether a part starts with a dot, as `..` does too."""
    return any(part.startswith(".") for part in path.parts)


class Root(Templated):
    blocking = True
    needs_root = True

    def __init__(
        self,
        name: str,
        uri: str,
        *,
        include: Callable[[str], bool] | None = None,
        max_bytes: int = DEFAULT_MAX_BYTES,
        **about: Unpack[About],
    ) -> None:
        super().__init__(name, uri, **about)
        self.include = include
        self.max_bytes = max_bytes
        self._folder: Path | None = None

    def start(self, roots: Mapping[str, str]) -> None:
        self._folder = None
        if given := roots.get(self.name):
            folder = os.path.expanduser(given)
            if not os.path.isdir(folder):
                raise UsageError(f"--root {self.name}={given}: that is not a folder.")
            self._folder = Path(folder).resolve()

    def read(self, uri: str, variables: Mapping[str, object]) -> Embedded:
        if self._folder is None:
            raise ServerError(
                f"The resource '{self.name}' has no folder. Start the server with"
                f" --root {self.name}=DIR."
            )
        (name,) = variables.values()
        file = self._locate(self._folder, str(name))
        if file is None or not os.path.isfile(file):
            # One answer for all, so that it does not reveal what exists.
            raise ResourceNotFound(uri, f"the root '{self.name}' serves no such file")
        data = self._read(uri, file)
        mime_type = self.mime_type or guess_mime_type(file)
        text = as_text(data, mime_type)
        content = self.holding(uri, data if text is None else text)
        content.mime_type = mime_type or content.mime_type
        return content

    def _read(self, uri: str, file: Path) -> bytes:
        try:
            with open(file, "rb", opener=_open_carefully) as stream:
                status = os.fstat(stream.fileno())
                if not stat.S_ISREG(status.st_mode):
                    raise ResourceNotFound(uri)
                if status.st_size <= self.max_bytes:
                    return stream.read(status.st_size)
        except OSError:
            raise ResourceNotFound(uri, "the file cannot be read") from None
        raise PromptError(
            f"{quoted(uri)} has {status.st_size:,} bytes, but the limit is"
            f" {self.max_bytes:,} (max_bytes)."
        )

    def _locate(self, root: Path, name: str) -> Path | None:
        """The real path of a file or folder, if clients may know of it.

        Reading, embedding and completing all ask here.
        """
        named = PurePath(name)
        if len(name) > MAX_PATH_LENGTH or _is_hidden(named) or _ABSOLUTE.match(name):
            return None
        try:
            path = (root / named).resolve()
            real = path.relative_to(root)
        except (ValueError, OSError, RuntimeError):  # an escape, or a loop of links
            return None
        # Windows compares paths in any letter case, though its folders may not.
        if path.parts[: len(root.parts)] != root.parts:
            return None
        if os.path.isdir(path):
            is_included = self._includes(real, "/") and self._includes(named, "/")
        else:
            # A link counts as its target, unless it lies in a folder that is kept out.
            is_included = self._includes(real) and self._includes(named.parent, "/")
        return path if is_included and not _is_hidden(real) else None

    def _includes(self, path: PurePath, ending: str = "") -> bool:
        if self.include is None or not path.parts:
            return True
        return self.include(path.as_posix() + ending)

    def complete(self, variable: str, typed: str) -> list[str]:
        """The files and folders that continue a path."""
        parent, slash, start = typed.rpartition("/")
        root = self._folder
        folder = root and self._locate(root, parent + slash)
        if root is None or folder is None:
            return []
        try:
            names = sorted(n for n in os.listdir(folder) if n.startswith(start))
        except OSError:
            return []
        offers = []
        for name in (parent + slash + name for name in names):
            path = self._locate(root, name)
            if path and os.path.isfile(path):
                offers.append(name)
            elif path and os.path.isdir(path) and self._holds_a_file(root, path):
                offers.append(f"{name}/")
        return offers

    def _holds_a_file(self, root: Path, folder: Path) -> bool:
        """A folder of which `include` admits nothing is as private as its files."""
        return self.include is None or any(
            self._includes(path) and self._locate(root, str(path))
            for path in islice(self._files(root, folder), MAX_SEARCHED)
        )

    def _files(self, root: Path, folder: Path) -> Iterator[PurePath]:
        for parent, folders, files in os.walk(folder):
            inside = PurePath(parent).relative_to(root)
            yield from (inside / name for name in files)
            folders[:] = [n for n in folders if self._locate(root, str(inside / n))]


def _open_carefully(path: str, flags: int) -> int:
    return os.open(path, flags | _OPEN_FLAGS)
