import numpy as np
import pytest

from tests.methods.shelf import matched, search
from tests.samples import picture
from twinprint.errors import FormatError, TooLittleDetail
from twinprint.features.macbeth import macbeth_histogram
from twinprint.media import open_media
from twinprint.media.clip_attacks import Mpeg4RoundTrip
from twinprint.media.clips import encode_clip, mpeg4
from twinprint.media.memory import ArrayVideo
from twinprint.media.operations import add_noise, mix_channels, rescale
from twinprint.methods import get_method
from twinprint.methods.macbeth_vote.fingerprint import WHOLE, describe, load
from twinprint.methods.macbeth_vote.method import ROOT_FLOOR, VOTE_SHARE

VARIANTS = pytest.mark.parametrize("name", ["macbeth-vote", "macbeth-vote:paper"])
METHOD = get_method("macbeth-vote")


def frames_of(seed):
    """A pan over a scene with a cast of its own."""
    cast = np.random.default_rng(seed).dirichlet([0.7] * 3, 3) * [[1.2], [1], [0.6 + seed % 3 / 4]]
    scene = mix_channels(np.asarray(picture(seed, (440, 180))), cast)
    return [np.ascontiguousarray(scene[:, 5 * n : 5 * n + 240]) for n in range(40)]


def video(frames):
    return ArrayVideo(frames, 25)


def noisy(frames, share):
    rng = np.random.default_rng(5)
    return [add_noise(frame, 255 * share, rng) for frame in frames]


@pytest.fixture(scope="module")
def originals():
    return [METHOD.fingerprint(video(frames_of(seed))) for seed in range(6)]


def plain_search(name, fingerprints, query):
    """Section 3.3 with loops: each candidate's distance."""
    repaired, margin = ":" not in name, get_method(name).margin
    frames, result = describe(query) / WHOLE, {}
    for id_, fingerprint in enumerate(fingerprints):
        stored = load(fingerprint).reshape(-1, 2, 24) / WHOLE
        low, high = stored[:, 0].min(axis=0) - margin, stored[:, 0].max(axis=0) + margin
        votes = sum(all(low <= views[0]) and all(views[0] <= high) for views in frames)
        if votes / len(frames) < VOTE_SHARE:
            continue
        ours, theirs = (np.sqrt(h + ROOT_FLOOR) if repaired else h for h in (frames, stored))
        totals = [
            sum(min(sum(abs(q[view] - v[view])) for v in theirs) ** 2 for q in ours)
            for view in range(1 + repaired)
        ]
        result[id_] = np.sqrt(min(totals) / len(frames))
    return result


def test_every_fifth_frame_is_stored_with_three_attacked_versions(originals):
    stored = load(originals[0])[:, :, 0] / WHOLE
    frames = frames_of(0)[::5]
    assert stored[:, 0] == pytest.approx(np.array([*map(macbeth_histogram, frames)]), abs=1e-5)
    scaled, compressed, noise = np.abs(stored[:, 1:] - stored[:, :1]).sum(axis=2).mean(axis=0)
    assert 0 < min(scaled, compressed) <= max(scaled, compressed) < noise


@VARIANTS
def test_the_fast_search_equals_the_plain_one(name, originals):
    shelf = [*originals, METHOD.fingerprint(video(frames_of(2)[:22] + frames_of(3)))]
    query = video(noisy(frames_of(2), 0.05))
    expected = plain_search(name, shelf, query)
    assert 1 < len(expected) < len(shelf)
    found = {id_: each.raw for id_, each in search(name, shelf, query).items()}
    assert found == pytest.approx(expected, rel=1e-4)


@VARIANTS
def test_the_training_attacks_are_found(name, originals):
    frames = frames_of(1)
    queries = [
        video([rescale(frame, 0.8) for frame in frames]),
        video(noisy(frames, 0.15)),
        ArrayVideo(np.repeat([*map(Mpeg4RoundTrip((240, 180), 4), frames[::5])], 5, axis=0), 25),
    ]
    assert [matched(search(name, originals, query)) for query in queries] == [[1]] * 3


@VARIANTS
def test_strangers_and_removed_originals_are_not(name, originals):
    assert matched(search(name, originals, video(frames_of(9)))) == []
    assert matched(search(name, originals, video(frames_of(0)), removed={0})) == []
    assert search(name, [], video(frames_of(0))) == {}


def test_only_the_default_finds_noise_of_another_strength(originals):
    query = video(noisy(frames_of(4), 0.07))
    assert matched(search("macbeth-vote:paper", originals, query)) == []
    assert matched(search("macbeth-vote", originals, query)) == [4]


def test_a_smaller_compressed_file_is_found(originals):
    smaller = (rescale(frame, 0.7) for frame in frames_of(5))
    with open_media(encode_clip(smaller, 25, mpeg4(7))) as query:
        assert matched(search("macbeth-vote", originals, query)) == [5]


def test_the_paper_names_one_winner(originals):
    shelf = [METHOD.fingerprint(video(noisy(frames_of(0), 0.004))), originals[0]]
    assert matched(search("macbeth-vote:paper", shelf, video(frames_of(0)))) == [1]
    assert matched(search("macbeth-vote", shelf, video(frames_of(0)))) == [0, 1]


def test_a_video_of_like_colours_loses_to_the_true_original(originals):
    alike = METHOD.fingerprint(video([frame[:150] for frame in frames_of(0)]))
    shelf, query = [originals[0], alike], video(frames_of(0))
    assert matched(search("macbeth-vote", shelf, query, removed={0})) == [1]
    assert matched(search("macbeth-vote", shelf, query)) == [0]


def test_blank_frames_count_for_nothing(originals):
    black = [np.zeros((180, 240, 3), np.uint8)] * 50
    assert METHOD.fingerprint(video(black + frames_of(0))) == originals[0]
    with pytest.raises(TooLittleDetail):
        METHOD.fingerprint(video(black))
    with pytest.raises(TooLittleDetail):
        search("macbeth-vote", originals, video(black))


@pytest.mark.parametrize("size", [(7, 5), (641, 363), (9000, 3)])
def test_a_single_frame_of_any_size(size):
    clip = video([np.asarray(picture(3).resize(size))])
    assert matched(search("macbeth-vote", [METHOD.fingerprint(clip)], clip)) == [0]


def test_other_bytes_are_no_fingerprint(originals):
    for data in (b"", originals[0][:5], originals[0][:-1], b"MACB\2" + originals[0][5:]):
        with pytest.raises(FormatError):
            METHOD.keys(data)
