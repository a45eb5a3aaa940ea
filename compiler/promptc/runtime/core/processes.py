"""Ends a process in good order when its parent or its terminal has gone."""

import signal
import sys
import threading
from collections.abc import Callable


def end_with_parent(end: Callable[[], object]) -> None:
    """In a `multiprocessing` child: nothing else would stop it if its parent is killed."""
    import multiprocessing

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            end()

    threading.Thread(target=watch, daemon=True).start()


def can_take(number: int) -> bool:
    """Whether we can handle a signal that is neither handled nor, by `nohup`, ignored."""
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and signal.getsignal(number) == signal.SIG_DFL


def terminate_on_hangup() -> None:
    """Give SIGHUP, which would kill at once, the clean-up that SIGTERM has."""
    if sys.platform != "win32" and can_take(signal.SIGHUP):
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
