"""The fingerprint of a still: a thumbnail of each page.

After the byte `S`, each thumbnail has its page's number from 1, width and height, and its own
length, as little-endian 32-bit numbers; then its JPEG bytes. A transparent page is stored over
both white and black. Version 1 has the same layout, with thumbnails of about 192 × 192 pixels.
"""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from twinprint.errors import FormatError, TooLittleDetail
from twinprint.media import Picture, Size, Still
from twinprint.methods.align.fingerprint import thumbnail
from twinprint.methods.align.fingerprint.keys import Keys, picture_keys
from twinprint.methods.align.fingerprint.thumbnail import LazyView, View

TAG = b"S"
_ENTRY = struct.Struct("<4I")


class Page(NamedTuple):
    number: int
    size: Size


def appearances(still: Still) -> Iterator[tuple[int, Picture]]:
    """Each way in which each page may be seen, with the page's number."""
    for number, page in enumerate(still.pages(), 1):
        yield number, page
        if other := page.other_ground():
            yield number, other


def record(still: Still) -> bytes:
    entries = []
    for number, picture in appearances(still):
        if jpeg := thumbnail.record(picture):
            entries += [_ENTRY.pack(number, *picture.size, len(jpeg)), jpeg]
    if not entries:
        raise TooLittleDetail("The picture has too little detail to be recognised.")
    return b"".join([TAG, *entries])


class Pages:
    """A still's fingerprint, opened."""

    def __init__(self, fingerprint: bytes, *, trusted: bool = False) -> None:
        """One that the index offers is `trusted`, since it was opened to derive its keys."""
        self.pages: list[Page] = []
        self._jpegs: list[bytes] = []
        end = len(TAG)
        while end + _ENTRY.size <= len(fingerprint):
            number, width, height, length = _ENTRY.unpack_from(fingerprint, end)
            end += _ENTRY.size + length
            self.pages.append(Page(number, (width, height)))
            self._jpegs.append(fingerprint[end - length : end])
        if end != len(fingerprint) or not self.pages:
            raise FormatError("The fingerprint of a still is cut short.")
        for jpeg in () if trusted else self._jpegs:
            thumbnail.require_sound(jpeg)

    def view(self, picture: int) -> View:
        return thumbnail.decompress(self._jpegs[picture])

    def keys(self) -> Keys:
        return np.concatenate([picture_keys(self.view(n).grey, n) for n in range(len(self.pages))])


class PagesAtHand(Pages):
    """With the still that the fingerprint was made from, whose own pixels can be looked at."""

    def __init__(self, fingerprint: bytes, still: Still) -> None:
        super().__init__(fingerprint)
        self._still = still

    def view(self, picture: int) -> View:
        stored, (number, size) = super().view(picture), self.pages[picture]

        def page() -> Picture:
            return next(islice(self._still.pages(), number - 1, None))

        # Nothing says over which ground a transparent page was stored.
        return (
            stored
            if page().other_ground()
            else LazyView(lambda s: page().rgb(s), size, stored.size)
        )
