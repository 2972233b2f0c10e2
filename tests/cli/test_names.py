"""Folders and file names as people really have them."""

import os
import sys
from pathlib import Path

import pytest

from tests.commands import QUICK, records, run
from tests.samples import copy_of, jpeg, write_pictures

NAMES = ["a b", 'it\'s "x"', "two\nlines", "🐈", "-rf", "%d", "http:x", "[red]\x1b[2J", "caf\udce9"]


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


def listed(*options):
    return [os.path.relpath(each["name"]) for each in records("list", *options)]


def originals_of(*queries, status=0):
    results = records("find", *QUICK, "--", *queries, status=status)
    return [[os.path.relpath(match["original"]) for match in each["matches"]] for each in results]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid some of these names")
def test_awkward_names_work_in_every_command():
    names = [f"{name}.jpg" for name in NAMES]
    for seed, name in enumerate(names):
        Path(name).write_bytes(jpeg(seed))
    awkward = ("--catalogue", "../" + "".join(NAMES) + "?#")
    run("add", *QUICK, *awkward, "--", *names)
    run("export", *awkward, "../" + names[-1])
    run("import", "../" + names[-1])
    assert listed() == sorted(names)
    assert originals_of(*names) == [[name] for name in names]
    [compared] = records("compare", *QUICK, "--", names[-1], names[-1])
    assert compared["query"] == compared["matches"][0]["original"] == names[-1]

    tables = [(run("list"), 1 + len(names)), (run("find", *QUICK, "."), 3 * len(names))]
    for result, lines in tables:
        assert len(result.stdout.splitlines()) == lines
        assert "\x1b" not in result.stdout
        assert all(text in result.stdout for text in (r"two\nlines", r"caf\xe9", "🐈", "[red]"))
    run("remove", "--", *names)
    assert listed() == []


def test_a_file_with_several_names_is_registered_once():
    [real] = write_pictures(Path("photos"), [1])
    Path("photos/-soft.jpg").symlink_to(real.name)
    Path("photos/hard.jpg").hardlink_to(real)
    Path("photos/loop").symlink_to("..")
    Path("photos/knot").symlink_to("knot")
    run("add", *QUICK, "photos", "photos")
    assert [each["status"] for each in records("add", *QUICK, "photos/hard.jpg")] == ["unchanged"]
    assert listed() == ["photos/001.jpg"]
    assert originals_of("photos") == [["photos/001.jpg"], []]  # The knot is named as skipped.


def test_other_files_are_counted_and_unreadable_media_is_an_error():
    write_pictures(Path("photos"), [1])[0].rename("photos/no extension")
    for name in (".DS_Store", "._IMG_1.jpg", "IMG_1.xmp"):
        Path("photos", name).write_text("not media")
    inside = (*QUICK, "--catalogue", "photos/catalogue")
    assert run("add", "photos", *inside).stdout == "Added 1 original; 3 skipped as not media.\n"
    assert run("find", "photos", *inside).stderr == "1 of 1 file matched; 3 skipped as not media.\n"

    Path("photos/empty.jpg").touch()
    Path("photos/new.jpg").write_bytes(jpeg(2))
    result = run("add", "photos/IMG_1.xmp", "photos", *inside, status=2)
    named, empty = result.stderr.splitlines()
    assert "IMG_1.xmp: " in named and "empty.jpg: " in empty
    assert result.stdout == "Added 1 original; 1 unchanged; 2 failed; 2 skipped as not media.\n"


def test_changed_moved_and_deleted_files():
    changed, moved, deleted, touched = write_pictures(Path("photos"), range(4))
    run("add", *QUICK, "photos", "--label", "mine")
    changed.write_bytes(jpeg(10))
    moved.rename("photos/moved.jpg")
    deleted.unlink()
    touched.touch()
    result = run("add", *QUICK, "photos")
    assert result.stdout == "Added 1 original; 1 moved; 1 unchanged.\n"
    assert "No longer on disk, but still searched: 1 original" in result.stderr
    assert [each["label"] for each in records("list")] == [None] + ["mine"] * 4
    earlier = listed()[1]

    for seed in (0, 10, 1, 2):
        Path(f"{seed}.jpg").write_bytes(copy_of(seed))
    found = originals_of("0.jpg", "10.jpg", "1.jpg", "2.jpg")
    assert found == [[earlier], [str(changed)], ["photos/moved.jpg"], [str(deleted)]]
    assert listed("--missing") == [str(deleted)]
    run("remove", "--missing", "photos")
    assert listed() == [str(changed), earlier, str(touched), "photos/moved.jpg"]


def test_a_path_that_climbs_out_of_a_link_names_the_right_file():
    write_pictures(Path("deep"), [1])
    Path("deep/down").mkdir()
    Path("link").symlink_to("deep/down")
    run("add", *QUICK, "link/../001.jpg")
    assert listed() == ["deep/001.jpg"]


def test_a_hash_list_saved_by_a_spreadsheet():
    rows = [("hash", "name"), ("5a" * 32, "first"), ("c3" * 32, "café")]
    text = "".join(f"{hash_};{name}\r\n" for hash_, name in rows) + ";\r\n"
    Path("list.csv").write_text(text, encoding="utf-8-sig", newline="")
    run("import", "list.csv")
    assert [each["name"] for each in records("list")] == ["café", "first"]
    Path("list.csv").write_text("hash,name\n" + "a5" * 32 + ",new\n1.23457E+63,rounded\n")
    assert "line 3" in run("import", "list.csv", status=2).stderr.lower()
    assert len(records("list")) == 2
