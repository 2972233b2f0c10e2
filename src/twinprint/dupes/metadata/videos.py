"""A video's tags and chapters, as FFmpeg reports them in any container.

The container itself is then searched for whatever FFmpeg passed over.
"""

import re
from collections.abc import Mapping

from twinprint.dupes.metadata import matroska, mp4, tracks, xmp
from twinprint.dupes.metadata.fields import (
    Field,
    Fields,
    Reported,
    Span,
    padding,
    parsed,
    text,
    unread,
)
from twinprint.dupes.metadata.pictures import riff_chunks
from twinprint.media.container import Container

_HARMLESS_TAG = re.compile(
    r"major_brand|minor_version|compatible_brands|encoder|software|vendor_id|alpha_mode"
    r"|duration|bps|number_of_(?:frames|bytes)|_statistics_\w+"
)
_HARMLESS_VALUE = re.compile(
    r"(?:(?:video|data) language=.*|\w+ language=und"
    r"|\w+ handler_name=(?:\w*Handler?|Core Media \w+|Apple \w+ Media Handler))"
)
_COORDINATES = re.compile(r"([+-][\d.]+)([+-][\d.]+)([+-][\d.]+)?/?")
# They have nowhere to put anything but tracks and tags.
_PLAIN = {"mpegts", "mpeg", "mpegvideo", "h264", "hevc", "ivf", "yuv4mpegpipe", "flv", "ogg"}
_AVI_LAYOUT = {b"avih", b"strh", b"strf", b"vprp", b"indx", b"dmlh", b"idx1"}


def read(file: Span, container: Container) -> Fields:
    source = container.input
    chapters = source.chapters()
    scopes: list[tuple[str, Mapping[str, str]]] = [("file", source.metadata)]
    scopes += [(stream.type, stream.metadata) for stream in source.streams]
    for chapter in chapters:
        start = float(chapter["start"] * (chapter["time_base"] or 0))
        yield Field("chapter", f"{start:.1f}")
        scopes.append((f"chapter {start:.1f}", chapter["metadata"]))
    for scope, tags in scopes:
        for key, value in tags.items():
            yield from _tag(scope, key.lower().removesuffix("-eng"), value)
    yield from tracks.read(container)
    reported = Reported(value for _, tags in scopes for value in tags.values())
    form = source.format.name.partition(",")[0]
    if reader := {"mov": mp4.read, "matroska": matroska.read, "avi": _avi}.get(form):
        yield from reader(file, reported)
    elif form not in _PLAIN:
        yield from unread(file)


def _tag(scope: str, key: str, value: str) -> Fields:
    if _HARMLESS_TAG.fullmatch(key) or _HARMLESS_VALUE.fullmatch(f"{scope} {key}={value}"):
        return
    if "location" in key and (place := _COORDINATES.fullmatch(value)):
        north, east, height = map(float, place.groups("0"))  # Each container pads them its own way.
        key, value = "location", f"{north} {east} {height:.3f}"
    # Containers differ in whether these are the file's or a track's.
    yield from text(key if key in (mp4.CREATED, "timecode") else f"{scope} {key}", value)


def _avi(parent: Span, reported: Reported, in_header: bool = False) -> Fields:
    for kind, body in riff_chunks(parent):
        if kind in (b"RIFF", b"LIST"):
            if (form := body.read(0, 4)) != b"movi":
                yield from _avi(body.part(4), reported, in_header or form == b"hdrl")
        elif kind == b"_PMX":
            yield from parsed(xmp.read, body)
        elif kind == b"JUNK":  # In the header, it is room for an index.
            yield from () if in_header else padding("chunk JUNK", body)
        elif kind not in _AVI_LAYOUT and not reported.accounts_for(body):
            yield Field(f"chunk {kind!r}", body)
