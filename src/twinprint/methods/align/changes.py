"""What was covered, recoloured or changed in the part that two pictures share."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Floats
from twinprint.media.base import size_of
from twinprint.media.operations import translation
from twinprint.methods.align.overlay import Overlay, smooth, tone_residual
from twinprint.methods.align.thumbnail import View
from twinprint.search import geometry
from twinprint.search.geometry import Points

# Grey levels. Resizing and recompressing stay under these; see docs/align.md for the check.
_LEAST_CHANGE = 7.0
_LEAST_CHROMA_CHANGE = 9.0
_NOISE_MARGIN = 5.0  # times the typical difference
_MOST_PATCHES = 24


@dataclass(frozen=True)
class Changes:
    recoloured: bool = False
    patches: Sequence[Points] = ()
    """Outlines in the query, largest first."""
    share: float = 0.0
    """Of the shared part that the patches cover."""

    bounds: Points | None = None
    """If the original was cut before it was set into the query, the part that is left."""

    def __bool__(self) -> bool:
        return self.recoloured or bool(self.patches)


def find_changes(overlay: Overlay, unrest: Floats | None = None) -> Changes:
    """`unrest` is a further allowance for each pixel of the overlay, in grey levels."""
    source, target = overlay.colours
    inside = overlay.colour_mask
    if inside.sum() < 16:
        return Changes()
    sure = inside & _where_to_fit(overlay)
    sure = sure if sure.sum() >= 16 else inside
    residual = tone_residual(source.reshape(-1, 3), target.reshape(-1, 3), sure.ravel())
    residual = residual.reshape(source.shape)
    recolouring = target - source - residual
    size = overlay.window.size

    original, query = overlay.greys
    luma = smooth(query - original - cv2.resize(recolouring[..., 0], size), 0.9)
    unrest = np.zeros_like(luma) if unrest is None else smooth(unrest, 1.5)
    allowance = _edges(original, 3) * 0.16 + unrest
    changed = _stands_out(np.abs(luma), allowance, overlay.mask > 0, _LEAST_CHANGE)
    chroma = np.linalg.norm(smooth(residual[..., 1:], 1.0), axis=2)
    # Chroma is stored coarsely, and the more so the smaller or more compressed the picture.
    bleed = _edges(source[..., 1:], 7).sum(2) * 0.2 + cv2.pyrDown(unrest) / 2
    tinted = _stands_out(chroma, bleed, inside, _LEAST_CHROMA_CHANGE)
    changed |= cv2.resize(tinted, size, interpolation=cv2.INTER_NEAREST)

    placement, bounds = overlay.window.placement, None
    if not placement.whole:
        bounds = _cut_away(changed, overlay.mask)
        # What lies around the original bleeds into its rim.
        changed &= cv2.erode(overlay.window.mask, np.ones((7, 7), np.uint8), borderValue=0)
    patches = _outlines(changed)
    return Changes(
        _recoloured(source[inside], recolouring[inside], float(np.median(chroma[inside]))),
        [geometry.apply(overlay.window.to_query, patch) for patch in patches[:_MOST_PATCHES]],
        min(1.0, sum(map(geometry.area, patches)) / float(overlay.mask.sum())),
        placement.bounds if bounds is None else geometry.apply(overlay.window.to_query, bounds),
    )


def unrest_of(frames: Sequence[View], overlay: Overlay) -> Floats:
    """How far the mean of an original's frames may be off at each pixel of an overlay.

    The query's were taken at other moments, and a tiny frame keeps its edges poorly.
    """
    greys = np.array([overlay.window.original(frame.grey) for frame in frames], np.float32)
    return np.ptp(greys, axis=0) / len(frames) ** 0.5 + 0.08 * _edges(greys.mean(0), 5) + 2


def _where_to_fit(overlay: Overlay) -> NDArray[np.bool_]:
    """Everywhere, unless so much of an inset differs that it would mislead the recolouring."""
    energy, query_energy = (energies[1] for energies in overlay.energies)
    textured = overlay.inside & (energy > 1)
    agreeing = textured & (overlay.products[1] > 0.85 * np.sqrt(energy * query_energy))
    size = size_of(overlay.colour_mask)
    if overlay.window.placement.whole or not 8 <= agreeing.sum() < 0.65 * textured.sum():
        return np.ones(size[::-1], bool)
    return cv2.resize(agreeing.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST) > 0


def _edges(pixels: Floats, side: int) -> Floats:
    """The range of values near each pixel: a slight shift or softening changes it by a share."""
    return cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))


def _stands_out(
    difference: Floats, allowance: Floats, inside: NDArray[np.bool_], least: float
) -> NDArray[np.uint8]:
    noise = float(np.median(difference[::2, ::2][inside[::2, ::2]]))
    limit = max(least, min(4 * least, 2 + _NOISE_MARGIN * 1.5 * noise))
    return ((difference > limit + allowance) & inside).astype(np.uint8)


def _cut_away(changed: NDArray[np.uint8], mask: Floats) -> Points | None:
    """Clear the margins that differ from edge to edge, and give the corners of the rest."""
    foreign = changed - 0.45 * mask
    by_columns, by_rows = _kept_box(foreign), _kept_box(foreign.T)[::-1]
    rows, columns = min(by_columns, by_rows, key=lambda box: foreign[box].sum())
    top, bottom, left, right = rows.start, rows.stop, columns.start, columns.stop
    if (bottom - top, right - left) == changed.shape:
        return None
    # The cut is blurred, so what differs right beside it does not count.
    inner = np.zeros_like(changed)
    inner[top + 4 : bottom - 4, left + 4 : right - 4] = 1
    changed &= inner
    box = geometry.corners((right - left + 2, bottom - top + 2))
    return geometry.apply(translation(left - 1, top - 1), box)


def _kept_box(foreign: Floats) -> tuple[slice, slice]:
    """The rows and columns that hold least of what is foreign, choosing the columns first."""

    def kept(sums: Floats) -> slice:
        before, after = (
            int(np.r_[0, np.cumsum(side[: len(sums) * 3 // 4])].argmax())
            for side in (sums, sums[::-1])
        )
        before, after = (width if width >= 4 else 0 for width in (before, after))
        return (
            slice(before, len(sums) - after)
            if before + after < len(sums) - 8
            else slice(0, len(sums))
        )

    rows = slice(0, len(foreign))
    for _ in range(2):
        columns = kept(foreign[rows].sum(0))
        rows = kept(foreign[:, columns].sum(1))
    return rows, columns


def _outlines(changed: NDArray[np.uint8]) -> list[Points]:
    """Convex outlines around the clusters of changed pixels, largest first."""
    crowded = cv2.boxFilter(changed, -1, (3, 3), normalize=False) >= 3
    joined = cv2.dilate(changed * crowded, np.ones((5, 5), np.uint8))
    contours, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hulls = [cv2.approxPolyDP(cv2.convexHull(contour), 0.8, True) for contour in contours]
    return sorted((h[:, 0].astype(np.float32) for h in hulls), key=geometry.area, reverse=True)


def _recoloured(source: Floats, recolouring: Floats, noise: float) -> bool:
    """Whether the global change of tone or colour is more than an encoder's doing."""
    luma, chroma = np.abs(recolouring[:, 0]), np.linalg.norm(recolouring[:, 1:], axis=1)
    colour = np.linalg.norm(source[:, 1:], axis=1)
    left = np.linalg.norm(source[:, 1:] + recolouring[:, 1:], axis=1)
    low, high = sorted((float(colour.mean()), float(left.mean())))
    return bool(
        luma.mean() > 4
        or chroma.mean() > 2 + 1.5 * noise + 0.1 * high
        or (high > 1.2 and low < 0.25 * high)  # a faintly coloured photo turned grey
    )
