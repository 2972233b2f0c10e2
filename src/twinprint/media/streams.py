"""Video that arrives through a pipe, and may never end. Telling it by its head needs no decoder."""

import io
import re
from collections.abc import Callable
from typing import Any

HEAD_LENGTH = 4096
# MPEG-TS joined anywhere, Matroska, FLV, NUT, Y4M, MPEG-PS, and MP4 in fragments.
_STREAM = (
    rb".{0,187}(?:G.{187}){8}|\x1a\x45\xdf\xa3|FLV\x01|nut/multimedia|YUV4MPEG2|\0\0\x01\xba"
    rb"|....ftyp.*mvex"
)


def is_stream(head: bytes) -> bool:
    """Whether this begins a video that can be played before its end has come."""
    return re.match(_STREAM, head, re.DOTALL) is not None


class Feed(io.RawIOBase):
    """The `head` that was already taken from a pipe, and then whatever `more` gives."""

    length = 0
    """Unknown."""

    def __init__(self, head: bytes, more: Callable[[], bytes]) -> None:
        self._held, self._more = memoryview(head), more

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._held = self._held or memoryview(self._more())
        count = min(len(buffer), len(self._held))
        buffer[:count], self._held = self._held[:count], self._held[count:]
        return count
