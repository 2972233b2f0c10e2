"""PCA, then linear discriminant analysis (Nikolaidis and Pitas, section 2.4)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# The paper gives none of these.
LEAST_DEVIATION = 1.0
"""The floor on the divisor that standardises a dimension: one step of an integer descriptor."""
KEPT_VARIANCE = 0.95
RIDGE = 0.1
"""Added to the variance within classes, of which a few samples leave many directions empty."""


def class_distances(classes: NDArray[Any], query: NDArray[Any]) -> NDArray[np.float64]:
    """How far `query` is from each class's mean, along the axes that best part the classes.

    `classes` has shape (classes, samples, dimensions). The unit is the deviation within classes,
    as a root mean square over the axes, so that it does not grow with their number. A single
    class has nothing to be parted from, and is measured along its principal axes.
    """
    count, _, dimensions = classes.shape
    samples = classes.reshape(-1, dimensions).astype(np.float64)
    centre, deviation = samples.mean(axis=0), np.maximum(samples.std(axis=0), LEAST_DEVIATION)
    samples = (samples - centre) / deviation
    principal = _principal_axes(samples)
    points = (samples @ principal).reshape(count, -1, principal.shape[1])
    means = points.mean(axis=1)
    spread = (points - means[:, None]).reshape(len(samples), -1)
    within = spread.T @ spread / len(samples) + RIDGE * np.eye(principal.shape[1])
    # Where the scatter within classes is a sphere, the discriminants span the class means.
    axes = np.linalg.inv(np.linalg.cholesky(within)).T
    if count > 1:
        axes = axes @ np.linalg.svd(means @ axes, full_matrices=False)[2][: count - 1].T
    offsets = ((query - centre) / deviation @ principal - means) @ axes
    return np.sqrt(np.square(offsets).mean(axis=1))


def _principal_axes(samples: NDArray[np.float64]) -> NDArray[np.float64]:
    _, lengths, axes = np.linalg.svd(samples, full_matrices=False)
    variance = np.cumsum(lengths**2)
    return axes[: np.searchsorted(variance, KEPT_VARIANCE * variance[-1]) + 1].T
