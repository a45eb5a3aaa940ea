"""What the prompts of one server share: partials, files, arguments and context."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from promptc.base.diagnostics import AlreadyReported, Place, Report, SpecError
from promptc.base.files import unify_line_ends
from promptc.check.arguments import ArgumentChecker, Declared, check_phrases
from promptc.check.names import Namespace, argument_identifier
from promptc.ir.server import Argument, Asset, Guards
from promptc.runtime.core.guards import DEFAULT_GUARDS
from promptc.runtime.core.resources.media_types import as_text, guess_mime_type
from promptc.spec import models
from promptc.spec.discovery import Project, ServerFiles
from promptc.spec.parsing import read_bytes, read_source
from promptc.template.parsing import TemplateSource
from promptc.template.values import suggest

_SHARED_KEYS = ("arguments", "partials", "context", "resources")


class Library:
    def __init__(self, project: Project, server: ServerFiles, report: Report) -> None:
        self.project, self.folder, self.report = project, server.folder, report
        self.files = server.files
        # Whether every shared declaration was read, so that an unknown name is one.
        self.complete = project.complete and not any(
            file.has_lost_names(file.place.at(key))
            for file in self.files
            for key in _SHARED_KEYS
        )
        self._templates: dict[Path, TemplateSource] = {}
        self._assets: dict[Path, Asset] = {}
        self._asset_paths = Namespace("file", report)
        self.partials = self._partials()
        self.arguments = self._shared_arguments()
        self.context = self._context()
        self.guards = self._guards()

    def _partials(self) -> dict[str, TemplateSource]:
        names, partials = Namespace("partial", self.report), {}
        for file in self.files:
            table = file.place.at("partials")
            for name, text in file.spec.partials.items():
                if names.claim(name, table.key(name)):
                    partials[name] = TemplateSource(
                        text, table.at(name), file.path, name
                    )
                    with self.report.catching():
                        _ = partials[name].tree
        return partials

    def _shared_arguments(self) -> ArgumentChecker:
        names = Namespace("shared argument", self.report)
        shared: dict[str, Declared] = {}
        for file in self.files:
            for index, model in enumerate(file.spec.arguments):
                place = file.place.at("arguments", index)
                if names.claim(model.name, place.at("name")):
                    shared[model.name] = model, file, place
        checker = ArgumentChecker(shared, self.complete, self.report)
        for name in shared:
            checker.shared(name)
        return checker

    def _context(self) -> tuple[Argument, ...]:
        names, values = Namespace("context value", self.report), []
        for file in self.files:
            for index, model in enumerate(file.spec.context):
                place = file.place.at("context", index)
                if names.claim(
                    model.name, place.at("name"), argument_identifier(model.name)
                ):
                    values.append(
                        self.arguments.check(
                            model, model.name, file, place, ("context",)
                        )
                    )
        return tuple(values)

    def _guards(self) -> Guards:
        guards = Guards(
            max_input_length=DEFAULT_GUARDS.max_input_length,
            max_output_length=DEFAULT_GUARDS.max_output_length,
        )
        names = Namespace("table", self.report)
        for file in self.files:
            place = file.place.at("guards")
            if file.spec.guards and names.claim("guards", place):
                guards = self.merge_guards(guards, file.spec.guards, place)
        return guards

    def merge_guards(self, base: Guards, own: models.Guards, place: Place) -> Guards:
        check_phrases(own.deny_input, place.at("deny_input"), self.report)
        check_phrases(own.deny_output, place.at("deny_output"), self.report)
        return Guards(
            max_input_length=own.max_input_length or base.max_input_length,
            max_output_length=own.max_output_length or base.max_output_length,
            deny_input=(*base.deny_input, *own.deny_input),
            deny_output=(*base.deny_output, *own.deny_output),
        )

    def relative(self, path: Path) -> str:
        """A path as generated files name it: from the server's folder."""
        return Path(os.path.relpath(path, self.folder)).as_posix()

    def template_file(self, name: str, beside: Path, place: Place) -> TemplateSource:
        path = self.project.resolve(name, beside, place)
        if path not in self._templates:
            source = read_source(path)
            self._templates[path] = TemplateSource(
                source.text, Place(source), path, name
            )
        return self._templates[path]

    def include(
        self, name: str, includer: TemplateSource, place: Place
    ) -> TemplateSource:
        if name in self.partials:
            return self.partials[name]
        try:
            return self.template_file(name, includer.file, place)
        except SpecError as error:
            if error.diagnostic.code != "missing-file":
                raise
            if not self.complete:
                raise AlreadyReported(self.report.proof()) from None
            hint = error.diagnostic.hint if "." in name else "declare it in [partials]"
            raise SpecError(
                "unknown-partial",
                f"there is no partial or file {name!r}",
                place,
                suggest(name, self.partials, hint),
            ) from None

    def asset(
        self, name: str, beside: Path, place: Place, mime_type: str | None
    ) -> Asset:
        """A file to bundle. Text loses its BOM and gets `\\n` for its line ends."""
        path = self.project.resolve(name, beside, place)
        mime_type = mime_type or guess_mime_type(path)
        if path not in self._assets:
            data = read_bytes(path, place)
            text = as_text(data, mime_type)
            if text is not None:
                data = unify_line_ends(text).encode()
            elif (mime_type or "").startswith("text/"):
                read_source(path)  # explains what is wrong with the encoding
            inside = _bundled_path(self.relative(path).split("/"))
            self._asset_paths.claim(self.relative(path), place, inside)
            self._assets[path] = Asset(inside, data, mime_type, binary=text is None)
        return replace(self._assets[path], mime_type=mime_type)


def _bundled_path(parts: Sequence[str]) -> str:
    """Where a file lies under the package's `assets/`."""
    steps = parts[1:] if parts[0] == "assets" else parts
    path = "/".join("_parent" if step == ".." else step for step in steps)
    # As data, it must escape the tools that look at Python source.
    return f"{path}.txt" if path.endswith((".py", ".pyi", ".pyc")) else path


def one_of(model: models.Table, keys: Sequence[str], place: Place) -> str | None:
    """The one of some keys that a table has, if it has any."""
    present = [key for key in keys if getattr(model, key) not in (None, False)]
    if len(present) > 1:
        raise SpecError(
            "conflicting-keys",
            f"'{present[1]}' cannot be used together with '{present[0]}'",
            place.key(present[1]),
            "keep one of them",
        )
    return present[0] if present else None
