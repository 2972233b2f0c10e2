"""Slots: a hash in a box, and for each probe a voucher that opens the box if its key is listed.

After Bhowmick, Boneh, Myers, Talwar and Tarbe, "The Apple PSI System". With P the sum of key k's
cells, Q = βH(k) + γG and S = βP + γL. If P = αH(k), then S = αQ. If not, Q and S are independent
and uniform, whatever the table holds.
"""

import hashlib
import io
from collections.abc import Iterator
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from twinprint.errors import FormatError
from twinprint.methods.pdq.hashing import HASH_BYTES
from twinprint.private.fields import split_numbers
from twinprint.private.hidden import group
from twinprint.private.hidden.claims import PROBES, Claim, Claims
from twinprint.private.hidden.group import POINT_BYTES, WIDE_BYTES, Point, Scalar
from twinprint.private.hidden.probes import KEY_BYTES
from twinprint.private.hidden.table import Table
from twinprint.records import Kind

_LOCK_BYTES = 16
"""Of K, the secret from which a box's key comes."""
_BOX_BYTES = HASH_BYTES + 16
_VOUCHER_BYTES = POINT_BYTES + _LOCK_BYTES
_NONCE = bytes(12)
"""Each K locks one box."""


def slot_bytes(probes: int) -> int:
    return _BOX_BYTES + probes * _VOUCHER_BYTES


def make_slots(
    kind: Kind, claims: Claims, table: Table, seed: bytes, header: bytes
) -> Iterator[bytes]:
    """All that is random comes from `seed`, so that the recipient can make them again."""
    for number, (count, claim) in enumerate(zip(PROBES[kind], claims, strict=True)):
        size = _LOCK_BYTES + HASH_BYTES + count * (KEY_BYTES + 2 * WIDE_BYTES)
        draw = io.BytesIO(hashlib.shake_256(seed + bytes([number])).digest(size)).read
        lock = draw(_LOCK_BYTES)
        decoy = Claim(draw(HASH_BYTES), split_numbers(draw(count * KEY_BYTES), KEY_BYTES))
        shown, vouchers = claim or decoy, []
        for key in shown.probes:
            beta, gamma = (group.to_scalar(draw(WIDE_BYTES)) for _ in range(2))
            q = group.add(group.multiply(beta, table.layout.point(key)), group.multiply_base(gamma))
            s = group.add(
                group.multiply(beta, table.look_up(key)), group.multiply(gamma, table.public)
            )
            vouchers.append(q + _masked(lock, q, s))
        # In the order of the probes, a voucher's place would tell how far off its key was.
        yield _box(lock).encrypt(_NONCE, shown.hash, header) + b"".join(sorted(vouchers))


def open_slot(slot: bytes, secret: Scalar, header: bytes) -> bytes | None:
    """The hash in the box, if any voucher is for a listed key."""
    opened = None
    for start in range(_BOX_BYTES, len(slot), _VOUCHER_BYTES):
        voucher = slot[start : start + _VOUCHER_BYTES]
        q, masked = voucher[:POINT_BYTES], voucher[POINT_BYTES:]
        if not group.is_generator(q):
            raise FormatError("The sealed file holds a voucher that no sender could have made.")
        lock = _masked(masked, q, group.multiply(secret, q))
        with suppress(InvalidTag):
            opened = _box(lock).decrypt(_NONCE, slot[:_BOX_BYTES], header)
    return opened


def _masked(lock: bytes, q: Point, s: Point) -> bytes:
    """Its own inverse."""
    mask = hashlib.sha256(b"mask" + q + s).digest()[:_LOCK_BYTES]
    return (int.from_bytes(lock) ^ int.from_bytes(mask)).to_bytes(_LOCK_BYTES)


def _box(lock: bytes) -> ChaCha20Poly1305:
    return ChaCha20Poly1305(hashlib.sha256(b"box" + lock).digest())
