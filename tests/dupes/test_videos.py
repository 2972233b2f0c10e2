import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.dupes_material import exposure
from tests import samples
from tests.dupes.library import RATE, names, pan, put, tune, video
from twinprint.media import open_media
from twinprint.media.operations import contrast

FRAMES = pan(1)


def covered(frames, box):
    frames = [frame.copy() for frame in frames]
    for frame in frames:
        frame[box] = 255 - frame[box]
    return frames


COPIES = {
    "smaller": (lambda: video(FRAMES, size=(128, 96)), "less detail"),
    "coarser": (lambda: video(FRAMES, crf=32, container="matroska"), "encoded again"),
    # Much as a copy looks once it has lost its colour tags.
    "more contrast": (lambda: video([contrast(f, 1.03) for f in FRAMES], crf=28), "encoded again"),
    "turned": (lambda: video(list(map(np.rot90, FRAMES)), crf=28), "turned or mirrored"),
    "half the frames": (lambda: video(FRAMES[::2], rate=5), "fewer frames"),
}
NEAR_MISSES = {
    "shared opening": lambda: FRAMES[:20] + pan(2)[20:],
    "excerpt": lambda: FRAMES[:22],
    "logo": lambda: covered(FRAMES, np.s_[8:16, 8:20]),
    "brief cover": lambda: FRAMES[:12] + covered(FRAMES[12:16], np.s_[40:70, 40:70]) + FRAMES[16:],
    "reversed": lambda: FRAMES[::-1],
    "grey": lambda: [np.dstack([f @ [0.299, 0.587, 0.114]] * 3).astype("u1") for f in FRAMES],
}


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_is_grouped_behind_its_original(find, lib, kind):
    make, reason = COPIES[kind]
    put(lib / "copy.mp4", make())
    put(lib / "original.mp4", video(FRAMES))
    found = find()
    assert names(found) == [["original.mp4", "copy.mp4"]]
    assert reason in found.groups[0].members[1].reason


@pytest.mark.parametrize("kind", NEAR_MISSES)
def test_a_near_miss_is_no_duplicate(find, lib, kind):
    put(lib / "a.mp4", video(FRAMES))
    put(lib / "b.mp4", video(NEAR_MISSES[kind]()))
    assert names(find()) == []


def noise(seed):
    return np.random.default_rng(seed).normal(0, 0.1, 3 * RATE).astype(np.float32)


@pytest.mark.parametrize(
    ("first", "second", "groups"),
    [
        (tune(1), tune(1) / 2, 1),
        (tune(1), np.roll(tune(1), RATE // 20) * (np.arange(3 * RATE) > RATE // 20), 1),
        (tune(1), tune(2), 0),
        (tune(1), np.r_[tune(1)[: 2 * RATE], tune(2, 1)], 0),
        (tune(1), tune(1) + 0.7 * tune(2), 0),
        (tune(1), tune(1)[:RATE], 0),
        (noise(1), noise(1), 1),
        (noise(1), noise(2), 0),
    ],
    ids=["quieter", "late", "other", "other end", "dubbed", "cut", "one noise", "two noises"],
)
def test_the_sound_must_agree(find, lib, first, second, groups):
    put(lib / "a.mp4", video(FRAMES, first))
    put(lib / "b.mkv", video(FRAMES, second, codec="libmp3lame", container="matroska"))
    assert len(find().groups) == groups


def test_a_mute_copy_is_lesser_and_links_no_two_sound_tracks(find, lib):
    put(lib / "mute.mp4", video(FRAMES))
    put(lib / "silent.mp4", video(FRAMES, 0 * tune(1)))
    put(lib / "one.mp4", video(FRAMES, tune(1)))
    put(lib / "two.mp4", video(FRAMES, tune(2)))
    found = find()
    assert {member.reason for group in found.groups for member in group.members[1:]} == {"no sound"}
    assert sum(len(group.spare) for group in found.groups) == 2


def test_a_smaller_copy_with_more_frames_is_kept(find, lib):
    put(lib / "jerky.mp4", video(FRAMES[::2], rate=5))
    put(lib / "small.mp4", video(FRAMES, size=(128, 96)))
    [group] = find().groups
    assert group.members[1].keep == "better in one way: most frames"


def test_a_sharper_mute_copy_is_kept(find, lib):
    put(lib / "mute.mp4", video(FRAMES))
    put(lib / "sound.mp4", video(FRAMES, tune(1), size=(96, 72)))
    found = find()
    assert names(found) == [["sound.mp4", "mute.mp4"]]
    assert found.saving == 0


def test_fast_motion_is_found_at_half_the_size_and_rate(find, lib):
    scene = np.asarray(samples.picture(7, (400, 144)))
    flicker = 1 + 0.3 * np.sin(np.arange(60) * 2 * np.pi * 8 / 30 + 1.5)
    frames = [
        (0.75 * gain * scene[:, 3 * n :][:, :192]).astype("u1") for n, gain in enumerate(flicker)
    ]
    put(lib / "half.mp4", video(frames[::2], size=(96, 72), rate=15))
    put(lib / "original.mp4", video(frames, rate=30))
    assert names(find()) == [["original.mp4", "half.mp4"]]


DEGRADED = {
    "blurred": lambda frame, random: cv2.GaussianBlur(frame, (0, 0), 0.7),
    "sharpened": lambda frame, random: cv2.addWeighted(
        frame, 1.5, cv2.blur(frame, (5, 5)), -0.5, 0
    ),
    "noised": lambda frame, random: np.asarray(exposure(Image.fromarray(frame), random)),
}


@pytest.mark.parametrize("kind", DEGRADED)
def test_a_degraded_copy_in_more_bytes_is_not_best(find, lib, kind):
    original, random = put(lib / "original (1).mp4", video(FRAMES)), np.random.default_rng(1)
    with open_media(original) as clip:
        frames = [DEGRADED[kind](frame.rgb(), random) for _, frame in clip.frames()]
    put(lib / "a.mp4", video(frames, crf=12))
    assert names(find()) == [["original (1).mp4", "a.mp4"]]


def low_passed(sound):
    spectrum = np.fft.rfft(sound)
    return np.fft.irfft(spectrum[: len(spectrum) // 2], len(sound)).astype(np.float32)


RICH = tune(1) + noise(1) / 5
WIDE = np.array([tune(1), tune(2)])
POORER = {
    "lossy": ({"sound": RICH, "codec": "flac"}, {"sound": RICH}),
    "muffled": ({"sound": RICH}, {"sound": low_passed(RICH)}),
    "mono in two channels": ({"sound": WIDE}, {"sound": np.array([WIDE.mean(0)] * 2)}),
}


@pytest.mark.parametrize("kind", POORER)
def test_the_fuller_sound_is_never_given_up(find, lib, kind):
    fuller, poorer = ({"container": "matroska"} | options for options in POORER[kind])
    put(lib / "a.mkv", video(FRAMES, **poorer))
    small = put(lib / "small.mkv", video(FRAMES, size=(128, 96), **fuller))
    [group] = find().groups
    assert group.members[1].keep == "better in one way: fuller sound"
    small.unlink()
    put(lib / "original (1).mkv", video(FRAMES, **fuller))
    assert names(find()) == [["original (1).mkv", "a.mkv"]]


def test_a_smaller_copy_with_poorer_sound_is_spare(find, lib):
    put(lib / "original.mp4", video(FRAMES, RICH))
    put(lib / "small.mp4", video(FRAMES, low_passed(RICH), size=(128, 96)))
    [group] = find().groups
    assert (group.members[1].reason, group.members[1].keep) == ("less detail, poorer sound", None)
