"""The hashes of one still or video, and their stored form.

A fingerprint is a header (version, 1 for a video or 0, milliseconds of duration or 0) and then
the rows, all little-endian.
"""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from twinprint.errors import FormatError
from twinprint.records import Kind

VERSION = 1
MIN_QUALITY = 50
"""Meta's advice: a hash of lower quality matches unrelated pictures."""

_HEADER = struct.Struct("<BBI")
_ROW = np.dtype([("hash", "u1", 32), ("quality", "u1"), ("number", "<u4"), ("milliseconds", "<u4")])
_STILL = _HEADER.pack(VERSION, 0, 0) + b"%b%c" + bytes(8)


def still_fingerprint(bits: bytes, quality: int = 100) -> bytes:
    """The stored form of one listed hash."""
    return _STILL % (bits, quality)


def listed_stills(fingerprints: Sequence[bytes]) -> tuple[NDArray[np.bool_], NDArray[np.uint8]]:
    """Which fingerprints are one usable hash of a still, and those hashes, of shape (n, 32)."""
    size, header = _HEADER.size + _ROW.itemsize, _STILL[: _HEADER.size]
    single = np.array(
        [len(data) == size and data.startswith(header) for data in fingerprints], bool
    )
    layout = [("header", f"V{_HEADER.size}"), ("row", _ROW)]
    table = np.frombuffer(b"".join(compress(fingerprints, single.tolist())), layout)["row"]
    usable = table["quality"] >= MIN_QUALITY
    single[np.flatnonzero(single)] = usable
    return single, table["hash"][usable]


class Row(NamedTuple):
    hash: bytes
    quality: int
    number: int = 0
    """Of the frame or page, from 0."""
    seconds: float = 0.0


@dataclass(frozen=True)
class Hashes:
    """A row for each page, or each frame that was sampled, in order.

    A page with transparency has a second row, for its other ground.
    """

    kind: Kind
    table: NDArray[Any]
    duration: float | None = None

    @classmethod
    def of(cls, kind: Kind, rows: Iterable[Row], duration: float | None = None) -> Self:
        cells = [
            (tuple(row.hash), row.quality, row.number, round(row.seconds * 1000)) for row in rows
        ]
        return cls(kind, np.array(cells, _ROW), duration)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        count, rest = divmod(len(data) - _HEADER.size, _ROW.itemsize)
        if count >= 1 and not rest:
            version, video, milliseconds = _HEADER.unpack_from(data)
            table = np.frombuffer(data, _ROW, offset=_HEADER.size)
            times = table["milliseconds"]
            in_order = count == 1 or (times[1:] >= times[:-1]).all()
            if version == VERSION and video <= 1 and in_order:
                return cls("video" if video else "image", table, milliseconds / 1000 or None)
        raise FormatError("This is no pdq fingerprint, or one from a later release.")

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(VERSION, self.kind == "video", round((self.duration or 0) * 1000))
        return header + self.table.tobytes()

    def rows(self) -> list[Row]:
        return [
            Row(bits.tobytes(), quality, number, milliseconds / 1000)
            for bits, quality, number, milliseconds in self.table.tolist()
        ]

    @property
    def usable(self) -> NDArray[np.bool_]:
        """Which rows have detail enough to be matched."""
        return self.table["quality"] >= MIN_QUALITY

    @property
    def listed(self) -> NDArray[np.bool_]:
        """Which rows a list would hold: every n-th frame if they are all here, and else all."""
        numbers = self.table["number"].astype(int)
        # The second of Meta's frames comes before or after the first frame of the next second.
        for step in numbers[1:3][numbers[1:3] > 0]:
            if (on_step := numbers % step == 0).sum() == numbers[-1] // step + 1:
                return on_step
        return np.ones(len(numbers), bool)

    @property
    def bits(self) -> NDArray[np.uint8]:
        """Shape (rows, 32)."""
        return self.table["hash"]

    @property
    def times(self) -> NDArray[np.float64]:
        return self.table["milliseconds"] / 1000

    @property
    def ends(self) -> NDArray[np.float64]:
        """Until when each frame stands for the video: the next one's time."""
        times = self.times
        step = (times[-1] - times[0]) / (len(times) - 1) if len(times) > 1 else 1.0
        return np.append(times[1:], max(times[-1], self.duration or times[-1] + step))
