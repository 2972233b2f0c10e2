"""Seeded mutations. Checksums are repaired, as an attacker would, so that the parsers are reached.

TWINPRINT_FUZZ multiplies the number of rounds.
"""

import os
import random
import re

import pytest

from tests.private.forgery import PUBLIC, SECRET, VERSION1, with_checksum
from twinprint.errors import TwinprintError
from twinprint.methods import get_method
from twinprint.private import PublicKey, SecretKey, armour, hash_sealed, unseal

SCALE = int(os.environ.get("TWINPRINT_FUZZ", "1"))
SEALED = (VERSION1 / "clip.sealed").read_bytes()
TIMELINE_START = 61 + PublicKey.size(PUBLIC.bits)


def mutations(data, rounds, fields=(0,)):
    """Most fall just after the offsets in `fields`, where the lengths and counts are."""
    rng = random.Random(len(data))
    for _ in range(rounds * SCALE):
        changed = bytearray(data)
        for _ in range(rng.choice([1, 1, 2, 4])):
            near = rng.choice(fields) + rng.randrange(rng.choice([4, 32]))
            at = near if rng.random() < 0.8 else rng.randrange(len(data))
            size = rng.choice([1, 1, 2, 4, 8])
            filling = rng.choice([rng.randbytes(size), bytes(size), b"\xff" * size, b"\1"])
            changed[at : at + rng.choice([len(filling)] * 6 + [0, 9, len(data)])] = filling
        if changed != data:
            yield bytes(changed)


def causes(parse, inputs):
    """The distinct refusals. Any other exception fails the test."""
    seen = set()
    for data in inputs:
        try:
            parse(data)
        except TwinprintError as error:
            seen.add(re.sub(r"\d+", "", str(error)))
    return seen


def sealed_mutations(rounds):
    changed = map(with_checksum, mutations(SEALED, rounds, (0, 14, TIMELINE_START)))
    return (data for data in changed if data != SEALED)


def test_the_server_refuses_a_mutated_file_or_gives_a_sound_fingerprint():
    def serve(data):
        fingerprint = hash_sealed(data).fingerprint
        try:
            get_method("keyframe-lcs").keys(fingerprint)
        except TwinprintError:
            pytest.fail("The server passed on a malformed fingerprint.")

    assert len(causes(serve, sealed_mutations(500))) >= 8


def test_the_recipient_opens_no_mutated_file(tmp_path):
    assert len(causes(lambda d: unseal(d, SECRET, tmp_path / "out"), sealed_mutations(500))) >= 8
    assert not list(tmp_path.iterdir())


def test_no_mutated_public_key_is_accepted():
    for data in mutations(PUBLIC.to_bytes(), 300):
        assert causes(PublicKey.from_text, [armour.wrap("public", data)])


def test_a_mutated_secret_key_is_refused_or_usable():
    data = armour.unwrap("secret", SECRET.to_text().encode())
    texts = (armour.wrap("secret", changed) for changed in mutations(data, 150))
    assert len(causes(lambda text: SecretKey.from_text(text).public, texts)) >= 4


@pytest.mark.parametrize("key", [PUBLIC, SECRET], ids=["public", "secret"])
def test_mutated_text_never_gives_another_key(key):
    text = key.to_text().encode()

    def read(changed):
        assert type(key).from_text(changed).to_text().encode() == text

    assert len(causes(read, mutations(text, 500, (0, 36, len(text) - 40)))) >= 3
