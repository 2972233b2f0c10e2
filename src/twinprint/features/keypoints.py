"""Blobs in scale space, and histograms of the gradients around them.

The scheme follows Lowe, "Distinctive Image Features from Scale-Invariant Keypoints" (2004). It
leaves out the doubled first octave, ranks blobs before describing any, and describes them all
in a few array operations, which makes it several times cheaper than OpenCV's SIFT.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_LEVELS = 3  # for each doubling of scale
_FIRST_BLUR = 1.2  # pixels; lower than Lowe's 1.6, since the picture is not doubled
_BLURS = _FIRST_BLUR * 2 ** (np.arange(_LEVELS + 3) / _LEVELS)
_STEPS = np.sqrt(np.diff(_BLURS**2))
_LEAST_CONTRAST = 0.35  # grey levels
_EDGE_RATIO = 10.0  # Lowe, section 4.1
_SMALLEST_OCTAVE = 12  # pixels on the short side
_AREAS = 4  # blobs compete within each of this many areas across and down
_SQUARE = np.ones((3, 3), np.uint8)

_ANGLE_BINS = 32


@dataclass(frozen=True)
class Keypoints:
    """Row `i` of each array belongs to keypoint `i`."""

    xy: Floats
    """Shape (n, 2), in pixels, with the first pixel's centre at 0."""
    scale: Floats
    angle: Floats
    """Radians from the x axis towards the y axis."""
    histograms: Floats
    """Shape (n, BINS): those of the blob, then those of its surroundings."""


@dataclass(frozen=True)
class _Patch:
    """A square of samples around a blob."""

    side: int
    step: float
    """Blob scales between the samples."""
    level: int
    """Of blur, counted from the blob's."""
    pools: int = 0
    """Histograms across."""

    @cached_property
    def grid(self) -> Floats:
        """Rows x, y and 1, with a border for taking differences."""
        y, x = np.mgrid[: self.side + 2, : self.side + 2] - (self.side + 1) / 2
        return np.stack([x.ravel(), y.ravel(), np.ones(x.size)]).astype(np.float32)

    @cached_property
    def pooling(self) -> Floats:
        """Shape (histograms, samples): the weight of each sample in each overlapping pool."""
        apart = self.side / (self.pools + 0.2)
        centres = (np.arange(self.pools) - (self.pools - 1) / 2) * apart
        line = np.stack([_bell(self.side, centre, 0.47 * apart) for centre in centres])
        line *= _bell(self.side, 0, self.side / 2)
        return np.kron(line, line).astype(np.float32)

    @property
    def mirror(self) -> NDArray[np.intp]:
        bins = np.arange(8 * self.pools**2).reshape(self.pools, self.pools, 8)
        return bins[::-1, :, -np.arange(8)].ravel()


_ANGLE, _BLOB, _SURROUNDINGS = _Patch(9, 0.9, -1), _Patch(14, 0.85, -1, 4), _Patch(9, 2.5, 2, 3)
MIRROR = np.concatenate([_BLOB.mirror, len(_BLOB.mirror) + _SURROUNDINGS.mirror])
"""`histograms[:, MIRROR]` describes the same blobs in the mirrored picture."""
BINS = len(MIRROR)


def _bell(side: int, centre: float, width: float) -> Floats:
    return np.exp(-0.5 * ((np.arange(side) - (side - 1) / 2 - centre) / width) ** 2, dtype="f4")


_ANGLE_WEIGHTS = np.kron(*[_bell(_ANGLE.side, 0, 2.2)] * 2)
_ANGLE_SMOOTHING = np.exp(
    12 * np.cos(np.subtract.outer(*[np.arange(_ANGLE_BINS)] * 2) * 2 * np.pi / _ANGLE_BINS) - 12
)
# The last column takes off some of the gradient's length, which narrows each direction to ±53°.
_DIRECTIONS = np.array([(np.cos(a), np.sin(a), -0.6) for a in np.arange(8) * np.pi / 4], "f4")


