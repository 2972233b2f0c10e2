"""Nearest-neighbour search over the keys of every original."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Floats
from twinprint.features.outline import BITS
from twinprint.methods.align.codebook import CELLS, DIMENSIONS, REACH, codebook
from twinprint.methods.align.keys import KEY, OUTLINE, Keys

_KEYS_SCANNED = 170  # for each query keypoint; a small index can afford to probe more cells
_PROBES = 2, 8
_RIVALS = 8
# Bounds on the last rival's squared distance. The lower keeps a picture findable among many
# versions of itself, and the upper stands in where the catalogue is too small to have rivals.
_BACKGROUND = 0.12, 0.62


@dataclass(frozen=True)
class Hits:
    """Keys that lie near the rows of a query. Row `i` of each array belongs to hit `i`."""

    row: NDArray[np.intp]
    distance: Floats
    ids: NDArray[np.int64]
    keys: Keys


class _Rows:
    """The keys behind a FAISS index, and their fingerprints' ids, in its order."""

    def __init__(self) -> None:
        self.count = 0
        self._ids, self._keys = np.zeros(0, np.int64), np.zeros(0, KEY)

    def extend(self, ids: NDArray[np.int64], keys: Keys) -> None:
        start, self.count = self.count, self.count + len(ids)
        if self.count > len(self._ids):
            room = max(self.count, start * 3 // 2)
            self._ids, self._keys = np.resize(self._ids, room), np.resize(self._keys, room)
        self._ids[start : self.count], self._keys[start : self.count] = ids, keys

    def hits(self, row: NDArray[Any], distance: NDArray[Any], found: NDArray[Any]) -> Hits:
        return Hits(row, distance.astype(np.float32), self._ids[found], self._keys[found])


@cache
def _cell_finder() -> Any:
    finder = faiss.IndexFlatL2(DIMENSIONS)
    finder.add(codebook().centres)
    return finder


class AlignIndex:
    """Keypoints in an inverted file with fixed cells, and outline hashes in a flat list."""

    def __init__(self) -> None:
        self._points = faiss.IndexIVFScalarQuantizer(
            _cell_finder(), DIMENSIONS, CELLS, faiss.ScalarQuantizer.QT_4bit_uniform,
            faiss.METRIC_L2, False,
        )  # fmt: skip
        faiss.copy_array_to_vector(np.array([-REACH, 2 * REACH], "f4"), self._points.sq.trained)
        self._points.is_trained = True
        self._outlines = faiss.IndexBinaryFlat(BITS)
        self._point_rows, self._outline_rows = _Rows(), _Rows()

    def add(self, ids: NDArray[np.int64], keys: Keys) -> None:
        whole = keys["cell"] == OUTLINE
        self._outlines.add(np.ascontiguousarray(keys["code"][whole]))
        self._outline_rows.extend(ids[whole], keys[whole])

        points, first = keys[~whole], self._point_rows.count
        # A key starts with its cell and its code, which is the form that FAISS takes.
        codes = points.view(np.uint8).reshape(-1, KEY.itemsize)[:, : self._points.sa_code_size()]
        self._points.add_sa_codes(np.ascontiguousarray(codes), first + np.arange(len(points)))
        self._point_rows.extend(ids[~whole], points)
        self._points.nprobe = int(
            np.clip(_KEYS_SCANNED * CELLS / max(1, self._points.ntotal), *_PROBES)
        )

    def near_outlines(self, hashes: NDArray[np.uint8], bits: int) -> Hits:
        """Every outline within `bits` of one of `hashes`, nearest first."""
        bounds, distance, found = self._outlines.range_search(hashes, bits + 1)
        row = np.repeat(np.arange(len(hashes)), np.diff(bounds.astype(np.intp)))
        order = np.argsort(distance, kind="stable")
        return self._outline_rows.hits(row[order], distance[order], found[order])

    def near_points(self, descriptors: Floats, ratio: float) -> Hits:
        """The keypoints that stand out from their rivals as near to each descriptor.

        A hit's distance is its squared distance over that of the last rival, and under `ratio`.
        So a watermark that many originals share gives no hits.
        """
        cells = codebook().cells(descriptors, self._points.nprobe)
        distance, found = self._points.search_preassigned(descriptors, _RIVALS, cells, None)
        distance = distance.clip(max=4) / distance[:, -1:].clip(*_BACKGROUND)
        row, rank = np.nonzero(distance < ratio)
        return self._point_rows.hits(row, distance[row, rank], found[row, rank])
