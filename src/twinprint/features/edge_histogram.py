"""MPEG-7's EdgeHistogram descriptor: five kinds of edge in 4 × 4 regions, as 80 integers.

The constants are those of the MPEG-7 reference software.
"""

from math import isqrt, sqrt

import cv2
import numpy as np
from numpy.typing import NDArray

_SHORTEST_SIDE = 70
_BLOCKS = 1100
_WEAKEST_EDGE = 11
# The share of a region's blocks that each code stands for. The rows are the kinds of edge:
# vertical, horizontal, 45°, 135° and non-directional.
LEVELS = np.array(
    [
        [0.010867, 0.057915, 0.099526, 0.144849, 0.195573, 0.260504, 0.358031, 0.530128],
        [0.012266, 0.069934, 0.125879, 0.182307, 0.243396, 0.314563, 0.411728, 0.564319],
        [0.004193, 0.025852, 0.046860, 0.068519, 0.093286, 0.123490, 0.161505, 0.228960],
        [0.004174, 0.025924, 0.046232, 0.067163, 0.089655, 0.115391, 0.151904, 0.217745],
        [0.006778, 0.051667, 0.108650, 0.166257, 0.224226, 0.285691, 0.356375, 0.450972],
    ]
)
_MIDPOINTS = (LEVELS[:, 1:] + LEVELS[:, :-1]) / 2


def edge_histogram(rgb: NDArray[np.uint8]) -> NDArray[np.int16]:
    """80 codes from 0 to 7, for a picture of shape (height, width, 3)."""
    red, green, blue = cv2.split(rgb)
    grey = ((red.astype(np.uint16) + green + blue) // 3).astype(np.uint8)
    if min(grey.shape) < _SHORTEST_SIDE:
        grey = _enlarge(grey)
    height, width = grey.shape
    side = max(2, 2 * (isqrt(width * height // _BLOCKS) // 2))
    strengths = _edge_strengths(grey, side)
    rows, columns = strengths.shape[1:]
    regions = np.add.outer(
        4 * (4 * side * np.arange(rows) // height), 4 * side * np.arange(columns) // width
    )
    kinds = np.where(strengths.max(axis=0) < _WEAKEST_EDGE, 5, strengths.argmax(axis=0))
    counts = np.bincount((6 * regions + kinds).ravel(), minlength=16 * 6).reshape(16, 6)
    shares = counts[:, :5] / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return (shares[..., None] > _MIDPOINTS).sum(axis=2, dtype=np.int16).ravel()


def _edge_strengths(grey: NDArray[np.uint8], side: int) -> NDArray[np.float64]:
    """The five filters' responses in each whole block: shape (5, rows, columns)."""
    half = side // 2
    rows, columns = grey.shape[0] // side, grey.shape[1] // side
    depth = cv2.CV_32S if 255 * grey.size < 2**31 else cv2.CV_64F
    corners = cv2.integral(grey, sdepth=depth)[::half, ::half][: 2 * rows + 1, : 2 * columns + 1]
    means = np.diff(np.diff(corners, axis=0), axis=1) / half**2
    tl, tr, bl, br = means[::2, ::2], means[::2, 1::2], means[1::2, ::2], means[1::2, 1::2]
    # Rounding decides ties, so the grouping must stay as the reference has it.
    return np.abs(
        [
            (tl + bl) - (tr + br),
            (tl + tr) - (bl + br),
            sqrt(2) * (tl - br),
            sqrt(2) * (tr - bl),
            2 * (tl - tr - bl + br),
        ]
    )


def _enlarge(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Bilinear, with no half-pixel shift and the last row and column repeated."""
    factor = _SHORTEST_SIDE / min(grey.shape)
    values = grey.astype(np.float64)
    for _ in range(2):  # Along the rows, then the columns; each pass transposes.
        length = values.shape[1]
        places = np.arange(int(length * factor + 0.5)) / factor
        before = places.astype(np.intp)
        after = np.minimum(before + 1, length - 1)
        weight = places - before
        values = (values[:, before] * (1 - weight) + values[:, after] * weight).T
    return np.floor(values + 0.5).astype(np.uint8, order="C")
