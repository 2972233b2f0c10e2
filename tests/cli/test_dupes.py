import base64
import csv
import io
import os
import re
from pathlib import Path

import pytest
from PIL import Image

from tests import samples
from tests.commands import records, run, start
from tests.dupes.library import contents, put

ODD = '=1+1;<img src=x>"\n' + os.fsdecode(b"\xff.jpg")
SPELT = r'=1+1;<img src=x>"\n\xff.jpg'


@pytest.fixture
def here(tmp_path, monkeypatch):
    put(tmp_path / "library/best.jpg", samples.jpeg(1))
    put(tmp_path / "library" / ODD, samples.copy_of(1))
    monkeypatch.chdir(tmp_path / "library")
    return Path()


def pictures(page):
    text = page.read_text("utf-8")
    assert "<img src=x>" not in text
    assert "&lt;img src=x&gt;" in text
    sources = re.findall(r'(?:src|href)="([^"]*)"', text)
    return [
        Image.open(io.BytesIO(base64.b64decode(source.removeprefix("data:image/jpeg;base64,"))))
        for source in sources
    ]


def test_every_form_names_the_files_as_text(here, tmp_path):
    [group] = records("dupes", here, "--report", tmp_path / "out.html")
    assert (group["files"], group["saving"]) == (["best.jpg", ODD], len(samples.copy_of(1)))
    assert [picture.size for picture in pictures(tmp_path / "out.html")] == [(240, 180)] * 2
    rows = csv.DictReader(io.StringIO(run("dupes", here, "--csv").stdout))
    assert [(row["role"], row["file"]) for row in rows] == [
        ("best", "best.jpg"),
        ("spare", f"'{SPELT}"),
    ]
    assert f"spare  {SPELT}" in run("dupes", here).stdout


def test_marks_moves_and_exit_statuses(here, tmp_path):
    before = contents(here)
    run("not-duplicate", "best.jpg", ODD)
    run("dupes", here, status=1)
    run("not-duplicate", "best.jpg", ODD, "--withdraw")
    assert "twinprint undo" in run("dupes", here, "--move-to", tmp_path / "aside").stderr
    assert list(contents(here)) == ["best.jpg"]
    run("undo", tmp_path / "aside")
    assert contents(here) == before
    assert len(records("dupes", here, "missing.jpg", status=2)) == 1


@pytest.mark.parametrize(
    "options",
    [
        ("--json", "--csv"),
        ("--report", "best.jpg"),
        ("--report", "nowhere/out.html"),
        ("--move-to", "."),
        ("--against", "..", "--move-to", "aside"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(here, options):
    before = contents(here)
    result = run("dupes", here, *options, status=2)
    assert (result.stdout, contents(here)) == ("", before)


def test_find_has_csv_and_a_report_with_or_without_the_original(here, tmp_path):
    put(here / "stranger.jpg", samples.jpeg(2))
    run("add", "best.jpg")
    result = run("find", ODD, "stranger.jpg", "--csv", "--report", tmp_path / "out.html")
    copy, stranger = csv.DictReader(io.StringIO(result.stdout))
    assert (copy["query"], copy["relation"], float(copy["right"])) == (f"'{SPELT}", "same", 240)
    assert (stranger["query"], stranger["original"]) == ("stranger.jpg", "")
    assert [picture.width > 480 for picture in pictures(tmp_path / "out.html")] == [True, True]
    (here / "best.jpg").unlink()
    run("find", ODD, "--report", tmp_path / "out.html")
    assert len(pictures(tmp_path / "out.html")) == 2
    assert "its thumbnail stands in" in (tmp_path / "out.html").read_text()


def test_csv_is_utf_8_in_any_locale(tmp_path):
    for name in "写真.jpg", "copy.jpg":
        (tmp_path / name).write_bytes(samples.jpeg(1))
    elsewhere = os.environ | {"PYTHONIOENCODING": "cp1252"}
    process = start("dupes", tmp_path, "--csv", "--jobs", 1, env=elsewhere, encoding="utf-8")
    assert "写真.jpg" in process.communicate()[0]
