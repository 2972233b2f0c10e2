"""Small operations on arrays of levels."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


def blur(pixels: Floats, sigma: float) -> Floats:
    side = 2 * int(2.5 * sigma) + 1
    return cv2.GaussianBlur(pixels, (side, side), sigma, borderType=cv2.BORDER_REPLICATE)


def halved(pixels: NDArray[Any]) -> NDArray[Any]:
    height, width = pixels.shape[:2]
    even = pixels[: max(1, height // 2 * 2), : max(1, width // 2 * 2)]
    return cv2.resize(even, (max(1, width // 2), max(1, height // 2)), interpolation=cv2.INTER_AREA)


def contrast(pixels: NDArray[Any], side: int = 5) -> NDArray[Any]:
    """The range of levels in a square around each pixel."""
    return cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))


def sample(pixels: NDArray[Any], count: int) -> NDArray[Any]:
    """An even spread of pixels. The step is odd, so that it keeps to no place in a JPEG block."""
    step = int((pixels.shape[0] * pixels.shape[1] / count) ** 0.5) | 1
    return pixels[::step, ::step].reshape(-1, *pixels.shape[2:])


def fit(terms: Floats, target: Floats) -> Floats:
    """Least squares, with a little damping for terms that a flat picture leaves at zero."""
    wide = terms.astype(np.float64)
    return np.linalg.solve(wide.T @ wide + np.eye(wide.shape[1]), wide.T @ target).astype("f4")


def quantile(values: Floats, share: float) -> float:
    """The nearest rank, in a tenth of the time that NumPy's takes on a small array."""
    rank = round(share * (values.size - 1))
    return float(np.partition(values, rank, axis=None)[rank])
