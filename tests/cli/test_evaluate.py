import csv
import json
import re

import pytest
from click.testing import CliRunner

from tests import samples, sounds
from twinprint.cli import main
from twinprint.evaluation.tunes import tune

MARKUP = "<img src=x>"


def evaluate(*arguments):
    return CliRunner().invoke(main, ["evaluate", "--jobs", "1", *map(str, arguments)])


def results(out):
    sections = json.loads((out / "results.json").read_text())["sections"]
    return {section["title"]: section["results"] for section in sections}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The output lies in the folder of media, which also holds a broken file."""
    folder = tmp_path_factory.mktemp("media")
    for path in samples.write_pictures(folder, range(6)):
        path.rename(path.with_stem(MARKUP + path.stem))
    (folder / f"{MARKUP}.jpg").write_text("<html>")
    options = "--method pdq --no-peers --edit thumbnail --edit paste --false-rate 0.5"
    arguments = folder, "--out", folder / "out", *options.split()
    return evaluate(*arguments), folder / "out", arguments


def test_a_bad_file_is_reported_and_the_rest_measured(finished):
    run, out, _ = finished
    assert run.exit_code == 2
    assert f"{MARKUP}.jpg" in run.stderr
    assert results(out)["Stills: by edit"]["pdq"] == {
        "paste": {"copies": 3, "found": 0},
        "thumbnail": {"copies": 3, "found": 3},
    }
    assert re.search(r"thumbnail +3 +100.0%", run.stdout)


def test_the_report_stands_alone_and_keeps_names_as_text(finished):
    page = (finished[1] / "report.html").read_text()
    sources = re.findall(r'src="([^,]*)', page)
    assert sources == 3 * ["data:image/svg+xml;base64"] + 3 * ["data:image/jpeg;base64"]
    assert MARKUP not in page
    assert "&lt;img src=x&gt;" in page


def test_a_second_run_ignores_its_own_copies(finished):
    _, out, arguments = finished
    before = results(out)
    lines = evaluate(*arguments, "--json").stdout.splitlines()
    assert {section["title"]: section["results"] for section in map(json.loads, lines)} == before


def test_a_ground_truth_with_times_gives_the_video_challenges_format(tmp_path):
    for name, clip in {"a": (1, 4), "queries/copy": (1, 4, 28), "queries/other": (2, 2)}.items():
        (tmp_path / "media" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "media" / f"{name}.mp4").write_bytes(samples.clip(*clip))
    truth, out = tmp_path / "truth.csv", tmp_path / "out"
    truth.write_text("query_id,ref_id,query_start,query_end,ref_start,ref_end\ncopy,a,0,4,0,4\n")
    own = "--truth", truth, "--queries", tmp_path / "media/queries"
    run = evaluate(tmp_path / "media", *own, "--out", out, "--method", "keyframe-lcs", "--no-peers")
    assert run.exit_code == 0, run.output
    assert results(out)["Queries: times"]["keyframe-lcs"]["ends_within_tolerance"] == 1
    header, row = csv.reader((out / "queries-keyframe-lcs.csv").read_text().splitlines())
    assert ",".join(header) == "query_id,ref_id,score,query_start,query_end,ref_start,ref_end"
    assert row[:2] == ["copy", "a"]
    assert list(map(float, row[3:])) == pytest.approx([0, 4, 0, 4], abs=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--edit", "smudge"], "no edit 'smudge'"),
        (["--method", "guess"], "no method 'guess'"),
        (["--queries", "."], "--queries needs --truth"),
        (["--held-out"], "--held-out needs one folder with a truth file"),
        (["--out", "."], "not an empty folder"),
        (["--protocol", "stills"], "needs a corpus"),
    ],
)
def test_a_wrong_request_is_refused(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results.json").write_text("mine")
    run = evaluate(".", *options)
    assert (run.exit_code, (tmp_path / "results.json").read_text()) == (2, "mine")
    assert message in run.stderr


def test_strangers_alone_give_the_false_matches(tmp_path):
    samples.write_pictures(tmp_path / "originals", [1, 2])
    samples.write_pictures(tmp_path / "queries", [2, 3])
    (tmp_path / "truth.csv").write_text("query_id,reference_id\n")
    own = "--truth", tmp_path / "truth.csv", "--queries", tmp_path / "queries"
    run = evaluate(tmp_path / "originals", *own, "--out", tmp_path / "out", "--method", "pdq")
    assert run.exit_code == 0, run.output
    assert results(tmp_path / "out")["Queries: worst errors of pdq"] == {
        "false_matches": [{"query": "002", "original": "002", "score": 1}],
        "misses": [],
    }


def test_a_truth_file_beside_the_folder_is_used(tmp_path):
    folder, out = tmp_path / "media", tmp_path / "out"
    samples.write_pictures(folder, range(3))
    for name, seed in {"copy": 0, "twin": 1}.items():
        (folder / f"{name}.jpg").write_bytes(samples.copy_of(seed))
    rows = f"copy,small,000\n002,{MARKUP},000\n001,forms,,yes\ntwin,forms,,no\n"
    (tmp_path / "media.csv").write_text(f"file,kind,copy_of,registered\n{rows}")
    run = evaluate(folder, "--out", out, "--method", "pdq", "--no-peers")
    assert run.exit_code == 0, run.output
    figures = results(out)
    assert figures["Queries: accuracy"]["pdq"]["false_per_1000"] == pytest.approx(1000 / 3)
    assert figures["Queries: by kind"]["pdq"]["small"] == {"copies": 1, "found": 1}
    assert figures["Queries: look-alikes"]["pdq"]["forms"]["with_false_match"] == 1
    assert figures["Queries: misses of pdq"]["groups"][MARKUP]["no_candidate"] == 1
    page = (out / "report.html").read_text()
    assert re.findall("<figcaption>(.*?):", page) == ["False match", "Missed, no candidate"]
    assert MARKUP not in page
    assert "media.csv" in evaluate(folder, "--out", out, "--edit", "crop").stderr


def test_sound_files_are_measured_with_edits_of_their_own(tmp_path):
    (folder := tmp_path / "tunes").mkdir()
    for seed in range(4):
        (folder / f"{seed}.wav").write_bytes(sounds.encoded(tune(seed, 7)))
    run = evaluate(folder, "--out", tmp_path / "out", "--no-peers", "--scale", 0.5)
    assert run.exit_code == 0, run.output
    by_edit = results(tmp_path / "out")["Sound: by edit"]["sound"]
    assert len(by_edit) == 8
    assert all(each == {"copies": 1, "found": 1} for each in by_edit.values())
