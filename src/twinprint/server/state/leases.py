"""Locks that hold across the servers of one catalogue, and lapse when their holder dies."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from twinprint.server.refusals import Conflict
from twinprint.server.state.base import Record, State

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
        with self._lock:
            self._held.remove(key)
            self._state.change("leases", key, lambda lease: None if self._free(lease) else lease)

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

    def _extend(self, key: str) -> bool:
        ours = {"holder": self._holder, "until": time.time() + TERM}
        return ours == self._state.change(
            "leases", key, lambda old: ours if self._free(old) else old
        )

    def _free(self, lease: Record | None) -> bool:
        return not lease or lease["holder"] == self._holder or lease["until"] < time.time()
