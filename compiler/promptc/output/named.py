"""A single file that the user named, as with `--out` and `--junit`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from promptc.base.files import write_atomically


@contextmanager
def blaming(*path: str | Path) -> Iterator[None]:
    """An error names the file that was meant, and not its draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(Path(*path))) from None


def write_named(path: Path, data: bytes) -> None:
    """A link stays a link, and a pipe or a device is written to."""
    sys.stdout.flush()
    with blaming(path):
        try:
            status = path.stat()
        except FileNotFoundError:
            write_atomically(Path(os.path.realpath(path)), data)
            return
        # `/dev/stdout` may stand for a log, which must keep what it has.
        streams = [n for n in (1, 2) if _is_open_on(n, status)]
        if streams or not path.is_file():
            with open(os.dup(streams[0]) if streams else path, "wb") as file:
                file.write(data)
        else:
            write_atomically(Path(os.path.realpath(path)), data)
            path.chmod(status.st_mode)


def _is_open_on(descriptor: int, status: os.stat_result) -> bool:
    with suppress(OSError):
        return os.path.samestat(os.fstat(descriptor), status)
    return False
