import numpy as np
import pytest

from twinprint.methods.pdq.index import KEY, HammingIndex


def flipped(bits, places):
    changed = np.unpackbits(bits)
    changed[places] ^= 1
    return np.packbits(changed)


def filled(hashes, batches=1):
    index = HammingIndex()
    for rows in np.array_split(np.arange(len(hashes)), batches):
        index.add(rows + 1, hashes[rows].view(KEY)[:, 0])
        if len(hashes) > 1000 and rows[-1] < 8000:  # Any later ones are left to be scanned.
            index._sort()
    return index


@pytest.mark.parametrize(("count", "batches"), [(100, 1), (5000, 1), (9000, 1), (9000, 9)])
def test_everything_within_31_bits_is_found(count, batches):
    rng = np.random.default_rng(0)
    hashes = rng.integers(0, 256, (count, 32), np.uint8)
    index = filled(hashes, batches)
    for row in np.linspace(0, count - 1, 100).astype(int):
        # The hardest case: two bits in every word but one.
        spread = [16 * word + bit for word in range(16) for bit in rng.permutation(16)[:2]]
        del spread[rng.integers(32)]
        for places in ([], spread, rng.permutation(256)[:31]):
            assert index.near(flipped(hashes[row], places)[None]) == {row + 1}


def test_further_hashes_are_found_alike_in_a_small_index_and_a_large_one():
    rng = np.random.default_rng(1)
    hashes = rng.integers(0, 256, (5000, 32), np.uint8)
    small, large = filled(hashes[:10]), filled(hashes)
    found = {}
    for distance in (45, 63, 64):
        queries = [flipped(hashes[3], rng.permutation(256)[:distance])[None] for _ in range(100)]
        found[distance] = [small.near(query) for query in queries]
        assert [large.near(query) for query in queries] == found[distance]
    assert found[45].count({4}) > 90
    assert set() in found[63]
    assert found[64] == [set()] * 100


def test_a_crowd_of_near_equals_is_found_whole():
    rng = np.random.default_rng(2)
    centre = rng.integers(0, 256, 32, np.uint8)
    crowd = np.array([flipped(centre, rng.permutation(256)[:4]) for _ in range(3000)])
    assert filled(crowd).near(centre[None]) == set(range(1, 3001))


def test_a_static_shot_hides_nothing_behind_it():
    rng = np.random.default_rng(3)
    centre = rng.integers(0, 256, 32, np.uint8)
    shot = np.array([flipped(centre, rng.permutation(256)[:4]) for _ in range(3000)])
    # It differs from its copy only in the words that it does not share with the shot.
    other = flipped(centre, np.arange(80))
    copy = flipped(other, np.arange(0, 80, 8))
    index = HammingIndex()
    index.add(np.array([1] * 3000 + [2]), np.vstack([shot, other]).view(KEY)[:, 0])
    index._sort()
    assert index.near(shot[:50]) == {1}
    assert index.near(np.vstack([shot[:50], copy])) == {1, 2}


def test_hashes_are_sorted_only_once_scanning_has_cost_as_much():
    hashes = np.random.default_rng(4).integers(0, 256, (9000, 32), np.uint8)
    index = filled(hashes)
    assert (index.near(hashes[:8]), len(index._rows)) == (set(range(1, 9)), 0)
    assert (index.near(hashes[:900]), len(index._rows)) == (set(range(1, 901)), 16 * 9000)


def test_an_empty_index_finds_nothing():
    assert HammingIndex().near(np.zeros((1, 32), np.uint8)) == set()
