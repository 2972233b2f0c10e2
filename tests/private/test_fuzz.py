"""Seeded mutations. Checksums are repaired, so that the parsers are reached."""

import pytest

from tests.fuzzing import causes, mutations
from tests.private.forgery import PUBLIC, SECRET, VERSION1, with_checksum
from twinprint.errors import TwinprintError
from twinprint.methods import get_method
from twinprint.private import PublicKey, SecretKey, armour, hash_sealed, unseal

SEALED = (VERSION1 / "clip.sealed").read_bytes()
TIMELINE_START = 61 + PublicKey.size(PUBLIC.bits)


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
