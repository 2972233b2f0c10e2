import cv2
import numpy as np
import pytest

from tests.samples import picture
from twinprint.media.attacks import Attack
from twinprint.media.clip_attacks import Mpeg4RoundTrip, Noise

RGB = np.asarray(picture(0, (200, 100)))


@pytest.mark.parametrize(
    ("attack", "shape"),
    [
        (Attack("crop", 0.36), (80, 160)),
        (Attack("downsample", 0.9), (10, 20)),
        (Attack("frame", (0, 0, 0)), (110, 220)),
        (Attack("rotate", 90), (200, 100)),
        (Attack("rotate", 183), (100, 200)),
        (Attack("down-then-up", 8), (100, 200)),
    ],
)
def test_sizes(attack, shape):
    assert attack(RGB).shape == (*shape, 3)


def test_colourising_blends_towards_one_channel():
    grey = np.full((2, 2, 3), 100, np.uint8)
    assert Attack("colourise", (1, 0.2))(grey)[0, 0].tolist() == [80, 131, 80]


def test_quarter_turns_are_exact():
    assert np.array_equal(Attack("rotate", 270)(RGB), np.rot90(RGB, 3))


@pytest.mark.parametrize("factor", [2, 3, 8])
def test_the_filter_equals_really_enlarging_and_reducing(factor):
    large = cv2.resize(RGB / 1.0, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
    back = large.reshape(100, factor, 200, factor, 3).mean(axis=(1, 3)).clip(0, 255)
    assert np.abs(Attack("up-then-down", factor)(RGB) - back).max() <= 0.51


def test_noise_has_its_deviation_and_differs_between_frames():
    grey, noise = np.full_like(RGB, 128), Noise((200, 100), 20, np.random.default_rng(0))
    first, second = (noise(grey, frame).ravel() for frame in (0, 1))
    assert first.std() == pytest.approx(20, rel=0.02)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.02


def test_a_coarser_quantiser_loses_more():
    fine, coarse = (
        np.abs(Mpeg4RoundTrip((200, 100), quantiser)(RGB).astype(int) - RGB).mean()
        for quantiser in (2, 30)
    )
    assert 0 < fine < coarse < 25
