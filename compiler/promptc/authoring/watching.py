"""Notices saves in a folder."""

import os
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from pathlib import Path

import anyio
from watchfiles import Change, awatch

# A save can be several steps, such as a write and two renames. This much quiet ends it.
_QUIET_MS = 50
_LONGEST_BURST_MS = 400
_PATROL_MS = 250
_NEVER_INPUT = frozenset({".git", "__pycache__"})


async def saves(folder: Path) -> AsyncIterator[None]:
    """Yields whenever a file under the folder may have changed."""
    folder = folder.absolute()
    while True:
        # A switch of branches can delete the folder itself, and its watch with it.
        with suppress(FileNotFoundError):
            async for _ in _while_it_lasts(folder):
                yield
        await anyio.sleep(_PATROL_MS / 1000)


async def _while_it_lasts(folder: Path) -> AsyncIterator[None]:
    def matters(change: Change, path: str) -> bool:
        parts = Path(os.path.relpath(path, folder)).parts
        return not path.endswith(".golden") and _NEVER_INPUT.isdisjoint(parts)

    watched = folder.stat()
    batches = awatch(
        folder,
        watch_filter=matters,
        step=_QUIET_MS,
        debounce=_LONGEST_BURST_MS,
        rust_timeout=_PATROL_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    # What was saved before the watch began has caused no event.
    is_first = True
    async with aclosing(batches):
        async for changes in batches:
            if changes or is_first:
                yield
            is_first = False
            was_deleted = (Change.deleted, str(folder)) in changes
            if was_deleted or not os.path.samestat(watched, folder.stat()):
                return
