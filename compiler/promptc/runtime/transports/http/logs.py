"""Logs as JSON lines on stderr. They hold no argument, URI, result or token."""

import asyncio
import json
import logging
import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

MAX_TEXT = 200
# A pipe takes this much in one piece, so that the lines of workers do not mix.
_WHOLE_WRITE = 4096


def _start(level: str, event: str) -> str:
    now = datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    return f'{{"time":"{now}","level":"{level}","event":"{event}",'


def _members(**fields: object) -> str:
    """The rest of a line."""
    return json.dumps(fields, separators=(",", ":"))[1:]


@lru_cache(maxsize=1024)
def _known_members(*notes: tuple[str, str | int]) -> str:
    """Most requests repeat an earlier one's caller, method and name."""
    return _members(**dict(notes))


def _write(lines: str) -> None:
    # A full disk or a closed pipe must not fail a request.
    with suppress(OSError):
        sys.stderr.write(lines)


def listening(url: str, *, authentication: bool) -> None:
    members = _members(url=url, authentication=authentication)
    _write(_start("info", "listening") + members + "\n")


class RequestLog:
    """The requests that end in one turn of the event loop share a time and a write."""

    def __init__(self) -> None:
        self._lines = self._start = ""

    def add(self, status: int, seconds: float, notes: dict[str, str | int]) -> None:
        if not self._lines:
            self._start = _start("info", "request")
            asyncio.get_running_loop().call_soon(self._flush)
        rest = _known_members(*notes.items())
        line = f'{self._start}"status":{status},"ms":{seconds * 1000:.2f},{rest}\n'
        if len(self._lines) + len(line) > _WHOLE_WRITE:
            self._flush()
        self._lines += line

    def _flush(self) -> None:
        lines, self._lines = self._lines, ""
        _write(lines)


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
        return _start(record.levelname.lower(), "log") + _members(**texts)


def configure(level: str) -> None:
    """Send warnings and errors to stderr, unless the program has its own handlers."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(debug=level == "debug"))
    logging.basicConfig(handlers=[handler])
