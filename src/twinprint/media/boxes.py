"""The boxes of a HEIF file (ISO 14496-12, section 4.2)."""

import os
import struct
from collections.abc import Iterator
from typing import IO

_MOST_BOXES = 1000
_LONGEST_START = 1 << 20
"""The `meta` box comes before the pixels, and lies within this many bytes."""


def is_cut_off(file: IO[bytes]) -> bool:
    """Whether a box of media data runs past the end. Other trailing bytes are phones' own."""
    end, start = file.seek(0, os.SEEK_END), 0
    for _ in range(_MOST_BOXES):
        file.seek(start)
        head = file.read(16)
        size = int.from_bytes(head[:4])
        if size == 1:
            size = int.from_bytes(head[8:])
        if size < 8:  # 0 stands for the rest of the file.
            break
        start += size
        if start > end:
            return head[4:8] == b"mdat"
    return False


def clean_aperture(file: IO[bytes], size: tuple[int, int]) -> tuple[int, int, int, int] | None:
    """The left, top, right and bottom of the primary item's crop (section 12.1.4), if valid."""
    file.seek(0)
    meta = dict(_boxes(dict(_boxes(file.read(_LONGEST_START))).get(b"meta", b"")[4:]))
    about = dict(_boxes(meta.get(b"iprp", b"")))
    properties = dict(enumerate(_boxes(about.get(b"ipco", b"")), 1))
    if b"clap" not in dict(properties.values()):
        return None
    for number in _properties_of(int.from_bytes(meta[b"pitm"][4:]), about[b"ipma"]):
        kind, body = properties.get(number, (b"", b""))
        if kind == b"clap" and all((terms := struct.unpack(">IIIIiIiI", body))[1::2]):
            width, height, x, y = (terms[n] / terms[n + 1] for n in range(0, 8, 2))
            left, top = int((size[0] - width) / 2 + x), int((size[1] - height) / 2 + y)
            right, bottom = left + round(width), top + round(height)
            if 0 <= left < right <= size[0] and 0 <= top < bottom <= size[1]:
                return left, top, right, bottom
    return None


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 0
    while (size := int.from_bytes(data[start : start + 4])) >= 8:
        yield data[start + 4 : start + 8], data[start + 8 : start + size]
        start += size


def _properties_of(item: int, associations: bytes) -> list[int]:
    """ISO 23008-12, section 9.3. Each number's top bit says only that it is essential."""
    id_length, width = 4 if associations[0] else 2, 1 + (associations[3] & 1)
    end = 8
    while end < len(associations):
        owner, start = int.from_bytes(associations[end : end + id_length]), end + id_length + 1
        end = start + width * associations[start - 1]
        if owner == item:
            numbers = (associations[n : n + width] for n in range(start, end, width))
            return [int.from_bytes(number) % 2 ** (8 * width - 1) for number in numbers]
    return []
