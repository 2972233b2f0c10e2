"""Whether two pictures of one size differ by more than resizing and compression explain.

An encoder's errors are spread over everything that has detail, and fade when they are averaged.
A change is in one place, or survives averaging. So the worst tile is held against the usual one.
All figures are in levels of 255. `python -m benchmarks.dupes` checks the limits from both sides.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.dupes.records import Difference
from twinprint.media import Pixels

Floats = NDArray[np.floating[Any]]

_TILE = 12
_SAMPLES = 20_000
_SOFTER = 0.45
"""Below this share of the other's finest detail, a picture has fewer real pixels than it says."""


@dataclass(frozen=True)
class Limit:
    """The worst tile may be off by `floor` plus `margin` times the usual one, up to `most`."""

    floor: float
    margin: float
    most: float

    def excess(self, usual: float, worst: float) -> float:
        return worst / min(self.floor + self.margin * usual, self.most)


@dataclass(frozen=True)
class Limits:
    fine: Limit
    coarse: Limit
    colour: Limit
    tone: float
    tint: float
    grey: float
    """The colourfulness that rounding alone can give a grey picture."""
    shift: float
    """Pixels. Resizers disagree on where a pixel's centre and a picture's edge lie."""


@dataclass(frozen=True)
class Residue:
    """What is left between two pictures. Each pair of figures is the usual tile and the worst."""

    fine: tuple[float, float]
    coarse: tuple[float, float]
    colour: tuple[float, float]
    tone: float
    """The mean change of brightness that depends on brightness alone."""
    tint: float
    """The mean change of colour that depends on colour and brightness alone."""
    colourfulness: tuple[float, float]
    """Lower, then higher."""

    def judge(self, limits: Limits) -> Difference | None:
        paler, richer = self.colourfulness
        changed = max(limits.fine.excess(*self.fine), limits.coarse.excess(*self.coarse)) > 1
        if richer > limits.grey and paler < 0.15 * richer:
            return "colour"
        if self.tint > limits.tint + 0.2 * self.colour[0] + 0.015 * richer:
            return "colour"
        if self.tone > limits.tone + 0.2 * self.coarse[0]:
            return "content" if self.coarse[1] > limits.coarse.most else "tone"
        if changed:
            return "content"
        return "colour" if limits.colour.excess(*self.colour) > 1 else None


def difference(first: Pixels, second: Pixels, limits: Limits) -> Difference | None:
    """Both are RGB, of one size."""
    return residue(first, second, limits.shift).judge(limits)


def residue(first: Pixels, second: Pixels, shift: float) -> Residue:
    a, b = (cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32) for rgb in (first, second))
    for _ in range(2):
        softer, sharper = sorted(float(cv2.norm(grey - blur(grey, 1))) for grey in (a, b))
        if softer >= _SOFTER * sharper or min(a.shape) < 64:
            break
        a, b = _halved(a), _halved(b)
    a, b = blur(a, 0.9), blur(b, 0.9)
    mean = (a + b) / 2
    tone = _tone_change(mean, b - a)
    rest = _without_resampling(mean, b - a, shift)
    contrast = np.minimum(_contrast(a, 5), _contrast(b, 5))
    coarse = blur(_halved(rest), 1.2)
    colour, tint, colourfulness = _colours(first, second)
    return Residue(
        _usual_and_worst(np.abs(rest), contrast, 100),
        _usual_and_worst(np.abs(coarse), _halved(contrast), 200),
        colour,
        tone,
        tint,
        colourfulness,
    )


def has_other_grain(first: Pixels, second: Pixels) -> bool:
    """Whether both are grainy where they are smooth, each in its own way, as two exposures are."""
    a, b = (cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32) for rgb in (first, second))
    mean = blur(a + b, 2)
    contrast = _sample(_contrast(mean, 7))
    smooth = contrast <= np.quantile(contrast, 0.25)
    a, b = (_sample(grey - blur(grey, 1))[smooth] for grey in (a, b))
    if len(a) < 500 or min(np.median(np.abs(a)), np.median(np.abs(b))) < 0.7:
        return False
    return bool(np.mean(np.sign(a) == np.sign(b)) < 0.68)


def blur(pixels: Floats, sigma: float) -> Floats:
    side = 2 * int(2.5 * sigma) + 1
    return cv2.GaussianBlur(pixels, (side, side), sigma, borderType=cv2.BORDER_REPLICATE)


