"""Logs as JSON lines on stderr. They hold no argument, URI, result or token."""

import json
import logging
import sys
import time
import traceback
from functools import lru_cache

MAX_TEXT = 200


@lru_cache(maxsize=1)
def _second(since_epoch: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(since_epoch))


def _line(level: str, event: str, members: str) -> str:
    second, micros = divmod(time.time_ns() // 1000, 1_000_000)
    stamp = f"{_second(second)}.{micros:06}Z"
    return f'{{"time":"{stamp}","level":"{level}","event":"{event}",{members}}}'


def _members(**fields: object) -> str:
    return json.dumps(fields, separators=(",", ":"))[1:-1]


@lru_cache(maxsize=1024)
def _known_members(*notes: tuple[str, str | int]) -> str:
    """Most requests repeat an earlier one's caller, method and name."""
    return _members(**dict(notes))


def _write(event: str, members: str) -> None:
    try:
        sys.stderr.write(_line("info", event, members) + "\n")
    except OSError:  # a full disk or a closed pipe must not fail the request
        pass


def listening(url: str, *, authentication: bool) -> None:
    _write("listening", _members(url=url, authentication=authentication))


def request(status: int, seconds: float, notes: dict[str, str | int]) -> None:
    short = [(k, v[:MAX_TEXT] if type(v) is str else v) for k, v in notes.items()]
    members = f'"status":{status},"ms":{seconds * 1000:.2f},{_known_members(*short)}'
    _write("request", members)


class _Formatter(logging.Formatter):
    def __init__(self, debug: bool) -> None:
        super().__init__()
        self._debug = debug

    def format(self, record: logging.LogRecord) -> str:
        texts = {"logger": record.name, "message": record.getMessage()}
        if record.exc_info and (error := record.exc_info[1]):
            texts["exception"] = type(error).__name__
            # An exception's own text often quotes the value that caused it.
            texts["traceback"] = "".join(
                traceback.format_exception(error)
                if self._debug
                else traceback.format_tb(error.__traceback__)
            )
        return _line(record.levelname.lower(), "log", _members(**texts))


def configure(level: str) -> None:
    """Send warnings and errors to stderr, unless the program has its own handlers."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(debug=level == "debug"))
    logging.basicConfig(handlers=[handler])
