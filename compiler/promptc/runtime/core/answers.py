"""Finds the one JSON value in a model's reply, or refuses the reply.

Models put reasoning before their answer, prose or a code fence around it, and write it
as if it were JavaScript or Python. All that has one reading, so it is taken. A text
that is cut off, a missing comma or a stray quote could be mended in several ways, and
of two different answers either could be meant, so those are refused.

The reply is read once, from left to right. A brace in the prose starts an answer, which
must then be readable to its end: were it skipped, an object inside it, or an earlier
draft, could pass for the answer. The standard decoder has the first try, and `Reader`
takes over where that fails.
"""

import json
import re
from typing import Any

from .arguments import Invalid, Numeral
from .errors import quoted
from .reasoning import answer_text
from .structures import DECODER, decode, demand_whole_characters

MAX_DEPTH = 200
MAX_REPEATS = 20

# A comment may stand for what was left out: it says so, or holds an object or a key.
_OMISSION = (
    r"\.\.\.|…|\b(?i:etc|so[ ]on|omitted|truncated|brevity|rest[ ]of|\d++[ ]more"
    r"|(?:more|other|remaining|additional)[ ](?:items|rows|entries|here))\b"
)
_REMARK = rf"""(?!{_OMISSION}|\{{|["']\s*+:)"""
_SPACE = (
    rf"\s*+(?:(?:(?://|\#)(?:{_REMARK}.)*+\n|/\*(?:(?!\*/){_REMARK}[\s\S])*+\*/)\s*+)*+"
)
_STRING = r"""(?:"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+')"""
# A step up to the quote that starts a text.
TEXT_START = re.compile(
    rf"""{_SPACE}(?:,{_SPACE})?+(?:({_STRING}|[^\W\d][\w-]*+){_SPACE}:{_SPACE})?+(["'])"""
)
_STEP = re.compile(
    rf"""{_SPACE} (?:(,){_SPACE})?+
    (?: ([}}\]])
      | (?:({_STRING}|[^\W\d][\w-]*+) {_SPACE}:{_SPACE})?+
        ( {_STRING} | [{{\[]
        | (?: -?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?
            | [Tt]rue|[Ff]alse|null|None ) (?=[\s,}}\]/\#]) ) )""",
    re.VERBOSE,
)
_WORDS = {"t": True, "T": True, "f": False, "F": False, "n": None, "N": None}
_ESCAPE_OR_QUOTE = re.compile(r'\\.|"')
_AS_JSON = {"\\'": "'", '"': '\\"'}

_PROSE = re.compile(
    r"""
      \{\{?+ [ ]*+\w[^{}:="'\n]*+ \}\}?+  # a placeholder
    | (?P<start> \{ | \[[^\]{}]*+\{ )
    | \[[^\]{}]*+
    | (?P<stray> \} | "\w++"[ ]*+:[ ]*+(?:["\[\d-]|true|false|null) )
    """,
    re.VERBOSE,
)
# After a value, this shows that it was only a part.
_MORE = re.compile(r"""\s*+(?:,\s*+(?:["'{]|\w++\s*+:|\Z)|,?\s*+\])""")


def text_of(string: str) -> str:
    inside = string[1:-1]
    if "\\" not in inside:
        return inside
    inside = _ESCAPE_OR_QUOTE.sub(lambda m: _AS_JSON.get(m[0], m[0]), inside)
    try:
        text: str = json.loads(f'"{inside}"', strict=False)
    except ValueError:
        raise Invalid(f"has an escape that JSON lacks, in {quoted(string)}") from None
    return text


class Reader:
    """Reads one object or list, a step at a time: a member, an item or a closing bracket.

    A step is taken only if no later text could change it. So `value` always holds what
    has surely arrived, and `read` can go on from where it stopped once there is more.
    """

    def __init__(self) -> None:
        self._top: list[Any] = []
        self._open: list[Any] = [self._top]

    @property
    def value(self) -> object:
        return self._top[0] if self._top else None

    @property
    def unfinished(self) -> list[Any]:
        """The objects and lists that are still open, from the outside in."""
        return self._open[1:]

    @property
    def is_done(self) -> bool:
        return bool(self._top) and len(self._open) == 1

    def read(self, text: str, position: int) -> int:
        """Take all the steps that can be taken, and give the position after them."""
        opened, inner = self._open, self._open[-1]
        while step := _STEP.match(text, position):
            comma, closer, key, token = step.groups()
            is_object = type(inner) is dict
            if closer:
                if inner is self._top or (closer == "}") != is_object:
                    break
                if comma and not inner:
                    break
                opened.pop()
                inner = opened[-1]
                if inner is self._top:
                    return step.end()
            elif bool(comma) != bool(inner) or bool(key) != is_object:
                break
            else:
                inner = self._add(inner, key, token)
            position = step.end()
        return position

    def _add(self, inner: Any, key: str | None, token: str) -> Any:
        """Add a value, and give the object or list that the next step is in."""
        value: object
        if (first := token[0]) in "\"'":
            value = text_of(token)
        elif first in "{[":
            if len(self._open) > MAX_DEPTH:
                raise Invalid("has JSON that is nested too deeply")
            self._open.append(value := {} if first == "{" else [])
        else:
            value = _WORDS[first] if first in _WORDS else Numeral(token)
        if key is None:
            inner.append(value)
        elif (key := text_of(key) if key[0] in "\"'" else key) in inner:
            raise Invalid("has JSON in which a key appears twice")
        else:
            inner[key] = value
        return self._open[-1]


def _unreadable(text: str, position: int) -> Invalid:
    rest = text[position : position + 100].strip()
    where = f"it cannot be read from {quoted(rest)}" if rest else "it is cut off"
    return Invalid(f"is not valid JSON: {where}")


def _value_at(text: str, start: int) -> tuple[object, int]:
    try:
        value, end = DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        reader = Reader()
        end, value = reader.read(text, start), reader.value
        if not reader.is_done:
            raise _unreadable(text, end) from None
    if _MORE.match(text, end):
        raise _unreadable(text, end)
    demand_whole_characters(value, text[start:end])
    return value, end


def _is_same(one: Any, other: Any) -> bool:
    """As `==`, except that a number differs from its digits in quotes."""
    if type(one) is not type(other) or one != other:
        return False
    keys = one if type(one) is dict else range(len(one)) if type(one) is list else ()
    return all(_is_same(one[key], other[key]) for key in keys)


def read_answer(reply: str) -> object:
    """The reply's value, with each number as a `Numeral`, or `Invalid`."""
    text = answer_text(reply).removeprefix("\ufeff")
    if not text:
        raise Invalid("is missing: the reply has only reasoning")
    values: list[object] = []
    position = 0
    while piece := _PROSE.search(text, position):
        position = piece.end()
        if piece["stray"]:
            raise _unreadable(text, piece.start())
        if piece["start"]:
            if len(values) == MAX_REPEATS:
                raise Invalid(f"is given more than {MAX_REPEATS} times")
            value, position = _value_at(text, piece.start())
            values.append(value)
    if not values:
        return decode(text)
    try:
        if all(_is_same(values[0], other) for other in values[1:]):
            return values[0]
    except RecursionError:
        raise Invalid("has JSON that is nested too deeply") from None
    raise Invalid("has two readings: the reply holds JSON values that differ")
