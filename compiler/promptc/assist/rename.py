"""Works out the edits of the specs that rename a prompt, an argument or a partial.

It writes nothing. `tools/rename/` adds the golden files and the recorded answers.
"""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Literal, NamedTuple

from promptc.assist.documents import Document, Span, in_library
from promptc.assist.edits import edited_files
from promptc.assist.navigation import references_at, span_of, symbols
from promptc.assist.structure import insertion
from promptc.base.diagnostics import Edit, KeyPath, Place
from promptc.base.failure import Failure, WrongCall
from promptc.base.files import Files, Memory
from promptc.base.tables import plain_heading
from promptc.check.names import variable_name
from promptc.ir.server import Prompt
from promptc.runtime.core.errors import did_you_mean
from promptc.spec.keys import holds_template
from promptc.spec.models import NAME_PATTERN
from promptc.spec.parsing import MARKDOWN
from promptc.workspace.pipeline import Analysis
from promptc.workspace.references import Location, Reference
from promptc.workspace.servers import CheckedServer


class Refused(Failure):
    def __init__(self, reason: str) -> None:
        super().__init__(f"nothing was renamed: {reason}")


class Target(NamedTuple):
    kind: Literal["prompt", "argument", "partial"]
    name: str
    server: CheckedServer
    # The prompt that an argument was named by. Without one, it is a shared argument.
    prompt: str | None = None


@dataclass
class Change:
    """The edits are made first, and then the files are moved."""

    edits: list[Edit] = field(default_factory=list)
    moves: dict[str, str] = field(default_factory=dict)

    def contents(self, files: Files) -> dict[str, bytes | None]:
        """What each path that changes holds afterwards."""
        new: dict[str, bytes | None] = {**edited_files(self.edits, files)}
        for old, path in self.moves.items():
            new[path], new[old] = new.get(old) or files.read(old), None
        return new

    def over(self, files: Files) -> Files:
        return Memory(self.contents(files), over=files)


def target_named(analysis: Analysis, text: str) -> Target:
    """From `PROMPT`, `PROMPT:ARGUMENT` or `partial:NAME`."""
    prompt, colon, name = text.partition(":")
    known: dict[str, list[Target]] = {}
    for server in analysis.checked:
        targets = [Target("prompt", each, server) for each in server.names if not colon]
        if prompt == "partial" and colon:
            names = {r["name"] for r in server.references([]) if r["kind"] == "partial"}
            targets += (Target("partial", each, server) for each in names)
        if prompt in server.names and colon:
            names = {
                a.name for p in server.family(prompt).versions for a in p.arguments
            }
            targets += (Target("argument", each, server, prompt) for each in names)
        for target in targets:
            known.setdefault(target.name, []).append(target)
    if not (found := known.get(name if colon else prompt)):
        hint = did_you_mean(name if colon else prompt, known)
        raise WrongCall(f"{analysis.path} has no {text!r} to rename.{hint}")
    if len(found) > 1:
        raise WrongCall(f"{text!r} means several things; give one server's folder")
    return found[0]


def target_at(analysis: Analysis, path: str, offset: int) -> tuple[Target, Span]:
    """What is named at a point, and where that name stands."""
    found = references_at(analysis, path, offset)
    for server in analysis.checked:
        for each in found:
            kind, prompt = each["kind"], each["prompt"]
            own = server.references(
                [prompt] if prompt and prompt in server.names else []
            )
            if (kind == "argument" or kind == "partial") and each in own:
                return Target(kind, each["name"], server, prompt), span_of(
                    each["place"]
                )
        is_own = str(Path(path)) in server.paths.files
        for symbol in symbols(Document.of(analysis, path)) if is_own else ():
            if (
                symbol.kind == "prompt"
                and symbol.span.start <= offset <= symbol.span.end
            ):
                return Target("prompt", symbol.name, server), symbol.span
    raise Failure("only a prompt, an argument or a partial can be renamed")


