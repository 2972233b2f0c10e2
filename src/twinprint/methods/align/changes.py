"""What was covered, recoloured or changed in the part that two pictures share."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Floats
from twinprint.methods.align.overlay import Overlay, smooth, tone_residual
from twinprint.search import geometry
from twinprint.search.geometry import Points

# Grey levels. Resizing and recompressing stay under these; see docs/align.md for the check.
_LEAST_CHANGE = 7.0
_LEAST_CHROMA_CHANGE = 9.0
_NOISE_MARGIN = 5.0  # times the typical difference
_MOST_PATCHES = 24


@dataclass(frozen=True)
class Changes:
    recoloured: bool
    patches: list[Points]
    """Outlines in the query, largest first."""
    share: float
    """Of the shared part that the patches cover."""

    def __bool__(self) -> bool:
        return self.recoloured or bool(self.patches)


def find_changes(overlay: Overlay, unrest: Floats | None = None) -> Changes:
    """`unrest` is a further allowance for each pixel of the overlay, in grey levels."""
    source, target = overlay.colours
    inside = overlay.colour_mask
    if inside.sum() < 16:
        return Changes(False, [], 0.0)
    residual = tone_residual(source.reshape(-1, 3), target.reshape(-1, 3), inside.ravel())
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

    patches = _outlines(changed)
    return Changes(
        _recoloured(source[inside], recolouring[inside], float(np.median(chroma[inside]))),
        [geometry.apply(overlay.window.to_query, patch) for patch in patches[:_MOST_PATCHES]],
        min(1.0, sum(map(geometry.area, patches)) / float(overlay.mask.sum())),
    )


def _edges(pixels: Floats, side: int) -> Floats:
    """The range of values near each pixel: a slight shift or softening changes it by a share."""
    return cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))


def _stands_out(
    difference: Floats, allowance: Floats, inside: NDArray[np.bool_], least: float
) -> NDArray[np.uint8]:
    noise = float(np.median(difference[::2, ::2][inside[::2, ::2]]))
    limit = max(least, min(4 * least, 2 + _NOISE_MARGIN * 1.5 * noise))
    return ((difference > limit + allowance) & inside).astype(np.uint8)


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
