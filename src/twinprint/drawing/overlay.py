"""The original laid over the query, and what differs between the two."""

from itertools import islice

import cv2
import numpy as np
from PIL import Image

from twinprint.drawing.match import PAIR_BOX, frame_at
from twinprint.drawing.sheet import MARGIN, Sheet
from twinprint.media import Media, Picture, Source, Still, Video, open_any
from twinprint.records import Finding, clock
from twinprint.workers import report

_SQUARES = 8
"""Along the longer side of the chequerboard."""


def draw_overlay(original: Source, query: Source, match: Finding) -> Image.Image:
    """For a match with a `region`. A video shows the middle of its longest segment."""
    assert match.region and match.original_region
    segment = max(match.segments, key=lambda s: s.query[1] - s.query[0], default=None)
    spans = (segment.query, segment.original) if segment else ((0, 0), (0, 0))
    times, pages = [sum(span) / 2 for span in spans], match.pages or (1, 1)
    with open_any(query, progress=report) as copy, open_any(original, progress=report) as source:
        ours, theirs = map(_picture, (copy, source), pages, times)
        scale = min(box / side for box, side in zip(PAIR_BOX, ours.size, strict=True))
        size = _scaled(ours, scale)
        region = np.array(match.region, np.float32) * scale
        # The original is reduced first, so that warping it does not alias.
        corners = np.array(match.original_region, np.float32) * np.array(theirs.size, np.float32)
        reduction = min(1.0, (cv2.contourArea(region) / max(cv2.contourArea(corners), 1)) ** 0.5)
        below, above = ours.rgb(size), theirs.rgb(_scaled(theirs, reduction))
        moment = f"at {clock(times[0])}" if isinstance(copy, Video) else ""
    laid = cv2.warpPerspective(
        above, _homography(corners * reduction, region), size, borderMode=cv2.BORDER_REPLICATE
    )
    inside = cv2.fillPoly(np.zeros(size[::-1], np.uint8), [region.round().astype(np.int32)], 1) > 0
    odd = (np.indices(size[::-1]) // max(1, max(size) // _SQUARES)).sum(axis=0) % 2 > 0
    dimmed = (laid * 0.75).astype(np.uint8)
    panels = {
        "Overlay": np.where((inside & odd)[..., None], dimmed, below),
        "Difference": np.where(inside[..., None], cv2.absdiff(laid, below), np.uint8(228)),
    }
    sheet = Sheet()
    for column, (role, pixels) in enumerate(panels.items()):
        left = MARGIN + column * (PAIR_BOX[0] + MARGIN)
        sheet.label(left, sheet.top, PAIR_BOX[0], role, moment)
        sheet.image.paste(Image.fromarray(pixels), (left, sheet.top + 30))
    sheet.top += 30 + size[1]
    return sheet.finished()


def _picture(media: Media, page: int, time: float) -> Picture:
    if isinstance(media, Video):
        return frame_at(media, time)
    assert isinstance(media, Still)
    return next(islice(media.pages(), page - 1, None))


def _scaled(picture: Picture, scale: float) -> tuple[int, int]:
    return max(1, round(picture.size[0] * scale)), max(1, round(picture.size[1] * scale))


def _homography(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Polygons measure from a pixel's corner, and OpenCV from its centre."""
    if len(source) == 3:
        return np.vstack([cv2.getAffineTransform(source - 0.5, target - 0.5), (0, 0, 1)])
    homography, _ = cv2.findHomography(source - 0.5, target - 0.5)
    return np.eye(3) if homography is None else homography
