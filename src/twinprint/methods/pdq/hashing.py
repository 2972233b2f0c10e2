"""The PDQ hash of one picture.

Meta, "The TMK+PDQF video-hashing algorithm and the PDQ image-hashing algorithm": blur the luma
with two passes of a box filter, sample it on a 64 × 64 grid, take 16 × 16 low frequencies of the
DCT, and set the bits of those above the median. Blurring and sampling are linear and separable,
so here they are one matrix for each side.
"""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.media import Picture

HASH_BYTES = 32
MIRRORED = (False, True, True, False, True, False, False, True)
"""Whether each of the eight orientations is a mirror image. The first is upright."""

_GRID = 64
_FREQUENCIES = 16
_SMALLEST_SIDE = 5
_DCT = np.sqrt(2 / _GRID) * np.cos(
    np.pi / _GRID * np.outer(np.arange(1, _FREQUENCIES + 1), np.arange(_GRID) + 0.5)
)
# Ours: a side is read at a half, a quarter and so on while this many pixels remain. The filter is
# still that of the full size, so the hash barely moves.
_ENOUGH_PIXELS = 1024
# Ours: past this length, the filter's shape no longer depends on it.
_LONGEST_FILTER = 16_384


def pdq(picture: Picture, *, turned: bool = False) -> tuple[NDArray[np.uint8], int]:
    """The picture's hashes, of shape (1, 32), and its quality from 0 to 100.

    With `turned` there are eight: those of the picture in each orientation.
    """
    margins, quality = pdq_margins(picture, turned=turned)
    return to_hashes(margins), quality


def pdq_margins(picture: Picture, *, turned: bool = False) -> tuple[NDArray[np.float64], int]:
    """As `pdq`, with each hash as the `margins_of` its grid."""
    if min(picture.size) < _SMALLEST_SIDE:
        return np.zeros((len(MIRRORED) if turned else 1, _FREQUENCIES**2)), 0
    across, down = (_sampler(side) for side in picture.size)
    pixels = picture.rgb((across.shape[1], down.shape[1]))
    # PDQ's luma is not rounded.
    luma = cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2GRAY)
    if turned:
        # The filter is not symmetric, so a flipped picture is sampled afresh.
        rows = down @ luma, down[:, ::-1].copy() @ luma
        grids = [half @ side.T for half in rows for side in (across, across[:, ::-1].copy())]
        grids += [grid.T for grid in grids]
    else:
        grids = [down @ luma @ across.T]
    return margins_of(np.array(grids)), _quality(grids[0])


def margins_of(grids: NDArray[np.float32]) -> NDArray[np.float64]:
    """From shape (n, 64, 64) to (n, 256): how far each coefficient is above the median."""
    spectra = (_DCT @ grids @ _DCT.T).reshape(len(grids), -1)
    return spectra - np.sort(spectra)[:, spectra.shape[1] // 2 - 1, None]


def to_hashes(margins: NDArray[np.float64]) -> NDArray[np.uint8]:
    # A hash is written with its highest frequency first.
    return np.packbits((margins > 0)[:, ::-1], axis=1)


def _quality(grid: NDArray[np.float32]) -> int:
    """The steps between neighbours, each in whole percent, added up and scaled."""
    steps = sum(
        int((np.abs(np.diff(grid, axis=axis)) * 100 / 255).astype(int).sum()) for axis in (0, 1)
    )
    return min(100, steps // 90)


@lru_cache(maxsize=128)
def _sampler(side: int) -> NDArray[np.float32]:
    """Shape (64, pixels read): the weight of each pixel of a side in each sample."""
    read = side
    while read >= 2 * _ENOUGH_PIXELS:
        read = (read + 1) // 2
    length = min(side, _LONGEST_FILTER)
    window = -(-length // (2 * _GRID))
    # A box reaches further ahead than behind when its window is even, and is cut at the edges.
    behind, ahead = (window - 1) // 2, window // 2
    reach = np.arange(-behind, ahead + 1)
    centres = ((np.arange(_GRID) + 0.5) * length / _GRID).astype(int)
    first = centres[:, None] + reach
    second = first[..., None] + reach
    weights = _box(first, length)[..., None] * _box(second, length)
    places = second.clip(0, length - 1) + length * np.arange(_GRID)[:, None, None]
    matrix = np.bincount(places.ravel(), weights.ravel(), _GRID * length).reshape(_GRID, length)
    return (matrix if read == length else _gather(matrix, read)).astype(np.float32)


def _box(places: NDArray[np.int_], length: int) -> NDArray[np.float64]:
    """Equal weights, along the last axis, for the places that lie inside the picture."""
    inside = (places >= 0) & (places < length)
    return inside / np.maximum(inside.sum(axis=-1, keepdims=True), 1)


def _gather(matrix: NDArray[Any], count: int) -> NDArray[np.float64]:
    """The weights of `count` larger pixels, each the sum over the part of the side it covers."""
    length = matrix.shape[1]
    edges = np.linspace(0, length, count + 1)
    whole = np.minimum(edges.astype(int), length - 1)
    before = matrix.cumsum(axis=1)[:, whole] - matrix[:, whole] * (whole + 1 - edges)
    return np.diff(before)
