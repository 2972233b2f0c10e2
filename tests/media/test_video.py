import io
import select
import socket
import weakref
from functools import cache

import av
import numpy as np
import pytest
from PIL import Image

from tests.media import examples, films
from tests.media.examples import difference
from tests.media.films import SIZE, film, moment, played, steady
from twinprint.errors import LimitError, MediaError, NotMediaError
from twinprint.media import limits, open_media

SECOND = steady(1)
UNEVEN = [0, 0.04, 0.08, 0.5, 0.52, 2.0, 2.3, 2.35, 2.4]


def assert_shows(data, times, tolerance=6):
    """Every frame comes once, at its time, upright and at the size that a player shows."""
    read, frames, video = played(data)
    assert video.size == SIZE
    assert read == pytest.approx(times, abs=0.002)
    for time, pixels in zip(times, frames, strict=True):
        assert difference(pixels, moment(time)) < tolerance
    assert (video.partial, video.warnings) == (False, [])
    return video


@cache
def with_b_frames(format="mp4"):
    muxer = {"movflags": "frag_keyframe+empty_moov"} if format == "ismv" else None
    options = {"g": "30", "x264-params": "b-adapt=0:bframes=3:scenecut=0:cpu-independent=1"}
    return film(steady(4, 30), rate=30, format=format, options=options, muxer=muxer)


@pytest.mark.parametrize(
    ("format", "codec"),
    [
        ("mp4", "libx264"),
        ("mov", "libx265"),
        ("matroska", "libx264"),
        ("webm", "libvpx-vp9"),
        ("mp4", "libsvtav1"),
        ("avi", "mpeg4"),
        ("avi", "libx264"),
        ("mpegts", "libx264"),
        ("mpegts", "libx265"),
        ("mpegts", "mpeg2video"),
        ("flv", "libx264"),
    ],
)
def test_containers_and_codecs(format, codec):
    video = assert_shows(film(SECOND, format=format, codec=codec), SECOND)
    assert video.duration == pytest.approx(1, abs=0.11)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_rotation_flag_is_applied(degrees):
    assert_shows(films.turned(SECOND, degrees), SECOND)


def test_a_mirror_flag_is_applied():
    data = film(
        SECOND,
        lambda time: moment(time)[:, ::-1],
        prepare=lambda stream: stream.set_display_rotation(0, hflip=True),
    )
    assert_shows(data, SECOND)


@pytest.mark.parametrize(
    ("format", "codec"), [("mp4", "libx264"), ("mpegts", "libx264"), ("mpegts", "mpeg2video")]
)
def test_non_square_pixels_are_stretched(format, codec):
    assert_shows(films.anamorphic(SECOND, format=format, codec=codec), SECOND, 8)


@pytest.mark.parametrize("format", ["mp4", "matroska", "mpegts"])
def test_a_variable_frame_rate_keeps_its_times(format):
    data = film(UNEVEN, format=format)
    assert_shows(data, UNEVEN)
    assert played(data, 2)[0][:5] == pytest.approx([0, 0.5, 0.52, 0.52, 2.0], abs=0.002)


@pytest.mark.parametrize("format", ["mp4", "matroska", "mpegts", "flv"])
def test_time_starts_at_the_first_frame(format):
    video = assert_shows(film(SECOND, format=format, offset=3600), SECOND)
    assert video.duration == pytest.approx(1, abs=0.11)


def test_no_duration_in_the_header():
    data = film(SECOND, format="webm", codec="libvpx-vp9", muxer={"live": "1"})
    with open_media(data) as video:
        assert video.duration is None
    assert assert_shows(data, SECOND).duration == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("format", ["mp4", "matroska"])
@pytest.mark.parametrize("times", [[0], [0, 0.1], steady(0.5)], ids=len)
def test_very_short_videos(times, format):
    data = film(times, format=format)
    assert_shows(data, times)
    assert played(data, 1, rough=True)[0] == [0]


@pytest.mark.parametrize(
    ("format", "attached"), [("mp4", True), ("mp4", False), ("matroska", False)]
)
def test_a_cover_picture_is_passed_over(format, attached):
    data = film(SECOND, format=format, before=lambda container: films.cover(container, attached))
    assert_shows(data, SECOND)


@pytest.mark.parametrize(("format", "cover"), [("mp4", False), ("mp4", True), ("adts", False)])
def test_sound_only_is_a_clear_error(format, cover):
    file = io.BytesIO()
    with av.open(file, "w", format=format) as container:
        container.mux(films.sound(container) + (films.cover(container) if cover else []))
    with pytest.raises(NotMediaError, match="sound only"):
        open_media(file.getvalue())


