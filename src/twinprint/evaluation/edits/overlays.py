"""Things that people draw over and around pictures. An overlay is an RGBA image."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from twinprint.media.base import Pixels, Size
from twinprint.media.operations import BLACK, WHITE, Colour

Box = tuple[int, int, int, int]
"""Left, top, width and height."""

# Few enough that unrelated copies share a caption or a mark, as they do in life.
_PHRASES = (
    "When you finally get there",
    "Nobody saw this coming",
    "Me on a Monday morning",
    "Wait for it",
    "Best day of the year",
    "You had one job",
    "Tag someone who needs this",
    "This is why we travel",
    "I can explain everything",
    "Still thinking about this one",
)
_BRANDS = ("STOCKPILE", "dailyclips", "PREVIEW", "photo.example", "CHANNEL 9")


def pick(options: tuple[str, ...], rng: Generator) -> str:
    return options[rng.integers(len(options))]


def phrase(rng: Generator) -> str:
    return pick(_PHRASES, rng)


def random_colour(rng: Generator) -> Colour:
    red, green, blue = rng.integers(256, size=3).tolist()
    return red, green, blue


def font(height: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(max(6, round(height)))


def lay_over(pixels: Pixels, overlay: Image.Image) -> Pixels:
    picture = Image.fromarray(pixels)
    picture.paste(overlay, mask=overlay)
    return np.array(picture)


def write_line(
    image: Image.Image, text: str, middle: float, height: float, ink: Colour, *, outlined: bool
) -> None:
    """Centre a line on the row `middle`, shrinking it if it is too wide."""
    height *= min(1.0, 0.94 * image.width / font(height).getlength(text))
    draw, place = ImageDraw.Draw(image), (image.width / 2, middle)
    if outlined:
        draw.text(place, text, BLACK, font(height), "mm", stroke_width=max(1.0, height / 8))
    draw.text(place, text, ink, font(height), "mm", stroke_width=height / 40)


def meme_text(size: Size, rng: Generator, strength: float) -> Image.Image:
    """Outlined capitals at the top and bottom, each line up to 16% of the height."""
    overlay = Image.new("RGBA", size)
    height = size[1] * (0.08 + 0.08 * strength)
    for middle in (0.8 * height, size[1] - 0.8 * height):
        write_line(overlay, phrase(rng).upper(), middle, height, WHITE, outlined=True)
    return overlay


def stickers(size: Size, rng: Generator, share: float) -> Image.Image:
    """One to four opaque faces, stars and labels whose areas add up to `share` of the frame."""
    overlay = Image.new("RGBA", size)
    count = int(rng.integers(1, 5))
    side = min(round((share * size[0] * size[1] / count / 0.7) ** 0.5), *size)
    for _ in range(count):
        sticker = Image.new("RGBA", (256, 256))
        _STICKERS[rng.integers(len(_STICKERS))](ImageDraw.Draw(sticker), rng)
        sticker = sticker.rotate(rng.uniform(-25, 25)).resize((max(1, side),) * 2)
        left, top = (int(rng.integers(length - side + 1)) for length in size)
        overlay.alpha_composite(sticker, (left, top))
    return overlay


def _face(draw: ImageDraw.ImageDraw, _: Generator) -> None:
    draw.ellipse((0, 0, 255, 255), "#ffcc33", "#c98a00", 6)
    for left in (72, 152):
        draw.ellipse((left, 70, left + 32, 118), "#553300")
    draw.chord((58, 90, 198, 212), 0, 180, "#553300")


def _star(draw: ImageDraw.ImageDraw, rng: Generator) -> None:
    tips = np.tile([128, 105], 12) * np.exp(1j * np.arange(24) * np.pi / 12) + 128 + 128j
    draw.polygon([(tip.real, tip.imag) for tip in tips], random_colour(rng))
    draw.text((128, 128), "WOW", WHITE, font(68), "mm", stroke_width=2)


def _label(draw: ImageDraw.ImageDraw, rng: Generator) -> None:
    draw.rounded_rectangle((0, 36, 255, 220), 40, random_colour(rng), WHITE, 8)
    draw.text((128, 128), "NEW!", WHITE, font(84), "mm", stroke_width=2)


_STICKERS: tuple[Callable[[ImageDraw.ImageDraw, Generator], None], ...] = (_face, _star, _label)


def tiled_watermark(size: Size, rng: Generator, opacity: float) -> Image.Image:
    """A stock agency's name in slanted rows across the whole frame."""
    side = int(np.hypot(*size)) + 1
    height = min(size) * rng.uniform(0.06, 0.11)
    text = pick(_BRANDS, rng) + "    "
    row = text * (int(side / font(height).getlength(text)) + 2)
    mask = Image.new("L", (side, side))
    for number, top in enumerate(np.arange(0, side, max(12.0, 2.2 * height))):
        place = (-(number % 2) * 2 * height, top)
        ImageDraw.Draw(mask).text(place, row, round(255 * opacity), font(height), stroke_width=0.6)
    left, top = (side - size[0]) // 2, (side - size[1]) // 2
    mask = mask.rotate(rng.choice([-30, 0, 30, 45]), Image.Resampling.BILINEAR)
    overlay = Image.new("RGB", size, WHITE)
    overlay.putalpha(mask.crop((left, top, left + size[0], top + size[1])))
    return overlay


