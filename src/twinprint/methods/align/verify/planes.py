"""The verifier's fixed first layer: a registered pair as planes of 32 × 32 cells.

In each band of detail they hold how much either picture has, and how well the two correlate. That
is the same whatever the pictures show, so a small network learns the rest from few examples.
"""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Floats
from twinprint.media import Pixels
from twinprint.media.base import size_of
from twinprint.methods.align.fingerprint.thumbnail import View
from twinprint.methods.align.register.placement import Placement, Window
from twinprint.methods.align.register.tracking import Fit, texture
from twinprint.methods.align.verify.recolouring import as_ycrcb, tone_residual
from twinprint.search import geometry

CELLS = 32
_SIDE = 256  # pixels, at which the finest band of a photo is read
_PIXELS = np.dstack(np.meshgrid(*[np.arange(_SIDE, dtype=np.float32)] * 2))
_Pair = list[NDArray[Any]]


def planes(original: View, query: View, window: Window, fit: Fit) -> Floats:
    """Shape (planes, CELLS, CELLS), over the `window`, with values of about ±2."""
    native = [window.original(original.grey), window.query(query.grey)]
    sharper = native[0].size > 1.6 * _SIDE**2
    how = cv2.INTER_AREA if sharper else cv2.INTER_LINEAR
    greys = [cv2.resize(grey, (_SIDE, _SIDE), interpolation=how) for grey in native]
    mask = cv2.resize(window.mask, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST)

    found, pair = [_cells(mask.astype(np.float32))], greys
    bands = _bands(greys, mask)
    found += _print(_bands(native, window.mask) if sharper else bands)
    found += [_plainness(band) for band in bands] + [_skew(band) for band in bands]
    found += _agreement(bands)
    for side in (128, 64, 32):
        pair = [cv2.pyrDown(grey) for grey in pair]
        bands = _bands(pair, cv2.resize(mask, (side, side)))
        found += _agreement(bands)
        if side == 128:
            found += [_cornerness(bands[0]), *_flow(greys, pair, mask)]
    found += _colours(original, query, fit.placement, found[0] > 0.9)
    figures = np.broadcast_to(_geometry(fit, window)[:, None, None], (12, CELLS, CELLS))
    return np.concatenate([found, figures], dtype=np.float32).clip(-3.9, 3.9)


def _cells(values: Floats, cells: int = CELLS) -> Floats:
    """The mean in each cell, and around it where a cell has few pixels."""
    if len(values) <= 2 * cells:
        values = cv2.blur(values, (3, 3))
    return cv2.resize(values, (cells, cells), interpolation=cv2.INTER_AREA)


def _bands(pair: _Pair, mask: Pixels) -> _Pair:
    """The finest detail of each, where both are."""
    inside = cv2.erode(mask, np.ones((3, 3), np.uint8))
    floats = [grey.astype(np.float32) for grey in pair]
    return [cv2.subtract(grey, cv2.GaussianBlur(grey, (5, 5), 1.2), mask=inside) for grey in floats]


def _correlation(product: Floats, first: Floats, second: Floats) -> Floats:
    """Spread out near 1, where the differences matter."""
    return np.arctanh((0.995 * product / np.sqrt((first + 0.02) * (second + 0.02))).clip(-1, 1))


def _moments(pair: _Pair, cells: int = CELLS) -> list[Floats]:
    first, second = pair
    return [_cells(a * b, cells) for a, b in ((first, second), (first, first), (second, second))]


def _agreement(bands: _Pair) -> list[Floats]:
    product, *energies = _moments(bands)
    return [_correlation(product, *energies), *(np.log(e + 0.1) / 2.5 - 0.6 for e in energies)]


def _print(bands: _Pair) -> list[Floats]:
    """At the finest that both have: the agreement, and that of the worst quarter of each cell."""
    product, first, second = _moments(bands, 2 * CELLS)
    gain = (second.sum() + 1) / (first.sum() + 1)
    floor = 0.1 * second.mean() + 0.5
    alike = (2 * gain**0.5 * product + floor) / (gain * first + second + floor)
    worst = cv2.erode(alike.astype(np.float32), np.ones((2, 2), np.uint8))[1::2, 1::2]
    halves = (cv2.resize(each, (CELLS, CELLS)) for each in (product, first, second))
    return [_correlation(*halves), np.arctanh(0.99 * worst.clip(-1, 1)) - 1]


