"""The fixed tables that turn gradient histograms into short codes, and sort them into cells.

They ship with the package, so a catalogue needs no training. `training.codebook` fits them.
"""

from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Floats

DIMENSIONS = 32
CENTRES = 2048
SPLITS = 8
"""The space around each centre is halved so many times. Each gives a bit of the cell."""
POINT_CELLS = CENTRES << SPLITS
REACH = 0.46
"""Each dimension is stored in four bits, spread from −REACH to REACH."""
HALF_STEP = REACH / 15
"""Half of the step between stored values."""
_BATCH = 96  # descriptors whose likeness to every centre fits in the processor's cache


@dataclass(frozen=True)
class Codebook:
    mean: Floats
    projection: Floats
    """Shape (128, DIMENSIONS). It shrinks the directions in which edits move a histogram."""
    centres: Floats
    """Shape (DIMENSIONS, CENTRES), each of unit length."""
    axes: NDArray[np.int8]
    """Shape (CENTRES, SPLITS, DIMENSIONS), each of length 127: the directions of the halvings."""

    def describe(self, histograms: Floats) -> Floats:
        """Descriptors of unit length."""
        vectors = (histograms - self.mean) @ self.projection
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)

    def nearest(self, descriptors: Floats, count: int) -> tuple[NDArray[np.intp], Floats]:
        """Shapes (n, count): the centres nearest to each descriptor, and its likeness to them."""
        nearest = np.empty((len(descriptors), count), np.intp)
        likeness = np.empty(nearest.shape, np.float32)
        for start in range(0, len(descriptors), _BATCH):
            batch = slice(start, start + _BATCH)
            products = descriptors[batch] @ self.centres
            rows = np.arange(len(products))
            for rank in range(count):
                nearest[batch, rank] = best = products.argmax(1)
                likeness[batch, rank] = products[rows, best]
                products[rows, best] = -1
        return nearest, likeness

    def sides(self, descriptors: Floats, centres: NDArray[np.intp], depth: int) -> Floats:
        """Shape (n, count, depth): how far each descriptor lies from its centres' halvings."""
        axes = self.axes[centres, :depth].reshape(len(centres), -1, DIMENSIONS).astype(np.float32)
        return (axes @ descriptors[:, :, None]).reshape(*centres.shape, depth) / np.float32(127)

    def cells(self, descriptors: Floats) -> NDArray[np.intp]:
        if not len(descriptors):
            return np.zeros(0, np.intp)
        centres, _ = self.nearest(descriptors, 1)
        halves = np.packbits(self.sides(descriptors, centres, SPLITS) > 0)
        return centres[:, 0] << SPLITS | halves


def pack(descriptors: Floats) -> NDArray[np.uint8]:
    """Two dimensions to a byte, the even one in its low half."""
    levels = ((descriptors + REACH) / (2 * HALF_STEP)).clip(0, 15).astype(np.uint8)
    return levels[:, 0::2] + levels[:, 1::2] * np.uint8(16)


def fine_levels(descriptors: Floats) -> NDArray[np.uint8]:
    """Shape (2, n, 16): the even and the odd dimensions, on the scale of twice a packed value."""
    levels = ((descriptors + REACH) / HALF_STEP - 0.5).clip(0, 31).astype(np.uint8)
    return np.stack([levels[:, 0::2], levels[:, 1::2]])


@cache
def codebook() -> Codebook:
    with (resources.files(__package__) / "codebook.npz").open("rb") as file, np.load(file) as data:
        centres = data["centres"].astype(np.float32)
        return Codebook(data["mean"], data["projection"], centres, data["axes"])
