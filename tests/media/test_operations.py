import numpy as np
import pytest

from tests import samples
from twinprint.media import open_media
from twinprint.media import operations as ops
from twinprint.media.clips import encode_clip, h264, mpeg4

PHOTO = np.array(samples.picture(1, (81, 61)))


def test_a_quarter_turn_is_anticlockwise():
    turned = ops.rotate(PHOTO, 90, expand=True)
    assert np.abs(turned.astype(int) - np.rot90(PHOTO))[1:-1, 1:-1].max() <= 1


def test_noise_has_its_strength():
    noisy = ops.add_noise(np.full_like(PHOTO, 128), 10, np.random.default_rng(0))
    assert (noisy.mean(), noisy.std()) == pytest.approx((128, 10), abs=0.3)


def test_colour_operations():
    red = np.array([[[200, 0, 0]]], np.uint8)
    assert ops.saturate(red, 0).tolist() == [[[60, 60, 60]]]
    assert ops.turn_hue(red, 120).tolist() == [[[0, 200, 0]]]
    assert ops.gamma(red, 2).tolist() == [[[157, 0, 0]]]


@pytest.mark.parametrize("codec", [h264(), mpeg4()])
def test_a_clip_keeps_its_frames_and_repeats_its_bytes(codec):
    frames = [np.full_like(PHOTO, level) for level in range(20, 220, 20)]
    clip = encode_clip(frames, 5, codec)
    assert clip == encode_clip(frames, 5, codec)
    with open_media(clip) as video:
        times, levels = zip(*((t, p.rgb().mean()) for t, p in video.frames()), strict=True)
        assert video.size == (80, 60)
    assert times == pytest.approx(np.arange(10) / 5)
    assert levels == pytest.approx(range(20, 220, 20), abs=4)
