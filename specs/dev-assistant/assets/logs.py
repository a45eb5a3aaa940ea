"""Recent lines of a log file whose entries start with an ISO 8601 time."""

import os
from datetime import UTC, datetime, timedelta
from typing import Literal

HOURS = {"1h": 1, "24h": 24, "7d": 7 * 24}
TAIL_BYTES = 200_000


def recent(timeframe: Literal["1h", "24h", "7d"] = "1h") -> str:
    path = os.getenv("APP_LOG_FILE")
    if not path:
        return "No log is available, as APP_LOG_FILE is not set."
    with open(path, "rb") as log:
        log.seek(max(0, os.path.getsize(path) - TAIL_BYTES))
        lines = log.read().decode(errors="replace").splitlines()
    since = datetime.now(UTC) - timedelta(hours=HOURS[timeframe])
    for index, line in enumerate(lines):
        if (time := _time_of(line)) and time >= since:
            return "\n".join(lines[index:])
    return f"The log has no entry in the last {timeframe}."


def _time_of(line: str) -> datetime | None:
    """Lines without a time, such as those of a traceback, have none."""
    try:
        return datetime.fromisoformat(line[:40].split(" ")[0]).astimezone(UTC)
    except ValueError:
        return None
