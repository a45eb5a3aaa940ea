"""A prompt that declares the fields of its answer: their schema, and how they are read."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .agents import Readable, Tools
from .arguments import Argument, Invalid, too_long
from .calls import AnyCall
from .checking import Source
from .errors import OutputError, Problem
from .fields import TypedDict, without_splitting
from .guards import Guards
from .messages import Message, Model, Tool
from .prompt import Prompt
from .schemas import shaped
from .structures import Object

if TYPE_CHECKING:
    from .replies import Reply

__all__ = ["StructuredPrompt", "StructuredResult", "TypedDict", "schema_text"]

Fields = TypeVar("Fields", bound=Mapping[str, Any])
# The same fields, of which any may be missing.
Partial = TypeVar("Partial", bound=Mapping[str, Any])

MAX_ANSWER_LENGTH = 10_000_000
_GUARDS = Guards(max_input_length=MAX_ANSWER_LENGTH)
_decode = json.JSONDecoder().raw_decode
_KEY_END = re.compile(r'"\s*+:')
# Words and fences, with nothing that could be a tag or a piece of JSON.
_PROSE = re.compile(r'(?!\s*+,)[^][{}<◁"]*+')
_LAST_COMMA = re.compile(r",(?<![\s\[{],)(?=\s*+[]}])")


def schema_text(output: Argument) -> str:
    return json.dumps(output.schema(), indent=2, ensure_ascii=False, default=str)


@lru_cache(maxsize=1024)
def _counting_check(output: Object) -> Callable[[object], tuple[Any, int]]:
    """Gives the checked fields, and the number of keys in the value."""
    code = Source()
    code.total = "keys"
    code.add("keys = 0")
    output.write("value", _GUARDS, code)
    code.add("return value, keys")
    check: Callable[[object], tuple[Any, int]] = code.function("value")
    return check


def _tidied(text: str) -> str:
    """A reply without its prose and its last commas, which are most of what models add.

    Each such comma becomes a line break. JSON has none inside a string, so the decoder
    refuses the text if the comma was in one.
    """
    start, end = text.find("{"), text.rfind("}") + 1
    if _PROSE.fullmatch(text, 0, start) and _PROSE.fullmatch(text, end):
        return _LAST_COMMA.sub("\n", text[start:end])
    return ""


def _read_quickly(output: Object, text: str) -> Any:
    """The fields of a text that is only JSON, or `None` if there is any doubt.

    Without hooks, the decoder is three times as fast, but lets half of a surrogate pair
    pass, and keeps the last of two equal keys. Then the text has more keys than the value.
    """
    if text[:1] != "{" or ("\\" in text and "\\u" in text):
        return None
    try:
        value, end = _decode(text)
        fields, keys = _counting_check(output)(value)
    except (ValueError, RecursionError, Invalid):
        return None
    is_whole = keys == text.count(":") or keys == len(_KEY_END.findall(text))
    return fields if is_whole and end == len(text) else None


class StructuredResult(Readable, Generic[Fields, Partial]):
    """A rendered prompt whose answer can be parsed."""

    output: Object
    _shaped = staticmethod(shaped)

    def with_tools(self, tools: Tools) -> StructuredResult[Fields, Partial]:
        """The same, with more tools."""
        return self._with_tools(tools)

    def read(self, reply: object) -> Reply[AnyCall, Fields]:
        """What the model said, from an SDK's reply or its JSON."""
        return self._read(reply)

    @cached_property
    def _read_on(self) -> Callable[[str], Partial]:
        from .partial import Streams

        return Streams(self.output, _GUARDS).read

    def parse_partial(self, text: str | None) -> Partial:
        """The fields that have arrived in the start of an answer. Any may be missing."""
        return self._read_on(text or "")

    def parse(self, text: str | None) -> Fields:
        """The model's answer as checked fields, or `OutputError`."""
        try:
            if not text or text.isspace():
                raise Invalid("is empty")
            if len(text) > MAX_ANSWER_LENGTH:
                raise too_long(len(text), MAX_ANSWER_LENGTH)
            fields: Fields | None = _read_quickly(self.output, text.strip())
            if fields is None:
                fields = _read_quickly(self.output, _tidied(text))
            if fields is None:
                # Its patterns take long to compile, and clean JSON needs none of them.
                from .answers import read_answer

                fields, _ = _counting_check(self.output)(read_answer(text))
            return fields
        except Invalid as invalid:
            problems = [(path[1:], why) for path, why in invalid.problems]
        sentences = [
            (
                Problem.at(f"output.{path}", f"The answer's field '{path}' {why}.")
                if path
                else Problem.at("output", f"The answer {why}.")
            )
            for path, why in problems
        ]
        raise OutputError(sentences, problems[0][0], text or "")


class StructuredPrompt(Prompt, Generic[Fields, Partial]):
    _result_type = StructuredResult

    def __init__(
        self, *identity: Any, output: Sequence[Argument], **options: Any
    ) -> None:
        super().__init__(*identity, **options)
        self.output = Object(fields=output)
        self.output_schema = schema_text(self.output)
        without_splitting(self.output)

    def result(
        self,
        messages: list[Message],
        model: Model | None = None,
        tools: Sequence[Tool] | None = None,
    ) -> StructuredResult[Fields, Partial]:
        result = super().result(messages, model, tools)
        assert isinstance(result, StructuredResult)
        result.output, result.schema_text = self.output, self.output_schema
        result.guards = self.guards
        return result