def find_keypoints(grey: NDArray[np.uint8], count: int) -> Keypoints:
    """The `count` blobs of a grey picture that are likeliest to survive editing."""
    octaves = _scale_space(grey)
    peaks = [_peaks(octave, number) for number, octave in enumerate(octaves)]
    blobs = _blobs(np.hstack([np.zeros((15, 0), np.float32), *peaks]))
    blobs = blobs[np.sort(_strongest(blobs, grey.shape, count))]
    if not len(blobs):
        empty = np.zeros((0, BINS), np.float32)
        return Keypoints(empty[:, :2], empty[:, 0], empty[:, 0], empty)
    angle = _main_direction(_gradients(octaves, blobs, 0, _ANGLE))
    histograms = np.hstack(
        [_histograms(_gradients(octaves, blobs, angle, p), p) for p in (_BLOB, _SURROUNDINGS)]
    )
    zoom = 2 ** blobs[:, 5]
    return Keypoints(blobs[:, :2] * zoom[:, None], blobs[:, 2] * zoom, angle, histograms)


def _blur(source: NDArray[Any], sigma: float, out: NDArray[Any]) -> None:
    side = 2 * round(2.7 * sigma) + 1
    cv2.GaussianBlur(source, (side, side), sigma, out, borderType=cv2.BORDER_REPLICATE)


def _scale_space(grey: NDArray[np.uint8]) -> list[Floats]:
    """For each octave, an array (level, y, x) of ever more blurred pictures."""
    octaves: list[Floats] = []
    base = np.empty(grey.shape, np.float32)
    _blur(grey.astype(np.float32), (_FIRST_BLUR**2 - 0.25) ** 0.5, base)
    while min(base.shape) >= _SMALLEST_OCTAVE:
        octave = np.empty((len(_BLURS), *base.shape), np.float32)
        octave[0] = base
        for level, step in enumerate(_STEPS):
            _blur(octave[level], step, octave[level + 1])
        octaves.append(octave)
        base = octave[_LEVELS, ::2, ::2]
    return octaves


def _peaks(octave: Floats, number: int) -> Floats:
    """A column for each peak of contrast: its octave, level, y and x, then the contrast around."""
    _, height, width = octave.shape
    page = height * width
    tall = octave.reshape(-1, width)
    contrast = cv2.absdiff(tall[height:], tall[:-height])
    inner = contrast[height:-height]
    around = cv2.dilate(contrast, _SQUARE)
    peaks = inner >= cv2.max(
        cv2.max(around[: -2 * height], around[2 * height :]), around[height:-height]
    )
    peaks &= inner >= _LEAST_CONTRAST
    peaks = peaks.reshape(-1, height, width)
    peaks[:, :2] = peaks[:, -2:] = peaks[:, :, :2] = peaks[:, :, -2:] = False
    at = np.flatnonzero(peaks) + page
    moves = np.array([1, width, page, width + 1, width - 1])
    found = np.empty((15, len(at)), np.float32)
    found[0], found[1:4] = number, np.unravel_index(at, octave.shape)
    found[4:] = contrast.take(at + np.concatenate([[0], moves, -moves])[:, None])
    return found


def _blobs(peaks: Floats) -> Floats:
    """Rows of x, y, scale (in the octave's pixels), contrast, level and octave number."""
    (number, level, y, x, centre), after, before = peaks[:5], peaks[5:10], peaks[10:]
    bend = after + before - 2 * centre - 1e-6
    xx, yy, xy = bend[0], bend[1], (bend[3] - bend[4]) / 4
    determinant = xx * yy - xy * xy
    round_enough = (xx + yy) ** 2 * _EDGE_RATIO < determinant * (_EDGE_RATIO + 1) ** 2
    slope = (after[:3] - before[:3]) / 2
    determinant = np.maximum(determinant, 1e-12)
    x = x + ((xy * slope[1] - yy * slope[0]) / determinant).clip(-1, 1)
    y = y + ((xy * slope[0] - xx * slope[1]) / determinant).clip(-1, 1)
    scale = _FIRST_BLUR * np.exp2((level - slope[2] / np.minimum(bend[2], -1e-6)) / _LEVELS)
    return np.array([x, y, scale, centre, level, number]).compress(round_enough, 1).T


