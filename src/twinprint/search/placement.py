"""Lay an original over a query, and move it until the pixels fit."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.search import geometry
from twinprint.search.geometry import Points, Size, Transform
from twinprint.search.pyramid import Pyramid

_ROUGH_AREA = 80 * 80  # pixels; most wrong guesses are dropped at this size
_FINE_AREA = 136 * 136
_LEAST_AREA = 48 * 48  # smaller regions are enlarged, so that the filters have room
_LEAST_SIDE = 24  # and strips are not shrunk below this
_FEWEST_POINTS = 5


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
        return bool(np.linalg.det(self.linear) < 0)

    @cached_property
    def depths(self) -> NDArray[np.floating]:
        """The perspective divisor at each of the original's corners."""
        return geometry.corners(self.original_size) @ self.transform[2, :2] + self.transform[2, 2]

    @property
    def query_share(self) -> float:
        return geometry.area(self.region) / (self.query_size[0] * self.query_size[1])

    @property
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
        frame = geometry.corners(self.query_size)
        slack = 1.2 * max(1.0, self.zoom) + 0.003 * np.array(self.query_size)
        meet = (np.abs(self.outline[:, None] - frame) < slack).all(2)
        if not (meet.sum(0) == 1).all() or not meet.any(1).all():
            return None
        corners = geometry.corners(self.original_size)
        flat = cv2.getAffineTransform(corners[:3], frame[meet.argmax(1)][:3])
        return self.moved(np.vstack([flat, (0, 0, 1)]))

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
        moved = geometry.apply(other.transform, self.original_region) - self.region
        return bool(np.abs(moved).max() < pixels * max(1.0, self.zoom))

    def moved(self, transform: Transform) -> "Placement":
        return Placement(transform, self.original_size, self.query_size)


class Window:
    """The shared part of a placement on a pixel grid of its own, as the original is turned.

    The grid is as fine as the coarser picture, or coarser still to keep within `most` pixels.
    """

    def __init__(self, placement: Placement, most: float = np.inf) -> None:
        self.placement = placement
        low = np.floor(placement.original_region.min(0) + 0.75) - 0.5
        extent = np.maximum(np.ceil(placement.original_region.max(0) + 0.25) - 0.5 - low, 1)
        self.true_area = float(extent.prod()) * min(1.0, placement.zoom) ** 2
        """How many pixels the coarser picture really has here."""
        self.scale = (max(min(self.true_area, most), _LEAST_AREA) / float(extent.prod())) ** 0.5
        self.scale = max(self.scale, min(1.0, _LEAST_SIDE / float(extent.min())))
        self._exact = most == np.inf
        width, height = (max(8, round(float(side) * self.scale)) for side in extent)
        self.size = width, height
        self.to_original = geometry.shift(*(low + 0.5)) @ geometry.stretch(self.size, tuple(extent))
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


@dataclass(frozen=True)
class Fit:
    """A placement, and how well patches of the original follow it."""

    placement: Placement
    share: float
    """Of the patches tried, those that were found where the placement puts them."""
    error: float
    """Their median distance from there, in pixels."""
    step: float
    """How far the last round moved the placement, in pixels."""


def settle(original: Pyramid, query: Pyramid, guess: Placement) -> Fit | None:
    """Improve a rough placement, or give it up.

    Patches are tracked one by one and then vote, so a caption or sticker does not pull the
    result aside, as it would a fit to all the pixels at once.
    """
    if not guess.plausible:
        return None
    fit = None
    for round_ in range(4):
        fit = nudge(original, query, guess)
        if fit is None or fit.share < (0.12, 0.2, 0.25, 0.25)[round_]:
            return None
        guess = fit.placement
        if fit.step < 0.7:
            break
    return fit if fit and fit.share >= 0.25 else None


def nudge(original: Pyramid, query: Pyramid, guess: Placement) -> Fit | None:
    """One round of `settle`."""
    return _follow(original, query, Window(guess, _ROUGH_AREA), points=48, levels=1)


def polish(original: Pyramid, query: Pyramid, fit: Fit) -> Fit:
    """A last round on finer pixels, for a fit that has settled."""
    fit = _follow(original, query, Window(fit.placement, _FINE_AREA), points=80, levels=0) or fit
    # Patches slide along lines of text, so an exact fit of whole onto whole may be the truer.
    if whole := fit.placement.whole:
        exact, found = (likeness(original, query, p) for p in (whole, fit.placement))
        if exact > found - 0.01:
            return replace(fit, placement=whole)
    return fit


