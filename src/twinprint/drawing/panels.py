"""A page or a frame, with the copied region and the changed parts marked on it."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from twinprint.drawing.sheet import FAINT_INK, MARGIN, Sheet, font
from twinprint.media import Picture, Size
from twinprint.records import Finding, Polygon

_REGION, _CHANGE = (0, 200, 120), (255, 40, 70)
_CORNERS = ("#ffd21f", "#2f8bff", "#ffffff", "#1c2430")
_SMOOTHING = 2
"""Pillow's lines are jagged, so they are drawn this much larger and then reduced."""


def original_panel(picture: Picture, box: Size, match: Finding | None) -> Image.Image:
    return _panel(picture, box, (1, 1), match.original_region if match else None, ())


def query_panel(picture: Picture, box: Size, match: Finding | None) -> Image.Image:
    region, changes = (match.region, match.changes) if match else (None, ())
    return _panel(picture, box, picture.size, region, changes)


def add_legend(sheet: Sheet, match: Finding, *, refused: bool) -> None:
    region = "Where the original fits best" if refused else "The copied part"
    entries = [(_REGION, f"{region}; dots of one colour are the same corner")] * bool(match.region)
    entries += [(_CHANGE, "Different" if refused else "Covered or changed")] * bool(match.changes)
    left: float = MARGIN
    for colour, text in entries:
        swatch = left, sheet.top + 2, left + 22, sheet.top + 18
        sheet.draw.rectangle(swatch, (*colour, 70 * (colour == _CHANGE)), colour, 3)
        sheet.draw.text((left + 32, sheet.top), text, FAINT_INK, font(16))
        left += 64 + font(16).getlength(text)
    sheet.top += 32 * bool(entries)


def _panel(
    picture: Picture, box: Size, unit: Size, region: Polygon | None, changes: Sequence[Polygon]
) -> Image.Image:
    """Fitted in `box`. The polygons measure the picture's width and height as `unit`."""
    scale = min(box[0] / picture.size[0], box[1] / picture.size[1])
    width, height = (max(1, round(side * scale)) for side in picture.size)
    panel = Image.fromarray(picture.rgb((width, height)))
    size = np.array([width, height]) * _SMOOTHING
    marks = Image.new("RGBA", tuple(size.tolist()), (255, 255, 255, 110 if region else 0))
    draw = ImageDraw.Draw(marks)

    def placed(polygon: Polygon) -> list[tuple[float, float]]:
        return [(x, y) for x, y in (np.array(polygon) / unit * size).tolist()]

    def outline(polygon: Polygon, colour: tuple[int, int, int], opacity: int) -> None:
        points = placed(polygon)
        draw.polygon(points, (*colour, opacity))
        draw.line([*points, *points[:2]], colour, 4 * _SMOOTHING, joint="curve")

    if region:
        outline(region, _REGION, 0)
    for change in changes:
        outline(change, _CHANGE, 70)
    radius = 7 * _SMOOTHING
    for corner, colour in zip(placed(region) if region else (), _CORNERS, strict=False):
        inside = np.minimum(np.maximum(corner, radius), size - radius).tolist()
        draw.circle(inside, radius, colour, _REGION, 2 * _SMOOTHING)
    marks = marks.reduce(_SMOOTHING)
    panel.paste(marks, mask=marks)
    return panel
