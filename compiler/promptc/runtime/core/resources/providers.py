"""Resources that a function of the spec's author produces."""

import importlib
import threading
import time
from collections.abc import Coroutine, Mapping, Sequence
from queue import Empty, SimpleQueue
from typing import Unpack

from ..arguments import Argument
from ..errors import ServerError
from ..messages import Embedded
from .registry import About
from .templated import Templated

DEFAULT_TIMEOUT = 10.0
MAX_RUNNING = 32


class Provider(Templated):
    """Each call has a thread of its own, so one that hangs holds up no other."""

    blocking = True

    def __init__(
        self,
        name: str,
        uri: str,
        *,
        module: str,
        function: str,
        timeout: float = DEFAULT_TIMEOUT,
        variables: Sequence[Argument] = (),
        **about: Unpack[About],
    ) -> None:
        super().__init__(name, uri, variables, **about)
        self.module = module
        self.function = function
        self.timeout = timeout
        self._places = threading.Semaphore(MAX_RUNNING)

    def read(self, uri: str, variables: Mapping[str, object]) -> Embedded:
        values = zip(self.variables, self.convert(variables), strict=True)
        keywords = {v.name: value for v, value in values if value is not None}
        outcome: SimpleQueue[str | bytes | None] = SimpleQueue()
        deadline = time.monotonic() + self.timeout
        try:
            # A thread cannot be killed, so hung calls keep their places.
            if not self._places.acquire(timeout=self.timeout):
                raise Empty
            run = threading.Thread(target=lambda: outcome.put(self._run(keywords)))
            run.daemon = True
            run.start()
            data = outcome.get(timeout=max(deadline - time.monotonic(), 0))
        except Empty:
            raise self._failure(f"gave no answer in {self.timeout:g} s") from None
        if data is None:
            raise self._failure("could not be read")
        return self.holding(uri, data)

    def _run(self, keywords: dict[str, object]) -> str | bytes | None:
        try:
            return self._call(keywords)
        except BaseException:  # `sys.exit()` in a provider must not end the server
            import logging  # slow to import, and a sound provider logs nothing

            logging.getLogger(__name__).exception(
                "The provider of %s failed", self.name
            )
            return None
        finally:
            self._places.release()

    def _call(self, keywords: dict[str, object]) -> str | bytes:
        function = getattr(importlib.import_module(self.module), self.function)
        data = function(**keywords)
        if isinstance(data, Coroutine):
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
