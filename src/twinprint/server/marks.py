"""Verdicts outside the queues: on a file that was only checked, and every "not a copy"."""

from contextlib import suppress

from twinprint.server.listing import Reference
from twinprint.server.originals import Originals, id_of
from twinprint.server.refusals import Conflict
from twinprint.server.review import Review
from twinprint.server.state import DamagedRecord, Record, State
from twinprint.server.verdicts import Ruling, Verdicts
from twinprint.store import NotCopy, Store


class Marks:
    def __init__(
        self, store: Store, state: State, originals: Originals, verdicts: Verdicts, review: Review
    ) -> None:
        self._store, self._state, self._originals = store, state, originals
        self._verdicts, self._review = verdicts, review

    def page(self, after: str, limit: int) -> tuple[list[tuple[str, Record]], int]:
        """The newest first, each with the `after` that follows it; and how many there are."""
        rank, _, id_ = after.partition("_")
        marks = {(-round(m.added * 1e6), "".join(m.digests)): m for m in self._verdicts.marks()}
        keys = sorted(key for key in marks if not id_ or key > (int(rank), id_))[:limit]
        return [("{}_{}".format(*key), self._described(marks[key])) for key in keys], len(marks)

    def of_content(self, digest: str, found: list[Reference]) -> Record:
        """How a query stands with the originals that it was found to match, and with any others."""
        marks = [*map(self._described, self._verdicts.marks(digest))]
        queued = digest if self._flag(digest) else None
        return {"matches": self._review.standings(digest, found), "marks": marks, "review": queued}

    def give(self, digest: str, other: str, original_id: str | None, ruling: Ruling) -> Record:
        if original_id:
            original = self._originals.now(original_id, other)
        else:
            original = next(iter(self._store.with_digest(other, limit=1)), None)
        if not original and ruling.verdict and original_id:
            raise Conflict("The original has been removed, so there is nothing to judge.")
        standing = self._verdicts.give(digest, other, original.key if original else None, ruling)
        self._verdicts.flush()
        return standing

    def _described(self, mark: NotCopy) -> Record:
        note = self._verdicts.note_on(mark)
        files = sorted(map(self._file, mark.digests), key=lambda file: bool(file["original_id"]))
        files[0]["name"] = files[0]["name"] or note.get("name")
        return {"files": files, "judged": {"by": note.get("by"), "at": mark.added}}

    def _file(self, digest: str) -> Record:
        """By the name that it has now, so that what is removed is not named."""
        file: Record = {"digest": digest, "name": None, "original_id": None, "review": None}
        if flag := self._flag(digest):
            file |= {"name": flag["query"], "review": digest}
        for original in self._store.with_digest(digest, limit=1):
            file |= {"name": original.name, "original_id": id_of(original.key)}
        return file

    def _flag(self, digest: str) -> Record | None:
        with suppress(DamagedRecord):
            return self._state.get("flags", digest)
        return None
