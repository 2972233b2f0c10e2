"""A JPEG is whole once its last row is decoded, whatever follows.

Samsung's panoramas have no end marker. Pillow decodes them, and then fails on the phone's trailer.
"""

from typing import Any

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

_LOOK_AHEAD = bytes(8)
"""libjpeg reads this far past the bits that it needs."""
_MARK = bytes(range(3, 256, 37)) * 5
"""Pixels that no picture ends with."""


class Reader(JpegImageFile):
    _padding = _LOOK_AHEAD

    def load_read(self, read_bytes: int) -> bytes:
        if not (data := super().load_read(read_bytes)):
            data, self._padding = self._padding, b""
        return data

    def load_prepare(self) -> None:
        super().load_prepare()
        mark = Image.frombytes(self.mode, (min(8, self.width), 1), _MARK)
        self.im.paste(mark.im, self._corner)
        self._mark = list(mark.im)

    def load(self) -> Any:
        try:
            return super().load()
        except OSError:
            if list(self.im.crop(self._corner)) == self._mark:
                raise
        self.tile = []
        return super().load()

    @property
    def _corner(self) -> tuple[int, int, int, int]:
        return max(0, self.width - 8), self.height - 1, self.width, self.height
