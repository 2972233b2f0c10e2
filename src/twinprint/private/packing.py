"""Frames as Paillier plaintexts, laid out so that adding the plaintexts adds up each block.

Plaintext i holds pixel i of every block of a *group* of frames. Block b of frame f has the
slot 64 f + b, counted from the least significant end.
"""

from collections.abc import Sequence

import gmpy2
import numpy as np
from numpy.typing import NDArray

from twinprint.errors import FormatError
from twinprint.features.block_hash import (
    BLOCK_PIXELS,
    BLOCKS,
    MAX_SUM,
    MAX_TOTAL,
    MIN_TOTAL,
    Frames,
    Hashes,
    from_blocks,
    to_blocks,
)

SLOT_BITS = MAX_SUM.bit_length()


def group_size(bits: int) -> int:
    """The frames that fit below a modulus of that many bits."""
    return (bits - 1) // (BLOCKS * SLOT_BITS)


def pack(frames: Frames) -> list[int]:
    """The 64 plaintexts of a group, shape (frames, 64, 64)."""
    rows = to_blocks(frames).reshape(-1, BLOCK_PIXELS).T
    return [int(gmpy2.pack(row, SLOT_BITS)) for row in rows.tolist()]


def unpack_frames(plaintexts: Sequence[int], frames: int) -> Frames:
    """The inverse of `pack`."""
    slots = np.stack([_slots(plaintext, frames, 255) for plaintext in plaintexts], axis=-1)
    return from_blocks(slots.astype(np.uint8))


def unpack_hashes(total: int, frames: int) -> Hashes:
    """The hashes in the sum of a group's plaintexts, if equalised frames could have given them."""
    hashes = _slots(total, frames, MAX_SUM)
    totals = hashes.sum(axis=1)
    if totals.min() < MIN_TOTAL or totals.max() > MAX_TOTAL:
        raise FormatError("The sealed frames are not equalised.")
    return hashes


def _slots(number: int, frames: int, highest: int) -> NDArray[np.uint16]:
    count = frames * BLOCKS
    if number >> count * SLOT_BITS:
        raise FormatError("The sealed frames use bits that must be zero.")
    slots = np.zeros(count, np.uint16)
    values = gmpy2.unpack(gmpy2.mpz(number), SLOT_BITS)
    slots[: len(values)] = list(map(int, values))
    if slots.max() > highest:
        raise FormatError("The sealed frames hold a value that is too large.")
    return slots.reshape(frames, BLOCKS)
