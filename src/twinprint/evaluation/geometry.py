"""Regions as an evaluation records them: any convex polygon, even one with no corners left."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from twinprint.media.base import Size
from twinprint.media.operations import Matrix
from twinprint.search import geometry

Corners = NDArray[np.float64]
"""Shape (n, 2), from the picture's top left corner."""


def frame_corners(size: Size) -> Corners:
    return geometry.corners(size).astype(float) + 0.5


def project(corners: Corners, matrix: Matrix) -> Corners:
    return geometry.apply(matrix, corners).astype(float) if len(corners) else corners


def area(corners: ArrayLike) -> float:
    return geometry.area(np.asarray(corners, np.float32))


def intersection(first: ArrayLike, second: ArrayLike) -> Corners:
    if not area(first) or not area(second):
        return np.empty((0, 2))
    hulls = (cv2.convexHull(np.asarray(corners, np.float32)) for corners in (first, second))
    return geometry.overlap(*hulls).astype(float)


def overlap(first: ArrayLike, second: ArrayLike) -> float:
    """Intersection over union, from 0 to 1."""
    shared = area(intersection(first, second))
    return shared / (area(first) + area(second) - shared) if shared else 0.0
