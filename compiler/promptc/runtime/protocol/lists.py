"""Lists as the protocol wants them: in pages, or as at most 100 completions."""

from collections.abc import Sequence

from ..core.errors import PromptError, quoted
from .sdk_content import Json

MAX_COMPLETIONS = 100


def page(
    key: str, items: Sequence[object], cursor: str | None, size: int | None = None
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


def completion(values: Sequence[str]) -> Json:
    return {
        "completion": {
            "values": values[:MAX_COMPLETIONS],
            "total": len(values),
            "hasMore": len(values) > MAX_COMPLETIONS,
        }
    }
