"""Renders the same calls with Jinja and with the emitted code."""

import json
import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from os.path import commonprefix
from typing import Any

from jinja2 import DictLoader
from jinja2.sandbox import SandboxedEnvironment

from promptc.ir.server import Server
from promptc.runtime.core.messages import Result
from promptc.tools.import_.calls import Found, Values, find_calls
from promptc.tools.import_.markdown import shortened
from promptc.tools.import_.model import Unreadable
from promptc.tools.import_.translation.shapes import SCALARS, Shape, Use

_LEFT_OUT = object()
_FURTHER_CALLS = 12


class Differs(Unreadable):
    """The prompt would not say what the template says."""


class Original:
    """The template in Jinja's sandbox."""

    def __init__(
        self,
        texts: dict[str, str],
        inputs: Shape,
        filters: dict[str, Any],
        *,
        trims: bool,
    ) -> None:
        self._texts = texts
        environment = SandboxedEnvironment(
            loader=DictLoader(self._texts), trim_blocks=trims, lstrip_blocks=trims
        )
        environment.filters.update(filters)
        self._environment, self._inputs, self._failure = environment, inputs, ""

    def _render(self, values: Values, forced: dict[Shape, object]) -> str | None:
        try:
            template = self._environment.get_template("")
            return template.render(_for_jinja(values, self._inputs, forced))
        except Exception as error:  # noqa: BLE001 - a template may raise anything
            self._failure = self._failure or f"{type(error).__name__}: {error}"
            return None

    def prove(self, server: Server) -> Found:
        logging.disable()  # a filter may well fail on an invented value
        try:
            found = find_calls(server, "\n".join(self._texts.values()), self._is_equal)
        finally:
            logging.disable(logging.NOTSET)
        if not found.calls:
            raise Unreadable(
                f"Jinja rendered none of the calls that were tried: {self._failure}"
            )
        return found

    def _is_equal(self, values: Values, ours: Result | str) -> bool:
        if (theirs := self._render(values, {})) is None:
            return False
        if isinstance(ours, str):
            problem = f"Jinja renders it, and the prompt fails: {ours}"
        elif ours.text != theirs:
            start = max(0, len(commonprefix([ours.text, theirs])) - 20)
            want, got = (text[start : start + 50] for text in (theirs, ours.text))
            problem = f"Jinja gives {want!r}, and the prompt {got!r}"
        else:
            return True
        call = shortened(json.dumps(values, ensure_ascii=False), 200)
        raise Differs(f"it would differ for {call}: {problem}; port it by hand")

    def readings(self, found: Found) -> dict[str, list[str]]:
        """The prompt's `like_jinja`: what to do with values that its types do not hold."""
        calls = found.calls + found.others[:_FURTHER_CALLS]
        lists: dict[str, list[str]] = {}
        for path, shape, around in _paths(self._inputs, "", set()):
            for key in self._lists(path, shape, calls, around):
                lists.setdefault(key, []).append(path)
        return lists

    def _lists(
        self, path: str, shape: Shape, calls: list[Values], around: set[Use]
    ) -> list[str]:
        def are_alike(one: object, other: object) -> bool:
            """Wherever Jinja has a text for the first."""
            texts = ((self._render(c, {shape: one}), c) for c in calls)
            return all(
                text is None or text == self._render(call, {shape: other})
                for text, call in texts
            )

        def may_become(convert: Callable[[object], object]) -> bool:
            return all(are_alike(value, convert(value)) for value in (None, 0, [1]))

        # No call need reach the place at which the compiler missed a guard.
        is_bare = "unguarded" in shape.uses and (
            "print" in shape.uses or "raw" not in shape.uses
        )
        if not (around or shape.uses & {"computed", "raw", "none", "whole"}):
            is_text = shape.type == "string" and not shape.declared
            if shape.type == "boolean" and "print" not in shape.uses:
                if "truth" in shape.uses and may_become(bool):
                    return ["tested"]
            elif is_text and "truth" not in shape.uses and may_become(str):
                return ["printed"]
            elif is_text and not is_bare and may_become(lambda v: str(v) if v else ""):
                return ["printed", "tested"]
        lists = ["whole"] * ("raw" in shape.uses and shape.type not in SCALARS)
        lists += ["tested"] * (shape.type == "object" and "truth" in shape.uses)
        lists += ["searched"] * ("searched" in shape.uses)
        if shape.is_required or path.endswith("[]"):
            return lists
        if around & {"whole", "raw"}:
            return [*lists, "never_none"]
        # The prompt has one absent state, and Jinja has two.
        ours: object
        other: object
        ours, other, word = _LEFT_OUT, None, "none"
        if "none" in shape.uses:
            ours, other, word = None, _LEFT_OUT, "left_out"
        if are_alike(other, ours) and not (is_bare and other is None):
            return lists
        is_empty = shape.type == "string" and are_alike(other, "")
        # Unless it was seen to matter, None may be printed where no call led.
        is_empty = is_empty and not are_alike(other, ours)
        return [*lists, f"empty_if_{word}" if is_empty else f"never_{word}"]


def _paths(
    owner: Shape, path: str, around: set[Use]
) -> Iterator[tuple[str, Shape, set[Use]]]:
    """Each declared value, and how it is used as a part of those that hold it."""
    if not path or owner.type == "object":
        inner = {f"{path}.{n}".lstrip("."): s for n, s in owner.fields.items()}
    else:
        inner = {f"{path}[]": owner.item()} if owner.type in ("array", "map") else {}
    around = around | (owner.uses & {"computed", "raw", "whole"})
    for step, shape in inner.items():
        if path or shape.uses:
            yield step, shape, around
            yield from _paths(shape, step, around)


def _for_jinja(value: Any, shape: Shape, forced: dict[Shape, object]) -> Any:
    """An absent value is undefined, or `None` where the template tests for that.

    Those in `forced` have that value instead, wherever their owners exist.
    """
    value = forced.get(shape, value)
    if "call" in shape.uses:
        result = replace(shape, uses=shape.uses - {"call"})
        return partial(_for_jinja, value, result, forced)
    if shape.type in ("array", "map") and (item := shape.items) and value:
        if isinstance(value, list):
            return [_for_jinja(each, item, forced) for each in value]
        return {key: _for_jinja(each, item, forced) for key, each in value.items()}
    if not (isinstance(value, dict) and shape.fields):
        return value
    # A key that holds `None` would make an empty object true.
    stays_empty = not value and bool(shape.uses & {"truth", "whole"})
    return {
        name: _for_jinja(value.get(name), member, forced)
        for name, member in shape.fields.items()
        if forced.get(member) is not _LEFT_OUT
        and (
            name in value
            or (not stays_empty and (member in forced or "none" in member.uses))
        )
    }
