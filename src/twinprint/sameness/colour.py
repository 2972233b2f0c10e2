"""How two pictures of one size differ in colour: as a whole, and in spots."""

import cv2
import numpy as np

from twinprint.media.base import Pixels
from twinprint.sameness.arrays import blur, contrast, fit, halved, sample
from twinprint.sameness.errors import Box, ErrorMap
from twinprint.sameness.limits import Limits

_SAMPLES = 1000
_BLEED = np.array([[1 / 8, 1, 1]], np.float32)
"""How much an edge in Y, Cr and Cb disturbs the colours beside it."""


def compare_colour(first: Pixels, second: Pixels, limits: Limits) -> tuple[bool, list[Box]]:
    """Whether the colours have changed all over, and the spots that differ apart from that.

    Encoders keep colour coarsely, so it is compared at a quarter of the size.
    """
    a, b = (
        blur(cv2.cvtColor(halved(halved(rgb).astype("f4")), cv2.COLOR_RGB2YCrCb), 1) - 0.5
        for rgb in (first, second)
    )
    edges = cv2.transform(cv2.min(contrast(a), contrast(b)), _BLEED)
    ours, theirs = sample(a, _SAMPLES), sample(b, _SAMPLES)
    terms = np.ones((len(ours), 4), np.float32)
    terms[:, :3] = (ours + theirs) / 256
    matrix = fit(terms, theirs - ours)
    tint, *colourfulness = (
        float(np.hypot(each[:, 1], each[:, 2]).mean()) for each in (terms @ matrix, ours, theirs)
    )
    paler, richer = sorted(colourfulness)

    change = b - a
    errors = ErrorMap(np.hypot(change[..., 1], change[..., 2]), edges, 40)
    allowed = limits.tint + 0.015 * richer
    recoloured = (richer > limits.grey and paler < 0.15 * richer) or (
        tint > allowed and tint > allowed + 0.2 * errors.usual
    )
    if recoloured:
        change -= cv2.transform((a + b) / 256, matrix.T)
        errors = ErrorMap(np.hypot(change[..., 1], change[..., 2]), edges, 40)
    return recoloured, errors.spots(limits.colour)
