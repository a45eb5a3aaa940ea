"""The builds that `promptc serve` makes, and what it says about them on stderr."""

import hashlib
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from promptc.base.diagnostics import counted, format_text, summary
from promptc.base.failure import Failure
from promptc.ir.server import Server
from promptc.runtime.core.catalog import Catalog
from promptc.runtime.core.errors import UsageError
from promptc.runtime.core.options import Options
from promptc.workspace.choosing import one_server
from promptc.workspace.loading import load
from promptc.workspace.pipeline import analyse


@dataclass(frozen=True)
class Build:
    server: Server
    catalog: Catalog
    options: Options
    digest: bytes
    close: Callable[[], None]


@dataclass
class Builder:
    path: Path
    server_name: str | None
    options_for: Callable[[Server], Options]
    colour: bool
    started: float = field(default_factory=time.time)
    current: Build | None = None
    # Requests may still be running in the build before the current one.
    _previous: Build | None = None
    _last_said: str = ""

    def first(self) -> Build:
        lines: list[str] = []
        try:
            build = self.current = self._build(lines)
            lines.append(_serving(build))
        finally:
            self._say(lines)
        return build

    def next(self) -> Build | None:
        """A new current build, unless the specs are broken or mean what they did."""
        lines: list[str] = []
        try:
            build = self._build(lines)
        except (Failure, UsageError, OSError) as error:
            lines.append(f"promptc: error: {error}")
        except Exception:  # noqa: BLE001 - a fault of ours must not end the session
            lines.append(traceback.format_exc())
        else:
            is_new = self.current is None or build.digest != self.current.digest
            self._say([*lines, _serving(build)], repeat=is_new)
            retired = self._previous if is_new else build
            if is_new:
                self._previous, self.current = self.current, build
            if retired:
                retired.close()
            return build if is_new else None
        self._say([*lines, "promptc: still serving the last good build"])
        return None

    def close(self) -> None:
        for build in filter(None, (self._previous, self.current)):
            build.close()

    def _build(self, lines: list[str]) -> Build:
        analysis = analyse(self.path)
        lines += [format_text(found, self.colour) for found in analysis.diagnostics]
        if analysis.failed:
            raise Failure(f"{self.path} has {summary(analysis.diagnostics)}")
        server = one_server(analysis.servers, self.server_name)
        options = self.options_for(server)
        with ExitStack() as stack:
            catalog = stack.enter_context(load(server)).catalog
            stack.callback(catalog.stop)
            catalog.start(options)
            digest = _digest(catalog.folder)
            return Build(server, catalog, options, digest, stack.pop_all().close)

    def _say(self, lines: list[str], repeat: bool = False) -> None:
        """Not twice running: a log inside the watched folder would never stop growing."""
        text = "\n".join(lines)
        if text and (repeat or text != self._last_said):
            print(text, file=sys.stderr, flush=True)
        self._last_said = text


def _serving(build: Build) -> str:
    prompts = counted(len(build.server.families), "prompt")
    return f"promptc: serving {build.server.name} with {prompts}"


def _digest(package: Path) -> bytes:
    digest = hashlib.sha256()
    for file in sorted(package.rglob("*")):
        if file.is_file() and "__pycache__" not in file.parts:
            name = bytes(file.relative_to(package))
            digest.update(name + hashlib.sha256(file.read_bytes()).digest())
    return digest.digest()
