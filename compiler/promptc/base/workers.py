"""Shares long work with forked copies of this process, which only ever save time.

This process takes the items from the front, and the workers take them from the back.
Whatever a worker does not deliver, because it failed or was killed, is done here after
all. So results and exceptions are those of a plain loop.
"""

import gc
import marshal
import mmap
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import BinaryIO, TypeVar

from promptc.base.progress import Progress

T = TypeVar("T")
U = TypeVar("U")

# A container may see many more cores than it is allowed to use.
_MOST_PROCESSES = 8
_ITEMS_PER_COLLECTION = 32


def map_on_cores(
    work: Callable[[T], U],
    items: Sequence[T],
    progress: Progress,
    label: str,
    *,
    worth_a_process: int = 100,
    holds_here: Callable[[U], bool] = lambda _: True,
) -> list[U]:
    """`work(item)` for each, as plain data. Its side effects may be lost.

    A worker's result is used only if it `holds_here`.
    """
    done: dict[int, U] = {}
    # Garbage is far cheaper to find while it is in the processor's cache. In a host with
    # threads, that would put off the collections of older objects for ever.
    tidies = len(items) >= _ITEMS_PER_COLLECTION and threading.active_count() == 1
    if tidies:
        # This makes all objects old at once, so no process looks at them or copies them.
        gc.freeze()
        gc.unfreeze()
    with ExitStack() as stack:
        # Two may take one item at the same moment, which does no harm.
        taken = stack.enter_context(mmap.mmap(-1, len(items) + 1))
        parent = os.getpid()

        def take(index: int) -> None:
            taken[index] = 1
            done[index] = work(items[index])
            if tidies and len(done) % _ITEMS_PER_COLLECTION == 0:
                gc.collect(0)

        def from_the_back() -> dict[int, U]:
            for index in reversed(range(len(items))):
                if not taken[index] and os.getppid() == parent:
                    take(index)
            return done

        pipes, wanted = [], min(len(items) // worth_a_process, _MOST_PROCESSES)
        with suppress(OSError):  # the system allows no more
            for _ in range(1, min(wanted, _cores()) if wanted > 1 else 1):
                pipes.append(_fork(from_the_back, stack))
        for index, _ in enumerate(progress(items, len(items), label)):
            if taken[index]:
                break
            take(index)
        for pipe in pipes:
            with suppress(EOFError):
                theirs = marshal.loads(pipe.read())
                done |= {
                    i: result for i, result in theirs.items() if holds_here(result)
                }
    return [done[i] if i in done else work(item) for i, item in enumerate(items)]


def _cores() -> int:
    """One, unless a fork is safe: only on Linux, and with no other thread of any kind."""
    if sys.platform == "linux":
        with suppress(OSError):
            if len(os.listdir("/proc/self/task")) == 1:
                return len(os.sched_getaffinity(0))
    return 1


def _fork(job: Callable[[], object], stack: ExitStack) -> BinaryIO:
    """The pipe that gets the job's result. The worker ends with the `stack`."""
    reading, writing = os.pipe()
    pipe = stack.enter_context(open(reading, "rb"))  # noqa: SIM115
    with open(writing, "wb") as result, ExitStack() as starting:
        # No handler of ours may run in a worker, nor here until the worker is known.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        starting.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        if worker := os.fork():
            stack.callback(_end, worker)
            return pipe
        try:
            pipe.close()
            result.write(marshal.dumps(job()))  # type: ignore[arg-type]
            result.close()
        finally:
            os._exit(0)


def _end(worker: int) -> None:
    with suppress(OSError):
        os.kill(worker, signal.SIGKILL)
        os.waitpid(worker, 0)
