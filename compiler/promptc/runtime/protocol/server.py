"""What all sessions of a server share: its service, its threads and its watchers."""

import threading
from collections import deque
from collections.abc import Callable, Sequence

from ..core.catalog import Catalog
from ..core.options import Options
from .service import Service

THREADS_EACH = 64


class Server:
    """The caller starts the catalogue before this, and stops it afterwards."""

    def __init__(
        self,
        catalog: Catalog,
        options: Options,
        *,
        cache_seconds: int = 0,
        public: bool = False,
        reloadable: bool = False,
    ) -> None:
        self.reloadable = reloadable
        self._options = options
        scope = "public" if public else "private"
        self._cache_hint = {"ttlMs": cache_seconds * 1000, "cacheScope": scope}
        # Guards all that waits, here and in the sessions. Plain requests never take it.
        self.changed = threading.Condition()
        # Each is told the URIs of the resources after a swap.
        self.watchers: set[Callable[[Sequence[str]], None]] = set()
        self._queues: dict[str, deque[Callable[[], None]]] = {}
        self._threads: dict[str, int] = {}
        self.swap(catalog)

    @property
    def catalog(self) -> Catalog:
        return self.service.catalog

    def swap(self, catalog: Catalog) -> None:
        """Serve another started catalogue from now on, and tell those who watch."""
        self.service = Service(
            catalog, self._options, self._cache_hint, reloadable=self.reloadable
        )
        with self.changed:
            for watcher in [*self.watchers]:
                watcher([resource.uri for resource in catalog.resources()])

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
