"""Reads the variables of an RFC 6570 template from a URI, in one pass over it."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

MAX_URI_LENGTH = 65_536

# For each operator: what precedes its first variable and each later one, and the
# characters that a value cannot hold.
_OPERATORS = {
    "": ("", ",", "/?#&,"),
    "+": ("", ",", "?#"),
    "#": ("#", ",", ""),
    ".": (".", ".", "./?#"),
    "/": ("/", "/", "/?#"),
    ";": (";NAME", ";NAME", ";/?#"),
    "?": ("?NAME=", "&NAME=", "&#"),
    "&": ("&NAME=", "&NAME=", "&#"),
}
_QUERY_AT_THE_END = re.compile(r"([^?#]*)(\{\?[^}]*\}(?:\{&[^}]*\})*)")


class _Variable(NamedTuple):
    name: str
    operator: str


def _encoded(text: str) -> str:
    return quote(text, safe=":/?#[]@!$&'()*+,;=%")


class UriPattern:
    """For a template that the build has checked."""

    def __init__(self, template: str) -> None:
        self._query: list[str] = []
        if split := _QUERY_AT_THE_END.fullmatch(template):
            template, self._query = split[1], re.findall(r"[\w.]+", split[2])
        first, *pieces = re.split(r"\{([+#./;?&]?)([^}]*)\}", template)
        # A fixed text stands before, between and after the variables.
        self._texts = [first]
        self._variables: list[_Variable] = []
        for operator, names, after in zip(pieces[::3], pieces[1::3], pieces[2::3]):
            for number, name in enumerate(names.split(",")):
                self._texts[-1] += _OPERATORS[operator][number > 0].replace(
                    "NAME", name
                )
                self._variables.append(_Variable(name, operator))
                self._texts.append("")
            self._texts[-1] = after
        self._encoded = [_encoded(text) for text in self._texts]
        # Each URI that matches has one of these starts.
        self.starts = first, _encoded(first)
        # This variable gets what the others, taking the least from each end, leave.
        wide = (n for n, v in enumerate(self._variables) if v.operator in ("+", "#"))
        self._middle = next(wide, 0)

    def match(self, uri: str) -> dict[str, str] | None:
        if len(uri) > MAX_URI_LENGTH:
            return None
        query = ""
        if self._query:
            uri, _, query = uri.partition("#")[0].partition("?")
        values = self._values(uri, self._texts)
        if values is None and (values := self._values(uri, self._encoded)) is None:
            return None
        for name, _, value in (pair.partition("=") for pair in query.split("&")):
            if name in self._query:
                values.setdefault(name, unquote(value))
        return values

    def _values(self, uri: str, texts: list[str]) -> dict[str, str] | None:
        if not self._variables:
            return {} if uri == texts[0] else None
        if not (uri.startswith(texts[0]) and uri[len(texts[0]) :].endswith(texts[-1])):
            return None
        rest = uri[len(texts[0]) : len(uri) - len(texts[-1])]
        before: list[str] = []
        after: list[str] = []
        for text in reversed(texts[self._middle + 1 : -1]):
            rest, found, value = rest.rpartition(text)
            if not found:
                return None
            after.insert(0, value)
        for text in texts[1 : self._middle + 1]:
            value, found, rest = rest.partition(text)
            if not found:
                return None
            before.append(value)
        values = {}
        for (name, operator), value in zip(self._variables, [*before, rest, *after]):
            if any(stop in value for stop in _OPERATORS[operator][2]):
                return None
            if operator == ";" and value[:1] not in "=":
                return None
            values[name] = unquote(value[1:] if operator == ";" else value)
        return values
