"""The limit on the time that one file may take."""

import time

from twinprint.errors import LimitError
from twinprint.media import Progress


class Deadline:
    """Hears a worker's progress, and stops it by raising. Time in the queue does not count."""

    def __init__(self, seconds: float, remedy: str, listener: Progress | None = None) -> None:
        self._seconds, self._remedy, self._listener = seconds, remedy, listener
        self._start: float | None = None

    def __call__(self, done: float, total: float | None) -> None:
        self._start = self._start or time.monotonic()
        if time.monotonic() - self._start > self._seconds:
            raise LimitError(
                f"The work takes longer than the limit of {self._seconds:g} seconds; "
                f"{self._remedy}."
            )
        if self._listener:
            self._listener(done, total)
