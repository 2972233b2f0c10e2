import numpy as np
import pytest

from tests.search.plain_lda import plain_class_distances
from twinprint.search.lda import class_distances


@pytest.mark.parametrize("count", [1, 2, 3, 9])
def test_it_equals_the_textbook_version(count):
    rng = np.random.default_rng(count)
    classes = rng.integers(-9, 9, (count, 1, 208)) + rng.integers(-3, 4, (count, 41, 208))
    classes[..., :20] = 5
    query = classes[0, 0] + rng.integers(-2, 3, 208)
    assert class_distances(classes, query) == pytest.approx(plain_class_distances(classes, query))


def test_it_ignores_a_direction_that_varies_within_classes():
    along = np.linspace(-100, 100, 41)[:, None] * [1, 1]
    classes = np.array([along, along + np.array([90, 0])])
    query = np.array([100, 100])
    assert np.linalg.norm(classes.mean(axis=1) - query, axis=1).argmin() == 1
    assert class_distances(classes, query).argmin() == 0


@pytest.mark.parametrize("count", [1, 2])
def test_classes_without_any_variance(count):
    assert class_distances(np.ones((count, 41, 8)), np.ones(8)).tolist() == [0] * count
