"""Telling a picture from a solid colour, a gradient or darkness."""

import numpy as np

from twinprint.media.base import Pixels
from twinprint.media.resize import resize

_SIDE = 32
_LEAST_DEVIATION = 1.5
"""In levels of 255."""


def _smooth_surfaces() -> np.ndarray:
    """An orthonormal basis of the quadratic surfaces, one in each column."""
    y, x = np.mgrid[-1 : 1 : _SIDE * 1j, -1 : 1 : _SIDE * 1j].reshape(2, -1)
    return np.linalg.qr(np.array([x**0, x, y, x * x, x * y, y * y]).T)[0]


_SMOOTH = _smooth_surfaces()


def is_blank(rgb: Pixels) -> bool:
    """Whether every channel, with its grain averaged away, is all but a smooth surface."""
    small = resize(rgb, (_SIDE, _SIDE)).reshape(-1, 3).astype(np.float64)
    rest = small - _SMOOTH @ (_SMOOTH.T @ small)
    return bool((rest**2).mean(axis=0).max() < _LEAST_DEVIATION**2)
