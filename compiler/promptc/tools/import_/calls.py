"""Finds calls that take every branch of a prompt, to be written as its test cases."""

import base64
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from promptc.ir.code import Branch
from promptc.ir.server import Argument, Case, Server
from promptc.runtime.core.messages import Result
from promptc.runtime.testing.cases import outcome_of
from promptc.tools.import_.model import Draft, each_leaf
from promptc.tools.import_.translation.checking import analysed
from promptc.tools.test.coverage import taken
from promptc.tools.test.plan import case_of, plan_family
from promptc.tools.test.samples import ONE_PIXEL, sample
from promptc.workspace.loading import load

Values = dict[str, Any]
# Says whether a call counts, given its result or its error's message.
Judge = Callable[[Values, Result | str], bool]

_FEWEST_JUDGED = 300
_MOST_FRUITLESS = 3000
_PIXEL_FILE = "assets/pixel.png"
_BRANCH = re.compile(r"\{[{%][^{}]*\b(?:if|for)\b")
_CODE = re.compile(r"\{[{%]([^{}]*)[%}]\}")
_CONSTANT = re.compile(r""""([^"\n]*)"|'([^'\n]*)'|\b(\d{1,5})\b""")
_ODD_TEXTS = ("", " ", " Two\n\n  <lines> & 'more' é\n")


@dataclass
class Found:
    calls: list[Values]
    missed: list[Branch]
    # Further calls that counted.
    others: list[Values]


def cover(draft: Draft, keys: dict[str, Any]) -> None:
    """Gives a prompt with branches the cases that `test --coverage` asks for."""
    text = "\n".join(
        [
            *_texts(keys),
            *(
                d.decode(errors="replace")
                for n, d in draft.files.items()
                if n.startswith("partials/")
            ),
        ]
    )
    if not draft.equal_calls and _BRANCH.search(text):
        for server in analysed(keys, draft.files).servers:
            add_cases(draft, find_calls(server, text))


def add_cases(draft: Draft, found: Found) -> None:
    def written(value: Any) -> Any:
        if value != ONE_PIXEL:
            return value
        draft.files[_PIXEL_FILE] = base64.b64decode(ONE_PIXEL.partition(",")[2])
        return _PIXEL_FILE

    for number, values in enumerate(found.calls, 1):
        arguments = {"arguments": each_leaf(values, written)} if values else {}
        draft.keys.setdefault("tests", []).append(
            {"name": f"call-{number}", **arguments}
        )
    topic = "No call was found that takes a branch; add a case, or remove the branch"
    draft.note(topic, map(_described, found.missed))


def _described(branch: Branch) -> str:
    """By its text, as the lines of the spec are not those of the source."""
    start, _ = branch.place.offsets
    text = branch.place.source.text
    tag = _CODE.match(text, max(0, text.rfind("{", 0, start + 1)))
    if not tag or tag.end() <= start:
        return branch.label
    # The draft is JSON, which escapes a template's double quotes.
    return f"{branch.label} at " + tag[0].replace('\\"', '"')


