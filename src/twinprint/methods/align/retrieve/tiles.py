"""The keypoints of a large or crowded query, a tile at a time."""

from collections.abc import Iterator

import numpy as np

from twinprint.features.keypoints import Keypoints
from twinprint.media import fit_area
from twinprint.media.operations import translation
from twinprint.methods.align.fingerprint.keys import keypoints_at
from twinprint.methods.align.fingerprint.thumbnail import View, plain_share
from twinprint.methods.align.retrieve.candidates import CLOSE_LOOK
from twinprint.search.geometry import Transform
from twinprint.search.pyramid import Pyramid

AREA = 6_000_000
"""Pixels of the query that are read. Each of 200 photos on a sheet keeps enough of them."""
_LONG = 3  # times as long as wide
_LEAST_GUTTERS, _MOST_PAPER = 4, 0.6
_OVERLAP = 48  # pixels


def is_a_sheet(query: View) -> bool:
    """Whether a large query is long, or has pictures with plain gutters between them."""
    width, height = query.enlarged(AREA).size
    if width * height < 2 * CLOSE_LOOK.area:
        return False
    if max(width, height) > _LONG * min(width, height):
        return True
    grey = query.grey.pixels
    plain = [np.ptp(grey, axis) < 16 for axis in (0, 1)]
    gutters = sum(np.count_nonzero(line[1:] & ~line[:-1]) for line in plain)
    small = query.grey.resized(fit_area(query.size, 40_000))
    return int(gutters) >= _LEAST_GUTTERS and plain_share(small) < _MOST_PAPER


def keypoints(grey: Pyramid, *, enlarge: bool) -> Iterator[tuple[Keypoints, Transform]]:
    """With the place of each tile. To `enlarge` a small query brings out its finest blobs."""
    zoom = min(2, AREA / 3 / grey.pixels.size) if enlarge else 1
    area = CLOSE_LOOK.area / max(1, zoom)
    width, height = grey.size
    across = max(1, round(width / max(area**0.5, area / height)))
    down = max(1, round(width * height / area / across))
    for row in range(down):
        for column in range(across):
            left, top = width * column // across, height * row // down
            right, low = width * (column + 1) // across, height * (row + 1) // down
            tile = np.ascontiguousarray(grey.pixels[top : low + _OVERLAP, left : right + _OVERLAP])
            found = keypoints_at(Pyramid(tile), tile.size * max(1, zoom), CLOSE_LOOK.points)
            yield found, translation(left, top)
