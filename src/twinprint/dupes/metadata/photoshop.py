"""Photoshop's image resources, and the IPTC records (IIM) among them."""

from twinprint.dupes.metadata import xmp
from twinprint.dupes.metadata.fields import Field, Fields, Span, padding, parsed, text

_HARMLESS_RESOURCES = {
    0x3ED: "dots per inch",
    0x406: "JPEG quality",
    0x409: "thumbnail",
    0x40C: "thumbnail",
    0x421: "the program's version",
    0x425: "a digest of the IPTC records",
}
_HARMLESS_DATASETS = {(1, 0): "version", (1, 90): "character set", (2, 0): "version"}
_WORDS = {
    number: word
    for word, numbers in {
        "caption": (5, 105, 120),
        "keyword": (25,),
        "date": (55, 60, 62, 63),
        "credit": (80, 110, 116),
        "location": (90, 92, 95, 100, 101),
    }.items()
    for number in numbers
}


def resources(block: Span) -> Fields:
    while block.head(4) == b"8BIM":
        number, name_length = block.unpack(">HB", 4)
        start = 8 + name_length // 2 * 2
        [length] = block.unpack(">I", start)
        value = block.part(start + 4, length)
        if reader := {0x404: iptc, 0x424: xmp.read}.get(number):
            yield from parsed(reader, value)
        elif number not in _HARMLESS_RESOURCES:
            yield Field(f"photoshop {number}", block.part(6, start - 2 + length))
        block = block.part(min(block.length, start + 4 + length + length % 2))
    yield from padding("unread", block)


def iptc(block: Span) -> Fields:
    while block.head(1) == b"\x1c":
        record, number, length = block.unpack(">BBH", 1)
        start = 5
        if length & 0x8000:  # The rest is the length of the length.
            start += length & 0x7FFF
            length = int.from_bytes(block.read(5, start - 5))
        if (record, number) not in _HARMLESS_DATASETS:
            word = _WORDS.get(number, "") if record == 2 else ""
            yield from text(f"iptc {record}:{number} {word}", block.read(start, length))
        block = block.part(start + length)
    yield from padding("unread", block)
