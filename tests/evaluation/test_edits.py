"""The truth that an edit records must describe the pixels that it makes."""

import cv2
import numpy as np
import pytest

from tests import samples
from twinprint.evaluation.edits.footage import from_frames
from twinprint.evaluation.edits.stills import STILL_EDITS
from twinprint.evaluation.edits.video import VIDEO_EDITS, Supply
from twinprint.evaluation.geometry import area, frame_corners, project
from twinprint.media import operations as ops
from twinprint.media.base import size_of

PHOTO, OTHER = (np.array(samples.picture(seed, (320, 240))) for seed in (1, 2))
RATE = 10


def edit_photo(name, seed=0, strength=1.0):
    return STILL_EDITS[name](PHOTO, np.random.default_rng(seed), strength, lambda: OTHER)


def inside(region, pixels):
    mask = cv2.fillConvexPoly(np.zeros(pixels.shape[:2], np.uint8), np.int32(region), 1)
    return cv2.erode(mask, np.ones((7, 7)), borderValue=0).astype(bool)


@pytest.mark.parametrize("name", STILL_EDITS)
def test_the_transform_lays_the_original_on_its_copy(name):
    copy = edit_photo(name, strength=0.3)
    laid = ops.warp(PHOTO, copy.transform, size_of(copy.pixels))
    mask = inside(copy.region, copy.pixels)
    greys = [ops.blur(pixels, 1).mean(2)[mask] for pixels in (laid, copy.pixels)]
    assert np.corrcoef(greys)[0, 1] > 0.6


@pytest.mark.parametrize("name", STILL_EDITS)
def test_an_edit_changes_the_picture_the_same_way_for_a_seed(name):
    assert np.array_equal(edit_photo(name).pixels, edit_photo(name).pixels)
    assert not np.array_equal(edit_photo(name).pixels, PHOTO)


def test_the_hardest_edits_are_as_hard_as_they_claim():
    assert max(edit_photo("thumbnail").pixels.shape) == 96
    assert edit_photo("crop").pixels.size / PHOTO.size == pytest.approx(0.3, abs=0.01)
    assert area(edit_photo("paste").region) / (320 * 240) == pytest.approx(0.15, abs=0.01)


def test_a_turned_crop_has_no_empty_corner():
    copy = edit_photo("rotate-crop", strength=0.2)
    corners = project(frame_corners(size_of(copy.pixels)), np.linalg.inv(copy.transform))
    assert (corners > -1).all() and (corners < (321, 241)).all()


def counter(name, channel):
    """Five seconds in which one colour channel's level tells the frame's number."""
    frames = np.zeros((5 * RATE, 54, 96, 3), np.uint8)
    frames[..., channel] = (50 + 4 * np.arange(5 * RATE))[:, None, None]
    return from_frames(name, frames, RATE)


def edit_video(name, seed):
    supply = Supply(stranger=lambda: counter("stranger", 2), sibling=lambda: counter("sibling", 1))
    return VIDEO_EDITS[name](counter("own", 0), np.random.default_rng(seed), 0.8, supply)


RECOLOURING = {"grey-gamma", "filmed-screen", "chain"}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", sorted(VIDEO_EDITS.keys() - RECOLOURING))
def test_each_piece_shows_the_source_and_time_that_it_claims(name, seed):
    copy = edit_video(name, seed)
    for piece in copy.pieces:
        (start, end), (first, last) = piece.segment.query, piece.segment.original
        assert abs(piece.segment.speed) == pytest.approx((last - first) / (end - start))
        for share in (0.05, 0.55, 0.95):
            frame = copy.frame_at(start + share * (end - start))
            levels = np.median(frame[inside(piece.region, frame)], 0)
            assert ("own", "sibling", "stranger")[levels.argmax()] == piece.source
            along = share if piece.segment.speed > 0 else 1 - share
            shown = (levels.max() - 50) / 4 / RATE
            assert shown == pytest.approx(first + along * (last - first), abs=0.12)


@pytest.mark.parametrize("name", sorted(RECOLOURING))
def test_recoloured_footage_keeps_one_size_and_its_source(name):
    copy = edit_video(name, 0)
    assert {size_of(frame) for frame in copy.frames()} == {copy.size}
    assert [(piece.source, piece.segment.original) for piece in copy.pieces] == [("own", (0, 5))]
