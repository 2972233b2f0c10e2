"""Pairs of different pictures that share a design: pages, app screens, forms and packshots.

Each function takes a generator for the design, one for the content, and a supply of photos. Equal
design seeds with different content give a pair of look-alikes.
"""

import string

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from twinprint.evaluation.edits import overlays, stills
from twinprint.evaluation.edits.stills import OtherPhoto
from twinprint.media import Pixels
from twinprint.media import operations as ops
from twinprint.media.base import size_of
from twinprint.media.resize import resize

_LETTERS = np.array(list("eeettaaooiinnsshhrdl" * 2 + string.ascii_lowercase + "    " * 4))


def _words(rng: Generator, length: float) -> str:
    return " ".join("".join(rng.choice(_LETTERS, max(1, round(length)))).split()).capitalize()


def _paper(design: Generator) -> tuple[ops.Colour, ops.Colour]:
    light = tuple(design.integers(235, 256) - design.integers(0, 12, 3) * design.integers(2))
    dark = tuple(design.integers(0, 50, 3))
    return (light, dark) if design.random() < 0.75 else (dark, light)


def page(design: Generator, content: Generator, photo: OtherPhoto) -> Pixels:
    """Running text or a slide, perhaps under a letterhead and over a footer."""
    width, height = [(420, 594), (480, 360), (560, 315)][design.integers(3)]
    paper, ink = _paper(design)
    image = Image.new("RGB", (width, height), paper)
    draw = ImageDraw.Draw(image)
    size, margin, top = design.choice([8, 10, 13, 18, 26]), design.integers(15, 60), 30
    if design.random() < 0.6:
        top = design.integers(50, 90)
        draw.rectangle((0, 0, width, top - 18), overlays.random_colour(design))
        draw.text((margin, 6), _words(design, 14), paper, overlays.font(top / 3))
        draw.text((margin, height - 22), _words(design, 40), ink, overlays.font(10))
    ragged, bottom = design.choice([0, 0.15, 0.6]), height * design.uniform(0.45, 0.92)
    for y in np.arange(top, bottom, size * design.uniform(1.3, 2)):
        length = (width - 2 * margin) / size * 2.1 * (1 - ragged * content.random())
        draw.text((margin, y), _words(content, length), ink, overlays.font(size))
    return np.array(image)


