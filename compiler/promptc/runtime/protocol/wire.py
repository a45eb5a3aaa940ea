"""Standard input and output as lines of bytes that nothing else can disturb."""

import os
import select
import stat
import sys
import threading
from collections import deque

# In bytes. JSON may need 12 for a character, so two of the longest values fit.
LINE_LIMIT = 32_000_000
_CHUNK = 64 * 1024
_KEPT_OF_OVERLONG = 200


class Overlong(bytes):
    """The two ends of a line that was too long to keep."""


def is_pollable(descriptor: int) -> bool:
    """Whether an event loop can wait for it: not a file, and nothing on Windows."""
    mode = os.fstat(descriptor).st_mode
    return sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


class Input:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.limit = LINE_LIMIT
        self.lines: deque[bytes] = deque()
        self.ended = False
        self._partial = bytearray()
        self._is_overlong = False

    def read(self) -> None:
        """Wait for more bytes, and add the lines that they complete to `lines`."""
        try:
            chunk = os.read(self.descriptor, _CHUNK)
        except BlockingIOError:
            select.select([self.descriptor], [], [])
            return
        except OSError:  # such as a connection that was reset
            chunk = b""
        *ends, rest = (chunk or b"\n").split(b"\n")
        for end in ends:
            if self._partial or len(end) > self.limit:
                self._extend(end)
                end = (Overlong if self._is_overlong else bytes)(self._partial)
                self._partial, self._is_overlong = bytearray(), False
            if end and not end.isspace():
                self.lines.append(end)
        if rest:
            self._extend(rest)
        self.ended = not chunk

    def _extend(self, part: bytes) -> None:
        self._partial += part
        if self._is_overlong or len(self._partial) > self.limit:
            self._is_overlong = True
            del self._partial[_KEPT_OF_OVERLONG:-_KEPT_OF_OVERLONG]


class Output:
    """Never waits for the client: what does not fit at once is left to a thread."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.broken = False
        # Bytes that the thread has still to write.
        self.backlog = 0
        self._queue: deque[memoryview] = deque()
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._never_blocks = is_pollable(descriptor)
        if self._never_blocks:
            os.set_blocking(descriptor, False)

    def write(self, data: bytes) -> None:
        written = self._send(data) if self._never_blocks and not self.backlog else 0
        if written == len(data):
            return
        with self._changed:
            self._queue.append(memoryview(data)[written:])
            self.backlog += len(data) - written
            self._changed.notify_all()
        if self._thread is None:
            self._thread = threading.Thread(target=self._write_backlog, daemon=True)
            self._thread.start()

    def flush(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self.backlog)

    def release(self) -> None:
        """Leave the pipe as other programs that share it expect it."""
        if self._never_blocks:
            os.set_blocking(self.descriptor, True)

    def _send(self, data: bytes | memoryview) -> int:
        try:
            return os.write(self.descriptor, data)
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
                    select.select([], [self.descriptor], [])
            with self._changed:
                self.backlog -= len(data)
                self._changed.notify_all()


class Wire:
    """Takes over both streams. From then on, whatever prints goes to standard error."""

    def __init__(self) -> None:
        self.input = Input(os.dup(0))
        self.output = Output(os.dup(1))
        with open(os.devnull, "r+b") as nothing:
            os.dup2(nothing.fileno(), 0)
            os.dup2(2 if sys.stderr else nothing.fileno(), 1)
        sys.stdout = sys.stderr
