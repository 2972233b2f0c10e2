"""The small picture that stands for an original."""

import io
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from twinprint.errors import FormatError
from twinprint.media import Picture, Pixels, Size, fit_area
from twinprint.search.pyramid import Pyramid

AREA = 192 * 192
_LONGEST_SIDE = 4096
_MOST_BYTES = 6500
_FINEST_STEP = 9


def thumbnail_size(size: Size, area: int = AREA) -> Size:
    width, height = fit_area(size, area)
    return min(width, _LONGEST_SIDE), min(height, _LONGEST_SIDE)


def compress(rgb: Pixels) -> bytes:
    """A JPEG within the byte budget.

    Its quantiser is nearly even across frequencies. The usual tables suit the eye; an even one
    leaves the least error for a given size, and error is what a correlation sees.
    """
    image, step = Image.fromarray(rgb), float(_FINEST_STEP)
    slope = 1 + np.add(*np.mgrid[:8, :8]).ravel() / 12
    while True:
        luma, chroma = ((step * slope * share).clip(1, 255).astype(int) for share in (1, 1.6))
        luma[0] = chroma[0] = 8
        file = io.BytesIO()
        image.save(file, "JPEG", qtables=[luma.tolist(), chroma.tolist()], optimize=True)
        if file.tell() <= _MOST_BYTES or step > 255:
            return file.getvalue()
        step *= 1.06 * (file.tell() / _MOST_BYTES) ** 1.5


def require_sound(jpeg: bytes) -> None:
    """Refuse a thumbnail that could ask for any amount of memory."""
    try:
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
            if image.mode != "RGB" or image.width * image.height > 2 * AREA:
                raise FormatError("The fingerprint's thumbnail has the wrong shape.")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise FormatError("The fingerprint's thumbnail is damaged.") from error


def decompress(jpeg: bytes) -> "View":
    """`jpeg` is one that `compress` made, or that has passed `require_sound`."""
    pixels = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
    if pixels is None:
        raise FormatError("The fingerprint's thumbnail is damaged.")
    return View(pixels)


class View:
    """One picture, original or query, ready to be sampled in grey or in colour."""

    def __init__(self, rgb: Pixels) -> None:
        self.colour = Pyramid(rgb)
        self.size = self.colour.size

    @cached_property
    def grey(self) -> Pyramid:
        return Pyramid(cv2.cvtColor(self.colour.pixels, cv2.COLOR_RGB2GRAY))

    @cached_property
    def has_detail(self) -> bool:
        """False for a solid colour, a plain gradient, or a picture that is nearly black."""
        grey = self.grey.resized(thumbnail_size(self.size))
        if min(grey.shape) < 8:
            return False
        finest = 1 if grey.size <= 32 * 32 else 3  # an icon's detail is single pixels
        middle = grey[len(grey) // 2 - 4 :][:20]  # it settles most pictures
        return any(_detailed(part, finest) > 3 + grey.size / 2500 for part in (middle, grey))


class LazyView(View):
    """A picture that is read only if its pixels are needed."""

    def __init__(self, picture: Picture, size: Size) -> None:
        self._picture, self.size = picture, size

    @cached_property
    def colour(self) -> Pyramid:  # type: ignore[override]
        return Pyramid(self._picture.rgb(self.size))


def _detailed(grey: Pixels, finest: int) -> int:
    """The number of pixels that stand out from their surroundings."""
    near, far = (cv2.boxFilter(grey, cv2.CV_32F, (side, side)) for side in (finest, 7))
    return int(np.count_nonzero(cv2.absdiff(near, far)[3:-3, 3:-3] > 3.5))