def screen(design: Generator, content: Generator, photo: OtherPhoto) -> Pixels:
    """A list, chat or table between an app's bars, perhaps beside its menu."""
    width, height = [(300, 620), (600, 380)][design.integers(2)]
    paper, ink = _paper(design)
    image, accent = Image.new("RGB", (width, height), paper), overlays.random_colour(design)
    draw, size = ImageDraw.Draw(image), design.integers(10, 17)
    left = design.integers(90, 150) if width > height and design.random() < 0.7 else 0
    row, kind, lines = design.integers(30, 80), design.integers(4), design.integers(1, 3)
    for y in range(70, height - 50, row):
        side = row - 12
        if kind == 0:
            image.paste(Image.fromarray(resize(photo(), (side, side))), (left + 8, y))
        elif kind == 1:
            colour = overlays.random_colour(content)
            draw.ellipse((left + 8, y, left + 8 + side, y + side), colour)
        elif kind == 2:
            start = left + content.choice([8, 60])
            draw.rounded_rectangle((start, y - 3, width - 68 + start - left, y + side), 8, accent)
        for line in range(min(lines, side // size)):
            text = _words(content, (width - left - row) / size * content.uniform(0.6, 1.6))
            draw.text((left + row + 6, y + line * (size + 3)), text, ink, overlays.font(size))
        draw.line((left, y + row - 6, width, y + row - 6), (150, 150, 150))
        if left:
            draw.text((10, y), _words(design, 11), ink, overlays.font(size))
    draw.rectangle((0, 0, width, 56), accent)
    draw.text((14, 24), _words(design, 16), ops.WHITE, overlays.font(20))
    draw.rectangle((-1, height - 44, width, height), paper, ink)
    for x in range(30, width, 60):
        draw.regular_polygon((x, height - 22, 12), int(design.integers(3, 9)), outline=ink, width=2)
    return np.array(image)


def post(design: Generator, content: Generator, photo: OtherPhoto) -> Pixels:
    """A photo in a social app, under comments that may be the same too."""
    size = 400, int(design.integers(260, 500))
    chrome, box = overlays.phone_screen(size, design, design.uniform(0.8, 1))
    return ops.rescale(stills.pasted(photo(), chrome, box).pixels, 0.6)


def marked(design: Generator, content: Generator, photo: OtherPhoto) -> Pixels:
    """A photo, perhaps a plain one, under a watermark, captions or stickers, or in a frame."""
    pixels = photo()
    if design.random() < 0.5:
        left, top, *size = stills.crop_box(size_of(pixels), design.uniform(0.01, 0.2), content)
        pixels = ops.crop(pixels, left, top, (size[0], size[1]))
    pixels = resize(pixels, (440, 330))
    marks = [stills.watermark, stills.meme, stills.caption_bar, stills.stickers, stills.paste]
    ground = np.full((40, 50, 3), 128, np.uint8)
    ground = resize(ops.add_noise(ground, design.choice([0, 40]), design), (440, 330))
    for number in sorted(set(design.choice(5, 2, p=[0.4, 0.3, 0.15, 0.1, 0.05]))):
        strength = design.uniform(0, 1.4) if number < 4 else -0.6
        pixels = marks[number](pixels, design, strength, lambda: ground).pixels
    return pixels


def packshot(design: Generator, content: Generator, photo: OtherPhoto) -> Pixels:
    """A cut-out on a plain ground: one silhouette and one label, around other goods."""
    size = width, height = 330, 400
    shape = cv2.resize(design.random((6, 5)), size, interpolation=cv2.INTER_CUBIC)
    shape += design.uniform(0, 0.3) * cv2.resize(content.random((6, 5)), size)
    x, y = np.linspace(-1, 1, width), np.linspace(-1, 1, height)[:, None]
    inside = np.clip((0.3 + 0.4 * shape - x**2 * 1.6 - y**2 * 0.8) * 120, 0, 1)[..., None]
    goods = ops.contrast(resize(photo(), size), design.uniform(0.15, 1))
    goods = (goods * content.uniform(0.3, 0.9, 3)).astype(np.uint8)
    label = ops.add_noise(np.full((30, 25, 3), 128, np.uint8), 50, design)
    rows = round(height * design.uniform(0, 0.3))
    goods[:rows] = resize(label, size)[:rows]
    return (goods * inside + design.choice([255, 255, 240, 200]) * (1 - inside)).astype(np.uint8)


def plain(design: Generator, content: Generator, photo: OtherPhoto) -> Pixels:
    """A sky with a few spots, discs, boxes or lines, or a speck of a photo blown up."""
    size = 420, 315
    if content.random() < 0.4:
        pixels = photo()
        left, top, *sides = stills.crop_box(size_of(pixels), content.uniform(0.002, 0.03), content)
        return resize(ops.crop(pixels, left, top, (sides[0], sides[1])), size)
    sky = content.integers(0, 200) + content.integers(0, 56, (2, 2, 3))
    image = Image.fromarray(resize(sky.astype(np.uint8), size))
    draw = ImageDraw.Draw(image)
    for _ in range(content.integers(1, 5)):
        corner, reach = content.random(2) * size, 400 ** content.uniform(0.35, 1)
        box = [*(corner - reach / 2), *(corner + reach / 2)]
        shapes = draw.ellipse, draw.ellipse, draw.rectangle, draw.line
        shapes[content.integers(4)](box, overlays.random_colour(content))
    return ops.add_noise(ops.blur(np.array(image), content.uniform(0.3, 2)), 1.5, content)


DESIGNS = page, screen, post, marked, marked, packshot
