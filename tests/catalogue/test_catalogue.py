import io
import os
import sqlite3
import stat
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

import twinprint
from tests.samples import clip, copy_of, jpeg, picture, rewrite, write_pictures
from twinprint import Catalogue, CatalogueError, MediaError, UsageError
from twinprint.catalogue import sources
from twinprint.store import Fingerprint, Registration

LCS = "keyframe-lcs"


def found(catalogue, source, **options):
    return [match.original for match in catalogue.find(source, **options)]


def blank(colour):
    buffer = io.BytesIO()
    Image.new("RGB", (64, 48), colour).save(buffer, "PNG")
    return buffer.getvalue()


def test_copies_are_found_and_strangers_are_not(catalogue, photos):
    assert catalogue.add(photos[0].parent).counts == {"added": 3}
    [match] = catalogue.find(picture(1).crop((30, 20, 220, 170)))
    assert (match.original, match.method, match.relation) == (str(photos[1]), "align", "part")
    assert catalogue.find(jpeg(99)) == []


def test_a_registered_file_gets_the_answer_that_its_pixels_do(catalogue, photos):
    catalogue.add(photos)
    catalogue.add(picture(1).crop((30, 20, 220, 170)), name="crop")
    catalogue.add(picture(1).convert("L"), name="grey")
    same_bytes, other_bytes = (catalogue.find(photos[1].read_bytes() + end) for end in (b"", b" "))
    assert [match.relation for match in same_bytes].count("same") == 1
    assert {match.original for match in same_bytes} == {str(photos[1]), "crop", "grey"}
    assert same_bytes == other_bytes


@pytest.mark.parametrize(
    "form",
    [
        bytes,
        bytearray,
        io.BytesIO,
        lambda data: Image.open(io.BytesIO(data)),
        lambda data: Image.open(io.BytesIO(data)).quantize(),
        lambda data: np.asarray(Image.open(io.BytesIO(data))),
    ],
    ids=["bytes", "bytearray", "file", "image", "palette", "array"],
)
def test_every_form_of_source(catalogue, form):
    catalogue.add(form(jpeg(1)), name="one", label="mine")
    assert catalogue.add(form(jpeg(1)), name="one").counts == {"unchanged": 1}
    assert found(catalogue, form(copy_of(1))) == ["one"]
    assert catalogue.original("one").label == "mine"


def test_a_long_file_object_leaves_no_temporary_file(catalogue, monkeypatch, tmp_path):
    (spool := tmp_path / "spool").mkdir()
    monkeypatch.setattr(sources, "_LARGEST_MESSAGE", 100)
    monkeypatch.setattr(tempfile, "tempdir", str(spool))
    catalogue.add(io.BytesIO(jpeg(1)), name="one")
    assert found(catalogue, io.BytesIO(copy_of(1))) == ["one"]
    assert (catalogue.original("one").path, list(spool.iterdir())) == (None, [])


def test_wrong_calls_are_refused(catalogue, photos):
    with pytest.raises(CatalogueError, match="no catalogue"):
        catalogue.find(photos[0])
    assert not catalogue.store.folder.exists()
    catalogue.add(photos[0])
    for words, call in {
        "needs a name": lambda: catalogue.add(jpeg(1)),
        "single file": lambda: catalogue.add(photos, name="all"),
        "no method 'md5'": lambda: catalogue.add(photos, methods="md5"),
        "not int": lambda: catalogue.find(7),
        "from 0 to 1": lambda: catalogue.find(photos[0], threshold=float("nan")),
        "no keyframe-lcs fingerprints": lambda: catalogue.find(photos[0], method=LCS),
        "no original called x": lambda: catalogue.remove([photos[0], "x"]),
    }.items():
        with pytest.raises(UsageError, match=words):
            call()
    assert catalogue.info().originals == 1


def test_a_bad_file_raises_alone_and_not_in_a_batch(catalogue, photos, caplog):
    photos[1].write_text("<html>Not found</html>")
    summary = catalogue.add(photos)
    assert summary.counts == {"added": 2, "failed": 1}
    assert summary.failures[0].name == str(photos[1])
    assert "001.jpg" in caplog.text
    for call in (catalogue.add, catalogue.find):
        with pytest.raises(MediaError, match=r"001\.jpg"):
            call(photos[1])
    results = list(catalogue.find_each([photos[0], jpeg(2), photos[1], photos[2]]))
    assert [len(result.matches) for result in results] == [1, 1, 0, 1]
    assert [result.error is None for result in results] == [True, True, False, True]


def test_unchanged_files_are_not_opened(catalogue, photos, monkeypatch):
    catalogue.add(photos)
    tasks, submit = [], catalogue.pool.submit

    def spy(function, *arguments, **options):
        tasks.append(function.__name__)
        return submit(function, *arguments, **options)

    monkeypatch.setattr(catalogue.pool, "submit", spy)
    assert catalogue.add(photos).counts == {"unchanged": 3}
    assert "prepare" not in tasks
    assert catalogue.add(photos, label="new").counts == {"updated": 3}
    assert catalogue.add(photos, force=True).counts == {"unchanged": 3}
    assert tasks.count("prepare") == 3


