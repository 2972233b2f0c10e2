"""Blobs in scale space, and histograms of the gradients around them.

The scheme follows Lowe, "Distinctive Image Features from Scale-Invariant Keypoints" (2004). It
leaves out the doubled first octave, ranks blobs before describing any, and describes them all
in a few array operations, which makes it several times cheaper than OpenCV's SIFT.
"""

from dataclasses import dataclass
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

_ANGLE_BINS = 32
_ANGLE_SIDE, _ANGLE_STEP = 9, 0.9  # samples across, and blob scales between them
_PATCH_SIDE, _PATCH_STEP = 14, 0.85

MIRROR = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()
"""`histograms[:, MIRROR]` describes the same blobs in the mirrored picture."""


@dataclass(frozen=True)
class Keypoints:
    """Row `i` of each array belongs to keypoint `i`."""

    xy: Floats
    """Shape (n, 2), in pixels, with the first pixel's centre at 0."""
    scale: Floats
    angle: Floats
    """Radians from the x axis towards the y axis."""
    histograms: Floats
    """Shape (n, 128), of unit length."""


def _grid(side: int) -> Floats:
    """Rows x, y and 1 of a square of samples, with a border for taking differences."""
    y, x = np.mgrid[: side + 2, : side + 2] - (side + 1) / 2
    return np.stack([x.ravel(), y.ravel(), np.ones(x.size)]).astype(np.float32)


def _bell(side: int, centre: float, width: float) -> Floats:
    return np.exp(-0.5 * ((np.arange(side) - (side - 1) / 2 - centre) / width) ** 2, dtype="f4")


def _pools() -> Floats:
    """Shape (16, samples): the weight of each sample in each of 4 × 4 overlapping pools."""
    centres = (np.arange(4) - 1.5) * _PATCH_SIDE / 4.2
    line = np.stack([_bell(_PATCH_SIDE, centre, _PATCH_SIDE / 9) for centre in centres])
    line *= _bell(_PATCH_SIDE, 0, _PATCH_SIDE / 2)
    return np.kron(line, line).astype(np.float32)


_ANGLE_GRID, _PATCH_GRID, _POOLS = _grid(_ANGLE_SIDE), _grid(_PATCH_SIDE), _pools()
_ANGLE_WEIGHTS = np.kron(*[_bell(_ANGLE_SIDE, 0, 2.2)] * 2)
_ANGLE_SMOOTHING = np.exp(
    12 * np.cos(np.subtract.outer(*[np.arange(_ANGLE_BINS)] * 2) * 2 * np.pi / _ANGLE_BINS) - 12
)
_DIRECTIONS = np.stack([f(np.arange(8) * np.pi / 4) for f in (np.cos, np.sin)], 1).astype("f4")


def find_keypoints(grey: NDArray[np.uint8], count: int) -> Keypoints:
    """The `count` blobs of a grey picture that are likeliest to survive editing."""
    octaves = _scale_space(grey)
    found = [_blobs(octave, number) for number, octave in enumerate(octaves)]
    blobs = np.concatenate([np.zeros((0, 6), np.float32), *found])
    blobs = blobs[np.sort(_strongest(blobs, grey.shape, count))]
    if not len(blobs):
        empty = np.zeros((0, 128), np.float32)
        return Keypoints(empty[:, :2], empty[:, 0], empty[:, 0], empty)
    angle = _main_direction(*_gradients(octaves, blobs, 0, _ANGLE_GRID, _ANGLE_STEP))
    histograms = _histograms(*_gradients(octaves, blobs, angle, _PATCH_GRID, _PATCH_STEP))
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


def _blobs(octave: Floats, number: int) -> Floats:
    """Rows of x, y, scale (in the octave's pixels), contrast, level and octave number."""
    _, height, width = octave.shape
    page = height * width
    tall = octave.reshape(-1, width)
    contrast = cv2.absdiff(tall[height:], tall[:-height])
    inner = contrast[height:-height]
    peaks = inner >= cv2.max(cv2.dilate(inner, np.ones((3, 3), np.uint8)), _LEAST_CONTRAST)
    flat = contrast.ravel()
    at = np.flatnonzero(peaks) + page
    at = at[(flat[at] > flat[at - page]) & (flat[at] >= flat[at + page])]
    x, y = at % width, at % page // width
    at = at[(x > 1) & (x < width - 2) & (y > 1) & (y < height - 2)]

    moves = np.array([1, width, page, width + 1, width - 1])[:, None]
    centre, after, before = flat[at], flat[at + moves], flat[at - moves]
    bend = after + before - 2 * centre - 1e-6
    xx, yy, xy = bend[0], bend[1], (bend[3] - bend[4]) / 4
    determinant = xx * yy - xy * xy
    round_enough = (xx + yy) ** 2 * _EDGE_RATIO < determinant * (_EDGE_RATIO + 1) ** 2
    slope = (after[:3] - before[:3]) / 2
    determinant = np.maximum(determinant, 1e-12)
    level = at // page
    blobs = np.empty((len(at), 6), np.float32)
    blobs[:, 0] = at % width + ((xy * slope[1] - yy * slope[0]) / determinant).clip(-1, 1)
    blobs[:, 1] = at % page // width + ((xy * slope[0] - xx * slope[1]) / determinant).clip(-1, 1)
    blobs[:, 2] = _FIRST_BLUR * 2 ** ((level - slope[2] / np.minimum(bend[2], -1e-6)) / _LEVELS)
    blobs[:, 3], blobs[:, 4], blobs[:, 5] = centre, level, number
    return blobs[round_enough]


