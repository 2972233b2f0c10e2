"""One lookup in the index: which cells to scan, and how near each key in them is.

A probe depends only on the query and on the number of keys in the catalogue, and its hits only on
the set of keys. So it does not matter how the keys are divided among files or machines.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Floats
from twinprint.methods.align.codebook import CENTRES, HALF_STEP, SPLITS, codebook, fine_levels
from twinprint.methods.align.keys import KEY, OUTLINE_SPLITS, OUTLINES, Keys
from twinprint.search.segment import Places, Segment

RIVALS = 8
POINT_UNIT = HALF_STEP**2
"""The squared distance between descriptors that one unit of a `PointProbe` stands for."""
_DISTANCE_BITS = 12

_FEW_KEYS = 170  # for each query keypoint; a small index can afford to visit more centres
_CENTRES_VISITED = 2, 8
_MOST_UNSPLIT = 200  # keys around one centre, on average, that are scanned whole
_GROWTH = 0.3  # past that, the keys scanned grow as this power of the catalogue
_SPLIT_CENTRES, _DOUBTS, _RANGES = 4, 4, 8
_OUTLINES_SCANNED = 8192  # for each turn of the query


@dataclass(frozen=True)
class Hits:
    """Keys that lie near the rows of a query. Row `i` of each array belongs to hit `i`."""

    row: NDArray[np.intp]
    distance: NDArray[Any]
    ids: NDArray[np.int64]
    keys: Keys
    """Without their cells."""

    def __getitem__(self, chosen: NDArray[np.intp]) -> "Hits":
        return Hits(*(field.take(chosen) for field in vars(self).values()))


@dataclass(frozen=True)
class Probe(ABC):
    codes: NDArray[np.uint8]
    """Shape (parts, rows, 16): the query."""
    first: Places
    """Shape (rows, n): where the ranges of cells that each row visits begin, likeliest first."""
    span: int
    """The cells in each range."""
    limit: int
    """Keys that are further off are of no interest."""
    most: ClassVar[int | None] = None
    """How many hits to keep for each row."""

    @staticmethod
    @abstractmethod
    def distances(codes: NDArray[np.uint8], query: NDArray[np.uint8]) -> NDArray[Any]:
        """Whole numbers: from each of `codes` to the row of `query` with the same position."""

    def scan(self, segments: Sequence[Segment]) -> Hits:
        limits = np.full(len(self.first), self.limit, np.int32)
        found = [_NOTHING] * len(segments)
        # The likeliest range sets limits that few keys in the other ranges can meet.
        for first in np.hsplit(self.first, [1]) if self.most else [self.first]:
            for number, segment in enumerate(segments):
                batches = self._within(limits, first, segment)
                found[number] = np.concatenate([found[number], *batches], axis=1)
            if self.most:
                limits = _nth_nearest(np.hstack([_NOTHING, *found]), self.most, limits)
        return self.merge(
            [
                _hits(segment, near.compress(near[1] <= limits.take(near[0]), axis=1))
                for segment, near in zip(segments, found, strict=True)
            ]
        )

    def merge(self, parts: Sequence[Hits]) -> Hits:
        """The hits of a whole index from those of its parts, by row and then nearest first."""
        if len(parts) == 1:
            [hits] = parts
        else:
            fields = zip(*(vars(part).values() for part in (_NO_HITS, *parts)), strict=True)
            hits = Hits(*map(np.concatenate, fields))
        order = np.argsort((hits.row << _DISTANCE_BITS | hits.distance) << 32 | _lots(hits))
        if self.most:
            row = hits.row.take(order)
            order = np.concatenate(
                [order[: self.most], order[self.most :][row[self.most :] > row[: -self.most]]]
            )
        return hits[order]

    def _within(self, limits: NDArray[Any], first: Places, segment: Segment) -> Iterator[Places]:
        """In batches, a column for each key within its row's limit: row, distance and place."""
        rows = np.arange(len(first)).repeat(first.shape[1])
        query, limits = self.codes.take(rows, 1), limits.take(rows)
        for batch, lengths, places in segment.visit(first.ravel(), first.ravel() + self.span):
            codes = segment.columns["code"].take(places, 0)
            distances = self.distances(codes, query[:, batch].repeat(lengths, 1))
            near = (distances <= limits[batch].repeat(lengths)).nonzero()[0]
            if segment.live is not None:
                near = near[segment.live.take(segment.owners.take(places.take(near)))]
            row = rows[batch].repeat(lengths).take(near)
            yield np.array([row, distances.take(near), places.take(near)], np.intp)


_NOTHING = np.zeros((3, 0), np.intp)
_NO_HITS = Hits(_NOTHING[0], _NOTHING[0], np.zeros(0, np.int64), np.zeros(0, KEY))


def _nth_nearest(near: Places, count: int, limits: NDArray[np.int32]) -> NDArray[np.int32]:
    """Each row's limit, lowered to the distance of its `count`th key if it has so many."""
    ranks = (near[0] << _DISTANCE_BITS | near[1]).astype(np.int32)
    ranks = np.sort(np.append(ranks, np.full(count, 2**31 - 1, np.int32)))
    starts = np.arange(len(limits), dtype=np.int32) << _DISTANCE_BITS
    return np.minimum(limits, ranks[np.searchsorted(ranks, starts) + count - 1] - starts)


