"""Further keypoints of a query that shows signs of hard use. A plain stranger shows none."""

from collections.abc import Iterator

import cv2
import numpy as np

from twinprint.features.keypoints import Keypoints
from twinprint.media import fit_area
from twinprint.methods.align.fingerprint.keys import keypoints_at
from twinprint.methods.align.retrieve.candidates import CLOSE_LOOK, LARGE, LOOK, query_keypoints
from twinprint.search import geometry
from twinprint.search.geometry import Transform
from twinprint.search.pyramid import Pyramid

# Each holds for at most one in 20 unedited training photos.
_NOISY = 13  # grey levels between a typical pixel and the median around it
_SQUEEZED = 1.9  # times as long as wide
_DRAWN = 0.3  # the share that is of one exact tone, as a border or an app is


def keypoints(grey: Pyramid) -> Iterator[tuple[Keypoints, Transform]]:
    """Without its noise, in a more usual shape, and enlarged if it may be set in a page.

    With each set comes the transform from its pixels to the query's.
    """
    pixels, (width, height) = grey.pixels, grey.size
    some = np.ascontiguousarray(
        pixels[height // 4 :][: height // 2 + 1, width // 4 :][:, : width // 2 + 1]
    )
    if cv2.mean(cv2.absdiff(some, cv2.medianBlur(some, 3)))[0] > _NOISY:
        yield query_keypoints(Pyramid(cv2.medianBlur(pixels, 5)), LOOK), np.eye(3)
    if (shape := max(width / height, height / width)) > _SQUEEZED:
        squeeze = min(shape / 1.2, 2.2) ** (0.5 if width > height else -0.5)
        size = fit_area((round(width / squeeze), round(height * squeeze)), LOOK.area)
        points = query_keypoints(Pyramid(grey.softly_resized(size)), LOOK)
        yield points, geometry.stretch(size, grey.size)
    tones = np.bincount(pixels[::4, ::4].ravel() >> 1)
    if pixels.size <= LARGE and tones.max() > _DRAWN * tones.sum():
        yield (
            keypoints_at(grey, min(3 * pixels.size, CLOSE_LOOK.area), CLOSE_LOOK.points),
            np.eye(3),
        )
