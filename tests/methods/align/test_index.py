"""The index against exhaustive search, and however its keys are divided."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from twinprint.methods.align import probes
from twinprint.methods.align.codebook import HALF_STEP, REACH, codebook, pack
from twinprint.methods.align.index import AlignIndex, Counts
from twinprint.methods.align.keys import CELLS, KEY, OUTLINES
from twinprint.search.segment import Segment

ORIGINALS, EACH = 400, 50


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def near(vectors, spread, seed=0):
    return unit(vectors + np.random.default_rng(seed).normal(0, spread, vectors.shape))


@pytest.fixture(scope="module")
def descriptors():
    """Crowded around few centres. The first of every original is one watermark."""
    rng = np.random.default_rng(1)
    vectors = near(codebook().centres.T[rng.integers(30, size=ORIGINALS * EACH)], 0.1)
    vectors[::EACH] = near(np.tile(vectors[0], (ORIGINALS, 1)), 0.002)
    return vectors


@pytest.fixture(scope="module")
def spectra():
    return np.random.default_rng(2).normal(size=(ORIGINALS, 128)).astype(np.float32)


@pytest.fixture(scope="module")
def rows(descriptors, spectra):
    points, outlines = np.zeros(len(descriptors), KEY), np.zeros(ORIGINALS, KEY)
    points["cell"], points["code"] = codebook().cells(descriptors), pack(descriptors)
    points["xy"][:, 0] = np.arange(len(points))
    outlines["code"] = np.packbits(spectra > 0, axis=1)
    outlines["cell"] = OUTLINES + (spectra[:, :12] > 0) @ (1 << np.arange(12)[::-1])
    keys = np.hstack([points.reshape(ORIGINALS, EACH), outlines[:, None]])
    keys["picture"] = np.arange(ORIGINALS)[:, None] ** 2
    return (2**62 + np.arange(ORIGINALS)).repeat(EACH + 1), keys.ravel()


class Elsewhere:
    """Keys on another machine, none of which is near."""

    def __init__(self, counts):
        self.counts = counts

    def scan(self, probe):
        return AlignIndex().scan(pickle.loads(pickle.dumps(probe)))


@pytest.fixture(params=[0, 10**4, 10**6, 10**8], ids="beside {} originals".format)
def crowd(request):
    return Elsewhere(Counts(96 * request.param, request.param))


def filled(ids, keys, *parts):
    index = AlignIndex(parts)
    index.add(ids, keys)
    return index


def answers(index, descriptors, spectra):
    both = index.near_points(near(descriptors[:300], 0.04), 0.85), index.near_outlines(spectra, 50)
    assert all(len(hits.row) >= 100 for hits in both)
    return [field.tobytes() for hits in both for field in vars(hits).values()]


def test_the_nearest_keys_are_those_of_an_exhaustive_search(rows, descriptors):
    queries = near(descriptors[1:40], 0.03).clip(-0.42, 0.42)
    hits = filled(*rows).scan(probes.point_probe(queries, 0.62, len(descriptors)))
    packed = pack(descriptors)
    levels = np.stack([packed & 15, packed >> 4], 2).reshape(descriptors.shape)
    stored = (levels + 0.5) * 2 * HALF_STEP - REACH
    squared = ((queries[:, None] - stored) ** 2).sum(2)
    assert hits.distance * probes.POINT_UNIT == pytest.approx(
        np.sort(squared)[:, : probes.RIVALS].ravel(), abs=0.04
    )
    assert hits.keys["xy"][:: probes.RIVALS, 0].tolist() == list(range(1, 40))


def test_outlines_are_those_of_an_exhaustive_search(rows, spectra):
    hits = filled(*rows).near_outlines(spectra[:8], 52)
    bits = ((spectra[:8, None] > 0) != (spectra > 0)).sum(2)
    expected = {(row, id_, bits[row, id_]) for row, id_ in np.argwhere(bits <= 52)}
    assert set(zip(hits.row, hits.ids - 2**62, hits.distance, strict=True)) == expected
    assert hits.distance.tolist() == sorted(hits.distance)


def test_slightly_changed_keys_are_found_at_any_size(rows, descriptors, spectra, crowd):
    index = filled(*rows, crowd)
    hits = index.near_points(near(descriptors[:500], 0.02), 0.85)
    assert np.count_nonzero(hits.keys["xy"][:, 0] == hits.row) > 440
    hits = index.near_outlines(near(spectra, 0.1), 36)
    assert np.count_nonzero(hits.ids - 2**62 == hits.row) > 0.98 * ORIGINALS


def test_the_share_that_is_scanned_falls_as_the_index_grows(descriptors):
    def scanned(held):
        probe = probes.point_probe(descriptors[:10], 0.62, held)
        return held * probe.first.size * probe.span / OUTLINES

    assert scanned(96 * 10**6) < 16 * scanned(96 * 2000)


def test_a_watermark_that_all_share_gives_no_hits(rows, descriptors):
    query, (ids, keys) = near(descriptors[:1], 0.11), rows
    assert len(filled(ids[:1], keys[:1]).near_points(query, 0.85).row) == 1
    assert not len(filled(ids, keys).near_points(query, 0.85).row)


def test_shards_answer_as_one_index_does(rows, descriptors, spectra, crowd):
    ids, keys = rows
    shards = [filled(ids[ids % 3 == n], keys[ids % 3 == n]) for n in range(3)]
    assert answers(AlignIndex([*shards, crowd]), descriptors, spectra) == answers(
        filled(ids, keys, crowd), descriptors, spectra
    )


def test_the_order_of_adding_does_not_matter(rows, descriptors, spectra):
    index = AlignIndex()
    for batch in np.array_split(np.random.default_rng(3).permutation(len(rows[0])), 25):
        index.add(rows[0][batch], rows[1][batch])
    assert answers(index, descriptors, spectra) == answers(filled(*rows), descriptors, spectra)


@pytest.mark.parametrize("merge", [False, True])
def test_removed_keys_are_not_even_rivals(rows, descriptors, spectra, merge):
    ids, keys = rows
    segment = Segment.of(ids, keys, CELLS)
    segment = replace(segment, live=segment.ids % 3 > 0)
    index, fresh = AlignIndex(), filled(ids[ids % 3 > 0], keys[ids % 3 > 0])
    index.attach(Segment.merged([segment]) if merge else segment)
    assert index.counts == fresh.counts
    assert answers(index, descriptors, spectra) == answers(fresh, descriptors, spectra)


def test_no_keys_are_no_trouble(rows, descriptors, spectra):
    index = filled(rows[0][:0], rows[1][:0])
    index.add(rows[0][:0], rows[1][:0])
    assert not len(index.near_points(descriptors[:5], 0.85).row)
    assert not len(index.near_outlines(spectra, 128).row)
