"""Runs a function as the process ends, in the ways that a library may arrange."""

import atexit
import signal
import sys
import threading
from collections.abc import Callable


def call_at_exit(function: Callable[[], None]) -> None:
    atexit.register(function)
    if "multiprocessing.util" not in sys.modules:
        return
    from multiprocessing import current_process, util

    # Its children skip `atexit`, and `with Pool()` ends its workers by SIGTERM.
    is_worker = (
        current_process().daemon
        and threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    )

    def finish() -> None:
        if is_worker:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        function()

    def terminate(number: int, frame: object) -> None:
        finish()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    util.Finalize(None, finish, exitpriority=0)
    if is_worker:
        signal.signal(signal.SIGTERM, terminate)
