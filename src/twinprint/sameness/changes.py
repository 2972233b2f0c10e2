"""The one judgement of whether two pictures are the same."""

from dataclasses import dataclass

from twinprint.media.base import Pixels, Size, fit_area, size_of
from twinprint.sameness.brightness import compare_brightness
from twinprint.sameness.colour import compare_colour
from twinprint.sameness.errors import Box
from twinprint.sameness.limits import ONE_SIZE, RESIZED, Limits
from twinprint.sameness.resampling import averaged, reduced_like

AREA = 3_200_000
"""Pixels compared at most. Print of 6 points on an A4 page is legible at this size."""
_MOST_SPOTS = 200


@dataclass(frozen=True)
class Changes:
    """What resizing and compression do not explain."""

    tone: bool = False
    """Whether brightness or contrast has changed all over."""
    colour: bool = False
    """Whether hue or saturation has."""
    spots: tuple[Box, ...] = ()
    """Where the two differ apart from that, largest first. No two boxes overlap."""

    @property
    def same(self) -> bool:
        return not (self.tone or self.colour or self.spots)


def common_size(first: Size, second: Size, area: int = AREA) -> Size:
    """The largest size, up to `area` pixels, at which neither has to be enlarged."""
    return fit_area((min(first[0], second[0]), min(first[1], second[1])), area)


def changes_between(first: Pixels, second: Pixels, limits: Limits | None = None) -> Changes:
    """Both are upright 8-bit RGB, of the same framing and any sizes. Their order does not matter.

    Without `limits`, two of one size are taken not to have been resized.
    """
    small, large = sorted((first, second), key=lambda pixels: pixels.size)
    limits = limits or (ONE_SIZE if small.shape == large.shape else RESIZED)
    size = common_size(size_of(small), size_of(large))
    ours = averaged(small, size)
    changes, rough = _at_one_size(ours, averaged(large, size), limits)
    if small.shape != large.shape and (rough or not changes.same):
        likeness = reduced_like(large, small)
        if likeness is not None:
            changes, _ = _at_one_size(ours, averaged(likeness, size), limits)
    return changes


def _at_one_size(first: Pixels, second: Pixels, limits: Limits) -> tuple[Changes, bool]:
    tone, spots, rough = compare_brightness(first, second, limits)
    colour, coloured_spots = compare_colour(first, second, limits)
    return Changes(tone, colour, _merged(spots + coloured_spots)), rough


def _merged(boxes: list[Box]) -> tuple[Box, ...]:
    """Boxes that overlap become one. So do the smallest, where there are very many."""
    boxes = sorted(boxes, key=_area)
    if len(boxes) > _MOST_SPOTS:
        boxes = [_around(boxes[: 1 - _MOST_SPOTS]), *boxes[1 - _MOST_SPOTS :]]
    apart: list[Box] = []
    for box in reversed(boxes):
        while touching := [other for other in apart if _overlap(box, other)]:
            apart = [other for other in apart if other not in touching]
            box = _around([box, *touching])
        apart.append(box)
    return tuple(sorted(apart, key=_area, reverse=True))


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def _around(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
