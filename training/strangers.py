"""Pictures that are made to resemble a photo, and are no copy of it."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator, default_rng
from PIL import Image, ImageDraw

from training import edits
from training.edits import Copy, Other, bent, field, lit, pick, spread
from training.lettering import any_font, words
from twinprint.evaluation.edits import overlays, stills
from twinprint.media import Pixels
from twinprint.media import operations as ops
from twinprint.media.base import size_of
from twinprint.search.geometry import Points


def another_view(pixels: Pixels, rng: Generator, other: Other) -> Copy:
    """A second photo of the place: other light, parallax, other passers-by, another framing."""
    size = size_of(pixels)
    unit = max(size) / 220
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    grey = cv2.GaussianBlur(grey, (0, 0), unit * spread(0.5, 1.5, rng))
    # Light from another side shades every relief differently, and moves the shadows.
    down, across = np.gradient(np.log(grey + 20))
    light = (
        spread(0.6, 2.5, rng) * unit * (across * field(size, 3, rng) + down * field(size, 3, rng))
    )
    light += sum(spread(0.02, 0.14, rng) * field(size, cells, rng) for cells in (4, 12, 36))
    shot = edits.repainted(lit(pixels, np.exp(light)), unit * spread(0.25, 0.7, rng), 0, rng, other)
    depth = np.tanh(2 * field(size, 5, rng)) + field(size, 16, rng) / 2
    view = Copy.of(bent(shot, *(unit * rng.normal(0, [1.6, 0.7])[:, None, None] * depth)))
    view = view.under(cv2.resize(other(), size), edits.blob(size, rng.uniform(0.01, 0.4), rng, 0.5))
    corners = stills.frame_corners(size).astype(np.float32)
    framed = (corners - np.divide(size, 2)) * spread(0.8, 1.4, rng) + np.divide(size, 2)
    framed += (rng.normal(0, 0.07, 2) + rng.normal(0, 0.012, (4, 2))) * size
    turn = cv2.getPerspectiveTransform(corners, framed.astype(np.float32))
    return view.laid(turn, cv2.resize(other(), size))


def redrawn(pixels: Pixels, rng: Generator, other: Other) -> Copy:
    """The layout, and none of the detail."""
    unit = max(size_of(pixels)) / 500
    drawn = edits.repainted(
        pixels, spread(5, 12, rng) * unit, spread(6, 14, rng) * unit, rng, other
    )
    return edits.recolour(Copy.of(drawn), rng, other)


def dressed_alike(rng: Generator, other: Other) -> list[Pixels]:
    """Two photos, perhaps plain ones, under the same watermark, captions or stickers."""
    seed, pair = rng.integers(2**31), []
    for _ in range(2):
        design, pixels = default_rng(seed), plain(rng, other) if rng.random() < 0.35 else other()
        copy = Copy.of(cv2.resize(pixels, (440, 330)))
        for _ in range(design.integers(1, 3)):
            dress = pick([_marked, _marked, edits.caption, edits.caption, edits.pad], design)
            copy = dress(copy, design, other)
        pair.append(copy.pixels)
    return pair


def sharing_a_mark(rng: Generator, other: Other) -> tuple[Pixels, Copy, Points]:
    """Two photos with one caption, sticker or logo in different places; and points on the mark."""
    on_bar, size = rng.random() < 0.45, (440, int(rng.integers(40, 130)))
    if on_bar or rng.random() < 0.4:
        paper, ink = rng.permutation([ops.WHITE, ops.BLACK]).tolist()
        mark = Image.new("RGBA", size, (*paper, 255 * on_bar))
        lines = [words(rng, 1500 / size[1] + rng.uniform(3, 10)) for _ in range(rng.integers(1, 3))]
        text, font = "\n".join(lines), any_font(size[1] * rng.uniform(0.22, 0.38), rng)
        style = {"align": "center", "stroke_width": 2 * (not on_bar), "stroke_fill": tuple(paper)}
        ImageDraw.Draw(mark).text((220, size[1] / 2), text, tuple(ink), font, "mm", **style)
    else:
        size = (int(rng.integers(80, 220)),) * 2
        mark = pick([overlays.stickers(size, rng, 0.6), overlays.logo(size, rng, 2)], rng)
    pair, places = [], []
    for _ in range(2):
        pixels = plain(rng, other) if rng.random() < 0.35 else other()
        image = Image.fromarray(cv2.resize(pixels, (440, 330 + size[1] * on_bar)))
        room = np.subtract(image.size, size)
        places.append(rng.integers(room + 1) if not on_bar else room * rng.integers(2))
        image.paste(mark, places[-1].tolist(), mark)
        pair.append(np.array(image))
    second = replace(Copy.of(pair[1]), transform=ops.translation(*(places[1] - places[0])))
    return pair[0], second, (places[0] + rng.uniform(0.2, 0.8, (6, 2)) * size).astype(np.float32)


def _marked(copy: Copy, design: Generator, other: Other) -> Copy:
    mark = pick([stills.watermark, stills.watermark, stills.stickers, stills.caption_bar], design)
    return Copy.of(mark(copy.pixels, design, design.uniform(0, 1.4), other).pixels)


def plain(rng: Generator, other: Other) -> Pixels:
    """A sky with a few spots, discs, boxes or lines, or a speck of a photo blown up."""
    size = 420, 315
    if rng.random() < 0.5:
        pixels = other()
        left, top, *sides = stills.crop_box(size_of(pixels), spread(0.002, 0.1, rng), rng)
        return cv2.resize(ops.crop(pixels, left, top, sides), size, interpolation=cv2.INTER_CUBIC)
    sky = rng.integers(0, 200) + rng.integers(0, 56, (2, 2, 3))
    image = Image.fromarray(cv2.resize(sky.astype(np.uint8), size))
    draw = ImageDraw.Draw(image)
    for _ in range(rng.integers(1, 5)):
        corner, reach = rng.random(2) * size, 400 ** rng.uniform(0.35, 1)
        box = [*(corner - reach / 2), *(corner + reach / 2)]
        shape = pick([draw.ellipse, draw.ellipse, draw.rectangle, draw.line], rng)
        shape(box, overlays.random_colour(rng))
    return edits.noisy(ops.blur(np.array(image), rng.uniform(0.3, 2)), 1.5, rng)
