"""Groups of duplicates among the originals, and the verdicts on them. No file is ever moved."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from twinprint.catalogue import Catalogue, compare_result
from twinprint.media import Progress
from twinprint.server.marks import Status, Verdict, apply_verdict, status_of
from twinprint.server.originals import Originals, describe
from twinprint.server.refusals import NotFound
from twinprint.server.state import Leases, Record, State
from twinprint.store import Original

if TYPE_CHECKING:
    from twinprint.dupes import Group


class Groups:
    def __init__(
        self, catalogue: Catalogue, originals: Originals, state: State, leases: Leases
    ) -> None:
        self._catalogue, self._originals = catalogue, originals
        self._state, self._leases = state, leases

    def scan(self, progress: Progress) -> Record:
        """Group the originals that have a file, as `dupes` does. Earlier verdicts are kept."""
        from twinprint.dupes import find_duplicates

        files = [(self._originals.file(each), each) for each in self._catalogue.originals()]
        owners = {str(path): original for path, original in files if path}
        found = find_duplicates(
            list(owners),
            catalogue=self._catalogue,
            progress=lambda _, done, total: progress(done, total),
        )
        fresh = {group["id"]: group for group in (_describe(g, owners) for g in found.groups)}
        stale = [group["id"] for group in self._state.each("groups") if group["id"] not in fresh]
        for id_ in (*fresh, *stale):
            with self._alone(id_):
                self._save(id_, _merged(fresh.get(id_), self._state.get("groups", id_)))
        read = len(found.files)
        return {"groups": len(fresh), "files": read, "unread": len(files) - read}

    def page(self, status: Status, after: int, limit: int) -> list[tuple[int, Record]]:
        return self._state.page("groups", status=status, after=after, limit=limit)

    def count(self, status: Status) -> int:
        return self._state.count("groups", status)

    def judge(self, id_: str, copy_id: str, verdict: Verdict | None) -> Record:
        with self._alone(id_):
            group, copy = self._require(id_, copy_id)
            digests = group["best"]["digest"], copy["digest"]
            apply_verdict(self._catalogue.store, copy, digests, verdict)
            self._save(id_, group)
        return group

    def evidence(self, id_: str, copy_id: str, progress: Progress) -> Record:
        """How a copy lies on the best one, as a match of `compare`."""
        group, copy = self._require(id_, copy_id)
        best, other = map(self._file, (group["best"], copy))
        result = compare_result(
            best, other, threshold=0, pool=self._catalogue.pool,
            progress=lambda _, *figures: progress(*figures),
        )  # fmt: skip
        if result.error:
            raise result.error
        if not result.matches:
            raise NotFound("The two could not be laid on one another.")
        return result.to_json()["matches"][0] | {"original": group["best"]["name"]}

    def _file(self, member: Record) -> Path:
        original = self._originals.require(member["id"])
        if original.digest != member["digest"] or not (path := self._originals.file(original)):
            raise NotFound(f"{original.name} has changed or gone since the scan.")
        return path

    def _require(self, id_: str, copy_id: str) -> tuple[Record, Record]:
        group = self._state.get("groups", id_)
        copies = [copy for copy in group["copies"] if copy["id"] == copy_id] if group else []
        if not group or not copies:
            raise NotFound("There is no such group or copy; a later scan may have replaced it.")
        return group, copies[0]

    def _alone(self, id_: str) -> AbstractContextManager[None]:
        return self._leases.holding(f"group-{id_}")

    def _save(self, id_: str, group: Record | None) -> None:
        if group and group["copies"]:
            group["status"] = status_of(group["copies"])
            self._state.put("groups", id_, group)
        else:
            self._state.delete("groups", id_)


def _describe(group: "Group", owners: dict[str, Original]) -> Record:
    best, *copies = (
        describe(owners[member.file.name])
        | {"bytes": member.file.bytes, "reason": member.reason, "keep": member.keep}
        for member in group.members
    )
    return {
        "id": hashlib.sha256(f"{best['id']} {best['digest']}".encode()).hexdigest()[:32],
        "best": best,
        "copies": [copy | {"verdict": None} for copy in copies],
        "saving": group.saving,
    }


def _merged(new: Record | None, old: Record | None) -> Record | None:
    """A copy that was ruled out is no longer found, and stays listed so that it can be restored."""
    if not old:
        return new

    def copies() -> Iterator[Record]:
        judged = {(copy["id"], copy["digest"]): copy for copy in old["copies"] if copy["verdict"]}
        found = {copy["id"]: copy for copy in new["copies"]} if new else {}
        for copy in found.values():
            earlier = judged.get((copy["id"], copy["digest"]), copy)
            yield copy | {"verdict": "copy"} if earlier["verdict"] == "copy" else copy
        yield from (
            c for c in judged.values() if c["verdict"] == "not-copy" and c["id"] not in found
        )

    return (new or old | {"saving": 0}) | {"copies": list(copies())}
