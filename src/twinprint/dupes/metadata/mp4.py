"""The boxes of an MP4 or QuickTime file (ISO 14496-12) that FFmpeg does not report."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from twinprint.dupes.metadata import xmp
from twinprint.dupes.metadata.fields import Field, Fields, Reported, Span, padding, parsed, trailer

CREATED = "creation_time"

_PARENTS = {b"moov", b"trak", b"mdia", b"minf", b"udta"}
_HARMLESS = {
    *(b"ftyp", b"styp", b"mdat", b"moof", b"mfra", b"sidx", b"mvex", b"iods"),  # the media
    *(b"edts", b"tref", b"tapt", b"hdlr", b"dinf", b"stbl"),  # where and when its samples are
    *(b"vmhd", b"smhd", b"nmhd", b"gmhd", b"sthd"),  # the kind of track
    b"chpl",  # chapters, which FFmpeg reports
}
_PADDING = {b"free", b"skip", b"wide"}
_HEADERS = {b"mvhd", b"tkhd", b"mdhd"}
CODING = {
    *(b"avcC", b"hvcC", b"av1C", b"vpcC", b"esds", b"glbl", b"d263", b"btrt", b"ccst", b"auxi"),
    *(b"pasp", b"clap", b"fiel", b"colr", b"gama", b"chrm", b"clli", b"mdcv"),
}
_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_VISUAL_ENTRY = 78
"""Bytes before the boxes in the description of a video's samples."""
_ENCODED_BY = b"\xa9enc"
"""A person, whom FFmpeg reports as the program."""


def boxes(rest: Span) -> Iterator[tuple[bytes, Span]]:
    """What is left when no more fit has an empty type."""
    while rest.length >= 8:
        (length, kind), start = rest.unpack(">I4s"), 8
        if length == 1 and rest.length >= 16:
            [length], start = rest.unpack(">Q", 8), 16
        if kind == b"mdat":  # It may be cut off, or run to the end.
            length = min(length or rest.length, rest.length)
        if not start <= length <= rest.length:
            break
        yield kind, rest.part(start, length - start)
        rest = rest.part(length)
    if rest.length:
        yield b"", rest


def read(parent: Span, reported: Reported) -> Fields:
    children = list(boxes(parent))
    for kind, body in children:
        if kind == b"stbl" and b"vmhd" in dict(children):
            yield from _sample_entries(dict(boxes(body))[b"stsd"])
        yield from box(kind, body, reported)


def box(kind: bytes, body: Span, reported: Reported) -> Fields:
    if kind in _PARENTS:
        yield from read(body, reported)
    elif kind == b"meta":  # QuickTime's has no version.
        yield from _item_list(body if body.head(8)[4:] == b"hdlr" else body.part(4), reported)
    elif kind in _HEADERS:
        times = body.unpack(">QQ" if body.head(1) == b"\x01" else ">II", 4)
        for seconds in filter(None, times):  # Of creation and of change.
            when = datetime(1904, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
            yield Field(CREATED, f"{when:%Y-%m-%dT%H:%M:%S}.000000Z")  # As FFmpeg spells it.
    elif kind == b"XMP_" or (kind == b"uuid" and body.head(16) == _XMP_UUID):
        yield from parsed(xmp.read, body.part(16 * (kind == b"uuid")))
    elif kind in _PADDING:
        yield from padding("box free", body)
    elif not kind:
        yield from trailer(body)
    elif kind not in _HARMLESS and not _is_reported(kind, body, reported):
        yield Field("motion photo" if kind == b"mpvd" else f"box {kind!r}", body)


def _sample_entries(descriptions: Span) -> Fields:
    for _, entry in boxes(descriptions.part(8)):
        for kind, body in boxes(entry.part(_VISUAL_ENTRY)):
            if kind not in CODING:
                yield from padding(f"box {kind!r}", body)


def _item_list(meta: Span, reported: Reported) -> Fields:
    keys: dict[bytes, bytes] = {}
    for kind, body in boxes(meta):
        if kind == b"keys":
            keys = {n.to_bytes(4): key.read() for n, (_, key) in enumerate(boxes(body.part(8)), 1)}
        elif kind != b"ilst":
            yield from box(kind, body, reported)
        else:
            for key, item in boxes(body):
                values = [value for part, value in boxes(item) if part not in (b"mean", b"name")]
                known = key not in (b"", _ENCODED_BY) and values
                if not (known and all(reported.accounts_for(each.part(8)) for each in values)):
                    yield Field(f"item {keys.get(key, key)!r}", item)


def _is_reported(kind: bytes, body: Span, reported: Reported) -> bool:
    start = body.head(64)
    if kind == b"loci":  # FFmpeg reads the coordinates, so there must be no more.
        return start[6:8] == b"\0\0" and start[20:] == b"earth\0\0"
    # QuickTime's texts follow their length and language. An empty box may be a flag.
    skipped = 4 if kind.startswith(b"\xa9") and int.from_bytes(start[:2]) == body.length - 4 else 0
    is_text = kind != _ENCODED_BY and any(start[skipped:])
    return is_text and reported.accounts_for(body.part(skipped))