def _strongest(blobs: Floats, shape: tuple[int, ...], count: int) -> NDArray[np.intp]:
    """Prefer large, strong blobs, but keep one busy area, such as a caption, from taking all."""
    zoom = 2 ** blobs[:, 5]
    merit = np.sqrt(blobs[:, 3]) * (blobs[:, 2] * zoom) ** 0.6
    across, down = (blobs[:, :2] * zoom[:, None] * _AREAS // shape[::-1]).T
    area = across + _AREAS * down
    order = np.lexsort((-merit, area))
    rank = np.arange(len(order)) - np.searchsorted(area[order], area[order])
    return order[np.argsort(-merit[order] / np.sqrt(1 + rank * _AREAS**2 / count))[:count]]


def _gradients(
    octaves: list[Floats], blobs: Floats, angle: Floats | float, grid: Floats, step: float
) -> tuple[Floats, Floats]:
    """Gradients along and across `angle` around each blob, as two arrays (blob, sample)."""
    cos, sin = step * blobs[:, 2] * np.cos(angle), step * blobs[:, 2] * np.sin(angle)
    x = np.stack([cos, -sin, blobs[:, 0]], 1).astype(np.float32) @ grid
    y = np.stack([sin, cos, blobs[:, 1]], 1).astype(np.float32) @ grid
    patches = np.empty_like(x)
    bounds = np.searchsorted(blobs[:, 5], np.arange(len(octaves) + 1))
    for octave, first, last in zip(octaves, bounds, bounds[1:], strict=False):
        if first < last:
            _, height, width = octave.shape
            rows = y[first:last].clip(0, height - 1) + (blobs[first:last, 4:5] - 1) * height
            patches[first:last] = cv2.remap(
                octave[:_LEVELS].reshape(-1, width),
                x[first:last],
                rows,
                cv2.INTER_LINEAR,
                borderMode=cv2.BORDER_REPLICATE,
            )
    side = round(grid.shape[1] ** 0.5)
    square = patches.reshape(-1, side, side)
    along = square[:, 1:-1, 2:] - square[:, 1:-1, :-2]
    across = square[:, 2:, 1:-1] - square[:, :-2, 1:-1]
    return along.reshape(len(blobs), -1), across.reshape(len(blobs), -1)


def _main_direction(along: Floats, across: Floats) -> Floats:
    length, angle = cv2.cartToPolar(along, across)
    rows = np.arange(len(along))
    bins = (angle * np.float32(_ANGLE_BINS / (2 * np.pi)) + 0.5).astype(np.intp) % _ANGLE_BINS
    bins += rows[:, None] * _ANGLE_BINS
    votes = np.bincount(bins.ravel(), (length * _ANGLE_WEIGHTS).ravel(), rows.size * _ANGLE_BINS)
    votes = votes.reshape(-1, _ANGLE_BINS) @ _ANGLE_SMOOTHING
    best = votes.argmax(1)
    before, peak, after = (votes[rows, (best + move) % _ANGLE_BINS] for move in (-1, 0, 1))
    nudge = (after - before) / (2 * (2 * peak - before - after) + 1e-9)
    return ((best + nudge) * (2 * np.pi / _ANGLE_BINS)).astype(np.float32)


def _histograms(along: Floats, across: Floats) -> Floats:
    """Pool the gradients in eight directions; take square roots, as RootSIFT does."""
    count, samples = along.shape
    parts = _DIRECTIONS @ np.stack([along.ravel(), across.ravel()])
    parts -= 0.6 * cv2.magnitude(along, across).ravel()  # narrows each direction to ±53°
    np.maximum(parts, 0, out=parts)
    pooled = (parts.reshape(-1, samples) @ _POOLS.T).reshape(8, count, 16)
    flat = pooled.transpose(1, 2, 0).reshape(count, 128)
    return np.sqrt(flat / (flat.sum(1, keepdims=True) + 1e-9))
