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
        cuts = list(_cuts(self.fp))
        self.fp.seek(0)
        if cuts:
            data, edges = self.fp.read(), [0, *cuts, None]
            kept = zip(edges[::2], edges[1::2], strict=True)
            self.fp = io.BytesIO(b"".join(data[start:end] for start, end in kept))
        super()._open()


def _cuts(file: IO[bytes]) -> Iterator[int]:
    """Where each faulty chunk starts, and where it ends."""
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
                    yield from (start - _HEAD, end)
            file.seek(end)
