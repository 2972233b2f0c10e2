"""The quick test for the commonest copy: the whole picture, only resized, saved again or turned."""

import cv2
import numpy as np

from twinprint.media import Pixels
from twinprint.methods.align.thumbnail import View
from twinprint.search.placement import Placement

LOG_ODDS = 12.0
"""Of a pair that passes. The command that fits the score names any look-alike that does."""
_LEAST_ZOOM = 0.5  # a smaller query lacks detail that the test would see in the original
_SQUARE = np.ones((3, 3), np.uint8)


def is_twin(original: View, query: View, placement: Placement) -> bool:
    """Whether the two agree at every spot, under a placement that maps whole onto whole."""
    whole = placement.whole
    if not whole or whole.zooms[1] < _LEAST_ZOOM:
        return False
    (a, b, _), (c, d, _), _ = whole.transform.tolist()
    upright = abs(a) > abs(b)
    seen = query.colour.softly_resized(original.size if upright else original.size[::-1])
    turned = cv2.pyrDown(seen[:: 1 if c + d > 0 else -1, :: 1 if a + b > 0 else -1])
    pair = cv2.pyrDown(original.colour.pixels), turned if upright else cv2.transpose(turned)
    first, second = (cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb) for rgb in pair)
    return _same_detail(first, second) and _same_colours(cv2.pyrDown(first), cv2.pyrDown(second))


# The limits are in grey levels. They grow at edges, and with the noise that coding has left all
# over. They are tight: a pair that fails them only takes the longer way.
def _same_detail(*pair: Pixels) -> bool:
    first, second = (cv2.extractChannel(pixels, 0) for pixels in pair)
    difference, edges = cv2.absdiff(first, second), _edges(first)
    noise = cv2.mean(difference)[0]
    return noise < min(3.2, 0.1 * cv2.mean(edges)[0]) and bool(
        cv2.addWeighted(difference, 1, edges, -0.1, 0).max() < 6 + 2 * noise
    )


def _same_colours(first: Pixels, second: Pixels) -> bool:
    difference = cv2.absdiff(first, second)
    noise = max(cv2.mean(difference))
    cast = max(abs(a - b) for a, b in zip(cv2.mean(first), cv2.mean(second), strict=True))
    faint, strong = sorted(
        sum(cv2.mean(cv2.absdiff(pixels, (0, 128, 128, 0)))[1:]) for pixels in (first, second)
    )
    return (
        noise < 2.5
        and cast < 0.8
        and faint > 0.7 * strong - 0.3
        and bool(cv2.addWeighted(difference, 1, _edges(first), -0.2, 0).max() < 7 + 4 * noise)
    )


def _edges(pixels: Pixels) -> Pixels:
    return cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, _SQUARE)
