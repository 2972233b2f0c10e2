"""Edits to pictures, by name in `STILL_EDITS`.

An edit takes RGB pixels, a random generator, a strength from 0 (mild) to 1 (the hardest that is
measured), and a function that gives some other photo. Its docstring states the range.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from twinprint.evaluation.edits import overlays
from twinprint.evaluation.geometry import Corners, frame_corners, intersection, project
from twinprint.media import operations as ops
from twinprint.media.base import Pixels, Size, size_of
from twinprint.media.operations import BLACK, WHITE, Colour, Matrix
from twinprint.media.resize import resize


@dataclass(frozen=True)
class Edited:
    pixels: Pixels
    transform: Matrix
    """From the original's pixels to the copy's, both measured from the top left corner."""
    region: Corners
    """The part of the copy that shows the original."""

    def then(self, later: "Edited") -> "Edited":
        """The result of `later`, an edit of this one's pixels."""
        region = intersection(project(self.region, later.transform), later.region)
        return Edited(later.pixels, later.transform @ self.transform, region)


OtherPhoto = Callable[[], Pixels]
StillEdit = Callable[[Pixels, Generator, float, OtherPhoto], Edited]
_Edit = TypeVar("_Edit", bound=Callable[..., object])


def between(mild: float, hard: float, strength: float) -> float:
    return mild + (hard - mild) * strength


def either_way(amount: float, rng: Generator) -> float:
    return amount if rng.random() < 0.5 else -amount


def in_place(pixels: Pixels) -> Edited:
    """An edit that moved nothing."""
    return Edited(pixels, np.eye(3), frame_corners(size_of(pixels)))


def _moved(source: Pixels, copy: Pixels, transform: Matrix) -> Edited:
    outline = project(frame_corners(size_of(source)), transform)
    return Edited(copy, transform, intersection(outline, frame_corners(size_of(copy))))


def resized(pixels: Pixels, size: Size) -> Edited:
    width, height = size_of(pixels)
    return _moved(pixels, resize(pixels, size), ops.scaling(size[0] / width, size[1] / height))


def cropped(pixels: Pixels, left: int, top: int, size: Size) -> Edited:
    return _moved(pixels, ops.crop(pixels, left, top, size), ops.translation(-left, -top))


def mirrored(pixels: Pixels) -> Edited:
    flip = ops.translation(size_of(pixels)[0], 0) @ ops.scaling(-1, 1)
    return _moved(pixels, ops.mirror(pixels), flip)


def warped(pixels: Pixels, matrix: Matrix, size: Size, ground: Colour | Pixels) -> Edited:
    return _moved(pixels, ops.warp(pixels, matrix, size, ground), matrix)


def pasted(pixels: Pixels, ground: Pixels, box: overlays.Box) -> Edited:
    left, top, width, height = box
    small, canvas = resized(pixels, (width, height)), ground.copy()
    canvas[top : top + height, left : left + width] = small.pixels
    return _moved(pixels, canvas, ops.translation(left, top) @ small.transform)


def crop_box(size: Size, share: float, rng: Generator) -> overlays.Box:
    """A box anywhere in the frame, of a random shape, with `share` of its area."""
    across = share ** rng.uniform(0.25, 0.75)
    width, height = max(1, round(size[0] * across)), max(1, round(size[1] * share / across))
    left, top = rng.integers([size[0] - width + 1, size[1] - height + 1]).tolist()
    return left, top, width, height


def inset_box(size: Size, ground: Size, share: float, rng: Generator) -> overlays.Box:
    """A box in the shape of `size`, anywhere on `ground`, with `share` of its area if that fits."""
    scale = (share * ground[0] * ground[1] / (size[0] * size[1])) ** 0.5
    width, height = ops.scaled_size(size, min(scale, ground[0] / size[0], ground[1] / size[1]))
    left, top = rng.integers([ground[0] - width + 1, ground[1] - height + 1]).tolist()
    return left, top, width, height


