"""A still's values as they are stored, for pictures that 8 bits do not do justice to."""

from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.media.base import Pixels
from twinprint.media.resize import as_rgb

Samples = NDArray[Any]


class SampleReader:
    """For PNG, TIFF and Netpbm, in which Pillow keeps only 8 bits of a colour."""

    def __init__(self, file: IO[bytes]) -> None:
        self._data = np.frombuffer(file.read(), np.uint8)

    def page(self, number: int) -> Samples | None:
        """Grey, BGR or BGRA, with no profile applied. None if it is of a kind that is not read."""
        try:
            _, pages = cv2.imdecodemulti(
                self._data, cv2.IMREAD_UNCHANGED, None, (number, number + 1)
            )
        except cv2.error:
            return None
        return np.nan_to_num(pages[0], posinf=0, neginf=0, copy=False) if pages else None


def own_range(*pages: Samples) -> tuple[float, float]:
    """The lowest and highest value, leaving out the few that a hot pixel or a label has."""
    spread = [
        _colours(page)[:: 1 + len(page) // 512, :: 1 + page.shape[1] // 512] for page in pages
    ]
    ends = np.array([np.quantile(each, (0.001, 0.999)) for each in spread])
    return float(ends.min()), float(ends.max())


def stretched(page: Samples, low: float, high: float) -> Pixels:
    """RGB, in which `low` is black and `high` is white."""
    levels = (_colours(page).astype(np.float32) - low) * (255 / (high - low or 1))
    return as_rgb(np.rint(levels.clip(0, 255)).astype(np.uint8, order="C"))


def _colours(page: Samples) -> Samples:
    return page if page.ndim == 2 else page[..., 2::-1]
