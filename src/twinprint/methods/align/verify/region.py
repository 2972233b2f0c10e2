"""From the verifier's mask to the part of a query that shows the original, and what hides it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Floats
from twinprint.methods.align.fingerprint.thumbnail import View
from twinprint.methods.align.register.placement import Placement, Window
from twinprint.search import geometry
from twinprint.search.geometry import Points, Transform

_SHOWN, _HIDDEN = 0.5, 0.4  # of the mask
_SIDE, _CELL = 160, 5  # pixels of the grid that the mask is enlarged to
_ONE_FRAMING = 0.85
"""Where two overlap so far, a margin was covered and not cut, unless it is plain."""
_SEAM = 12  # grey levels; a stronger step counts no more, so a seam must run all along


def trimmed(original: View, query: View, placement: Placement, mask: Floats) -> Placement:
    """Without the margins that were cut off before pasting.

    The mask finds a cut to within a cell or two. A straight seam there, which only the query has,
    places it exactly.
    """
    if placement.whole:
        return placement
    window = Window(placement, _SIDE**2)
    chances, inside, to_query = _enlarged(mask, window)
    if not (shown := (chances > _SHOWN) & inside).any():
        return placement
    greys = window.original(original.grey), window.query(query.grey)
    first, second = (cv2.resize(grey, (_SIDE, _SIDE)).astype(np.float32) for grey in greys)
    one_framing = placement.query_share * placement.original_share > _ONE_FRAMING
    left, right = _ends(first, second, shown, inside, one_framing)
    top, low = _ends(first.T, second.T, shown.T, inside.T, one_framing)
    box = np.array([(left, top), (right, top), (right, low), (left, low)])
    cut = placement.within(geometry.apply(to_query, box))
    return (
        cut
        if 100 < geometry.area(cut.region) < 0.99 * geometry.area(placement.region)
        else placement
    )


def hidden(placement: Placement, mask: Floats, shown: Placement) -> list[Points]:
    """Polygons in the query, within what `trimmed` left, where the original does not show."""
    chances, _, to_query = _enlarged(mask, Window(placement, _SIDE**2))
    inner = np.zeros(chances.shape, np.uint8)
    corners = geometry.apply(np.linalg.inv(to_query), shown.region)
    cv2.fillConvexPoly(inner, np.rint(corners).astype(np.int32), 1)
    inner = cv2.erode(inner, np.ones((2 * _CELL + 1,) * 2, np.uint8), borderValue=0)
    contours, _ = cv2.findContours(
        inner & (chances < _HIDDEN), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    polygons = (cv2.approxPolyDP(contour, 1.5, True)[:, 0] for contour in contours)
    return [geometry.apply(to_query, each) for each in polygons if geometry.area(each) > _CELL**2]


def _ends(
    first: Floats,
    second: Floats,
    shown: NDArray[np.bool_],
    inside: NDArray[np.bool_],
    only_plain: bool,
) -> list[float]:
    """The left and right ends of what is shown. One that was not cut lies outside the grid."""
    shares, rows = shown.sum(0) / inside.sum(0).clip(2 * _CELL), shown.any(1)
    steps = [
        np.abs(grey[rows, 2:] - grey[rows, :-2]).clip(max=_SEAM).mean(0) for grey in (first, second)
    ]
    seams = np.pad(steps[1] - steps[0], 1)
    seams -= np.median(seams)
    kept, edges = (np.flatnonzero(a)[[0, -1]] for a in (shares > 0.3 * shares.max(), inside.any(0)))
    ends = []
    for end, edge, beyond in zip(
        kept.tolist(), edges.tolist(), (-_CELL, _SIDE + _CELL), strict=True
    ):
        start = max(0, end - 2 * _CELL)
        near = seams[start : end + 2 * _CELL + 1]
        # A gutter has a seam on each side, and it is the inner one that bounds the picture.
        strong = start + np.flatnonzero(near > max(_SEAM / 4, 0.5 * near.max()))
        at, slack = end, _CELL
        if len(strong):
            at, slack = strong[-1] - 1 if beyond < 0 else strong[0] + 1, 2
        margin = second[rows, edge : max(0, at - 2)] if beyond < 0 else second[rows, at + 3 : edge]
        is_border = margin.size > 0 and np.ptp(np.quantile(margin, (0.1, 0.9))) < _SEAM
        is_cut = abs(at - edge) > slack and (is_border or not only_plain)
        ends.append(at if is_cut else beyond)
    return ends


def _enlarged(mask: Floats, window: Window) -> tuple[Floats, NDArray[np.bool_], Transform]:
    """The mask on a finer grid, where both pictures are, and the way from there to the query."""
    size = _SIDE, _SIDE
    inside = cv2.resize(window.mask, size, interpolation=cv2.INTER_NEAREST) > 0
    return cv2.resize(mask, size), inside, window.to_query @ geometry.stretch(size, window.size)
