import numpy as np
import pytest

from twinprint.features.blankness import is_blank

Y, X = np.mgrid[:240, :320]


def rgb(grey):
    return np.dstack([grey] * 3).astype(np.uint8)


@pytest.mark.parametrize(
    "grey",
    [0 * X + 90, X * 0.79, (X + Y) * 0.45, np.random.default_rng(0).integers(0, 12, X.shape)],
    ids=["solid", "gradient", "diagonal", "dark grain"],
)
def test_blank_pictures(grey):
    assert is_blank(rgb(grey))


def test_a_small_mark_is_detail():
    assert not is_blank(rgb(255 * (np.hypot(X - 100, Y - 60) > 8)))
