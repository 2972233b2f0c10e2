"""Hashing a whole still or video."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from twinprint.media import Media, Picture, Still, Video
from twinprint.media.timeline import ROUNDING
from twinprint.methods.pdq.hashes import Hashes, Row
from twinprint.methods.pdq.hashing import pdq


def hash_media(media: Media, *, turned: bool = False) -> tuple[Hashes, NDArray[np.uint8]]:
    """The upright hashes, and all of them in shape (orientations, rows, 32)."""
    rows, orientations = [], []
    for number, seconds, picture in _pictures(media):
        bits, quality = pdq(picture, turned=turned)
        rows.append(Row(bits[0].tobytes(), quality, number, seconds))
        orientations.append(bits)
    duration = media.duration if isinstance(media, Video) else None
    return Hashes.of(media.kind, rows, duration), np.stack(orientations, axis=1)


def _pictures(media: Media) -> Iterator[tuple[int, float, Picture]]:
    if isinstance(media, Still):
        for number, page in enumerate(media.pages()):
            yield number, 0.0, page
            if other := page.other_ground():
                yield number, 0.0, other
    elif isinstance(media, Video):
        # The first frame of each second: python-threatexchange's rate.
        due = 0
        for number, (seconds, frame) in enumerate(media.frames()):
            if seconds + ROUNDING >= due:
                due = math.floor(seconds + ROUNDING) + 1
                yield number, seconds, frame
