"""Random edits that go well beyond those that the benchmark measures.

Each keeps track of where the source went, and of how much of it still shows at each pixel.
"""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from training.lettering import any_font, words
from twinprint.evaluation.edits import overlays, stills
from twinprint.media import Pixels, Size
from twinprint.media import operations as ops
from twinprint.media.base import size_of
from twinprint.media.operations import translation
from twinprint.search import geometry
from twinprint.search.geometry import Transform

Other = Callable[[], Pixels]
"""Gives some other photo."""


@dataclass(frozen=True)
class Copy:
    pixels: Pixels
    transform: Transform
    """From the source's pixels."""
    shows: Pixels
    """From 0 where nothing of the source is left, to 255."""

    @classmethod
    def of(cls, pixels: Pixels) -> "Copy":
        return cls(pixels, np.eye(3), np.full(pixels.shape[:2], 255, np.uint8))

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    def seen_from(self, version: "Copy") -> "Copy":
        """With its transform from another copy of the same source."""
        return replace(self, transform=self.transform @ np.linalg.inv(version.transform))

    def showing(self, pixels: Any) -> "Copy":
        pixels = np.asarray(pixels)
        if pixels.dtype != np.uint8:
            pixels = pixels.clip(0, 255).astype(np.uint8)
        return replace(self, pixels=pixels)

    def resized(self, size: Size, how: int = cv2.INTER_AREA) -> "Copy":
        size = max(12, size[0]), max(12, size[1])
        transform = geometry.stretch(self.size, size) @ self.transform
        pixels = cv2.resize(self.pixels, size, interpolation=how)
        return Copy(pixels, transform, cv2.resize(self.shows, size))

    def laid(self, transform: Transform, ground: Pixels) -> "Copy":
        """On top of `ground`."""
        middle = np.divide(self.size, 2)
        zoom, source = abs(np.linalg.det(geometry.linear_part(transform, middle))) ** 0.5, self
        if zoom < 0.7:
            source = self.resized(ops.scaled_size(self.size, zoom * 1.2))
            transform = transform @ geometry.stretch(source.size, self.size)
        size, pixels = size_of(ground), ground.copy()
        cv2.warpPerspective(
            source.pixels, transform, size, pixels, borderMode=cv2.BORDER_TRANSPARENT
        )
        shows = cv2.warpPerspective(source.shows, transform, size)
        return Copy(pixels, transform @ source.transform, shows)

    def under(self, top: Pixels, alpha: Pixels) -> "Copy":
        weight = alpha * np.float32(1 / 255)
        pixels = cv2.blendLinear(top, self.pixels, weight, 1 - weight)
        return Copy(pixels, self.transform, cv2.multiply(self.shows, ~alpha, scale=1 / 255))


Edit = Callable[[Copy, Generator, Other], Copy]


def pick(options: Any, rng: Generator) -> Any:
    return options[rng.integers(len(options))]


def spread(low: float, high: float, rng: Generator) -> float:
    """Evenly on a logarithmic scale."""
    return float(low * (high / low) ** rng.random())


