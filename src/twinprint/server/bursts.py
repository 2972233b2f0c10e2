"""Waiting for the workers, without a thread."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

_LONGEST_HOLD = 0.1
"""Seconds."""


class Bursts:
    """While more than `backlog` tasks are unfinished, requests go on several at a time.

    One that goes on alone finds the processor's caches cold, and costs twice as much. With no
    backlog, none is held up.
    """

    def __init__(self, backlog: int) -> None:
        self._backlog, self._unfinished = backlog, 0
        self._held: list[asyncio.Event] = []
        self._lock = threading.Lock()

    async def wait(self, future: Future[Any]) -> None:
        """Until `future` is done."""
        loop, released = asyncio.get_running_loop(), asyncio.Event()

        def hold(_: Future[Any]) -> None:
            with self._lock, suppress(RuntimeError):  # The loop may have closed.
                self._unfinished -= 1
                self._held.append(released)
                if self._unfinished <= self._backlog:
                    loop.call_soon_threadsafe(self._release)
                elif len(self._held) == 1:
                    loop.call_soon_threadsafe(loop.call_later, _LONGEST_HOLD, self._release)

        with self._lock:
            self._unfinished += 1
        future.add_done_callback(hold)
        await released.wait()

    def _release(self) -> None:
        with self._lock:
            held, self._held = self._held, []
        for each in held:
            each.set()
