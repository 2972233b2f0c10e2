"""Uploads that matched, kept at their sender's request until a person has judged them."""

import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from twinprint.catalogue.results import named_collection
from twinprint.records import DEFAULT_COLLECTION, member_name
from twinprint.server.listing import Reference
from twinprint.server.originals import id_of
from twinprint.server.queues import Queue
from twinprint.server.refusals import Conflict, NotFound
from twinprint.server.state import DamagedRecord, Record
from twinprint.server.state.layout import FLAG
from twinprint.server.tidying import tidying
from twinprint.server.verdicts import UNJUDGED
from twinprint.store import key_of

_SECOND_THOUGHTS = 7 * 24 * 3600
"""Seconds for which a decided upload's file is kept. Its verdicts stay."""


class Review(Queue):
    """An upload's id is its digest, so that one sent many times is judged once."""

    COLLECTION, PAIRS, ID_LENGTH = "flags", "matches", 64

    def flag(self, answer: Record, file: IO[bytes]) -> str:
        id_ = answer["digest"]
        with self._alone(id_):
            old: Record = {"flagged": time.time(), "decided": None, "matches": []}
            with suppress(DamagedRecord):
                old = self._state.get("flags", id_) or old
            # An earlier match whose id now stands for other content, and has no other, gives way.
            matches = {match["original_id"]: match for match in map(self._named, old["matches"])}
            for match in answer["matches"]:
                earlier = matches.get(match["original_id"])
                same = earlier and earlier["original_digest"] == match["original_digest"]
                own = earlier if earlier and same else UNJUDGED
                matches[match["original_id"]] = match | {key: own.get(key) for key in UNJUDGED}
            flag = answer | {"id": id_, "review": id_, "matches": list(matches.values())}
            flag |= {"flagged": old["flagged"], "decided": old["decided"]}
            flag["similar"] = [each | self._content_of(each) for each in answer["similar"]]
            needed = self._judged(flag)["status"] == "waiting" or not old["matches"]
            needed &= not self._state.has_file(FLAG + id_)
            with self._state.keeping(FLAG + id_, file if needed else None):
                self._save(flag)
        return id_

    def standings(self, digest: str, found: list[Reference]) -> list[Record]:
        """What a flag of this content would say of these matches today."""
        flag = self._reread(digest) or {"matches": []}
        listed = {m["original_id"]: m for m in flag["matches"] if not m["original_digest"]}
        matches = [
            {"original_id": id_, "original_digest": of}
            | {key: listed.get(id_, UNJUDGED)[key] for key in UNJUDGED}
            for id_, of in found
        ]
        return [*map(self._named, self._judged({"id": digest, "matches": matches})["matches"])]

    def file(self, id_: str) -> Path | None:
        return self._state.file(FLAG + id_)

    def discard(self, id_: str) -> None:
        with self._leases.erasing(self._lease(id_)):
            with suppress(DamagedRecord):
                self._adopt(self._stored(id_))
            self._state.delete("flags", id_)
            with tidying():
                self._state.drop_file(FLAG + id_)
        with self._lock:
            self._relist([id_])

    def sweep(self) -> None:
        self.bring_up_to_date()
        for key in self._state.file_keys(FLAG):
            if not self._is_needed(id_ := key.removeprefix(FLAG)):
                with suppress(Conflict), self._leases.erasing(self._lease(id_)):
                    if not self._is_needed(id_):
                        self._state.drop_file(key)

    def _is_needed(self, id_: str) -> bool:
        try:
            flag = self._state.get("flags", id_)
        except DamagedRecord:
            return True
        decided = flag and self._judged(flag)["decided"]
        return flag is not None and not (decided and time.time() - decided > _SECOND_THOUGHTS)

    def _stored(self, id_: str) -> Record:
        if flag := self._state.get("flags", id_):
            return flag
        raise NotFound("There is no such flagged upload.")

    def _digests(self, record: Record, pair: Record) -> tuple[str, str | None]:
        return record["id"], pair["original_digest"]

    def _references(self, record: Record, pair: Record) -> tuple[Reference, ...]:
        return ((pair["original_id"], pair["original_digest"]),)

    def _heading(self, record: Record) -> tuple[float, str, str]:
        name = member_name(record.get("query", ""), record.get("member"))
        return record["flagged"], name, record["kind"]

    def _renamed(self, record: Record) -> Record:
        similar = [
            {"original": original.name, "why": each["why"]} | named_collection(original.collection)
            for each in record.get("similar", ())
            if (original := self._originals.now(_id_of(each), each.get("digest")))
        ]
        return record | {"matches": [*map(self._named, record["matches"])], "similar": similar}

    def _named(self, match: Record) -> Record:
        if now := self._originals.now(match["original_id"], match["original_digest"]):
            return match | {
                "original": now.name,
                "original_id": id_of(now.key),
                "label": now.label,
                "collection": now.collection,
            }
        return match

    def _content_of(self, similar: Record) -> Record:
        original = self._originals.now(_id_of(similar), None)
        return {"digest": original and original.digest}


def _id_of(similar: Record) -> str:
    return id_of(key_of(similar.get("collection", DEFAULT_COLLECTION), similar["original"]))
