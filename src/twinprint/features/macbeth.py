"""The 24-bin Macbeth colour histogram (Nikolaidis and Pitas, section 3.2)."""

import numpy as np
from numpy.typing import NDArray

from twinprint.features.colour_bins import ColourBins

# The ColorChecker Classic in chart order, with its commonly published sRGB values.
# fmt: off
PALETTE = np.array([
    (115, 82, 68), (194, 150, 130), (98, 122, 157), (87, 108, 67), (133, 128, 177), (103, 189, 170),
    (214, 126, 44), (80, 91, 166), (193, 90, 99), (94, 60, 108), (157, 188, 64), (224, 163, 46),
    (56, 61, 150), (70, 148, 73), (175, 54, 60), (231, 199, 31), (187, 86, 149), (8, 133, 161),
    (243, 243, 242), (200, 200, 200), (160, 160, 160), (122, 122, 121), (85, 85, 85), (52, 52, 52),
])
# fmt: on
BINS = len(PALETTE)


def _nearest_patch(colours: NDArray[np.int32]) -> NDArray[np.intp]:
    # |c - p|² less the |c|² that all patches share. Every term is a whole number below 2²⁴, so
    # float32 is exact and a tie goes to the lowest index.
    palette = PALETTE.astype(np.float32)
    return ((palette**2).sum(axis=1) - colours.astype(np.float32) @ (2 * palette.T)).argmin(axis=1)


_PATCHES = ColourBins(_nearest_patch, rare=BINS)


def macbeth_histogram(rgb: NDArray[np.uint8]) -> NDArray[np.float64]:
    """The share of the pixels that lies nearest to each palette colour: 24 values that sum to 1."""
    counts = _PATCHES.count(rgb)[:BINS]
    return counts / counts.sum()
