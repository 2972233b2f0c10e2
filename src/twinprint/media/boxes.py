"""The outermost boxes of a HEIF file (ISO 14496-12, section 4.2)."""

import os
from typing import IO

_MOST_BOXES = 1000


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
