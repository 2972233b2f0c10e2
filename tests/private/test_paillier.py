import os
import pickle
import random
from dataclasses import replace
from math import gcd

import numpy as np
import phe
import pytest

from tests.methods.keyframe_lcs.footage import scene
from tests.private.forgery import PUBLIC, SECRET
from twinprint.errors import FormatError, UsageError
from twinprint.features.block_hash import MAX_SUM, block_sums, equalise
from twinprint.private import packing
from twinprint.private.paillier import Factors, encrypt
from twinprint.private.powers import PowerTable, nth_power
from twinprint.private.sender import encrypt_frames

N, P, Q = PUBLIC.n, SECRET.factors.p, SECRET.factors.q
PLAINTEXTS = [0, 1, N - 1, N // 3]


def test_fast_powers_equal_pythons():
    rng = random.Random(0)
    for bits in range(2, 200):
        n = rng.getrandbits(bits) | 1 << bits
        base, exponent = rng.randrange(n * n), rng.getrandbits(bits)
        assert nth_power(base, n) == pow(base, n, n * n)
        assert PowerTable(base, n * n, bits).power(exponent) == pow(base, exponent, n * n)


@pytest.mark.parametrize("uniform", [False, True])
def test_phe_decrypts_our_ciphertexts_and_the_opening_gives_their_sum(uniform):
    batch = encrypt(N, PLAINTEXTS, uniform=uniform)
    theirs = phe.PaillierPrivateKey(phe.PaillierPublicKey(N), P, Q)
    assert list(map(theirs.raw_decrypt, batch.ciphertexts)) == PLAINTEXTS
    assert batch.total() == sum(PLAINTEXTS) % N


def test_we_decrypt_the_ciphertexts_of_phe():
    ciphertexts = map(phe.PaillierPublicKey(N).raw_encrypt, PLAINTEXTS)
    assert list(map(SECRET.factors.decrypt, ciphertexts)) == PLAINTEXTS


def test_new_primes_suit_short_exponents():
    factors = Factors.generate(2048)
    assert factors.n.bit_length() == 2048
    assert (factors.p % 4, factors.q % 4, gcd(factors.p - 1, factors.q - 1)) == (3, 3, 2)


def test_short_keys_and_plaintexts_out_of_range_are_refused():
    with pytest.raises(UsageError, match="not 1024"):
        Factors.generate(1024)
    for n, plaintext in ((P, 1), (N, N), (N, -1)):
        with pytest.raises(UsageError):
            encrypt(n, [plaintext])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"opening": 0}, "out of range"),
        ({"opening": N}, "out of range"),
        ({"ciphertexts": (0,)}, "out of range"),
        ({"ciphertexts": (N * N + 1,)}, "out of range"),
        ({"opening": P}, "shares a factor"),
        ({"ciphertexts": (3 * Q,)}, "shares a factor"),
        ({"opening": 2}, "do not agree"),
        ({"ciphertexts": (2,)}, "do not agree"),
    ],
)
def test_the_server_refuses_a_bad_batch(change, cause):
    with pytest.raises(FormatError, match=cause):
        replace(encrypt(N, [5]), **change).total()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("uniform", [False, True])
def test_no_ciphertext_or_opening_repeats_even_across_a_fork(uniform):
    def numbers():
        batch = encrypt(N, [7] * 3, uniform=uniform)
        return [*batch.ciphertexts, batch.opening]

    before = numbers()
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.write(writing, pickle.dumps(numbers()))
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        forked = pickle.load(pipe)
    os.waitpid(child, 0)
    assert len({*before, *forked, *numbers()}) == 12


@pytest.mark.parametrize("count", range(1, 8))
def test_the_opened_hash_is_the_plain_hash(count):
    frames = np.stack([equalise(scene(seed)) for seed in range(count)])
    groups = encrypt_frames(frames, N)
    opened = [packing.unpack_hashes(g.total(), min(2, count - 2 * n)) for n, g in enumerate(groups)]
    assert np.array_equal(np.concatenate(opened), block_sums(frames))


@pytest.mark.parametrize(("bits", "count"), [(2048, 2), (3072, 3), (4096, 4)])
@pytest.mark.parametrize("level", [0, 255])
def test_packing_survives_the_extremes(bits, count, level):
    assert packing.group_size(bits) == count
    frames = np.full((count, 64, 64), level, np.uint8)
    plaintexts = packing.pack(frames)
    assert sum(plaintexts) == sum(64 * level << 14 * slot for slot in range(64 * count))
    assert sum(plaintexts) < 1 << bits - 1
    assert np.array_equal(packing.unpack_frames(plaintexts, count), frames)


def test_sums_that_no_equalised_frame_has_are_refused():
    def total(first, rest):
        return first + sum(rest << 14 * slot for slot in range(1, 64))

    for first, rest in ((8192, 8192), (8129, 8128)):
        assert packing.unpack_hashes(total(first, rest), 1).tolist() == [[first] + [rest] * 63]
    for number, cause in (
        (total(8193, 8192), "not equalised"),
        (total(8128, 8128), "not equalised"),
        (total(MAX_SUM + 1, 8060), "too large"),
        (total(8192, 8192) | 1 << 14 * 64, "must be zero"),
    ):
        with pytest.raises(FormatError, match=cause):
            packing.unpack_hashes(number, 1)
