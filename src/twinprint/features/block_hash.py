"""A frame hash that is linear in the pixels, so that it can be computed under encryption.

Singh, "Robust Homomorphic Video Hashing", section IV, asks for a grey, resized, equalised frame
and a hash made of additions, compared by L1 distance. It gives no sizes: these are ours.
"""

import numpy as np
from numpy.typing import NDArray

SIDE = 64
"""Of a frame, in pixels."""
GRID = 8
"""Blocks along a frame's side."""
PIXELS = SIDE * SIDE
BLOCKS = GRID * GRID
BLOCK_PIXELS = PIXELS // BLOCKS
MAX_SUM = 255 * BLOCK_PIXELS
LEVEL = PIXELS
"""The distance between two hashes whose blocks differ by one grey level on average."""
# Mid-ranks add up to 128 for each pixel, and rounding down loses less than 1 for each.
MIN_TOTAL, MAX_TOTAL = 127 * PIXELS + 1, 128 * PIXELS

Frames = NDArray[np.uint8]
"""Shape (..., 64, 64)."""
Hashes = NDArray[np.uint16]
"""Shape (..., 64): the sum of each block, row by row."""


def texture(frame: Frames) -> float:
    """The standard deviation of one frame's pixels from the means of their 3 × 3 neighbourhoods."""
    grey = frame.astype(np.float32)
    rows = grey[:-2] + grey[1:-1] + grey[2:]
    means = (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 9
    return float((grey[1:-1, 1:-1] - means).std())


def equalise(frame: Frames) -> Frames:
    """One frame with each grey level replaced by its mid-rank, scaled to 0..255.

    Tied pixels take the middle of their ranks, which is where noise would leave their mean.
    """
    counts = np.bincount(frame.ravel(), minlength=256)
    mid_ranks = (2 * np.cumsum(counts) - counts) * 128 // PIXELS
    return mid_ranks[frame].astype(np.uint8)


def to_blocks(frames: Frames) -> NDArray[np.uint8]:
    """Frames as (..., block, position within the block)."""
    return _regroup(frames).reshape(*frames.shape[:-2], BLOCKS, BLOCK_PIXELS)


def from_blocks(blocks: NDArray[np.uint8]) -> Frames:
    """The inverse of `to_blocks`."""
    return _regroup(blocks).reshape(*blocks.shape[:-2], SIDE, SIDE)


def _regroup(values: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return values.reshape(-1, GRID, GRID, GRID, GRID).swapaxes(2, 3)


def block_sums(frames: Frames) -> Hashes:
    """The hash of each equalised frame."""
    return to_blocks(frames).sum(axis=-1, dtype=np.uint16)


def distance(first: Hashes, second: Hashes) -> NDArray[np.int64]:
    """The L1 distance along the last axis, broadcast over the others. See `LEVEL`."""
    differences = np.subtract(first, second, dtype=np.int16)
    return np.abs(differences, out=differences).sum(axis=-1, dtype=np.int64)


def mosaic(hashes: Hashes) -> NDArray[np.uint8]:
    """All that a hash shows of its frame: the mean of each block, shape (..., 8, 8)."""
    return (hashes // BLOCK_PIXELS).astype(np.uint8).reshape(*hashes.shape[:-1], GRID, GRID)


def asymmetry(hashes: Hashes) -> NDArray[np.int64]:
    """The distance from each hash to the nearer of its two mirror images.

    Black bars, a white ground and a level horizon fill most of a hash and are shared by
    strangers. They are also symmetrical, so this measures the detail that is a frame's own.
    """
    grid = hashes.reshape(*hashes.shape[:-1], GRID, GRID)
    across, down = (
        distance(hashes, np.flip(grid, axis).reshape(hashes.shape)) for axis in (-1, -2)
    )
    return np.minimum(across, down)


def irregularity(hashes: Hashes) -> NDArray[np.float64]:
    """The median chequerboard contrast of each 2 × 2 of blocks, on the scale of `distance`.

    Margins and an app's bars run straight across or down, which leaves this at zero.
    """
    grid = hashes.reshape(*hashes.shape[:-1], GRID, GRID).astype(np.int32)
    return BLOCKS * np.median(np.abs(np.diff(np.diff(grid, axis=-1), axis=-2)), axis=(-1, -2))
