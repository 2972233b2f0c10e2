"""Plane transforms. A pixel's centre has whole coordinates, so its picture starts at −0.5."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.media.base import Size

Transform = NDArray[np.floating[Any]]
"""A 3 × 3 matrix that acts on columns (x, y, 1)."""
Points = NDArray[np.float32]
"""Shape (n, 2)."""


def stretch(source: tuple[float, float], target: tuple[float, float]) -> Transform:
    """From the pixels of a picture to those of the same picture at another size."""
    x, y = target[0] / source[0], target[1] / source[1]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def from_unit(size: Size) -> Transform:
    """From shares of a picture's width and height to its pixels."""
    return np.array([[size[0], 0, -0.5], [0, size[1], -0.5], [0, 0, 1]])


def to_unit(size: Size) -> Transform:
    x, y = 1 / size[0], 1 / size[1]
    return np.array([[x, 0, x / 2], [0, y, y / 2], [0, 0, 1]])


def apply(transform: Transform, points: NDArray[Any]) -> Points:
    return cv2.perspectiveTransform(points.astype(np.float32)[None], transform)[0]


def corners(size: Size) -> Points:
    """Clockwise from the top left."""
    right, low = size[0] - 0.5, size[1] - 0.5
    return np.array([(-0.5, -0.5), (right, -0.5), (right, low), (-0.5, low)], np.float32)


def area(polygon: Points) -> float:
    return cv2.contourArea(polygon) if len(polygon) > 2 else 0.0


def overlap(first: Points, second: Points) -> Points:
    """The polygon that two convex polygons share; it has no corners if they share nothing."""
    # Sutherland and Hodgman's clipping. OpenCV's gives wild corners where two edges coincide.
    shared, edges = first.reshape(-1, 2).tolist(), second.reshape(-1, 2).tolist()
    if len(edges) < 3:
        return second[:0]
    if cv2.contourArea(second, oriented=True) < 0:
        edges.reverse()
    for (ax, ay), (bx, by) in zip(edges, edges[1:] + edges[:1], strict=True):
        sides = [(bx - ax) * (y - ay) - (by - ay) * (x - ax) for x, y in shared]
        kept = []
        for n, (x, y) in enumerate(shared):
            if sides[n] * sides[n - 1] < 0:
                back = sides[n] / (sides[n] - sides[n - 1])
                kept.append([x + back * (shared[n - 1][0] - x), y + back * (shared[n - 1][1] - y)])
            if sides[n] >= 0:
                kept.append([x, y])
        shared = kept
    return np.array(shared, np.float32).reshape(-1, 2)


def linear_part(transform: Transform, point: NDArray[Any]) -> NDArray[np.float64]:
    """The 2 × 2 matrix that `transform` amounts to near `point`."""
    x, y, w = transform @ (point[0], point[1], 1)
    return (transform[:2, :2] - np.outer((x / w, y / w), transform[2, :2])) / w


def simplified(polygon: Points, tolerance: float) -> Points:
    """A convex polygon, clockwise, less the corners within `tolerance` of being needless."""
    polygon = cv2.convexHull(polygon)[:, 0].astype(np.float32)
    while len(polygon) > 4:
        before, after = np.roll(polygon, 1, 0) - polygon, np.roll(polygon, -1, 0) - polygon
        twice_area = np.abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0])
        bulge = twice_area / (np.linalg.norm(after - before, axis=1) + 1e-9)
        if bulge.min() > tolerance:
            break
        polygon = np.delete(polygon, bulge.argmin(), axis=0)
    return polygon