def test_a_change_that_keeps_size_and_time_is_seen_and_gets_every_method(catalogue, tmp_path):
    path = tmp_path / "a.bmp"
    picture(1).save(path)
    catalogue.add(path, methods=["align", LCS])
    picture(2).save(other := io.BytesIO(), "BMP")
    rewrite(path, other.getvalue())
    [earlier] = catalogue.add(path).earlier
    for method in ("align", LCS):
        assert found(catalogue, jpeg(1), method=method) == [earlier]
        assert found(catalogue, jpeg(2), method=method) == [str(path)]


@pytest.mark.parametrize("method", ["align", LCS])
def test_a_blank_matches_only_equal_bytes(catalogue, pool, method):
    [addition] = catalogue.add_each(blank("black"), name="black", methods=method)
    assert addition.status == "added"
    assert "equal bytes" in addition.warnings[0]
    result = catalogue.find_result(blank("black"), method=method)
    assert [(m.original, m.score, m.relation) for m in result.matches] == [("black", 1, "same")]
    assert result.warnings
    assert found(catalogue, blank((0, 0, 1)), method=method, threshold=0) == []
    options = {"method": method, "pool": pool}
    assert twinprint.compare(blank("red"), blank("red"), **options).relation == "same"
    assert twinprint.compare(blank("red"), blank((255, 0, 1)), **options) is None


def test_not_a_copy_lasts_and_binds_only_that_pair(catalogue, photos):
    catalogue.add(photos)
    catalogue.mark_not_copy(copy_of(1), catalogue.original(photos[1]))
    catalogue.remove(photos[1])
    catalogue.add(photos)
    assert found(catalogue, copy_of(1), threshold=0).count(str(photos[1])) == 0
    assert found(catalogue, jpeg(1, quality=70)) == found(catalogue, photos[1]) == [str(photos[1])]
    assert catalogue.unmark_not_copy(photos[1], copy_of(1))
    assert found(catalogue, copy_of(1)) == [str(photos[1])]


def test_a_damaged_video_is_said_to_be_partial(catalogue):
    whole = clip(1)
    start, end = len(whole) * 6 // 10, len(whole) * 8 // 10
    damaged = whole[:start] + bytes(end - start) + whole[end:]
    [addition] = catalogue.add_each(damaged, name="film", methods=LCS)
    assert addition.partial and addition.warnings and catalogue.original("film").partial
    result = catalogue.find_result(damaged, method=LCS)
    assert (result.kind, result.partial, len(result.matches)) == ("video", True, 1)
    assert not catalogue.find_result(whole, method=LCS).partial


def test_searching_by_fingerprint(catalogue, photos):
    catalogue.add(photos, methods=LCS)
    for original, fingerprint in catalogue.fingerprints(LCS):
        [match] = catalogue.find_fingerprint(fingerprint, method=LCS).matches
        assert match.original == original.name
    with pytest.raises(twinprint.FormatError):
        catalogue.find_fingerprint(b"junk", method=LCS)


def test_a_long_lived_catalogue_sees_others_changes(catalogue, pool, tmp_path):
    catalogue.add(write_pictures(tmp_path / "many", range(30)))
    with Catalogue(catalogue.store.location, pool=pool) as other:
        for _ in range(2):
            assert found(catalogue, copy_of(77)) == []
            other.add(jpeg(77), name="late")
            assert found(catalogue, copy_of(77)) == ["late"]
            other.remove("late")


def test_threads_share_a_catalogue(catalogue):
    def add_and_find(seed):
        catalogue.add(jpeg(seed), name=str(seed))
        return found(catalogue, copy_of(seed))

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(add_and_find, range(12))) == [[str(n)] for n in range(12)]


def test_a_damaged_fingerprint_is_reported_and_mended(catalogue, photos):
    catalogue.add(photos)
    with closing(sqlite3.connect(catalogue.store.folder / "catalogue.sqlite")) as db, db:
        db.execute("UPDATE fingerprints SET data = substr(data, 2) WHERE serial = 1")
    [problem] = catalogue.check()
    assert str(photos[0]) in problem
    assert "damaged" in catalogue.find_result(copy_of(0)).warnings[0]
    assert found(catalogue, copy_of(1)) == [str(photos[1])]
    catalogue.add(photos[0], force=True)
    assert (catalogue.check(), found(catalogue, copy_of(0))) == ([], [str(photos[0])])


def test_a_later_releases_fingerprints_are_refused(catalogue, photos):
    catalogue.add(photos)
    original = catalogue.original(photos[0])
    later = Fingerprint("align", 999, b"new")
    catalogue.store.register(Registration(original, (later,)))
    for call in (catalogue.find, catalogue.add):
        with pytest.raises(CatalogueError, match="upgrade"):
            call(photos[1])


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_every_file_is_private(catalogue, photos):
    catalogue.add(photos)
    folder = catalogue.store.folder
    assert list(folder.rglob("*.keys"))
    for path in (folder, *folder.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)


def test_compare_names_the_side_that_cannot_be_read(pool, photos):
    assert twinprint.compare(photos[0], copy_of(0), pool=pool).original == str(photos[0])
    assert twinprint.compare(photos[0], photos[1], pool=pool) is None
    for pair in (("gone.jpg", photos[0]), (photos[0], "gone.jpg")):
        with pytest.raises(MediaError, match=r"gone\.jpg: There is no such file"):
            twinprint.compare(*pair, pool=pool)
