"""The training photos, and edits that go well beyond those that the benchmark measures."""

import io
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import twinprint.methods.align
from twinprint.evaluation.edits import overlays, stills
from twinprint.evaluation.edits.stills import STILL_EDITS, Edited, between
from twinprint.evaluation.split import is_training
from twinprint.media import Pixels, fit_area
from twinprint.media import operations as ops
from twinprint.media.base import size_of
from twinprint.media.operations import translation
from twinprint.media.resize import resize
from twinprint.methods.align import reel, thumbnail
from twinprint.methods.align.candidates import CLOSE_LOOK
from twinprint.methods.align.thumbnail import View
from twinprint.search.geometry import Transform, stretch

MODELS = Path(twinprint.methods.align.__file__).parent


class Photos:
    """The training share of a folder of photos."""

    def __init__(self, folder: Path) -> None:
        self.paths = [path for path in sorted(folder.glob("*.jpg")) if is_training(path)]

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, number: int) -> Pixels:
        with Image.open(self.paths[number]) as image:
            return np.array(image.convert("RGB"))

    def name(self, number: int) -> str:
        return self.paths[number].name

    def any(self, rng: Generator) -> Pixels:
        return self[int(rng.integers(len(self)))]


def as_original(pixels: Pixels) -> View:
    small = resize(pixels, thumbnail.thumbnail_size(size_of(pixels)))
    return thumbnail.decompress(thumbnail.compress(small))


def as_frame(pixels: Pixels, rng: Generator) -> View:
    """As a video's fingerprint would hold it."""
    small = resize(pixels, reel.frame_size(size_of(pixels)))
    return next(reel.decode(reel.encode([small], int(rng.integers(26, 58)))))


def as_query(pixels: Pixels) -> View:
    return View(resize(pixels, fit_area(size_of(pixels), CLOSE_LOOK.area)))


def true_transform(source: Pixels, copy: Edited, original: View, query: View) -> Transform:
    """From `original`, the thumbnail of `source`, to `query`, the view of `copy`."""
    edit = translation(-0.5, -0.5) @ copy.transform @ translation(0.5, 0.5)
    to_query = stretch(size_of(copy.pixels), query.size)
    return to_query @ edit @ stretch(original.size, size_of(source))


def _restyled(pixels: Pixels, rng: Generator, strength: float, _: stills.OtherPhoto) -> Edited:
    image, size = Image.fromarray(pixels), size_of(pixels)
    blocks = ops.scaled_size(size, 1 / between(2, 5, strength))
    streak = np.eye(2 * round(between(1, 4, strength)) + 1, dtype=np.float32)
    styles: list[Callable[[], Image.Image | Pixels]] = [
        lambda: image.resize(blocks).resize(size, Image.Resampling.NEAREST),
        lambda: image.resize(blocks, Image.Resampling.NEAREST),
        lambda: image.resize(blocks).resize(size),
        lambda: ImageOps.posterize(image, 4 - round(strength)),
        lambda: ImageOps.equalize(image),
        lambda: image.quantize(round(between(128, 12, strength))).convert("RGB"),
        lambda: image.filter(ImageFilter.UnsharpMask(rng.uniform(1, 12), 150)),
        lambda: cv2.medianBlur(pixels, 3 + 2 * round(strength)),
        lambda: cv2.filter2D(pixels, -1, streak / streak.sum()),
        lambda: ops.contrast(pixels, between(0.7, 0.3, strength), rng.uniform(-0.3, 0.3)),
        lambda: ops.contrast(pixels, between(1.2, 2, strength), rng.uniform(-0.2, 0.3)),
        lambda: _saved(image, "WEBP", quality=round(between(50, 5, strength)), method=0),
        lambda: image.convert("1").convert("RGB"),
    ]
    result = np.array(styles[rng.integers(len(styles))]())
    edited = stills.resized(pixels, size_of(result))
    return Edited(result, edited.transform, edited.region)


def _saved(image: Image.Image, kind: str, **options: int) -> Image.Image:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return Image.open(file)


