"""What the two review queues share: records of pairs, shown with today's names and verdicts.

A record says what was found. Its stored status only serves paging, and is put right whenever it is
seen to be wrong, as after a verdict given elsewhere.
"""

import time
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, suppress
from typing import ClassVar

from twinprint.server.originals import Originals, name_of
from twinprint.server.refusals import Conflict
from twinprint.server.state import Leases, Record, State
from twinprint.server.tidying import tidying
from twinprint.server.verdicts import Status, Verdict, Verdicts, status_of


class Queue(ABC):
    COLLECTION: ClassVar[str]
    PAIRS: ClassVar[str]
    """The field of a record that lists what is judged."""

    def __init__(
        self, originals: Originals, verdicts: Verdicts, state: State, leases: Leases
    ) -> None:
        self._originals, self._verdicts = originals, verdicts
        self._state, self._leases = state, leases

    @abstractmethod
    def _digests(self, record: Record, pair: Record) -> tuple[str, str | None]:
        """An original from a hash list has none, so its verdict stays in the record."""

    @abstractmethod
    def _renamed(self, record: Record) -> Record:
        """As clients see it: each original under the name that its content has now."""

    def page(self, status: Status, after: int, limit: int) -> list[tuple[int, Record]]:
        page: list[tuple[int, Record]] = []
        while len(page) < limit and (
            found := self._state.page(self.COLLECTION, status=status, after=after, limit=limit)
        ):
            current = ((serial, self._current(record)) for serial, record in found)
            page += [(serial, each) for serial, each in current if each["status"] == status]
            after = found[-1][0]
        return [(serial, self._renamed(record)) for serial, record in page[:limit]]

    def count(self, status: Status) -> int:
        return self._state.count(self.COLLECTION, status)

    def bring_up_to_date(self) -> None:
        for record in self._state.each(self.COLLECTION):
            self._current(record)

    def _lease(self, id_: str) -> str:
        return f"{self.COLLECTION}-{id_}"

    def _alone(self, id_: str) -> AbstractContextManager[None]:
        return self._leases.holding(self._lease(id_))

    def _current(self, stored: Record) -> Record:
        """With its verdicts. The caller must not hold its lease."""
        record = self._judged(stored)
        if record["status"] != stored["status"] or self._own_verdicts(stored):
            with tidying(), suppress(Conflict), self._alone(stored["id"]):
                if latest := self._state.get(self.COLLECTION, stored["id"]):
                    return self._save(latest)
        return record

    def _judged(self, record: Record) -> Record:
        def verdict(pair: Record) -> Verdict | None:
            first, second = self._digests(record, pair)
            given = self._verdicts.on(first, second) if second else None
            return given or ("copy" if pair["verdict"] == "copy" else None)

        pairs = [pair | {"verdict": verdict(pair)} for pair in record[self.PAIRS]]
        judged = record | {self.PAIRS: pairs, "status": status_of(pairs)}
        if "decided" in record:
            is_decided = judged["status"] == "decided"
            judged["decided"] = (record["decided"] or time.time()) if is_decided else None
        return judged

    def _own_verdicts(self, record: Record) -> list[Record]:
        """The pairs in which the first release left a verdict that belongs to their contents."""
        return [p for p in record[self.PAIRS] if p["verdict"] and self._digests(record, p)[1]]

    def _adopt(self, record: Record) -> Record:
        """Hand those verdicts over, and give the record without them."""
        own = self._own_verdicts(record)
        for pair in own:
            first, second = self._digests(record, pair)
            if pair["verdict"] == "copy" and second and not self._verdicts.on(first, second):
                self._verdicts.give(first, second, "copy")
        pairs = [p | {"verdict": None} if p in own else p for p in record[self.PAIRS]]
        return record | {self.PAIRS: pairs}

    def _save(self, record: Record) -> Record:
        """Gives it with its verdicts."""
        record = self._adopt(record)
        judged = self._judged(record)
        self._state.put(self.COLLECTION, record["id"], judged | {self.PAIRS: record[self.PAIRS]})
        return judged

    def _give(self, record: Record, place: int, verdict: Verdict | None) -> Record:
        """Judge one pair of a record whose lease is held."""
        if self._own_verdicts(record):
            record = self._adopt(record)
            self._save(record)
        pair = record[self.PAIRS][place]
        first, second = self._digests(record, pair)
        self._verdicts.give(first, second, verdict)
        key = name_of(pair.get("original_id") or pair["id"])
        self._verdicts.record(first, key, second, verdict)
        if "decided" in record:
            record["decided"] = None  # It is the time of the last verdict.
        if not second:
            pair["verdict"] = verdict
            return self._renamed(self._save(record))
        with tidying():
            self._save(record)
        return self._renamed(self._judged(record))