def field(size: Size, cells: int, rng: Generator) -> Any:
    """Smooth noise of about unit spread, with `cells` bumps across."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def bent(pixels: Pixels, across: Any, down: Any) -> Pixels:
    height, width = pixels.shape[:2]
    x, y = np.arange(width, dtype="f4"), np.arange(height, dtype="f4")[:, None]
    x, y = (np.broadcast_to(v, (height, width)).astype("f4") for v in (x + across, y + down))
    return cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def lit(pixels: Pixels, light: Any) -> Pixels:
    return cv2.multiply(pixels, cv2.merge([light.astype("f4")] * 3), dtype=cv2.CV_8U)


def plain(size: Size, rng: Generator) -> Pixels:
    colour = pick([ops.WHITE, ops.BLACK, overlays.random_colour(rng)], rng)
    return np.array(Image.new("RGB", size, colour))


def blob(size: Size, share: float, rng: Generator, off_centre: float = 0.2) -> Pixels:
    """A mask with a ragged outline, such as a figure has, around about `share` of the area."""
    x, y = np.linspace(-0.5, 0.5, 48), np.linspace(-0.5, 0.5, 48)[:, None]
    (left, top), shape = rng.uniform(-off_centre, off_centre, 2), spread(0.6, 1.7, rng)
    reach = np.hypot((x - left) * shape, (y - top) / shape) + 0.035 * field((48, 48), 7, rng)
    inside = cv2.resize((np.quantile(reach, share) - reach).astype("f4"), size)
    return (inside * spread(12_000, 90_000, rng) + 128).clip(0, 255).astype(np.uint8)


# Reframing


def crop(copy: Copy, rng: Generator, _: Other) -> Copy:
    left, top, width, height = stills.crop_box(copy.size, spread(0.13, 0.98, rng), rng)
    pixels, shows = (ops.crop(a, left, top, (width, height)) for a in (copy.pixels, copy.shows))
    return Copy(pixels, translation(-left, -top) @ copy.transform, shows)


def flip(copy: Copy, rng: Generator, _: Other) -> Copy:
    turn = pick([np.diag([-1, 1, 1])] * 3 + [np.diag([1, -1, 1]), np.eye(3)[[1, 0, 2]]], rng)
    size = copy.size if turn[0, 0] else copy.size[::-1]
    to_middle, back = np.subtract(1, copy.size) / 2, np.subtract(size, 1) / 2
    return copy.laid(translation(*back) @ turn @ translation(*to_middle), plain(size, rng))


def rotate(copy: Copy, rng: Generator, _: Other) -> Copy:
    degrees = rng.uniform(-1, 1) * pick([5, 30, 180], rng)
    outer = ops.turned_size(copy.size, degrees)
    inner = ops.scaled_size(copy.size, max(0.45, min(np.divide(copy.size, outer))))
    size = pick([outer, inner, copy.size], rng)
    return copy.laid(ops.rotation(degrees, copy.size, size), plain(size, rng))


def slant(copy: Copy, rng: Generator, _: Other) -> Copy:
    corners = geometry.corners(copy.size)
    moved = corners + rng.uniform(-1, 1, (4, 2)) * copy.size * rng.uniform(0.03, 0.22)
    transform = cv2.getPerspectiveTransform(corners, moved.astype(np.float32))
    return copy.laid(transform, plain(copy.size, rng))


def stretch(copy: Copy, rng: Generator, _: Other) -> Copy:
    factor = spread(0.6, 1.65, rng)
    return copy.resized((round(copy.size[0] * factor), round(copy.size[1] / factor)), 1)


def rescale(copy: Copy, rng: Generator, _: Other) -> Copy:
    factor = max(spread(0.18, 1.4, rng), 70 / max(copy.size))
    how = pick([cv2.INTER_AREA] * 3 + [cv2.INTER_LINEAR, cv2.INTER_NEAREST_EXACT], rng)
    return copy.resized(ops.scaled_size(copy.size, factor), how)


def pad(copy: Copy, rng: Generator, _: Other) -> Copy:
    margins = np.rint(rng.uniform(0, 0.35, 2) * copy.size * (rng.random(2) < 0.8)).astype(int)
    ground = plain(tuple((2 * margins + copy.size).tolist()), rng)
    return copy.laid(translation(*margins), ground)


def paste(copy: Copy, rng: Generator, other: Other) -> Copy:
    ground = other()
    left, top, *size = stills.inset_box(copy.size, size_of(ground), spread(0.07, 0.7, rng), rng)
    return copy.laid(translation(left, top) @ geometry.stretch(copy.size, size), ground)


def screenshot(copy: Copy, rng: Generator, _: Other) -> Copy:
    shape = copy.size if rng.random() < 0.6 else (400, int(rng.integers(220, 520)))
    left, top, *size = stills.inset_box(shape, copy.size, 1, rng)
    pixels, shows = (ops.crop(a, left, top, size) for a in (copy.pixels, copy.shows))
    copy = Copy(pixels, translation(-left, -top) @ copy.transform, shows)
    ground, (left, top, *size) = overlays.phone_screen(copy.size, rng, rng.uniform(0.45, 1))
    copy = copy.laid(translation(left, top) @ geometry.stretch(copy.size, size), ground)
    return copy.resized(ops.scaled_size(copy.size, rng.uniform(0.5, 0.9)), cv2.INTER_LINEAR)


def cut_out(copy: Copy, rng: Generator, other: Other) -> Copy:
    """The subject alone: on another ground where it stood, or moved into another photo."""
    outside = ~blob(copy.size, spread(0.06, 0.5, rng), rng)
    ground = other() if rng.random() < 0.8 else plain(copy.size, rng)
    if rng.random() < 0.3:
        return copy.under(cv2.resize(ground, copy.size), outside)
    zoom, size = spread(0.45, 1.3, rng), size_of(ground)
    turn = ops.rotation(rng.normal(0, pick([0, 15], rng)), (0, 0), (0, 0))
    to_place = translation(*rng.uniform(0.3, 0.7, 2) * size) @ turn @ ops.scaling(zoom, zoom)
    subject = replace(copy, shows=cv2.min(copy.shows, ~outside))
    moved = subject.laid(to_place @ translation(*np.divide(copy.size, -2)), ground)
    return moved.under(ground, ~moved.shows)


def photograph(copy: Copy, rng: Generator, other: Other, filling: float = 0.2) -> Copy:
    """Printed or on a screen, and shot at a slant in uneven light, at times `filling` all."""
    size = pick([(560, 420), (420, 560)], rng)
    if rng.random() < 0.25:
        copy = copy.showing(lit(copy.pixels, _moire(copy.size, rng)))
    if rng.random() >= filling:
        zoom = (spread(0.13, 0.7, rng) * 560 * 420 / np.prod(copy.size)) ** 0.5
        tilt = np.diag([zoom * rng.uniform(0.65, 1), zoom, 1])
        tilt[2, :2] = rng.normal(0, 0.2, 2) / copy.size
        turn = ops.rotation(rng.normal(0, 18) + pick([0, 0, 0, 90, 180], rng), (0, 0), size)
        around = cv2.resize(other(), size)
        copy = copy.laid(turn @ tilt @ translation(*np.divide(copy.size, -2)), around)
    size = copy.size
    pixels = bent(copy.pixels, *(spread(0.1, 0.9, rng) * field(size, 4, rng) for _ in "xy"))
    pixels = lit(_tinted(pixels, rng), rng.uniform(0.6, 1.1) + 0.13 * field(size, 3, rng))
    glare = (field(size, rng.integers(3, 9), rng) - rng.uniform(0, 2)) * spread(15, 170, rng)
    glare = (glare.clip(0, 200) + rng.uniform(0, 50)).astype(np.uint8)
    shot = replace(copy.showing(pixels).under(np.full_like(pixels, 235), glare), shows=copy.shows)
    soft = _streaked(shot.pixels, rng) if rng.random() < 0.3 else shot.pixels
    return shot.showing(noisy(ops.blur(soft, spread(0.5, 2, rng)), spread(1, 8, rng), rng))


def partly_in_view(copy: Copy, rng: Generator, other: Other) -> tuple[Copy, float]:
    """Photographed under another print or at the frame's edge; and the share that is in view."""
    turn = ops.rotation(rng.normal(0, 20), copy.size, copy.size)
    move = translation(*rng.uniform(-0.8, 0.8, 2) * copy.size) @ turn
    if rng.random() < 0.6:
        top = Copy.of(cv2.resize(other(), copy.size)).laid(move, copy.pixels)
        shot = photograph(copy.under(top.pixels, top.shows), rng, other, 0)
        return shot, 1 - top.shows.mean() / 255
    shot = photograph(copy, rng, other, 0)
    away = translation(*rng.uniform(-0.65, 0.65, 2) * shot.size)
    moved = shot.laid(away, ops.blur(cv2.resize(other(), shot.size), 1.2))
    return moved, moved.shows.mean() / shot.shows.mean()


