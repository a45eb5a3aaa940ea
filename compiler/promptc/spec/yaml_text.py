"""YAML as texts, lists and tables, with positions. It constructs no objects."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from promptc.base.diagnostics import KeyPath, Place, Source, SpecError, Stretch
from promptc.spec import limits

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_QUOTE_IT = "if this is text, put it in 'single quotes'"
# What stands before a scalar's text: its anchor, and its quote or a block's header.
_LEAD = re.compile(r"""(?:&\S+\s+)?(?:["']|[|>].*)?""")
_UNITS = {
    '"': re.compile(r"\\(?:x..|u....|U.{8}|.)|\S", re.DOTALL),
    "'": re.compile(r"''|\S"),
}
_NOT_BLANK = re.compile(r"\S")


class Plain(str):
    """A scalar without quotes, which its key's type may read as something else."""


class Written(NamedTuple):
    """Where a value stands. `style` is a scalar's quote or block sign, or `[`."""

    start: int
    end: int
    style: str = ""
    text: str = ""

    def offsets(self, file: str) -> list[int]:
        """Where each character of a scalar is in the file, whatever was folded."""
        lead = _LEAD.match(file, self.start)
        assert lead
        units = _UNITS.get(self.style, _NOT_BLANK).finditer(file, lead.end(), self.end)
        shown = (u.start() for u in units if len(u[0]) == 1 or self._shows(u[0]))
        offsets = [lead.end() - 1]
        for character in self.text:
            following = offsets[-1] + 1
            offsets.append(following if character.isspace() else next(shown, following))
        return offsets[1:]

    def _shows(self, escape: str) -> bool:
        return bool(read_yaml(f"{self.style}{escape}{self.style}").strip())


def read_yaml(text: str) -> Any:
    """The one document in the text, in which every scalar is text, or `SpecError`."""
    return Yaml(Source("", text), 0, len(text)).value


def _paths(value: Any, path: KeyPath) -> Iterator[KeyPath]:
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _paths(value[key], (*path, key))


class Yaml:
    """The document in a stretch of a file. It is `None` if there is none.

    `lenient` is for the `values` of another program's file. The last of two equal keys
    counts, further documents lie under their numbers, and a tag's style is `!`.
    """

    def __init__(
        self,
        source: Source,
        start: int,
        end: int,
        path: KeyPath = (),
        *,
        lenient: bool = False,
    ) -> None:
        self._is_lenient = lenient
        self.keys: dict[KeyPath, Stretch] = {}
        self.values: dict[KeyPath, Written] = {}
        self.value: Any = None
        self._source, self._start, self._end = source, start, start
        # An alias is read as its anchor's events once more, so no value is shared.
        self._events: list[Any] = []
        self._anchors: dict[str, slice] = {}
        self._replay: list[Any] = []
        self._aliased_values = self._aliased_characters = 0
        if odd := yaml.reader.Reader.NON_PRINTABLE.search(source.text, start, end):
            message = f"invalid YAML: it cannot hold U+{ord(odd[0]):04X}"
            hint = f'remove it, or write \\u{ord(odd[0]):04X} between "double quotes"'
            raise SpecError("syntax", message, Place(source).inside(*odd.span()), hint)
        self._parser: Any = _PARSER(source.text[start:end])
        try:
            self._read_stream(path)
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, end) from None

    def _read_stream(self, path: KeyPath) -> None:
        self._next()
        number = 0
        while isinstance(event := self._next(), yaml.DocumentStartEvent):
            if (number := number + 1) > 1 and not self._is_lenient:
                hint = "put nothing after the --- that closes the front matter"
                raise self._error(event, "a second YAML document starts here", hint)
            self.value = self._read(
                self._next(), (str(number),) if number > 1 else path
            )
            self._next()

    def _next(self) -> Any:
        event = self._replay.pop() if self._replay else self._parser.get_event()
        if type(event) is yaml.AliasEvent:
            self._repeat(event)
            return self._next()
        self._events.append(event)
        return event

    def _repeat(self, alias: Any) -> None:
        if alias.anchor not in self._anchors:
            message = f"to YAML, *{alias.anchor} is an alias, and no anchor is above it"
            if any(getattr(e, "anchor", "") == alias.anchor for e in self._events):
                if self._is_lenient:  # there is nothing new in it
                    marks = alias.start_mark, alias.end_mark
                    self._replay = [
                        yaml.ScalarEvent(None, None, (True, False), "", *marks)
                    ]
                    return
                message = f"the value of &{alias.anchor} holds itself"
                raise self._error(alias, message, "remove this alias")
            raise self._error(alias, message, _QUOTE_IT)
        self._replay = events = self._events[self._anchors[alias.anchor]][::-1]
        self._aliased_values += sum(isinstance(e, yaml.NodeEvent) for e in events)
        self._aliased_characters += sum(len(getattr(e, "value", "")) for e in events)
        for count, limit, unit in (
            (self._aliased_values, limits.MAX_ALIASED_VALUES, "values"),
            (self._aliased_characters, limits.MAX_ALIASED_CHARACTERS, "characters"),
        ):
            if count > limit:
                message = f"the aliases up to here stand for more than {limit:,} {unit}"
                raise self._error(alias, message, "use fewer of them", "limit")

    def _read(self, event: Any, path: KeyPath) -> Any:
        if event.tag and not self._is_lenient:
            message = f"to YAML, {event.tag!r} is a tag, and tags are not supported"
            raise self._error(event, message, _QUOTE_IT)
        if len(self.values) >= limits.MAX_YAML_VALUES:
            message = f"this file has more than {limits.MAX_YAML_VALUES:,} values"
            raise self._error(event, message, "move data to a file of its own", "limit")
        first, (start, end) = len(self._events) - 1, self._stretch(event)
        value: Any
        if type(event) is yaml.ScalarEvent:
            value = event.value if event.style else Plain(event.value)
            self._end = end
            style = "!" if event.tag and not event.tag.endswith(":str") else event.style
            self.values[path] = Written(start, self._end, style or "", value)
        else:
            if len(path) >= limits.MAX_DEPTH:
                raise limits.too_deep(self._place(event))
            is_list = type(event) is yaml.SequenceStartEvent
            value = self._read_list(path) if is_list else self._read_table(path)
            if event.flow_style:
                _, self._end = self._stretch(self._events[-1])
            self.values[path] = Written(start, self._end, "[" * bool(event.flow_style))
        if event.anchor and not self._replay:
            self._anchors[event.anchor] = slice(first, len(self._events))
        return value

    def _read_list(self, path: KeyPath) -> list[Any]:
        items: list[Any] = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            items.append(self._read(event, (*path, len(items))))
        return items

    def _read_table(self, path: KeyPath) -> dict[str, Any]:
        table: dict[str, Any] = {}
        merging = None
        while type(key := self._next()) is not yaml.MappingEndEvent:
            if type(key) is not yaml.ScalarEvent or key.tag:
                message = "to YAML, this is the key of a table, and a key must be text"
                raise self._error(key, message, "put a template in 'single quotes'")
            if key.value in table and not self._is_lenient:
                message = f"the key {key.value!r} appears twice in this table"
                raise self._error(key, message, "remove one of them", "duplicate")
            if key.value == "<<" and not key.style:
                merging = key
            inner = (*path, key.value)
            for old in _paths(table[key.value], inner) if key.value in table else ():
                self.values.pop(old, None)
            self.keys[inner] = self._stretch(key)
            table[key.value] = self._read(self._next(), inner)
        merged = table.pop("<<") if merging else []
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise self._error(merging, "<< merges only tables", "write <<: *NAME")
            table = other | table
        return table

    def _stretch(self, event: Any) -> Stretch:
        return self._start + event.start_mark.index, self._start + event.end_mark.index

    def _place(self, event: Any) -> Place:
        return Place(self._source).inside(*self._stretch(event))

    def _error(
        self, event: Any, message: str, hint: str, code: str = "syntax"
    ) -> SpecError:
        return SpecError(code, message, self._place(event), hint)

    def _syntax_error(self, error: yaml.MarkedYAMLError, end: int) -> SpecError:
        text, context = self._source.text, error.context or ""
        reason, mark = error.problem or "", error.problem_mark
        assert mark
        # These are only noticed further down than they are.
        if "simple key" in context or self._start + mark.index >= end:
            mark = error.context_mark or mark
        offset = min(self._start + mark.index, end - 1)
        place = Place(self._source).inside(offset, offset + 1)
        if "nesting depth" in reason:  # libyaml looks ahead, and may notice first
            return limits.too_deep(place)
        if "any token" in reason:
            reason = f"a key or value cannot start with {text[offset]!r}"
        if (space := text.find("\xa0", self._start, end)) >= 0:
            hint = f"YAML takes the no-break space at {place.inside(space, space + 1)} for text; type a plain one"
        elif "simple key" in context:
            closing = "; above the prompt's text, close the front matter with ---"
            hint = "write 'key: value'" + closing * (not self._is_lenient)
        elif "escape" in reason or "hexdecimal" in reason:
            hint = "put the text in 'single quotes', where a backslash is no escape"
        elif "tab" in reason or text[offset] == "\t":
            hint = "indent with spaces, not with tabs"
        elif "mapping values" in reason:
            hint = "put text that holds ': ' in 'single quotes', and line up the keys of a table"
        else:
            hint = f"check the indentation, quotes and brackets; {_QUOTE_IT}"
        return SpecError("syntax", f"invalid YAML: {reason}", place, hint)
