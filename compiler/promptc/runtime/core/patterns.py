"""Regular expressions that run in linear time."""

from pydantic_core import SchemaValidator, core_schema


def compile_pattern(pattern: str) -> SchemaValidator:
    """A validator of texts in which the pattern occurs."""
    schema = core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
    return SchemaValidator(schema)


class Pattern:
    """Refuses a text unless the pattern matches all of it."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self._validator = compile_pattern(rf"\A(?:{pattern})\z")

    def objection(self, text: str) -> str | None:
        if self._validator.isinstance_python(text):
            return None
        return f"must match the pattern {self.pattern}"
