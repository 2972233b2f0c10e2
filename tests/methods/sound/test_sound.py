"""What is heard, and what is not, with no catalogue."""

from functools import cache

import numpy as np
import pytest
from scipy.signal import butter, fftconvolve, resample_poly, sosfilt

from tests.sounds import cut, encoded, noise, tone
from twinprint.evaluation.edits.sound import filtered
from twinprint.evaluation.tunes import RATE, drums, tune
from twinprint.media import open_any
from twinprint.methods.sound import query, retrieve
from twinprint.methods.sound.fingerprint import tracks_of
from twinprint.methods.sound.index import SoundIndex
from twinprint.methods.sound.method import Sound

METHOD = Sound()
song = cache(lambda seed: tune(seed, 20) + drums(seed, 20) / 2)


def fingerprint(*tracks):
    with open_any(encoded(*tracks, "matroska")) as media:
        return METHOD.fingerprint(media)


def search(originals, *tracks, form="wav"):
    """The matches, by the original's place in the list."""
    index = SoundIndex()
    for number, each in enumerate(originals, 1):
        keys = METHOD.keys(each)
        index.add(np.full(len(keys), number), keys)
    with open_any(encoded(*tracks, form)) as media:
        found = METHOD.search(media, index, lambda id_: originals[id_ - 1])
    return {id_ - 1: each for id_, each in found.items() if each.reaches(METHOD.threshold)}


@pytest.fixture(scope="module")
def songs():
    return [fingerprint(song(seed)) for seed in range(4)]


def stretched(sound, tempo):
    """By FFmpeg's `atempo`, which keeps the pitch."""
    return filtered(sound, f"atempo={tempo}", rate=RATE)


def in_a_room(sound):
    response = noise(1, 0.4, 0.02) * np.exp(-np.arange(round(0.4 * RATE)) / (0.07 * RATE))
    return sound + fftconvolve(sound, response)[: len(sound)]


