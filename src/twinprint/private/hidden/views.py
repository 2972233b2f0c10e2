"""What a sender looks at: a still's first page in eight orientations, or a dozen frames in two."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from twinprint.media import Media, Picture, Still, Video
from twinprint.media.base import Pixels
from twinprint.media.timeline import ROUNDING
from twinprint.methods.pdq.hashing import pdq_margins, to_hashes

FRAMES = 12
FRAME_ORIENTATIONS = 2
"""Upright, then mirrored."""
THUMBNAIL = 128
_TICKS_PER_SECOND = 4


@dataclass(frozen=True)
class View:
    """One picture in one orientation."""

    margins: NDArray[np.float64]
    """Its PDQ coefficients less their median, shape (256,)."""
    quality: int
    thumbnail: Pixels
    """Grey, `THUMBNAIL` pixels square."""

    @property
    def hash(self) -> bytes:
        return to_hashes(self.margins[None]).tobytes()


def views_of(media: Media) -> list[View]:
    """In the order of the slots. A video of few frames has fewer views than slots."""
    if isinstance(media, Still):
        return orientations(next(media.pages()))
    assert isinstance(media, Video)
    frames = choose_frames(media.frames())
    return [view for frame in frames for view in orientations(frame)[:FRAME_ORIENTATIONS]]


def orientations(picture: Picture) -> list[View]:
    margins, quality = pdq_margins(picture, turned=True)
    grey = picture.grey((THUMBNAIL, THUMBNAIL))
    flips = [grey, grey[:, ::-1], grey[::-1], grey[::-1, ::-1]]
    turned = *flips, *(each.T for each in flips)
    return [View(row, quality, each) for row, each in zip(margins, turned, strict=True)]


def choose_frames(frames: Iterable[tuple[float, Picture]]) -> list[Picture]:
    """The first frames of the roundest quarter seconds, in order; of equals, the earliest.

    A time is as round as the power of two that divides it. So whole seconds, which a catalogue
    holds, come before their fractions, and the choice spreads over a video of any length. That
    length need not be known, so the video is decoded once and few frames are held.
    """
    kept: list[tuple[float, int, Picture]] = []
    last = None
    for seconds, frame in frames:
        tick = max(0, math.floor((seconds + ROUNDING) * _TICKS_PER_SECOND))
        if last is None or tick > last:
            # The highest bit that changes is that of the roundest tick since the last frame.
            roundness = math.inf if last is None else (tick ^ last).bit_length()
            push = heapq.heappush if len(kept) < FRAMES else heapq.heappushpop
            push(kept, (roundness, -tick, frame))
            last = tick
    return [frame for _, _, frame in sorted(kept, key=lambda each: -each[1])]
