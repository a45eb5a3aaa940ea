"""What the prompts of one server share: partials, files, arguments and context."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import nodes

from promptc.base.diagnostics import (
    AlreadyReported,
    Place,
    Report,
    Reported,
    Source,
    SpecError,
)
from promptc.base.files import unify_line_ends
from promptc.base.names import LONGEST_FILE_NAME, Claim, Namespace, underscored
from promptc.check.arguments import ArgumentChecker, Declared, check_phrases
from promptc.check.request import merge_model
from promptc.check.scopes import Scoped
from promptc.check.tools import DeclaredTool, ToolChecker
from promptc.ir import references
from promptc.ir.code import Variable
from promptc.ir.server import Argument, Asset, Guards, Resource, Tool
from promptc.ir.types import Whitespace
from promptc.runtime.core.content import NO_MODEL, Model
from promptc.runtime.core.guards import DEFAULT_GUARDS
from promptc.runtime.core.images import data_url, is_url
from promptc.runtime.core.resources.media_types import as_text, guess_mime_type
from promptc.spec import models
from promptc.spec.discovery import (
    NAMED_KEYS,
    Project,
    ServerFiles,
    SpecFile,
    entries_of,
)
from promptc.spec.parsing import read_bytes, read_source
from promptc.template.filters import own as own_filters
from promptc.template.parsing import TemplateSource
from promptc.template.scope import Globals
from promptc.template.values import advice

# No argument can have this name, so no other record has this title.
CONTEXT_TITLE = "@context"

_DEFAULT_GUARDS = Guards(
    max_input_length=DEFAULT_GUARDS.max_input_length,
    max_output_length=DEFAULT_GUARDS.max_output_length,
)


class SharedText(NamedTuple):
    """A partial, or the file of a filter."""

    text: str
    place: Place


Shared = SharedText | Argument | Tool


class Library:
    def __init__(self, project: Project, server: ServerFiles, report: Report) -> None:
        self.project, self.folder, self.report = project, server.folder, report
        self.files = [file for home in server.homes for file in home.files]
        # Those whose settings hold for the prompt at hand, the nearest first.
        self.homes = [server]
        self.old_names: Sequence[str] = ()
        self._library_names = {home.folder: home.title for home in server.homes}
        # Whether every shared declaration was read, so that an unknown name is one.
        self.complete = project.complete and not any(
            file.has_lost_names(file.place.at(key))
            for file in self.files
            for key in NAMED_KEYS
        )
        self._parsed: dict[tuple[Path, str], TemplateSource] = {}
        self._templates: dict[Path, TemplateSource] = {}
        self._assets: dict[tuple[Path, str | None], Asset] = {}
        self.bundled: list[Claim] = []
        own = self.files[0].spec.server or self.files[0].spec.library
        self.whitespace: Whitespace = own.whitespace if own else "trim"
        # Filled by `check/filters.py`, which reads their files through this.
        self.filters: Scoped[own_filters.Declared | Reported]
        # Filled by `check/server.py`. It stays `None` if a declaration is wrong.
        self.resources: Sequence[Resource] | None = None
        self.partials = Scoped(project, server, "partials", self._partials)
        self.shared: Scoped[Declared] = self._by_name("arguments", "shared argument")
        self.arguments = self._argument_checker()
        self.shared_tools: Scoped[DeclaredTool] = self._by_name("tools", "shared tool")
        self.context = self._context()
        guards = self._guards(server, _DEFAULT_GUARDS)
        has_phrases = bool(guards.deny_input or guards.deny_output)
        self.guards = replace(guards, is_shared=has_phrases)
        self.model = self._model(server, NO_MODEL)

    def for_prompt(
        self, report: Report, via: Sequence[ServerFiles], old_names: Sequence[str]
    ) -> "Library":
        """The same declarations, with nothing that another prompt has left behind.

        `via` has the libraries that the prompt came through, whose settings it keeps.
        """
        own = copy(self)
        own.report, own.bundled, own._templates = report, [], {}
        own.arguments = own._argument_checker()
        own.homes, own.old_names = [*via, *self.homes], old_names
        for home in reversed(via):
            own.guards = own._guards(home, own.guards)
            own.model = own._model(home, own.model)
        if via and (head := via[0].files[0].spec.library):
            own.whitespace = head.whitespace
        return own

    def _argument_checker(self) -> ArgumentChecker:
        return ArgumentChecker(self.shared, self.complete, self.images, self.report)

    def globals(self, variables: Mapping[str, Variable]) -> Globals:
        """What a template of this server can use."""
        return Globals(
            variables,
            self.include,
            self.file_text,
            whitespace=self.whitespace,
            filters=self.filters.seen_from if self.filters.declared else None,
        )

    @property
    def tools(self) -> ToolChecker:
        shared = self.shared_tools
        return ToolChecker(shared, self.complete, self.arguments, self.report)

    def check_declarations(self) -> Iterator[tuple[str, Shared]]:
        """Also those that no prompt uses. Each has a name such as `partial:tone`."""
        for name, partial in self.partials.items():
            partial.tree(self.report, self.whitespace)
            is_offered = self.files[0].spec.library
            text = (
                "\n".join(self._texts(partial, set())) if is_offered else partial.text
            )
            yield f"partial:{name}", SharedText(text, partial.place)
        for name in self.shared:
            yield f"argument:{name}", self.arguments.shared(name)
        yield from self.tools.check_declarations()
        for name, declared in self.filters.items():
            if isinstance(declared, own_filters.Declared):
                file = SharedText(declared.filter.code, declared.filter.place)
                yield f"filter:{name.replace('.', '/')}", file

    def _texts(self, source: TemplateSource, seen: set[Place]) -> Iterator[str]:
        """Its text, and that of each file or other library's partial that it draws on."""
        yield source.text
        quiet = self.for_prompt(self.report.branch(), (), ())
        tree = nodes.Template(source.tree(quiet.report, self.whitespace))
        for call in tree.find_all(nodes.Call):
            match call:
                case nodes.Call(
                    node=nodes.Name(name="file"), args=[nodes.Const() as n]
                ):
                    with suppress(SpecError):
                        yield quiet.file_text(str(n.value), source, source.place)
        for name, place in source.includes():
            with suppress(SpecError, AlreadyReported):
                other = quiet.include(name, source, place)
                is_own = "/" not in other.name and self.partials.get(name) is other
                if not is_own and other.place not in seen:
                    seen.add(other.place)
                    yield from self._texts(other, seen)

    def _partials(
        self, files: Sequence[SpecFile], prefix: str
    ) -> dict[str, tuple[TemplateSource, str]]:
        names, partials = Namespace("partial", self.report), {}
        for file in files:
            table = file.place.at("partials")
            for name, text in file.spec.partials.items():
                if names.claim(name, table.key(name)):
                    source = TemplateSource(
                        text, table.at(name), file.path, prefix + name
                    )
                    partials[name] = source, file.digest("partials", name)
        return partials

    def _by_name(self, key: str, what: str) -> Scoped[Any]:
        """The entries of a list of shared declarations, as they are written."""

        def declare(files: Sequence[SpecFile], _: str) -> dict[str, tuple[Any, str]]:
            names = Namespace(what, self.report)
            return {
                model.name: ((model, file, place), file.digest(*place.keys))
                for model, file, place in entries_of(files, key)
                if names.claim(model.name, place.at("name"))
            }

        return Scoped(self.project, self.homes[0], key, declare)

    def _context(self) -> tuple[Argument, ...]:
        names, values = Namespace("context value", self.report), []
        for model, file, place in self._declared_context():
            if names.claim(model.name, place.at("name"), underscored(model.name)):
                parents = (CONTEXT_TITLE,)
                values.append(
                    self.arguments.check(model, model.name, file, place, parents)
                )
        return tuple(values)

    def _declared_context(self) -> Iterator[Declared]:
        """A deployment sets one value for all, so libraries may repeat a declaration."""
        earlier: list[models.Context] = []
        for home in self.homes[0].homes:
            own = list(entries_of(home.files, "context"))
            yield from (entry for entry in own if entry[0] not in earlier)
            earlier += (model for model, _, _ in own)

    def _guards(self, home: ServerFiles, guards: Guards) -> Guards:
        names = Namespace("table", self.report)
        for file in home.files_with("guards"):
            place = file.place.at("guards")
            if file.spec.guards and names.claim("guards", place):
                guards = self.merge_guards(guards, file.spec.guards, place)
        return guards

    def _model(self, home: ServerFiles, model: Model) -> Model:
        names = Namespace("table", self.report)
        for file in home.files_with("model"):
            if file.spec.model and names.claim("model", file.place.at("model")):
                model = merge_model(model, file.spec.model, file.place, self.report)
        return model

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
            # Each prompt reads it, so that each depends on it. Only the parse is shared.
            source = read_source(path, self.project.files)
            template = TemplateSource(source.text, Place(source), path, name)
            self._templates[path] = self._parsed.setdefault((path, name), template)
        self.report.uses.append(self._templates[path].place)
        return self._templates[path]

    def include(
        self, name: str, includer: TemplateSource, place: Place
    ) -> TemplateSource:
        partials = self.partials.seen_from(includer.file)
        if name in partials:
            partial = partials[name]
            self.report.uses.append(partial.place)
            if references.are_wanted():
                references.note(partial.declaration, place)
            return partial
        try:
            return self.template_file(name, includer.file, place)
        except SpecError as error:
            if error.diagnostic.code != "missing-file":
                raise
            if not self.complete:
                raise AlreadyReported(self.report.proof()) from None
            hint = error.diagnostic.hint if "." in name else "declare it in [partials]"
            hint, *fixes = advice(place, name, partials, hint)
            if hint == error.diagnostic.hint:
                fixes = fixes or list(error.diagnostic.fixes)
            message = f"there is no partial or file {name!r}"
            raise SpecError("unknown-partial", message, place, hint, *fixes) from None

    def _plain_file(self, name: str, beside: Path, place: Place) -> Path:
        """One that is used as it stands, which a fix for its use as a template would change."""
        path = self.project.resolve(name, beside, place)
        self.report.uses.append(Place(Source(path.as_posix(), "")))
        return path

    def file_text(self, name: str, reader: TemplateSource, place: Place) -> str:
        path = self._plain_file(name, reader.file, place)
        return read_source(path, self.project.files).text

    def images(self, value: object, beside: Path, place: Place) -> object:
        """An example or a test's value, with each file's name turned into its URL."""
        if isinstance(value, list):
            return [self.images(v, beside, place.at(i)) for i, v in enumerate(value)]
        if not isinstance(value, str) or not value or value.startswith("data:"):
            return value
        if is_url(value):
            return value
        path = self.project.resolve(value, beside, place)
        return data_url(read_bytes(path, place, self.project.files))

    def asset(
        self, name: str, beside: Path, place: Place, mime_type: str | None
    ) -> Asset:
        """A file to bundle. Text loses its BOM and gets `\\n` for its line ends."""
        path = self._plain_file(name, beside, place)
        mime_type = mime_type or guess_mime_type(path)
        data = read_bytes(path, place, self.project.files)
        steps = self.relative(path).split("/")
        if home := self.project.library_of(path):
            # Tools that pack or copy a package leave hidden folders out.
            own = Path(os.path.relpath(path, home)).parts
            steps = ["_libraries", self._library_names[home], *own]
        inside = _bundled_path(steps)
        if len(os.path.basename(inside).encode()) > LONGEST_FILE_NAME:
            message = f"in the package, this name is over {LONGEST_FILE_NAME} bytes"
            raise SpecError("limit", message, place, "shorten the file's name")
        if (path, mime_type) not in self._assets:
            text = as_text(data, mime_type)
            if text is not None:
                data = unify_line_ends(text).encode()
            elif (mime_type or "").startswith("text/"):
                # This explains what is wrong with the encoding.
                read_source(path, self.project.files)
            self._assets[path, mime_type] = Asset(inside, data, mime_type, text is None)
        self.bundled.append(Claim(self.relative(path), place, inside))
        while inside := inside.rpartition("/")[0].lower():
            self.bundled.append(Claim(f"{inside}/", place, inside))
        return self._assets[path, mime_type]


def check_bundled(claims: Iterable[Claim], report: Report) -> None:
    """Two files, or a file and a folder, cannot lie at one path in the package."""
    paths, seen = Namespace("file", report), set()
    for claim in claims:
        if claim.name not in seen:
            seen.add(claim.name)
            paths.claim(*claim)


def _bundled_path(parts: Sequence[str]) -> str:
    """Where a file lies under the package's `assets/`."""
    steps = parts[1:] if parts[0] == "assets" and parts[1:] else parts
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
