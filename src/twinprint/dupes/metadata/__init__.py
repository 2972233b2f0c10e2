"""Everything that a file holds besides its picture and sound, and that a copy may have lost.

Each reader accounts for all of its block. It passes over only what it lists as harmless: how the
pixels are coded, and what wrote the file. The rest becomes fields, and so does a block that it
cannot parse. An extra is a field's kind, a colon, and a digest of its name and value, so one file
has all that another has if its set contains the other's.
"""

from typing import IO, TYPE_CHECKING

from twinprint.dupes.metadata import exif, heif, pictures, png
from twinprint.dupes.metadata.fields import Fields, Span, extras_of, parsed, unread

if TYPE_CHECKING:
    from twinprint.media.container import Container

_PICTURES = {
    "JPEG": pictures.jpeg,
    "PNG": png.read,
    "GIF": pictures.gif,
    "WebP": pictures.webp,
    "BMP": pictures.bmp,
    "Netpbm": pictures.netpbm,
    "TIFF": exif.tiff,
    "HEIF": heif.read,
    "AVIF": heif.read,
}


def fields_of_picture(file: IO[bytes], form: str) -> Fields:
    return parsed(_PICTURES.get(form, unread), Span.of(file))


def of_picture(file: IO[bytes], form: str) -> tuple[str, ...]:
    return extras_of(fields_of_picture(file, form))


def of_video(file: IO[bytes], container: "Container") -> tuple[str, ...]:
    """It uses up the `container`, which is open on the same file."""
    from twinprint.dupes.metadata import videos

    return extras_of(parsed(lambda whole: videos.read(whole, container), Span.of(file)))
