"""Damage to a JPEG that still decodes. Pillow paints over it, and passes on no warning."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import av

from twinprint.media import files
from twinprint.media.plugins import read_header

_END_OF_IMAGE = b"\xff\xd9"


@dataclass(frozen=True)
class Scans:
    """A JPEG's coded pixels, without its metadata or whatever follows the picture."""

    data: bytes
    broken: bool

    @classmethod
    def of(cls, source: files.AtHand) -> Self:
        with files.open_file(source) as file:
            read_header(file, "JPEG")
            start = file.tell()
            file.seek(0)
            head = file.read(start)
            data, end, _ = file.read().partition(_END_OF_IMAGE)
        return cls(data, not end or _breaks_syntax(head + data + end))

    def is_damaged(self, other: Self | None) -> bool:
        """A progressive JPEG that is cut between two scans is sound, but for the whole one."""
        if self.broken or other is None or other.broken:
            return self.broken
        return other.data != self.data and other.data.startswith(self.data)


def _breaks_syntax(jpeg: bytes) -> bool:
    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.options = {"err_detect": "explode+bitstream+buffer", "lowres": "3", "threads": "1"}
    with suppress(av.FFmpegError):  # Any other error is about a kind of JPEG that FFmpeg lacks.
        try:
            decoder.decode(av.Packet(jpeg))
        except av.InvalidDataError:
            return True
    return False
