"""Reads an answer while it streams. Each character is parsed a fixed number of times.

A field is given once it is whole and has passed its rules. Before that, a list shows its
whole items, and a text without rules shows its start. What is wrong is only left out:
it may be a draft in the model's reasoning, and `parse` has the last word.

Each call brings the whole text so far, and gets fields that never change. Copying a long
field for every piece would cost the square of its length, so that is done only as often as
its growth pays for. The text is always compared in full, as a quicker test could give one
answer's fields to another. That is one comparison of memory, which is far cheaper than parsing.
"""

import re
from contextlib import suppress
from itertools import islice
from threading import Lock
from typing import Any

from .answers import TEXT_START, Reader, text_of
from .arguments import Argument, Invalid, String
from .guards import Guards
from .reasoning import TAGS
from .structures import Array, Object

_OPENING = "|".join(map(re.escape, TAGS))
_CLOSING = re.compile("|".join(map(re.escape, TAGS.values())))
# A placeholder in the prose, such as `{name}`, starts no answer.
_START = re.compile(rf"(?P<tag>{_OPENING})|\{{(?=\s*+(?:[\"'/#]|\w[\w-]*+\s*+:))")
# Enough of what was seen to find a tag, or a first key, that comes in pieces.
_OVERLAP = 200
# Whole characters and escapes. The first half of a surrogate pair waits for its second.
_ESCAPE = r"\\[^u]|\\u(?![dD][89abAB])\w{4}|\\u\w{4}\\u\w{4}"
_INSIDE = {q: re.compile(rf"(?:[^{q}\\]++|{_ESCAPE})*+") for q in "\"'"}
_MOST_STREAMS = 100
_LOCK = Lock()


class _Text:
    """A string that has not ended yet."""

    def __init__(self, key: str | None, quote: str, start: int) -> None:
        self.key = text_of(key) if key and key[0] in "\"'" else key
        self.quote, self.position, self.value = quote, start, ""
        # The value before the last, and the piece that it lacks.
        self._spare = self._lacking = ""

    def has_ended(self, text: str) -> bool:
        inside = _INSIDE[self.quote].match(text, self.position)
        assert inside
        piece = text_of(f"{self.quote}{inside[0]}{self.quote}")
        # Python extends a text in place if only one local name holds it. The caller
        # still has the last value, but seldom the one before.
        value, self._spare = self._spare, self.value
        value += self._lacking + piece
        self.value, self._lacking = value, piece
        self.position = inside.end()
        return text.startswith(self.quote, self.position)


class Stream:
    """Reads one answer, piece by piece."""

    def __init__(self, output: Object, guards: Guards) -> None:
        self._declared = {field.name: field for field in output.fields}
        self._guards = guards
        self.text = ""
        self._restart(0)

    @property
    def is_done(self) -> bool:
        return self._reader is not None and self._reader.is_done

    def _restart(self, position: int) -> None:
        # Where to read on, and up to where nothing that was looked for can start.
        self._position = self._searched = self._retry_at = position
        self._reader: Reader | None = None
        self._string: _Text | None = None
        self._is_waiting = False
        self._fields: dict[str, Any] = {}
        self._members_seen = self._items_seen = 0
        # The field whose text is only a start, and the last copy of a growing list.
        self._started = ""
        self._copy: tuple[list[object], list[object]] = [], []

    def add(self, piece: str) -> None:
        self._fields.pop(self._started, None)
        text, self.text, self._started = self.text, "", ""
        text += piece[: self._guards.max_input_length - len(text)]
        self.text = text
        while True:
            try:
                self._read()
            except Invalid:
                self._is_waiting, self._string = True, None
            # Reasoning ends with a tag that is not inside a string.
            start = max(self._position, self._searched)
            if self._string or not (tag := _CLOSING.search(text, start)):
                break
            self._restart(tag.end())
        self._searched = max(self._searched, len(text) - _OVERLAP)
        self._note_arrivals()

    def snapshot(self) -> dict[str, Any]:
        """The fields, in a form that later pieces leave as it is."""
        fields = dict(self._fields)
        if fields and type(items := fields[last := next(reversed(fields))]) is list:
            original, copy = self._copy
            # A list of thousands grows by a thousandth at a time.
            if original is not items or abs(len(items) - len(copy)) > len(copy) // 1000:
                self._copy = items, (copy := items.copy())
            fields[last] = copy
        return fields

    def _read(self) -> None:
        text = self.text
        if self._is_waiting:
            return
        if not self._reader:
            start = _START.search(text, max(self._position, self._searched))
            self._is_waiting = bool(start and start["tag"])
            if not start or self._is_waiting:
                return
            self._reader, self._position = Reader(), start.start()
        if len(text) < self._retry_at:
            return
        if self._string and not self._string.has_ended(text):
            return
        self._string = None
        self._position = position = self._reader.read(text, self._position)
        self._is_waiting = self._reader.is_done
        if not self._is_waiting and (step := TEXT_START.match(text, position)):
            string = _Text(step[1], step[2], step.end())
            self._string = None if string.has_ended(text) else string
        # What will not become a step is tried less and less often.
        if not self._string and (stuck := len(text) - position) > _OVERLAP:
            self._retry_at = len(text) + stuck // 4

    def _checked(self, declared: Argument, value: object) -> object:
        with suppress(Invalid):
            return None if value is None else declared.converter(self._guards)(value)
        return None

    def _note_arrivals(self) -> None:
        if not self._reader or not isinstance(members := self._reader.value, dict):
            return
        inner = self._reader.unfinished[1:]
        new = islice(reversed(members), len(members) - self._members_seen)
        for key in reversed(list(new)):
            declared, value = self._declared.get(key), members[key]
            if inner and value is inner[0]:
                if isinstance(declared, Array) and isinstance(value, list):
                    self._add_items(declared, value, len(value) - bool(inner[1:]))
                break
            self._members_seen, self._items_seen = self._members_seen + 1, 0
            self._fields.pop(key, None)
            if declared and (value := self._checked(declared, value)) is not None:
                self._fields[key] = value
        if self._string and not inner:
            declared = self._declared.get(self._string.key or "")
            if isinstance(declared, String) and not (
                declared.choices or declared.rules
            ):
                self._started = declared.name
                self._fields[declared.name] = self._string.value

    def _add_items(self, array: Array, items: list[object], whole: int) -> None:
        new = [self._checked(array.items, x) for x in items[self._items_seen : whole]]
        self._fields.setdefault(array.name, []).extend(x for x in new if x is not None)
        self._items_seen = whole


class Streams:
    """The answers to one result that are on their way."""

    def __init__(self, output: Object, guards: Guards) -> None:
        self._output, self._guards = output, guards
        self._streams: list[Stream] = []

    def read(self, text: str) -> Any:
        """The fields in `text`. The longest stream that it continues reads on."""
        with _LOCK:
            stream = None
            for each in self._streams:
                is_longer = not stream or len(each.text) > len(stream.text)
                if is_longer and text.startswith(each.text):
                    stream = each
            if stream:
                stream.add(text[len(stream.text) :])
            else:
                stream = Stream(self._output, self._guards)
                stream.add(text)
                running = [each for each in self._streams if not each.is_done]
                self._streams = [stream, *running][:_MOST_STREAMS]
            return stream.snapshot()
