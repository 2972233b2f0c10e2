"""What a file holds besides its picture, and a copy may have lost.

Each extra is a name for people. Where two files can hold different ones, a colon and a digest of
the value follow, so one file has all that another has if its set contains the other's.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any
from xml.etree import ElementTree

from PIL import ExifTags, Image

from twinprint.errors import MediaError
from twinprint.media.plugins import decoding

if TYPE_CHECKING:
    from av.container import InputContainer

_TAG = ExifTags.Base
_EXIF = {
    _TAG.ImageDescription: "description",
    _TAG.UserComment: "description",
    _TAG.XPTitle: "description",
    _TAG.XPComment: "description",
    _TAG.XPKeywords: "keywords",
    _TAG.Rating: "rating",
    _TAG.Artist: "credit",
    _TAG.Copyright: "credit",
}
_XMP = {
    "description": "title description Headline",
    "keywords": "subject hierarchicalSubject TagsList",
    "rating": "Rating Label",
    "credit": "creator rights Credit",
    "faces": "Name PersonInImage PersonDisplayName",
    "place": "GPSLatitude GPSLongitude City Location",
}
_XMP_NAMES = {field: name for name, fields in _XMP.items() for field in fields.split()}
# IPTC's Information Interchange Model, record 2.
_IPTC = {5: "description", 120: "description", 25: "keywords", 80: "credit", 116: "credit"}
# Those that the PNG standard names, and those in which image generators keep their input.
_PNG_TEXT = "Title", "Description", "Author", "Copyright", "parameters", "prompt", "workflow"
_GEOTIFF_KEYS, _PHOTOSHOP_LAYERS = 34735, 37724
_EMBEDDED_VIDEO = re.compile(rb"ftyp(?:mp4[12]|iso[m2-6]|qt  |avc1)")
_VIDEO_TAGS = {"creation": "date", "model": "camera", "location": "place", "title": "description"}


def of_picture(image: Any, exif: Image.Exif, file: IO[bytes]) -> set[str]:
    extras: set[str] = set()
    for source in (_in_exif(exif), _in_xmp(image), _in_iptc(image), _in_layout(image, file)):
        # Broken metadata of one kind does not hide the other kinds.
        with suppress(MediaError), decoding():
            extras.update(filter(None, source))
    return extras


def of_video(container: "InputContainer") -> set[str]:
    tags = " ".join(container.metadata).lower()
    extras = {name for word, name in _VIDEO_TAGS.items() if word in tags}
    streams = container.streams
    tracks = Counter(f"subtitles:{track.language or 'und'}" for track in streams.subtitles)
    tracks.update("a second picture:" for _ in streams.video[1:])
    tracks.update("a data track:" for _ in streams.data)
    tracks.update("chapters:" for _ in container.chapters()[:1])
    extras |= {f"{track}{n}" for track, count in tracks.items() for n in range(count)}
    channels = max((s.codec_context.channels for s in streams.audio if s.codec_context), default=0)
    return extras | {name for least, name in ((2, "stereo"), (3, "surround")) if channels >= least}


def _valued(name: str, value: object) -> str | None:
    """The same words are the same extra in any block of metadata."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value or "")
    text = re.sub(r"^(?:ASCII|UNICODE)\0|\0", "", text).strip()
    return f"{name}:{zlib.crc32(ascii(text).encode()):x}" if text not in ("", "0") else None


def _in_exif(exif: Image.Exif) -> Iterator[str | None]:
    yield "camera" if _TAG.Model in exif else None
    yield "place" if _GEOTIFF_KEYS in exif else None
    yield "layers" if _PHOTOSHOP_LAYERS in exif else None
    for tags in (exif, exif.get_ifd(ExifTags.IFD.Exif)):
        yield from (_valued(name, tags.get(tag)) for tag, name in _EXIF.items())
    # A camera without a fix, or an app that hides the place, leaves the block empty.
    place = exif.get_ifd(ExifTags.IFD.GPSInfo)
    for tag in (ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLongitude):
        degrees = sum(float(part) / 60**n for n, part in enumerate(place.get(tag, ())))
        yield _valued("place", round(degrees, 4) if degrees > 0 else None)


def _in_xmp(image: Any) -> Iterator[str | None]:
    if not (packet := image.info.get("xmp")):
        return
    for element in ElementTree.fromstring(packet.rstrip(b"\0 ")).iter():
        for field, value in element.attrib.items():
            if name := _XMP_NAMES.get(field.rpartition("}")[2]):
                yield _valued(name, value)
        if name := _XMP_NAMES.get(element.tag.rpartition("}")[2]):
            yield from (_valued(name, text) for text in element.itertext())


def _in_iptc(image: Any) -> Iterator[str | None]:
    from PIL.IptcImagePlugin import getiptcinfo

    fields = getiptcinfo(image) or {}
    for number, name in _IPTC.items():
        values = fields.get((2, number))
        yield from (_valued(name, v) for v in (values if isinstance(values, list) else [values]))


def _in_layout(image: Any, file: IO[bytes]) -> Iterator[str | None]:
    yield from (_valued("description", image.info.get(key)) for key in _PNG_TEXT)
    # A gain map, a depth map, the other eye of a stereo pair, or the rest of a burst.
    several = image.format == "HEIF" and image.n_frames > 1
    if several or any(image.info.get(key) for key in ("mp", "depth_images", "aux")):
        yield "a second picture"
    if image.format in ("JPEG", "HEIF"):
        yield "a motion photo's video" if _embeds_video(file) else None


def _embeds_video(file: IO[bytes]) -> bool:
    file.seek(0)
    piece = b""
    while more := file.read(1 << 20):
        if _EMBEDDED_VIDEO.search(piece := piece[-7:] + more):
            return True
    return False
