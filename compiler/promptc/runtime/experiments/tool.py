"""The `record_feedback` tool."""

from collections.abc import Callable, Mapping
from typing import Any

from ..core.feature import OfferedTool
from .records import EXPOSURE, MEASURES

FEEDBACK_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {each.name: each.schema() for each in (EXPOSURE, *MEASURES)},
    "required": ["exposure"],
    "additionalProperties": False,
}


def feedback_tool(accept: Callable[[Mapping[str, object]], None]) -> OfferedTool:
    def call(given: Mapping[str, object]) -> str:
        accept(given)
        return "Recorded."

    return OfferedTool(
        name="record_feedback",
        title="Record feedback",
        description=(
            "Record how well a prompt from this server worked. Give at least one of"
            " success, response_time_ms and satisfaction. A repeat counts once."
        ),
        input_schema=FEEDBACK_SCHEMA,
        hints={
            "destructiveHint": False,
            "idempotentHint": True,
            "openWorldHint": False,
        },
        call=call,
    )
