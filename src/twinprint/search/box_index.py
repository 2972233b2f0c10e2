"""Boxes in an R-tree (Nikolaidis and Pitas, section 2.3)."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from heapq import merge
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rtree.index import Index, Property

Box = tuple[int, int]
"""A fingerprint's id, and the place of the box among that fingerprint's keys."""

_NODE_CAPACITY = 16
_FIRST_BATCH = 40


def box_keys(low: NDArray[Any], high: NDArray[Any]) -> NDArray[Any]:
    """Keys for `BoxIndex.add`, from two corners of shape (boxes, dimensions)."""
    corner = low.dtype.newbyteorder("<"), low.shape[1:]
    keys = np.empty(len(low), [("place", "<u4"), ("low", *corner), ("high", *corner)])
    keys["place"], keys["low"], keys["high"] = np.arange(len(low)), low, high
    return keys


class _Shard:
    """Boxes under one tree, which is packed when first searched."""

    def __init__(self, ids: NDArray[np.int64], keys: NDArray[Any], unit: NDArray[Any]) -> None:
        self.ids, self.keys, self._unit = ids, keys, unit

    @cached_property
    def _tree(self) -> Index:
        low, high = self._corners(slice(None))
        layout = Property(
            dimension=low.shape[1],
            leaf_capacity=_NODE_CAPACITY,
            index_capacity=_NODE_CAPACITY,
            near_minimum_overlap_factor=_NODE_CAPACITY // 2,
            fill_factor=0.9,
        )
        return Index((np.arange(len(low), dtype=np.int64), low, high), properties=layout)

    def _corners(self, rows: slice | list[int]) -> tuple[NDArray[Any], NDArray[Any]]:
        keys = self.keys[rows]
        return keys["low"] / self._unit, keys["high"] / self._unit

    def _boxes(self, rows: list[int]) -> Iterable[Box]:
        return zip(self.ids[rows].tolist(), self.keys["place"][rows].tolist(), strict=True)

    def meeting(self, low: NDArray[np.float64], high: NDArray[np.float64]) -> Iterable[Box]:
        return self._boxes(list(self._tree.intersection([*low.tolist(), *high.tolist()])))

    def nearest(self, point: NDArray[np.float64]) -> Iterator[tuple[float, Box]]:
        seen: set[int] = set()
        while len(seen) < len(self.ids):
            found = self._tree.nearest(point.tolist() * 2, max(_FIRST_BATCH, 4 * len(seen)))
            rows = [row for row in found if row not in seen]
            seen.update(rows)
            low, high = self._corners(rows)
            gaps = np.square(point - np.clip(point, low, high)).sum(axis=1)
            yield from sorted(zip(gaps.tolist(), self._boxes(rows), strict=True))


class BoxIndex:
    """In many dimensions, packing a tree at once is far quicker than inserting box by box. So
    the boxes lie in a few packed trees, each over twice the size of the next."""

    def __init__(self, unit: ArrayLike = 1) -> None:
        """`unit` is the length that counts as 1, along each dimension or along all."""
        self._unit = np.asarray(unit, np.float64)
        self._shards: list[_Shard] = []

    def add(self, ids: NDArray[np.int64], keys: NDArray[Any]) -> None:
        if not len(ids):
            return
        while self._shards and len(self._shards[-1].ids) <= 2 * len(ids):
            last = self._shards.pop()
            ids, keys = np.concatenate([last.ids, ids]), np.concatenate([last.keys, keys])
        self._shards.append(_Shard(ids, keys, self._unit))

    def enclosing(self, point: NDArray[Any], margin: float = 0) -> list[Box]:
        """The boxes that hold `point`, if each grows by `margin` units on every side."""
        low, high = point / self._unit - margin, point / self._unit + margin
        return sorted({box for shard in self._shards for box in shard.meeting(low, high)})

    def nearest(self, point: NDArray[Any]) -> Iterator[Box]:
        """Every box by its Euclidean distance from `point`. The search goes only as far as read."""
        return (box for _, box in self.ranked(point))

    def ranked(self, point: NDArray[Any]) -> Iterator[tuple[float, Box]]:
        """As `nearest`, each with its squared distance."""
        seen = set()  # An original that was removed and added again has its keys here twice.
        for gap, box in merge(*(shard.nearest(point / self._unit) for shard in self._shards)):
            if box not in seen:
                seen.add(box)
                yield gap, box
