"""Resources that a function of the spec's author produces."""

import importlib
import inspect
import logging
import threading
import time
from collections.abc import Coroutine, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field

from ..errors import ServerError
from ..messages import Embedded
from .templated import Templated

DEFAULT_TIMEOUT = 10.0
MAX_RUNNING = 32

logger = logging.getLogger(__name__)


@dataclass(kw_only=True)
class Provider(Templated):
    """Each call has a thread of its own, so one that hangs holds up no other."""

    blocking = True

    module: str
    function: str
    timeout: float = DEFAULT_TIMEOUT
    _places: threading.Semaphore = field(
        default_factory=lambda: threading.Semaphore(MAX_RUNNING), init=False
    )

    def read(self, uri: str, variables: Mapping[str, object]) -> Embedded:
        values = zip(self.variables, self.convert(variables), strict=True)
        keywords = {v.name: value for v, value in values if value is not None}
        outcome: Future[str | bytes] = Future()
        deadline = time.monotonic() + self.timeout
        try:
            # A thread cannot be killed, so hung calls keep their places.
            if not self._places.acquire(timeout=self.timeout):
                raise TimeoutError
            run = threading.Thread(target=self._run, args=(keywords, outcome))
            run.daemon = True
            run.start()
            return self.holding(uri, outcome.result(deadline - time.monotonic()))
        except TimeoutError:
            raise self._failure(f"gave no answer in {self.timeout:g} s") from None

    def _run(self, keywords: dict[str, object], outcome: Future[str | bytes]) -> None:
        try:
            outcome.set_result(self._call(keywords))
        except BaseException:  # `sys.exit()` in a provider must not end the server
            logger.exception("The provider of %s failed", self.name)
            outcome.set_exception(self._failure("could not be read"))
        finally:
            self._places.release()

    def _call(self, keywords: dict[str, object]) -> str | bytes:
        function = getattr(importlib.import_module(self.module), self.function)
        data = function(**keywords)
        if inspect.iscoroutine(data):
            data = self._await(data)
        if isinstance(data, bytes):
            return data
        if not isinstance(data, str):
            raise TypeError(f"{self.function}() must return str or bytes")
        data.encode()  # half a surrogate pair could not be sent
        return data

    def _await(self, coroutine: Coroutine[object, object, object]) -> object:
        import asyncio  # only async providers need it

        # The caller's time-out comes first. This one only frees the thread.
        return asyncio.run(asyncio.wait_for(coroutine, self.timeout + 1))

    def _failure(self, reason: str) -> ServerError:
        return ServerError(f"The resource '{self.name}' {reason}.")
