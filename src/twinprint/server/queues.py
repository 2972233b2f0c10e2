"""What the two review queues share: records of pairs, shown with today's names and verdicts.

A record says what was found. Its `status`, `decided` and `outcomes` only serve its listing. They
are put right after each verdict, before any count once the catalogue has changed, and whenever
they are seen to be wrong.
"""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from typing import ClassVar

from twinprint.errors import UsageError
from twinprint.records import DEFAULT_COLLECTION
from twinprint.server.listing import Filter, Line, Listing, Pair, Reference, folded
from twinprint.server.originals import Originals, name_of
from twinprint.server.refusals import Conflict, NotFound
from twinprint.server.state import DamagedRecord, Leases, Record, State
from twinprint.server.tidying import tidying
from twinprint.server.verdicts import (
    UNJUDGED,
    Digests,
    Ruling,
    Status,
    Verdicts,
    pair_of,
    require_markable,
    standing_of,
)

_LISTED = "status", "decided", "outcomes"
_EVERYTHING = Filter()


class Queue(ABC):
    COLLECTION: ClassVar[str]
    PAIRS: ClassVar[str]
    """The field of a record that lists what is judged."""
    ID_LENGTH: ClassVar[int]
    """A record's id is so much of the digest that all its pairs share."""

    def __init__(
        self, originals: Originals, verdicts: Verdicts, state: State, leases: Leases
    ) -> None:
        self._originals, self._verdicts = originals, verdicts
        self._state, self._leases = state, leases
        self._listing, self._lock = Listing(state, self.COLLECTION, self._line), threading.Lock()
        # What the listing has been checked against.
        self._marks: set[Digests] = set()
        self._gone: set[Reference] = set()
        self._edition: object = None
        verdicts.watchers.append(self._follow)

    @abstractmethod
    def _digests(self, record: Record, pair: Record) -> tuple[str, str | None]:
        """An original from a hash list has none, so its verdict stays in the record."""

    @abstractmethod
    def _references(self, record: Record, pair: Record) -> tuple[Reference, ...]:
        """The originals without which the pair cannot be judged. Its own is the first."""

    @abstractmethod
    def _heading(self, record: Record) -> tuple[float, str, str]:
        """Its rank while it waits, its name and its kind."""

    @abstractmethod
    def _renamed(self, record: Record) -> Record:
        """Each original under the name that its content has now."""

    @abstractmethod
    def _stored(self, id_: str) -> Record:
        """Raises `NotFound`."""

    def require(self, id_: str) -> Record:
        return self._shown(self._current(self._stored(id_)))

    def page(
        self, status: Status, after: str, limit: int, wanted: Filter = _EVERYTHING
    ) -> tuple[list[tuple[str, Record]], int]:
        """Each record with the `after` that follows it; and how many there are on all pages."""
        rank, _, id_ = after.partition("_")
        lines = self.lines(status, wanted)
        page: list[tuple[str, Record]] = []
        total = len(lines)
        for line in lines:
            if len(page) < limit and not (id_ and line[:2] <= (int(rank), id_)):
                if (record := self._reread(line.id)) and record["status"] == status:
                    page.append((line.cursor, self._shown(record)))
                else:
                    total -= 1
                    with self._lock:
                        self._relist([line.id])
        return page, total

    def lines(self, status: Status, wanted: Filter = _EVERYTHING) -> list[Line]:
        """In order. Of those that wait, only the pairs that do are held to the filter."""
        lines = [line for line in self._all_lines() if line.status == status]
        if wanted != _EVERYTHING:
            admits, all_count = wanted.test(self._words_for), status == "decided"
            lines = [
                line
                for line in lines
                if any(admits(line, pair) for pair in line.pairs if all_count or not pair.outcome)
            ]
        return sorted(lines)

    def count(self, status: Status) -> int:
        return sum(line.status == status for line in self._all_lines())

    def judge(self, id_: str, original_id: str, ruling: Ruling) -> Record:
        record = self._current(self._stored(id_))
        self._give(record, record[self.PAIRS][self._place(record, original_id)], ruling)
        self._verdicts.flush()
        return self.require(id_)

    def judge_many(self, ids: Iterable[str], wanted: Filter, ruling: Ruling) -> int:
        """Each pair that the filter admits and that stands as it was `seen`. Counts the records."""
        admits, changed = wanted.test(self._words_for), 0
        for record in filter(None, map(self._reread, ids)):
            line, given = self._line(record), False
            for listed, pair in zip(line.pairs, record[self.PAIRS], strict=True):
                if admits(line, listed):
                    with suppress(Conflict, NotFound, UsageError):
                        self._give(record, pair, ruling)
                        given = True
            changed += given
        self._verdicts.flush()
        return changed

    def bring_up_to_date(self) -> None:
        # By id, since saving a record moves it to the end.
        for id_ in [record["id"] for record in self._state.each(self.COLLECTION)]:
            self._reread(id_)

    def _all_lines(self) -> list[Line]:
        """Other programs may have set marks and removed originals since the last look."""
        with self._lock:
            listing = self._listing
            listing.catch_up()
            if not listing.lines:
                return []
            marks = {mark.digests for mark in self._verdicts.marks()}
            gone, edition = self._gone, self._originals.edition()
            if edition != self._edition:
                pairs = (pair for line in listing.lines.values() for pair in line.pairs)
                used = {each for pair in pairs for each in pair.originals}
                gone = {each for each in used if not self._originals.now(*each)}
            if marks != self._marks or gone != self._gone or edition != self._edition:
                self._relist(listing.with_pair(lambda pair: _is_outdated(pair, marks, gone)))
            self._marks, self._gone, self._edition = marks, gone, edition
            return list(listing.lines.values())

    def _relist(self, ids: Iterable[str]) -> None:
        """The lock is held."""
        for id_ in ids:
            if record := self._reread(id_):
                self._listing.note(record)
            else:
                self._listing.lines.pop(id_, None)

    def _follow(self, pair: Digests) -> None:
        for digest in set(pair):
            self._reread(digest[: self.ID_LENGTH])

    def _line(self, record: Record) -> Line:
        rank, name, kind = self._heading(record)
        if record["status"] == "decided":
            rank = -(record.get("decided") or 0)
        outcomes = record.get("outcomes") or [pair["verdict"] for pair in record[self.PAIRS]]
        pairs = []
        for pair, outcome in zip(record[self.PAIRS], outcomes, strict=False):
            first, second = self._digests(record, pair)
            digests = pair_of(first, second) if second else None
            facts = pair.get("collection", DEFAULT_COLLECTION), pair.get("score", 1), outcome
            pairs.append(Pair(digests, self._references(record, pair), *facts))
        return Line(
            round(rank * 1e6), record["id"], record["status"], folded(name), kind, (*pairs,)
        )

    def _words_for(self, reference: Reference) -> str:
        original = self._originals.now(*reference)
        return f"{original.name}\0{original.label or ''}" if original else ""

    def _lease(self, id_: str) -> str:
        return f"{self.COLLECTION}-{id_}"

    def _alone(self, id_: str) -> AbstractContextManager[None]:
        return self._leases.holding(self._lease(id_))

    def _shown(self, record: Record) -> Record:
        return {key: value for key, value in self._renamed(record).items() if key != "outcomes"}

    def _place(self, record: Record, original_id: str) -> int:
        """A page that was loaded before a rename still has the old id."""
        for each in (self._renamed(record), record):
            ids = [self._references(each, pair)[0][0] for pair in each[self.PAIRS]]
            if original_id in ids:
                return ids.index(original_id)
        raise NotFound("That original is not among those to judge here.")

    def _reread(self, id_: str) -> Record | None:
        with suppress(DamagedRecord):
            stored = self._state.get(self.COLLECTION, id_)
            return stored and self._current(stored)
        return None

    def _current(self, stored: Record) -> Record:
        """With its verdicts. The caller must not hold its lease."""
        record = self._judged(stored)
        if any(record[key] != stored.get(key) for key in _LISTED) or self._own_verdicts(stored):
            with tidying(), suppress(Conflict), self._alone(stored["id"]):
                if latest := self._state.get(self.COLLECTION, stored["id"]):
                    return self._save(latest)
        return record

    def _judged(self, record: Record) -> Record:
        def judged(pair: Record) -> Record:
            first, second = self._digests(record, pair)
            standing = self._verdicts.on(first, second) if second else UNJUDGED
            if not standing["verdict"] and pair["verdict"] == "copy":
                own = pair.get("judged") or {"by": None, "at": record.get("decided") or 0}
                standing = standing_of("copy", **own)
            is_here = all(self._originals.now(*each) for each in self._references(record, pair))
            return pair | standing | {"removed": not is_here}

        pairs = [*map(judged, record[self.PAIRS])]
        outcomes = [pair["verdict"] or ("removed" if pair["removed"] else None) for pair in pairs]
        times = [record.get("flagged", 0), *(p["judged"]["at"] for p in pairs if p["judged"])]
        if "removed" in outcomes:
            times.append(record.get("decided") or time.time())
        return record | {
            self.PAIRS: pairs,
            "outcomes": outcomes,
            "status": "decided" if all(outcomes) else "waiting",
            "decided": max(times) if all(outcomes) else None,
        }

    def _own_verdicts(self, record: Record) -> list[Record]:
        """The pairs in which the first release left a verdict that belongs to their contents."""
        return [p for p in record[self.PAIRS] if p["verdict"] and self._digests(record, p)[1]]

    def _adopt(self, record: Record) -> Record:
        """Hand those verdicts over, and give the record without them."""
        own = self._own_verdicts(record)
        for pair in own:
            first, second = self._digests(record, pair)
            if pair["verdict"] == "copy" and second:
                self._verdicts.adopt(first, second, record.get("decided") or time.time())
        pairs = [p | {"verdict": None} if p in own else p for p in record[self.PAIRS]]
        return record | {self.PAIRS: pairs}

    def _save(self, record: Record) -> Record:
        """Gives it with its verdicts."""
        record = self._adopt(record)
        judged = self._judged(record)
        stored = judged | {self.PAIRS: record[self.PAIRS]}
        self._state.change(self.COLLECTION, record["id"], lambda _: stored, to_end=True)
        return judged

    def _give(self, record: Record, pair: Record, ruling: Ruling) -> None:
        """To one pair of a current record."""
        if pair["removed"] and ruling.verdict:
            raise Conflict("The original has been removed, so there is nothing to judge.")
        first, second = self._digests(record, pair)
        reference = self._references(record, pair)[0]
        if second:
            self._verdicts.give(first, second, name_of(reference[0]), ruling)
            return
        require_markable(first, second, ruling)
        with self._alone(record["id"]):
            stored = self._stored(record["id"])
            place = self._place(stored, reference[0])
            before = self._judged(stored)[self.PAIRS][place]
            stored[self.PAIRS][place] |= ruling.after({key: before[key] for key in UNJUDGED})
            self._save(stored)
        self._verdicts.record(first, name_of(reference[0]), second, ruling.verdict)


def _is_outdated(pair: Pair, marks: set[Digests], gone: set[Reference]) -> bool:
    if (pair.digests in marks) != (pair.outcome == "not-copy"):
        return True
    is_gone = not gone.isdisjoint(pair.originals)
    return pair.outcome == (None if is_gone else "removed")
