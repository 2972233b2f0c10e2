import hashlib
import random

import numpy as np
import pytest

from twinprint.errors import FormatError, LimitError
from twinprint.private import Table
from twinprint.private.hidden import blinding, group
from twinprint.private.hidden.blinding import blind
from twinprint.private.hidden.claims import PROBES, Claim
from twinprint.private.hidden.table import MAGIC
from twinprint.private.hidden.vouchers import make_slots, open_slot

RNG = random.Random(0)
KEYS = [0, 2**64 - 1, *(RNG.getrandbits(64) for _ in range(300))]
NO_POINTS = b"\xff" * 32, b"\1" + bytes(31), group.IDENTITY, bytes(31) + b"\x80"


@pytest.fixture(scope="module")
def blinded():
    return blind(np.array(KEYS, np.uint64))


def claims(listed_in):
    """Random ones, with a listed key somewhere among the probes of those slots."""
    made = []
    for slot, count in enumerate(PROBES["image"]):
        probes = [RNG.getrandbits(64) for _ in range(count)]
        if slot in listed_in:
            probes[RNG.randrange(count)] = RNG.choice(KEYS)
        made.append(Claim(RNG.randbytes(32), tuple(probes)))
    return made


def opened(made, table, secret, header=b""):
    slots = make_slots("image", made, table, bytes(32), b"")
    return [open_slot(slot, secret, header) for slot in slots]


@pytest.mark.parametrize(("count", "jobs"), [(1, 2), (2, 1), (302, 3)])
def test_cells_sum_to_the_blinded_point_for_listed_keys_only(monkeypatch, count, jobs):
    monkeypatch.setattr(blinding, "_BATCH", 16)
    table, secret = blind(np.array(KEYS[:count] * 2, np.uint64), jobs=jobs)
    others = [key ^ 1 for key in KEYS[:50]]
    agree = [
        key
        for key in KEYS + others
        if table.look_up(key) == group.multiply(secret, table.layout.point(key))
    ]
    assert (agree, table.public) == (KEYS[:count], group.multiply_base(secret))


def test_no_cell_stands_out_and_two_tables_share_none(blinded):
    tables = blinded[0], blind(np.array(KEYS, np.uint64))[0]
    cells = [t.data[at : at + 32] for t in tables for at in range(85, len(t.data) - 32, 32)]
    assert len(set(cells)) == len(cells) == 6 * tables[0].layout.width
    assert all(map(group.is_generator, cells))


def test_a_layout_that_cannot_be_filled_is_drawn_again(monkeypatch):
    widths = iter([1, 20])
    monkeypatch.setattr(blinding, "width_for", lambda _: next(widths, 20))
    assert blind(np.array(KEYS[:5], np.uint64))[0].layout.width == 20


def test_the_slots_that_open_are_those_with_a_listed_probe(blinded):
    made = claims({0, 3, 7})
    made[5] = None
    assert opened(made, *blinded) == [
        claim.hash if claim and set(claim.probes) & set(KEYS) else None for claim in made
    ]


def test_a_slot_opens_under_no_other_secret_or_header(blinded):
    (table, secret), made = blinded, claims({0})
    slot = next(make_slots("image", made, table, bytes(32), b"header"))
    assert open_slot(slot, secret, b"header") == made[0].hash
    assert open_slot(slot, secret, b"other") is None
    assert open_slot(slot, group.to_scalar(RNG.randbytes(64)), b"header") is None


@pytest.mark.parametrize("point", NO_POINTS)
def test_a_table_or_voucher_without_a_proper_point_is_refused(blinded, point):
    table, secret = blinded
    with pytest.raises(FormatError, match="unsafe"):
        Table.of(table.layout, point, table.data[85:-32])
    with pytest.raises(FormatError, match="no sender could have made"):
        open_slot(bytes(48) + point + bytes(16), secret, b"")


def test_bad_cells_neither_stop_sealing_nor_open_slots(blinded):
    table, secret = blinded
    point = table.layout.point(1)
    # Some cells are no points, and some cancel one another.
    choices = *NO_POINTS, point, group.subtract(group.IDENTITY, point)
    cells = b"".join(RNG.choice(choices) for _ in range(3 * table.layout.width))
    assert (
        opened(claims(range(8)), Table.of(table.layout, table.public, cells), secret) == [None] * 8
    )


def _with_field(offset, value):
    at = len(MAGIC) + offset
    return lambda data: data[:at] + value + data[at + len(value) :]


DAMAGE = {
    "empty": lambda data: b"",
    "cut off": lambda data: data[:-1],
    "is cut off": lambda data: data[:9],
    "longer than": lambda data: data + b"\n",
    "checksum": _with_field(500, b"other"),
    "not a twinprint table": lambda data: b"<html>" + data,
    "upgrade": _with_field(0, b"\2"),
    "header is damaged": _with_field(1, bytes(4)),
    "larger than the limit": _with_field(1, b"\xff" * 4),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_or_oversized_table_is_refused(blinded, cause):
    with pytest.raises((FormatError, LimitError), match=cause):
        Table.load(DAMAGE[cause](blinded[0].data))


def test_a_tables_identifier_is_the_digest_of_its_file(blinded):
    assert blinded[0].identifier == hashlib.sha256(blinded[0].data).hexdigest()
