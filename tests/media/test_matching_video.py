"""Each kind of video that users bring matches its plain copy, at the player's times."""

from functools import cache

import numpy as np
import pytest

import twinprint
from tests.media import examples, films
from tests.media.films import SIZE, film, moment, steady
from twinprint.media.clips import encode_clip

TIMES = steady(3)
KINDS = {
    "rotation flag": lambda: films.turned(TIMES, 270),
    "non-square pixels": lambda: films.anamorphic(TIMES),
    "late first timestamp": lambda: film(TIMES, format="mpegts", offset=3600),
    "no duration": lambda: film(TIMES, format="webm", codec="libvpx-vp9", muxer={"live": "1"}),
    "cover picture": lambda: film(TIMES, before=films.cover),
    "size change": lambda: films.resized_midway(TIMES),
    "HDR": lambda: films.hlg(TIMES),
    "interlaced": lambda: films.interlaced(TIMES),
    "AVI": lambda: film(TIMES, format="avi", codec="mpeg4"),
    "GIF": lambda: examples.pages(map(moment, TIMES), "GIF", duration=100),
    "WebP": lambda: examples.pages(map(moment, TIMES), "WEBP", duration=100, method=0),
}


@cache
def plain(seconds=3):
    return film(steady(seconds))


def assert_spans(match, query, original):
    (segment,) = match.segments
    assert segment.query == pytest.approx(query, abs=0.3)
    assert segment.original == pytest.approx(original, abs=0.3)


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_the_same_as_its_plain_copy(compare, kind):
    file = KINDS[kind]()
    width, height = SIZE
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)])
    for match in (compare(file, plain()), compare(plain(), file)):
        assert match is not None
        assert (match.relation, match.mirrored) == ("same", False)
        assert np.array(match.region) == pytest.approx(corners, abs=4)
        assert_spans(match, (0, 3), (0, 3))


@cache
def uneven():
    """Counting its frames would put the excerpt near the end."""
    return film([*steady(2, 40), *(2 + time for time in steady(4, 8))], format="matroska")


def excerpt():
    return film(steady(2), lambda time: moment(time + 2.5))


def test_a_variable_frame_rate_gives_the_players_times(compare):
    assert_spans(compare(uneven(), excerpt()), (0, 2), (2.5, 4.5))
    assert_spans(compare(plain(6), uneven()), (0, 6), (0, 6))


def test_an_excerpt_is_placed_in_a_query_with_a_variable_frame_rate(compare):
    assert_spans(compare(excerpt(), uneven()), (2.5, 4.5), (0, 2))


@pytest.mark.parametrize("count", [1, 2, 6])
def test_a_very_short_video_matches_its_copy_and_no_stranger(compare, count):
    times = TIMES[:count]
    assert compare(film(times), film(times, format="avi", codec="mpeg4")) is not None
    assert compare(film(times), film(times, lambda time: moment(time, 1))) is None


def test_a_cut_off_copy_matches_as_far_as_it_goes_and_is_called_partial(shared_pool):
    whole = film(steady(6), format="matroska", options={"g": "10"})
    cut = whole[: len(whole) // 2]
    end = films.played(cut)[2].duration
    result = twinprint.compare_result(plain(6), cut, pool=shared_pool)
    assert result.partial
    assert 2 < end < 4
    assert_spans(result.matches[0], (0, end), (0, end))


@pytest.mark.parametrize("name", ["animated.gif", "animated.webp"])
def test_a_real_animation_matches_the_mp4_made_from_it(compare, corpus, name):
    _, frames, video = films.played(corpus / "formats" / name, 25)
    match = compare(corpus / "formats" / name, encode_clip(frames, 25))
    assert_spans(match, (0, video.duration), (0, video.duration))
