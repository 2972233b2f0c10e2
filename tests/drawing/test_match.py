import numpy as np
import pytest

from twinprint.drawing import draw_match
from twinprint.media.memory import ArrayVideo
from twinprint.records import Finding, Refusal, Segment, clock

GREY = np.full((100, 200, 3), 90, np.uint8)
MAGENTA = 200, 0, 200


def finding(**fields):
    return Finding(score=0.99, raw=0, **fields)


def where(picture, colour):
    """The columns and rows of the pixels in a colour."""
    return np.nonzero((np.abs(np.asarray(picture, int) - colour) < 6).all(2))[::-1]


def video(marked):
    """Ten grey seconds, but for one in magenta."""
    frames = np.stack([GREY] * 10)
    frames[marked] = MAGENTA
    return ArrayVideo(frames, 1)


def test_the_region_and_the_changes_are_marked_where_they_are():
    query = GREY.copy()
    query[20:80, 100:180] = MAGENTA
    region = (100, 20), (180, 20), (180, 80), (100, 80)
    change = (120, 40), (140, 40), (140, 60), (120, 60)
    picture = draw_match(GREY, query, finding(region=region, changes=(change,)))
    panel = picture.crop((600, 0, 1200, picture.height - 50))
    copied, outline, changed = (where(panel, c) for c in (MAGENTA, (0, 200, 120), (255, 40, 70)))
    for axis, share in enumerate([20 / 80, 20 / 60]):
        low, length = copied[axis].min(), np.ptp(copied[axis])
        assert (outline[axis].min(), np.ptp(outline[axis])) == pytest.approx((low, length), abs=20)
        expected = low + share * length, share * length
        assert (changed[axis].min(), np.ptp(changed[axis])) == pytest.approx(expected, abs=8)


@pytest.mark.parametrize("speed", [1, -1])
def test_sample_frames_are_paired_by_the_segment(speed):
    # The first of the four samples is 0.5 s into the query's segment.
    original = video(2 if speed > 0 else 5)
    match = finding(segments=(Segment((6, 10), (2, 6), speed),))
    columns, rows = where(draw_match(original, video(6), match), MAGENTA)
    assert columns.max() < 300
    assert np.count_nonzero(np.diff(np.unique(rows)) > 1) == 1


def test_a_frame_grab_shows_the_films_frame():
    match = finding(segments=(Segment((0, 0), (7.2, 7.2), None),))
    columns, _ = where(draw_match(video(7), GREY, match), MAGENTA)
    assert len(columns) > 100_000 and columns.max() < 600


def test_a_photo_in_a_video_shows_the_querys_frame():
    match = finding(segments=(Segment((1, 4), (0, 0), None),))
    columns, _ = where(draw_match(GREY, video(2), match), MAGENTA)
    assert len(columns) > 100_000 and columns.min() > 600


@pytest.mark.parametrize("shape", [(1, 1), (2, 4000), (4000, 2)])
def test_no_match_shows_any_shape_under_any_name(shape):
    query = np.full((*shape, 3), MAGENTA, np.uint8)
    picture = draw_match(video(0), query, Refusal.of(None, 0.5), ("\udcff\n\0", "long" * 999))
    assert where(picture, MAGENTA)[0].min() > 600


def test_moments():
    assert [clock(time) for time in (0, 59.96, 3725.5)] == ["0:00.0", "1:00.0", "1:02:05.5"]
