"""From a rough guess to the homography that lays an original over a query."""

from dataclasses import replace

import numpy as np

from twinprint.media import Size
from twinprint.methods.align.register.placement import Placement, Window
from twinprint.methods.align.register.tracking import Fit, likeness, track
from twinprint.methods.align.retrieve.voting import Candidate
from twinprint.search import geometry
from twinprint.search.geometry import Points
from twinprint.search.pyramid import Pyramid

_ROUGH_AREA = 80 * 80  # pixels; most wrong guesses are dropped at this size
_FINE_AREA, _DOCUMENT_AREA = 144 * 144, 420 * 420
_LEAST_INLIERS = 7, 11, 14, 16
"""For each round, of some 48 patches."""
_CONVERGED = 0.8  # pixels by which a round still moves them


def guessed(candidate: Candidate, original: Size, query: Size) -> Placement:
    transform = candidate.transform
    if candidate.inliers is None:
        transform = transform @ geometry.to_unit(original)
    return Placement(transform, original, query)


def register(
    original: Pyramid, query: Pyramid, guess: Placement, inliers: Points | None = None
) -> Fit | None:
    """Improve a rough placement, or give it up.

    It is trusted only near its `inliers`, points of the original. Each round tracks patches there
    and a little beyond, so the fit grows over all of a copy, and stays on a cut-out.

    A guess with no inliers comes from a perceptual hash. It stands even if no patch follows it,
    since a restyled picture may have kept only its layout.
    """
    if not guess.plausible:
        return None
    untracked = Fit(guess, np.zeros((0, 2), np.float32), 0, 3, 0) if inliers is None else None
    for least in _LEAST_INLIERS:
        near = _around(guess, inliers)
        fit = refine(original, query, near)
        if fit is None or len(fit.inliers) < least:
            return untracked
        guess, inliers = fit.placement, fit.inliers
        if fit.step < _CONVERGED and _around(guess, inliers).query_share < 1.3 * near.query_share:
            break
    return fit if fit and len(fit.inliers) >= _LEAST_INLIERS[-1] else untracked


def refine(original: Pyramid, query: Pyramid, guess: Placement) -> Fit | None:
    """One round of `register`."""
    return track(original, query, Window(guess, _ROUGH_AREA), points=48, levels=1)


def polish(original: Pyramid, query: Pyramid, fit: Fit, *, closely: bool) -> Fit:
    """Last rounds on finer pixels. A blurred or noisy copy has none, and keeps its rough fit."""
    for area in (_FINE_AREA, _DOCUMENT_AREA)[: 1 + closely]:
        window = Window(_around(fit.placement, fit.inliers), area)
        finer = track(original, query, window, points=90, levels=int(area > _FINE_AREA))
        if finer and finer.share > 0.4 * fit.share:
            fit = finer
    # Patches slide along lines of text, so an exact fit of whole onto whole may be the truer.
    if whole := fit.placement.nearly_whole:
        exact, found = (likeness(original, query, p) for p in (whole, fit.placement))
        if exact > found - 0.01:
            return replace(fit, placement=whole)
    return fit


def _around(placement: Placement, points: Points | None) -> Placement:
    """Cut down to the neighbourhood of these points of the original."""
    if points is None or not len(points):
        return placement
    frame = geometry.corners(placement.original_size)
    low, high = points.min(0), points.max(0)
    margin = np.maximum(0.4 * (high - low), 0.17 * geometry.area(placement.original_region) ** 0.5)
    box = np.where(frame < 0, low - margin, high + margin).clip(frame[0], frame[2])
    near = placement.within(geometry.apply(placement.transform, box))
    return near if geometry.area(near.region) > 100 else placement
