"""Camera RAW files, read through the preview that the camera rendered."""

import io
from contextlib import suppress
from typing import IO, Any, BinaryIO, cast

from PIL import ExifTags, Image

from twinprint.errors import MediaError
from twinprint.media.bitmap import Bitmap, JpegBitmap, exif_orientation
from twinprint.media.limits import MAX_STILL_PIXELS, check_pixels
from twinprint.media.plugins import decoding, read_header

# A preview with a shorter long side than this is a thumbnail, and the sensor's data is developed.
_SMALLEST_PREVIEW = 640
# LibRaw's `flip`, as an EXIF orientation.
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)
# TIFF/EP, PhotometricInterpretation.
_COLOUR_FILTER_ARRAY = 32803


def may_be_raw(file: IO[bytes]) -> bool:
    """Whether a TIFF is laid out as DNG, NEF, ARW and their like are."""
    tag = ExifTags.Base
    with suppress(MediaError), decoding():
        file.seek(0)
        tags = Image.Exif()
        tags.load_from_fp(file)
        return (
            tag.DNGVersion in tags
            or (tag.Make in tags and tag.SubIFDs in tags)
            or tags.get(tag.PhotometricInterpretation) == _COLOUR_FILTER_ARRAY
        )
    return False


def read_raw(file: IO[bytes]) -> Bitmap | None:
    """The picture in a RAW file, or None if LibRaw does not take it for one."""
    import rawpy

    file.seek(0)
    with decoding():
        try:
            with rawpy.imread(cast(BinaryIO, file)) as raw:
                return _preview(raw) or _develop(raw)
        except rawpy.LibRawFileUnsupportedError:
            return None
        except rawpy.LibRawError as error:
            raise MediaError("The RAW file is cut off or damaged.") from error


def _preview(raw: Any) -> Bitmap | None:
    import rawpy

    try:
        preview = raw.extract_thumb()
    except (rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
        return None
    turn = _ORIENTATIONS[raw.sizes.flip % 8]
    if preview.format == rawpy.ThumbFormat.JPEG:

        def header() -> Image.Image:
            return read_header(io.BytesIO(preview.data), "JPEG")

        picture: Bitmap = JpegBitmap(header, exif_orientation(header()) or turn)
    else:
        picture = Bitmap(Image.fromarray(preview.data.squeeze()), turn)
    return picture if max(picture.size) >= _SMALLEST_PREVIEW else None


def _develop(raw: Any) -> Bitmap:
    check_pixels((raw.sizes.raw_width, raw.sizes.raw_height), MAX_STILL_PIXELS)
    return Bitmap(Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True).squeeze()))
