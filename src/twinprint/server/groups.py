"""Groups of duplicates among the originals, and the verdicts on them. No file is ever moved."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from twinprint.catalogue import Catalogue, compare_result
from twinprint.media import Progress
from twinprint.server.listing import Reference
from twinprint.server.originals import Originals, describe
from twinprint.server.queues import Queue
from twinprint.server.refusals import NotFound
from twinprint.server.state import Leases, Record, State
from twinprint.server.verdicts import UNJUDGED, Verdicts
from twinprint.store import Original

if TYPE_CHECKING:
    from twinprint.dupes import Duplicates, File


class Groups(Queue):
    COLLECTION, PAIRS, ID_LENGTH = "groups", "copies", 32

    def __init__(
        self,
        catalogue: Catalogue,
        originals: Originals,
        verdicts: Verdicts,
        state: State,
        leases: Leases,
    ) -> None:
        super().__init__(originals, verdicts, state, leases)
        self._catalogue = catalogue

    def scan(self, progress: Progress) -> Record:
        """Group the originals that have a file, as `dupes` does. Earlier verdicts are kept."""
        from twinprint.dupes import find_duplicates

        # Uploads of equal bytes share one file, which is read once.
        owners: dict[str, list[Original]] = {}
        total = 0
        for original in self._catalogue.originals():
            files = list(self._originals.files(original))
            total += max(1, len(files))
            for name, path in files:
                known = owners.setdefault(str(path), [])
                if any(each.name == name for each in known):  # It is in several collections.
                    total -= 1
                else:
                    known.append(replace(original, name=name))
        found = find_duplicates(
            list(owners),
            catalogue=self._catalogue,
            progress=lambda _, *figures: progress(*figures),
        )
        fresh = {group["id"]: group for group in _describe(found, owners)}
        groups = len(fresh)
        self._keep_judged(fresh)
        for id_, group in fresh.items():
            with self._alone(id_):
                self._save(group)
        for old in list(self._state.each("groups")):
            if old["id"] not in fresh:
                with self._alone(old["id"]):
                    self._state.delete("groups", old["id"])
        read = sum(len(owners[file.name]) for file in found.files)
        return {"groups": groups, "files": read, "unread": total - read}

    def confirmed(self) -> Iterator[tuple[Record, Record]]:
        """Each such copy, after its best one."""
        ids = (
            line.id for line in self._all_lines() if any(p.outcome == "copy" for p in line.pairs)
        )
        for group in map(self._renamed, filter(None, map(self._reread, ids))):
            for copy in group["copies"]:
                if copy["verdict"] == "copy" and not copy["removed"]:
                    yield group["best"], copy

    def members(self, id_: str, copy_id: str) -> tuple[Record, Record]:
        """The best copy and that one."""
        group = self._stored(id_)
        return self._named(group["best"]), self._named(group["copies"][self._place(group, copy_id)])

    def sweep(self) -> None:
        self.bring_up_to_date()

    def evidence(self, id_: str, copy_id: str, progress: Progress) -> Record:
        """How a copy lies on the best one, as a match of `compare`."""
        best, copy = self.members(id_, copy_id)
        result = compare_result(
            self._file(best), self._file(copy), threshold=0, pool=self._catalogue.pool,
            progress=lambda _, *figures: progress(*figures),
        )  # fmt: skip
        if result.error:
            raise result.error
        if not result.matches:
            raise NotFound("The two could not be laid on one another.")
        facts = {field: best[field] for field in ("label", "collection")}
        return result.to_json()["matches"][0] | {"original": best["name"]} | facts

    def _file(self, member: Record) -> Path:
        original = self._originals.now(member["id"], member["digest"])
        if not (original and (path := self._originals.file(original))):
            raise NotFound(f"{member['name']} has changed or gone since the scan.")
        return path

    def _stored(self, id_: str) -> Record:
        if group := self._state.get("groups", id_):
            return group
        raise NotFound("There is no such group; a later scan may have replaced it.")

    def _keep_judged(self, fresh: dict[str, Record]) -> None:
        """Add the judged pairs that a scan no longer finds, so that they can be seen and undone."""
        found = {frozenset(self._digests(g, c)) for g in fresh.values() for c in g["copies"]}
        for old in list(self._state.each("groups")):
            id_ = _id_of(old["best"])
            for copy in self._judged(self._adopt(old))["copies"]:
                if not copy["verdict"] or frozenset(self._digests(old, copy)) in found:
                    continue
                if copy["verdict"] == "not-copy" or not copy["removed"]:
                    group = fresh.setdefault(id_, old | {"id": id_, "copies": [], "saving": 0})
                    group["copies"].append(copy | UNJUDGED)

    def _digests(self, record: Record, pair: Record) -> tuple[str, str | None]:
        return record["best"]["digest"], pair["digest"]

    def _references(self, record: Record, pair: Record) -> tuple[Reference, ...]:
        return tuple((each["id"], each["digest"]) for each in (pair, record["best"]))

    def _heading(self, record: Record) -> tuple[float, str, str]:
        return -record.get("saving", 0), "", record["best"].get("kind", "")

    def _renamed(self, record: Record) -> Record:
        copies = [*map(self._named, record["copies"])]
        return record | {"best": self._named(record["best"]), "copies": copies}

    def _named(self, member: Record) -> Record:
        original = self._originals.now(member["id"], member["digest"])
        return member | describe(original) if original else member


def _describe(found: "Duplicates", owners: dict[str, list[Original]]) -> Iterator[Record]:
    def members(file: "File", reason: str, keep: str | None) -> list[Record]:
        facts = {"bytes": file.bytes, "keep": keep}
        return [
            describe(original) | facts | {"reason": "identical bytes" if number else reason}
            for number, original in enumerate(owners[file.name])
        ]

    def group(best: Record, *copies: Record, saving: int) -> Record:
        judged = [copy | {"verdict": None} for copy in copies]
        return {"id": _id_of(best), "best": best, "copies": judged, "saving": saving}

    for each in found.groups:
        every = (members(member.file, member.reason, member.keep) for member in each.members)
        yield group(*chain(*every), saving=each.saving)
    grouped = {member.file.name for each in found.groups for member in each.members}
    for file in found.files:
        if file.name not in grouped and len(owners[file.name]) > 1:
            yield group(*members(file, "first by name", None), saving=0)


def _id_of(best: Record) -> str:
    return best["digest"][: Groups.ID_LENGTH]
