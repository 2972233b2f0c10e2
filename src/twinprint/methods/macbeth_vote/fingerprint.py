"""Histograms of every fifth frame, and of its attacked versions (sections 3.2 and 4).

Each picture is counted in two *views*: as it is, and reduced until noise has averaged away. The
paper has the first alone. The stored form is a tag, then a `FRAME` for each frame that was taken.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from twinprint.errors import FormatError, TooLittleDetail
from twinprint.features.blankness import is_blank
from twinprint.features.macbeth import BINS, macbeth_histogram
from twinprint.media import Media, Pixels, Size, Video, fit_area
from twinprint.media.base import size_of
from twinprint.media.clip_attacks import Mpeg4RoundTrip, Noise
from twinprint.media.operations import rescale
from twinprint.media.resize import resize

Histograms = NDArray[np.uint16]
"""The last axis has the 24 shares, as parts of `WHOLE`."""

VERSION = 1
WHOLE = 65535
FRAME = np.dtype(("<u2", (4, 2, BINS)))
"""By version (plain, scaled, compressed, noisy), then by view."""
STEP = 5
SCALE, QUANTISER, NOISE = 0.8, 4, 0.15
AREA = 320 * 240
"""Of the paper's videos. A larger frame is reduced to it."""
REDUCED_AREA = 80 * 60
_TAG = b"MACB" + bytes([VERSION])


def describe(video: Media) -> Histograms:
    """Shape (frames, views, 24)."""
    frames = _frames(video, _working_size(video.size))
    return np.array([_histograms(*views) for views in frames])


def record(video: Media) -> bytes:
    size = _working_size(video.size)
    compress = Mpeg4RoundTrip(size, QUANTISER)
    add_noise = Noise(size, 255 * NOISE, np.random.default_rng(0))
    data = bytearray(_TAG)
    for number, (rgb, reduced) in enumerate(_frames(video, size)):
        attacked = rescale(rgb, SCALE), compress(rgb), add_noise(rgb, number)
        for views in ((rgb, reduced), *((each, _reduce(each)) for each in attacked)):
            data += _histograms(*views).astype(FRAME.base).tobytes()
    return bytes(data)


def load(fingerprint: bytes) -> Histograms:
    """Shape (frames, versions, views, 24)."""
    count, rest = divmod(len(fingerprint) - len(_TAG), FRAME.itemsize)
    if not fingerprint.startswith(_TAG) or count < 1 or rest:
        raise FormatError(f"The bytes are not a macbeth-vote fingerprint of version {VERSION}.")
    return np.frombuffer(fingerprint, FRAME, offset=len(_TAG))


def _working_size(size: Size) -> Size:
    """Even, and within what the MPEG-4 encoder takes."""
    width, height = (min(max(16, side // 2 * 2), 4096) for side in fit_area(size, AREA))
    return width, height


def _frames(video: Media, size: Size) -> Iterator[tuple[Pixels, Pixels]]:
    """Both views of every fifth frame, unless it is blank."""
    assert isinstance(video, Video)
    blank = True
    for _, picture in islice(video.frames(), 0, None, STEP):
        rgb = picture.rgb(size)
        if not is_blank(reduced := _reduce(rgb)):
            blank = False
            yield rgb, reduced
    if blank:
        raise TooLittleDetail("The video has too little detail: it is blank, or nearly.")


def _reduce(rgb: Pixels) -> Pixels:
    return resize(rgb, fit_area(size_of(rgb), REDUCED_AREA))


def _histograms(*views: Pixels) -> Histograms:
    return np.rint(WHOLE * np.array([macbeth_histogram(view) for view in views])).astype(np.uint16)