def _moire(size: Size, rng: Generator) -> Any:
    x, y = np.arange(size[0], dtype="f4"), np.arange(size[1], dtype="f4")[:, None]
    phase = (x * rng.normal() + y * rng.normal()) * spread(0.05, 1, rng) + 6 * field(size, 3, rng)
    return 1 + rng.uniform(0.03, 0.2) * np.sin(phase)


# Restyling


def noisy(pixels: Pixels, sigma: float, rng: Generator) -> Pixels:
    # Rows of one short run of noise, each from its own start: fresh noise takes 5 times as long.
    width = pixels[0].size
    run = (rng.standard_normal(8 * width, np.float32) * sigma).astype(np.int16)
    rows = np.lib.stride_tricks.sliding_window_view(run, width)
    noise = rows[rng.integers(len(rows), size=len(pixels))].reshape(pixels.shape)
    return cv2.add(pixels, noise, dtype=cv2.CV_8U)


def _streaked(pixels: Pixels, rng: Generator) -> Pixels:
    line, end = np.zeros((11, 11), np.float32), rng.integers(-4, 5, 2)
    cv2.line(line, (5 - end).tolist(), (5 + end).tolist(), 1)
    return cv2.filter2D(pixels, -1, line / line.sum())


def _tinted(pixels: Pixels, rng: Generator) -> Pixels:
    exponents = spread(0.7, 1.4, rng) * np.exp(rng.normal(0, 0.15, 3))
    curves = np.linspace(0, 1, 256)[:, None] ** exponents * rng.uniform(0.8, 1.1, 3)
    return ops.tone(ops.saturate(pixels, spread(0.5, 1.5, rng)), curves)


