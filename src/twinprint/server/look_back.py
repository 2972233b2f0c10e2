"""Keeping the hashes of past uploads, to raise those that match an entry which comes later."""

import hashlib
import json
import time
from itertools import islice

from twinprint.catalogue import Catalogue
from twinprint.catalogue.sources import Item
from twinprint.media import Progress
from twinprint.server import tasks
from twinprint.server.state import Record, State
from twinprint.server.tidying import tidying
from twinprint.server.webhooks import Webhooks
from twinprint.store.actors import actor

_BATCH = 200
_REST = 4
"""After going through the uploads, wait so many times as long as that took."""


class LookBack:
    """With no `days` it keeps nothing, and erases what an earlier run has kept."""

    def __init__(
        self, catalogue: Catalogue, state: State, webhooks: Webhooks, days: float | None
    ) -> None:
        self._catalogue, self._state, self._webhooks = catalogue, state, webhooks
        self.is_on, self._seconds = bool(days), (days or 0) * 86400
        self._looked_at: object = None
        self._resting_until = 0.0

    def keep(
        self, collections: list[str], progress: Progress | None, name: str, query: Item | Record
    ) -> None:
        """Call it before the search, so that no entry comes between the two and is missed."""
        if not self.is_on or (isinstance(query, Item) and query.error):
            return
        catalogue, state = self._catalogue, tasks.state_of(self._catalogue.store)
        with tidying():
            upload = catalogue.pool.call(
                tasks.past_upload, catalogue.handle, query, collections, progress=progress
            )
            upload |= {"query": name, "sender": actor(), "uploaded": time.time()}
            upload["id"] = _id_of(upload, collections)
            self._state.put("past", upload["id"], upload)
        if state != tasks.state_of(catalogue.store):
            self._looked_at = None  # A look may just have passed this upload by.

    def look(self) -> None:
        """Search for every kept upload again, if the catalogue has changed."""
        if not self.is_on or (start := time.monotonic()) < self._resting_until:
            return
        if (state := tasks.state_of(self._catalogue.store)) == self._looked_at:
            return
        self._looked_at = state
        try:
            kept = filter(self._is_recent, self._state.each("past"))
            while batch := list(islice(kept, _BATCH)):
                found = self._catalogue.pool.call(tasks.look_up, self._catalogue.handle, batch)
                for upload, matches in zip(batch, found, strict=True):
                    self._raise(upload, matches)
        except BaseException:
            self._looked_at = None
            raise
        finally:
            self._resting_until = time.monotonic() + _REST * (time.monotonic() - start)

    def page(self, after: int, limit: int) -> list[tuple[int, Record]]:
        return self._state.page("raised", after=after, limit=limit)

    def count(self) -> int:
        return self._state.count("raised", "raised")

    def sweep(self) -> None:
        for collection in "past", "raised":
            for record in self._state.each(collection):
                if not self._is_recent(record):
                    self._state.delete(collection, record["id"])

    def _is_recent(self, record: Record) -> bool:
        return self.is_on and time.time() - record["uploaded"] < self._seconds

    def _raise(self, upload: Record, matches: list[Record]) -> None:
        """Each step may be repeated, under the same id, by another server or after a crash."""
        if not (new := [each for each in matches if each["original_id"] not in upload["seen"]]):
            return
        ids = [match["original_id"] for match in new]
        raised = {field: upload[field] for field in ("query", "sender", "uploaded")}
        raised |= {"id": _id_of(upload, ids), "digest": upload["hashes"].get("sha256")}
        raised |= {"raised": time.time(), "matches": new, "status": "raised"}
        self._state.put("raised", raised["id"], raised)
        self._webhooks.tell("look-back", raised, raised["id"])
        self._state.amend("past", upload["id"], seen=upload["seen"] + ids)


def _id_of(upload: Record, names: list[str]) -> str:
    return hashlib.sha256(json.dumps([upload["hashes"], names]).encode()).hexdigest()[:32]
