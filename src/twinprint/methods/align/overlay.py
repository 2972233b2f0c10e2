"""An original and a query on one pixel grid, equally sharp, split into bands of detail."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Floats
from twinprint.media.base import size_of
from twinprint.methods.align.thumbnail import View
from twinprint.search.placement import Placement, Window

_SIGMAS = np.array([0.7, 1.4, 2.8, 5.6])
"""The blurs, in pixels, between which the fine, middle and coarse bands lie."""
_BLURS = np.linspace(0, 3, 31)


def _band_energy(band: int) -> NDArray[np.float64]:
    """The energy that each of `_BLURS` leaves in a band, for the 1/f spectrum of photographs."""
    low, high = (2 * (sigma**2 + _BLURS**2) for sigma in _SIGMAS[band : band + 2])
    return np.log(((low + high) / 2) ** 2 / (low * high))


_SOFTENING = np.log(_band_energy(2) / _band_energy(0))
_SOFTENING -= _SOFTENING[0]


def smooth(pixels: NDArray[Any], sigma: float) -> Floats:
    side = 2 * int(2.5 * sigma + 0.7) + 1
    return cv2.GaussianBlur(pixels.astype(np.float32, copy=False), (side, side), sigma)


class Overlay:
    """Pairs of arrays hold the original first and the query second."""

    def __init__(self, original: View, query: View, placement: Placement) -> None:
        self.window = Window(placement)
        self._views = original, query
        self.mask = self.window.mask.astype(np.float32)
        width, height = self.window.size
        self.cell = int(np.clip((width * height) ** 0.5 / 14, 7, 12))
        self.grid = max(1, round(width / self.cell)), max(1, round(height / self.cell))
        self.greys = [
            self.window.original(original.grey).astype(np.float32),
            self.window.query(query.grey).astype(np.float32),
        ]
        self._cover = [mask + 1e-4 for mask in _blurs(self.mask)]
        self.bands = [self._bands(grey) for grey in self.greys]
        self.energies = [self._energies(bands) for bands in self.bands]
        self.inside = self.cells(self.mask) > 0.6
        """The cells that both pictures show."""
        self.blur = self._relative_blur()
        """By how many pixels the query was the softer of the two; negative if the original was."""
        if abs(self.blur) > 0.45:
            sharper = int(self.blur < 0)
            self.greys[sharper] = smooth(self.greys[sharper], abs(self.blur))
            self.bands[sharper] = self._bands(self.greys[sharper])
            self.energies[sharper] = self._energies(self.bands[sharper])

    def cells(self, values: NDArray[Any]) -> Floats:
        """The mean of `values`, a picture of any size, in each cell."""
        sums = cv2.integral(values, sdepth=cv2.CV_64F)
        x, y = (
            np.arange(n + 1) * side // n for side, n in zip(size_of(values), self.grid, strict=True)
        )
        totals = np.diff(np.diff(sums[y][:, x], axis=0), axis=1)
        return (totals / np.outer(np.diff(y), np.diff(x)).clip(1)).astype(np.float32)

    @cached_property
    def products(self) -> list[Floats]:
        """For each band, the mean product of the two pictures in each cell."""
        return [self.cells(a * b) for a, b in zip(*self.bands, strict=True)]

    @cached_property
    def colours(self) -> list[Floats]:
        """Luma and two chromas around 0, at half the window's size."""
        pair = self.window.original(self._views[0].colour), self.window.query(self._views[1].colour)
        grey = np.array([0, 128, 128], np.float32)
        return [cv2.cvtColor(cv2.pyrDown(rgb), cv2.COLOR_RGB2YCrCb) - grey for rgb in pair]

    @cached_property
    def colour_mask(self) -> NDArray[np.bool_]:
        return cv2.pyrDown(self.mask, borderType=cv2.BORDER_REPLICATE) > 0.9

    def _bands(self, grey: Floats) -> list[Floats]:
        """Blurs take in only the shared part, so that its edge does not look like agreement."""
        blurs = [b / cover for b, cover in zip(_blurs(grey * self.mask), self._cover, strict=True)]
        half = cv2.resize(blurs[1], size_of(blurs[2]))
        half_mask = cv2.resize(self.mask, size_of(half))
        return [
            (blurs[0] - blurs[1]) * self.mask,
            (half - blurs[2]) * half_mask,
            (blurs[2] - blurs[3]) * half_mask,
        ]

    def _energies(self, bands: list[Floats]) -> list[Floats]:
        return [np.abs(self.cells(band * band)) for band in bands]

    def _relative_blur(self) -> float:
        (fine, _, coarse), (query_fine, _, query_coarse) = self.energies
        # The cells with most detail are the ones in which noise does not pass for it.
        shared = np.minimum(
            coarse / (coarse.mean() + 1e-6), query_coarse / (query_coarse.mean() + 1e-6)
        )
        busy = self.inside & (shared > 0.3)
        if busy.sum() < 3:
            return 0.0
        ratio = (fine + 0.02) / (coarse + 0.02) * (query_coarse + 0.02) / (query_fine + 0.02)
        softening = float(np.median(np.log(ratio[busy])))
        return float(np.sign(softening) * np.interp(abs(softening), _SOFTENING, _BLURS))


def _blurs(pixels: Floats) -> list[Floats]:
    """The picture at each of `_SIGMAS`; the last two at half size."""
    first = smooth(pixels, _SIGMAS[0])
    second = smooth(pixels, _SIGMAS[1])
    width, height = size_of(pixels)
    half = cv2.resize(second, ((width + 1) // 2, (height + 1) // 2))
    steps = np.sqrt(np.diff(_SIGMAS[1:] ** 2)) / 2
    third = smooth(half, steps[0])
    return [first, second, third, smooth(third, steps[1])]


def tone_residual(source: Floats, target: Floats, fit_on: NDArray[np.bool_]) -> Floats:
    """What is left of `target` after the best global recolouring of `source`.

    Both have shape (n, 3), luma first. The fit discounts outliers, such as a sticker.
    """
    luma, red, blue = (source / (128, 40, 40) - (1, 0, 0)).astype(np.float32).T
    square = luma * luma
    terms = np.stack(
        [np.ones_like(luma), luma, square, square * luma, red, blue, red * luma, blue * luma], 1
    )
    rows = np.flatnonzero(fit_on)
    rows = rows[:: max(1, len(rows) // 700)]
    known, wanted = terms[rows].astype(np.float64), (target - source)[rows]
    weight = np.ones(len(rows))
    for _ in range(4):
        weighted = known.T * weight
        solution = np.linalg.solve(
            weighted @ known + 1e-4 * np.eye(8) * (1 + weight.sum()), weighted @ wanted
        )
        error = np.abs(wanted - known @ solution).sum(1)
        weight = 1 / (1 + (error / (1 + error @ weight / (weight.sum() + 1e-9))) ** 2) ** 2
    return target - source - terms @ solution.astype(np.float32)
