import errno
import json
import os
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest

from tests import samples
from tests.dupes.library import contents, pan, put, video
from twinprint import FormatError, UsageError
from twinprint.dupes import find_duplicates, move_copies, undo_moves


@pytest.fixture
def before(lib):
    put(lib / "best.jpg", samples.jpeg(1))
    put(lib / "best.mov", video(pan(1)))
    put(lib / "old/IMG_1.jpg", samples.copy_of(1))
    put(lib / "old/IMG_1.MOV", video(pan(1)))
    for sidecar in "IMG_1.XMP", "IMG_1.jpg.supplemental-metadata.json", "._IMG_1.jpg", "IMG_10.xmp":
        put(lib / "old" / sidecar, sidecar)
    put(lib / "best.xmp", "IMG_1.XMP")
    put(lib / "best.jpg.json", "best.jpg.supplemental-metadata.json")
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
    assert set(contents(lib)) == {*(name for name in before if "best" in name), "old/IMG_10.xmp"}
    assert undo_moves(aside).files == 5
    assert (contents(lib), list(aside.iterdir())) == (before, [])
    assert (lib / "old/IMG_1.jpg").stat().st_mtime_ns == modified


class Killed(BaseException):
    pass


@contextmanager
def interrupted(step, interruption, *, for_good=False):
    """Call `interruption` before the change to the disk that has that number. Gives its results."""
    calls, results = count(), []

    def fused(call):
        def stand_in(*arguments, **options):
            if (number := next(calls)) == step or (for_good and number > step):
                results.append(interruption())
            return call(*arguments, **options)

        return stand_in

    with pytest.MonkeyPatch.context() as patch:
        for name in "link", "unlink", "fsync", "mkdir", "rmdir", "utime", "chmod":
            patch.setattr(os, name, fused(getattr(os, name)))
        yield results


def killed(step, function, *arguments):
    """Nothing is tidied away afterwards, as under SIGKILL."""

    def kill():
        raise Killed

    with interrupted(step, kill, for_good=True), suppress(Killed):
        function(*arguments)
        return False
    return True


def undo_all(folder):
    for record in sorted(folder.glob("twinprint-moves-*")):
        assert not undo_moves(record).problems


def state(folder):
    stats = {name: (folder / name).stat() for name in contents(folder)}
    return contents(folder), {name: (s.st_mtime_ns, s.st_mode) for name, s in stats.items()}


@pytest.mark.usefixtures("file_systems", "before")
@pytest.mark.parametrize("again", [False, True], ids=["undone", "run again and undone"])
def test_nothing_is_lost_wherever_a_move_is_killed(find, lib, aside, again):
    found, whole, step = find(), state(lib), 0
    while killed(step, move_copies, found, aside):
        if again:
            move_copies(found, aside)
        undo_all(aside)
        assert state(lib) == whole
        assert set(contents(aside)) <= {".twinprint-twinprint-moves.tmp"}
        step += 1
    assert step > 20


@pytest.mark.usefixtures("file_systems", "before")
def test_nothing_is_lost_wherever_an_undo_is_killed(find, lib, aside):
    found, whole, step = find(), state(lib), 0
    while killed(step, undo_moves, move_copies(found, aside).record):
        undo_all(aside)
        assert (state(lib), contents(aside)) == (whole, {})
        step += 1
    assert step > 20


@pytest.mark.usefixtures("file_systems", "before")
@pytest.mark.parametrize("first", ["move", "undo"])
@pytest.mark.parametrize("second", ["move", "undo"])
def test_a_second_run_in_the_folder_is_refused_at_every_step(find, lib, aside, first, second):
    found, whole = find(), state(lib)
    runs = {"move": lambda: move_copies(found, aside), "undo": lambda: undo_moves(aside)}

    def intrude():
        with pytest.raises(UsageError, match="Another twinprint is moving"):
            runs[second]()

    for step in count(1):  # The first makes the folder.
        if first == "undo":
            runs["move"]()
        with interrupted(step, intrude) as intrusions:
            assert not runs[first]().problems
        undo_all(aside)
        assert (state(lib), contents(aside)) == (whole, {})
        if not intrusions:
            break
    assert step > 20


