"""Nearest-neighbour search over the keys of every original."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Floats
from twinprint.methods.align.keys import CELLS, OUTLINES, Keys
from twinprint.methods.align.probes import (
    POINT_UNIT,
    RIVALS,
    Hits,
    Probe,
    outline_probe,
    point_probe,
)
from twinprint.search.segment import Segment

# Bounds on the last rival's squared distance. The lower keeps a picture findable among many
# versions of itself, and the upper stands in where the catalogue is too small to have rivals.
_BACKGROUND = 0.12, 0.62


class Counts(NamedTuple):
    points: int
    outlines: int


class Part(Protocol):
    """Keys that are held elsewhere, such as a shard on another machine. An index is one too."""

    @property
    def counts(self) -> Counts: ...

    def scan(self, probe: Probe) -> Hits: ...


class AlignIndex:
    """Searches the keys that it is given, attached segments and other `parts`, all as one."""

    def __init__(self, parts: Iterable[Part] = ()) -> None:
        self._parts = list(parts)
        self._attached: list[Segment] = []
        self._added: list[Segment] = []
        self._held = Counts(0, 0)

    def add(self, ids: NDArray[np.int64], keys: Keys) -> None:
        self._added.append(self._counted(Segment.of(ids, keys, CELLS)))
        while len(self._added) > 1 and 8 * len(self._added[-1]) >= len(self._added[-2]):
            self._added[-2:] = [Segment.merged(self._added[-2:])]

    def attach(self, segment: Segment) -> None:
        self._attached.append(self._counted(segment))

    @property
    def counts(self) -> Counts:
        return Counts(*map(sum, zip(self._held, *(p.counts for p in self._parts), strict=True)))

    def scan(self, probe: Probe) -> Hits:
        hits = probe.scan(self._attached + self._added)
        return probe.merge([hits, *(p.scan(probe) for p in self._parts)]) if self._parts else hits

    def near_outlines(self, spectra: Floats, bits: int) -> Hits:
        """The outlines within `bits` of the signs of one of `spectra`, nearest first."""
        hits = self.scan(outline_probe(spectra, bits, self.counts.outlines))
        return hits[np.argsort(hits.distance, kind="stable")]

    def near_points(self, descriptors: Floats, ratio: float) -> Hits:
        """The keypoints that stand out from their rivals as near to each descriptor.

        A hit's distance is its squared distance over that of the last rival, and under `ratio`.
        So a watermark that many originals share gives no hits.
        """
        hits = self.scan(point_probe(descriptors, _BACKGROUND[1], self.counts.points))
        squared = hits.distance.astype(np.float32) * np.float32(POINT_UNIT)
        counts = np.bincount(hits.row, minlength=len(descriptors))
        background = np.full(len(descriptors), _BACKGROUND[1], np.float32)
        background[counts == RIVALS] = squared[counts.cumsum()[counts == RIVALS] - 1]
        relative = squared / background.clip(*_BACKGROUND)[hits.row]
        return replace(hits, distance=relative)[np.flatnonzero(relative < ratio)]

    def _counted(self, segment: Segment) -> Segment:
        outlines = segment.count_from(OUTLINES)
        self._held = Counts(
            self._held.points + len(segment) - outlines, self._held.outlines + outlines
        )
        return segment
