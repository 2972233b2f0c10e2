"""The quick test for the commonest copy: the whole picture, only resized, saved again or turned."""

from collections.abc import Iterator

import cv2
import numpy as np

from twinprint.media import Pixels, Size
from twinprint.media.resize import resize
from twinprint.methods.align.thumbnail import View
from twinprint.search import geometry
from twinprint.search.placement import Placement

LOG_ODDS = 12.0
"""Of a pair that passes. The command that fits the score names any look-alike that does."""


def is_twin(original: View, query: View, placement: Placement) -> bool:
    """Whether the two agree at every spot, under a placement that maps whole onto whole."""
    if not placement.whole:
        return False
    turn = np.rint(
        np.linalg.inv(geometry.from_unit(query.size))
        @ placement.transform
        @ geometry.from_unit(original.size)
    )
    for pixels in _thumbnails(query, original.size if turn[0, 0] else original.size[::-1]):
        turned = pixels[:: int(turn[1, :2].sum()), :: int(turn[0, :2].sum())]
        turned = np.ascontiguousarray(turned if turn[0, 0] else turned.transpose(1, 0, 2))
        if turned.shape == original.colour.pixels.shape and _same_detail(original, View(turned)):
            return _same_colours(original.colour.pixels, turned)
    return False


def _thumbnails(query: View, size: Size) -> Iterator[Pixels]:
    """The query at `size`. A JPEG's thumbnail may have been made from a decode at half its size."""
    half = query.size[0] / 2, query.size[1] / 2
    if size[0] <= half[0] < 1.25 * size[0]:
        halved = cv2.resize(query.colour.pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        yield resize(halved, size, extent=half, reduced=True)
    yield query.colour.shrunk(size)


# The limits are in grey levels, and grow with the noise that coding has left all over.
# They are tight: a pair that fails them only takes the longer way.
def _same_detail(original: View, query: View) -> bool:
    first, second = (cv2.boxFilter(v.grey.pixels, cv2.CV_32F, (3, 3)) for v in (original, query))
    difference, detail = cv2.absdiff(first, second), first - cv2.blur(first, (7, 7))
    error, energy = (cv2.blur(a * a, (6, 6)) for a in (difference, detail))
    noise = cv2.mean(error)[0]
    return bool(
        noise < min(12, 0.12 * cv2.mean(energy)[0])
        and difference.max() < 5 + 5 * noise**0.5
        and (error - 0.25 * energy).max() < 5 + 5 * noise
    )


def _same_colours(*pair: Pixels) -> bool:
    first, second = (cv2.cvtColor(cv2.pyrDown(rgb), cv2.COLOR_RGB2YCrCb) for rgb in pair)
    difference = cv2.absdiff(first, second)
    noise = max(cv2.mean(difference))
    faint, strong = sorted(
        sum(cv2.mean(cv2.absdiff(a, (0, 128, 128, 0)))[1:]) for a in (first, second)
    )
    return bool(noise < 3 and difference.max() < 7 + 7 * noise and faint > 0.7 * strong - 0.3)
