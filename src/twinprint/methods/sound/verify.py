"""Verification: the two coarse spectrograms, laid together, row by row.

Added sound can only make a cell louder. So a cell that is louder in the query is hidden, and proves
nothing; one that is much quieter is *missing*, and speaks against a copy.
"""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.methods.sound import spectrogram
from twinprint.methods.sound.fingerprint import SILENCE, Track
from twinprint.methods.sound.register import Excerpt, Line
from twinprint.methods.sound.spectrogram import STRIDE, Floats

_DEPTH = 55
"""Decibels below a side's loudest cell, from where on all counts as equally quiet."""
_MISSING = 3, 9
"""Decibels too quiet, from which a cell begins to count as missing, and counts in full."""
_ALIKE = 1.6
"""Decibels. Rounding and lossy coding stay under it, and two draws of one noise do not."""
_CLEAN = 0.6
_FEWEST_ROWS = 8
_PLAIN_AGREEMENT = 0.15


class Overlay:
    """Arrays have a row for each of the original's, and a column for each band."""

    def __init__(self, frames: NDArray[np.float64], original: Floats, query: Floats) -> None:
        self.frames = frames
        """Of the query, for each row."""
        self.original, self.query = (
            np.maximum(each, max(each.max() - _DEPTH, SILENCE - 10)) for each in (original, query)
        )

    def part(self, rows: slice) -> "Overlay":
        return Overlay(self.frames[rows], self.original[rows], self.query[rows])

    @cached_property
    def details(self) -> tuple[Floats, Floats]:
        return detail(self.original), detail(self.query)

    @cached_property
    def correlation(self) -> Floats:
        """Of each row's detail, from -1 to 1."""
        ours, theirs = self.details
        return (ours * theirs).mean(1) / np.sqrt(
            ((ours**2).mean(1) + 0.3) * ((theirs**2).mean(1) + 0.3)
        )

    @cached_property
    def alike(self) -> NDArray[np.bool_]:
        """The rows that differ in nothing but volume, however plain. Silence is like silence."""
        tops = [each.max(1, keepdims=True) for each in (self.original, self.query)]
        ours, theirs = (
            np.maximum(each - top, -25)
            for each, top in zip((self.original, self.query), tops, strict=True)
        )
        audible = (ours > -25) | (theirs > -25)
        gaps = theirs - ours
        gaps -= (gaps * audible).sum(1, keepdims=True) / audible.sum(1, keepdims=True)
        close = (np.abs(gaps) * audible).sum(1) < _ALIKE * audible.sum(1)
        return close | (self.quiet[0] & self.quiet[1])

    @cached_property
    def unchanged(self) -> NDArray[np.bool_]:
        """The rows that differ by no more than lossy coding explains."""
        return self.alike | (self.correlation > _CLEAN)

    @cached_property
    def quiet(self) -> tuple[NDArray[np.bool_], ...]:
        """The rows in which the original, and the query, is all but silent."""
        sides = self.original, self.query
        return tuple(each.max(1) < max(each.max() - 40, SILENCE + 10) for each in sides)

    @cached_property
    def excess(self) -> Floats:
        """Decibels by which the query is louder than the original should be in it."""
        gaps = self.query - self.original
        ours, theirs = self.details
        # The gain is read where the two agree, and changes slowly with frequency and with time.
        near = [cv2.blur(each, (5, 5)) for each in (ours * theirs, ours**2, theirs**2)]
        agreement = np.maximum(near[0], 0) / np.sqrt((near[1] + 1) * (near[2] + 1))
        trust = agreement**4 * (self._salience + 0.05) + 1e-9
        for _ in range(2):
            by_band = _weighted_mean(gaps, trust, 0, 4)
            by_row = _weighted_mean(gaps - by_band, trust, 1, 12)
            excess = gaps - by_band - by_row
            trust = trust / (1 + np.square(np.maximum(excess, 0) / 3))
        return excess

    @cached_property
    def _salience(self) -> Floats:
        """From 0 to 1, how far each cell of the original stands above its band's usual level."""
        usual = np.sort(self.original, 0)[len(self.original) // 2]
        return np.clip((self.original - usual) / 10, 0, 1)

    @cached_property
    def missing(self) -> Floats:
        """From 0 to 1 for each cell."""
        return np.clip((-self.excess - _MISSING[0]) / (_MISSING[1] - _MISSING[0]), 0, 1)

    def variety(self) -> float:
        """About how many independent spectra make up the original: the effective rank."""
        products = self.details[0].T @ self.details[0]
        return float(np.trace(products) ** 2 / (np.square(products).sum() + 1))

    def missing_share(self) -> float:
        """Of the original's salient cells that nothing hides."""
        exposed = self._salience * (self.excess < _MISSING[0]) * self._passband
        return float((exposed * self.missing).sum() / (exposed.sum() + 1))

    @cached_property
    def _passband(self) -> NDArray[np.bool_]:
        """The bands between those that a telephone or a small loudspeaker has cut off."""
        gains = self.query.max(0) - self.original.max(0)
        passed = gains > np.median(gains) - 8
        return np.logical_or.accumulate(passed) & np.logical_or.accumulate(passed[::-1])[::-1]


def overlaid(excerpt: Excerpt, original: Track, line: Line) -> tuple[Overlay, Line] | None:
    """None if the two hardly overlap. Where they plainly agree, the line is made exact."""
    first = max(int(np.ceil(line.original(excerpt.start) / STRIDE)), 0)
    end = int(min(line.original(excerpt.end - 1), original.frames - 1) // STRIDE) + 1
    if end - first < _FEWEST_ROWS:
        return None
    held = spectrogram.band_bins(line.ratio) < spectrogram.BINS - 1
    ours = original.levels(first, end)[:, held]
    theirs = spectrogram.coarse(excerpt.magnitude, line.ratio)[:, held]
    rows = np.arange(first, end, dtype=np.float64) * STRIDE

    def laid(frames: NDArray[np.float64]) -> Overlay:
        places = (frames - excerpt.start).clip(0, len(theirs) - 1)
        before = places.astype(int).clip(max=len(theirs) - 2)
        share = (places - before).astype(np.float32)[:, None]
        return Overlay(frames, ours, theirs[before] * (1 - share) + theirs[before + 1] * share)

    overlay = laid((rows - line.offset) / line.tempo)
    if overlay.correlation.mean() < _PLAIN_AGREEMENT:
        return overlay, line
    frames, along = overlay.frames, np.linspace(-1, 1, len(rows))
    for _ in range(2):  # Lucas and Kanade's steps, for a shift and a stretch in time
        early, late = (laid(frames + by).details[1] for by in (-0.5, 0.5))
        slope, error = late - early, overlay.details[0] - (early + late) / 2
        terms = np.stack([np.ones(len(rows)), along])
        normal = terms * (slope**2).sum(1) @ terms.T + np.eye(2)
        step = np.linalg.solve(normal, terms @ (slope * error).sum(1)).clip(-1, 1)
        frames = frames + 1.3 * step @ terms
    tempo = (rows[-1] - rows[0]) / (frames[-1] - frames[0])
    if abs(tempo - 1) * len(rows) * STRIDE < 0.7:
        tempo = 1.0
    line = Line(float(rows.mean() - tempo * frames.mean()), float(tempo), line.ratio)
    return laid((rows - line.offset) / line.tempo), line


def detail(levels: Floats) -> Floats:
    """Without what is steady in a band, or smooth across bands, as a filter or a fade is."""
    detail = levels - cv2.blur(levels, (1, 15))
    return np.clip(detail - cv2.blur(detail, (13, 1)), -8, 8)


def _weighted_mean(values: Floats, weights: Floats, axis: int, spread: float) -> Floats:
    """Over all of `axis`, and over a bell of this `spread` along the other."""
    sums = (each.sum(axis, keepdims=True) for each in (values * weights, weights))
    size = (1, 6 * int(spread) + 1) if axis else (6 * int(spread) + 1, 1)
    top, bottom = (cv2.GaussianBlur(each, size, spread) for each in sums)
    return top / bottom
