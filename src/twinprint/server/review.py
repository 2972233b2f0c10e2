"""Uploads that matched, kept at their sender's request until a person has judged them."""

import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import IO

from twinprint.server.marks import Status, Verdict, apply_verdict, status_of
from twinprint.server.refusals import Conflict, NotFound
from twinprint.server.state import Leases, Record, State
from twinprint.store import Store

_SECOND_THOUGHTS = 7 * 24 * 3600
"""Seconds for which a decided upload's file is kept. Its verdicts stay."""


class Review:
    """An upload's id is its digest, so that one sent many times is judged once."""

    def __init__(self, store: Store, state: State, leases: Leases) -> None:
        self._store, self._state, self._leases = store, state, leases

    def flag(self, answer: Record, file: IO[bytes]) -> str:
        id_ = answer["digest"]
        with self._alone(id_):
            old = self._state.get("flags", id_) or {"flagged": time.time(), "matches": []}
            matches = {match["original_id"]: match for match in old["matches"]}
            for match in answer["matches"]:
                earlier = matches.get(match["original_id"], {})
                confirmed = earlier.get("verdict") == "copy"
                if not (confirmed and earlier["original_digest"] == match["original_digest"]):
                    matches[match["original_id"]] = match | {"verdict": None}
            flag = answer | {"id": id_, "review": id_, "flagged": old["flagged"]}
            saved = self._save(flag | {"matches": list(matches.values())})
            if saved["status"] == "waiting" and not self.file(id_):
                self._state.keep_file(_key(id_), file)
        return id_

    def require(self, id_: str) -> Record:
        if flag := self._state.get("flags", id_):
            return flag
        raise NotFound("There is no such flagged upload.")

    def page(self, status: Status, after: int, limit: int) -> list[tuple[int, Record]]:
        return self._state.page("flags", status=status, after=after, limit=limit)

    def count(self, status: Status) -> int:
        return self._state.count("flags", status)

    def file(self, id_: str) -> Path | None:
        return self._state.file(_key(id_))

    def judge(self, id_: str, original_id: str, verdict: Verdict | None) -> Record:
        with self._alone(id_):
            flag = self.require(id_)
            match = next((m for m in flag["matches"] if m["original_id"] == original_id), None)
            if not match:
                raise NotFound("The upload did not match that original.")
            apply_verdict(self._store, match, (id_, match["original_digest"]), verdict)
            return self._save(flag)

    def discard(self, id_: str) -> None:
        with self._alone(id_):
            self.require(id_)
            self._state.drop_file(_key(id_))
            self._state.delete("flags", id_)

    def sweep(self) -> None:
        for flag in self._state.each("flags", "decided"):
            if _is_settled(flag) and self.file(flag["id"]):
                with suppress(Conflict, NotFound), self._alone(flag["id"]):
                    if _is_settled(self.require(flag["id"])):
                        self._state.drop_file(_key(flag["id"]))

    def _alone(self, id_: str) -> AbstractContextManager[None]:
        return self._leases.holding(_key(id_))

    def _save(self, flag: Record) -> Record:
        flag["status"] = status_of(flag["matches"])
        flag["decided"] = time.time() if flag["status"] == "decided" else None
        self._state.put("flags", flag["id"], flag)
        return flag


def _is_settled(flag: Record) -> bool:
    return bool(flag["decided"]) and time.time() - flag["decided"] > _SECOND_THOUGHTS


def _key(id_: str) -> str:
    return f"flag-{id_}"
