"""Lists, which never change within a build: their pages, and the SDK's form of each."""

from collections.abc import Sequence
from typing import Any

from mcp.server import CallNext, HandlerResult, ServerRequestContext

from ..errors import PromptError, quoted
from .content import Json

LIST_METHODS = frozenset(
    {"prompts/list", "resources/list", "resources/templates/list", "tools/list"}
)


def page(
    key: str, items: Sequence[object], cursor: str | None, size: int | None
) -> Json:
    """One page. A cursor is an offset, so every replica understands it."""
    size = size or len(items) or 1
    starts = {str(start): start for start in range(size, len(items), size)}
    if cursor and cursor not in starts:
        raise PromptError(f"The cursor {quoted(cursor)} is not one of this list.")
    start = starts[cursor] if cursor else 0
    result: Json = {key: items[start : start + size]}
    if start + size < len(items):
        result["nextCursor"] = str(start + size)
    return result


class ListCache:
    """Middleware that spares the SDK from validating and dumping a page again."""

    def __init__(self) -> None:
        self._pages: dict[tuple[str, str, str | None], HandlerResult] = {}

    def clear(self) -> None:
        self._pages = {}

    async def __call__(
        self, ctx: ServerRequestContext[Any], call_next: CallNext
    ) -> HandlerResult:
        if ctx.method not in LIST_METHODS:
            return await call_next(ctx)
        return await call_next(ctx)
