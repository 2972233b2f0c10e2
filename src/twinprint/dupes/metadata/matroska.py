"""The elements of a Matroska or WebM file (RFC 9559) that FFmpeg does not report."""

from collections.abc import Iterator

from twinprint.dupes.metadata.fields import Field, Fields, Reported, Span, trailer

_SEGMENT, _CLUSTER = 0x18538067, 0x1F43B675
_SIMPLE_TAG, _TAG_NAME = 0x67C8, 0x45A3
_PARENTS = {
    *(0x1549A966, 0x1254C367, 0x7373, _SIMPLE_TAG),  # Info, Tags and Tag
    *(0x1043A770, 0x45B9, 0xB6, 0x80),  # Chapters, an edition, a chapter and its title
}
_HARMLESS = {
    *(0xEC, 0xBF, 0x114D9B74, 0x1C53BB6B),  # padding, checksums and indexes
    *(_CLUSTER, 0xE7, 0xA3, 0xA0, 0xA7, 0xAB),  # the media
    *(0x1654AE6B, 0x1941A469, 0x4461),  # tracks, attachments and the date, which FFmpeg reports
    *(0x2AD7B1, 0x4489, 0x4D80, 0x5741, 0x73A4),  # the clock, the programs and the file's number
    *(0x63C0, _TAG_NAME, 0x447A, 0x447B, 0x4484),  # a tag's target, name and language
    *(0x45BC, 0x45BD, 0x45DB, 0x45DD),  # an edition's number and flags
    *(0x73C4, 0x91, 0x92, 0x98, 0x4598, 0x437C, 0x437D),  # a chapter's, and its times and language
}


def read(file: Span, reported: Reported) -> Fields:
    for number, body in _elements(file):
        if number == _SEGMENT:
            yield from _within(body, reported)
            yield from trailer(file.part(body.start + body.length))
            return
    raise ValueError("no segment")


def _within(parent: Span, reported: Reported) -> Fields:
    name = b""
    for number, body in _elements(parent):
        if number == _TAG_NAME:
            name = body.read()
        elif number in _PARENTS:
            yield from _within(body, reported)
        elif number not in _HARMLESS and not reported.accounts_for(body):
            yield Field(f"element {number} {name!r}", body)


def _elements(rest: Span) -> Iterator[tuple[int, Span]]:
    while rest.length:
        middle = 9 - rest.read(0, 1)[0].bit_length()
        width = 9 - rest.read(middle, 1)[0].bit_length()
        if middle > 4 or width > 8:
            raise ValueError("no element")
        number, unknown = int.from_bytes(rest.read(0, middle)), (1 << 7 * width) - 1
        length, rest = int.from_bytes(rest.read(middle, width)) & unknown, rest.part(middle + width)
        if number == _CLUSTER and length == unknown:
            continue  # A live recording. Its blocks are met as if they stood beside it.
        if number in (_SEGMENT, _CLUSTER):  # They may be cut off.
            length = rest.length if length == unknown else min(length, rest.length)
        yield number, rest.part(0, length)
        rest = rest.part(length)
