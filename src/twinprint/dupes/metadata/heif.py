"""The items and properties of a HEIF or AVIF file (ISO 23008-12)."""

import io
from collections import defaultdict
from collections.abc import Iterator

from twinprint.dupes.metadata import exif, mp4, xmp
from twinprint.dupes.metadata.fields import Field, Fields, Reported, Span, colour_profile, parsed

_STRUCTURE = {b"hdlr", b"dinf", b"pitm", b"iinf", b"iloc", b"iref", b"iprp", b"idat"}
_HARMLESS_PROPERTIES = mp4.CODING | {b"ispe", b"pixi", b"irot", b"imir", b"auxC"}
_ALPHA = b"urn:mpeg:hevc:2015:auxid:1", b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha"


class _Numbers(io.BytesIO):
    """A full box: its version and flags, then big-endian numbers."""

    def __init__(self, box: Span) -> None:
        super().__init__(box.read())
        self.version, self.flags = self.take(1), self.take(3)

    def take(self, length: int) -> int:
        if len(data := self.read(length)) < length:
            raise ValueError("past the end")
        return int.from_bytes(data)


def read(file: Span) -> Fields:
    for kind, body in mp4.boxes(file):
        yield from _meta(body.part(4), file) if kind == b"meta" else mp4.box(kind, body, Reported())


def _meta(meta: Span, file: Span) -> Fields:
    parts: dict[bytes, Span] = {}
    for kind, body in mp4.boxes(meta):
        if kind in _STRUCTURE and kind not in parts:
            parts[kind] = body
        else:
            yield from mp4.box(kind, body, Reported())
    [properties, *associations] = (body for _, body in mp4.boxes(parts[b"iprp"]))
    alpha = set()
    for number, (kind, body) in enumerate(mp4.boxes(properties), 1):
        if kind == b"auxC" and body.read(4).rstrip(b"\0").startswith(_ALPHA):
            alpha |= {item for each in associations for item in _items_with(number, each)}
        elif kind == b"colr" and body.head(4) != b"nclx":
            yield from parsed(colour_profile, body.part(4))
        elif kind not in _HARMLESS_PROPERTIES:
            yield Field(f"property {kind!r}", body)
    shown = _shown(parts, alpha)
    contents = dict(_locations(parts, file))
    listing = parts[b"iinf"]
    for _, entry in mp4.boxes(listing.part(6 if listing.head(1) == b"\0" else 8)):
        info = _Numbers(entry)
        item, _, kind = info.take({2: 2, 3: 4}[info.version]), info.take(2), info.read(4)
        if item in shown:
            continue
        data = b"".join(extent.read() for extent in contents.get(item, ()))
        if kind == b"Exif":
            yield from parsed(exif.read, data[4 + int.from_bytes(data[:4]) :])
        elif kind == b"mime" and b"application/rdf+xml" in info.read():
            yield from parsed(xmp.read, data)
        else:
            yield Field("attachment" if kind in (b"mime", b"uri ") else "second picture", data)


def _shown(parts: dict[bytes, Span], alpha: set[int]) -> set[int]:
    """The primary picture with its transparency, thumbnails and tiles."""
    primary = _Numbers(parts[b"pitm"])
    pending = [primary.take(4 if primary.version else 2)]
    belonging: defaultdict[int, list[int]] = defaultdict(list)
    if references := parts.get(b"iref"):
        form = "H" if references.head(1) == b"\0" else "I"
        for kind, body in mp4.boxes(references.part(4)):
            count = body.unpack(f">{form}H")[1]
            item, _, *others = body.unpack(f">{form}H{count}{form}")
            if kind == b"dimg":
                belonging[item] += others
            elif kind == b"thmb" or (kind == b"auxl" and item in alpha):
                for other in others:
                    belonging[other].append(item)
    for item in pending:
        pending += belonging.pop(item, [])
    return set(pending)


def _items_with(wanted: int, associations: Span) -> Iterator[int]:
    """Those that have the property of that number."""
    table = _Numbers(associations)
    width, mask = (2, 0x7FFF) if table.flags & 1 else (1, 0x7F)
    for _ in range(table.take(4)):
        item = table.take(4 if table.version else 2)
        if wanted in [table.take(width) & mask for _ in range(table.take(1))]:
            yield item


def _locations(parts: dict[bytes, Span], file: Span) -> Iterator[tuple[int, list[Span]]]:
    table = _Numbers(parts[b"iloc"])
    offset_size, length_size = divmod(table.take(1), 16)
    base_size, index_size = divmod(table.take(1), 16)
    width = 4 if table.version == 2 else 2
    for _ in range(table.take(width)):
        item = table.take(width)
        method = table.take(2) & 15 if table.version else 0
        if table.take(2) or method > 1:
            raise ValueError("in another file or item")
        source, base, extents = parts[b"idat"] if method else file, table.take(base_size), []
        for _ in range(table.take(2)):
            table.take(index_size if table.version else 0)
            offset, length = table.take(offset_size), table.take(length_size)
            extents.append(source.part(base + offset, length or None))
        yield item, extents
