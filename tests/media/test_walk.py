import os
import sys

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
