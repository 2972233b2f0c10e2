"""Drawn pictures that share a template: receipts, forms, pages, screens, grids, cards, packshots.

Each function takes a generator for the design, the `Content` to fill in, and a supply of photos.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator, default_rng
from PIL import Image, ImageDraw

from training.edits import bent, blob, field, lit, noisy, pick, spread
from training.lettering import amount, any_face, font, words
from twinprint.evaluation.edits import overlays, stills
from twinprint.media import Pixels
from twinprint.media import operations as ops
from twinprint.media.base import size_of

Photo = Callable[[Generator], Pixels]


@dataclass
class Content:
    """Gives a generator for each field in turn. Only the `changed` ones follow the second seed."""

    seed: int
    second_seed: int = 0
    changed: Collection[int] = ()
    fields: int = 0

    def __call__(self) -> Generator:
        self.fields += 1
        seed = self.second_seed if self.fields - 1 in self.changed else self.seed
        return default_rng((seed, self.fields))


def _paper(design: Generator) -> tuple[ops.Colour, ops.Colour]:
    light = tuple(design.integers(235, 256) - design.integers(0, 12, 3) * design.integers(2))
    dark = tuple(design.integers(0, 50, 3))
    return (light, dark) if design.random() < 0.8 else (dark, light)


def _entry(rng: Generator, length: float) -> str:
    return amount(rng) if length < 9 else words(rng, length * rng.uniform(0.5, 1))


def receipt(design: Generator, content: Content, photo: Photo) -> Pixels:
    width, size = int(design.integers(300, 440)), int(design.integers(12, 19))
    rows, lead = int(design.integers(22, 40)), size * design.uniform(1.15, 1.5)
    image = Image.new("RGB", (width, round(rows * lead) + 80), ops.WHITE)
    draw, face = ImageDraw.Draw(image), any_face(design)
    head, foot, letters = design.integers(4, 9), rows - design.integers(2, 9), width / size * 1.5
    for row in range(rows):
        y, type_ = 40 + row * lead, font(face, size + 4 * (row == 0))
        if design.random() < 0.12:
            draw.text((14, y), pick("-=* ", design) * round(letters), ops.BLACK, type_)
        elif row < head or row >= foot:
            line = words(design, letters * design.uniform(0.4, 1))
            draw.text((width / 2, y), line, ops.BLACK, type_, "ma")
        else:
            label = words(design if design.random() < 0.7 else content(), letters * 0.5)
            draw.text((14, y), label, ops.BLACK, type_)
            draw.text((width - 14, y), amount(content()), ops.BLACK, type_, "ra")
    return np.array(image)


def form(design: Generator, content: Content, photo: Photo) -> Pixels:
    """An invoice, ticket or questionnaire: labels and rules, and what was entered beside them."""
    width, height = pick([(560, 760), (560, 760), (700, 480), (640, 300)], design)
    paper, ink = _paper(design)
    image, accent = Image.new("RGB", (width, height), paper), overlays.random_colour(design)
    draw, size = ImageDraw.Draw(image), int(design.integers(10, 17))
    labels, entries = font(any_face(design), size), font(any_face(design), size)
    if design.random() < 0.5:
        draw.rectangle((0, 0, width * pick([0.2, 1], design), 60), accent)
    draw.text((width / 2, 36), words(design, 18).upper(), ink, font(any_face(design), 24), "mm")
    y, ruled = 80.0, design.integers(3)
    while y < height - 40:
        columns, step = design.integers(1, 4), size * design.uniform(1.6, 3.5)
        wide = (width - 60) / columns
        for x in 30 + wide * np.arange(columns):
            if design.random() < 0.2:
                draw.text((x, y), words(design, wide / size * 1.7), ink, labels)
                continue
            draw.text((x, y), words(design, wide / size * 0.6) + ":", ink, labels)
            entry = _entry(content(), pick([5, wide / size], design))
            draw.text((x + 0.42 * wide, y), entry, ink, entries)
            if ruled == 1:
                draw.line((x + 0.4 * wide, y + size + 3, x + wide - 8, y + size + 3), ink)
            elif ruled == 2:
                draw.rectangle((x - 4, y - 4, x + wide - 4, y + step - 4), None, ink)
        y += step
    return np.array(image)


def page(design: Generator, content: Content, photo: Photo) -> Pixels:
    """Running text or a slide, perhaps with a figure, under a letterhead and over a footer."""
    width, height = pick([(420, 594), (560, 420), (640, 360), (640, 360)], design)
    paper, ink = _paper(design)
    image, face = Image.new("RGB", (width, height), paper), any_face(design)
    if design.random() < 0.2:
        ground = ops.contrast(cv2.resize(photo(design), (width, height)), design.uniform(0.15, 0.5))
        image = Image.blend(image, Image.fromarray(ops.blur(ground, spread(1, 20, design))), 0.6)
    draw = ImageDraw.Draw(image)
    size, margin, top = pick([10, 13, 18, 26], design), int(design.integers(15, 60)), 30
    if design.random() < 0.8:
        top, band = int(design.integers(60, 100)), pick([paper, None], design)
        draw.rectangle((0, 0, width, top - 18), band or overlays.random_colour(design))
        title = words(design, 24)
        draw.text((margin, 10 + top // 3), words(design, 36), ink, font(face, top // 5))
        draw.text((margin, 8), title, ink if band else paper, font(face, top // 3))
        draw.text((margin, height - 22), words(design, 50), ink, font(face, 10))
        badge = overlays.stickers((top, top - 20), design, 0.6)
        image.paste(badge, (width - top - 8, 2), badge)
    ragged, bottom = pick([0, 0.15, 0.6], design), height * design.uniform(0.5, 0.9)
    if design.random() < 0.65:
        own = default_rng((content.seed, content.second_seed))
        wide, tall = (
            round(width * own.uniform(0.45, 0.92)),
            round((height - top) * own.uniform(0.6, 0.85)),
        )
        shown = pick([grid, form, emblem, lambda rng, *_: photo(rng)], own)
        figure = cv2.resize(
            shown(own, Content(int(own.integers(2**31))), photo), (wide, tall), interpolation=3
        )
        image.paste(Image.fromarray(figure), (width - wide - margin // 2, top + 6))
        width = max(2 * margin + 10, width - wide + margin // 2)
    for y in np.arange(top, bottom, size * design.uniform(1.3, 2)):
        line = content()
        length = (width - 2 * margin) / size * 1.9 * (1 - ragged * line.random())
        draw.text((margin, y), words(line, length), ink, font(face, size))
    return np.array(image)


def slide(design: Generator, content: Content, photo: Photo) -> Pixels:
    """A heading, a badge and a footer, around a figure that may be as pale as the ground."""
    width, height = pick([(768, 432), (640, 480)], design)
    (paper, ink), face, own = _paper(design), any_face(design), content()
    image, size = Image.new("RGB", (width, height), paper), int(design.integers(22, 34))
    draw, accent = ImageDraw.Draw(image), overlays.random_colour(design)
    draw.text((30, 14), words(design, design.uniform(14, 30)), ink, font(face, size))
    draw.text((30, 20 + size), words(design, 40), accent, font(face, size * 3 // 4))
    draw.text((30, height - 18), words(design, 80), ink, font(face, 9))
    badge = overlays.stickers((90, 70), design, 0.7)
    image.paste(badge, (width - 110, 8), badge)
    wide, tall = round(width * own.uniform(0.4, 0.93)), round((height - 130) * own.uniform(0.5, 1))
    shown = pick([grid, grid, form, form, emblem, lambda rng, *_: photo(rng)], own)
    figure = Image.fromarray(shown(own, Content(content.seed + 1), photo)).resize((wide, tall))
    figure = Image.blend(figure, Image.new("RGB", figure.size, paper), own.uniform(0, 0.6))
    image.paste(figure, (int(own.integers(width - wide)), height - 28 - tall))
    return np.array(image)


def screen(design: Generator, content: Content, photo: Photo) -> Pixels:
    """A list, chat or table between an app's bars, perhaps beside its menu."""
    width, height = pick([(300, 620), (600, 380)], design)
    paper, ink = _paper(design)
    image, accent = Image.new("RGB", (width, height), paper), overlays.random_colour(design)
    if design.random() < 0.2:
        image = Image.blend(image, Image.fromarray(cv2.resize(photo(design), image.size)), 0.15)
    draw, size = ImageDraw.Draw(image), int(design.integers(10, 17))
    left = design.integers(90, 150) if width > height and design.random() < 0.7 else 0
    row, kind, lines = design.integers(30, 80), design.integers(4), design.integers(1, 3)
    type_ = font(any_face(design), size)
    for y in range(70, height - 50, row):
        side, item = row - 12, content()
        if kind == 0:
            image.paste(Image.fromarray(cv2.resize(photo(item), (side, side))), (left + 8, y))
        elif kind == 1:
            draw.ellipse((left + 8, y, left + 8 + side, y + side), overlays.random_colour(item))
        elif kind == 2:
            start = left + item.choice([8, 60])
            draw.rounded_rectangle((start, y - 3, width - 68 + start - left, y + side), 8, accent)
        for line in range(min(lines, side // size)):
            text = words(item, (width - left - row) / size * item.uniform(0.6, 1.6))
            draw.text((left + row + 6, y + line * (size + 3)), text, ink, type_)
        draw.line((left, y + row - 6, width, y + row - 6), (150, 150, 150))
        if left:
            draw.text((10, y), words(design, 11), ink, type_)
    draw.rectangle((0, 0, width, 56), accent)
    draw.text((14, 24), words(design, 16), ops.WHITE, overlays.font(20))
    draw.rectangle((-1, height - 44, width, height), paper, ink)
    for x in range(30, width, 60):
        draw.regular_polygon((x, height - 22, 12), int(design.integers(3, 9)), outline=ink, width=2)
    return np.array(image)


def grid(design: Generator, content: Content, photo: Photo) -> Pixels:
    """A puzzle, board, calendar or chart."""
    count, margin, kind = (
        pick([6, 8, 9, 9, 9, 13], design),
        design.integers(4, 70),
        design.integers(5),
    )
    step, (paper, ink) = int(design.integers(380, 480) // count), _paper(design)
    end, accent, filled = (
        margin + count * step,
        overlays.random_colour(design),
        design.uniform(0.3, 1),
    )
    image = Image.new("RGB", (end + margin, end + margin + design.integers(0, 60)), paper)
    draw, type_ = (
        ImageDraw.Draw(image),
        font(any_face(design), round(step * design.uniform(0.4, 0.8))),
    )
    draw.text((margin, end + 6), words(design, 30), ink, font(any_face(design), 16))
    heights = []
    for column, x in enumerate(range(margin, end, step)):
        line = content()
        heights += [(x + step / 2, end - line.uniform(0.1, 0.95) * count * step)]
        if kind == 4:
            draw.rectangle((x + 5, heights[-1][1], x + step - 5, end), accent)
        for row, y in enumerate(range(margin, end, step) if kind < 3 else ()):
            if (kind == 1 and (row + column) % 2) or (kind == 2 and line.random() < 0.2):
                draw.rectangle((x, y, x + step, y + step), accent if kind == 1 else ink)
            mark = pick("123456789" if kind == 0 else "ABEKNPQRST", line)
            if line.random() < filled / (1 + kind):
                draw.text((x + step / 2, y + step / 2), mark, ink, type_, "mm")
    if kind == 3:
        draw.line(heights, accent, 3)
    rule = pick([ink, (150, 150, 150)], design)
    for number, at in enumerate(range(margin, end + 1, step)):
        for ends in (at, margin, at, end), (margin, at, end, at):
            draw.line(ends, rule, 1 + 2 * (kind == 0 and number % 3 == 0))
    return np.array(image)


def card(design: Generator, content: Content, photo: Photo) -> Pixels:
    """A trading or identity card, or a cover: a picture and words in a patterned frame."""
    width, height = pick([(400, 560), (400, 560), (560, 360)], design)
    ground = ops.blur(cv2.resize(photo(design), (width, height)), spread(0.6, 8, design))
    tint = overlays.random_colour(pick([design, default_rng(content.second_seed)], design))
    image = Image.blend(Image.fromarray(ground), Image.new("RGB", (width, height), tint), 0.65)
    draw, face, ink = ImageDraw.Draw(image), any_face(design), pick([ops.BLACK, ops.WHITE], design)
    border = overlays.random_colour(design)
    draw.rectangle((0, 0, width, height), None, border, int(design.integers(4, 22)))
    wide = round(
        width * (design.uniform(0.7, 0.85) if height > width else design.uniform(0.25, 0.4))
    )
    tall = round(height * design.uniform(0.35, 0.55))
    left = (width - wide) // 2 if height > width else 30
    draw.rectangle((left - 6, 64, left + wide + 6, 76 + tall), border, ink, 2)
    image.paste(Image.fromarray(cv2.resize(photo(content()), (wide, tall))), (left, 70))
    wording = design.uniform(0.2, 1)
    draw.text((30, 26), words(content(), 12), ink, font(face, 26))
    x, top = (30, tall + 90) if height > width else (left + wide + 20, 80)
    for y in range(top, height - 40, int(design.integers(20, 40))):
        line = words(design if design.random() < wording else content(), (width - x) / 10)
        draw.text((x + 24, y), line, ink, font(face, 15))
        draw.regular_polygon((x + 8, y + 8, 9), 6, 0, border, ink)
    for place in (width - 70, 16), (width - 70, height - 60):
        badge = overlays.stickers((46, 46), design, 0.7)
        image.paste(badge, place, badge)
    return np.array(image)


def emblem(design: Generator, content: Content, photo: Photo) -> Pixels:
    """An icon, sign or playing card: one symbol on a drawn ground, in a colour of its own."""
    size = width, height = pick([(400, 560), (420, 420), (560, 400)], design)
    own, (x, y) = content(), (width / 2, height * design.uniform(0.45, 0.68))
    angle = np.arctan2(np.arange(height)[:, None] - y, np.arange(width) - x)
    rays = np.tanh(design.uniform(0.5, 9) * np.sin(angle * design.integers(3, 16)))
    glow = design.uniform(0, 40) * rays + design.uniform(0, 45) * field(
        size, design.integers(2, 14), design
    )
    tint = overlays.random_colour(own if design.random() < 0.75 else design)
    image = Image.fromarray((glow[..., None] + tint).clip(0, 255).astype(np.uint8))
    draw, reach = ImageDraw.Draw(image), min(size) * design.uniform(0.17, 0.36)
    draw.rectangle((0, 0, width, height), None, overlays.random_colour(design), design.integers(26))
    if design.random() < 0.7:
        draw.rectangle((28, 28, width - 28, 88), tint, ops.BLACK, 2)
        draw.text(
            (width / 2, 58), words(design, 8).upper(), ops.BLACK, font(any_face(design), 40), "mm"
        )
    sides, ink = pick([4, 6, 60, 60], design), pick([ops.BLACK, ops.BLACK, ops.WHITE], design)
    draw.regular_polygon((x, y, reach * 1.15), sides, 0, ops.WHITE)
    draw.regular_polygon((x, y, reach), sides, 0, tuple(c // 2 + 60 for c in tint), ink, 3)
    symbol = chr(pick([*range(0x2600, 0x2668), *range(0x41, 0x5B)], own))
    for place, tall in ((x, y), 1.5 * reach), ((56, 58), 40 * design.integers(2)):
        draw.text(place, symbol, ink, font("DejaVuSans-Bold", round(tall)), "mm")
    return np.array(image)


def post(design: Generator, content: Content, photo: Photo) -> Pixels:
    """A photo in a social app, under comments that are the same too."""
    size = 400, int(design.integers(260, 500))
    chrome, box = overlays.phone_screen(size, design, design.uniform(0.8, 1))
    return ops.rescale(stills.pasted(photo(content()), chrome, box).pixels, 0.6)


def packshot(design: Generator, content: Content, photo: Photo) -> Pixels:
    """A figure on a plain ground: one silhouette and one model, around other goods."""
    size, goods = (360, 450), content()
    shape = blob(size, design.uniform(0.25, 0.5), design, 0.03)
    moves = [design.uniform(0, 7) * field(size, 6, goods) for _ in "xy"]
    cloth = ops.contrast(cv2.resize(photo(goods), size), spread(0.08, 0.7, design))
    cloth = ops.mix_channels(cloth, np.diag(goods.uniform(0.2, 1.3, 3)))
    top, low = np.flatnonzero(shape.any(1))[[0, -1]]
    model = cv2.resize(photo(design), size)
    worn = slice(*(round(top + (low - top) * design.uniform(*at)) for at in ((0, 0.28), (0.8, 1))))
    model[worn], shape[worn] = cloth[worn], bent(shape, *moves)[worn]
    ground, inside = np.full_like(model, pick([255, 255, 240], design)), shape / np.float32(255)
    return cv2.blendLinear(model, ground, inside, 1 - inside)


def scanned(pixels: Pixels, rng: Generator) -> Pixels:
    """Printed, handled and scanned: no two come out alike."""
    size = width, height = size_of(pixels)
    image = Image.fromarray(pixels)
    for _ in range(rng.integers(3)):
        path = np.cumsum(cv2.blur(rng.normal(0, 9, (60, 2)), (1, 4)), 0) + rng.random(2) * size
        ImageDraw.Draw(image).line(path.ravel().tolist(), (40, 40, 120), int(rng.integers(1, 3)))
    feed = spread(0.1, 1.5, rng) * field((1, height), 14, rng)
    pixels = bent(np.array(image), spread(0.1, 1, rng) * field(size, 4, rng), feed)
    fading = rng.uniform(0.55, 1) + rng.uniform(0.02, 0.2) * field(size, rng.integers(5, 90), rng)
    pixels = lit(~lit(~pixels, fading), 1 - spread(0.002, 0.03, rng) * np.abs(field(size, 30, rng)))
    for place in rng.random((rng.integers(30), 2)) * size:
        cv2.circle(pixels, place.astype(int).tolist(), int(rng.integers(2)), (90, 90, 90), -1)
    turn = ops.translation(*rng.normal(0, 0.015, 2) * width) @ ops.rotation(
        rng.normal(), size, size
    )
    pixels = noisy(ops.warp(pixels, turn, size, ops.WHITE), spread(0.3, 4, rng), rng)
    return ops.contrast(ops.saturate(pixels, 0), 4, -0.9) if rng.random() < 0.2 else pixels


ON_PAPER = receipt, form, page, grid
ILLUSTRATED = card, emblem, post, packshot
"""Another of these has another picture."""
TEMPLATES = receipt, receipt, form, form, form, page, page, screen, grid, grid, card, card
TEMPLATES += receipt, page, emblem, emblem, post, packshot
