"""Finds keys and values in TOML or JSON text, and spells edits of them.

`tomllib` and `json` are fast but keep no positions, and most runs need none. So a file
is scanned a second time, and only when something has to be reported in it. By then a real
parser has accepted the text, which is why the scanner can be short: it splits the text
into tokens, follows the nesting to know each token's key path, and checks nothing.

An offset into a string's value differs from one into the file wherever there is an
escape. Between two escapes both advance together, so a list of where each such run starts
translates one into the other. An edit of a string is tried in place and read back with the
real parser. If the quotes around it cannot hold the new text, the whole string is rewritten.
"""

import json
import re
import tomllib
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import cached_property
from operator import itemgetter

from promptc.base.diagnostics import Edit, KeyPath, Place, Stretch

BASIC_STRING = r'"""(?:[^\\"]+|\\[\s\S]|"(?!""))*+"{3,5}|"(?:[^\\"]+|\\.)*+"'
_LITERAL_STRING = r"'{3}[\s\S]*?'{3,5}|'[^']*'"
_STRING = re.compile(rf"#.*|{_LITERAL_STRING}|(?P<basic>{BASIC_STRING})")
_TOKEN = re.compile(
    rf"\s+|#.*|(?P<token>{BASIC_STRING}|{_LITERAL_STRING}|[][{{}},=:.]|[\w+-]+)"
)
# An escape stands for one character, and a line continuation for none.
_ESCAPE = re.compile(
    r"\\(?:(?P<continuation>[ \t]*\n\s*)|u[dD][89abAB]..\\u....|u....|U.{8}|.)"
)
_CONTROL = re.compile("[\x7f-\x9f\u2028\u2029\ufeff]")
# Nobody takes these for a regular expression, LaTeX or a path.
_BY_NUMBER = {r"\b": r"\u0008", r"\f": r"\u000C", r"\r": r"\u000D"}
_NEEDS_NO_ESCAPE = re.compile(r"[\w%{}+-]+")
_SCALAR = re.compile(r"\d{4}-\d\d-\d\d \d[\w:.+-]*|[\w:.+-]+")


def basic_strings(toml: str) -> Iterator[re.Match[str]]:
    """Each key and value in double quotes, where a backslash is an escape."""
    return (string for string in _STRING.finditer(toml) if string["basic"])


def string_value(written: str) -> str:
    """What a TOML string, given with its quotes, stands for."""
    return str(tomllib.loads(f"value = {written}")["value"])


def double_quoted(text: str) -> str:
    """A string that TOML, JSON and YAML all read as this text."""
    quoted = json.dumps(text, ensure_ascii=False)
    return by_number(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04X}", quoted))


def by_number(string: str) -> str:
    """A string in double quotes, with no escape that looks like the start of a word."""
    return re.sub(r"\\.", lambda escape: _BY_NUMBER.get(escape[0], escape[0]), string)


def edited(value: str, edit: Edit) -> str:
    """What a string holds after an edit of all or a part of it."""
    start, end = edit.place.stretch or (0, len(value))
    return value[:start] + edit.text + value[end:]


def walk(value: object, keys: KeyPath = ()) -> Iterator[tuple[KeyPath, object]]:
    """The value and all that it holds, each with its path."""
    yield keys, value
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(each, (*keys, key))


def nearest(keys: KeyPath, written: Container[KeyPath]) -> KeyPath:
    """The path itself or, if the file lacks it, that of the nearest table around it."""
    while keys and keys not in written:
        keys = keys[:-1]
    return keys


