"""Matches, similar originals and refusals in every output, from a stand-in method."""

import csv
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.commands import records, run
from tests.samples import jpeg, write_pictures
from twinprint import Catalogue, Similar, compare_result
from twinprint.drawing import is_evidence
from twinprint.media import open_media
from twinprint.methods.pdq import Pdq
from twinprint.records import Finding, Refusal
from twinprint.workers import Pool

PDQ = "--method", "pdq"
SQUARE = (20, 20), (120, 20), (120, 120), (20, 120)
COPY = Finding(score=0.99, raw=0, relation="part", decided_by="verification")
REFUSED = Finding(
    score=0.25, raw=0, decided_by="verification", region=SQUARE, evidence={"inliers": 14}
)
TEMPLATE = replace(REFUSED, why="template")
UNPLACED = Finding(score=0, raw=0, decided_by="registration")


def submit_here(pool, function, *arguments, **_):
    future = Future()
    future.set_result(function(*arguments))
    return future


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    """Workers would not see a patched method, so their tasks run in this process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Pool, "submit", submit_here)
    Path("query.jpg").write_bytes(jpeg(50))
    return [str(path) for path in write_pictures(tmp_path / "photos", range(3))]


@pytest.fixture
def finds(photos, monkeypatch):
    """Call it with what a search is to find of each photo."""
    run("add", "photos", *PDQ, "--label", "=<b>set")

    def tell(*findings):
        with Catalogue() as catalogue:
            ids = {
                o.name: catalogue.store.fingerprints_of(o.digest, "pdq")
                for o in catalogue.originals()
            }
        told = {min(ids[name]): each for name, each in zip(photos, findings, strict=False)}
        monkeypatch.setattr(Pdq, "search", lambda *_: told)

    return tell


def test_a_similar_original_is_listed_apart_from_the_matches(finds, photos):
    finds(COPY, TEMPLATE, REFUSED)
    [result] = records("find", "query.jpg", *PDQ)
    [match] = result["matches"]
    assert (match["original"], match["label"]) == (photos[0], "=<b>set")
    assert match["decided_by"] == "verification"
    assert result["similar"] == [{"original": photos[1], "why": "template"}]
    assert [
        " ".join(line.split()) for line in run("find", "query.jpg", *PDQ).stdout.splitlines()
    ] == [
        "query.jpg: 1 match",
        "Score Relation Decided by Original Label Where",
        f"0.990 part verification {photos[0]} =<b>set -",
        "Similar, but no match Label Why",
        f"{photos[1]} =<b>set template: one template, filled in otherwise",
    ]


def test_similar_originals_alone_are_no_match_in_any_output(finds, photos):
    finds(TEMPLATE, replace(REFUSED, score=0.5, why="scene"))
    printed = run("find", "query.jpg", *PDQ, "--csv", "--report", "out.html", status=1).stdout
    [row] = csv.DictReader(printed.splitlines())
    assert (row["original"], row["score"]) == ("", "")
    assert (row["similar"], row["why"]) == (f"{photos[1]}; {photos[0]}", "scene; template")
    page = Path("out.html").read_text()
    assert "query.jpg resembles an original (scene" in page
    assert Path(photos[1]).name not in page
    assert "<dt>matched</dt><dd>0</dd>" in page
    assert "<figure" not in page


def test_the_csv_and_the_report_give_the_label_and_the_stage(finds):
    finds(COPY)
    printed = run("find", "query.jpg", *PDQ, "--csv", "--report", "out.html").stdout
    [row] = csv.DictReader(printed.splitlines())
    assert (row["label"], row["decided_by"], row["similar"]) == ("'=<b>set", "verification", "")
    page = Path("out.html").read_text()
    assert ">=&lt;b&gt;set<" in page and "Decided by verification" in page


def test_a_candidate_that_was_not_registered_matches_at_no_threshold(finds, photos):
    finds(UNPLACED, TEMPLATE, replace(UNPLACED, why="scene"))
    [result] = records("find", "query.jpg", *PDQ, "--threshold", 0)
    assert [match["original"] for match in result["matches"]] == [photos[1]]
    assert result["similar"] == [{"original": photos[2], "why": "scene"}]


def test_a_not_a_copy_mark_hides_a_similar_original(finds, photos):
    finds(TEMPLATE, TEMPLATE)
    with Catalogue() as catalogue:
        catalogue.mark_not_copy("query.jpg", photos[0])
        result = catalogue.find_result("query.jpg", method="pdq")
    assert (result.matches, result.similar) == ((), (Similar(photos[1], "template", "=<b>set"),))


@pytest.mark.parametrize(
    ("finding", "stage", "score", "words"),
    [
        (None, "retrieval", None, "No candidate"),
        (UNPLACED, "registration", None, "could not be laid over"),
        (REFUSED, "verification", 0.25, "verifier refused"),
        (TEMPLATE, "verification", 0.25, "one template"),
        (Finding(score=0.5, raw=128), None, 0.5, "The score, 0.500, is under"),
    ],
)
def test_compare_explains_a_refusal(finding, stage, score, words, photos, monkeypatch):
    monkeypatch.setattr(Pdq, "compare", lambda *_: finding)
    pair = photos[0], "query.jpg", *PDQ
    [result] = records("compare", *pair, status=1)
    refusal = result["refusal"]
    assert (result["matches"], refusal["decided_by"], refusal["score"]) == ([], stage, score)
    assert words in refusal["reason"]
    assert bool(result["similar"]) == (finding is TEMPLATE)
    printed = run("compare", *pair, "--picture", "out.png", status=1).stdout
    assert refusal["reason"] in printed
    assert ("inliers 14" in printed) == (stage == "verification") == bool(refusal["evidence"])
    assert is_evidence(Path("out.png"))


def test_a_match_has_no_refusal_and_a_blank_file_has_its_own(photos):
    assert records("compare", photos[0], photos[0], *PDQ)[0]["refusal"] is None
    refusal = compare_result(photos[0], np.zeros((64, 64), np.uint8), method="pdq").refusal
    assert refusal.decided_by is None and "too little detail" in refusal.reason


def test_a_refused_score_is_not_rounded_up_to_the_threshold():
    assert "0.89996," in Refusal.of(replace(REFUSED, score=0.89996), 0.9).reason


def test_a_method_may_compare_the_originals_own_pixels(photos, monkeypatch):
    def compare_media(method, original, fingerprint, query):
        return replace(COPY, raw=next(original.pages()).grey().mean())

    monkeypatch.setattr(Pdq, "compare_media", compare_media)
    [match] = compare_result(photos[0], "query.jpg", method="pdq").matches
    with open_media(photos[0]) as media:
        assert match.raw == next(media.pages()).grey().mean()
