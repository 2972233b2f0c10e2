"""A close look at two videos, played side by side.

Every frame of each must have its like in the other at about the same time. Those pairs are then
averaged a second at a time, which wears an encoder's noise away and leaves a caption or a logo.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import prod

import cv2
import numpy as np

from twinprint.dupes.difference import difference_in
from twinprint.dupes.lineage import Spectra
from twinprint.dupes.records import Advantage, Verdict
from twinprint.media import Picture, Pixels, Size, Video, fit_area
from twinprint.media.resize import turn_size, turn_upright
from twinprint.sameness import VIDEO, Limit, changes_between, common_size
from twinprint.sameness.arrays import Floats

_AREA = 960 * 540
_GLIMPSE_AREA = 64 * 36
_SLACK = 0.11
"""Seconds by which a change of container or frame rate may move a frame."""
_BRIEF = 0.13
"""Seconds for which frames may lack a like, since a lower frame rate drops them."""
_GLIMPSE = Limit(14, 7, 48)
_AVERAGED = 3
_SPECTRA_FRAMES = 12


@dataclass
class _Frame:
    time: float
    picture: Picture
    turn: int
    glimpse_size: Size
    has_like: bool = False

    @cached_property
    def glimpse(self) -> Floats:
        return self.grey(self.glimpse_size).astype(np.float32)

    def grey(self, size: Size | None = None) -> Pixels:
        return turn_upright(self.picture.grey(size and turn_size(size, self.turn)), self.turn)

    def rgb(self, size: Size) -> Pixels:
        return turn_upright(self.picture.rgb(turn_size(size, self.turn)), self.turn)


class _Player:
    """Holds the frames of a video that are on screen near one moment."""

    def __init__(self, video: Video, turn: int, glimpse_size: Size) -> None:
        self._frames = (_Frame(*each, turn, glimpse_size) for each in video.frames())
        self._held: list[_Frame] = []
        self._alone = 0.0

    def __iter__(self) -> Iterator[_Frame]:
        return self._frames

    def near(self, time: float, slack: float) -> list[_Frame]:
        while not self._held or self._held[-1].time <= time + slack:
            if (frame := next(self._frames, None)) is None:
                break
            self._held.append(frame)
        while len(self._held) > 1 and self._held[1].time <= time - slack:
            gone = self._held.pop(0)
            self._alone = 0 if gone.has_like else self._alone + self._held[0].time - gone.time
            if self._alone > _BRIEF:
                raise _Differs
        return self._held


class _Differs(Exception):
    """One video shows something that the other does not."""


def compare_videos(a: Video, b: Video, turn: int, rates: tuple[float, float]) -> Verdict:
    """`turn` is the EXIF orientation that lays `b` on `a`. `rates` are in frames a second."""
    sizes = a.size, turn_size(b.size, turn)
    size = common_size(*sizes, _AREA)
    glimpse_size = fit_area(size, min(_GLIMPSE_AREA, prod(size) // 8))
    ours, theirs = _Player(a, 1, glimpse_size), _Player(b, turn, glimpse_size)
    faster_first = rates[0] >= rates[1]
    pairing = _Pairing(*((ours, theirs) if faster_first else (theirs, ours)), min(rates))
    samples: list[tuple[Pixels, Pixels]] = []
    stride = max(1, int((a.duration or 0) / _SPECTRA_FRAMES))
    try:
        for second, found in groupby(pairing, lambda pair: int(pair[0].time)):
            pairs = [pair if faster_first else pair[::-1] for pair in _spread(found)]
            x, y = (_mean([pair[side].rgb(size) for pair in pairs]) for side in (0, 1))
            if differs := difference_in(changes_between(x, y, VIDEO)):
                return Verdict(differs)
            if second % stride == 0 and len(samples) < _SPECTRA_FRAMES:
                samples.append((pairs[-1][0].grey(), pairs[-1][1].grey()))
    except _Differs:
        return Verdict("content")
    if not samples:
        return Verdict("content")
    lead, advantage = _by_detail(samples)
    if advantage != "detail" and pairing.unpaired > 0.15 * pairing.paired:
        lead, advantage = (1 if faster_first else -1), "motion"
    return Verdict(None, lead, advantage, turn != 1)


class _Pairing:
    """The frames of the faster video that the slower shows too, each with its like.

    Raises `_Differs` where either has frames without a like for more than a moment.
    """

    def __init__(self, faster: _Player, slower: _Player, rate: float) -> None:
        self._faster, self._slower, self._step = faster, slower, min(1.0, 1 / rate)
        self.paired = self.unpaired = 0

    def __iter__(self) -> Iterator[tuple[_Frame, _Frame]]:
        last_paired, held = 0.0, None
        for frame in self._faster:
            near = self._slower.near(frame.time, _SLACK + self._step / 2)
            errors = [cv2.absdiff(frame.glimpse, each.glimpse) for each in near]
            means = [float(error.mean()) for error in errors]
            best = int(np.argmin(means))
            for each, mean, error in zip(near, means, errors, strict=True):
                each.has_like |= _is_like(mean, error)
            if not _is_like(means[best], errors[best]):
                self.unpaired += 1
                if frame.time - last_paired > _BRIEF + self._step:
                    raise _Differs
                continue
            last_paired = frame.time
            # Of the frames that are like one of the slower video's, only the likest is the same.
            if held and held[2] is near[best]:
                held = min(held, (means[best], frame, near[best]), key=lambda each: each[0])
                continue
            if held:
                yield held[1:]
            self.paired += 1
            held = means[best], frame, near[best]
        if held:
            yield held[1:]


def _is_like(mean: float, error: Floats) -> bool:
    return float(error.max()) <= _GLIMPSE.given(mean)


def _spread(pairs: Iterator[tuple[_Frame, _Frame]]) -> list[tuple[_Frame, _Frame]]:
    """The first pair in each part of a second."""
    return [next(part) for _, part in groupby(pairs, lambda pair: int(pair[0].time * _AVERAGED))]


def _mean(frames: list[Pixels]) -> Pixels:
    return np.rint(np.mean(frames, axis=0, dtype=np.float32)).astype(np.uint8)


def _by_detail(samples: list[tuple[Pixels, Pixels]]) -> tuple[int, Advantage | None]:
    first, second = (prod(frame.shape) for frame in samples[0])
    if first < second:
        lead, advantage = _by_detail([(b, a) for a, b in samples])
        return -lead, advantage
    spectra = Spectra.of(samples)
    # Every encoding wears some of the middle frequencies away. The highest gain its artefacts.
    ratio = spectra.ratio(3, 10)
    if first > 1.02 * second:
        enlarged = spectra.cliff < 0.25 and ratio < 1 and spectra.ratio(10, 17) < 0.97
        return (-1, "enlarged") if enlarged else (1, "detail")
    # More contrast, as when colour tags are lost, lifts the low frequencies too. It is no detail.
    ratio /= spectra.ratio(1, 3)
    return (0, None) if abs(ratio - 1) < 0.003 else (1 if ratio > 1 else -1, "generation")