@pytest.mark.usefixtures("file_systems", "before")
@pytest.mark.parametrize("first", ["move", "undo"])
def test_a_run_into_another_folder_loses_nothing_at_any_step(find, lib, aside, tmp_path, first):
    found, whole, other = find(), state(lib), tmp_path / "other"
    for step in count():
        if first == "undo":
            move_copies(found, aside)
        with interrupted(step, lambda: move_copies(found, other)) as intrusions:
            undo_moves(aside) if first == "undo" else move_copies(found, aside)
        for record in *other.glob("twinprint-*"), *aside.glob("twinprint-*"):
            undo_moves(record)
        undo_all(other)
        assert (state(lib), contents(aside), contents(other)) == (whole, {}, {})
        if not intrusions:
            break
    assert step > 20


@pytest.mark.usefixtures("file_systems")
def test_runs_that_disagree_on_the_best_copy_leave_one_in_the_library(pool, lib, aside, tmp_path):
    pair = [put(lib / name, samples.jpeg(1)) for name in ("a.jpg", "b.jpg")]
    ours, theirs = (find_duplicates(lib, against=best, pool=pool) for best in pair)
    for step in count():
        with interrupted(step, lambda: move_copies(theirs, tmp_path / "other")) as intrusions:
            move_copies(ours, aside)
        assert contents(lib)
        undo_all(aside)
        undo_all(tmp_path / "other")
        if not intrusions:
            break
    assert step > 5


@pytest.mark.usefixtures("file_systems")
@pytest.mark.parametrize("mishap", ["saved anew", "copy deleted"])
def test_a_file_is_not_removed_unless_its_copy_is_whole_at_that_moment(
    find, lib, aside, monkeypatch, mishap
):
    put(lib / "best.jpg", samples.jpeg(1))
    less = put(lib / "less.jpg", samples.copy_of(1))

    def meanwhile(_):
        if mishap == "saved anew":
            put(lib / "new", "an edit").replace(less)
        else:
            (aside / "less.jpg").unlink()

    monkeypatch.setattr("twinprint.dupes.relocation.sync", meanwhile)
    moved = move_copies(find(), aside)
    assert (moved.files, len(moved.problems)) == (0, 1)
    assert less.read_bytes() == (b"an edit" if mishap == "saved anew" else samples.copy_of(1))


def test_a_copy_stays_if_its_sidecar_cannot_go(find, lib, aside, before, monkeypatch):
    unlink = Path.unlink

    def guarded(path, **options):
        if path == lib / "old/IMG_1.XMP":
            raise PermissionError(errno.EPERM, "Operation not permitted")
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", guarded)
    moved = move_copies(find(), aside)
    assert (moved.files, len(moved.problems), contents(lib)) == (0, 1, before)
    assert list(contents(aside)) == [moved.record.name]


def test_a_file_is_not_its_own_twin_through_a_linked_folder(find, lib, aside, before):
    record = move_copies(find(), aside).record
    (lib / "old").rename(lib / "older")
    (lib / "old").symlink_to(aside)
    moved = contents(aside)
    assert len(undo_moves(record).problems) == 5
    assert contents(aside) == moved


def test_a_record_of_the_first_release_is_undone(lib, aside):
    """It was killed with one file moved, one under both names, and one not reached."""
    entries = ",\n".join(
        f'  {{\n   "from": {json.dumps(str(lib / name))},\n   "to": "2/{name}"\n  }}'
        for name in ("a.jpg", "b.jpg", "c.jpg")
    )
    record = f'{{\n "format": "twinprint-moves",\n "version": 1,\n "moves": [\n{entries}\n ]\n}}\n'
    put(aside / "twinprint-moves-20261231-235959-1.json", record)
    for path in aside / "2/a.jpg", aside / "2/b.jpg", lib / "b.jpg", lib / "c.jpg":
        put(path, path.stem)
    assert not undo_moves(aside).problems
    assert (contents(lib), contents(aside)) == ({"a.jpg": b"a", "b.jpg": b"b", "c.jpg": b"c"}, {})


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
