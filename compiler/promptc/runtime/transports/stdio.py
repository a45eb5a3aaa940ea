"""Serves one client on standard input and output, as lines that nothing can disturb."""

import os
import select
import signal
import stat
import sys
import threading
from collections import deque
from collections.abc import Iterator
from typing import NoReturn

from ..core.guards import DEFAULT_GUARDS
from ..core.processes import terminate_on_hangup
from ..protocol.clients import local_user
from ..protocol.jsonrpc import INVALID_REQUEST, RpcError, salvage_id
from ..protocol.server import Server
from ..protocol.session import Session

# In bytes. JSON may need 12 for a character, so two of the longest values fit.
LINE_LIMIT = 32_000_000
# Past either, requests are left unread: bytes of replies that the client has not read,
# and requests that wait for a disk or a provider.
MAX_BACKLOG = 16_000_000
MAX_WAITING = 1000

# In seconds.
_WRITE_TIMEOUT = 0.001
_CHUNK = 64 * 1024
_KEPT_OF_OVERSIZED = 200
_BLANK = b" \t\r\xef\xbb\xbf"


class OversizedLine(bytes):
    """The two ends of a line that was too long to keep."""


def read_lines(descriptor: int, limit: int) -> Iterator[bytes]:
    """Each line that is not blank."""
    parts: list[bytes] = []
    length = 0
    while True:
        chunk = _read(descriptor)
        # Not `split`, which is twenty times as slow as `find` in a long line.
        data, start = chunk or b"\n", 0
        while (end := data.find(b"\n", start)) >= 0:
            line, start = data[start:end], end + 1
            if parts or len(line) > limit:
                is_oversized = length + len(line) > limit
                line, parts, length = b"".join([*parts, line]), [], 0
                line = OversizedLine(line) if is_oversized else line
            if line.lstrip(_BLANK):
                yield line
        if not chunk:
            return
        if rest := data[start:]:
            parts.append(rest)
            length += len(rest)
            if length > limit:
                kept = b"".join(parts)
                parts = [
                    kept[:_KEPT_OF_OVERSIZED],
                    kept[_KEPT_OF_OVERSIZED:][-_KEPT_OF_OVERSIZED:],
                ]


def _read(descriptor: int) -> bytes:
    while True:
        try:
            return os.read(descriptor, _CHUNK)
        except BlockingIOError:  # one socket may be both input and output
            select.select([descriptor], [], [])
        except OSError:  # such as a connection that was reset
            return b""


class Output:
    """Does not wait for the client: what it has no room for is left to a thread."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.broken = False
        # Bytes that the thread has still to write.
        self.backlog = 0
        self._queue: deque[memoryview] = deque()
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._thread: threading.Thread | None = None
        mode = os.fstat(descriptor).st_mode
        is_pipe = stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)
        self._never_blocks = is_pipe and sys.platform != "win32"
        if self._never_blocks:
            os.set_blocking(descriptor, False)

    def write_line(self, message: bytes) -> None:
        with self._lock:
            if len(message) > _CHUNK:  # a second write costs less than a copy
                self._write(message)
                self._write(b"\n")
            elif message:
                self._write(message + b"\n")

    def _write(self, data: bytes) -> None:
        written = self._send(data) if self._never_blocks and not self.backlog else 0
        # A client that is reading makes room sooner than the thread could take over.
        while (
            0 < written < len(data)
            and select.select([], [self._descriptor], [], _WRITE_TIMEOUT)[1]
        ):
            written += self._send(memoryview(data)[written:])
        if written < len(data):
            self._queue.append(memoryview(data)[written:])
            self.backlog += len(data) - written
            self._changed.notify_all()
            if self._thread is None:
                self._thread = threading.Thread(target=self._write_backlog, daemon=True)
                self._thread.start()

    def wait_for_capacity(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.backlog <= MAX_BACKLOG)

    def flush(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self.backlog)

    def release(self) -> None:
        """Leave the pipe as other programs that share it expect it."""
        if self._never_blocks:
            os.set_blocking(self._descriptor, True)

    def _send(self, data: bytes | memoryview) -> int:
        try:
            return os.write(self._descriptor, data)
        except BlockingIOError:
            return 0
        except OSError:  # the client has gone
            self.broken = True
            return len(data)

    def _write_backlog(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue)
                rest = data = self._queue.popleft()
            while rest := rest[self._send(rest) :]:
                if self._never_blocks:
                    select.select([], [self._descriptor], [])
            with self._changed:
                self.backlog -= len(data)
                self._changed.notify_all()


class _Stopped(BaseException):
    """A signal has ended the session."""


def serve_stdio(server: Server) -> None:
    """Serve until the input ends or a signal comes."""
    descriptor, writing = take_streams()
    output = Output(writing)
    # Once glibc has freed such a block, it keeps that much instead of asking the kernel
    # for fresh pages on each long request. That halves the time for a large image.
    bytes(16_000_000)
    # Only variants are chosen by the user, whose name is slow to find.
    has_variants = server.reloadable or "experiments" in server.catalog.features
    session = Session(
        server,
        output.write_line,
        user=local_user() if has_variants else None,
        wait_for_capacity=output.wait_for_capacity,
    )
    longest, usual = server.catalog.max_input_length, DEFAULT_GUARDS.max_input_length
    limit = max(LINE_LIMIT, LINE_LIMIT * longest // usual)
    too_long = RpcError(INVALID_REQUEST, f"The message is longer than {limit:,} bytes.")
    try:
        signal.signal(signal.SIGINT, _stop)
        signal.signal(signal.SIGTERM, _stop)
        terminate_on_hangup()
        for line in read_lines(descriptor, limit):
            reply = (
                session.refuse(too_long, salvage_id(line))
                if type(line) is OversizedLine
                else session.receive(line)
            )
            if isinstance(reply, bytes):
                output.write_line(reply)
            elif reply:
                session.wait(MAX_WAITING)
            if output.backlog:
                output.wait_for_capacity()
            if output.broken:
                break
        else:
            session.end_input()
            session.wait()
            output.flush()
        _restore_signals()
    except _Stopped:
        pass
    finally:
        session.close()
        output.release()


def take_streams() -> tuple[int, int]:
    """From now on, whatever prints goes to standard error, and reads nothing."""
    streams = os.dup(0), os.dup(1)
    with open(os.devnull, "r+b") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(2 if sys.stderr else nothing.fileno(), 1)
    sys.stdout = sys.stderr
    return streams


def _stop(number: int, frame: object) -> NoReturn:
    _restore_signals()
    raise _Stopped


def _restore_signals() -> None:
    """A client that is tired of waiting must not cut the caller's clean-up short."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.default_int_handler)
