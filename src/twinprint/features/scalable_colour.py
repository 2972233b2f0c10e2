"""MPEG-7's ScalableColor descriptor: a Haar-transformed HSV histogram, as 128 integers.

The tables are those of the MPEG-7 reference software, and no bit planes are discarded.
"""

import numpy as np
from numpy.typing import NDArray

from twinprint.features.colour_bins import ColourBins

# The least 11-bit share that earns each 4-bit code above 0: a power law with exponent 0.4.
_CODE_FLOORS = np.array([1, 3, 10, 22, 41, 67, 102, 145, 198, 262, 336, 422, 520, 630, 753])
# fmt: off
OFFSETS = np.array([
    217, -71, -27, -54,  -8, -14, -22, -29,  -6, -13, -11, -22,  -9, -14, -19, -22,
      0,  -1,   0,  -2,   1,  -5,   0,   0,   2,  -2,  -2,   0,   3,  -5,  -1,   4,
      0,   0,   0,  -1,   0,   0,  -1,  -2,  -1,  -1,  -1,  -3,  -1,  -2,  -4,  -5,
     -1,   0,  -2,  -2,  -2,  -3,  -3,   0,   0,   0,   0,   2,  -1,   0,   3,   3,
      0,   0,   0,   0,   0,   0,   0,  -1,  -1,  -1,  -2,  -1,  -2,  -2,  -2,  -1,
      0,   0,   0,  -1,   0,   0,  -1,  -1,  -2,  -1,  -2,  -1,  -3,  -3,  -2,   0,
      0,   0,   0,  -1,   0,   0,  -2,  -2,  -2,  -2,  -2,  -1,  -3,  -3,  -1,   0,
      1,   0,   0,  -1,   0,   0,  -1,   0,  -1,  -1,  -1,   0,  -1,   0,   1,  -1,
])
LIMITS = np.array([
    255, 255, 127, 255,  63,  63,  63, 127,  31,  63,  31,  63,  63,  63,  63,  63,
      7,  15,   3,  31,  15,  31,  15,  63,  15,  31,  15,  63,  15,  31,  31,  63,
      3,   3,   3,  15,   3,   3,  15,  15,  15,   7,  15,  15,  15,  15,  15,  15,
     15,   3,  15,  15,  15,  15,  15,  15,  15,  15,  15,  15,  15,  15,  31,  15,
      1,   1,   3,   7,   1,   1,   3,   7,   7,   7,  15,  15,  15,  15,  15,  15,
      3,   1,   3,   7,   1,   3,   7,  15,  15,   7,  15,  15,  15,  15,  15,  15,
      3,   3,   3,   7,   3,   3,  15,  15,  15,   7,  15,  15,  15,  15,  15,  15,
      7,   3,   7,   7,   3,   7,   7,   7,   7,   3,   7,   7,  15,  15,  15,  15,
])
# fmt: on


def _hsv_bin(colours: NDArray[np.int32]) -> NDArray[np.int32]:
    """64 v + 16 s + h. The reference's hue differs from a library's: pure red is in bin 15."""
    red, green, blue = colours.T
    value = np.maximum(np.maximum(red, green), blue)
    chroma = value - np.minimum(np.minimum(red, green), blue)
    sixths = np.where(
        value == red,
        green - blue + 6 * chroma * (green <= blue),
        np.where(value == green, 2 * chroma + blue - red, 4 * chroma + red - green),
    )
    hue = 255 * sixths // np.maximum(6 * chroma, 1)
    saturation = 255 * chroma // np.maximum(value, 1)
    return 64 * (value // 64) + 16 * (saturation // 64) + hue // 16


def _haar_matrix() -> NDArray[np.float64]:
    """The eight Haar passes and the read-out as one (256, 128) matrix."""
    cells = np.eye(256).reshape(256, 4, 4, 16)  # Each unit histogram, by value, saturation, hue.
    sums = cells
    for axis in (3, 2, 1, 3, 2, 1, 3, 3):
        along = np.moveaxis(sums, axis, 0)
        lower, upper = along[0::2], along[1::2]
        lower[...], upper[...] = lower + upper, upper - lower
        sums = np.moveaxis(lower, 0, axis)
    bands = (
        cells[:, ::2, ::2, ::4],
        cells[:, ::2, ::2, 2::4],
        cells[:, 1::2, ::2, ::2],
        cells[:, :, 1::2, ::2],
    )
    return np.hstack([band.reshape(256, -1) for band in bands])


_HSV = ColourBins(_hsv_bin, rare=253)  # Bright, pure magenta.
_HAAR = _haar_matrix()
GAINS = np.linalg.norm(_HAAR, axis=0)
"""How much each coefficient magnifies independent changes in the bins."""


def scalable_colour(rgb: NDArray[np.uint8]) -> NDArray[np.int16]:
    """128 values from -255 to 255, for a picture of shape (height, width, 3)."""
    counts = _HSV.count(rgb)
    shares = np.floor(2047 * counts / counts.sum() + 0.49999)
    codes = np.searchsorted(_CODE_FLOORS, shares, side="right")
    return np.clip(codes @ _HAAR - OFFSETS, -LIMITS, LIMITS).astype(np.int16)
