"""Locks that hold across the servers of one catalogue, and lapse when their holder dies."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from twinprint.errors import CatalogueError
from twinprint.server.refusals import Conflict
from twinprint.server.state.base import Record, State
from twinprint.server.tidying import tidying

TERM = 10.0
"""Seconds for which a lease outlives its last renewal."""
_PATIENCE, _RETRY = 10.0, 0.05


class Leases:
    def __init__(self, state: State) -> None:
        self._state = state
        self._holder = secrets.token_hex(8)
        self._held: set[str] = set()
        self._lock = threading.Lock()

    def take(self, key: str) -> bool:
        """False if another thread or server has it."""
        with self._lock:
            if key in self._held or not self._extend(key):
                return False
            self._held.add(key)
            return True

    def release(self, key: str) -> None:
        """Never fails, since it follows a commit. A lease that stays in the state lapses."""
        with self._lock, tidying():
            self._held.remove(key)
            self._state.change("leases", key, lambda old: None if self._is_ours(old) else old)

    def renew(self) -> None:
        """To be called several times a term."""
        with self._lock:
            for key in self._held:
                self._extend(key)

    @contextmanager
    def holding(self, key: str) -> Iterator[None]:
        deadline = time.monotonic() + _PATIENCE
        while not self.take(key):
            if time.monotonic() > deadline:
                raise Conflict("Another request is changing the same thing; try again later.")
            time.sleep(_RETRY)
        try:
            yield
        finally:
            self.release(key)

    @contextmanager
    def erasing(self, key: str) -> Iterator[None]:
        """As `holding`, but it goes on without a lease that there is no room to write."""
        with ExitStack() as stack:
            with suppress(CatalogueError):
                stack.enter_context(self.holding(key))
            yield

    def _extend(self, key: str) -> bool:
        now = self._state.now()

        def claim(old: Record | None) -> Record:
            if old and not self._is_ours(old) and old["until"] >= now:
                return old
            return {"holder": self._holder, "until": now + TERM}

        return self._is_ours(self._state.change("leases", key, claim))

    def _is_ours(self, lease: Record | None) -> bool:
        return lease is not None and lease["holder"] == self._holder
