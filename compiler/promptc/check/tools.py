"""The tools that a prompt offers its model. promptc never runs or serves one."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from promptc.base.diagnostics import Place, Report, replacement
from promptc.base.names import Namespace
from promptc.check.arguments import ArgumentChecker, record_of
from promptc.check.names import unknown_name
from promptc.check.scopes import Scoped
from promptc.check.values import checker_of
from promptc.ir import references
from promptc.ir.references import Declaration
from promptc.ir.server import TOOL_TITLE, Argument, Tool
from promptc.runtime.core.errors import closest
from promptc.spec import models
from promptc.spec.discovery import SpecFile

# A declaration, with the file and the place in which it stands.
DeclaredTool = tuple[models.Tool, SpecFile, Place]

# What OpenAI, Anthropic and Google all take.
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_CHOICES = ("auto", "required", "none")


class ToolChecker:
    def __init__(
        self,
        shared: Scoped[DeclaredTool],
        complete: bool,
        arguments: ArgumentChecker,
        report: Report,
    ) -> None:
        self._shared, self._complete = shared, complete
        self._arguments, self._report = arguments, report

    def check_declarations(self) -> Iterator[tuple[str, Tool]]:
        for name in self._shared:
            # A library's is listed as `house/NAME`.
            place = self._shared[name][2].at("name")
            references.note(Declaration("tool", name, place), place)
            yield f"tool:{name}", self.shared(name)

    def shared(self, name: str) -> Tool:
        return self._check(*self._shared[name], base=None)

    def check_list(
        self,
        entries: Sequence[str | models.Tool] | None,
        file: SpecFile,
        place: Place,
        around: tuple[Tool, ...] = (),
    ) -> tuple[Tool, ...]:
        """The `tools` of the table at `place`. `around` has those of its prompt."""
        if entries is None:
            return around
        names, tools = Namespace("tool", self._report), []
        inherited = {tool.name: tool for tool in around}
        shared = self._shared.seen_from(file.path)
        for index, entry in enumerate(entries):
            is_name, where = isinstance(entry, str), place.at("tools", index)
            name = entry if isinstance(entry, str) else entry.name
            name_place = where if is_name else where.at("name")
            tool = inherited.get(name)
            if tool is None and name in shared:
                tool = self._check(*shared[name], base=None)
            if tool:
                note_tool(tool, name_place)
            if not isinstance(entry, str):
                tool = self._check(entry, file, where, tool)
            elif tool is None and self._complete:
                known = [*inherited, *shared]
                hint = "declare it in [[tools]], or write its table here"
                self._report.record(unknown_name("tool", name, where, known, hint))
            if tool and names.claim(tool.name, name_place):
                tools.append(tool)
        dropped = sorted(inherited.keys() - {tool.name for tool in tools})
        for index, entry in enumerate(entries):
            if isinstance(entry, str) or entry.arguments is not None:
                continue
            is_new = entry.name not in inherited and entry.name not in shared
            if is_new and (near := closest(entry.name, dropped)):
                message = f"this is a new tool without arguments, and not {near!r}"
                hint = f"write {near!r}, or add arguments{place.equals}[]"
                where = place.at("tools", index, "name")
                self._report.warn("suspicious", message, where, hint)
        return tuple(tools)

    def _check(
        self, model: models.Tool, file: SpecFile, place: Place, base: Tool | None
    ) -> Tool:
        """A table with the name of another tool changes only the keys that it has."""
        if base is None:
            self._check_name(model.name, place.at("name"))
            empty = record_of(TOOL_TITLE.format(model.name), (), place)
            base = Tool(model.name, None, empty, place)
            note_tool(base, place.at("name"))
        if model.description is not None:
            base = replace(base, description=model.description)
        if model.arguments is None:
            return base
        title = base.arguments.value_type.title
        fields = self._arguments.check_list(
            model.arguments, file, place.at("arguments"), "field", (title,)
        )
        note_fields(fields)
        return replace(base, arguments=record_of(title, fields, base.arguments.place))

    def _check_name(self, name: str, place: Place) -> None:
        if not _NAME.fullmatch(name):
            valid = re.sub(r"[^A-Za-z0-9_-]+|^(?![A-Za-z_])", "_", name)[:64]
            self._report.error(
                "invalid-name",
                f"not every API takes {name!r} as a tool's name",
                place,
                "use up to 64 ASCII letters, digits, '_' and '-', starting with a"
                f" letter or '_', such as '{valid}'",
                replacement(place, valid),
            )


def note_tool(tool: Tool, place: Place) -> None:
    references.note(Declaration("tool", tool.name, tool.place.at("name")), place)


def note_field(field: Argument, place: Place) -> None:
    kind: references.Kind = "argument" if field.used_at else "field"
    declaration = Declaration(kind, field.name, field.place.at("name"))
    references.note(declaration, place, field.value_type)


def note_fields(fields: Sequence[Argument]) -> None:
    for field in fields if references.are_wanted() else ():
        note_field(field, field.name_place)
        note_fields((field.items or field).fields)


def check_choice(
    choice: str, place: Place, tools: Sequence[Tool], user: str, report: Report
) -> None:
    """A keyword needs no tool here, as a caller may add some."""
    named = {tool.name: tool for tool in tools}
    if choice in _CHOICES and choice in named:
        message = f"{choice!r} is both a keyword and the name of a tool"
        report.error("name-clash", message, place, "rename the tool")
    elif choice in named:
        note_tool(named[choice], place)
    elif choice not in _CHOICES:
        hint = "write auto, required, none or the name of one of its 'tools'"
        what = f"tool in {user} called"
        report.record(unknown_name(what, choice, place, [*_CHOICES, *named], hint))


def as_json(tool: Tool) -> dict[str, object]:
    """All that the model is told of a tool."""
    schema = checker_of(tool.arguments).schema()
    return {"name": tool.name, "description": tool.description, "parameters": schema}


def digest_parts(tools: Sequence[Tool]) -> Iterator[str]:
    return (json.dumps(as_json(tool), default=str) for tool in tools)
