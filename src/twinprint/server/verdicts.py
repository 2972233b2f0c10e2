"""People's verdicts. Each is on two contents, so it outlasts names, scans and queues."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from types import EllipsisType
from typing import Literal

from twinprint.errors import UsageError
from twinprint.server.refusals import Conflict
from twinprint.server.state import DamagedRecord, Leases, Record, State
from twinprint.server.tidying import tidying
from twinprint.store import NotCopy, Store, split_key
from twinprint.store.actors import actor

Verdict = Literal["copy", "not-copy"]
Status = Literal["waiting", "decided"]
Digests = tuple[str, str]

UNJUDGED: Record = {"verdict": None, "judged": None}


@dataclass(frozen=True)
class Ruling:
    """What a person asks for."""

    verdict: Verdict | None
    """None withdraws it."""
    seen: float | EllipsisType | None = ...
    """The time of the verdict that they saw, or None for none. Left out, any is replaced."""
    name: str | None = None
    """What they called the query, to list a mark by."""
    by: str = field(default_factory=actor)
    at: float = field(default_factory=time.time)

    def after(self, standing: Record) -> Record:
        """What stands once this is applied. To repeat a verdict leaves it to who first gave it."""
        judged = standing["judged"]
        if self.seen is not ... and self.seen != (judged and judged["at"]):
            if not judged:
                raise Conflict("The verdict has been withdrawn since you saw it.")
            said = "confirmed" if standing["verdict"] == "copy" else "marked as not a copy"
            raise Conflict(f"This has meanwhile been {said} by {judged['by'] or 'someone else'}.")
        if self.verdict == standing["verdict"]:
            return standing
        return standing_of(self.verdict, self.by, self.at) if self.verdict else UNJUDGED


def standing_of(verdict: Verdict, by: str | None, at: float) -> Record:
    return {"verdict": verdict, "judged": {"by": by, "at": at}}


def pair_of(first: str, second: str) -> Digests:
    return min(first, second), max(first, second)


class Verdicts:
    """A "not a copy" is in the catalogue, for every search to see, and hides any confirmation.

    Who set it is noted in the server's state. A mark from the command line has no such note.
    """

    def __init__(self, store: Store, state: State, leases: Leases) -> None:
        self._store, self._state, self._leases = store, state, leases
        self.watchers: list[Callable[[Digests], None]] = []
        """Each is told of a pair whose verdict has changed, and may take its records' leases."""

    def on(self, first: str, second: str) -> Record:
        """The `verdict`, and in `judged` who gave it and when."""
        pair = pair_of(first, second)
        for mark in self._store.not_copies(first):
            if mark.digests == pair:
                return standing_of("not-copy", self.note_on(mark).get("by"), mark.added)
        try:
            found = self._state.get("confirmations", "-".join(pair))
        except DamagedRecord:  # That it is there is all that it has to say.
            found = {}
        if found is None:
            return UNJUDGED
        return standing_of("copy", found.get("by"), found.get("added", 0))

    def marks(self, digest: str | None = None) -> list[NotCopy]:
        return self._store.not_copies(digest)

    def note_on(self, mark: NotCopy) -> Record:
        try:
            note = self._state.get("marks", "-".join(mark.digests)) or {}
        except DamagedRecord:
            return {}
        return note if note.get("added") == mark.added else {}

    def give(self, first: str, second: str | None, key: str | None, ruling: Ruling) -> Record:
        """`key` is of the original that is concerned. Call `flush` after the last of a request."""
        require_markable(first, second, ruling)
        assert second
        pair = pair_of(first, second)
        with self._leases.erasing(f"verdict-{'-'.join(pair)}"):
            before = self.on(*pair)
            if (after := ruling.after(before)) == before:
                return after
            self._write(pair, ruling, was_marked=before["verdict"] == "not-copy")
            self.record(first, key, second, ruling.verdict)
        for watcher in self.watchers:
            with tidying():
                watcher(pair)
        return after

    def adopt(self, first: str, second: str, at: float) -> None:
        """Take over a confirmation that the first release kept in a queue's record."""
        if not self.on(first, second)["verdict"]:
            self._state.put("confirmations", "-".join(pair_of(first, second)), {"added": at})

    def flush(self) -> None:
        self._store.flush()

    def record(
        self, digest: str, key: str | None, original_digest: str | None, verdict: Verdict | None
    ) -> None:
        """Put a verdict that has been given in the record, from where webhooks tell of it."""
        collection, name = split_key(key) if key else (None, None)
        facts = {"digest": digest, "original": name, "original_digest": original_digest}
        with tidying():
            self._store.record("verdict", collection, verdict=verdict, **facts)

    def _write(self, pair: Digests, ruling: Ruling, *, was_marked: bool) -> None:
        key, note = "-".join(pair), {"added": ruling.at, "by": ruling.by}
        if ruling.verdict == "not-copy":
            self._store.add_not_copy(NotCopy(pair, ruling.at))
            with tidying():
                self._state.put("marks", key, note | {"name": ruling.name})
                self._state.delete("confirmations", key)
        else:
            self._state.change("confirmations", key, lambda _: note if ruling.verdict else None)
            if was_marked:
                self._store.remove_not_copy(pair)
                with tidying():
                    self._state.delete("marks", key)


def require_markable(first: str, second: str | None, ruling: Ruling) -> None:
    if ruling.verdict == "not-copy" and second in (None, first):
        raise UsageError(
            "These two have equal bytes, so one is a copy of the other."
            if second
            else "That original came from a hash list, so there is no content to tie a mark to."
        )
