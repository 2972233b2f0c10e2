"""The fixed tables that turn gradient histograms into short codes, and sort them into cells.

They ship with the package, so a catalogue needs no training. `training.codebook` fits them.

A keypoint has two descriptors, one as it is and one mirrored. It is filed under whichever lies
nearer to a centre, so a single lookup finds it in mirrored copies too.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import MIRROR, Floats

DIMENSIONS = 32
CENTRES = 1024
SPLITS = 9
"""The space around each centre is halved so many times. Each gives a bit of the cell."""
POINT_CELLS = CENTRES << SPLITS
STEP = 0.035
"""Between the 16 levels in which a descriptor's offset from its centre is stored."""
_TYPICAL_LIKENESS = 0.82  # of a descriptor to its centre, so offsets from there average 0
_BATCH = 96  # keypoints whose likeness to every centre fits in the processor's cache
_BITS = np.array([8, 4, 2, 1], np.uint8)[:, None]


class Homes(NamedTuple):
    """Centres for each keypoint, nearest first. Arrays have the shape (keypoints, count, ...)."""

    centre: NDArray[np.intp]
    flipped: NDArray[np.intp]
    """1 where it is the mirrored descriptor that lies near."""
    descriptor: Floats
    likeness: Floats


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
        """Shape (n, 2, DIMENSIONS): descriptors of unit length, plain and mirrored."""
        vectors = ((histograms - self.mean) @ self._both_ways).reshape(-1, 2, DIMENSIONS)
        return vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-12)[..., None]

    def homes(self, descriptors: Floats, count: int) -> Homes:
        nearest = np.empty((len(descriptors), count), np.intp)
        likeness = np.empty(nearest.shape, np.float32)
        for start in range(0, len(descriptors), _BATCH):
            batch = slice(start, start + _BATCH)
            products = descriptors[batch].reshape(-1, DIMENSIONS) @ self.centres
            products = products.reshape(-1, 2 * CENTRES)
            rows = np.arange(len(products))
            for rank in range(count):
                nearest[batch, rank] = best = products.argmax(1)
                likeness[batch, rank] = products[rows, best]
                products[rows, best] = -1
        flipped, centre = np.divmod(nearest, CENTRES)
        chosen = descriptors[np.arange(len(descriptors))[:, None], flipped]
        return Homes(centre, flipped, chosen, likeness)

    def recalled(self, cells: NDArray[np.uint32], levels: NDArray[np.uint8]) -> Homes:
        """The one home of each stored keypoint, the way round that it was filed."""
        centre = cells.astype(np.intp)[:, None] >> SPLITS
        descriptor = (levels[:, None] - np.float32(7.5)) * STEP + self._middles.take(centre, 0)
        return Homes(centre, np.zeros_like(centre), descriptor, np.zeros(centre.shape, np.float32))

    def sides(self, homes: Homes, depth: int) -> Floats:
        """Shape (n, count, depth): how far each descriptor lies from its centre's halvings."""
        axes = self.axes[homes.centre, :depth].astype(np.float32)
        return (axes @ homes.descriptor[..., None])[..., 0] / np.float32(127)

    def cells(self, homes: Homes) -> NDArray[np.intp]:
        halves = (self.sides(homes, SPLITS) > 0) @ (1 << np.arange(SPLITS)[::-1])
        return homes.centre << SPLITS | halves

    def levels(self, homes: Homes) -> NDArray[np.uint8]:
        """Each descriptor's offset from its centre, from 0 to 15 in each dimension."""
        offsets = homes.descriptor - self._middles.take(homes.centre, 0)
        return (offsets / STEP + 8).clip(0, 15).astype(np.uint8)

    @cached_property
    def _middles(self) -> Floats:
        return np.ascontiguousarray(_TYPICAL_LIKENESS * self.centres.T)

    @cached_property
    def _both_ways(self) -> Floats:
        return np.hstack([self.projection, self.projection[MIRROR]])


def pack(levels: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """Shape (n, 4): a word for each bit of the levels, highest first. That one is the sign."""
    return np.packbits(levels[:, None] & _BITS).view(np.uint32).reshape(-1, 4)


def unpack(words: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """The levels again, from words of the shape (4, n)."""
    # Eight levels are handled as one number, since none carries over into the next.
    bits = np.unpackbits(words.reshape(-1).view(np.uint8)).view(np.uint64).reshape(4, -1)
    levels = bits[0] << 3 | bits[1] << 2 | bits[2] << 1 | bits[3]
    return levels.view(np.uint8).reshape(-1, DIMENSIONS)


@cache
def codebook() -> Codebook:
    with (resources.files(__package__) / "codebook.npz").open("rb") as file, np.load(file) as data:
        centres = data["centres"].astype(np.float32)
        return Codebook(data["mean"], data["projection"], centres, data["axes"])
