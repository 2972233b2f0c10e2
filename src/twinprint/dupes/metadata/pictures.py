"""The segments, chunks and blocks of JPEG, GIF, WebP, BMP and Netpbm files."""

import re
from collections import defaultdict
from collections.abc import Iterator

from twinprint.dupes.metadata import exif, photoshop, xmp
from twinprint.dupes.metadata.fields import (
    COMMENT,
    Field,
    Fields,
    Span,
    colour_profile,
    padding,
    parsed,
    text,
    trailer,
    unread,
)

# Not a stuffed zero, a restart marker or a fill byte.
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_START_OF_SCAN, _END_OF_IMAGE, _JPEG_COMMENT = 0xDA, 0xD9, 0xFE
_CODING = {*range(0xC0, 0xD0), *range(0xDA, 0xE0)}
# Dots per inch, a thumbnail, the colour transform, and the index of the pictures in the trailer.
_HARMLESS_SEGMENT = re.compile(rb"(?s)\xe0JF(?:IF|XX)\0.*|\xeeAdobe.{7}|\xe2MPF\0.*")
_SEGMENTS = {b"\xe1Exif\0\0": exif.read, b"\xe1http://ns.adobe.com/xap/1.0/\0": xmp.read}
# Blocks that go on in further segments, and the bytes of numbering that each then has.
_LONG_SEGMENTS = {
    b"\xe2ICC_PROFILE\0": (colour_profile, 2),
    b"\xedPhotoshop 3.0\0": (photoshop.resources, 0),
}

_GIF_CONTROL, _GIF_COMMENT = 0xF9, 0xFE
_HARMLESS_EXTENSION = re.compile(rb"(?s)NETSCAPE2\.0.{3}|ImageMagickgamma=[\d.]+")
_APPLICATIONS = {
    b"ICCRGBG1012": colour_profile,
    b"MGK8BIM0000": photoshop.resources,
    b"MGKIPTC0000": photoshop.iptc,
}
_XMP_RAMP = b"\x01" + bytes(range(255, -1, -1)) + b"\0"

_WEBP_PIXELS = {b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF"}
_WEBP_BLOCKS = {b"EXIF": exif.read, b"XMP ": xmp.read, b"XMP\0": xmp.read, b"ICCP": colour_profile}


def jpeg(file: Span) -> Fields:
    data, position, in_scan = file.read(), 2, False
    long: defaultdict[bytes, list[bytes]] = defaultdict(list)
    while found := _MARKER.search(data, position):
        if not in_scan:
            yield from padding("unread", file.part(position, found.start() - position))
        if (marker := found[0][1]) == _END_OF_IMAGE:
            yield from trailer(file.part(found.end()))
            break
        [length] = file.unpack(">H", found.end())
        position, in_scan = found.end() + length, marker == _START_OF_SCAN
        segment = found[0][1:] + file.read(found.end() + 2, length - 2)
        if marker == _JPEG_COMMENT:
            yield from text(COMMENT, segment[1:])
        elif sign := next(filter(segment.startswith, _SEGMENTS), None):
            yield from parsed(_SEGMENTS[sign], segment[len(sign) :])
        elif sign := next(filter(segment.startswith, _LONG_SEGMENTS), None):
            long[sign].append(segment[len(sign) + _LONG_SEGMENTS[sign][1] :])
        elif marker not in _CODING and not _HARMLESS_SEGMENT.fullmatch(segment):
            yield from text(f"jpeg {marker}", segment[1:])
    for sign, parts in long.items():
        yield from parsed(_LONG_SEGMENTS[sign][0], b"".join(parts))


def gif(file: Span) -> Fields:
    data = file.read()
    position = 13 + _palette_length(data[10])
    while position < len(data) and (introducer := data[position : position + 1]) != b";":
        if introducer == b",":
            position = _sub_blocks(data, position + 11 + _palette_length(data[position + 9]))[1]
            continue
        if introducer != b"!":
            raise ValueError("no block")
        label, start = data[position + 1], position + 2
        parts, position = _sub_blocks(data, start)
        body = b"".join(data[part] for part in parts)
        if label == _GIF_COMMENT:
            yield from text(COMMENT, body)
        elif body.startswith(b"XMP DataXMP"):  # The lengths of its blocks are its own letters.
            yield from parsed(xmp.read, data[start + 12 : position].removesuffix(_XMP_RAMP))
        elif reader := _APPLICATIONS.get(body[:11]):
            yield from parsed(reader, body[11:])
        elif label != _GIF_CONTROL and not _HARMLESS_EXTENSION.fullmatch(body):
            yield Field(f"gif {label}", data[start:position])
    yield from trailer(file.part(min(position + 1, file.length)))


def _palette_length(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0


def _sub_blocks(data: bytes, position: int) -> tuple[list[slice], int]:
    """Where each is, and where they end."""
    parts = []
    while length := data[position]:
        parts.append(slice(position + 1, position := position + 1 + length))
    return parts, position + 1


def webp(file: Span) -> Fields:
    [length] = file.unpack("<I", 4)
    for kind, body in riff_chunks(file.part(12, length - 4)):
        if kind in _WEBP_BLOCKS:
            yield from parsed(_WEBP_BLOCKS[kind], body)
        elif kind not in _WEBP_PIXELS:
            yield Field(f"webp {kind!r}", body)
    yield from trailer(file.part(8 + length))


def riff_chunks(rest: Span) -> Iterator[tuple[bytes, Span]]:
    while rest.length:
        kind, length = rest.unpack("<4sI")
        yield kind, rest.part(8, length)
        rest = rest.part(min(rest.length, 8 + length + length % 2))


def bmp(file: Span) -> Fields:
    start, header, width, height, bits, coding, length = file.unpack("<IIii2xHII", 10)
    if header < 40:
        return unread(file)
    if coding in (0, 3):  # Not compressed.
        length = (width * bits + 31) // 32 * 4 * abs(height)
    rest = file.part(start + length)
    is_profile = rest.head(40)[36:] == b"acsp" and rest.unpack(">I") == (rest.length,)
    return colour_profile(rest) if is_profile else trailer(rest)


def netpbm(file: Span) -> Fields:
    start = file.head(1 << 16)
    kind, gap = start[1:2], rb"(?:\s|#[^\n]*\n)+(\d+)"
    header = re.match(rb"P[456]" + gap * (2 if kind == b"4" else 3) + rb"\s", start)
    if not header:
        raise ValueError("in plain text, where a comment can be anywhere")
    for comment in re.findall(rb"#(.*)", header[0]):
        yield from text(COMMENT, comment)
    width, height, *most = map(int, header.groups())
    row = width * (1 + (most[0] > 255)) * (3 if kind == b"6" else 1) if most else (width + 7) // 8
    yield from trailer(file.part(header.end() + row * height))
