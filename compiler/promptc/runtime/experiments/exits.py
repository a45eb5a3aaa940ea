"""Runs a function as the process ends, in the ways that a library may arrange."""

import atexit
import signal
import sys
from collections.abc import Callable

from ..core.processes import can_take


class _LastActs:
    """A signal's handler that lets it end the process, only a little later."""

    def __init__(self) -> None:
        # Each package has a copy of this class, and finds the others' by this name.
        self.promptc_functions: list[Callable[[], None]] = []

    def __call__(self, number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)
        for function in self.promptc_functions:
            function()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


def _call_at_signal(number: int, function: Callable[[], None]) -> None:
    if can_take(number):
        signal.signal(number, _LastActs())
    getattr(signal.getsignal(number), "promptc_functions", []).append(function)


def call_at_exit(function: Callable[[], None]) -> None:
    atexit.register(function)
    if sys.platform != "win32":
        _call_at_signal(signal.SIGHUP, function)
    if "multiprocessing.util" not in sys.modules:
        return
    from multiprocessing import current_process, util

    # Its children skip `atexit`, and `with Pool()` ends its workers by SIGTERM.
    is_worker = current_process().daemon

    def finish() -> None:
        if is_worker:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        function()

    util.Finalize(None, finish, exitpriority=0)
    if is_worker:
        _call_at_signal(signal.SIGTERM, function)
