"""Starts a stdio server: answers what it can at once, and loads the SDK meanwhile."""

import gc
import sys
import threading
from contextlib import suppress
from importlib import import_module

from ..core.catalog import Catalog
from ..core.options import Options
from ..protocol.wire import Wire
from .opening import Opening
from .replies import Replies

# In seconds: how long the loading may keep a reply waiting.
_SWITCH_INTERVAL = 0.0002


def run_stdio(catalog: Catalog, options: Options, *, cached: bool = True) -> None:
    wire = Wire()
    try:
        catalog.start(options)
        # The SDK's objects live as long as the process, so looking for garbage among
        # them would only slow the start.
        gc.disable()
        opening = _open(catalog, options, wire) if cached else None
        from ..protocol.core import PromptServer
        from .stdio import serve_stdio

        server = PromptServer(catalog, options)
        gc.freeze()
        gc.enable()
        serve_stdio(server, wire=wire, opening=opening)
    finally:
        wire.output.release()
        catalog.stop()


def _open(catalog: Catalog, options: Options, wire: Wire) -> Opening | None:
    if "opentelemetry.trace" in sys.modules:  # someone wants a span for each request
        return None
    try:
        opening = Opening(Replies(catalog.folder, options))
    except (OSError, RuntimeError):  # such as a user without a home
        return None
    loading = threading.Thread(target=_load)
    usual_interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    loading.start()
    opening.answer(wire)
    sys.setswitchinterval(usual_interval)
    loading.join()
    return opening


def _load() -> None:
    with suppress(Exception):  # the main thread imports it again, and reports that
        import_module(".stdio", __package__)
