import numpy as np

from twinprint.search.block_index import KEY, BlockIndex


def test_the_index_finds_exactly_what_a_scan_does_as_it_grows():
    rng = np.random.default_rng(0)
    keys = np.empty(3000, KEY)
    centres = rng.integers(12_000, size=(20, 64))
    keys["hash"] = centres[rng.integers(20, size=3000)] + rng.integers(2000, size=(3000, 64))
    ids, keys["keyframe"] = np.divmod(np.arange(3000), 7)
    index, radius, held = BlockIndex(), 40_000, 0
    for count in (1, 5, 1500, 600, 3, 891):
        index.add(ids[held : held + count], keys[held : held + count])
        held += count
        for query in keys["hash"][:10]:
            distances = np.abs(keys["hash"][:held].astype(int) - query).sum(axis=1)
            expected = [(*divmod(row, 7), d) for row, d in enumerate(distances) if d <= radius]
            found = [hit for hits in index.near(query, radius).values() for hit in hits.tolist()]
            assert found == expected
    assert 10 < len(found) < 150


def test_keys_that_were_added_twice_are_found_once():
    index, keys = BlockIndex(), np.zeros(1, KEY)
    for _ in range(2):
        index.add(np.array([9]), keys)
    assert index.near(keys["hash"][0], 0)[9].tolist() == [(9, 0, 0)]
