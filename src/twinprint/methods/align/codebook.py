"""The fixed tables that turn gradient histograms into short codes.

They ship with the package, so a catalogue needs no training. `training.codebook` fits them.
"""

from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Floats

DIMENSIONS = 32
CELLS = 2048
REACH = 0.46
"""Each dimension is stored in four bits, spread from −REACH to REACH."""
_BATCH = 128  # descriptors whose likeness to every cell fits in the processor's cache


@dataclass(frozen=True)
class Codebook:
    mean: Floats
    projection: Floats
    """Shape (128, DIMENSIONS). It shrinks the directions in which edits move a histogram."""
    centres: Floats
    """Shape (CELLS, DIMENSIONS), of unit length."""

    def describe(self, histograms: Floats) -> Floats:
        """Descriptors of unit length."""
        vectors = (histograms - self.mean) @ self.projection
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)

    def cells(self, descriptors: Floats, count: int = 1) -> NDArray[np.int64]:
        """Shape (n, count): the cells nearest to each descriptor."""
        nearest = np.empty((len(descriptors), count), np.int64)
        for start in range(0, len(descriptors), _BATCH):
            likeness = descriptors[start : start + _BATCH] @ self.centres.T
            rows = np.arange(len(likeness))
            for rank in range(count):
                nearest[start + rows, rank] = best = likeness.argmax(1)
                likeness[rows, best] = -1
        return nearest


def pack(descriptors: Floats) -> NDArray[np.uint8]:
    """Two dimensions to a byte, as FAISS's 4-bit scalar quantiser lays them out."""
    levels = ((descriptors + REACH) * (15 / (2 * REACH))).clip(0, 15).astype(np.uint8)
    return levels[:, 0::2] + levels[:, 1::2] * np.uint8(16)


@cache
def codebook() -> Codebook:
    with (resources.files(__package__) / "codebook.npz").open("rb") as file, np.load(file) as data:
        return Codebook(**{name: data[name].astype(np.float32) for name in data})
