"""A JPEG is whole once its last row is decoded, whatever follows.

Samsung's panoramas have no end marker. Pillow decodes them, and then fails on the phone's trailer.
"""

from typing import Any

from PIL.JpegImagePlugin import JpegImageFile

_LOOK_AHEAD = bytes(8)
"""libjpeg reads this far past the bits that it needs."""
_MARK = 251, 3, 199, 41
"""Pixels that no picture ends with."""


class Reader(JpegImageFile):
    _padding = _LOOK_AHEAD

    def load_read(self, read_bytes: int) -> bytes:
        if not (data := super().load_read(read_bytes)):
            data, self._padding = self._padding, b""
        return data

    def load_prepare(self) -> None:
        super().load_prepare()
        for place, value in zip(self._last_places(), _MARK, strict=False):
            self.im.putpixel(place, value)
        self._mark = self._last_pixels()

    def load(self) -> Any:
        try:
            return super().load()
        except OSError:
            if self._last_pixels() == self._mark:
                raise
        self.tile = []
        return super().load()

    def _last_places(self) -> list[tuple[int, int]]:
        return [(x, self.height - 1) for x in range(self.width)[-len(_MARK) :]]

    def _last_pixels(self) -> list[object]:
        return list(map(self.im.getpixel, self._last_places()))
