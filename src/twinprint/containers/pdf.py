"""PDF: each page's pictures, and the page itself if there is more on it."""

import io
import math
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import IO

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from twinprint.containers import limits, slices
from twinprint.containers.members import Part, Reading
from twinprint.containers.package import LOCKED
from twinprint.errors import LimitError, MediaError
from twinprint.media.base import Size, fit_area
from twinprint.media.files import Cursor
from twinprint.media.limits import MAX_STILL_PIXELS, check_pixels
from twinprint.workers import alive

_DOTS_TO_A_POINT = 150 / 72
_PAGE_AREA, _PICTURE_AREA = 4_000_000, 16_000_000
"""The most pixels that are drawn."""
_GLANCE_AREA = 500_000
"""Enough to tell whether a page is blank."""
_SMALLEST_PICTURE = 16
"""Pixels on its shorter side. Bullets and rules are searched as a part of their page."""
_PAGES_AT_ONCE = 50
"""PDFium keeps what it has parsed until the document is closed."""
_FORM_DEPTH = 15
_LONGEST_PADDING, _LONGEST_TRAILER = 1 << 20, 4096
"""Bytes of zeros, and of anything else, that may follow the end."""


def parts(file: IO[bytes], reading: Reading) -> Iterator[Part]:
    with closing(_open(file)) as document:
        count = len(document)
        if count > limits.MAX_PDF_PAGES:
            raise LimitError(f"The file has more pages than the limit of {limits.MAX_PDF_PAGES:,}.")
    for first in range(0, count, _PAGES_AT_ONCE):
        with closing(_open(file)) as document:
            for index in range(first, min(count, first + _PAGES_AT_ONCE)):
                alive()
                place = f"page {index + 1}"
                try:
                    with closing(document[index]) as page:
                        yield from _page_parts(page, place)
                except pdfium.PdfiumError:
                    yield Part.failed(place, MediaError("The page is damaged."))
    with closing(_open(file)) as document:
        for index in range(document.count_attachments()):
            attachment = document.get_attachment(index)
            name, content = attachment.get_name(), partial(_attached, attachment)
            yield Part(f"attachment {index + 1}, {name}", content, name)
    # PDFium makes do with the objects that it finds, and says nothing of the rest.
    file.seek(max(0, file.seek(0, io.SEEK_END) - _LONGEST_PADDING))
    if b"%%EOF" not in file.read().rstrip(b"\0\r\n ")[-_LONGEST_TRAILER:]:
        raise MediaError("The PDF is cut off or damaged: it has no end.")


def _open(file: IO[bytes]) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(io.BufferedReader(Cursor(file)))
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise MediaError(LOCKED) from error
        raise MediaError("The PDF is cut off or damaged.") from error


def _attached(attachment: pdfium.PdfAttachment) -> IO[bytes]:
    return io.BytesIO(bytes(attachment.get_data()))


def _page_parts(page: pdfium.PdfPage, place: str) -> Iterator[Part]:
    images = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE], _FORM_DEPTH)
    pieces = [slices.Piece(image, image.get_px_size(), _matrix(image)) for image in images]
    pictures = [each for each in slices.pictures(pieces) if min(each.size) >= _SMALLEST_PICTURE]
    if _has_more(page, pictures):
        yield Part(place, lambda: _encoded(_drawn(page, _PAGE_AREA)))
    for number, picture in enumerate(pictures, 1):
        yield Part(f"{place}, picture {number}", partial(_picture, picture))


def _matrix(image: pdfium.PdfObject) -> slices.Matrix:
    matrix = image.get_matrix()
    while image := image.container:
        matrix = matrix.multiply(image.get_matrix())
    return matrix.get()


def _has_more(page: pdfium.PdfPage, pictures: list[slices.Picture]) -> bool:
    """Whether it shows anything but its pictures, or lays them over one another, as scanners do."""
    if slices.overlap(pictures):
        return True
    images = [piece.image for picture in pictures for piece in picture.pieces]
    for image in images:
        raw.FPDFPageObj_SetIsActive(image, False)
    darkest, lightest = _drawn(page, _GLANCE_AREA).convert("L").getextrema()
    for image in images:
        raw.FPDFPageObj_SetIsActive(image, True)
    return darkest != lightest


def _drawn(page: pdfium.PdfPage, area: int) -> Image.Image:
    width, height = page.get_size()
    scale = min(_DOTS_TO_A_POINT, math.sqrt(area / (width * height)))
    return page.render(scale, rev_byteorder=True).to_pil()


def _picture(picture: slices.Picture) -> IO[bytes]:
    for piece in picture.pieces:
        try:
            check_pixels(piece.size, MAX_STILL_PIXELS)
        except LimitError as error:
            raise MediaError(str(error)) from error  # The other pictures can still be read.
    size = fit_area(picture.size, _PICTURE_AREA)
    whole = Image.new("RGBA", size)
    for piece, (left, top, right, bottom) in picture.layout(size):
        alive()
        if right > left and bottom > top:
            whole.paste(_masked(piece, (right - left, bottom - top)), (left, top))
    return _encoded(whole)


def _masked(piece: slices.Piece, size: Size) -> Image.Image:
    """With its masks and colour space applied, and never mirrored."""
    image, (width, height) = piece.image, size
    placed = image.get_matrix()
    flip = (0, 0, -height, 0, height) if piece.is_flipped else (0, 0, height, 0, 0)
    image.set_matrix(pdfium.PdfMatrix(width, *flip))
    try:
        return image.get_bitmap(render=True, scale_to_original=False).to_pil()
    finally:
        image.set_matrix(placed)


def _encoded(image: Image.Image) -> IO[bytes]:
    file = io.BytesIO()
    if image.mode == "RGBA" and image.getchannel("A").getextrema() != (255, 255):
        image.save(file, "PNG", compress_level=0)
    else:
        image.save(file, "PPM")
    file.seek(0)
    return file