def _strongest(blobs: Floats, shape: tuple[int, ...], count: int) -> NDArray[np.intp]:
    """Prefer large, strong blobs, but keep one busy area, such as a caption, from taking all."""
    zoom = np.exp2(blobs[:, 5])
    merit = np.sqrt(blobs[:, 3]) * (blobs[:, 2] * zoom) ** 0.6
    across, down = (np.floor(blobs[:, n] * zoom * (_AREAS / shape[1 - n])) for n in (0, 1))
    area = across + _AREAS * down
    order = np.argsort(area + 1 / (2 + merit.astype(np.float64)))
    area = area[order]
    rank = np.arange(len(order)) - np.searchsorted(area, area)
    return order[np.argsort(-merit[order] / np.sqrt(1 + rank * _AREAS**2 / count))[:count]]


def _gradients(
    octaves: list[Floats], blobs: Floats, angle: Floats | float, patch: _Patch
) -> Floats:
    """Shape (2, sample, blob): the gradients along and across `angle` around each blob."""
    step, grid = patch.step, patch.grid
    cos, sin = step * blobs[:, 2] * np.cos(angle), step * blobs[:, 2] * np.sin(angle)
    x = np.array([cos, -sin, blobs[:, 0]], np.float32).T @ grid
    y = np.array([sin, cos, blobs[:, 1]], np.float32).T @ grid
    patches = np.empty_like(x)
    bounds = np.searchsorted(blobs[:, 5], np.arange(len(octaves) + 1))
    for octave, first, last in zip(octaves, bounds, bounds[1:], strict=False):
        if first < last:
            _, height, width = octave.shape
            rows = y[first:last].clip(0, height - 1)
            rows += (blobs[first:last, 4:5] + patch.level) * height
            cv2.remap(
                octave.reshape(-1, width),
                x[first:last],
                rows,
                cv2.INTER_LINEAR,
                patches[first:last],
                borderMode=cv2.BORDER_REPLICATE,
            )
    side = patch.side + 2
    square = cv2.transpose(patches).reshape(side, side, -1)
    gradients = np.empty((2, side - 2, side - 2, len(blobs)), np.float32)
    np.subtract(square[1:-1, 2:], square[1:-1, :-2], out=gradients[0])
    np.subtract(square[2:, 1:-1], square[:-2, 1:-1], out=gradients[1])
    return gradients.reshape(2, -1, len(blobs))


def _main_direction(gradients: Floats) -> Floats:
    length, angle = cv2.cartToPolar(*gradients)
    rows = np.arange(gradients.shape[2])
    bins = (angle * np.float32(_ANGLE_BINS / (2 * np.pi)) + 0.5).astype(np.intp) & _ANGLE_BINS - 1
    bins += rows * _ANGLE_BINS
    length *= _ANGLE_WEIGHTS[:, None]
    votes = np.bincount(bins.ravel(), length.ravel(), rows.size * _ANGLE_BINS)
    votes = votes.reshape(-1, _ANGLE_BINS) @ _ANGLE_SMOOTHING
    best = votes.argmax(1)
    before, peak, after = (votes[rows, (best + move) % _ANGLE_BINS] for move in (-1, 0, 1))
    nudge = (after - before) / (2 * (2 * peak - before - after) + 1e-9)
    return ((best + nudge) * (2 * np.pi / _ANGLE_BINS)).astype(np.float32)


def _histograms(gradients: Floats, patch: _Patch) -> Floats:
    """Pool the gradients in eight directions; take square roots, as RootSIFT does."""
    terms = np.concatenate([gradients, cv2.magnitude(*gradients)[None]]).reshape(3, -1)
    parts = _DIRECTIONS @ terms
    cv2.threshold(parts, 0, 0, cv2.THRESH_TOZERO, parts)
    pooled = patch.pooling @ parts.reshape(8, *gradients.shape[1:])
    flat = pooled.transpose(2, 1, 0).reshape(gradients.shape[2], -1)
    return np.sqrt(flat / (flat.sum(1, keepdims=True) + 1e-9))
