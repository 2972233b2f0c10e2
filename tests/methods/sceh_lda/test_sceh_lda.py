import io

import numpy as np
import pytest

from tests.methods.shelf import matched, search
from tests.samples import picture
from tests.search.plain_lda import plain_class_distances
from twinprint.errors import FormatError, TooLittleDetail
from twinprint.features.scalable_colour import OFFSETS
from twinprint.media import open_media
from twinprint.media.attacks import Attack
from twinprint.methods.sceh_lda import PaperScehLda, ScehLda
from twinprint.methods.sceh_lda.fingerprint import load
from twinprint.methods.sceh_lda.method import CANDIDATES
from twinprint.methods.sceh_lda.training import ATTACKS, UNIT, describe

VARIANTS = pytest.mark.parametrize("name", ["sceh-lda", "sceh-lda:paper"])
PICTURES = [np.asarray(picture(seed, (160, 120))) for seed in range(36)]


def fingerprint(source):
    with open_media(source) as still:
        return ScehLda().fingerprint(still)


def find(name, fingerprints, source, removed=()):
    with open_media(source) as still:
        return search(name, fingerprints, still, removed)


@pytest.fixture(scope="module")
def originals():
    return [fingerprint(rgb) for rgb in PICTURES]


def plain_gaps(classes, query):
    """How far the query lies outside each class's box, along each dimension."""
    return [
        [
            max(0, abs(query[d] - members[0][d]) - max(abs(m[d] - members[0][d]) for m in members))
            for d in range(208)
        ]
        for members in classes
    ]


def test_there_are_forty_different_attacks():
    assert len(set(ATTACKS)) == len(ATTACKS) == 40


@VARIANTS
def test_every_training_attack_is_found(name, originals):
    found = [matched(find(name, originals[:8], attack(PICTURES[3]))) for attack in ATTACKS]
    assert found == [[3]] * 40


def test_a_frame_that_passes_the_working_size_is_trained_as_a_query_sees_it():
    rgb = np.asarray(picture(1, (500, 330)))
    assert find("sceh-lda", [fingerprint(rgb)], Attack("frame", (0, 0, 0))(rgb))[0].raw == 0


@VARIANTS
def test_a_stranger_is_not(name, originals):
    assert matched(find(name, originals[1:], PICTURES[0])) == []


@VARIANTS
def test_no_candidate_and_a_single_one(name, originals):
    assert find(name, [], PICTURES[0]) == {}
    assert find(name, originals[:1], PICTURES[0], removed={0}) == {}
    assert matched(find(name, originals[:1], PICTURES[0])) == [0]


def test_only_the_default_finds_a_copy_outside_its_box(originals):
    copy = Attack("frame", (30, 200, 90))(PICTURES[5])
    assert find("sceh-lda:paper", originals, copy) == {}
    assert matched(find("sceh-lda", originals, copy)) == [5]


def test_the_paper_variant_equals_the_plain_version(originals):
    shelf = [*originals[:4], *(fingerprint(Attack("crop", c)(PICTURES[0])) for c in (0.05, 0.1))]
    classes = [load(each)["vectors"][0].tolist() for each in shelf]
    rgb = Attack("crop", 0.1)(PICTURES[0])
    gaps = plain_gaps(classes, describe(rgb).tolist())
    inside = [id_ for id_, gap in enumerate(gaps) if not any(gap)]
    expected = plain_class_distances(np.array(classes)[inside], describe(rgb))
    findings = find("sceh-lda:paper", shelf, rgb)
    assert len(inside) > 1
    assert {id_: each.raw for id_, each in findings.items()} == pytest.approx(
        dict(zip(inside, expected, strict=True))
    )
    assert min(expected) < PaperScehLda.limit
    assert matched(findings) == [inside[np.argmin(expected)]]


def test_the_default_equals_the_plain_version(originals):
    classes = [load(each)["vectors"][0].tolist() for each in originals]
    rgb = Attack("rotate", 93)(PICTURES[2])
    query = describe(rgb)
    order = np.linalg.norm(plain_gaps(classes, query.tolist()) / UNIT, axis=1).argsort()
    expected = {
        id_: min(sum(abs(member - query) / UNIT) for member in classes[id_])
        / (classes[id_][0][0] + OFFSETS[0] + sum(classes[id_][0][128:]))
        for id_ in order[:CANDIDATES].tolist()
    }
    findings = find("sceh-lda", originals, rgb)
    assert {id_: each.raw for id_, each in findings.items()} == pytest.approx(expected, rel=1e-5)


def test_a_score_does_not_depend_on_the_other_originals(originals):
    copy = Attack("intensity", 1.15)(PICTURES[0])
    alone, among = (find("sceh-lda", shelf, copy)[0] for shelf in (originals[:1], originals))
    assert alone.score == pytest.approx(among.score)


def test_two_registered_versions_of_one_picture_both_match(originals):
    darker = fingerprint(Attack("intensity", 0.95)(PICTURES[0]))
    assert matched(find("sceh-lda", [*originals[:3], darker], PICTURES[0])) == [0, 3]


def test_lda_drops_a_near_rival_when_the_true_original_is_there(originals):
    rival = PICTURES[0].copy()
    rival[:30] = PICTURES[1][:30]
    shelf = [originals[0], fingerprint(rival)]
    assert matched(find("sceh-lda", shelf, PICTURES[0], removed={0})) == [1]
    assert matched(find("sceh-lda", shelf, PICTURES[0])) == [0]


def test_removed_originals_do_not_crowd_out_a_live_one(originals):
    shelf = originals[:1] * 100
    assert matched(find("sceh-lda", shelf, PICTURES[0], removed=range(99))) == [99]


def test_every_page_counts():
    tiff = io.BytesIO()
    blank = picture(0).point(lambda _: 255)
    picture(50).save(tiff, "TIFF", save_all=True, append_images=[blank, picture(51)])
    finding = find("sceh-lda", [fingerprint(tiff.getvalue())], picture(51))[0]
    assert (finding.score, finding.pages) == (1, (1, 3))


@pytest.mark.parametrize("size", [(16, 16), (5000, 12), (3, 700)])
def test_odd_shapes(size):
    image = picture(7).resize(size)
    assert matched(find("sceh-lda", [fingerprint(image)], image)) == [0]


def test_a_blank_picture_is_refused(originals):
    blank = np.full((90, 90, 3), 200, np.uint8)
    with pytest.raises(TooLittleDetail):
        fingerprint(blank)
    with pytest.raises(TooLittleDetail):
        find("sceh-lda", originals, blank)


def test_other_bytes_are_no_fingerprint(originals):
    whole = originals[0]
    for data in (b"", whole[:5], whole[:-1], b"SCEH\2" + whole[5:], whole[:-1] + b"\x7f"):
        with pytest.raises(FormatError):
            ScehLda().keys(data)


def test_products_shot_alike_do_not_match(corpus):
    paths = sorted(corpus.glob("lookalikes/product-*"))[:24]
    shelf = [fingerprint(path) for path in paths]
    assert [matched(find("sceh-lda", shelf, path, {n})) for n, path in enumerate(paths)] == [
        []
    ] * 24
