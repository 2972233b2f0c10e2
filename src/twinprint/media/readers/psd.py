"""A Photoshop file's composite, by Adobe's "Photoshop File Formats Specification".

Pillow takes any fourth channel for transparency, though it may be a saved selection. It misplaces
compressed rows if there are channels that it does not use, and it refuses 16 bits.
"""

from typing import IO, Any, cast

from PIL.PsdImagePlugin import PsdImageFile

from twinprint.media.files import Cursor

_CHANNELS, _DEPTH = 13, 23
"""Where the header has the low byte of each."""
_ROW_COUNT = 2
"""Bytes that give the length of one compressed row."""


class _AsEightBits(Cursor):
    def readinto(self, buffer: Any) -> int:
        place = _DEPTH - self.tell()
        count = super().readinto(buffer)
        if 0 <= place < count:
            buffer[place] = 8
        return count


class Reader(PsdImageFile):
    def _open(self) -> None:
        assert self.fp
        header = self.fp.read(_DEPTH + 1)
        self.fp.seek(0)
        if deep := header[_DEPTH] == 16:
            self.fp = cast(IO[bytes], _AsEightBits(self.fp))
        super()._open()
        first, unused = self.tile[0].offset, header[_CHANNELS] - len(self.tile)
        for number, tile in enumerate(self.tile):
            if tile.codec_name == "packbits":
                offset = tile.offset + unused * self.height * _ROW_COUNT
            else:
                offset = first + (tile.offset - first) * (1 + deep)
            self.tile[number] = tile._replace(offset=offset, args=f"{tile.args}{';16B' * deep}")
        if self.mode == "RGBA" and not self._is_transparent():
            self._mode, self.tile = "RGB", self.tile[:3]

    def _is_transparent(self) -> bool:
        """A negative count of layers says so."""
        if self._layers_position is None:
            return False
        assert self.fp
        self.fp.seek(self._layers_position)
        return int.from_bytes(self.fp.read(2), signed=True) < 0
