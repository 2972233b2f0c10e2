"""Where an original lies in a query, and the grid of pixels on which the two are compared."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.media.base import Size
from twinprint.media.operations import translation
from twinprint.search import geometry
from twinprint.search.geometry import Points, Transform
from twinprint.search.pyramid import Pyramid

_LEAST_AREA = 48 * 48  # smaller regions are enlarged, so that the filters have room
_LEAST_SIDE = 24  # and strips are not shrunk below this


@dataclass(frozen=True)
class Placement:
    """Where an original lies in a query."""

    transform: Transform
    """From the original's pixels to the query's."""
    original_size: Size
    query_size: Size
    bounds: Points | None = None
    """The part of the query to which the original was cut, if that is not the query's edge."""

    @cached_property
    def outline(self) -> Points:
        """The original's corners in the query, even where they fall outside it."""
        return geometry.apply(self.transform, geometry.corners(self.original_size))

    @cached_property
    def region(self) -> Points:
        """The part that both show, in the query."""
        shared = geometry.overlap(self.outline, geometry.corners(self.query_size))
        return shared if self.bounds is None else geometry.overlap(shared, self.bounds)

    @cached_property
    def original_region(self) -> Points:
        return geometry.apply(np.linalg.inv(self.transform), self.region)

    @cached_property
    def linear(self) -> Transform:
        if not (self.transform[2, 0] or self.transform[2, 1]):
            return self.transform[:2, :2] / self.transform[2, 2]
        return geometry.linear_part(self.transform, self.original_region.mean(0))

    @cached_property
    def zooms(self) -> tuple[float, float]:
        """The query's pixels for each of the original's, in the most and least stretched way."""
        (a, b), (c, d) = self.linear.tolist()
        turning, mirroring = math.hypot(a + d, c - b) / 2, math.hypot(a - d, c + b) / 2
        return turning + mirroring, abs(turning - mirroring)

    @property
    def zoom(self) -> float:
        return (self.zooms[0] * self.zooms[1]) ** 0.5

    @property
    def mirrored(self) -> bool:
        (a, b), (c, d) = self.linear.tolist()
        return bool(a * d < b * c)

    @cached_property
    def depths(self) -> NDArray[np.floating]:
        """The perspective divisor at each of the original's corners."""
        return geometry.corners(self.original_size) @ self.transform[2, :2] + self.transform[2, 2]

    @cached_property
    def query_share(self) -> float:
        return geometry.area(self.region) / (self.query_size[0] * self.query_size[1])

    @cached_property
    def original_share(self) -> float:
        width, height = self.original_size
        return geometry.area(self.original_region) / (width * height)

    @property
    def contained(self) -> float:
        """1 if either picture holds all of the other."""
        uncut = self if self.bounds is None else self.moved(self.transform)
        return max(uncut.query_share, uncut.original_share)

    @cached_property
    def whole(self) -> "Placement | None":
        """If the corners of both pictures meet, to a pixel or two of the coarser, exactly that."""
        return self._whole_within(1.2 * max(1.0, self.zoom), 0.003)

    @property
    def nearly_whole(self) -> "Placement | None":
        return self._whole_within(2 * max(1.0, self.zoom), 0.02)

    def _whole_within(self, pixels: float, share: float) -> "Placement | None":
        met = []
        for corner in self.outline.tolist():
            ends = [at > side / 2 for at, side in zip(corner, self.query_size, strict=True)]
            for at, end, side in zip(corner, ends, self.query_size, strict=True):
                if not abs(at + 0.5 - end * side) < pixels + share * side:
                    return None
            met.append(tuple(ends))
        if len(set(met)) < 4:
            return None
        (x, y), across, _, down = met
        turn = [[across[0] - x, down[0] - x, x], [across[1] - y, down[1] - y, y], [0, 0, 1]]
        from_original = geometry.to_unit(self.original_size)
        exact = self.moved(geometry.from_unit(self.query_size) @ turn @ from_original)
        vars(exact)["whole"] = exact
        return exact

    @cached_property
    def plausible(self) -> bool:
        """Whether an edit could have done this, and left enough to compare."""
        depths = self.depths * np.sign(self.depths[0])
        return bool(
            np.isfinite(self.transform).all()
            and depths.min() > 0.2 * depths.max()
            and geometry.area(self.region) > 100
            and geometry.area(self.original_region) > 100
            and self.original_share > 0.03
            and self.zooms[0] < 5 * self.zooms[1]
        )

    def near(self, other: "Placement", pixels: float) -> bool:
        """Whether the shared part moves by less than so many pixels of the coarser picture."""
        transform = other.rescaled(self.query_size).transform
        moved = geometry.apply(transform, self.original_region) - self.region
        return bool(np.abs(moved).max() < pixels * max(1.0, self.zoom))

    def rescaled(self, query_size: Size) -> "Placement":
        """In a view of the query at another size."""
        transform = geometry.stretch(self.query_size, query_size) @ self.transform
        return Placement(transform, self.original_size, query_size)

    def within(self, bounds: Points | None) -> "Placement":
        return Placement(self.transform, self.original_size, self.query_size, bounds)

    def moved(self, transform: Transform) -> "Placement":
        return Placement(transform, self.original_size, self.query_size)


class Window:
    """The shared part of a placement on a pixel grid of its own, as the original is turned.

    The grid is as fine as the coarser picture, or coarser still to keep within `most` pixels.
    """

    def __init__(self, placement: Placement, most: float = np.inf, *, exact: bool = False) -> None:
        """An `exact` one shrinks grey pictures by just what is needed, as `Pyramid.warp` says."""
        self.placement = placement
        low = np.floor(placement.original_region.min(0) + 0.75) - 0.5
        extent = np.maximum(np.ceil(placement.original_region.max(0) + 0.25) - 0.5 - low, 1)
        self.true_area = float(extent.prod()) * min(1.0, placement.zoom) ** 2
        """How many pixels the coarser picture really has here."""
        self.scale = (max(min(self.true_area, most), _LEAST_AREA) / float(extent.prod())) ** 0.5
        self.scale = max(self.scale, min(1.0, _LEAST_SIDE / float(extent.min())))
        self._exact = exact
        width, height = (max(8, round(float(side) * self.scale)) for side in extent)
        self.size = width, height
        self.to_original = translation(*(low + 0.5)) @ geometry.stretch(self.size, tuple(extent))
        self.to_query = placement.transform @ self.to_original

    def original(self, pixels: Pyramid) -> NDArray[np.uint8]:
        """`pixels` may show the original at any size."""
        return self._sample(pixels, self.placement.original_size, self.to_original, 1.0)

    def query(self, pixels: Pyramid) -> NDArray[np.uint8]:
        return self._sample(pixels, self.placement.query_size, self.to_query, self.placement.zoom)

    @cached_property
    def mask(self) -> NDArray[np.uint8]:
        """1 where both pictures are, less a rim in which resampling mixes in their surroundings."""
        polygon = geometry.apply(np.linalg.inv(self.to_query), self.placement.region)
        mask = np.zeros(self.size[::-1], np.uint8)
        cv2.fillConvexPoly(mask, np.rint(polygon * 16).astype(np.int32), 1, shift=4)
        return cv2.erode(mask, np.ones((3, 3), np.uint8), borderValue=0)

    def _sample(
        self, pixels: Pyramid, size: Size, transform: Transform, zoom: float
    ) -> NDArray[np.uint8]:
        zoom *= pixels.size[0] / size[0] / self.scale
        transform = geometry.stretch(size, pixels.size) @ transform
        return pixels.warp(
            transform, self.size, zoom, exact=self._exact and pixels.pixels.ndim == 2
        )
