"""Pillow's readers, for the formats that we accept and no others."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import IO

from PIL import Image

from twinprint.errors import LimitError, MediaError, TwinprintError
from twinprint.media.boxes import is_cut_off

_CUT_OFF = "The picture is cut off: the file ends too early."

# A reader is called directly, not through `Image.open`. That leaves Pillow's process-wide list
# of formats and limit on pixels as the host program set them, and reads a phone's JPEG with
# further pictures inside (MPO) as one still.
_READERS = {
    "JPEG": "twinprint.media.readers.jpeg:Reader",
    "PNG": "twinprint.media.readers.png:Reader",
    "GIF": "PIL.GifImagePlugin:GifImageFile",
    "WebP": "PIL.WebPImagePlugin:WebPImageFile",
    "TIFF": "PIL.TiffImagePlugin:TiffImageFile",
    "AVIF": "PIL.AvifImagePlugin:AvifImageFile",
    "HEIF": "pillow_heif.as_plugin:HeifImageFile",
    "BMP": "twinprint.media.readers.bmp:Reader",
    "JPEG 2000": "PIL.Jpeg2KImagePlugin:Jpeg2KImageFile",
    "PSD": "twinprint.media.readers.psd:Reader",
    "ICO": "twinprint.media.readers.ico:Reader",
    "JPEG XL": "twinprint.media.readers.jxl:Reader",
    "SVG": "twinprint.media.readers.svg:Reader",
    "Netpbm": "PIL.PpmImagePlugin:PpmImageFile",
}


def read_header(file: IO[bytes], name: str) -> Image.Image:
    """The picture in `file`, in the format called `name`, with its pixels still to be decoded."""
    module, _, attribute = _READERS[name].partition(":")
    reader = getattr(import_module(module), attribute)
    with decoding():
        # libheif would paint the missing tiles green, and report nothing.
        if name == "HEIF" and is_cut_off(file):
            raise MediaError(_CUT_OFF)
        file.seek(0)
        return reader(file)


@contextmanager
def decoding() -> Iterator[None]:
    """Turn whatever a reader raises on a bad file into a `MediaError`, and drop its warnings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except TwinprintError:
        raise
    except Image.DecompressionBombError as error:
        raise LimitError("The picture has more pixels than the limit for its format.") from error
    except MemoryError as error:
        raise LimitError("There is not enough memory to decode the picture.") from error
    except Exception as error:
        detail = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        if "truncated" in detail.lower():
            raise MediaError(_CUT_OFF) from error
        raise MediaError(
            f"The picture is cut off, damaged or of a kind that is not read ({detail[:120]})."
        ) from error
