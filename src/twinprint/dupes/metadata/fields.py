"""What the readers of metadata share: stretches of a file, fields, and the words for them."""

import hashlib
import io
import os
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import IO, Any, NamedTuple, Self

COMMENT = "comment"
"""Converters carry it from each format's place for one to the next's."""
MOST_BYTES = 64 << 20
"""Of one block that is parsed. A larger one is compared whole."""

_MOST_EXTRAS = 2000
_PIECE = 1 << 20
# Only wording: a field that fits none of these keeps its file just the same.
_KINDS = {
    "metadata that cannot be read": "^unread",
    "a motion photo's video": "^motion photo",
    "a second picture": "^second picture",
    "data after the end": "^trailer",
    "stereo": "^stereo",
    "surround": "^surround",
    "subtitles": "^subtitle",
    "chapters": "^chapter",
    "a data track": "^data track",
    "an attachment": "^attachment",
    "colour profile": "^colour profile",
    "layers": "^exif 37724",
    "edits": "camera-raw|darktable|history",
    "faces": "region|person",
    "place": "gps|location|city|country|state$|geo",
    "date": "date|creation.time|timecreated|subsec|offsettime",
    "keywords": "keyword|(?<!xp)subject$|tagslist",
    "rating": "rating|label",
    "credit": "artist|author|creator|rights|copyright|credit",
    "description": "comment|description|title|headline|caption|subject$|prompt|parameters",
    "camera": "make|model|lens|exposure|fnumber|focal|isospeed|flash|aperture|shutter",
}
_ENCODER = re.compile(
    rb"Lav[cf]\d[\d.]*|Created with (?:The )?GIMP(?: on a Mac)?|AppleMark"
    rb"|CREATOR: gd-jpeg v[\d.]+ \(using IJG JPEG v\d+\), (?:quality = \d+|default quality)"
    rb"|Created by GIMP version [\d.]+ PNM plug-in|IsoMedia File Produced with GPAC [\w.-]+"
)


@dataclass(frozen=True)
class Span:
    """A stretch of a file, read only when asked. Reaching past its end raises `ValueError`."""

    file: IO[bytes]
    start: int
    length: int

    @classmethod
    def of(cls, content: IO[bytes] | bytes) -> Self:
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        return cls(file, 0, file.seek(0, os.SEEK_END))

    def part(self, offset: int, length: int | None = None) -> "Span":
        length = self.length - offset if length is None else length
        if not 0 <= offset <= offset + length <= self.length:
            raise ValueError("past the end")
        return Span(self.file, self.start + offset, length)

    def read(self, offset: int = 0, length: int | None = None) -> bytes:
        part = self.part(offset, length)
        self.file.seek(part.start)
        return self.file.read(part.length)

    def head(self, length: int = MOST_BYTES) -> bytes:
        return self.read(0, min(length, self.length))

    def unpack(self, layout: str, offset: int = 0) -> tuple[Any, ...]:
        return struct.unpack(layout, self.read(offset, struct.calcsize(layout)))

    def pieces(self) -> Iterator[bytes]:
        return (self.part(offset).head(_PIECE) for offset in range(0, self.length, _PIECE))


class Field(NamedTuple):
    name: str
    value: str | bytes | Span


Fields = Iterator[Field]


class Reported:
    """The values of the tags that FFmpeg read. A part of the container that is one is known."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values = {b"", *(value.encode(errors="replace") for value in values)}

    def accounts_for(self, part: Span) -> bool:
        return part.length <= _PIECE and part.read().rstrip(b"\0") in self._values


def parsed(reader: Callable[[Span], Iterable[Field]], block: Span | bytes) -> Fields:
    """What `reader` finds. If it fails, the block's own bytes are a field too."""
    block = block if isinstance(block, Span) else Span.of(block)
    try:
        yield from reader(block)
    except Exception:
        yield from unread(block)


def unread(block: Span) -> Fields:
    yield Field("unread", block)


def text(name: str, value: bytes | str) -> Fields:
    """Nothing if it is blank, or an encoder's signature."""
    data = value if isinstance(value, bytes) else value.encode(errors="backslashreplace")
    if (data := data.strip(b"\0 \r\n\t")) and not _ENCODER.fullmatch(data):
        yield Field(name, data)


def padding(name: str, block: Span) -> Fields:
    """Nothing if that is all it is."""
    if any(piece.strip(b"\0\xff \r\n") for piece in block.pieces()):
        yield from text(name, block.read()) if block.length < 200 else [Field(name, block)]


def trailer(block: Span) -> Fields:
    start = block.head(_PIECE)
    name = "motion photo" if b"ftyp" in start else "trailer"
    return padding("second picture" if start.startswith(b"\xff\xd8") else name, block)


def colour_profile(block: Span) -> Fields:
    """By its name, since makers reissue one profile. sRGB is what no profile means."""
    from PIL import ImageCms

    name = ImageCms.ImageCmsProfile(io.BytesIO(block.read())).profile.profile_description
    if not name or "sRGB" not in name:
        yield Field("colour profile", name or block)


def extras_of(fields: Iterable[Field]) -> tuple[str, ...]:
    extras = sorted({f"{_kind(field.name)}:{_digest(field)}" for field in fields})
    if len(extras) > _MOST_EXTRAS:
        extras[_MOST_EXTRAS:] = [f"metadata:{_digest(Field('', ' '.join(extras)))}"]
    return tuple(extras)


@lru_cache(4096)
def _kind(name: str) -> str:
    kinds = (kind for kind, words in _KINDS.items() if re.search(words, name, re.IGNORECASE))
    return next(kinds, "metadata")


def _digest(field: Field) -> str:
    name, value = field
    digest = hashlib.blake2b(ascii(name).encode(), digest_size=8)
    if isinstance(value, str):
        value = value.encode(errors="backslashreplace")
    for piece in value.pieces() if isinstance(value, Span) else [value]:
        digest.update(piece)
    return digest.hexdigest()
