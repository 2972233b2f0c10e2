"""The one change of tone and colour that best turns an original into its copy."""

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Floats
from twinprint.media import Pixels

_GREY = np.array([0, 128, 128], np.float32)
_MOST_PIXELS = 500


def as_ycrcb(rgb: Pixels) -> Floats:
    """Luma, and two chromas around 0."""
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb) - _GREY


def tone_residual(source: Floats, target: Floats, fit_on: NDArray[np.bool_]) -> Floats:
    """What is left of `target` after that change. The fit discounts outliers, such as a sticker."""
    luma, red, blue = (source.reshape(-1, 3) / (128, 40, 40) - (1, 0, 0)).astype(np.float32).T
    square = luma * luma
    terms = np.stack(
        [np.ones_like(luma), luma, square, square * luma, red, blue, red * luma, blue * luma], 1
    )
    rows, change = np.flatnonzero(fit_on), target - source
    rows = rows[:: max(1, len(rows) // _MOST_PIXELS)]
    known, wanted = terms[rows].astype(np.float64), change.reshape(-1, 3)[rows]
    weight = np.ones(len(rows))
    for _ in range(4):
        weighted = known.T * weight
        solution = np.linalg.solve(
            weighted @ known + 1e-4 * np.eye(8) * (1 + weight.sum()), weighted @ wanted
        )
        error = np.abs(wanted - known @ solution).sum(1)
        weight = 1 / (1 + (error / (1 + error @ weight / (weight.sum() + 1e-9))) ** 2) ** 2
    return change - (terms @ solution.astype(np.float32)).reshape(change.shape)
