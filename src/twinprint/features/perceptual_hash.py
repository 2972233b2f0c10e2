"""A 128-bit hash of a whole picture: the signs of its lowest cosine frequencies."""

import cv2
import numpy as np
from numpy.typing import NDArray

BITS = 128
_SIDE = 32
_DOWN, _ACROSS = np.divmod(
    np.argsort(np.hypot(*np.mgrid[:_SIDE, :_SIDE]), axis=None, kind="stable")[1 : BITS + 1], _SIDE
)

TURNS = np.array(
    [
        np.array([[1 - 2 * x, 0, x], [0, 1 - 2 * y, y], [0, 0, 1]])[:, order]
        for order in ([0, 1, 2], [1, 0, 2])
        for y in (0, 1)
        for x in (0, 1)
    ],
    np.float64,
)
"""The eight quarter turns and mirrorings, as transforms of the unit square."""
_TURNED = np.repeat([_DOWN * _SIDE + _ACROSS, _ACROSS * _SIDE + _DOWN], 4, axis=0)
# Mirroring negates the odd frequencies.
_SIGNS = np.where(
    (_TURNED // _SIDE * (np.arange(8)[:, None] // 2) + _TURNED * np.arange(8)[:, None]) % 2, -1, 1
).astype(np.float32)


def _spectrum(grey: NDArray[np.uint8]) -> NDArray[np.float32]:
    if min(grey.shape) < _SIDE:  # OpenCV averages over areas only if neither side grows
        grey = grey.repeat(-(-_SIDE // grey.shape[0]), 0).repeat(-(-_SIDE // grey.shape[1]), 1)
    while min(grey.shape) >= 4 * _SIDE:  # halving is several times as quick as averaging
        grey = cv2.resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2))
    small = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return cv2.dct(small.astype(np.float32)).astype(np.float32)


def perceptual_hash(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The hash, as 16 bytes."""
    return np.packbits(_spectrum(grey)[_DOWN, _ACROSS] > 0)


def turned_spectra(grey: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Shape (8, BITS): the signs of row `i` hash the original that `TURNS[i]` turns into `grey`."""
    return _spectrum(grey).take(_TURNED) * _SIGNS