def _texts(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        yield from (text for k, v in value.items() for text in _texts(v, k))
    elif isinstance(value, list):
        yield from (text for item in value for text in _texts(item))
    else:
        yield f"{{% if {value} %}}" if key == "when" else str(value)


def find_calls(server: Server, text: str, judge: Judge | None = None) -> Found:
    """For a server of one prompt, whose templates are in `text`.

    A call is kept if it takes a branch that no earlier call or written case took.
    """
    planned = plan_family(server, server.families[0])
    prompt, calls = planned[0].prompt, list[Values]()
    variants: list[str | None] = [v.name for v in prompt.variants] or [None]
    with load(server, traced=True) as loaded:
        for written in (each.case for each in planned if not each.case.automatic):
            outcome_of(loaded.catalog, written)
        missed = set(loaded.branches.get(prompt.pinned, ())) - set(taken(loaded))
        fruitless, others = 0, []
        invented = _Inventor(text, bool(judge)).calls(prompt.arguments, calls)
        for count, values in enumerate(invented):
            is_judged = not judge or count >= _FEWEST_JUDGED
            if fruitless > _MOST_FRUITLESS or (is_judged and not missed):
                break
            loaded.reached.clear()
            case, counts = _case(values, server), True
            for variant in variants:
                call = case_of(server, prompt, case, variant, golden="")
                outcome = outcome_of(loaded.catalog, call)
                counts &= not judge or judge(values, outcome)
                counts &= isinstance(outcome, Result)
            fruitless += 1
            # The first two calls have the fewest values and the most.
            is_first = bool(judge) and (count < 2 or not calls) and values not in calls
            if counts and (is_first or missed.intersection(taken(loaded))):
                calls.append(values)
                missed.difference_update(taken(loaded))
                fruitless = 0
            elif counts:
                others.append(values)
        loaded.catalog.stop()
    return Found(
        calls, sorted(missed, key=lambda branch: branch.place.span[:3]), others
    )


def _case(values: Values, server: Server) -> Case:
    return Case(
        name="",
        place=server.place,
        arguments=values,
        context={},
        variant=None,
        resources={},
        contains=(),
        not_contains=(),
        error=None,
    )


class _Inventor:
    """Random values, among them the constants that stand near a value's name."""

    def __init__(self, text: str, takes_blanks: bool) -> None:
        self._random, self._takes_blanks = random.Random(0), takes_blanks
        self._near: dict[str, list[str]] = {}
        for code in _CODE.findall(text):
            constants = list(map("".join, _CONSTANT.findall(code)))
            for word in ("", *re.findall(r"\w+", code)):
                self._near.setdefault(word, []).extend(islice(constants, 20))

    def calls(
        self, arguments: Sequence[Argument], kept: Sequence[Values]
    ) -> Iterator[Values]:
        yield {a.name: self._full(a, a.name) for a in arguments if a.required}
        yield {a.name: self._full(a, a.name) for a in arguments}
        while arguments:
            # A small change to a call that went deep goes deeper than a new one.
            is_change = kept and self._random.random() < 0.7
            yield self._members(
                arguments, self._random.choice(kept) if is_change else None
            )

    def _full(self, argument: Argument, name: str) -> Any:
        if argument.type == "object":
            return {a.name: self._full(a, a.name) for a in argument.fields}
        if argument.type in ("array", "map") and argument.items:
            names = [
                f"{name} {n}" for n in range(1, max(argument.min_length or 0, 2) + 1)
            ]
            items = [self._full(argument.items, each) for each in names]
            items = items[: argument.max_length]
            return items if argument.type == "array" else dict(zip(names[::-1], items))
        return sample(argument, name)

    def _members(self, arguments: Sequence[Argument], old: Values | None) -> Values:
        values, presence = {}, self._random.choice((0.3, 0.6, 0.9))
        for argument in arguments:
            before = (old or {}).get(argument.name)
            if old is not None and self._random.random() > 2 / (len(arguments) + 1):
                values[argument.name] = before
            elif argument.required or self._random.random() < presence:
                values[argument.name] = self._value(argument, argument.name, before)
        return {name: value for name, value in values.items() if value is not None}

    def _value(self, argument: Argument, name: str, old: Any = None) -> Any:
        pick = self._random.choice
        near = self._near.get(pick((name, name, name, "")), [])
        sizes = [int(c) + step for c in near if c.isdecimal() for step in (-1, 0, 1)]
        if argument.choices:
            return pick(argument.choices)
        match argument.type, argument.items:
            case "string", _:
                plain = sample(argument, name)
                long = f"<{name}>".ljust(pick(sizes or [0]), ".")
                odd = pick(_ODD_TEXTS) if self._takes_blanks else plain
                # For tests of both its ends, or of what it holds and its length.
                joined = pick(near or [""]) + long + pick(near or [""])
                return pick([plain, long, odd, joined, *[pick(near or [plain])] * 3])
            case "integer" | "number", _:
                fractions = [2.5, 3.0] * (argument.type == "number")
                return pick([0, 1, 2, 7, *fractions, *sizes[:12]])
            case "boolean", _:
                return pick((True, False))
            case "object", _:
                return self._members(argument.fields, old)
            case "json", _:
                return pick([{}, [], [name], sample(argument, name)])
            case "array" | "map", Argument() as item:
                size = min(pick([0, 1, 2, 3, *sizes[:12]]), 12)
                olds = (
                    old if argument.type == "array" and old and pick((0, 1)) else None
                )
                items = [
                    self._value(item, name, each) for each in olds or [None] * size
                ]
                keys = (pick([f"key {9 - n}", *near[:5]]) for n in range(size))
                return items if argument.type == "array" else dict(zip(keys, items))
        return sample(argument, name)
