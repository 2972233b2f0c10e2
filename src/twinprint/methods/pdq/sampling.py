"""Hashing a whole still or video.

Meta's vPDQ hashes every int(fps)-th frame, so at 29.97 frames a second it runs ahead of the clock,
and soon meets other frames than it does in a copy at 25 or 30. A list holds exactly its frames.
A fingerprint adds the first frame of each second, which any copy has too. A query is sampled in
each of the ways that an original may have been, and scored by the best.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from twinprint.media import Media, Picture, Still, Video
from twinprint.media.timeline import ROUNDING
from twinprint.methods.pdq.hashes import Hashes, Row
from twinprint.methods.pdq.hashing import pdq

# Seconds between the samples that are taken beside Meta's.
LISTED: tuple[float, ...] = ()
STORED = (1.0,)
SOUGHT = (*STORED, *((rate - 1) * 1.001 / rate for rate in (24, 30, 60)))
"""The further ones are Meta's periods at 23.976, 29.97 and 59.94 frames a second."""


@dataclass(frozen=True)
class Sampling:
    hashes: Hashes
    """Upright."""
    orientations: NDArray[np.uint8]
    """Shape (orientations, rows, 32)."""

    def only(self, rows: NDArray[np.bool_]) -> "Sampling":
        hashes = replace(self.hashes, table=self.hashes.table[rows])
        return Sampling(hashes, self.orientations[:, rows])


def hash_media(media: Media, periods: Sequence[float] = STORED) -> Hashes:
    return _sample(media, periods, turned=False)[0].hashes


def sample_query(media: Media) -> list[Sampling]:
    """Each distinct sampling, in all eight orientations. Meta's is the first."""
    whole, taken = _sample(media, SOUGHT, turned=True)
    distinct = {rows.tobytes(): rows for rows in taken.T}
    return [whole.only(rows) for rows in distinct.values()]


def _sample(
    media: Media, periods: Sequence[float], *, turned: bool
) -> tuple[Sampling, NDArray[np.bool_]]:
    """Every picture that a sampling takes, and which takes which, in shape (rows, samplings)."""
    rows, orientations, taken = [], [], []
    for number, seconds, picture, takers in _pictures(media, periods):
        bits, quality = pdq(picture, turned=turned)
        rows.append(Row(bits[0].tobytes(), quality, number, seconds))
        orientations.append(bits)
        taken.append(takers)
    duration = media.duration if isinstance(media, Video) else None
    hashes = Hashes.of(media.kind, rows, duration)
    return Sampling(hashes, np.stack(orientations, axis=1)), np.array(taken)


def _pictures(
    media: Media, periods: Sequence[float]
) -> Iterator[tuple[int, float, Picture, list[bool]]]:
    if isinstance(media, Still):
        for number, page in enumerate(media.pages()):
            yield number, 0.0, page, [True]
            if other := page.other_ground():
                yield number, 0.0, other, [True]
    elif isinstance(media, Video):
        # An animation has no rate to count frames by, so its list goes by the clock.
        rate = media.frame_rate
        clocks = [_Clock(period, rate) for period in (periods if rate else periods or STORED)]
        for number, (seconds, frame) in enumerate(media.frames()):
            takers = [number % max(1, int(rate)) == 0] if rate else []
            takers += [clock.takes(seconds) for clock in clocks]
            if any(takers):
                yield number, seconds, frame, takers


class _Clock:
    """Takes the first frame of each second; with another period, the frame nearest each tick."""

    def __init__(self, period: float, rate: float | None) -> None:
        self._period, self._due = period, 0
        self._lead = 0.5 / rate if rate and period != 1 else ROUNDING

    def takes(self, seconds: float) -> bool:
        tick = math.floor((seconds + self._lead) / self._period)
        if taken := tick >= self._due:
            self._due = tick + 1
        return taken
