"""A PNG's faulty or oversized metadata is left out, as browsers do. Pillow would refuse it."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from PIL.PngImagePlugin import PngImageFile, PngStream

_SIGNATURE, _HEAD, _CHECKSUM = 8, 8, 4
"""Their lengths."""
_OF_THE_PIXELS = {b"tRNS", b"acTL", b"fcTL", b"fdAT"}
"""Besides the critical chunks, whose names begin with a capital."""


class Reader(PngImageFile):
    def _open(self) -> None:
        assert self.fp
        faulty = list(_faulty_chunks(self.fp))
        self.fp.seek(0)
        if faulty:
            data = bytearray(self.fp.read())
            for chunk in reversed(faulty):
                del data[chunk]
            self.fp = io.BytesIO(data)
        super()._open()


def _faulty_chunks(file: IO[bytes]) -> Iterator[slice]:
    stream = PngStream(file)
    file.seek(_SIGNATURE)
    with suppress(Exception):  # The file ends here, or its reader will say what is wrong.
        while (chunk := stream.read())[0] != b"IEND":
            name, start, length = chunk
            end = start + length + _CHECKSUM
            if name[:1].islower() and name not in _OF_THE_PIXELS:
                known = hasattr(stream, f"chunk_{name.decode()}")
                try:
                    stream.crc(name, stream.call(*chunk) if known else file.read(length))
                except Exception:
                    yield slice(start - _HEAD, end)
            file.seek(end)
