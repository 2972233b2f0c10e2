"""Imitate a second photo of the same place: other light, a little parallax, other passers-by."""

import cv2
import numpy as np
from numpy.random import Generator

from twinprint.features.keypoints import Floats
from twinprint.media import Pixels
from twinprint.media.base import size_of
from twinprint.media.resize import resize
from twinprint.methods.align.overlay import smooth


def _field(shape: tuple[int, ...], cells: int, rng: Generator) -> Floats:
    """Smooth noise of about unit spread, with `cells` bumps across."""
    coarse = rng.standard_normal((cells, cells)).astype(np.float32)
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)


def another_view(pixels: Pixels, other: Pixels, rng: Generator) -> Pixels:
    shape, unit = pixels.shape, max(pixels.shape) / 220
    grey = smooth(pixels.mean(2), unit * rng.uniform(0.5, 1.5))
    # Light from another side shades every relief differently, and moves the shadows.
    down, across = np.gradient(np.log(grey + 20))
    relief = across * _field(shape, 3, rng) + down * _field(shape, 3, rng)
    light = rng.uniform(0.6, 2.5) * unit * relief
    light += sum(rng.uniform(0.02, 0.12) * _field(shape, cells, rng) for cells in (4, 12, 36))
    lit = pixels * np.exp(light)[..., None] * rng.uniform(0.85, 1.15, 3)
    changed = np.clip((_field(shape, 4, rng) - rng.uniform(-0.3, 1.2)) * 3, 0, 1)[..., None]
    lit = lit * (1 - changed) + resize(other, size_of(pixels)) * changed
    parallax = unit * rng.uniform(0.2, 1.2)
    y, x = np.mgrid[: shape[0], : shape[1]].astype(np.float32)
    x, y = (
        axis + parallax * (_field(shape, 4, rng) + _field(shape, 14, rng) / 3) for axis in (x, y)
    )
    lit = lit.clip(0, 255).astype(np.uint8)
    return cv2.remap(lit, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
