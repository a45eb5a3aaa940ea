"""Runs black: in parallel, and only on source that it has not formatted before."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from promptc.base.files import write_atomically
from promptc.base.progress import Progress

_WORTH_A_PROCESS = 16


def _format(source: str) -> str:
    # Slow to import, and a rebuild may not need it.
    from black import format_str
    from black.mode import Mode, TargetVersion

    return format_str(source, mode=Mode({TargetVersion.PY311}))


def _format_all(sources: Sequence[str]) -> Iterator[str]:
    workers = min(os.cpu_count() or 1, len(sources) // _WORTH_A_PROCESS)
    if workers < 2:
        yield from map(_format, sources)
        return
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(workers, initializer=_end_with_parent) as pool:
        try:
            yield from pool.map(_format, sources, chunksize=8)
        finally:
            pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """A worker of a killed build would otherwise wait for work for ever."""
    import multiprocessing
    import signal
    import threading

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _read_cache(file: Path) -> dict[str, str]:
    """What the last build formatted. A damaged cache counts as an empty one."""
    with suppress(OSError, ValueError):
        checksum, _, body = file.read_bytes().partition(b"\n")
        if checksum.decode() == hashlib.sha256(body).hexdigest():
            return dict(json.loads(body))
    return {}


def format_sources(
    sources: Iterable[str], cache_file: Path, progress: Progress
) -> Callable[[str], str]:
    """A function that gives the formatted text of each of the sources."""
    salt = version("black")
    keys = {s: hashlib.sha256(f"{salt}{s}".encode()).hexdigest() for s in sources}
    cached = _read_cache(cache_file)
    missing = [source for source, key in keys.items() if key not in cached]
    results = progress(_format_all(missing), len(missing), "Formatting")
    for formatted, source in zip(results, missing, strict=True):
        # Most source is already as black wants it, which takes no room to remember.
        cached[keys[source]] = "" if formatted == source else formatted
    if missing:
        body = json.dumps({key: cached[key] for key in keys.values()}).encode()
        checksum = hashlib.sha256(body).hexdigest().encode()
        with suppress(OSError):
            write_atomically(cache_file, checksum + b"\n" + body)
    return lambda source: cached[keys[source]] or source