def _covered(pixels: Pixels, rng: Generator, strength: float, other: stills.OtherPhoto) -> Edited:
    """Under another photo, a veil, a banner with text, a blurred box or a scribble."""
    image, size = Image.fromarray(pixels), size_of(pixels)
    left, top, width, height = stills.crop_box(size, between(0.04, 0.3, strength), rng)
    box, colour = (left, top, left + width, top + height), overlays.random_colour(rng)
    draw = ImageDraw.Draw(image, "RGBA")
    match rng.integers(7):
        case 0:
            image.paste(Image.fromarray(resize(other(), (width, height))), box)
        case 1:
            veil = Image.fromarray(resize(other(), size))
            image = Image.blend(image, veil, between(0.1, 0.3, strength))
        case 2:
            tall = size[1] * between(0.1, 0.3, strength)
            start = rng.choice([0, size[1] - tall, rng.uniform(0, size[1] - tall)])
            draw.rectangle((0, start, size[0], start + tall), (*colour, rng.choice([150, 255])))
            text = overlays.phrase(rng)
            overlays.write_line(image, text, start + tall / 2, tall / 2, ops.WHITE, outlined=False)
        case 3:
            image.paste(image.crop(box).filter(ImageFilter.BoxBlur(8)), box)
        case 4:
            draw.rectangle(box, colour)
        case 5:
            for middle in rng.uniform(0.1, 0.9, rng.integers(1, 4)) * size[1]:
                tall = size[1] * between(0.06, 0.2, strength)
                text, outlined = overlays.phrase(rng), rng.random() < 0.5
                overlays.write_line(image, text, middle, tall, colour, outlined=outlined)
        case _:
            path = (rng.random((rng.integers(3, 9), 2)) * size).ravel().tolist()
            draw.line(path, colour, max(1, round(size[0] * between(0.005, 0.02, strength))))
    return stills.in_place(np.array(image))


def _photographed(
    pixels: Pixels, rng: Generator, strength: float, other: stills.OtherPhoto
) -> Edited:
    """Shown on a screen or a page, and shot at a slant in uneven light."""
    size = size_of(pixels)
    shot = stills.warped(
        pixels, stills.skew(size, 0.2 * strength, rng), size, resize(other(), size)
    )
    light = cv2.resize(rng.uniform(0.7, 1.1, (2, 3)), size, interpolation=cv2.INTER_CUBIC)
    lit = (ops.blur(shot.pixels, 0.8) * light[..., None]).clip(0, 255).astype(np.uint8)
    return shot.then(stills.in_place(ops.add_noise(lit, 4, rng)))


def _unedited(pixels: Pixels, rng: Generator, strength: float, _: stills.OtherPhoto) -> Edited:
    return stills.resized(pixels, ops.scaled_size(size_of(pixels), rng.choice([1, 1, 0.7, 1.4])))


COVERING = (_covered, stills.stickers, stills.meme, stills.watermark)
_SINGLES = [edit for edit in STILL_EDITS.values() if edit is not stills.chain]
_SINGLES += 3 * [_restyled, _covered] + 2 * [_unedited, stills.crop] + [_photographed]


def random_copy(pixels: Pixels, rng: Generator, photos: Photos, *, cover: bool = True) -> Edited:
    """One to three edits, mostly followed by saving as a JPEG."""
    choices = [edit for edit in _SINGLES if cover or edit not in COVERING]
    count, strength = rng.choice([1, 2, 3], p=[0.45, 0.2, 0.35]), rng.random()
    if count == 3 and cover:
        edits = [stills.chain]
    else:
        edits = list(dict.fromkeys(choices[n] for n in rng.integers(len(choices), size=2)[:count]))
    copy = stills.in_place(pixels)
    for edit in edits:
        copy = copy.then(edit(copy.pixels, rng, strength, lambda: photos.any(rng)))
    if rng.random() < 0.25:
        return copy
    return copy.then(stills.in_place(ops.jpeg_round_trip(copy.pixels, int(rng.integers(55, 95)))))
