"""The builds that `promptc serve` makes, and what it says about them on stderr."""

import sys
import traceback
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass, replace

from promptc.base.failure import Failure
from promptc.base.printing import counted, format_text, summary
from promptc.ir.server import Family, ServerHead
from promptc.runtime.core.catalog import Catalog
from promptc.runtime.core.errors import UsageError, listed
from promptc.runtime.core.installation import OPENAPI, build_digest, checksum_file
from promptc.runtime.core.options import Options
from promptc.targets.python.package import assemble_preview
from promptc.targets.python.parts import PreviewPart, preview_part
from promptc.workspace.choosing import one_server
from promptc.workspace.loading import imported
from promptc.workspace.openapi import Operations, document, operations
from promptc.workspace.pipeline import Workspace
from promptc.workspace.servers import CheckedServer
from promptc.workspace.skills import served_skills

_MOST_NAMED = 5


class _Part(PreviewPart):
    routes: Operations


@dataclass(frozen=True)
class Build:
    server: ServerHead
    # A part fits only the settings and the kinds of shared code that it was made for.
    fit: object
    parts: dict[str, _Part]
    files: dict[str, bytes]
    catalog: Catalog
    options: Options
    close: Callable[[], None]


@dataclass
class Builder:
    workspace: Workspace
    server_name: str | None
    options_for: Callable[[ServerHead], Options]
    colour: bool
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
            old, self.current = self.current, build
            is_new = old is None or build.catalog is not old.catalog
            self._say([*lines, _serving(build)], repeat=is_new)
            if is_new:
                if self._previous:
                    self._previous.close()
                self._previous = old
            return build if is_new else None
        self._say([*lines, "promptc: still serving the last good build"])
        return None

    def close(self) -> None:
        for build in filter(None, (self._previous, self.current)):
            build.close()

    def _build(self, lines: list[str]) -> Build:
        analysis = self.workspace.analyse()
        lines += [format_text(found, self.colour) for found in analysis.diagnostics]
        failure = Failure(f"{self.workspace.path} has {summary(analysis.diagnostics)}")
        try:
            server = one_server(analysis.checked, self.server_name)
        except Failure as unclear:
            raise (failure if analysis.failed else unclear) from None
        if not server.is_sound:
            raise failure

        def part(family: Family) -> _Part:
            return {**preview_part(family), "routes": operations(server.head, family)}

        head, parts = server.head, server.derive("serving", part)
        fit = server.settings_digest, bool(head.resources)
        if analysis.failed:
            kept = self._last_good(server, parts)
            if not (parts or kept) or (
                kept and self.current and self.current.fit != fit
            ):
                raise failure
            lines += _about(kept, "still serving the last good build of")
            lines += _about(server.broken - kept, "not serving")
            # In the order that clients know.
            known = self.current.parts if self.current else {}
            parts = {n: p for n, p in known.items() if n in kept or n in parts} | parts
        options = self.options_for(head)
        head = replace(head, skills=head.skills or options.skills)
        files = assemble_preview(head, list(parts.values()))
        files[OPENAPI] = document(head, [each["routes"] for each in parts.values()])
        if head.skills:
            served, notes = served_skills(server)
            files |= served
            lines += notes
        if self.current and files == self.current.files:
            return replace(self.current, fit=fit)
        with ExitStack() as stack:
            catalog = stack.enter_context(imported(head.name, files)).CATALOG
            catalog.openapi = files[OPENAPI]
            catalog.digest = build_digest(checksum_file(files))
            stack.callback(catalog.stop)
            catalog.start(options)
            close = stack.pop_all().close
        return Build(head, fit, parts, files, catalog, options, close)

    def _last_good(self, server: CheckedServer, good: Collection[str]) -> set[str]:
        """The prompts being served that are now broken, or may be in a broken file."""
        lost = {
            n for n in (self.current.parts if self.current else ()) if n not in good
        }
        return lost & server.broken if server.complete else lost

    def _say(self, lines: list[str], repeat: bool = False) -> None:
        """Skips a repeat, or a log inside the watched folder would grow for ever."""
        text = "\n".join(lines)
        if text and (repeat or text != self._last_said):
            print(text, file=sys.stderr, flush=True)
        self._last_said = text


def _serving(build: Build) -> str:
    prompts = counted(len(build.parts), "prompt")
    return f"promptc: serving {build.server.name} with {prompts}"


def _about(names: Collection[str], words: str) -> list[str]:
    if len(names) > _MOST_NAMED:
        return [f"promptc: {words} {counted(len(names), 'prompt')}"]
    return [f"promptc: {words} {listed(sorted(names), 'and')}"] if names else []
