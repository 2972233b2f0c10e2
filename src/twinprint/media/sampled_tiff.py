"""The TIFF files that Pillow does not read: odd depths, floating point and big-endian BigTIFF.

Pillow still parses the tags, and OpenCV's libtiff decodes the pixels.
"""

import io
from collections.abc import Iterator
from typing import IO

import numpy as np
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Tags

from twinprint.errors import MediaError
from twinprint.media.base import Picture, Still
from twinprint.media.bitmap import Bitmap, scaled_to_8_bits, usual_range
from twinprint.media.files import Cursor
from twinprint.media.limits import MAX_STILL_PIXELS, check_pages, check_pixels
from twinprint.media.plugins import decoding
from twinprint.media.resize import turn_upright
from twinprint.media.samples import SampleReader, Samples

# TIFF 6.0, NewSubfileType: a reduced copy of another page, or a mask.
NOT_A_PAGE = 0b101

_Tag = ExifTags.Base
_BIG_ENDIAN_BIGTIFF = b"MM\0+"
_WHITE_IS_ZERO, _RGB = 0, 2
_FLOAT = 3


def needs_sampling(file: IO[bytes]) -> bool:
    file.seek(0)
    with decoding():
        return file.read(4) == _BIG_ENDIAN_BIGTIFF or any(map(_is_unusual, _directories(file)))


def is_deep(file: IO[bytes]) -> bool:
    return any(_layout(tags)[0] > 8 for tags in _directories(file))


class SampledTiff(Still):
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        every = list(enumerate(_directories(file)))
        pages = [each for each in every if not each[1].get(_Tag.NewSubfileType, 0) & NOT_A_PAGE]
        self._pages = pages or every[:1]
        file.seek(0)
        self._reader = SampleReader(file)
        self._first = self._page(*self._pages[0])
        self.size, self.warnings, self.partial = self._first.size, [], False

    def pages(self) -> Iterator[Picture]:
        yield self._first
        yield from (self._page(*page) for page in self._pages[1:])

    def close(self) -> None:
        self._file.close()

    def _page(self, number: int, tags: Tags) -> Picture:
        with decoding():
            check_pixels((tags[_Tag.ImageWidth], tags[_Tag.ImageLength]), MAX_STILL_PIXELS)
            depth, is_float = _layout(tags)
            samples = self._decode(number, tags)
            if samples is None:
                kind = f"{depth}-bit{' floating-point' * is_float}"
                raise MediaError(
                    f"The {kind} TIFF is cut off, damaged or of a kind that is not read."
                )
            if samples.dtype != np.uint8:
                black, white = (0, 65535) if samples.dtype == np.uint16 else usual_range(samples)
                if tags.get(_Tag.PhotometricInterpretation) == _WHITE_IS_ZERO:
                    black, white = white, black
                samples = scaled_to_8_bits(samples, black, white)
            image = Image.fromarray(samples)
        image.info["icc_profile"] = tags.get(_Tag.InterColorProfile)
        return Bitmap(image)

    def _decode(self, number: int, tags: Tags) -> Samples | None:
        """Upright: grey, RGB or RGBA."""
        depth, is_float = _layout(tags)
        in_planes = (
            tags.get(_Tag.PlanarConfiguration) == 2 and tags.get(_Tag.SamplesPerPixel, 1) > 1
        )
        if not ((in_planes and depth > 8) or (is_float and depth < 32)):
            samples = self._reader.page(number)
            if samples is None or samples.ndim == 2:
                return samples
            return samples[..., [2, 1, 0, 3][: samples.shape[2]]]
        # OpenCV scrambles deep planes and refuses half floats. tifffile lacks most codecs.
        import tifffile

        if tags.get(_Tag.PhotometricInterpretation, 0) > _RGB or depth % 16:
            return None
        samples = tifffile.imread(io.BufferedReader(Cursor(self._file)), key=number)
        samples = samples.astype(np.float32) if is_float else samples
        samples = np.moveaxis(samples, 0, 2) if in_planes else samples
        return turn_upright(samples, tags.get(_Tag.Orientation, 1))


def _layout(tags: Tags) -> tuple[int, bool]:
    """The bits of a sample, and whether it is a floating-point number."""
    return tags.get(_Tag.BitsPerSample, (1,))[0], _FLOAT in tags.get(_Tag.SampleFormat, ())


def _is_unusual(tags: Tags) -> bool:
    depth, is_float = _layout(tags)
    return is_float or depth not in (1, 2, 4, 8, 16)


def _directories(file: IO[bytes]) -> list[Tags]:
    found: dict[int, Tags] = {}
    with decoding():
        file.seek(0)
        head = file.read(16)
        # Pillow knows BigTIFF by its little-endian signature only, but takes any byte order.
        header = b"II+\0" + head[4:] if b"+" in head[2:4] else head[:8]
        offset = Tags(header, head[:2]).next
        while offset and offset not in found:
            check_pages(len(found) + 1)
            file.seek(offset)
            found[offset] = tags = Tags(header, head[:2])
            tags.load(file)
            offset = tags.next
        if not found:
            raise ValueError("no page")
    return list(found.values())
