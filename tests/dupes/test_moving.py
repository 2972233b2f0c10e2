import errno
import json
import os
from itertools import count
from pathlib import Path

import pytest

from tests import samples
from tests.dupes.library import contents, pan, put, video
from twinprint import FormatError, UsageError
from twinprint.dupes import move_copies, undo_moves


@pytest.fixture
def aside(tmp_path):
    return tmp_path / "aside"


@pytest.fixture
def before(lib):
    put(lib / "best.jpg", samples.jpeg(1))
    put(lib / "best.mov", video(pan(1)))
    put(lib / "old/IMG_1.jpg", samples.copy_of(1))
    put(lib / "old/IMG_1.MOV", video(pan(1)))
    for sidecar in "IMG_1.XMP", "IMG_1.jpg.supplemental-metadata.json", "._IMG_1.jpg", "IMG_10.xmp":
        put(lib / "old" / sidecar, sidecar)
    return contents(lib)


@pytest.fixture(params=["one file system", "two file systems"])
def file_systems(request, monkeypatch):
    link = os.link

    def link_within_a_folder(source, target):
        if Path(source).parent != Path(target).parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        link(source, target)

    if request.param == "two file systems":
        monkeypatch.setattr(os, "link", link_within_a_folder)


@pytest.mark.usefixtures("file_systems")
def test_a_copy_goes_with_its_companions_and_comes_back(find, lib, aside, before):
    modified = (lib / "old/IMG_1.jpg").stat().st_mtime_ns
    moved = move_copies(find(), aside)
    assert (moved.files, moved.problems) == (5, [])
    assert set(contents(lib)) == {"best.jpg", "best.mov", "old/IMG_10.xmp"}
    assert undo_moves(aside).files == 5
    assert (contents(lib), list(aside.iterdir())) == (before, [])
    assert (lib / "old/IMG_1.jpg").stat().st_mtime_ns == modified


class Killed(BaseException):
    pass


@pytest.mark.usefixtures("file_systems")
def test_nothing_is_lost_wherever_a_move_or_its_undo_stops(find, lib, aside, before, monkeypatch):
    def stopped(function, *arguments, after):
        calls = count()

        def fused(call):
            def stand_in(*arguments, **options):
                if next(calls) >= after:
                    raise Killed
                return call(*arguments, **options)

            return stand_in

        with monkeypatch.context() as patch:
            for name in "link", "unlink", "fsync":
                patch.setattr(os, name, fused(getattr(os, name)))
            try:
                function(*arguments)
            except Killed:
                return True
        return False

    found, stop = find(), 0
    while stopped(move_copies, found, aside, after=stop):
        for record in aside.glob("twinprint-moves-*"):
            if stopped(undo_moves, record, after=stop // 2):
                assert set(before.values()) <= {*contents(lib).values(), *contents(aside).values()}
                assert not undo_moves(record).problems
        assert {k: v for k, v in contents(lib).items() if not k.endswith(".tmp")} == before
        stop += 1
    assert stop > 15


def test_neither_a_move_nor_its_undo_overwrites(find, lib, aside, before):
    put(aside / "IMG_1.XMP", "someone else's")
    record = move_copies(find(), aside).record
    assert (aside / "IMG_1.XMP").read_text() == "someone else's"
    assert (aside / "2/IMG_1.jpg").read_bytes() == before["old/IMG_1.jpg"]
    newer = put(lib / "old/IMG_1.jpg", "newer")
    undone = undo_moves(record)
    assert (undone.files, len(undone.problems), newer.read_text()) == (4, 1, "newer")
    newer.unlink()
    assert not undo_moves(record).problems
    assert contents(lib) == before


def test_what_a_staying_namesake_shares_stays(find, lib, aside, before):
    put(lib / "old/IMG_1.png", samples.picture(2))
    move_copies(find(), aside)
    assert "old/IMG_1.XMP" in contents(lib)
    assert "old/IMG_1.jpg" not in contents(lib)


def test_two_live_photos_keep_one_whole(find, lib, aside):
    for name in "a/IMG.jpg", "b/IMG.jpg", "b/IMG.mov", "a/IMG.mov":
        put(lib / name, samples.jpeg(1) if name.endswith("jpg") else video(pan(1)))
    move_copies(find(), aside)
    assert set(contents(lib)) == {"a/IMG.jpg", "a/IMG.mov"}


@pytest.mark.parametrize("other", ["smaller", "different", "none"])
def test_a_live_photo_stays_if_its_video_is_the_best_or_only_copy(find, lib, aside, before, other):
    (lib / "best.mov").unlink()
    if other != "none":
        put(lib / "best.mov", video(pan(1 if other == "smaller" else 2), size=(96, 72)))
    kept, found = contents(lib), find()
    move_copies(found, aside)
    assert contents(lib) == kept
    assert found.saving == 0


def test_a_second_undo_says_that_nothing_is_left(tmp_path):
    with pytest.raises(UsageError, match="nothing to undo"):
        undo_moves(tmp_path)


def test_a_copy_stays_if_its_best_copy_has_changed_since(find, lib, aside, before):
    found = find()
    put(lib / "best.jpg", "gone")
    moved = move_copies(found, aside)
    assert (moved.files, len(moved.problems)) == (0, 1)


def test_files_moved_within_the_library_are_not_met_again(find, lib, before):
    move_copies(find(), lib / "aside")
    assert not find().groups


def test_the_folder_may_be_renamed_before_the_undo(find, lib, aside, before, tmp_path):
    move_copies(find(), aside)
    undo_moves(aside.rename(tmp_path / "elsewhere"))
    assert contents(lib) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "upgrade"),
        ({"moves": [{"from": "/a.jpg", "to": "../b.jpg"}]}, "damaged"),
        ({"moves": [{"from": "/a.jpg", "to": ""}]}, "damaged"),
        ({"moves": 3}, "no record"),
    ],
)
def test_a_bad_record_is_refused(tmp_path, change, message):
    record = {"format": "twinprint-moves", "version": 1, "moves": []} | change
    with pytest.raises(FormatError, match=message):
        undo_moves(put(tmp_path / "record.json", json.dumps(record)))
