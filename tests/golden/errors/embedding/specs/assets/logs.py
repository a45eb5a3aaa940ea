from typing import Literal


def recent(timeframe: Literal["1h", "24h"] = "1h") -> str:
    return timeframe
