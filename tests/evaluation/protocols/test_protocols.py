import numpy as np
import pytest

from tests.samples import clip, write_pictures
from twinprint.errors import UsageError
from twinprint.evaluation.protocols.attacked_clips import AttackedVideo, ClipAttack
from twinprint.evaluation.registry import get_protocol
from twinprint.evaluation.study import Study
from twinprint.evaluation.workshop import Workshop
from twinprint.media.memory import ArrayPicture


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a protocol on four pictures and three clips, of which the first two are one group."""
    folder = tmp_path_factory.mktemp("corpus")
    write_pictures(folder / "photos", range(4))
    (folder / "clips").mkdir()
    for seed in range(3):
        (folder / "clips" / f"{seed}.mp4").write_bytes(clip(seed, seconds=2))
    (folder / "videos.csv").write_text("file,group\nclips/0.mp4,g\nclips/1.mp4,g\nclips/2.mp4,\n")
    with Workshop(tmp_path_factory.mktemp("work"), jobs=1) as workshop:

        def run(name, method=None, **settings):
            return get_protocol(name)(Study(folder, workshop, (method or name,), **settings))

        yield run
        assert not workshop.failures


def test_pictures(run):
    trained, other = (section.results["sceh-lda"] for section in run("sceh-lda"))
    assert (trained["copies"], trained["strangers"], trained["equal_error_rate"]) == (41, 1, 0)
    assert (trained["rejected"], trained["accepted"]) == (0, 0)
    assert other["copies"] == 41


def test_the_query_sets_of_video(run):
    (section,) = run("macbeth-vote")
    sets = section.results["macbeth-vote"]
    assert [each["copies"] + each["strangers"] for each in sets.values()] == [4, 3, 2, 2, 2, 1]
    assert sets["A"]["rejected"] == sets["A"]["misclassified"] == 0


def test_pairs_of_clips(run):
    (section,) = run("keyframe-lcs")
    results = section.results["keyframe-lcs"]
    assert (results["copies"], results["pairs"], results["crossover"]) == (15, 2, 1)
    assert set(results["found_at_false_rate"].values()) == {None}
    assert "1e-7 is out of reach" in section.notes[-1]


def test_a_request_that_does_not_fit_is_refused(run):
    with pytest.raises(UsageError, match="takes no videos"):
        run("macbeth-vote", "sceh-lda")
    with pytest.raises(UsageError, match="--edit"):
        run("sceh-lda", edits=("crop",))


def test_a_clip_attack_has_the_size_gamma_and_noise_asked_for():
    frames = [ArrayPicture(np.full((200, 300, 3), 51, np.uint8))]
    pixels = AttackedVideo(frames, 25, ClipAttack(scale=0.5, gamma=0.5, snr=20)).pixels(0)
    assert pixels.shape == (100, 150, 3)
    assert (pixels.mean(), pixels.std()) == pytest.approx((114, 11.4), rel=0.02)
