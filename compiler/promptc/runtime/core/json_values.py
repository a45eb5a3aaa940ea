"""The type `json`: any value that JSON can hold."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from .arguments import Argument, Invalid, Numeral, is_blank, too_long
from .checking import Source
from .errors import quoted
from .guards import Guards, Rule
from .structures import decode

MAX_DEPTH = 100


class _Sent(str):
    """JSON as a client sent it, where a Python `str` would stand for itself."""


def _from_text(text: str) -> object:
    """What a client's text stands for. A bare word needs no quotes."""
    try:
        value = decode(text)
    except Invalid:
        if text.lstrip().startswith(("{", "[", '"')):
            raise
        return str.__str__(text)
    return None if is_blank(value) else value


class _Copier:
    """Checks one value. It counts as it goes, as a list may hold another many times."""

    def __init__(self, rules: Sequence[Rule], limit: int) -> None:
        self._rules, self._limit = rules, limit
        self.size = self.keys = 0

    def copy(self, value: object, depth: int = 0) -> object:
        if isinstance(value, Numeral):
            is_whole = value.lstrip("-").isdigit() and len(value) <= 300
            value = int(value) if is_whole else float(value)
        self.size += (len(value) if isinstance(value, str) else 0) or 1
        if self.size > self._limit:
            raise too_long(self.size, self._limit, "max_input_length")
        if depth > MAX_DEPTH:
            raise Invalid(f"is nested more than {MAX_DEPTH} deep")
        if isinstance(value, str):
            for rule in self._rules:
                if objection := rule.objection(value):
                    raise Invalid(objection)
            return str.__str__(value)
        if isinstance(value, list | tuple):
            return [self.copy(item, depth + 1) for item in value]
        if isinstance(value, Mapping):
            for key in (key for key in value if not isinstance(key, str)):
                raise Invalid(f"has {quoted(key)} as a key, where JSON needs text")
            self.keys += len(value)
            return {self.copy(k): self.copy(v, depth + 1) for k, v in value.items()}
        is_finite = isinstance(value, float) and math.isfinite(value)
        if value is None or is_finite or isinstance(value, int):
            return value
        raise Invalid(f"has {quoted(value)}, which JSON cannot hold")


class Json(Argument):
    noun = "any JSON value"
    fits_a_line = False
    is_json = True

    def from_client(self, value: object) -> object:
        value = super().from_client(value)
        return _Sent(value) if isinstance(value, str) else value

    def write(self, value: str, guards: Guards, code: Source) -> None:
        made_of = _Copier, self.rules_under(guards), guards.max_input_length
        code.add("copier = {}({}, {})".format(*map(code.constant, made_of)))
        code.add(f"{value} = copier.copy({value})")
        code.count("size", "copier.size")
        code.count("keys", "copier.keys")

    def write_argument(self, value: str, guards: Guards, code: Source) -> None:
        sent, limit = code.constant(_Sent), code.constant(guards.max_input_length)
        with code.block(f"if type({value}) is {sent} and len({value}) <= {limit}"):
            code.add(f"{value} = {code.constant(_from_text)}({value})")
        super().write_argument(value, guards, code)

    def keywords(self) -> dict[str, Any]:
        return {}
