"""The picture attacks of Nikolaidis and Pitas (section 2.5), each with one parameter.

The paper names them without defining them, so the definitions are ours. Stored `sceh-lda`
fingerprints were trained with them: changing one changes that method's version.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from twinprint.media.base import Pixels, size_of
from twinprint.media.operations import Colour, mirror, rescale, rotate, saturate
from twinprint.media.resize import resize, turn_upright

_FRAME_SHARE = 0.05
_EXIF_QUARTER_TURNS = (1, 8, 3, 6)


def _colourise(pixels: Pixels, tint: tuple[int, float]) -> Pixels:
    """Blend a share of the way towards one pure channel."""
    channel, share = tint
    matrix = np.eye(3, 4) * (1 - share)
    matrix[channel, 3] = 255 * share
    return cv2.transform(pixels, matrix)


def _crop(pixels: Pixels, share: float) -> Pixels:
    """Cut away a share of the area, keeping the centre."""
    height, width = pixels.shape[:2]
    margin = (1 - (1 - share) ** 0.5) / 2
    top, left = round(height * margin), round(width * margin)
    return pixels[top : height - top, left : width - left]


def _quantise(pixels: Pixels, colours: int) -> Pixels:
    image = Image.fromarray(pixels).quantize(colours, Image.Quantize.FASTOCTREE)
    return np.asarray(image.convert("RGB"))


def _frame(pixels: Pixels, colour: Colour) -> Pixels:
    top, left = (round(side * _FRAME_SHARE) for side in pixels.shape[:2])
    return cv2.copyMakeBorder(pixels, top, top, left, left, cv2.BORDER_CONSTANT, value=colour)


def _rotate(pixels: Pixels, degrees: float) -> Pixels:
    """Turn anticlockwise. Whatever is left after whole quarter turns leaves black corners."""
    quarters = round(degrees / 90)
    pixels = turn_upright(pixels, _EXIF_QUARTER_TURNS[quarters % 4])
    return rotate(pixels, degrees - 90 * quarters) if degrees % 90 else pixels


@cache
def _round_trip_taps(factor: int) -> NDArray[np.float32]:
    impulse = np.eye(1, 9, 4, np.float32)
    enlarged = cv2.resize(impulse, (9 * factor, 1), interpolation=cv2.INTER_CUBIC)
    return enlarged.reshape(9, factor).mean(axis=1)[2:-2]


def _up_then_down(pixels: Pixels, factor: int) -> Pixels:
    """Enlarge bicubically and average back. Both steps are linear, so together they are one
    five-tap filter, and the picture with 64 times the pixels need never exist."""
    taps = _round_trip_taps(factor)
    return cv2.sepFilter2D(pixels, -1, taps, taps, borderType=cv2.BORDER_REPLICATE)


def _down_then_up(pixels: Pixels, factor: float) -> Pixels:
    return resize(rescale(pixels, 1 / factor), size_of(pixels))


_OPERATIONS: dict[str, Callable[[Pixels, Any], Pixels]] = {
    "colourise": _colourise,
    "crop": _crop,
    "despeckle": cv2.medianBlur,
    "downsample": lambda pixels, share: rescale(pixels, 1 - share),
    "mirror": lambda pixels, _: mirror(pixels),
    "quantise": _quantise,
    "frame": _frame,
    "rotate": _rotate,
    "up-then-down": _up_then_down,
    "down-then-up": _down_then_up,
    "saturation": saturate,
    "intensity": lambda pixels, factor: cv2.convertScaleAbs(pixels, alpha=factor),
}


class Attack(NamedTuple):
    """A kind of attack with its parameter. Calling it attacks RGB pixels."""

    kind: str
    parameter: Any = None

    def __call__(self, pixels: Pixels) -> Pixels:
        return _OPERATIONS[self.kind](pixels, self.parameter)
