"""The pictures that may be fitted on, and how the product would see them."""

from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

import twinprint.methods.align
from twinprint.evaluation.split import is_training
from twinprint.media import Pixels, fit_area
from twinprint.media.base import size_of
from twinprint.media.bitmap import Bitmap
from twinprint.media.resize import resize
from twinprint.methods.align.fingerprint import proxy, thumbnail
from twinprint.methods.align.fingerprint.thumbnail import LazyView, View
from twinprint.methods.align.retrieve.candidates import CLOSE_LOOK

MODELS = Path(twinprint.methods.align.__file__).parent
_FIRST_AREA, _FIRST_BYTES = 192 * 192, 6500  # of a thumbnail of version 1


def training_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if is_training(path)]


@cache
def read(path: Path) -> Pixels:
    with Image.open(path) as image:
        return np.array(image.convert("RGB"))


def as_original(pixels: Pixels) -> View | None:
    """None for a blank picture."""
    jpeg = thumbnail.record(Bitmap(Image.fromarray(pixels)))
    return thumbnail.decompress(jpeg) if jpeg else None


def as_first_version(pixels: Pixels) -> View:
    small = resize(pixels, thumbnail.thumbnail_size(size_of(pixels), _FIRST_AREA))
    return thumbnail.decompress(thumbnail.compress(small, _FIRST_BYTES))


def as_frame(pixels: Pixels, rng: Generator) -> View:
    """As a video's fingerprint would hold it."""
    small = resize(pixels, proxy.frame_size(size_of(pixels)))
    return next(proxy.decode(proxy.encode([small], int(rng.integers(26, 58)))))


def as_query(pixels: Pixels) -> View:
    size = fit_area(size_of(pixels), CLOSE_LOOK.area)
    if size == size_of(pixels):
        return View(np.ascontiguousarray(pixels))
    return LazyView(partial(resize, pixels), size_of(pixels), size)