class Renaming:
    """`analysis` is of the whole project."""

    def __init__(
        self, analysis: Analysis, target: Target, new: str, *, alias: bool = False
    ) -> None:
        if not re.fullmatch(NAME_PATTERN, new):
            raise WrongCall(f"{new!r} is no name: use up to 64 letters, digits and _.-")
        if new == target.name:
            raise WrongCall(f"{new!r} is its name already")
        if alias and target.kind == "partial":
            raise WrongCall("no caller sees a partial, so it needs no alias")
        refuse_errors(analysis, "there may be uses that an error hides")
        self.analysis, self.target, self.new = analysis, target, new
        self.change = Change()
        self.document = cache(partial(Document.of, analysis))
        self._alias = alias
        # The prompts that it bears on, by their names before it.
        self.prompts: set[str] = set()
        if target.kind == "prompt":
            self._rename_prompt()
        else:
            self._rename_uses()

    def verify(self, after: Analysis) -> None:
        """Refuses unless the changed project is sound, and each name means what it did."""
        refuse_errors(after, f"{self.new!r} does not fit")
        if self.target.kind == "prompt":
            return
        old, new = (_wiring(each.references) for each in (self.analysis, after))
        if old != new:
            raise Refused(f"{self.new!r} already means something else where it is used")

    def _rename_prompt(self) -> None:
        old, server = self.target.name, self.target.server
        if self.new in server.names:
            raise Refused(f"there is a prompt {self.new!r} already")
        self.prompts = {old}
        for prompt in server.family(old).versions:
            document = self.document(path := prompt.place.source.name)
            self._refuse_borrowed(path)
            name = document.place((*prompt.place.keys, "name"))
            is_written = old in document.text[slice(*name.offsets)] and name.offsets[0]
            if is_written:
                self._replace(name, self.new)
            folder, slash, file = path.rpartition("/")
            if re.fullmatch(rf"{re.escape(old)}(@.*)?{re.escape(MARKDOWN)}", file):
                self.change.moves[path] = folder + slash + self.new + file[len(old) :]
            elif not is_written:
                raise Refused(
                    f"{path} names its prompt in a way that cannot be changed"
                )
            self._keep_alias(document, prompt.place.keys)
        for path in server.shared_files:
            document = self.document(Path(path).as_posix())
            for keys, value in document.values():
                if keys[:1] == ("modifiers",) and "only" in keys and value == old:
                    self._replace(document.place(keys), self.new)

    def _rename_uses(self) -> None:
        kind, old, server, prompt = self.target
        own = server.references([prompt] if prompt else [])
        declarations = {
            span_of(r["declaration"]): r["declaration"]
            for r in own
            if (r["kind"], r["name"]) == (kind, old)
            and (kind == "partial" or r["prompt"] == prompt)
        }
        everything = self.analysis.references
        found = [r for r in everything if span_of(r["declaration"]) in declarations]
        places = {span_of(r["place"]): r["place"] for r in found}
        for other in everything:
            is_other = span_of(other["declaration"]) not in declarations
            if is_other and span_of(other["place"]) in places:
                raise Refused(
                    f"at {self._place(other['place'])}, {old!r} also means the"
                    f" {other['kind']} at {self._place(other['declaration'])}; make the"
                    " two one shared declaration, or give each a text of its own"
                )
        for span, location in places.items():
            self._refuse_borrowed(span.path)
            self._refuse_seen_by_model(location)
        for location in places.values():
            self._rename_at(location)
        self.prompts = {r["prompt"] or "" for r in found}.intersection(server.names)
        if kind == "argument":
            for at in declarations.values():
                self._keep_alias(self.document(at["path"]), tuple(at["keys"][:-1]))
            for name in sorted(self.prompts):
                for version in server.family(name).versions:
                    if any(argument.name == old for argument in version.arguments):
                        self._keep_evals(version)

    def _refuse_borrowed(self, path: str) -> None:
        if in_library([self.target.server], path):
            raise Refused(f"{path} belongs to a library; rename it there")

    def _refuse_seen_by_model(self, at: Location) -> None:
        """A tool or an `output` may list a shared argument, whose name is then text."""
        if isinstance((keys := at["keys"] or [""])[-1], int):
            for key in {"tools", "output"}.intersection(keys):
                raise Refused(
                    f"at {self._place(at)}, {key!r} shows the name to the model; write"
                    " the argument out there first"
                )

    def _place(self, at: Location) -> Place:
        return Place(self.document(at["path"]).source).inside(at["start"], at["end"])

    def _rename_at(self, at: Location) -> None:
        document, keys = self.document(at["path"]), tuple(at["keys"])
        old, written = self.target.name, document.text[at["start"] : at["end"]]
        key = document.place(keys, on_key=True)
        start, end = key.offsets
        # A key that is written nowhere is found at its value.
        is_key = start <= at["start"] < end and end - start <= len(old) + 2
        if keys[-1:] == (old,) and is_key and written == old:
            self._replace(key, self.new)
        elif self.target.kind == "argument" and (not keys or holds_template(keys)):
            if written not in (old, variable_name(old), f"{old}_"):
                raise Refused(f"{self._place(at)} spells the name in another way")
            self._replace(self._place(at), variable_name(self.new))
        elif keys[4:] == ("arguments", old) and "<<" in written:
            pass  # YAML merges it in from a table that is renamed in its own place
        elif written == old:
            self._replace(self._place(at), self.new)
        else:
            raise Refused(f"{self._place(at)} does not write the name out")

    def _replace(self, place: Place, text: str) -> None:
        if not (edits := Edit(place, text).spelled()):
            raise Refused(f"the text at {place} is also used elsewhere")
        self.change.edits += edits

    def _insert(self, document: Document, keys: KeyPath, value: object) -> None:
        if not (edit := insertion(document, keys, value)):
            raise Refused(f"there is no place for {value!r} at {document.place(keys)}")
        self.change.edits.append(edit)

    def _keep_alias(self, document: Document, table: KeyPath) -> None:
        old, aliases = self.target.name, document.get((*table, "aliases")) or []
        if self.new in aliases:
            if not self._alias:
                raise Refused(
                    f"{self.new!r} is its alias; remove that, or swap the two with --alias"
                )
            at = document.place((*table, "aliases", aliases.index(self.new)))
            self._replace(at, old)
        elif self._alias:
            self._insert(document, (*table, "aliases", len(aliases)), old)

    def _keep_evals(self, prompt: Prompt) -> None:
        """A column that filled the argument by its name is now mapped to it."""
        old, document = self.target.name, self.document(prompt.place.source.name)
        for check in filter(None, {case.expect.python for case in prompt.evals}):
            is_read = re.search(rf"""["']{re.escape(old)}["']""", check.code)
            if is_read and "case" in check.parameters:
                raise Refused(
                    f"{check.source} may read case[{old!r}]; change that first"
                )
        for index, dataset in enumerate(
            document.get((*prompt.place.keys, "datasets")) or ()
        ):
            keys = (*prompt.place.keys, "datasets", index)
            heading = _heading(prompt, keys, dataset["file"], old)
            if heading and old not in dataset.get("arguments", ()):
                mapping = {"column": heading}
                self._insert(document, (*keys, "arguments", self.new), mapping)


def _heading(prompt: Prompt, keys: KeyPath, file: str, name: str) -> str | None:
    """The dataset's column that fits the name best."""
    folder = os.path.dirname(prompt.place.source.name)
    path = Path(os.path.normpath(os.path.join(folder, file.replace("\\", "/"))))
    headings = {
        heading
        for case in prompt.evals
        if case.place.keys[:4] == keys or case.place.source.name == path.as_posix()
        for heading in case.cells
    }
    alike = (h for h in headings if plain_heading(h) == plain_heading(name))
    return min(alike, key=name.__ne__, default=None)


def refuse_errors(analysis: Analysis, reason: str) -> None:
    for found in analysis.diagnostics:
        if found.severity == "error":
            raise Refused(f"{reason}; {found.place}: {found.message}")


def _wiring(references: Iterable[Reference]) -> Sequence[tuple[object, ...]]:
    """Which place means which, whatever the names and the offsets are."""
    numbers: dict[Span, int] = {}
    return [
        (r["kind"], *(numbers.setdefault(span_of(at), len(numbers)) for at in ends))
        for r in references
        if r["place"]["keys"][2:3] != ["datasets"]
        for ends in [(r["place"], r["declaration"])]
    ]
