"""What all sessions of a server share: its service and its threads."""

import threading
from collections import deque
from collections.abc import Callable, Sized

from ..core.catalog import Catalog
from ..core.options import Options
from .jsonrpc import METHOD_NOT_FOUND, Json, RpcError
from .prompts import Observer
from .service import Service

THREADS_EACH = 64


class Notifier:
    """What one client is told of changes. A package never changes, so this is nothing."""

    streams: Sized = ()

    def watch(self) -> None:
        """Announce each change, as a client with a handshake expects without asking."""

    def listen(self, id_: int | str, params: Json, end: Callable[[Json], None]) -> None:
        """Start a stream. `end` replies to its request."""
        raise RpcError(METHOD_NOT_FOUND, "Method not found", "subscriptions/listen")

    def cancel(self, id_: int | str | None) -> None:
        """Drop a stream without a reply."""

    def end_streams(self) -> None:
        """Reply to each."""

    def close(self) -> None:
        """The client has gone."""


class Server:
    """The caller starts the catalogue before this, and stops it afterwards."""

    reloadable = False
    _observe: Observer | None = None

    def __init__(
        self,
        catalog: Catalog,
        options: Options,
        *,
        cache_seconds: int = 0,
        public: bool = False,
    ) -> None:
        self._options = options
        scope = "public" if public else "private"
        self._cache_hint = {"ttlMs": cache_seconds * 1000, "cacheScope": scope}
        # Guards all that waits, here and in the sessions. Plain requests never take it.
        self.changed = threading.Condition()
        self._queues: dict[str, deque[Callable[[], None]]] = {}
        self._threads: dict[str, int] = {}
        self._serve(catalog)

    @property
    def catalog(self) -> Catalog:
        return self.service.catalog

    def _serve(self, catalog: Catalog) -> None:
        self.service = Service(
            catalog,
            self._options,
            self._cache_hint,
            reloadable=self.reloadable,
            observe=self._observe,
        )

    def report_to(self, observe: Observer) -> None:
        """Tell it of each request for a prompt from now on."""
        self._observe = observe
        self._serve(self.catalog)

    def notifier(self, send: Callable[[bytes], None]) -> Notifier:
        return Notifier()

    def run(self, owner: str, job: Callable[[], None]) -> None:
        """Run a job in a thread. They are rationed, so no owner can starve another."""
        with self.changed:
            queue = self._queues.setdefault(owner, deque())
            if (running := self._threads.get(owner, 0)) < THREADS_EACH:
                # A daemon, since a provider that hangs must not hold up the exit.
                threading.Thread(target=self._work, args=[owner], daemon=True).start()
                self._threads[owner] = running + 1
            queue.append(job)

    def _work(self, owner: str) -> None:
        while True:
            with self.changed:
                if not self._queues[owner]:
                    self._threads[owner] -= 1
                    return
                job = self._queues[owner].popleft()
            job()