def test_the_frame_size_and_the_clock_may_change_midway():
    times, frames, video = played(films.resized_midway(steady(2)), size=SIZE)
    assert times == pytest.approx(steady(2), abs=0.002)
    assert max(map(difference, frames, map(moment, steady(2)))) < 6
    assert not video.partial


def test_10_bits():
    assert_shows(film(SECOND, codec="libx265", layout="yuv420p10le"), SECOND)


def test_hdr_looks_like_its_sdr_grade():
    assert_shows(films.hlg(SECOND), SECOND, 8)


def test_interlaced_fields_are_blended():
    times, frames, _ = played(films.interlaced(SECOND))
    assert times == pytest.approx(SECOND)
    for time, pixels in zip(SECOND, frames, strict=True):
        assert difference(pixels, moment(time) / 2 + moment(time + 0.05) / 2) < 8
        assert difference(pixels[::2], pixels[1::2]) < 8


@pytest.mark.parametrize(
    ("format", "codec", "layout"), [("webm", "libvpx-vp9", "yuva420p"), ("mov", "qtrle", "argb")]
)
def test_colours_under_a_videos_transparency_never_count(format, codec, layout):
    sticker = examples.cut_out(moment(0), examples.scene(1, SIZE))
    data = film([0, 0.1], lambda _: sticker, format=format, codec=codec, layout=layout)
    _, frames, video = played(data)
    assert difference(frames[1], examples.flattened(Image.fromarray(sticker))) < 6
    assert not video.partial


def test_a_screen_recorders_unused_alpha_hides_nothing():
    def grabbed(time):
        return np.pad(moment(time), ((0, 0), (0, 0), (0, 1)))

    assert_shows(film([0, 0.1], grabbed, format="avi", codec="ffv1", layout="bgra"), [0, 0.1])


def test_tags_may_be_in_any_encoding():
    data = film(SECOND, prepare=lambda stream: stream.metadata.update(handler_name="cafe"))
    assert b"cafe" in data
    assert_shows(data.replace(b"cafe", b"caf\xe9"), SECOND)


def test_a_broadcast_may_start_other_streams_late():
    settings = {"format": "mpegts", "codec": "mpeg2video"}
    main = film(steady(8), lambda time: moment(time, size=(320, 240)), **settings)
    other = film(steady(6), muxer={"mpegts_start_pid": "768"}, **settings)
    assert len(played(main + other + main, size=(8, 8))[0]) == 160
    for data in (main + other, other + main):
        assert played(data, size=(8, 8))[2].partial


def test_small_colour_and_grey_frames_agree_with_the_full_size():
    with open_media(film(SECOND)) as video:
        _, frame = next(video.frames())
        with open_media(frame.rgb()) as still:
            whole = next(still.pages())
            assert difference(frame.rgb((48, 36)), whole.rgb((48, 36))) < 3
            assert difference(frame.grey((48, 36)), whole.grey((48, 36))) < 3


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG"])
def test_an_animation_is_a_video_with_its_own_delays(format):
    times = [0, 0.1, 0.4, 0.45]
    data = examples.pages(map(moment, times), format, duration=[100, 300, 50, 200])
    assert assert_shows(data, times, 9).duration == pytest.approx(0.65)


