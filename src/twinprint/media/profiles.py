"""Conversion to sRGB through a picture's colour profile."""

import io
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from twinprint.media.base import Pixels

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

# The many profiles that call themselves sRGB differ from each other by up to this many levels.
_SAME_AS_SRGB = 2
_DISPLAY_GAMMA = 2.2
# libpng's PNG_GAMMA_THRESHOLD: a smaller correction is not made.
_SAME_GAMMA = 0.05


def from_gamma(pixels: Pixels, gamma: float | None) -> Pixels:
    """Pixels that a PNG's gAMA chunk describes, as a display shows them (PNG, section 13.13)."""
    if not gamma or abs(gamma * _DISPLAY_GAMMA - 1) < _SAME_GAMMA:
        return pixels
    levels = 255 * np.linspace(0, 1, 256) ** (1 / (gamma * _DISPLAY_GAMMA))
    return np.rint(levels).astype(np.uint8)[pixels]


def to_srgb(pixels: Pixels, mode: str, profile: bytes | None) -> Pixels:
    """Pixels in mode L, RGB or CMYK as sRGB or grey. A profile that is unusable is ignored."""
    transform = _transform(profile, mode) if profile else None
    if transform is None and mode != "CMYK":
        return pixels
    image = Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), pixels.tobytes())
    return np.array(transform.apply(image) if transform else image.convert("RGB"))


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None
    return None if mode != "CMYK" and _changes_nothing(transform, mode) else transform


def _changes_nothing(transform: "ImageCmsTransform", mode: str) -> bool:
    colours = np.array([list(product(range(0, 256, 51), repeat=3))], np.uint8)
    probe = Image.fromarray(colours).convert(mode)
    change = np.array(transform.apply(probe), int) - np.array(probe.convert("RGB"))
    return bool(np.abs(change).max() <= _SAME_AS_SRGB)