def recolour(copy: Copy, rng: Generator, other: Other) -> Copy:
    styles = [
        lambda p: stills.colour(p, rng, rng.random(), other).pixels,
        lambda p: ops.saturate(p, 0),
        lambda p: ops.saturate(p, spread(0.3, 4, rng)),
        lambda p: ops.mix_channels(p, np.eye(3) * spread(0.2, 3.5, rng)),
        lambda p: ops.contrast(p, spread(0.25, 2.8, rng), rng.normal(0, 0.1)),
        lambda p: ops.mix_channels(p, np.eye(3) + rng.normal(0, 0.25, (3, 3))),
        lambda p: _tinted(p, rng),
        lambda p: ops.tone(p, np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 1, 3))),
        lambda p: lit(p, 1 + 0.25 * field(size_of(p), 3, rng)),
        lambda p: np.array(ImageOps.equalize(Image.fromarray(p))),
    ]
    for _ in range(rng.integers(1, 3)):
        copy = copy.showing(pick(styles, rng)(copy.pixels))
    return copy


def degrade(copy: Copy, rng: Generator, _: Other) -> Copy:
    pixels, size, unit = copy.pixels, copy.size, max(copy.size) / 500
    blocks = ops.scaled_size(size, 1 / max(1.5, spread(2, 13, rng) * unit))
    image = Image.fromarray(pixels)

    def scattered() -> Pixels:
        rows = pixels.reshape(-1, 3).copy()
        places = rng.integers(len(rows), size=(2, round(len(rows) * spread(0.04, 0.7, rng))))
        rows[places[0]] = rows[places[1]] if rng.random() < 0.7 else places[1, :, None] % 2 * 255
        return rows.reshape(pixels.shape)

    def saved(kind: str, quality: float) -> Image.Image:
        file = io.BytesIO()
        image.save(file, kind, quality=round(quality), method=0)
        return Image.open(file).convert("RGB")

    def sharpened() -> Pixels:
        amount = spread(1, 14, rng)
        return cv2.addWeighted(
            pixels, 1 + amount, ops.blur(pixels, spread(0.7, 4, rng)), -amount, 0
        )

    styles = [
        lambda: ops.blur(pixels, spread(0.8, 9, rng) * unit),
        lambda: ops.blur(pixels, spread(0.8, 9, rng) * unit),
        lambda: image.resize(blocks, pick([0, 2, 3], rng)).resize(size, pick([0, 0, 3], rng)),
        lambda: image.resize(blocks, pick([0, 2, 3], rng)).resize(size, pick([0, 0, 3], rng)),
        lambda: noisy(pixels, spread(8, 80, rng), rng),
        lambda: noisy(pixels, spread(8, 80, rng), rng),
        scattered,
        sharpened,
        sharpened,
        lambda: saved("JPEG", spread(2, 35, rng)),
        lambda: saved(pick(["JPEG", "WEBP"], rng), spread(2, 35, rng)),
        lambda: ImageOps.posterize(image, int(rng.integers(2, 5))),
        lambda: cv2.medianBlur(pixels, pick([3, 5, 5, 7], rng)),
        lambda: _streaked(pixels, rng),
        lambda: image.quantize(int(rng.integers(3, 20)), 2).convert("RGB"),
        lambda: image.convert("1", dither=pick([0, 3, 3], rng)).convert("RGB"),
        lambda: image.filter(pick([ImageFilter.MaxFilter, ImageFilter.MinFilter], rng)),
    ]
    return copy.showing(pick(styles, rng)())


