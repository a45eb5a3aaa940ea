"""Limits on the size of a request and on the rate of each caller."""

import time
from collections import OrderedDict

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from ...core.catalog import Index
from ...core.guards import DEFAULT_GUARDS

# A character takes up to 4 bytes in UTF-8, and up to 12 as JSON escapes.
UTF8_BYTES, ESCAPED_BYTES = 4, 12
ENVELOPE_BYTES = 1_000_000
MAX_CALLERS = 100_000


def default_max_body(index: Index) -> int:
    """Room for every argument at its longest, or for one that is all escapes."""
    characters = index["server"].get(
        "max_input_length", DEFAULT_GUARDS.max_input_length
    )
    listed = [prompt.get("arguments") for prompt in index["listing"]]
    widest = max((len(each) for each in listed if isinstance(each, list)), default=0)
    return characters * max(ESCAPED_BYTES, UTF8_BYTES * widest) + ENVELOPE_BYTES


async def read_body(receive: Receive, declared: str, limit: int) -> bytes:
    """The body, refused as soon as it or its `declared` length passes the limit."""
    chunks: list[bytes] = []
    size = 0
    if not (declared.isdecimal() and int(declared) > limit):
        while size <= limit:
            message = await receive()
            if message["type"] != "http.request":
                raise ClientDisconnect
            chunks.append(message.get("body", b""))
            size += len(chunks[-1])
            if size <= limit and not message.get("more_body"):
                return b"".join(chunks)
    raise HTTPException(
        413, f"The request is larger than {limit:,} bytes. --max-body sets the limit."
    )


class RateLimit:
    """A token bucket for each caller, which holds one second's worth."""

    def __init__(self, per_second: int) -> None:
        self._rate = per_second
        # Tokens left and the time of the last request, the longest idle first.
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def take(self, caller: str) -> None:
        now = time.monotonic()
        tokens, then = self._buckets.pop(caller, (self._rate, now))
        tokens = min(self._rate, tokens + (now - then) * self._rate)
        self._buckets[caller] = (tokens - 1 if tokens >= 1 else tokens, now)
        if len(self._buckets) > MAX_CALLERS:
            self._buckets.popitem(last=False)
        if tokens < 1:
            raise HTTPException(
                429,
                f"More than {self._rate:,} requests a second. --rate-limit sets the"
                " limit.",
                {"Retry-After": "1"},
            )
