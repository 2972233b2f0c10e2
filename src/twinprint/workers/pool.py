"""A pool of worker processes that any number of threads may share."""

import math
import os
import pickle
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from twinprint.errors import UsageError
from twinprint.workers.process import Answer, Progress, Worker, WorkerError, WorkerTimeout

T = TypeVar("T")
Item = TypeVar("Item")

TIME_LIMIT = 120.0
"""Seconds that a task may go without a sign of life. The largest stills take a tenth of it."""
_TASKS_AHEAD = 16
"""For each worker: enough to keep the others busy behind one slow file."""
_BURST = 0.1
"""Seconds that a result may wait for later ones. A caller handles a burst of them more cheaply."""
_ITEMS_AHEAD = 4096
"""Counting the items that need no task."""


@dataclass
class _Task:
    request: bytes
    progress: Progress | None
    answer: Answer | None
    future: Future[Any]
    timed_out: bool = False


class Pool:
    """Up to `jobs` workers, by default one for each core, started as they are needed.

    A crash, or `time_limit` seconds without a sign of life, fails that task alone with a
    `WorkerError`. A task's `TwinprintError` is raised again as it is.
    """

    distant = False
    """Whether tasks may run on other machines, which then keep an index in shards."""

    def __init__(self, jobs: int | None = None, *, time_limit: float | None = TIME_LIMIT) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError(f"The number of jobs must be at least 1, not {jobs}.")
        if time_limit is not None and not time_limit > 0:
            raise UsageError(f"The time limit must be above 0 seconds, not {time_limit}.")
        self.jobs = jobs or _count_cores()
        self._time_limit = time_limit
        self._owner = os.getpid()
        self._lock = threading.RLock()
        self._queue: SimpleQueue[_Task | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._unfinished = 0
        self._running: dict[Future[Any], tuple[_Task, Worker]] = {}
        self._abandoned: set[Future[Any]] = set()
        self._closed = threading.Event()

    def submit(
        self,
        function: Callable[..., T],
        *arguments: Any,
        progress: Progress | None = None,
        answer: Answer | None = None,
    ) -> Future[T]:
        """Queue a call. `progress` hears its `report`s on another thread; raising stops it.

        `answer` is called on that thread too, with whatever the task `ask`s.
        """
        request = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        future: Future[T] = Future()
        if os.getpid() != self._owner:
            raise UsageError("Workers do not survive a fork; open the catalogue after forking.")
        with self._lock:
            if self._closed.is_set():
                raise UsageError("The workers have been closed.")
            self._unfinished += 1
            if len(self._threads) < min(self.jobs, self._unfinished):
                self._start_thread()
            self._queue.put(_Task(request, progress, answer, future))
        return future

    def call(
        self, function: Callable[..., T], *arguments: Any, progress: Progress | None = None
    ) -> T:
        """Call `function` in a worker and wait for its result."""
        future = self.submit(function, *arguments, progress=progress)
        try:
            return finished(future).result()
        finally:
            self._abandon(future)

    def map(self, function: Callable[[Item], T], items: Iterable[Item]) -> Generator[T, None, None]:
        """`function(item)` for each item, in order. The first error ends it; see `in_order`."""
        work: Iterable[tuple[None, Any]] = ((None, self.submit(function, item)) for item in items)
        for _, future in self.in_order(work):
            yield future.result()

    def in_order(
        self, work: Iterable[tuple[Item, Future[T] | T]]
    ) -> Generator[tuple[Item, Future[T]], None, None]:
        """Yield each item with its finished future, taking from `work` only a little ahead.

        `work` should submit each task as it is asked for it. Where an item needs no task, it may
        give the result in place of a future. Closing the generator stops the tasks that are left.
        """
        waiting: deque[tuple[Item, Future[T], bool]] = deque()
        tasks = 0

        def take() -> tuple[Item, Future[T]]:
            nonlocal tasks
            item, future, is_task = waiting[0]
            if not future.done():
                wait([waiting[min(len(waiting) - 1, _TASKS_AHEAD * self.jobs // 2)][1]], _BURST)
                finished(future)
            waiting.popleft()
            tasks -= is_task
            return item, future

        try:
            for item, outcome in work:
                is_task = isinstance(outcome, Future)
                waiting.append((item, _as_future(outcome), is_task))
                tasks += is_task
                while waiting and (
                    waiting[0][1].done()
                    or tasks >= _TASKS_AHEAD * self.jobs
                    or len(waiting) >= _ITEMS_AHEAD
                ):
                    yield take()
            while waiting:
                yield take()
        finally:
            for _, future, _ in reversed(waiting):
                self._abandon(future)

    def close(self) -> None:
        """Stop every worker now. Unfinished tasks fail."""
        if os.getpid() != self._owner:
            return
        with self._lock:
            self._closed.set()
            for _, worker in self._running.values():
                worker.kill()
            for _ in self._threads:
                self._queue.put(None)
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start_thread(self) -> None:
        if not self._threads and self._time_limit:
            threading.Thread(target=self._watch, args=(self._time_limit,), daemon=True).start()
        thread = threading.Thread(target=self._drive_worker, daemon=True)
        thread.start()
        self._threads.append(thread)

    def _drive_worker(self) -> None:
        worker = None
        while task := self._queue.get():
            if not task.future.set_running_or_notify_cancel():
                self._finish(task)
                continue
            try:
                if worker and not worker.usable:
                    worker.close()
                    worker = None
                worker = self._begin(task, worker)
                result = worker.run(task.request, task.progress, task.answer)
            except BaseException as error:
                self._finish(task)
                task.future.set_exception(self._explain(task, error))
            else:
                self._finish(task)
                task.future.set_result(result)
            task = result = None  # An idle thread keeps no upload in memory.
        if worker:
            worker.close()

    def _begin(self, task: _Task, worker: Worker | None) -> Worker:
        with self._lock:
            if self._closed.is_set() or task.future in self._abandoned:
                raise WorkerError("The task was stopped before it began.")
            worker = worker or Worker()
            worker.silence = 0.0
            self._running[task.future] = task, worker
            return worker

    def _finish(self, task: _Task) -> None:
        with self._lock:
            self._unfinished -= 1
            self._running.pop(task.future, None)

    def _explain(self, task: _Task, error: BaseException) -> BaseException:
        if self._closed.is_set():
            return UsageError("The workers were closed before this task ended.")
        if task.timed_out:
            return WorkerTimeout(f"The worker made no progress for {self._time_limit:g} seconds.")
        return error

    def _abandon(self, future: Future[Any]) -> None:
        if future.done() or future.cancel():
            return
        with self._lock:
            if future in self._running:
                self._running[future][1].kill()
            else:
                self._abandoned.add(future)
                future.add_done_callback(self._abandoned.discard)

    def _watch(self, limit: float) -> None:
        # Counting ticks, and not reading a clock, forgives the time that the parent is suspended.
        tick = min(1.0, limit / 4)
        while not self._closed.wait(tick):
            with self._lock:
                for task, worker in self._running.values():
                    worker.silence += tick
                    if worker.silence > limit:
                        task.timed_out = True
                        worker.kill()


def _as_future(outcome: Future[T] | T) -> Future[T]:
    if isinstance(outcome, Future):
        return outcome
    future: Future[T] = Future()
    future.set_result(outcome)
    return future


def finished(future: Future[T]) -> Future[T]:
    """Waits in short turns, since on Windows Ctrl-C ends no wait."""
    while not future.done():
        wait([future], 0.5)
    return future


def _count_cores(quota_file: Path = Path("/sys/fs/cgroup/cpu.max")) -> int:
    """Those that this process may use. A container's quota counts too."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        quota, period = map(int, quota_file.read_bytes().split())
        return min(allowed or 1, math.ceil(quota / period))
    return allowed or 1
