"""Which of two renditions of one sound holds more.

A lossy codec, a lower sample rate and a mix to mono all leave holes: stretches of time and
frequency, in the middle or at the sides, that the source fills.
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from twinprint.dupes.sound import Samples, Track, aligned

_RATE = 48_000
_BLOCKS = 15
"""Two minutes."""
_FRAME = 1024
_CELL = 8, 16
"""Frames and frequencies that are summed: a sixth of a second by 750 Hz."""
_AUDIBLE = 1e-5
"""Of the mean cell's power."""
_HOLES = 0.02
_EQUAL = 1e-5
"""The power of the difference, as a share of the sound's: 50 dB below it."""


@dataclass(frozen=True)
class Fidelity:
    equal: bool
    holes: tuple[float, float]
    """The share of what is audible in the other that each lacks."""
    bit_rates: tuple[float, float]

    @property
    def better(self) -> tuple[bool, bool]:
        """Whether each holds something more. Twice the bits may hold what no hole shows."""
        if self.equal:
            return False, False
        first, second = (
            self.holes[1 - n] > _HOLES
            or (self.bit_rates[n] > 2.2 * self.bit_rates[1 - n] and self.holes[n] <= _HOLES)
            for n in (0, 1)
        )
        return first, second


def fidelity(first: Track, second: Track) -> Fidelity:
    holes, audible, error, power = np.zeros(2), np.full(2, 1e-9), 0.0, 0.0
    blocks = (islice(track.blocks(_RATE, "stereo"), _BLOCKS) for track in (first, second))
    for ours, theirs in zip(*blocks, strict=False):
        a, b = aligned(ours[: len(theirs)], theirs[: len(ours)], _RATE // 4)
        if len(a) < _FRAME * _CELL[0] or not (a.any() and b.any()):
            continue
        b = b * (np.linalg.norm(a.sum(1)) / (np.linalg.norm(b.sum(1)) or 1))
        error, power = error + float(((a - b) ** 2).sum()), power + float((a**2).sum())
        cells = np.array([_cells(a), _cells(b)])
        heard = cells > _AUDIBLE * cells.mean()
        holes += (heard[::-1] & (cells < 0.1 * cells[::-1])).sum((1, 2, 3))
        audible += heard[::-1].sum((1, 2, 3))
    ours_lacks, theirs_lacks = (holes / audible).tolist()
    rates = first.bit_rate(), second.bit_rate()
    return Fidelity(error <= _EQUAL * power, (ours_lacks, theirs_lacks), rates)


def _cells(stereo: Samples) -> Samples:
    """Power by middle or side, time and frequency."""
    count = len(stereo) // (_FRAME * _CELL[0])
    left, right = stereo[: count * _FRAME * _CELL[0]].T
    frames = np.array([left + right, left - right]).reshape(2, -1, _FRAME) * np.hanning(_FRAME)
    power = np.abs(np.fft.rfft(frames)[..., 1:]) ** 2
    return power.reshape(2, count, _CELL[0], -1, _CELL[1]).sum((2, 4))
