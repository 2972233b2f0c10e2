import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from twinprint.media.walk import walk

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs any name, links and pipes")


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def names(folder, *paths):
    return [str(entry.path.relative_to(folder)) for entry in walk(paths or [folder])]


def test_folders_are_read_to_any_depth_in_order_of_name(tmp_path):
    make(tmp_path, "b.jpg", "a/z/c.jpg", "a/d.jpg", "c.mp4")
    assert names(tmp_path) == ["a/d.jpg", "a/z/c.jpg", "b.jpg", "c.mp4"]


def test_odd_names_are_kept_exactly(tmp_path):
    odd = ["a b", "'\"", "x\ny", "🙂", "-rf", "%d", "a:b", os.fsdecode(b"caf\xe9")]
    make(tmp_path, *(f"{name}.jpg" for name in odd))
    assert names(tmp_path) == sorted(f"{name}.jpg" for name in odd)


def test_loops_of_links_end(tmp_path):
    make(tmp_path, "a/b.jpg")
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    (tmp_path / "self").symlink_to("self")
    entries = [(entry.path.name, entry.required) for entry in walk([tmp_path])]
    assert entries == [("b.jpg", True), ("self", False)]


def test_a_file_with_many_names_comes_once_under_a_real_one(tmp_path):
    make(tmp_path, "m.jpg")
    (tmp_path / "a.jpg").symlink_to("m.jpg")
    (tmp_path / "z.jpg").hardlink_to(tmp_path / "m.jpg")
    assert names(tmp_path, tmp_path, tmp_path / "m.jpg", tmp_path) == ["m.jpg"]


def test_a_link_to_a_folder_elsewhere_is_followed(tmp_path):
    make(tmp_path, "elsewhere/a.jpg", "here/b.jpg")
    (tmp_path / "here" / "link").symlink_to(tmp_path / "elsewhere")
    assert names(tmp_path, tmp_path / "here") == ["here/b.jpg", "here/link/a.jpg"]


def test_only_media_names_and_files_named_outright_must_be_read(tmp_path):
    make(tmp_path, ".DS_Store", "._IMG_1.jpg", "IMG_1.xmp", "IMG_1.JPG", "IMG_2.cr3", "notes")
    assert [entry.path.name for entry in walk([tmp_path]) if entry.required] == [
        "IMG_1.JPG",
        "IMG_2.cr3",
    ]
    assert [entry.required for entry in walk([tmp_path / "notes"])] == [True]


def test_what_cannot_be_opened_has_its_reason_and_the_walk_goes_on(tmp_path):
    make(tmp_path, "z.jpg")
    os.mkfifo(tmp_path / "pipe.jpg")
    (tmp_path / "dangling.jpg").symlink_to("gone")
    errors = {entry.path.name: entry.error for entry in walk([tmp_path / "missing", "", tmp_path])}
    assert errors == {
        "missing": "There is no such file or folder.",
        '""': "The name is empty.",
        "pipe.jpg": "This is a pipe, socket or device, not a file.",
        "z.jpg": None,
        "dangling.jpg": "There is no such file or folder.",
    }


def test_bins_and_system_folders_are_entered_only_if_named(tmp_path):
    hidden = [".Trash-1000/files", "$RECYCLE.BIN", ".local/share/Trash", "a/@eaDir", "#snapshot"]
    make(tmp_path, "trash/a.jpg", ".trashed-17-b.jpg", *(f"{folder}/c.jpg" for folder in hidden))
    entries = list(walk([tmp_path]))
    assert [entry.path.name for entry in entries if entry.required or not entry.error] == ["a.jpg"]
    assert len(entries) == 7
    named = names(tmp_path, *(tmp_path / folder for folder in hidden))
    assert named == [f"{folder}/c.jpg" for folder in hidden]


def test_files_that_a_share_gives_one_number_are_all_read(tmp_path, monkeypatch):
    make(tmp_path, "a/1.jpg", "b/1.jpg")
    for second, path in enumerate(tmp_path.rglob("*")):
        os.utime(path, (second, second))

    def numbered_alike(path):
        real = os.lstat(path)
        return SimpleNamespace(
            st_dev=1, st_ino=256, st_size=0, st_mode=real.st_mode, st_mtime_ns=real.st_mtime_ns
        )

    monkeypatch.setattr(Path, "lstat", numbered_alike)
    assert names(tmp_path) == ["a/1.jpg", "b/1.jpg"]