def skew(size: Size, inward: float, rng: Generator) -> Matrix:
    """Pull each corner inward, by up to the share `inward` of the width and of the height."""
    corners = frame_corners(size)
    pulls = rng.random((4, 2))
    moved = corners + (size - 2 * corners) * inward * pulls / pulls.max()
    matrix = cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32))
    return np.asarray(matrix, float)


def jpeg(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """JPEG quality 35 to 10."""
    return in_place(ops.jpeg_round_trip(pixels, round(between(35, 10, strength))))


def thumbnail(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """Shrunk to between 200 and 96 pixels on the long side."""
    factor = min(1.0, between(200, 96, strength) / max(size_of(pixels)))
    return resized(pixels, ops.scaled_size(size_of(pixels), factor))


def crop(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """Keeps 80% to 30% of the area, anywhere in the frame."""
    left, top, width, height = crop_box(size_of(pixels), between(0.8, 0.3, strength), rng)
    return cropped(pixels, left, top, (width, height))


def mirror(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """Left and right swapped."""
    return mirrored(pixels)


def rotate(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """Turned 2° to 180° either way, in a frame expanded with black or white."""
    degrees = either_way(between(2, 180, strength), rng)
    size = ops.turned_size(size_of(pixels), degrees)
    ground = WHITE if rng.random() < 0.5 else BLACK
    return warped(pixels, ops.rotation(degrees, size_of(pixels), size), size, ground)


def rotate_crop(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """Turned 2° to 180° either way, and cropped in its own shape until no corner is empty."""
    degrees = either_way(between(2, 180, strength), rng)
    size = size_of(pixels)
    inner = ops.scaled_size(size, min(np.divide(size, ops.turned_size(size, degrees))))
    return warped(pixels, ops.rotation(degrees, size, inner), inner, BLACK)


def stretch(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """Made 1.15 to 1.8 times as wide, or as tall, for its other side."""
    factor = between(1.15, 1.8, strength) ** either_way(0.5, rng)
    width, height = size_of(pixels)
    return resized(pixels, (max(1, round(width * factor)), max(1, round(height / factor))))


def perspective(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """Corners pulled inward by up to 6% to 22% of each side, on a plain ground."""
    matrix = skew(size_of(pixels), between(0.06, 0.22, strength), rng)
    return warped(pixels, matrix, size_of(pixels), overlays.random_colour(rng))


def _sepia(pixels: Pixels, strength: float, rng: Generator) -> Pixels:
    toned = ops.mix_channels(ops.saturate(pixels, 0), np.diag([1.15, 0.98, 0.75]))
    return ops.contrast(toned, between(1, 0.6, strength))


def _vivid(pixels: Pixels, strength: float, rng: Generator) -> Pixels:
    saturated = ops.saturate(pixels, between(1.3, 2.5, strength))
    return ops.contrast(saturated, between(1.1, 1.7, strength))


def _cross_processed(pixels: Pixels, strength: float, rng: Generator) -> Pixels:
    exponents = between(1.2, 2, strength) ** rng.permutation([-1.0, 0.0, 1.0])
    return ops.tone(pixels, np.linspace(0, 1, 256)[:, None] ** exponents)


def _vignette(pixels: Pixels, strength: float, rng: Generator) -> Pixels:
    x, y = (np.linspace(-1, 1, side) for side in size_of(pixels))
    light = 1 - between(0.15, 0.4, strength) * (x**2 + y[:, None] ** 2)
    return (ops.contrast(pixels, 0.85, 0.08) * light[..., None]).astype(np.uint8)


def _grey(pixels: Pixels, strength: float, rng: Generator) -> Pixels:
    return ops.contrast(ops.saturate(pixels, 0), between(1, 1.5, strength))


def _exposed(pixels: Pixels, strength: float, rng: Generator) -> Pixels:
    return ops.gamma(pixels, between(1.3, 2.2, strength) ** either_way(1, rng))


def _hue_turned(pixels: Pixels, strength: float, rng: Generator) -> Pixels:
    return ops.turn_hue(pixels, either_way(between(30, 180, strength), rng))


_FILTERS = (_grey, _sepia, _vivid, _cross_processed, _vignette, _exposed, _hue_turned)


def colour(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """One of seven filters: grey, sepia, vivid, cross-processed, vignette, gamma, turned hue."""
    return in_place(_FILTERS[rng.integers(len(_FILTERS))](pixels, strength, rng))


def blur(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """Gaussian, with a sigma of 0.2% to 0.8% of the long side (1 to 4 pixels in 500)."""
    return in_place(ops.blur(pixels, between(0.002, 0.008, strength) * max(size_of(pixels))))


def noise(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """Gaussian, with a sigma of 8 to 35 levels."""
    return in_place(ops.add_noise(pixels, between(8, 35, strength), rng))


def meme(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """Outlined capitals over the top and bottom, each line up to 8% to 16% of the height."""
    return in_place(overlays.lay_over(pixels, overlays.meme_text(size_of(pixels), rng, strength)))


def caption_bar(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """Two lines on a bar added above or below, 15% to 45% of the picture's height."""
    width, height = size_of(pixels)
    bar = round(height * between(0.15, 0.45, strength))
    paper, ink = (WHITE, BLACK) if rng.random() < 0.5 else (BLACK, WHITE)
    above = rng.random() < 0.5
    ground = Image.new("RGB", (width, height + bar), paper)
    for line in (0.3, 0.7):
        middle = line * bar + (0 if above else height)
        overlays.write_line(ground, overlays.phrase(rng), middle, 0.3 * bar, ink, outlined=False)
    return pasted(pixels, np.array(ground), (0, bar if above else 0, width, height))


def stickers(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """One to four opaque stickers over 5% to 25% of the area."""
    overlay = overlays.stickers(size_of(pixels), rng, between(0.05, 0.25, strength))
    return in_place(overlays.lay_over(pixels, overlay))


def watermark(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """A name tiled across the whole picture, 25% to 65% opaque."""
    overlay = overlays.tiled_watermark(size_of(pixels), rng, between(0.25, 0.65, strength))
    return in_place(overlays.lay_over(pixels, overlay))


def screenshot(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """A post on a phone's screen, among comments and icons, at 100% to 75% of its width."""
    return pasted(pixels, *overlays.phone_screen(size_of(pixels), rng, between(1, 0.75, strength)))


def paste(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """Pasted into another photo, at 50% to 15% of that photo's area."""
    ground = other()
    box = inset_box(size_of(pixels), size_of(ground), between(0.5, 0.15, strength), rng)
    return pasted(pixels, ground, box)


# Edits in one family do the same kind of harm, so a chain takes at most one of each. They are
# listed in the order in which people apply them: reframe, restyle, decorate, repost.
_FAMILIES: tuple[tuple[StillEdit, ...], ...] = (
    (crop, rotate_crop),
    (mirror,),
    (rotate, stretch, perspective),
    (colour,),
    (meme, caption_bar, stickers, watermark),
    (screenshot, paste, thumbnail),
    (blur, noise, jpeg),
)


def draw_chain(families: Sequence[Sequence[_Edit]], rng: Generator) -> list[_Edit]:
    """Three edits from different families, in order; a family is as likely as it has edits."""
    sizes = np.array([len(family) for family in families])
    chosen = sorted(rng.choice(len(sizes), 3, replace=False, p=sizes / sizes.sum()))
    return [families[family][rng.integers(sizes[family])] for family in chosen]


def by_name(*families: Sequence[_Edit]) -> dict[str, _Edit]:
    return {edit.__name__.replace("_", "-"): edit for family in families for edit in family}


def chain(pixels: Pixels, rng: Generator, strength: float, other: OtherPhoto) -> Edited:
    """Three different kinds of edit in a row, each at the chain's strength."""
    result = in_place(pixels)
    for edit in draw_chain(_FAMILIES, rng):
        result = result.then(edit(result.pixels, rng, strength, other))
    return result


STILL_EDITS: dict[str, StillEdit] = by_name(*_FAMILIES, (chain,))