def repainted(pixels: Pixels, finest: float, shift: float, rng: Generator, other: Other) -> Pixels:
    """With another photo's detail in place of what is finer than `finest`, and all of it bent."""
    size = size_of(pixels)
    moves = (shift * field(size, rng.integers(6, 20), rng) for _ in "xy")
    layout, texture = bent(ops.blur(pixels, finest), *moves), cv2.resize(other(), size)
    detail = cv2.subtract(texture, ops.blur(texture, finest), dtype=cv2.CV_16S)
    return cv2.addWeighted(layout, 1, detail, rng.uniform(0.3, 1), 0, dtype=cv2.CV_8U)


def regenerate(copy: Copy, rng: Generator, other: Other) -> Copy:
    """As a diffusion model or a style transfer does: the subject changes, the rest a little."""
    unit, pixels = max(copy.size) / 500, copy.pixels
    rest = repainted(pixels, spread(0.6, 2, rng) * unit, spread(0.3, 1.8, rng) * unit, rng, other)
    rest = lit(_tinted(rest, rng), 1 + spread(0.02, 0.15, rng) * field(copy.size, 9, rng))
    subject = repainted(pixels, spread(2, 6, rng) * unit, spread(2, 10, rng) * unit, rng, other)
    changed = blob(copy.size, rng.uniform(0.02, 0.55), rng, 0.1)
    return copy.showing(rest).under(_tinted(subject, rng), changed)


# Covering