def _halved(pixels: NDArray[np.generic]) -> Floats:
    height, width = pixels.shape[:2]
    even = pixels[: max(1, height // 2 * 2), : max(1, width // 2 * 2)]
    return cv2.resize(even, (max(1, width // 2), max(1, height // 2)), interpolation=cv2.INTER_AREA)


def _contrast(pixels: Floats, side: int) -> Floats:
    return cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))


def _sample(pixels: Floats) -> Floats:
    """An even spread of pixels. The step is odd, so that it keeps to no place in a JPEG block."""
    step = int((pixels.shape[0] * pixels.shape[1] / _SAMPLES) ** 0.5) | 1
    return pixels[::step, ::step].reshape(-1, *pixels.shape[2:])


def _fit(terms: Floats, target: Floats) -> Floats:
    """Least squares, with a little damping for terms that a flat picture leaves at zero."""
    wide = terms.astype(np.float64)
    return np.linalg.solve(wide.T @ wide + np.eye(wide.shape[1]), wide.T @ target).astype("f4")


def _tone_change(mean: Floats, change: Floats) -> float:
    level = _sample(blur(_halved(mean), 2)) / 128 - 1
    terms = np.stack([level**0, level, level**2], 1)
    return float(np.abs(terms @ _fit(terms, _sample(blur(_halved(change), 2)))).mean())


def _without_resampling(mean: Floats, change: Floats, shift: float) -> Floats:
    """`change` less what a slight shift, stretch, softening or sharpening accounts for."""
    height, width = mean.shape
    across, down = (cv2.Sobel(mean, -1, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
    terms = [
        across,
        across * np.linspace(-1, 1, width, dtype=np.float32),
        down,
        down * np.linspace(-1, 1, height, dtype=np.float32)[:, None],
        cv2.Sobel(mean, -1, 2, 0, ksize=1),
        cv2.Sobel(mean, -1, 0, 2, ksize=1),
        mean - blur(mean, 2),
    ]
    weights = _fit(np.stack([_sample(term) for term in terms], 1), _sample(change))
    if np.abs(weights[:4]).max() > shift:
        return change
    for term, weight in zip(terms, weights, strict=True):
        change = cv2.scaleAdd(term, -float(weight), change)
    return _without_rim(change)


def _without_rim(error: Floats) -> Floats:
    """Resizers invent what lies past the edge, each in its own way."""
    error[[0, -1]] *= 0.3
    error[:, [0, -1]] *= 0.3
    return error


def _usual_and_worst(error: Floats, contrast: Floats, scale: float) -> tuple[float, float]:
    """An error counts half where the contrast around it is `scale`."""
    worst, detail = _tile_maxima(error / (1 + contrast / scale)), _tile_maxima(contrast)
    # An empty margin has no errors, and says nothing about the encoder.
    busy = worst[detail >= 0.25 * np.quantile(detail, 0.98)]
    return float(np.quantile(busy, 0.6)), float(worst.max())


def _tile_maxima(values: Floats) -> Floats:
    square = np.ones((_TILE, _TILE), np.uint8)
    return cv2.dilate(values, square, anchor=(0, 0))[::_TILE, ::_TILE]


def _colours(
    first: Pixels, second: Pixels
) -> tuple[tuple[float, float], float, tuple[float, float]]:
    """Encoders keep colour coarsely, so it is compared at a quarter of the size."""
    a, b = (
        blur(cv2.cvtColor(_halved(_halved(rgb).astype("f4")), cv2.COLOR_RGB2YCrCb), 1) - 0.5
        for rgb in (first, second)
    )
    mean, change = (a + b) / 2, (b - a)[..., 1:]
    terms = _sample(mean) / 128
    terms = np.c_[terms, np.ones(len(terms), np.float32)]
    tint = np.linalg.norm(terms @ _fit(terms, _sample(change)), axis=1).mean()
    edges = np.minimum(_contrast(a, 5), _contrast(b, 5))
    contrast = edges[..., 1] + edges[..., 2] + edges[..., 0] / 8
    paler, richer = sorted(float(np.hypot(*_sample(c)[:, 1:].T).mean()) for c in (a, b))
    error = _without_rim(np.hypot(change[..., 0], change[..., 1]))
    return _usual_and_worst(error, contrast, 40), float(tint), (paler, richer)
