import numpy as np
import pytest

from tests.private.hidden.making import pixels
from twinprint.media import operations as ops
from twinprint.media.memory import ArrayPicture
from twinprint.methods.pdq.hashing import pdq
from twinprint.private.hidden.claims import PROBES, are_true, claims_of
from twinprint.private.hidden.probes import KEY_BITS, keys_of, likeliest, probes_of
from twinprint.private.hidden.views import FRAMES, choose_frames, orientations


def views(picture):
    return orientations(ArrayPicture(np.ascontiguousarray(picture)))


def key(picture):
    return int(keys_of(pdq(ArrayPicture(picture))[0])[0])


@pytest.mark.parametrize(("rows", "beam"), [(1, 40), (3, 200), (3, 3 * 2**10)])
def test_the_likeliest_keys_are_those_of_brute_force(rows, beam):
    rng = np.random.default_rng(rows)
    odds, priors = rng.normal(0, 3, (rows, 10)), rng.uniform(0, 2, rows)
    bits = np.arange(2**10)[:, None] >> np.arange(10) & 1
    set_ = 1 / (1 + np.exp(-odds[:, None]))
    chances = np.exp(-priors)[:, None] * np.where(bits, set_, 1 - set_).prod(axis=2)
    totals = (chances * (chances >= np.sort(chances, axis=None)[-beam])).sum(axis=0)
    assert likeliest(odds, priors, beam) == np.argsort(-totals)[: (totals > 0).sum()].tolist()


@pytest.mark.parametrize("count", sorted({*PROBES["image"], *PROBES["video"]}))
def test_probes_are_distinct_and_begin_with_the_pictures_own_key(count):
    squares = np.kron(np.indices((8, 8)).sum(axis=0) % 2 * 255, np.ones((16, 16)))
    stripes = np.tile(pixels(1)[:1], (144, 1, 1))
    for picture in pixels(1), np.dstack([squares.astype(np.uint8)] * 3), stripes:
        probes = probes_of(views(picture)[0], count)
        assert (len(set(probes)), probes[0]) == (count, key(picture))


def test_probes_undo_a_change_of_tone_in_every_orientation():
    for seed, view in enumerate(views(pixels(0))):
        assert view.hash == pdq(ArrayPicture(pixels(0)), turned=True)[0][seed].tobytes()
        upright = views(np.dstack([view.thumbnail] * 3))[0]
        assert ((upright.margins > 0) != (view.margins > 0)).sum() < 32
    found = by_margins_alone = 0
    for seed in range(12):
        picture = ops.rescale(pixels(seed), 2)
        original, view = key(picture), views(ops.gamma(picture, 1.7))[0]
        found += original in probes_of(view, 384)
        by_margins_alone += original in likeliest(view.margins[None, KEY_BITS], np.zeros(1), 384)
    assert found >= 11
    assert by_margins_alone <= 6


@pytest.mark.parametrize(
    ("rate", "seconds", "chosen"),
    [
        (25, 0.3, [0, 0.28]),
        (4, 4, [0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5, 3, 3.5]),
        (3, 12, range(FRAMES)),
        (1, 6000, range(0, 6000, 512)),
        (0.2, 70, [0, 5, 10, 15, 20, 25, 30, 35, 40, 50, 60, 65]),
    ],
)
def test_frames_are_chosen_on_whole_seconds_first_and_throughout(rate, seconds, chosen):
    times = np.arange(np.ceil(rate * seconds)) / rate
    assert choose_frames(zip(times, times, strict=True)) == pytest.approx(list(chosen))


def test_another_decoder_finds_the_claims_true():
    rng, half = np.random.default_rng(0), pixels(9)[:, :96]
    for picture in map(pixels, range(8)):
        rounded = ops.add_noise(picture, 0.7, rng)
        assert are_true(claims_of("image", views(picture)), views(rounded))
    symmetric = views(np.hstack([half, half[:, ::-1]])[8:136, 32:160].repeat(3, 1)[:, 32:352])
    claims = claims_of("image", symmetric)
    for view in symmetric:
        view.margins[np.abs(view.margins) < 1e-3] *= -1
    assert are_true(claims, symmetric)
