"""The keys of every original's landmarks, by cell."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from twinprint.index.postings import Postings
from twinprint.methods.sound.landmarks import CELLS, Keys, Places


class Hits(NamedTuple):
    """Keys, each with the range of cells that it was found in."""

    range: Places
    id: NDArray[np.int64]
    frame: NDArray[np.int64]
    height: NDArray[np.uint8]
    span: NDArray[np.uint8]


def joined(parts: Iterable[Hits]) -> Hits:
    types = np.intp, np.int64, np.int64, np.uint8, np.uint8
    return Hits(*map(np.concatenate, zip((np.zeros(0, t) for t in types), *parts, strict=True)))


class Searchable(Protocol):
    """An index, or a stand-in for one that lies in shards."""

    def count(self, first: Places, last: Places) -> Places:
        """How many keys lie in each range of cells. Removed ones may still be counted."""

    def read(self, first: Places, last: Places) -> Hits: ...


class SoundIndex:
    def __init__(self) -> None:
        self._attached: list[Postings] = []
        self._added: list[Postings] = []

    def add(self, ids: NDArray[np.int64], keys: Keys) -> None:
        if len(keys):
            self._added.append(Postings.of(ids, keys, CELLS))
        while len(self._added) > 1 and 8 * len(self._added[-1]) >= len(self._added[-2]):
            self._added[-2:] = [Postings.merged(self._added[-2:])]

    def attach(self, segment: Postings) -> None:
        self._attached.append(segment)

    def count(self, first: Places, last: Places) -> Places:
        counts = np.zeros(len(first), np.intp)
        for part in self._attached + self._added:
            counts += part.starts.take(last) - part.starts.take(first)
        return counts

    def read(self, first: Places, last: Places) -> Hits:
        found = []
        for part in self._attached + self._added:
            for visit in part.visit(first, last):
                owners = visit.read(part.owners)
                columns = (visit.read(part.columns[name]) for name in Hits._fields[2:])
                hits = Hits(visit.ranges.repeat(visit.lengths), part.ids.take(owners), *columns)
                if part.live is not None:
                    hits = Hits(*(column[part.live[owners]] for column in hits))
                found.append(hits)
        return joined(found)
