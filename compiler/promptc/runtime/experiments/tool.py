"""The `record_feedback` tool."""

from collections.abc import Callable, Mapping

import anyio.to_thread
import mcp_types as types

from ..protocol.core import PromptServer
from ..protocol.handlers import Context
from .records import BEST_RATING, MAX_RESPONSE_MS, WORST_RATING

MAX_CONCURRENT = 32

TOOL = types.Tool(
    name="record_feedback",
    title="Record feedback",
    description=(
        "Record how well a prompt from this server worked. Give at least one of"
        " success, response_time_ms and satisfaction. A repeat counts once."
    ),
    input_schema={
        "type": "object",
        "properties": {
            "exposure": {
                "type": "string",
                "description": 'The id in the prompt\'s _meta["promptc/exposure"]',
            },
            "success": {
                "type": "boolean",
                "description": "Whether the answer did the job",
            },
            "response_time_ms": {
                "type": "number",
                "minimum": 0,
                "maximum": MAX_RESPONSE_MS,
                "description": "How long the answer took, in milliseconds",
            },
            "satisfaction": {
                "type": "number",
                "minimum": WORST_RATING,
                "maximum": BEST_RATING,
                "description": "The user's rating; higher is better",
            },
        },
        "required": ["exposure"],
        "additionalProperties": False,
    },
    annotations=types.ToolAnnotations(
        destructive_hint=False, idempotent_hint=True, open_world_hint=False
    ),
)


def add_feedback_tool(
    server: PromptServer, accept: Callable[[Mapping[str, object]], None]
) -> None:
    # Feedback that waits for the store must not use up the threads that render prompts.
    threads = anyio.CapacityLimiter(MAX_CONCURRENT)

    async def call(ctx: Context, given: Mapping[str, object]) -> types.CallToolResult:
        await anyio.to_thread.run_sync(accept, given, limiter=threads)
        return types.CallToolResult(content=[types.TextContent(text="Recorded.")])

    server.add_tool(TOOL, call)
