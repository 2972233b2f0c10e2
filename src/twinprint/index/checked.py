"""Mapped arrays that check each block of rows as it is first read.

So damage cannot change an answer, and a search still touches only the pages that it needs.
"""

import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twinprint.errors import CatalogueError

_SHIFT = 8
"""A block has 256 rows, which is about what a search reads in one place of a large index."""


class DamagedSegment(CatalogueError):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name

    def __str__(self) -> str:
        return "The index is damaged again each time that it is rebuilt; its disk may be failing."


def block_count(rows: int) -> int:
    return -(-rows >> _SHIFT)


def checksums(array: NDArray[Any], blocks: Iterable[int]) -> NDArray[np.uint32]:
    """The CRC-32 of these blocks. That of zeros is not zero, so a wiped file does not pass."""
    data, size = array.reshape(-1).view(np.uint8).data, array[:1].nbytes << _SHIFT
    return np.array([zlib.crc32(data[n * size : n * size + size]) for n in blocks], np.uint32)


def spread(starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    """All the numbers in ranges that are given by their starts and lengths."""
    places = (starts + lengths - lengths.cumsum()).repeat(lengths)
    places += np.arange(len(places))
    return places


class Checked:
    """Reads as an array does, by rows counted from 0, or raises `DamagedSegment`."""

    def __init__(self, array: NDArray[Any], sums: NDArray[np.uint32], segment: str) -> None:
        self._array, self._sums, self._segment = array, sums, segment
        self._sound = np.zeros(len(sums), bool)
        self._unchecked = len(sums)

    def __len__(self) -> int:
        return len(self._array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self[:], dtype, copy=copy)

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        if self._unchecked:
            start, stop, _ = rows.indices(len(self))
            self._check(np.arange(start >> _SHIFT, block_count(stop)))
        return self._array[rows]

    def take(self, rows: NDArray[Any], axis: int = 0) -> NDArray[Any]:
        if self._unchecked:
            self._check(rows >> _SHIFT)
        return self._array.take(rows, axis)

    def over(self, starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> NDArray[Any]:
        """The whole array, of which only these ranges may be read."""
        if self._unchecked:
            first = starts >> _SHIFT
            self._check(spread(first, (starts + lengths - 1 >> _SHIFT) + 1 - first))
        return self._array

    def _check(self, blocks: NDArray[Any]) -> None:
        if (sound := self._sound.take(blocks)).all():
            return
        fresh = np.sort(blocks[~sound])
        fresh = fresh[np.diff(fresh, prepend=-1) != 0]
        if not np.array_equal(checksums(self._array, fresh.tolist()), self._sums[fresh]):
            raise DamagedSegment(self._segment)
        self._sound[fresh] = True
        self._unchecked -= len(fresh)
