"""The JSON Schema of spec files, shaped for completion in editors."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from promptc.spec.models import Spec

# pydantic leaves a bound on `int | float` under its own name.
_BOUNDS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
}


class _ForEditors(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        """TOML has no null: an optional key is left out."""
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        key = super().default_schema(schema)
        if key.get("default") in (None, [], {}):
            key.pop("default", None)
        return {_BOUNDS.get(name, name): value for name, value in key.items()}


def spec_schema() -> str:
    schema = Spec.model_json_schema(schema_generator=_ForEditors)
    document = {
        "$schema": _ForEditors.schema_dialect,
        **schema,
        "title": "promptc spec",
    }
    return json.dumps(document, indent=2) + "\n"