def likeness(original: Pyramid, query: Pyramid, placement: Placement) -> float:
    """The correlation of the two textures."""
    window = Window(placement, _ROUGH_AREA)
    first, second = (
        texture(grey)[window.mask > 0] - np.float32(128)
        for grey in (window.original(original), window.query(query))
    )
    return float(first @ second / np.sqrt((first @ first + 1) * (second @ second + 1)))


def rough_likeness(original: Pyramid, query: Pyramid, guess: Placement) -> float:
    """The correlation of coarse detail, which a guess that is a little off leaves high."""
    window = Window(guess, 0)

    def detail(grey: NDArray[np.uint8]) -> NDArray[np.float32]:
        pixels = grey.astype(np.float32)
        band = (cv2.GaussianBlur(pixels, (5, 5), 1) - cv2.blur(pixels, (11, 11)))[window.mask > 0]
        return np.tanh(band * (band.size / (1.5 * np.abs(band).sum() + band.size + 1)))

    first, second = detail(window.original(original)), detail(window.query(query))
    return float(first @ second / np.sqrt((first @ first) * (second @ second) + 1))


def texture(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Mid-sized detail at even contrast, around 128: what is left the same by a change of tone."""
    pixels = grey.astype(np.float32)
    band = cv2.GaussianBlur(pixels, (5, 5), 0.9) - cv2.blur(pixels, (7, 7))
    strength = cv2.blur(np.abs(band), (9, 9)) + 0.7
    return (cv2.divide(band, strength, scale=30) + 128).clip(0, 255).astype(np.uint8)


def _follow(
    original: Pyramid, query: Pyramid, window: Window, *, points: int, levels: int
) -> Fit | None:
    first, second = texture(window.original(original)), texture(window.query(query))
    starts = _textured_spots(first, window.mask, points)
    if len(starts) < _FEWEST_POINTS:
        return None
    ends, tracked, difference = cv2.calcOpticalFlowPyrLK(
        first, second, starts, starts.copy(), winSize=(12, 12), maxLevel=levels,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02),
    )  # fmt: skip
    alike = (tracked.ravel() > 0) & (difference.ravel() < 24)
    if alike.sum() < _FEWEST_POINTS:
        return None
    back, errors = _best_transform(geometry.apply(window.to_query, ends[alike]), starts[alike])
    if back is None or abs(np.linalg.det(back)) < 1e-9:
        return None
    placement = window.placement.moved(np.linalg.inv(window.to_original @ back))
    close = errors < 1
    if close.sum() < _FEWEST_POINTS or not placement.plausible:
        return None
    step = np.abs(geometry.apply(back @ window.to_query, starts) - starts).max()
    return Fit(placement, float(close.sum() / len(starts)), float(np.median(errors)), float(step))


def _textured_spots(detail: NDArray[np.uint8], mask: NDArray[np.uint8], count: int) -> Points:
    """About `count` points, spread evenly over the parts of a `texture` that have any."""
    busy = (cv2.blur(cv2.absdiff(detail, np.full_like(detail, 128)), (7, 7)) > 12) & (mask > 0)
    step = max(3, min(round((np.count_nonzero(busy) / count) ** 0.5), min(mask.shape) // 3))
    y, x = np.nonzero(busy[step // 2 :: step, step // 2 :: step])
    return (np.stack([x, y], 1) * step + step // 2).astype(np.float32)


def _best_transform(source: Points, target: Points) -> tuple[Transform | None, Points]:
    """An affine transform, or a perspective one where that fits clearly better; and its errors."""

    def errors(transform: Transform) -> Points:
        return np.linalg.norm(geometry.apply(transform, source) - target, axis=1)

    flat, _ = cv2.estimateAffine2D(
        source, target, ransacReprojThreshold=0.8, maxIters=60, refineIters=2
    )
    if flat is None:
        return None, source[:0]
    best = np.vstack([flat, (0, 0, 1)])
    missed = errors(best)
    if (near := missed < 2.5).sum() >= 12 and np.minimum(missed, 1.5).mean() > 0.12:
        tilted, _ = cv2.findHomography(source[near], target[near], cv2.RANSAC, 0.8, maxIters=20)
        if tilted is not None:
            rival = errors(tilted)
            if np.minimum(rival, 1.5).mean() < 0.85 * np.minimum(missed, 1.5).mean():
                return tilted.astype(np.float64), rival
    return best, missed
