"""Counting pixels into colour bins, through a table that remembers each colour's bin."""

from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

_BLOCK = 1 << 16
"""Pixels looked up at once: few enough that the temporaries stay in the processor's cache."""


class ColourBins:
    """A histogram of up to 256 bins, whose rule is worked out once for each colour met.

    Filling all 2²⁴ entries would take longer than describing a hundred pictures, so the table
    starts as untouched zero pages. It holds `bin ^ rare`: a zero means that the colour is new or
    in the rare bin, and either way the rule is asked.
    """

    def __init__(self, rule: Callable[[NDArray[np.int32]], NDArray[np.integer]], *, rare: int):
        """`rule` maps colours of shape (n, 3) to their bins. Few or none should fall in `rare`."""
        self._rule = rule
        self._rare = rare

    @cached_property
    def _table(self) -> NDArray[np.uint8]:
        return np.zeros(1 << 24, np.uint8)

    def count(self, rgb: NDArray[np.uint8]) -> NDArray[np.int64]:
        """The number of pixels in each of 256 bins, for a picture of shape (height, width, 3)."""
        colours = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA).view("<u4").ravel()
        colours &= 0xFFFFFF
        counts = np.zeros(256, np.int64)
        for start in range(0, len(colours), _BLOCK):
            entries = self._look_up(colours[start : start + _BLOCK])
            counts += cv2.calcHist([entries[None]], [0], None, [256], [0, 256]).ravel().astype(int)
        return counts[np.arange(256) ^ self._rare]

    def _look_up(self, colours: NDArray[np.uint32]) -> NDArray[np.uint8]:
        entries = self._table.take(colours, mode="wrap")
        if not entries.min():
            unseen = np.flatnonzero(entries == 0)
            new = colours[unseen]
            channels = new.view(np.uint8).reshape(-1, 4)[:, :3].astype(np.int32)
            entries[unseen] = self._table[new] = self._rule(channels) ^ self._rare
        return entries