def logo(size: Size, rng: Generator, strength: float) -> Image.Image:
    """A channel's badge in one corner, up to 16% of the height."""
    overlay = Image.new("RGBA", size)
    text, height = pick(_BRANDS, rng), min(size) * (0.08 + 0.08 * strength)
    width = font(0.6 * height).getlength(text) + 0.6 * height
    left = size[0] * 0.04 if rng.random() < 0.5 else size[0] * 0.96 - width
    top = size[1] * 0.08 if rng.random() < 0.5 else size[1] * 0.92 - height
    draw = ImageDraw.Draw(overlay)
    draw.rounded_rectangle((left, top, left + width, top + height), height / 4, random_colour(rng))
    draw.text((left + width / 2, top + height / 2), text, WHITE, font(0.6 * height), "mm")
    return overlay


def phone_screen(size: Size, rng: Generator, photo_share: float) -> tuple[Pixels, Box]:
    """A social app on a phone, with an empty box for a photo of `size`.

    The photo takes `photo_share` of the screen's width, or less if it is very tall.
    """
    width, height = 540, 1170
    paper, ink = (WHITE, BLACK) if rng.random() < 0.5 else (BLACK, WHITE)
    screen = Image.new("RGB", (width, height), paper)
    draw = ImageDraw.Draw(screen)
    scale = min(photo_share * width / size[0], 680 / size[1])
    shown = max(1, round(size[0] * scale)), max(1, round(size[1] * scale))

    def comment(top: int, text: str) -> None:
        draw.ellipse((16, top, 60, top + 44), random_colour(rng))
        draw.text((72, top), f"user{rng.integers(10_000)}", ink, font(18), stroke_width=0.4)
        draw.text((72, top + 23), text, ink, font(18))

    def icons(top: int, lefts: range) -> None:
        for number, left in enumerate(lefts):
            draw.regular_polygon((left, top, 16), (24, 4, 3, 6, 24)[number], outline=ink, width=3)

    top = int(rng.integers(130, 300))
    for earlier in range(top - 70, 60, -70):
        comment(earlier, phrase(rng))
    comment(top, phrase(rng))
    bottom = top + 60 + shown[1]
    icons(bottom + 32, range(34, 170, 56))
    draw.text((16, bottom + 60), f"{rng.integers(9_000):,} likes", ink, font(19), stroke_width=0.4)
    for later in range(bottom + 100, height, 70):
        comment(later, phrase(rng))
    draw.rectangle((-1, -1, width, 110), paper, "grey")
    draw.text((30, 14), f"{rng.integers(24)}:{rng.integers(60):02}", ink, font(20))
    draw.rounded_rectangle((width - 64, 16, width - 28, 34), 4, ink)
    draw.text((width / 2, 78), "Post", ink, font(26), "mm", stroke_width=0.5)
    draw.rectangle((-1, height - 90, width, height), paper, "grey")
    icons(height - 52, range(54, width, 108))
    return np.array(screen), ((width - shown[0]) // 2, top + 60, *shown)