class Locator:
    """The position of every key and value in a TOML or JSON text."""

    def __init__(self, text: str, is_json: bool) -> None:
        self._text = text
        self._is_json = is_json
        # In TOML, several headers or dotted keys may each spell one key.
        self._keys: dict[KeyPath, list[Stretch]] = {}
        self._values: dict[KeyPath, Stretch] = {}
        self._runs: dict[Stretch, list[tuple[int, int]]] = {}
        self._token, self._start, self._end = "", 0, 0

    def __call__(self, place: Place) -> Stretch:
        values = self._scanned
        if place.on_key and place.keys in self._keys:
            return self._keys[place.keys][0]
        keys = nearest(place.keys, values)
        start, end = values.get(keys, (0, 1))
        if place.stretch and keys == place.keys and self._text[start] in "\"'":
            first, last = place.stretch
            return self.in_string((start, end), first), self.in_string(
                (start, end), last
            )
        return start, end

    def spell(self, edit: Edit) -> list[tuple[Stretch, str]]:
        place, values = edit.place, self._scanned
        if place.on_key:
            is_bare = not self._is_json and re.fullmatch("[A-Za-z0-9_-]+", edit.text)
            key = edit.text if is_bare else double_quoted(edit.text)
            return [(stretch, key) for stretch in self._keys.get(place.keys, ())]
        whole = values.get(place.keys)
        if not whole or self._text[whole[0]] not in "\"'":
            return []
        if place.stretch and _NEEDS_NO_ESCAPE.fullmatch(edit.text):
            return [(self(place), edit.text)]
        read = json.loads if self._is_json else string_value
        value = read(self._text[slice(*whole)])
        wanted, (first, last) = edited(value, edit), place.stretch or (0, len(value))
        start, end = self.in_string(whole, first), self.in_string(whole, last)
        before, after = self._text[whole[0] : start], self._text[end : whole[1]]
        for text in (edit.text, double_quoted(edit.text)[1:-1]):
            with suppress(ValueError):
                if read(before + text + after) == wanted:
                    return [((start, end), text)]
        return [(whole, double_quoted(wanted))]

    def repeated_key(self) -> tuple[str | int, Stretch]:
        """The first JSON key that its object already has."""
        _ = self._scanned
        at, path = min((at[1], path) for path, at in self._keys.items() if at[1:])
        return path[-1], at

    @cached_property
    def paths(self) -> dict[Stretch, KeyPath]:
        """The path of the value that fills each stretch."""
        values = self._scanned.items()
        return {at: path for path, at in values if at not in self._keys.get(path, ())}

    def in_string(self, string: Stretch, offset: int) -> int:
        """Where character `offset` of the string's value was written."""
        if string not in self._runs:
            self._runs[string] = list(self._plain_runs(*string))
        runs = self._runs[string]
        passed, position = runs[bisect_right(runs, offset, key=itemgetter(0)) - 1]
        return position + offset - passed

    def _plain_runs(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Where each run between escapes starts, in the value and in the file."""
        text, passed, position = self._text, 0, start + 1
        if text.startswith(text[start] * 3, start):
            position = start + 3 + text.startswith("\n", start + 3)
        yield passed, position
        for escape in (
            _ESCAPE.finditer(text, position, end) if text[start] == '"' else ()
        ):
            passed += escape.start() - position + (escape["continuation"] is None)
            position = escape.end()
            yield passed, position

    @cached_property
    def _scanned(self) -> dict[KeyPath, Stretch]:
        self._advance()
        if self._is_json:
            self._value(())
        else:
            self._document()
        return self._values

    def _advance(self) -> None:
        while match := _TOKEN.match(self._text, self._end):
            self._start, self._end = match.span()
            if match["token"]:
                self._token = match["token"]
                return
        self._token = ""

    def _document(self) -> None:
        table: KeyPath = ()
        lengths: Counter[KeyPath] = Counter()
        while self._token:
            if self._token != "[":
                self._member(table)
                continue
            start = self._start
            brackets = 2 if self._text.startswith("[[", start) else 1
            for _ in range(brackets):
                self._advance()
            table = ()
            for name, stretch in self._key():
                if table in lengths:
                    table = (*table, lengths[table] - 1)
                table = (*table, name)
                self._note_key(table, stretch)
            if brackets == 2:
                lengths[table] += 1
                table = (*table, lengths[table] - 1)
                self._advance()
            self._values[table] = (start, self._end)
            self._advance()

    def _key(self) -> Iterator[tuple[str, Stretch]]:
        """The parts of a dotted key."""
        while True:
            name = self._token
            if self._is_json:
                name = json.loads(name)
            elif name[0] in "\"'":
                name = string_value(name)
            yield name, (self._start, self._end)
            self._advance()
            if self._token != ".":
                return
            self._advance()

    def _note_key(self, path: KeyPath, stretch: Stretch) -> None:
        self._keys.setdefault(path, []).append(stretch)
        self._values.setdefault(path, stretch)

    def _member(self, path: KeyPath) -> None:
        for name, stretch in self._key():
            path = (*path, name)
            self._note_key(path, stretch)
        self._advance()
        self._value(path)

    def _value(self, path: KeyPath) -> None:
        start = self._start
        if closer := {"[": "]", "{": "}"}.get(self._token):
            self._advance()
            index = 0
            while self._token != closer:
                if closer == "]":
                    self._value((*path, index))
                else:
                    self._member(path)
                index += 1
                if self._token == ",":
                    self._advance()
        elif scalar := _SCALAR.match(self._text, start):
            self._end = scalar.end()
        self._values[path] = (start, self._end)
        self._advance()