@pytest.mark.parametrize("format", ["GIF", "PNG"])
def test_a_rough_reading_of_a_huge_animation_shows_the_same(format, monkeypatch):
    monkeypatch.setattr("twinprint.media.animation._ROUGH_PIXELS", SIZE[0] * SIZE[1] // 4)
    data = examples.pages(map(moment, [0, 0.1, 0.4]), format, duration=[100, 0, 250])
    exact, rough = (played(data, size=(16, 12), rough=rough) for rough in (False, True))
    assert rough[0] == exact[0]
    assert (rough[2].duration, rough[2].partial) == (exact[2].duration, False)
    assert max(map(difference, rough[1], exact[1])) < 6


def test_a_gif_with_no_delays_plays_as_in_a_browser():
    assert_shows(examples.pages(map(moment, steady(0.3)), "GIF", duration=0), steady(0.3), 9)


def test_a_cut_off_gif_is_partial():
    data = examples.pages(map(moment, SECOND), "GIF", duration=100)
    times, _, video = played(data[: len(data) * 55 // 100])
    assert times == pytest.approx(SECOND[:5])
    assert video.partial


@pytest.mark.parametrize("format", ["ismv", "matroska", "avi", "mpegts", "flv"])
def test_a_cut_off_video_is_used_and_called_partial(format):
    data = with_b_frames(format)
    times, frames, video = played(data[: len(data) * 55 // 100], 2)
    assert 1 < times[-1] < 3
    assert difference(frames[2], moment(1)) < 6
    assert video.partial
    assert video.warnings == ["The video is cut off or damaged; only what decodes was used."]


def test_a_cut_off_mp4_with_its_index_at_the_end_is_an_error():
    with pytest.raises(MediaError, match="cut off or damaged"):
        open_media(with_b_frames()[:20_000])


@pytest.mark.parametrize("format", ["mp4", "matroska", "mpegts"])
def test_reading_goes_on_after_damage(format):
    data = bytearray(with_b_frames(format))
    start = len(data) * 35 // 100
    data[start : start + 3000] = np.random.default_rng(0).bytes(3000)
    times, frames, video = played(bytes(data), 2)
    assert times[-1] == pytest.approx(3.5, abs=0.002)
    assert difference(frames[-1], moment(3.5)) < 6
    assert video.partial


@pytest.mark.parametrize("percent", range(20, 70, 10))
def test_a_matroska_file_that_loses_frames_says_so(percent):
    data = bytearray(with_b_frames("matroska"))
    start = len(data) * percent // 100
    data[start : start + 12_000] = bytes(12_000)
    times, _, video = played(bytes(data), size=(8, 8))
    assert (len(times) < 120, video.partial) == (True, True)


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}/real.ts\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "playlist", "remote playlist"],
)
def test_a_playlist_is_refused_and_nothing_else_is_opened(tmp_path, monkeypatch, script):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real.ts").write_bytes(film(SECOND, format="mpegts"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        (tmp_path / "list.mp4").write_text(script.format(url=url))
        with pytest.raises(NotMediaError, match="playlist"):
            open_media("list.mp4")
        with pytest.raises(MediaError, match="no such file"):
            open_media(f"{url}/real.ts")
        assert select.select([server], [], [], 0)[0] == []


@pytest.mark.parametrize("name", ["concat:a.mp4", "frame%d.mp4", "-i", "pipe:0"])
def test_a_name_means_nothing_to_the_decoder(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(film(SECOND))
    assert_shows(name, SECOND)


@pytest.mark.parametrize("format", ["mp4", "matroska", "mpegts", "avi"])
@pytest.mark.parametrize("start", [0.5, 2.51, 3.0])
def test_reading_from_a_start(format, start):
    times, frames, video = played(with_b_frames(format), 2, start=start)
    expected = np.floor(np.arange(start, 4, 0.5) * 30) / 30
    assert times == pytest.approx(expected, abs=0.002)
    assert max(map(difference, frames, map(moment, expected))) < 6
    assert not video.partial


@pytest.mark.parametrize("rate", [1, 8, 30])
def test_rough_frames_are_within_half_a_step_and_carry_their_own_time(rate):
    times, frames, video = played(with_b_frames(), rate, rough=True)
    assert times == pytest.approx(steady(4, rate), abs=0.5 / rate + 0.002)
    assert max(map(difference, frames, map(moment, times))) < 6
    assert video.duration == pytest.approx(4, abs=0.01)


def test_rough_reading_does_skip_frames():
    exact, rough = (played(with_b_frames(), 8, (8, 8), rough=rough)[0] for rough in (False, True))
    assert sum(a != b for a, b in zip(exact, rough, strict=True)) >= 8


def test_frames_that_have_gone_by_are_not_kept():
    with open_media(with_b_frames()) as video:
        alive = weakref.WeakSet()
        for _, frame in video.frames():
            alive.add(frame)
            assert len(alive) <= 3


def test_progress_ends_at_the_duration():
    reports = []
    with open_media(film(SECOND), progress=lambda *report: reports.append(report)) as video:
        list(video.frames(1))
    assert reports[-1] == pytest.approx((1, 1))


def test_a_video_past_the_limit_is_refused_at_once():
    with pytest.raises(LimitError, match="24 hours"):
        open_media(film([0, limits.MAX_SECONDS + 1], format="matroska"))


def test_a_real_gif_and_its_webp_play_alike(corpus):
    gif, webp = (played(corpus / "formats" / f"animated.{end}") for end in ("gif", "webp"))
    assert len(gif[0]) > 40
    assert gif[2].duration == pytest.approx(webp[2].duration)
    assert difference(gif[1][-1], webp[1][-1]) < 3
