import numpy as np
import pytest

from twinprint.search.box_index import BoxIndex, box_keys


@pytest.fixture(params=[24, 208])
def boxes(request):
    """Corners, a unit, and an index that took them in uneven batches."""
    rng = np.random.default_rng(request.param)
    centres = rng.integers(-3, 4, (300, request.param), np.int16)
    extents = rng.integers(0, 3, centres.shape, np.int16) + 3 * (np.arange(300) % 3)[:, None]
    low, high, unit = centres - extents, centres + extents, rng.uniform(1, 9, request.param)
    index, keys = BoxIndex(unit), box_keys(low, high)
    for rows in np.split(np.arange(300), [0, 1, 2, 200, 280, 299]):
        index.add(2**62 + rows, keys[rows])
        index.enclosing(centres[0])
    return low, high, unit, index


@pytest.mark.parametrize("margin", [0, 0.7])
def test_enclosing_equals_a_scan_and_includes_the_edges(boxes, margin):
    low, high, unit, index = boxes
    for point in (*low[::30], *high[::30], *(low + high)[::30] // 2):
        inside = ((low - margin * unit <= point) & (point <= high + margin * unit)).all(axis=1)
        expected = [(2**62 + int(row), row) for row in np.flatnonzero(inside)]
        assert expected
        assert index.enclosing(point, margin) == expected


def test_nearest_equals_a_scan(boxes):
    low, high, unit, index = boxes
    for point in 3 * low[::60]:
        gaps = np.linalg.norm((point - np.clip(point, low, high)) / unit, axis=1)
        rows = [id_ - 2**62 for id_, _ in index.nearest(point)]
        assert sorted(rows) == list(range(300))
        assert gaps[rows] == pytest.approx(np.sort(gaps))


def test_an_empty_index_finds_nothing():
    assert BoxIndex().enclosing(np.zeros(3)) == list(BoxIndex().nearest(np.zeros(3))) == []


def test_keys_added_twice_are_found_once_with_their_places():
    index, corners = BoxIndex(), np.array([[0, 0], [5, 5]])
    for _ in range(2):
        index.add(np.array([7, 7]), box_keys(corners, corners + 1))
    assert index.enclosing(np.array([5, 6])) == [(7, 1)]
    assert list(index.nearest(np.array([4, 4]))) == [(7, 1), (7, 0)]
