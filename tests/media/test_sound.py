"""Decoding sound."""

import numpy as np
import pytest

from tests.sounds import CODECS, encoded, noise, tone
from twinprint.errors import MediaError, NotMediaError
from twinprint.media import open_any, open_media
from twinprint.media.base import SAMPLE_RATE


def read(data):
    with open_any(data) as media:
        return media, [np.concatenate(list(track)) for track in media.tracks()]


def onset(samples):
    return np.argmax(np.abs(samples) > 0.1) / SAMPLE_RATE


@pytest.mark.parametrize("form", CODECS)
def test_each_format_is_read_by_content(form):
    data = encoded(np.append(tone(1, 0), tone(2, 440)), form)
    media, (samples,) = read(data)
    assert (media.kind, media.warnings, media.partial) == ("audio", [], False)
    assert media.duration == pytest.approx(3, abs=0.1)
    assert onset(samples) == pytest.approx(1, abs=0.06)
    spectrum = np.abs(np.fft.rfft(samples))
    assert spectrum.argmax() * SAMPLE_RATE / len(samples) == pytest.approx(440, abs=1)
    with pytest.raises(NotMediaError, match="sound only"):
        open_media(data)


@pytest.mark.parametrize("form", ["mp4", "matroska", "mpegts"])
def test_a_track_that_starts_late_is_on_the_players_clock(form):
    media, (samples,) = read(encoded(tone(1, 440), form, video=1, delay=1.5))
    assert media.kind == "video"
    assert onset(samples) == pytest.approx(1.5, abs=0.06)


def test_channels_in_opposite_phase_do_not_cancel():
    _, (samples,) = read(encoded([tone(1, 440), -tone(1, 440)]))
    assert np.abs(samples).max() == pytest.approx(0.3, abs=0.02)


def test_recordings_joined_end_to_end_may_change_their_form():
    mono, stereo = encoded(tone(2, 440), "adts"), encoded([tone(2, 660)] * 2, "adts")
    media, _ = read(mono + stereo)
    assert media.duration == pytest.approx(4, abs=0.2)


@pytest.mark.parametrize("form", ["flac", "matroska", "mp3"])
def test_a_cut_off_file_gives_what_decodes_and_says_so(form):
    data = encoded(noise(0, 8), form)
    media, _ = read(data[: len(data) // 2])
    assert media.partial
    assert "cut off or damaged" in media.warnings[0]
    assert 1 < media.duration < 4.5


def test_damage_leaves_the_rest_at_its_own_time():
    data = bytearray(encoded(np.append(noise(0, 6, 0.01), tone(1, 440)), "flac"))
    data[len(data) // 3 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 3)
    media, (samples,) = read(bytes(data))
    assert media.partial
    assert onset(samples) == pytest.approx(6, abs=0.06)


@pytest.mark.parametrize("data", [b"ID3\x03\0\0\0\0\0\0" + bytes(900), b"fLaC", encoded([0])[:-2]])
def test_a_file_in_which_nothing_decodes_is_an_error(data):
    with pytest.raises(MediaError, match="damaged"), open_any(data) as media:
        [list(track) for track in media.tracks()]


@pytest.mark.parametrize("data", [b"#EXTM3U\nsong.mp3\n", "words ".encode("utf-16") * 900])
def test_text_is_not_taken_for_sound(data):
    with pytest.raises(NotMediaError):
        open_any(data)