def _hits(segment: Segment, near: Places) -> Hits:
    row, distance, places = near
    keys = np.zeros(len(places), KEY)
    for name, column in segment.columns.items():
        keys[name] = column.take(places, 0)
    return Hits(row, distance, segment.ids.take(segment.owners.take(places)), keys)


def _lots(hits: Hits) -> NDArray[np.int64]:
    """32 bits that settle ties by what a key is, never by where it is kept."""
    keys, lots = hits.keys, hits.ids
    for field in keys["picture"], keys["xy"][:, 0], keys["xy"][:, 1], keys["scale"]:
        lots = (lots + field) * 0x2545F4914F6CDD1D
    return lots >> 32 & 0xFFFFFFFF


class PointProbe(Probe):
    most = RIVALS

    @staticmethod
    def distances(codes: NDArray[np.uint8], query: NDArray[np.uint8]) -> NDArray[Any]:
        even = cv2.absdiff((codes + codes) & 30, query[0])
        odd = cv2.absdiff((codes.view(np.uint64) >> 3).view(np.uint8) & 30, query[1])
        # Bytes saturate, which only brings keys that are far off a little nearer.
        squares = cv2.transpose(cv2.add(cv2.multiply(even, even), cv2.multiply(odd, odd)))
        return np.asarray(cv2.reduce(squares, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0])


class OutlineProbe(Probe):
    @staticmethod
    def distances(codes: NDArray[np.uint8], query: NDArray[np.uint8]) -> NDArray[Any]:
        bits = np.bitwise_count((codes ^ query[0]).view(np.uint64))
        return bits[:, 0] + bits[:, 1]


def point_probe(descriptors: Floats, reach: float, held: int) -> Probe:
    """For the keypoints within a squared distance of `reach`, in an index that has `held`."""
    around = max(1, held) / CENTRES
    if around <= _MOST_UNSPLIT:
        count = int(np.clip(_FEW_KEYS / around, *_CENTRES_VISITED))
        depth, prefixes = 0, codebook().nearest(descriptors, count)[0]
    else:
        wanted = _CENTRES_VISITED[0] * _MOST_UNSPLIT * (around / _MOST_UNSPLIT) ** _GROWTH
        depth = min(SPLITS, round(math.log2(_RANGES * around / wanted)))
        count = max(_CENTRES_VISITED[0], round(wanted * 2**depth / around))
        prefixes = _likeliest_cells(descriptors, depth, count)
    span = 1 << SPLITS - depth
    return PointProbe(fine_levels(descriptors), prefixes * span, span, round(reach / POINT_UNIT))


def _likeliest_cells(descriptors: Floats, depth: int, count: int) -> Places:
    """Shape (n, count): cells as they are after `depth` halvings, where each one's twin may be."""
    centres, likeness = codebook().nearest(descriptors, _SPLIT_CENTRES)
    prefixes, crossed = _doubted(codebook().sides(descriptors, centres, depth), _DOUBTS)
    prefixes = (prefixes | centres[..., None] << depth).reshape(len(descriptors), -1)
    cost = (crossed / 2 - likeness[..., None]).reshape(prefixes.shape)
    return np.take_along_axis(prefixes, np.argsort(cost)[:, :count], 1)


def outline_probe(spectra: Floats, bits: int, held: int) -> Probe:
    """For the outlines within `bits` of the signs of `spectra`, in an index that has `held`."""
    depth = OUTLINE_SPLITS if held > _OUTLINES_SCANNED else 0
    prefixes = np.zeros((len(spectra), 1), np.intp)
    if depth:
        doubts = depth - math.ceil(math.log2(held / _OUTLINES_SCANNED))
        prefixes, _ = _doubted(spectra[:, :depth], max(4, doubts))
    hashes = np.packbits(spectra > 0, axis=1)[None]
    return OutlineProbe(hashes, OUTLINES + prefixes, 1 << OUTLINE_SPLITS - depth, bits)


def _doubted(values: Floats, doubts: int) -> tuple[Places, Floats]:
    """The numbers that the signs of `values` spell if any of the `doubts` faintest are flipped.

    With each comes the sum of the magnitudes that were flipped.
    """
    weights = np.exp2(np.arange(values.shape[-1], dtype=np.float32)[::-1])
    faintest = np.argsort(np.abs(values))[..., :doubts]
    chosen = np.take_along_axis(values, faintest, -1)
    count = faintest.shape[-1]
    flips = (np.arange(1 << count) >> np.arange(count)[:, None] & 1).astype(np.float32)
    masks = weights[faintest].reshape(-1, count) @ flips
    shape = *values.shape[:-1], -1
    spelt = ((values > 0) @ weights)[..., None].astype(np.intp)
    flipped = np.abs(chosen).reshape(-1, count) @ flips
    return spelt ^ masks.astype(np.intp).reshape(shape), flipped.reshape(shape)