def _plainness(band: Floats) -> Floats:
    return 2 * _cells((np.abs(band) < 0.6).astype(np.float32)) - 1


def _skew(band: Floats) -> Floats:
    """Far from 0 for ink on paper."""
    square = band * band
    return _cells(square * band) / (_cells(square) + 1) ** 1.5


def _cornerness(band: Floats) -> Floats:
    """From −1 where the edges all run one way, and so fit many others, to 1 where they run all."""
    product, across, down = _moments([cv2.Sobel(band, -1, 1, 0), cv2.Sobel(band, -1, 0, 1)])
    return 8 * (across * down - product**2) / (across + down + 0.1) ** 2 - 1


def _flow(greys: _Pair, halves: _Pair, mask: Pixels) -> Iterator[Floats]:
    """How the query must be bent to fit, and how well it then does.

    A bent page or a lens bends it smoothly, parallax and the lines of another receipt in steps.
    """
    first, second = map(texture, halves)
    finder = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_ULTRAFAST)
    finder.setFinestScale(1)
    finder.setGradientDescentIterations(8)
    flow = 2 * finder.calc(first, second, None)
    coarse = _cells(flow)
    for moves in coarse, coarse - cv2.blur(coarse, (5, 5)):
        yield np.log(np.hypot(moves[..., 0], moves[..., 1]) + 0.05) + 1
    places = _PIXELS + cv2.resize(flow, (_SIDE, _SIDE))
    bent = cv2.remap(greys[1], places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    yield _correlation(*_moments(_bands([greys[0], bent], mask)))
    # At even contrast, a stripe or a letter on top spoils only its own pixels.
    for other in second, texture(cv2.pyrDown(bent)):
        yield _correlation(*_moments([a - np.float32(128) for a in (first, other)]))


def _colours(original: View, query: View, at: Placement, inside: NDArray[Any]) -> list[Floats]:
    """Light and colour, and what one recolouring of the whole original leaves of the query's."""
    window = Window(at, 64 * 64)
    source, target = (
        as_ycrcb(cv2.resize(cv2.resize(rgb, (2 * CELLS, 2 * CELLS)), (CELLS, CELLS)))
        for rgb in (window.original(original.colour), window.query(query.colour))
    )
    residual = tone_residual(source, target, inside)
    found = [np.log(np.abs(residual[..., 0]) + 0.5) - 1]
    found += [np.log(np.hypot(a[..., 1], a[..., 2]) + 1) - 1.5 for a in (residual, source, target)]
    return [*found, source[..., 0] / 64 - 2, target[..., 0] / 64 - 2]


def _geometry(fit: Fit, window: Window) -> Floats:
    placement = fit.placement
    depths, (across, down) = np.abs(placement.depths), placement.linear[:, 0]
    corners = geometry.apply(geometry.to_unit(placement.query_size), placement.outline)
    width, height = size_of(window.mask)
    figures = [
        np.log(min(window.true_area, width * height) / 200**2),
        abs(np.log(width / height)),
        np.log(0.005 + np.log(placement.zooms[0] / placement.zooms[1])) / 1.5 + 2,
        np.log(0.005 + np.log(depths.max() / depths.min())) / 1.5 + 2,
        np.log(0.002 + abs(np.sin(2 * np.arctan2(down, across)))) / 2 + 1.5,
        np.log(0.003 + np.abs(corners - corners.round().clip(0, 1)).max()) / 1.5 + 2,
        np.log(placement.original_share + 0.01) + 1,
        np.log(placement.query_share + 0.01) + 1,
        np.log(1.01 - min(1, placement.contained)) / 1.5 + 2,
        np.log(len(fit.inliers) + 3) - 3,
        3 * fit.share - 1.5,
        np.log(fit.error + 0.03) + 1,
    ]
    return np.array(figures, np.float32)
