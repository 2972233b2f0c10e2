"""How two pictures of one size differ in brightness: as a whole, and in spots."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from twinprint.media.base import Pixels
from twinprint.media.resize import as_grey
from twinprint.sameness.arrays import Floats, blur, contrast, fit, halved, sample
from twinprint.sameness.errors import Box, ErrorMap
from twinprint.sameness.limits import Limits
from twinprint.sameness.resampling import without_aliasing, without_filtering

_SOFTER = 0.45
"""Below this share of the other's finest detail, a picture has fewer real pixels than it says."""
_FULL_RANGE = 100
"""Pictures that span fewer levels are stretched to this many, or all dark ones would be alike."""
_LEAST_RANGE = 8
_CLIPPING = 0.04
"""Ringing that is cut off at black or white moves the mean by up to this share of the contrast."""
_ALIASING = 0.1
"""The same for aliasing, by which all the lines of a grid can gain or lose weight."""
_ROUGH = 7
"""A usual error above this is more than an encoder leaves at any common quality."""


class Brightness(NamedTuple):
    toned: bool
    spots: list[Box]
    """Those that differ apart from the tone."""
    rough: bool
    """Whether errors are so large all over that they could hide a small change."""


def compare_brightness(first: Pixels, second: Pixels, limits: Limits) -> Brightness:
    """Ever more is explained away, for as long as something is left that needs explaining."""
    a, b = _equally_sharp(as_grey(first).astype("f4"), as_grey(second).astype("f4"))
    mean, change = cv2.addWeighted(a, 0.5, b, 0.5, 0), b - a
    edges = cv2.min(*(contrast(cv2.convertScaleAbs(grey)) for grey in (a, b))).astype("f4")
    darkest, lightest, _, _ = cv2.minMaxLoc(mean)
    gain = max(1.0, _FULL_RANGE / max(lightest - darkest, _LEAST_RANGE))

    def maps(change: Floats) -> tuple[ErrorMap, ErrorMap]:
        change = change * gain if gain > 1 else change
        return (
            ErrorMap(np.abs(change), edges, 100 / gain),
            ErrorMap(np.abs(blur(halved(change), 1.2)), halved(edges), 200 / gain),
        )

    curve = _ToneCurve(mean, change, edges)
    if (tone := curve.size(_CLIPPING)) > limits.tone:
        change -= curve.at(mean)
    fine, coarse = maps(change)
    if (
        tone <= limits.tone
        and fine.worst <= limits.fine.floor
        and coarse.worst <= limits.coarse.floor
    ):
        return Brightness(False, [], False)

    limit, rough = limits.fine, False
    if (rest := without_filtering(mean, change, limits.shift)) is not None:
        fine, coarse = maps(rest)
        rough = fine.usual > _ROUGH
        suspect = (
            rough or tone > limits.tone or fine.exceeds(limit) or coarse.exceeds(limits.coarse)
        )
        if limits.aliasing and suspect:
            rest, strength = without_aliasing(mean, rest)
            fine, coarse = maps(rest)
            limit = replace(limit, floor=limit.floor + strength * limits.aliasing)
            tone = curve.size(_CLIPPING + strength * _ALIASING)
    toned = tone > limits.tone + 0.2 * coarse.usual / gain
    return Brightness(toned, fine.spots(limit) + coarse.spots(limits.coarse), rough)


def _equally_sharp(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Both a little blurred, and halved up to twice while one is far softer than the other."""
    for halvings in range(3):
        soft = blur(a, 0.9), blur(b, 0.9)
        softer, sharper = sorted((cv2.norm(a, soft[0]), cv2.norm(b, soft[1])))
        if softer >= _SOFTER * sharper or min(a.shape) < 64 or halvings == 2:
            break
        a, b = halved(a), halved(b)
    return soft


class _ToneCurve:
    """The parabola from level to change that fits best."""

    def __init__(self, mean: Floats, change: Floats, edges: Floats) -> None:
        self._levels, change, self._edges = (
            sample(cv2.blur(halved(each), (5, 5)), 1000) for each in (mean, change, edges)
        )
        x = self._levels / 128 - 1
        self._weights = fit(np.stack([np.ones_like(x), x, x * x], 1), change)

    def at(self, levels: Floats) -> Floats:
        x = levels / 128 - 1
        return self._weights[0] + x * (self._weights[1] + x * self._weights[2])

    def size(self, share: float) -> float:
        """The mean change beyond this share of the local contrast."""
        return float((np.abs(self.at(self._levels)) - share * self._edges).clip(0).mean())
