"""Hamming search among 256-bit hashes, by multi-index hashing.

Norouzi, Punjani and Fleet, "Fast Search in Hamming Space with Multi-Index Hashing": two hashes
that are at most 31 bits apart differ by at most one bit in one of their sixteen 16-bit words.
So only the hashes that have such a word are compared: one in 240.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

KEY = np.dtype([("words", "<u2", 16)])
REACH = 63
"""Nothing further is found. Everything within 31 bits is, and most of what lies between."""

_WORDS = 16
_VALUES = 1 << 16
_FLIPS = np.array([0, *(1 << bit for bit in range(16))], np.uint16)
_TABLES = np.arange(_WORDS)[:, None] * _VALUES
# New hashes are scanned until they number this many, or this share of the rest, and then sorted.
_FEW, _SHARE = 2048, 1 / 32
_CROWDED = 64


class HammingIndex:
    def __init__(self) -> None:
        self._count = 0
        self._ids = np.empty(0, np.int64)
        self._words = np.empty((0, _WORDS), np.uint16)
        self._sorted = 0
        # For each word and each of its values, the rows that have it: _rows[_starts[n]:...].
        self._rows = np.empty(0, np.uint32)
        self._starts = np.empty(0, np.int64)

    def add(self, ids: NDArray[np.int64], keys: NDArray[Any]) -> None:
        first, self._count = self._count, self._count + len(ids)
        if self._count > len(self._ids):
            room = max(self._count, 2 * len(self._ids))
            self._ids = np.resize(self._ids, room)
            self._words = np.resize(self._words, (room, _WORDS))
        self._ids[first : self._count] = ids
        self._words[first : self._count] = keys["words"]

    def near(self, hashes: NDArray[np.uint8]) -> set[int]:
        """The ids that have a hash close to any of `hashes`, of shape (n, 32)."""
        if self._count - self._sorted > max(_FEW, _SHARE * self._sorted):
            self._sort()
        found: set[int] = set()
        thinned: dict[int, NDArray[np.uint32]] = {}
        for words in as_keys(hashes)["words"]:
            count = len(found)
            found.update(self._scan(words).tolist())
            if self._sorted:
                rows = self._look_up(words, found, thinned)
                close = _weights(self._words.take(rows, axis=0) ^ words) <= REACH
                found.update(self._ids[rows[close]].tolist())
            if len(found) > count:
                thinned.clear()
        return found

    def _scan(self, words: NDArray[np.uint16]) -> NDArray[np.int64]:
        """Among the unsorted hashes, the same ones that would be found once sorted."""
        differences = self._words[self._sorted : self._count] ^ words
        close = np.flatnonzero(_weights(differences) <= REACH)
        shares_a_word = (np.bitwise_count(differences[close]) <= 1).any(axis=1)
        return self._ids[self._sorted + close[shares_a_word]]

    def _look_up(
        self, words: NDArray[np.uint16], found: set[int], thinned: dict[int, NDArray[np.uint32]]
    ) -> NDArray[np.uint32]:
        """The sorted rows that have a word within one bit of `words`.

        The frames of a static shot crowd the same buckets, and would all be read again for each
        frame of its copy. So `thinned` keeps crowded buckets without the ids already `found`.
        """
        buckets = (_TABLES + (words[:, None] ^ _FLIPS)).ravel()
        starts = self._starts[buckets]
        sizes = self._starts[buckets + 1] - starts
        parts = []
        for place in np.flatnonzero(sizes > _CROWDED).tolist() if found else ():
            if (bucket := int(buckets[place])) not in thinned:
                rows = self._rows[starts[place] : starts[place] + sizes[place]]
                thinned[bucket] = rows[~np.isin(self._ids[rows], list(found))]
            parts.append(thinned[bucket])
            sizes[place] = 0
        places = np.repeat(starts + sizes - sizes.cumsum(), sizes) + np.arange(sizes.sum())
        return np.concatenate([self._rows[places], *parts])

    def _sort(self) -> None:
        self._rows = np.empty(_WORDS * self._count, np.uint32)
        sizes = []
        for table, column in zip(self._rows.reshape(_WORDS, -1), self._words.T, strict=True):
            values = column[: self._count].copy()
            table[:] = np.argsort(values, kind="stable")
            sizes.append(np.bincount(values, minlength=_VALUES))
        self._starts = np.concatenate([[0], *sizes]).cumsum()
        self._sorted = self._count


def as_keys(hashes: NDArray[np.uint8]) -> NDArray[Any]:
    """The distinct hashes among `hashes`, of shape (n, 32)."""
    distinct = dict.fromkeys(bits.tobytes() for bits in hashes)
    return np.frombuffer(b"".join(distinct), KEY)


def _weights(differences: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """The number of bits set in each row."""
    a, b, c, d = np.bitwise_count(differences.view(np.uint64)).T
    return a.astype(np.uint16) + b + c + d