EDITS = {
    "noise": (lambda s: (s + noise(0, 5, s.std())) / 2, 1, 0),
    "louder tune on top": (lambda s: (s + 2 * cut(song(9), 3, 5)) / 4, 1, 0),
    "telephone": (
        lambda s: sosfilt(butter(6, (300, 3400), "band", fs=RATE, output="sos"), s),
        1,
        0,
    ),
    "room": (lambda s: in_a_room(s) / 2, 1, 0),
    "faster": (lambda s: stretched(s, 1.15), 1.15, 0),
    "slower": (lambda s: stretched(s, 0.85), 0.85, 0),
    "faster and higher": (lambda s: resample_poly(s, 20, 23), 1.15, 2.42),
    "lower": (lambda s: stretched(resample_poly(s, 20, 17), 20 / 17), 1, -2.81),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edited_piece_is_found_with_its_time_tempo_and_pitch(songs, name):
    edit, tempo, pitch = EDITS[name]
    found = search(songs, edit(cut(song(2), 7.3, 5)))
    assert list(found) == [2]
    (segment,) = found[2].segments
    assert (segment.query[0], segment.original[0]) == pytest.approx((0, 7.3), abs=0.1)
    assert segment.speed == pytest.approx(tempo, abs=0.01)
    assert segment.pitch == pytest.approx(pitch, abs=0.1)
    assert found[2].relation == "altered" or name in ("telephone", "room")


def test_another_encoding_is_the_same_and_a_piece_is_a_part(songs):
    assert search(songs, song(1) / 8, form="mp3")[1].relation == "same"
    found = search(songs, cut(song(1), 4, 6), form="opus")[1]
    assert found.relation == "part"
    assert (found.coverage.query, found.coverage.original) == pytest.approx((1, 0.3), abs=0.02)


def test_each_piece_of_a_mix_has_its_own_times(songs):
    pieces = cut(song(0), 11, 6), cut(song(8), 0, 4.4), cut(song(3), 2, 13), cut(song(0), 1, 5)
    found = search(songs, np.concatenate(pieces))
    times = {n: [(*s.query, *s.original) for s in each.segments] for n, each in found.items()}
    assert times == {
        0: [pytest.approx((0, 6, 11, 17), abs=0.1), pytest.approx((23.4, 28.4, 1, 6), abs=0.1)],
        3: [pytest.approx((10.4, 23.4, 2, 15), abs=0.1)],
    }


def test_a_long_copy_is_one_segment_through_silence_and_a_change_of_speed(monkeypatch):
    monkeypatch.setattr(query, "_IN_MEMORY", 100_000)
    long = np.concatenate([song(0), song(1), np.zeros(25 * RATE), song(2), song(3)])
    (segment,) = search([fingerprint(long)], resample_poly(long, 25, 26))[0].segments
    assert segment.original == pytest.approx((0, 105), abs=0.1)
    assert segment.speed == pytest.approx(1.04, abs=0.001)


@pytest.mark.parametrize("start", [0, 1.3, 9.1, 14])
def test_music_that_repeats_gives_one_segment(start):
    loop = np.tile(cut(song(1), 2, 2), 15)
    (segment,) = search([fingerprint(loop)], cut(loop, start, 16 if start else 30))[0].segments
    assert segment.query == pytest.approx((0, 16 if start else 30), abs=0.1)
    assert (segment.original[0] - start + 1) % 2 == pytest.approx(1, abs=0.05)


def test_a_chorus_is_placed_by_what_follows_it():
    chorus = cut(song(0), 0, 9)
    whole = np.concatenate([chorus, cut(song(1), 0, 6), chorus, cut(song(2), 0, 6)])
    (segment,) = search([fingerprint(whole)], cut(whole, 15, 15))[0].segments
    assert segment.original == pytest.approx((15, 30), abs=0.1)


@pytest.mark.parametrize("seed", [20, 21, 22])
def test_another_take_or_another_tune_on_the_same_drums_is_no_match(seed):
    beat = drums(seed, 10)
    originals = [fingerprint(tune(seed, 10)), fingerprint((tune(seed + 10, 10) + beat) / 2)]
    assert not search(originals, tune(seed, 10, take=1))
    assert not search(originals, (tune(seed + 20, 10) + beat) / 2)
    assert list(search(originals, tune(seed, 10) / 2 + beat / 4)) == [0]


def claps(seed):
    strikes = np.random.default_rng(seed).random(8 * RATE) < 40 / RATE
    return fftconvolve(strikes, noise(0, 0.02, 0.1) * np.linspace(1, 0, 441))[: 8 * RATE]


def test_plain_sounds_match_only_their_own_copies():
    def hum(seed):
        return tone(8, 50, 100, 150, 250, 350) + noise(seed + 10, 8, 0.001)

    def beep(seed):
        return np.tile(np.pad(tone(0.4, 900 + 100 * seed), (0, RATE // 2)), 6 + seed)

    makers = hum, beep, lambda seed: noise(seed, 8), claps
    originals = [fingerprint(make(1)) for make in makers]
    assert [search(originals, make(2)) for make in makers] == [{}] * 4
    for number in 2, 3:
        assert list(search(originals, cut(makers[number](1), 2, 5), form="mp3")) == [number]


def test_every_track_is_stored_and_searched():
    found = search([fingerprint(song(0), song(1))], song(5), cut(song(1), 6, 8), form="matroska")
    (segment,) = found[0].segments
    assert segment.tracks == (2, 2)
    assert segment.original == pytest.approx((6, 14), abs=0.1)


def test_every_original_that_holds_the_sound_is_found():
    jingle = cut(song(0), 0, 5)
    originals = [fingerprint(np.append(noise(n, 1 + n / 7), jingle)) for n in range(20)]
    assert sorted(search(originals, jingle)) == list(range(20))


def test_a_query_reads_no_more_keys_than_its_budget(songs, monkeypatch):
    monkeypatch.setattr(retrieve, "_MOST_READ", 20)
    index, read = METHOD.index_of(songs[0]), []
    monkeypatch.setattr(
        index, "read", lambda *r: read.append(SoundIndex.read(index, *r)) or read[0]
    )
    votes = retrieve.ballot(tracks_of(songs[0])[0], 0, 155, index)
    assert 50 < len(read[0].id) <= 100
    assert retrieve.candidates(votes, 77)[0].line == pytest.approx((0, 1, 1), abs=0.5)


def test_a_minute_takes_under_100_kilobytes_with_its_keys(songs):
    assert max(len(each) + METHOD.keys(each).nbytes for each in songs) * 3 < 100_000