def cover(copy: Copy, rng: Generator, other: Other) -> Copy:
    size = width, height = copy.size
    mask, top = Image.new("L", size), plain(size, rng)
    draw, opacity = ImageDraw.Draw(mask), min(1, rng.uniform(0.35, 1.7))
    left, upper, wide, tall = stills.crop_box(size, spread(0.01, 0.45, rng), rng)
    match rng.integers(9):
        case 0:
            draw.rectangle((left, upper, left + wide, upper + tall), 255)
            top = pick([top, cv2.blur(copy.pixels, (25, 25))], rng)
        case 1:
            draw.rectangle((left, upper, left + wide - 1, upper + tall - 1), 255)
            top[upper : upper + tall, left : left + wide] = cv2.resize(other(), (wide, tall))
        case 2:
            mask, top = blob(size, spread(0.02, 0.45, rng), rng, 0.4), cv2.resize(other(), size)
        case 3:
            mask, opacity = np.full(size[::-1], 255, np.uint8), rng.uniform(0.15, 0.55)
            top = pick([top, cv2.resize(other(), size)], rng)
        case 4:
            angle, period = rng.uniform(0, np.pi), spread(0.015, 0.5, rng) * width
            x, y = np.arange(width, dtype="f4"), np.arange(height, dtype="f4")[:, None]
            along = (x * np.cos(angle) + y * np.sin(angle)) / period + rng.random()
            mask = (along % 1 < rng.uniform(0.1, 0.5)) * np.uint8(255)
        case 5:
            path = (rng.random((rng.integers(3, 12), 2)) * size).ravel().tolist()
            draw.line(path, 255, max(1, round(width * spread(0.004, 0.04, rng))))
        case 6:
            return _overlaid(copy, overlays.tiled_watermark(size, rng, rng.uniform(0.2, 0.8)))
        case 7:
            return _overlaid(copy, overlays.stickers(size, rng, spread(0.01, 0.4, rng)))
        case _:
            for _ in range(rng.integers(1, 5)):
                place = rng.uniform(-0.1, 0.6) * width, rng.uniform(-0.05, 0.9) * height
                text = words(rng, rng.uniform(3, 25))
                draw.text(place, text, 255, any_font(spread(0.04, 0.35, rng) * height, rng))
    return copy.under(top, cv2.convertScaleAbs(np.asarray(mask), alpha=opacity))


def caption(copy: Copy, rng: Generator, _: Other) -> Copy:
    """Outlined capitals over the picture, or lines on a bar that is added to it."""
    (width, height), lines = copy.size, rng.integers(1, 4)
    tall = spread(0.06, 0.16, rng) * height
    font, outlined = any_font(tall, rng), rng.random() < 0.6
    if not outlined:
        bar, above = round(tall * (lines + 1) * 1.1), rng.random() < 0.7
        copy = copy.laid(translation(0, bar * above), plain((width, height + bar), rng))
    overlay = Image.new("RGBA", copy.size)
    ink = ops.WHITE if outlined else overlays.random_colour(rng)
    for side in (0, 1) if outlined else (not above,):
        for line in range(rng.integers(1, lines + 1)):
            place = width / 2, abs(side * copy.size[1] - (line + 0.7) * tall * 1.1)
            text = words(rng, rng.uniform(0.8, 1.4) * width / tall).upper()
            stroke = max(1, round(tall / 14)) * outlined
            draw = ImageDraw.Draw(overlay)
            draw.text(place, text, ink, font, "mm", stroke_width=stroke, stroke_fill=ops.BLACK)
    return _overlaid(copy, overlay)


def _overlaid(copy: Copy, overlay: Image.Image) -> Copy:
    return copy.under(np.array(overlay.convert("RGB")), np.array(overlay.getchannel("A")))


_SHARES: dict[Edit, float] = {
    regenerate: 2.5,
    cut_out: 4,
    crop: 9,
    flip: 4,
    rotate: 5,
    slant: 3,
    stretch: 4,
    recolour: 12,
    cover: 15,
    caption: 5,
    degrade: 17,
    pad: 3,
    paste: 4,
    screenshot: 3,
    photograph: 6,
    rescale: 6,
}
"""Roughly in the order in which people apply them."""
MIXING = regenerate, cut_out, cover, paste, photograph
"""The edits that may bring in another photo."""


def random_copy(
    pixels: Pixels, rng: Generator, other: Other, count: int, without: tuple[Edit, ...] = ()
) -> Copy:
    """So many different edits, mostly followed by saving as a JPEG."""
    edits = [edit for edit in _SHARES if edit not in without]
    shares = np.array([_SHARES[edit] for edit in edits])
    chosen = rng.choice(len(edits), count, replace=False, p=shares / shares.sum())
    copy = Copy.of(pixels)
    for number in sorted(chosen) if rng.random() < 0.5 else chosen:
        copy = edits[number](copy, rng, other)
    if rng.random() < 0.2:
        return copy
    return copy.showing(ops.jpeg_round_trip(copy.pixels, int(rng.integers(50, 96))))
