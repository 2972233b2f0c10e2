"""Synthetic originals, which crowd the index as real ones would but stand for no picture.

Each key is a blend of real keys from one cell. The fingerprint behind them is the thumbnail of
some real original, which they do not describe: a candidate costs what a real one does to fetch and
check, but can never be a false match.
"""

import struct
import time
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from twinprint.catalogue.indexes import seal_index
from twinprint.index.key_files import KeyFiles
from twinprint.index.postings import Postings
from twinprint.index.segment_files import SegmentFiles
from twinprint.methods.align.fingerprint.codebook import pack, unpack
from twinprint.methods.align.fingerprint.keys import CELLS, HASHES, KEY, POINTS, words_of
from twinprint.methods.align.method import Align
from twinprint.store import Fingerprint, Original, Registration

_BATCH = 2000


class Blender:
    def __init__(self, catalogue, sought):
        """The keys of the `sought` originals are left out, or their blends would be near copies."""
        files = SegmentFiles(catalogue.store.folder, Align.name, Align.keys_version, lambda: None)
        real = Postings.merged([files.open(name) for name in files.names()])
        names = set(map(str, sought))
        prints = (data for o, data in catalogue.fingerprints(Align.name) if o.name in names)
        ids = [Fingerprint(Align.name, Align.version, data).id for data in prints]
        self._real = Postings.merged([replace(real, live=~np.isin(real.ids, ids))])
        self._cells = np.arange(CELLS, dtype=np.uint32).repeat(np.diff(self._real.starts))

    def keys(self, count, rng):
        """Shape (count, 1 + POINTS)."""
        border = self._real.starts[HASHES]
        hashes = self._like(rng.integers(border, len(self._cells), count))
        codes = np.empty((count, 16), np.uint8)
        for byte in range(16):
            codes[:, byte] = self._words(hashes["cell"], rng).view(np.uint8)[:, byte]

        points = self._like(np.sort(rng.integers(border, size=count * POINTS)))
        a, b, c = (unpack(self._words(points["cell"], rng).T).view(np.int8) for _ in range(3))
        # The weights 2/3, 2/3 and -1/3 keep both the mean and the covariance of a cell.
        levels = ((2 * (a + b) - c + 1) // 3).clip(0, 15).view(np.uint8)
        for keys, words in (hashes, codes.view(np.uint32)), (points, pack(levels)):
            keys["signs"], keys["rest"] = words[:, 0], words[:, 1:]
        points = points.take(rng.permutation(len(points)))
        return np.hstack([hashes[:, None], points.reshape(count, POINTS)])

    def _like(self, places):
        keys = np.zeros(len(places), KEY)
        keys["cell"] = self._cells.take(places)
        for name in "x", "y", "scale", "angle":
            keys[name] = self._real.columns[name].take(places, 0)
        return keys

    def _words(self, cells, rng):
        """The code of some real key in each of `cells`."""
        first, end = self._real.starts.take(cells), self._real.starts.take(cells + 1)
        places = first + (rng.random(len(cells)) * (end - first)).astype(np.intp)
        return words_of({n: self._real.columns[n].take(places, 0) for n in ("signs", "rest")})


def add_synthetic(catalogue, blender, numbers):
    store = catalogue.store
    files = KeyFiles(store.folder, Align.name, Align.keys_version)
    thumbnails = cycle(
        data for real, data in islice(catalogue.fingerprints(Align.name), 20_000) if real.path
    )
    for start in range(0, len(numbers), _BATCH):
        batch = numbers[start : start + _BATCH]
        entries = [_entry(number, next(thumbnails)) for number in batch]
        store.load(entries)
        keys = blender.keys(len(batch), np.random.default_rng(batch[0]))
        files.add({e.fingerprints[0].id: rows for e, rows in zip(entries, keys, strict=True)})
    store.flush()
    catalogue.pool.call(seal_index, catalogue.handle, Align.name)


def _entry(number, real):
    """The page's number makes the fingerprint distinct."""
    fingerprint = real[:1] + struct.pack("<I", number) + real[5:]
    name = f"synthetic/{number:07}"
    original = Original(name=name, kind="image", added=time.time(), label="synthetic")
    return Registration(original, (Fingerprint(Align.name, Align.version, fingerprint),))
