"""Picture files: which kind each is, and its pages."""

from collections.abc import Iterator
from functools import partial
from typing import IO, Any, cast

from PIL import ExifTags, Image
from PIL.TiffImagePlugin import TiffImageFile

from twinprint.errors import MediaError
from twinprint.media.animation import Animation
from twinprint.media.base import Picture, Progress, Still, Video
from twinprint.media.bitmap import Bitmap, JpegBitmap
from twinprint.media.boxes import clean_aperture
from twinprint.media.limits import check_pages
from twinprint.media.memory import PictureStill
from twinprint.media.plugins import decoding, read_header
from twinprint.media.raw import may_be_raw, read_raw
from twinprint.media.sampled_tiff import NOT_A_PAGE, SampledTiff, needs_sampling

_ANIMATED = {"GIF", "WebP", "PNG", "AVIF"}


def open_picture_file(file: IO[bytes], name: str, progress: Progress | None) -> Still | Video:
    """Open a file whose signature is that of the format `name`. The media takes the file over."""
    if name == "JPEG":
        return FileStill(file, JpegBitmap(partial(read_header, file, name)))
    if name == "RAW" or (name == "TIFF" and may_be_raw(file)):
        if picture := read_raw(file):
            return FileStill(file, picture)
        if name == "RAW":
            raise MediaError("The RAW file is damaged, or from a camera that is not supported.")
    if name == "TIFF":
        return _open_tiff(file)
    image = read_header(file, name)
    with decoding():
        animated = name in _ANIMATED and getattr(image, "is_animated", False)
    if animated:
        return Animation(file, name, Bitmap(image).size, progress)
    still = FileStill(file, _cropped(image, file) if name == "AVIF" else Bitmap(image))
    still.warnings += getattr(image, "warnings", ())
    return still


def _open_tiff(file: IO[bytes]) -> Still:
    try:
        if not (still := TiffStill(file)).is_float:
            return still
    except MediaError:
        if not needs_sampling(file):
            raise
    return SampledTiff(file)


def _cropped(image: Image.Image, file: IO[bytes]) -> Bitmap:
    """libavif leaves the crop to its caller. It comes before any turn or flip."""
    whole = Bitmap(image)  # It refuses too many pixels.
    with decoding():
        box = clean_aperture(file, image.size)
        return Bitmap(image.crop(box)) if box else whole


class FileStill(PictureStill):
    def __init__(self, file: IO[bytes], picture: Picture) -> None:
        super().__init__(picture)
        self._file = file

    def close(self) -> None:
        self._file.close()


class TiffStill(FileStill):
    def __init__(self, file: IO[bytes]) -> None:
        image = cast(TiffImageFile, read_header(file, "TIFF"))
        self.is_float = image.mode == "F"
        """Pillow swaps the bytes of compressed big-endian floats once too often."""
        self._numbers = _page_numbers(image)
        super().__init__(file, _TiffPage(image, self._numbers[0]))

    def pages(self) -> Iterator[Picture]:
        if len(self._numbers) == 1:
            yield self._picture
            return
        image = cast(TiffImageFile, read_header(self._file, "TIFF"))
        for number in self._numbers:
            yield _TiffPage(image, number)


class _TiffPage(Bitmap):
    def __init__(self, image: TiffImageFile, number: int) -> None:
        with decoding():
            image.seek(number)
        # Pillow turns a TIFF upright itself.
        super().__init__(image, orientation=1)
        self._tiff = image
        self._number = number

    def _decode(self, size: tuple[int, int]) -> tuple[Image.Image, tuple[float, float]]:
        image = self._tiff
        image.seek(self._number)
        if image.tile:
            # Left to allocate, the reader would apply Pillow's limit on pixels in place of ours.
            stored = image.tag_v2[ExifTags.Base.ImageWidth], image.tag_v2[ExifTags.Base.ImageLength]
            image.im = Image.new(image.mode, stored).im
            image.tile = [_at_full_depth(image, tile) for tile in image.tile]
        return super()._decode(size)


def _at_full_depth(image: TiffImageFile, tile: Any) -> Any:
    """Pillow would read uncompressed planes of 16 bits, as Photoshop can save them, as 8."""
    layout, *rest = tile.args
    depths = image.tag_v2.get(ExifTags.Base.BitsPerSample, ())
    if tile.codec_name != "raw" or len(layout) > 1 or 16 not in depths:
        return tile
    return tile._replace(args=(f"{layout};16{'B' if image.tag_v2.prefix == b'MM' else 'L'}", *rest))


def _page_numbers(image: TiffImageFile) -> list[int]:
    numbers: list[int] = []
    with decoding():
        while True:
            if not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & NOT_A_PAGE:
                numbers.append(image.tell())
            check_pages(image.tell() + 1)
            try:
                image.seek(image.tell() + 1)
            except EOFError:
                return numbers or [0]
