"""The parts of a server, put together, and the threads that keep them going."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

from twinprint.catalogue import Catalogue
from twinprint.catalogue.sources import item_of
from twinprint.errors import MediaError
from twinprint.media import Progress
from twinprint.methods import DEFAULT_METHOD, LIST_METHOD, METHOD_NAMES
from twinprint.server import tasks
from twinprint.server.access import Access
from twinprint.server.bursts import Bursts
from twinprint.server.finding import Finder
from twinprint.server.groups import Groups
from twinprint.server.jobs import Jobs
from twinprint.server.look_back import LookBack
from twinprint.server.marks import Marks
from twinprint.server.originals import Originals
from twinprint.server.review import Review
from twinprint.server.settings import Settings
from twinprint.server.state import Leases, Record, leases, open_state
from twinprint.server.tidying import surviving
from twinprint.server.verdicts import Verdicts
from twinprint.server.webhooks import Webhooks
from twinprint.store.actors import acting_as, actor

_SWEEP_INTERVAL, _NEWS_INTERVAL = 600.0, 1.0
_TURNS_FOR_A_WORKER = 3
"""Requests that are past the queue at once: enough to keep a worker fed while others commit."""


class Services:
    """Takes over `catalogue`, creates it if need be, and closes it in `close`."""

    def __init__(self, catalogue: Catalogue, settings: Settings) -> None:
        catalogue.store.create()
        catalogue.store.holdings()  # A damaged or newer catalogue is refused before any request.
        self.catalogue, self.settings = catalogue, settings
        self.method = settings.methods[0] if settings.methods else DEFAULT_METHOD
        self._state = open_state(catalogue.store)
        self._leases = Leases(self._state)
        self.access = Access(self._state, settings.token)
        self.originals = Originals(catalogue, self._state, self._leases)
        self.verdicts = Verdicts(catalogue.store, self._state, self._leases)
        self.review = Review(self.originals, self.verdicts, self._state, self._leases)
        self.groups = Groups(catalogue, self.originals, self.verdicts, self._state, self._leases)
        self.marks = Marks(catalogue.store, self._state, self.originals, self.verdicts, self.review)
        self.webhooks = Webhooks(catalogue.store, self._state, self._leases)
        self.look_back = LookBack(catalogue, self._state, self.webhooks, settings.look_back_days)
        self.finder = Finder(
            catalogue, self.review, self.webhooks, self.look_back, settings.recipients
        )
        self.jobs = Jobs(self._state, self._leases, settings.limits, self._perform_job)
        self.turns = ThreadPoolExecutor(_TURNS_FOR_A_WORKER * catalogue.pool.jobs)
        self.bursts = Bursts(_TURNS_FOR_A_WORKER * catalogue.pool.jobs)
        self._closing = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        pool = self.catalogue.pool
        for _ in range(pool.jobs):
            pool.submit(tasks.warm_up, self.catalogue.handle, self.method)
        self._begin(self._repeat, self._leases.renew, leases.TERM / 4)
        self._begin(self._repeat, self.sweep, _SWEEP_INTERVAL)
        self._begin(self._repeat, self.webhooks.dispatch, _NEWS_INTERVAL)
        self._begin(self._repeat, self._look_back, _NEWS_INTERVAL)
        # Jobs leave half of the workers to clients that are waiting.
        for _ in range(max(1, pool.jobs // 2)):
            self._begin(self.jobs.work)

    def close(self) -> None:
        self._closing.set()
        self.jobs.stop()
        self.catalogue.close()
        self.turns.shutdown(cancel_futures=True)
        for thread in self._threads:
            thread.join()
        self.webhooks.stop()
        self._state.close()

    def sweep(self) -> None:
        """Erase what has expired."""
        parts = self.access, self.jobs, self.review, self.groups, self.originals
        for part in (*parts, self.webhooks, self.look_back, self._state):
            if not self._closing.is_set():
                with surviving("What has expired cannot be erased"):
                    part.sweep()

    def methods_for_originals(self) -> list[str]:
        """By default, every kind of query that the catalogue answers will find a new original."""
        in_use = (name for name in self.catalogue.store.holdings() if name in METHOD_NAMES)
        for_the_past = [LIST_METHOD] * self.look_back.is_on
        usual = DEFAULT_METHOD, *in_use, *for_the_past
        return list(dict.fromkeys(self.settings.methods or usual))

    def perform(self, order: Record, file: IO[bytes] | None, progress: Progress) -> Record:
        """Carry out an "action" with its "options", now or as a job. A scan has no file."""
        if order["action"] == "publish":
            made = self.catalogue.publish_table(collections=order["collections"], progress=progress)
            return made.to_json()
        if file is None:
            return self.groups.scan(progress)
        options = order["options"]
        if order["action"] == "import":
            return self._import(file, options)
        if order["action"] == "register":
            options = options | {"methods": options["methods"] or self.methods_for_originals()}
            return self.originals.register(file, lambda _, *figures: progress(*figures), **options)
        search = self.finder.sealed if order["action"] == "find-sealed" else self.finder.media
        return search(file, progress, **options)

    def _import(self, file: IO[bytes], options: Record) -> Record:
        """In a worker: a large list would keep this process from answering anyone."""
        pool, handle = self.catalogue.pool, self.catalogue.handle
        return pool.call(tasks.import_list, handle, item_of(file), options, actor())

    def _look_back(self) -> None:
        try:
            self.look_back.look()
        except Exception:
            if not self._closing.is_set():  # Closing stops the workers under it.
                raise

    def _perform_job(self, order: Record, file: IO[bytes] | None, progress: Progress) -> Record:
        with acting_as(order.get("actor")):
            answer = self.perform(order, file, progress)
        if answer.get("error"):
            raise MediaError(answer["error"])
        return answer

    def _begin(self, work: Callable[..., None], *arguments: Any) -> None:
        self._threads.append(threading.Thread(target=work, args=arguments, daemon=True))
        self._threads[-1].start()

    def _repeat(self, chore: Callable[[], None], interval: float) -> None:
        while True:
            with surviving("The server's upkeep failed"):
                chore()
            if self._closing.wait(interval):
                return
