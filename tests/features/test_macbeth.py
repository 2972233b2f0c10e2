import numpy as np
import pytest

from twinprint.features.macbeth import PALETTE, macbeth_histogram


def test_each_pixel_counts_for_the_nearest_patch():
    rgb = np.random.default_rng(1).integers(0, 256, (300, 300, 3), np.uint8)
    nearest = ((rgb.reshape(-1, 1, 3).astype(int) - PALETTE) ** 2).sum(axis=2).argmin(axis=1)
    assert macbeth_histogram(rgb).tolist() == (np.bincount(nearest) / len(nearest)).tolist()


def test_the_chart_itself_is_even():
    assert macbeth_histogram(PALETTE[None].astype(np.uint8)).tolist() == [1 / 24] * 24


@pytest.mark.parametrize(
    ("colour", "patch"),
    [((0, 0, 0), 23), ((255, 255, 255), 18), ((255, 0, 0), 14), ((180, 180, 180), 19)],
    ids=["black", "white", "red", "a tie"],
)
def test_solid_colours(colour, patch):
    assert macbeth_histogram(np.full((3, 3, 3), colour, np.uint8))[patch] == 1
