"""JPEG XL, through libjxl, which turns the picture upright."""

from typing import Any

import numpy as np
from PIL import Image, ImageFile

from twinprint.errors import MediaError
from twinprint.media.bitmap import scaled_to_8_bits
from twinprint.media.limits import MAX_STILL_PIXELS, check_pixels


class Reader(ImageFile.ImageFile):
    format = "JXL"

    def _open(self) -> None:
        try:
            import pyjpegxl
        except ImportError as error:
            raise MediaError(
                "JPEG XL is not read here, since pyjpegxl is not installed."
            ) from error
        assert self.fp
        data = self.fp.read()
        pyjpegxl.set_num_threads(1)
        header = pyjpegxl.probe(data)
        check_pixels((header.width, header.height), MAX_STILL_PIXELS)
        about, pixels = pyjpegxl.decode_to_numpy(data)
        if pixels.dtype != np.uint8:
            pixels = scaled_to_8_bits(pixels, 0, 1 if pixels.dtype.kind == "f" else 65535)
        image = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
        self.im, self._mode, self._size = image.im, image.mode, image.size
        self.info |= {"icc_profile": about.icc, "bit_depth": about.bits_per_sample}

    def load(self) -> Any:
        return Image.Image.load(self)
