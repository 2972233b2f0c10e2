"""Convex polygons, as arrays of shape (corners, 2)."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from twinprint.media.base import Size
from twinprint.media.operations import Matrix

Corners = NDArray[np.float64]


def frame_corners(size: Size) -> Corners:
    """Clockwise from the top left."""
    return np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]) * size


def project(corners: Corners, matrix: Matrix) -> Corners:
    moved = np.column_stack([corners, np.ones(len(corners))]) @ matrix.T
    return moved[:, :2] / moved[:, 2:]


def area(corners: ArrayLike) -> float:
    x, y = np.asarray(corners, float).reshape(-1, 2).T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)


def intersection(first: ArrayLike, second: ArrayLike) -> Corners:
    """The part that both hold; it has no corners if there is none."""
    if not area(first) or not area(second):
        return np.empty((0, 2))
    hulls = [cv2.convexHull(np.asarray(corners, np.float32)) for corners in (first, second)]
    shared_area, shared = cv2.intersectConvexConvex(hulls[0], hulls[1])
    return np.asarray(shared, float).reshape(-1, 2) if shared_area > 0 else np.empty((0, 2))


def overlap(first: ArrayLike, second: ArrayLike) -> float:
    """Intersection over union, from 0 to 1."""
    shared = area(intersection(first, second))
    return shared / (area(first) + area(second) - shared) if shared else 0.0
