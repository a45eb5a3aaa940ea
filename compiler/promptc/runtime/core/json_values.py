"""The type `json`: any value that JSON can hold."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from .arguments import Argument, Check, Invalid, Sent, too_long
from .errors import quoted
from .guards import Guards, Rule
from .structures import Numeral, decode

MAX_DEPTH = 100


def _from_text(text: str) -> object:
    """What a client's text stands for. A bare word needs no quotes."""
    try:
        return decode(text)
    except Invalid:
        if text.lstrip().startswith(("{", "[", '"')):
            raise
        return str.__str__(text)


class _Copier:
    """Checks one value. It counts as it goes, as a list may hold another many times."""

    def __init__(self, rules: Sequence[Rule], limit: int) -> None:
        self._rules, self._limit, self._size = rules, limit, 0

    def copy(self, value: object, depth: int = 0) -> object:
        if isinstance(value, Numeral):
            is_whole = value.lstrip("-").isdigit() and len(value) <= 300
            value = int(value) if is_whole else float(value)
        self._size += (len(value) if isinstance(value, str) else 0) or 1
        if self._size > self._limit:
            raise too_long(self._size, self._limit, "max_input_length")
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
            return {self.copy(k): self.copy(v, depth + 1) for k, v in value.items()}
        is_finite = isinstance(value, float) and math.isfinite(value)
        if value is None or is_finite or isinstance(value, int):
            return value
        raise Invalid(f"has {quoted(value)}, which JSON cannot hold")


class Json(Argument):
    noun = "any JSON value"
    fits_a_line = False
    keeps_blanks = True
    is_json = True

    def converter(self, guards: Guards) -> Check:
        rules, limit = self.rules_under(guards), guards.max_input_length
        return lambda value: _Copier(rules, limit).copy(value)

    def argument_checker(self, guards: Guards) -> Check:
        check, limit = self.checker(guards), guards.max_input_length

        def check_sent(value: object) -> object:
            is_text = isinstance(value, Sent) and len(value) <= limit
            return check(_from_text(str(value)) if is_text else value)

        return check_sent

    def keywords(self) -> dict[str, Any]:
        return {}
