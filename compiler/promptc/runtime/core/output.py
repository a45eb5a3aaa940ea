"""A prompt that declares the fields of its answer: their schema, and how they are read."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar, cast

from .arguments import Argument, Invalid, too_long
from .errors import OutputError
from .guards import Guards
from .messages import Message, Model, Result
from .prompt import Prompt
from .structures import Array, Object

Fields = TypeVar("Fields", bound=Mapping[str, Any])

MAX_ANSWER_LENGTH = 10_000_000
_GUARDS = Guards(max_input_length=MAX_ANSWER_LENGTH)
_LANGUAGE = re.compile(r"\A[\w \t]*")


def schema_text(output: Argument) -> str:
    return json.dumps(output.schema(), indent=2, ensure_ascii=False, default=str)


def _unfenced(text: str) -> str:
    """The JSON in a reply, which may have put it in a code block and talked around it."""
    text = text.removeprefix("\ufeff").strip()
    inside = text.partition("```")[2].rpartition("```")[0]
    if text.startswith("{") or not inside:
        return text
    return _LANGUAGE.sub("", inside.strip("`")).strip()


def _without_splitting(field: Argument) -> None:
    """A person types a list with commas, but a model's "Smith, John" is no list."""
    if isinstance(field, Array):
        field.is_flat = False
        _without_splitting(field.items)
    for member in field.fields if isinstance(field, Object) else ():
        _without_splitting(member)


class StructuredResult(Result, Generic[Fields]):
    """A rendered prompt whose answer can be parsed."""

    output: Object

    def parse(self, text: str | None) -> Fields:
        """The model's answer as checked fields, or `OutputError`."""
        try:
            if not text or text.isspace():
                raise Invalid("is empty")
            if len(text) > MAX_ANSWER_LENGTH:
                raise too_long(len(text), MAX_ANSWER_LENGTH)
            return cast(Fields, self.output.converter(_GUARDS)(_unfenced(text)))
        except Invalid as invalid:
            problems = [(path[1:], why) for path, why in invalid.problems]
        sentences = [
            f"The answer's field '{path}' {why}." if path else f"The answer {why}."
            for path, why in problems
        ]
        raise OutputError(sentences, problems[0][0], text or "")


class StructuredPrompt(Prompt, Generic[Fields]):
    def __init__(
        self, *identity: Any, output: Sequence[Argument], **options: Any
    ) -> None:
        super().__init__(*identity, **options)
        self.output = Object(fields=output)
        self.output_schema = schema_text(self.output)
        _without_splitting(self.output)

    def result(
        self, messages: list[Message], model: Model | None = None
    ) -> StructuredResult[Fields]:
        result: StructuredResult[Fields] = StructuredResult([], self.version)
        vars(result).update(vars(super().result(messages, model)))
        result.output, result.schema_text = self.output, self.output_schema
        return result
