"""Putting together the pictures that a printer driver or a layout program has sliced up."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any

from twinprint.media.base import Size

Matrix = tuple[float, float, float, float, float, float]
"""From the unit square to the page, as in ISO 32000-1, section 8.3.4."""
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in points, along the picture's own rows and columns."""

_SLACK = 1.1
"""Points by which the edges of two slices may miss: programs round them to a screen's pixels."""
_DENSITIES = 1.25
"""The most by which two slices differ in their pixels to a point."""
_MOST_PAIRS = 50_000


class Piece:
    """One image on a page."""

    def __init__(self, image: Any, size: Size, matrix: Matrix) -> None:
        self.image, self.size = image, size
        a, b, c, d, e, f = matrix
        self.is_flipped = a * d - b * c < 0
        turn = math.atan2(b, a)
        self.degrees = round(math.degrees(turn), 1) % 360
        cos, sin = math.cos(turn), math.sin(turn)
        corners = [(e + x * a + y * c, f + x * b + y * d) for x in (0, 1) for y in (0, 1)]
        xs = [x * cos + y * sin for x, y in corners]
        ys = [x * sin - y * cos for x, y in corners]
        self.box: Box = min(xs), min(ys), max(xs), max(ys)
        self.on_page = _around([(x, y, x, y) for x, y in corners])


@dataclass
class Picture:
    pieces: list[Piece]
    box: Box
    size: Size

    def layout(self, size: Size) -> Iterator[tuple[Piece, tuple[int, ...]]]:
        """Where each piece goes, in the pixels of a picture of `size`."""
        for piece in self.pieces:
            shares = (
                (edge - self.box[n % 2]) / _length(self.box, n % 2)
                for n, edge in enumerate(piece.box)
            )
            yield piece, tuple(round(share * size[n % 2]) for n, share in enumerate(shares))


def pictures(pieces: list[Piece]) -> list[Picture]:
    """In the order in which they are drawn.

    Photos that touch look like tiles, so a piece that could be one is also given alone.
    """
    order = {piece: number for number, piece in enumerate(pieces)}
    shown = (each for each in pieces if min(*each.size, _length(each.box, 0), _length(each.box, 1)))
    alone = [Picture([piece], piece.box, piece.size) for piece in shown]
    joined = _joined(_joined(alone, 1), 0)
    sliced = {piece for each in joined if len(each.pieces) > 1 for piece in each.pieces}
    photos = [each for each in alone if each.pieces[0] in sliced and _may_be_photo(each.size)]
    return sorted(joined + photos, key=lambda each: min(map(order.__getitem__, each.pieces)))


def overlap(pictures: list[Picture]) -> bool:
    """Whether any lies over another. A crowded page is taken to have such a pair."""
    placed = [(set(p.pieces), _around([each.on_page for each in p.pieces])) for p in pictures]
    pairs = combinations(placed, 2)
    for (ours, a), (theirs, b) in islice(pairs, _MOST_PAIRS):
        shared = (min(a[n + 2], b[n + 2]) - max(a[n], b[n]) for n in (0, 1))
        if min(shared) > _SLACK and ours.isdisjoint(theirs):
            return True
    return next(pairs, None) is not None


def _joined(pictures: list[Picture], axis: int) -> list[Picture]:
    """Runs of pictures that follow one another along `axis`, with both sides in line."""
    across = 1 - axis
    lanes: dict[tuple[float, ...], list[Picture]] = defaultdict(list)
    for each in sorted(pictures, key=lambda each: each.box[axis]):
        sides = round(each.box[across], 1), round(each.box[across + 2], 1)
        lane = lanes[each.pieces[0].degrees, *sides]
        if lane and _continues(last := lane[-1], each, axis):
            size = list(map(max, last.size, each.size))
            size[axis] = last.size[axis] + each.size[axis]
            last.pieces += each.pieces
            last.box, last.size = _around([last.box, each.box]), (size[0], size[1])
        else:
            lane.append(Picture(list(each.pieces), each.box, each.size))
    return [each for lane in lanes.values() for each in lane]


def _continues(first: Picture, second: Picture, axis: int) -> bool:
    fewer, more = sorted((first.size[1 - axis], second.size[1 - axis]))
    return abs(second.box[axis] - first.box[axis + 2]) <= _SLACK and more <= _DENSITIES * fewer


def _may_be_photo(size: Size) -> bool:
    return min(size) >= 128 and max(size) <= 2 * min(size)


def _length(box: Box, axis: int) -> float:
    return box[axis + 2] - box[axis]


def _around(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
