"""A large index lies in mapped files. Here a few originals count as many."""

import errno
import mmap
import os
import shutil
import threading

import numpy as np
import pytest

from tests.processes import wait_for
from tests.samples import copy_of, jpeg
from twinprint.index import live, segments
from twinprint.index.key_files import KeyFiles
from twinprint.index.live import LiveIndex
from twinprint.index.segment_files import SegmentFiles
from twinprint.media import open_media
from twinprint.methods.align.method import Align
from twinprint.store import Fingerprint, Original, Registration, open_store

COUNT = 48


class Watched(Align):
    derived = 0

    def keys(self, fingerprint):
        self.derived += 1
        return super().keys(fingerprint)


@pytest.fixture(scope="module")
def originals():
    fingerprints = [Align().fingerprint(open_media(jpeg(seed))) for seed in range(COUNT)]
    return [(Fingerprint("align", 1, data), Align().keys(data)) for data in fingerprints]


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "MOST_LOOSE", 12_000)
    store = open_store(tmp_path / "catalogue")
    store.create()
    yield store
    store.close()


@pytest.fixture
def add(store, originals):
    def add(seeds):
        for seed in seeds:
            original = Original(name=str(seed), kind="image", added=0)
            store.register(Registration(original, originals[seed][:1]))
        keys = {originals[seed][0].id: originals[seed][1] for seed in seeds}
        KeyFiles(store.folder, "align", Align.keys_version).add(keys)

    return add


@pytest.fixture
def sealed(store, add):
    """The one segment, of 30 originals."""
    add(range(30))
    LiveIndex(store, Align()).seal()
    [path] = files(store)
    return path


def files(store, pattern="*.segment"):
    return {path: path.stat().st_ino for path in store.folder.rglob(pattern)}


def search(catalogue_index, seed):
    return Align().search(
        open_media(copy_of(seed)), catalogue_index.current(), catalogue_index.fetch
    )


def assert_holds(catalogue_index, originals, seeds):
    """It answers exactly as an index that has only ever held these."""
    fresh, current = Align().new_index(), catalogue_index.current()
    keys = [originals[seed][1] for seed in seeds]
    ids = np.repeat([originals[seed][0].id for seed in seeds], list(map(len, keys)))
    fresh.add(ids, np.concatenate(keys))
    assert current.counts == fresh.counts
    for seed in 1, 29:
        found = Align().search(open_media(copy_of(seed)), fresh, catalogue_index.fetch)
        assert search(catalogue_index, seed) == found
        assert (originals[seed][0].id in found) == (seed in seeds)


def test_opening_maps_a_segment_and_reads_none_of_it(store, sealed, originals, monkeypatch):
    monkeypatch.setattr("twinprint.index.segment_files.hashlib", None)
    method = Watched()
    assert_holds(LiveIndex(store, method), originals, range(30))
    assert (method.derived, files(store, "*.keys")) == (0, {})
    segment = SegmentFiles(store.folder, "align", Align.keys_version, print).open(sealed.name)
    assert isinstance(segment.columns["signs"].base.base.obj, mmap.mmap)


def test_one_original_more_or_less_rewrites_nothing(store, sealed, add, originals):
    before, running = files(store), LiveIndex(store, Align())
    running.current()
    add([30])
    assert_holds(running, originals, range(31))
    store.remove(["1"])
    assert_holds(running, originals, [0, *range(2, 31)])
    add([1])
    assert_holds(running, originals, range(31))
    assert files(store) == before


def test_segments_are_merged_as_they_pile_up(store, add, originals):
    method = Watched()
    running = LiveIndex(store, method)
    for start in range(0, COUNT, 12):
        add(range(start, start + 12))
        LiveIndex(store, method).seal()
        running.current()
    assert (len(files(store)), method.derived) == (1, 0)
    assert_holds(running, originals, range(COUNT))


def test_removing_most_originals_frees_their_space(store, sealed, originals):
    size = sealed.stat().st_size
    store.remove(map(str, range(20)))
    assert_holds(LiveIndex(store, Align()), originals, range(20, 30))
    [smaller] = files(store)
    assert smaller.stat().st_size < size
    store.remove(map(str, range(20, 30)))
    assert (LiveIndex(store, Align()).current().counts, files(store)) == ((0, 0), {})


def flip_a_bit(path):
    with path.open("r+b") as file:
        file.seek(-2000, os.SEEK_END)
        [byte] = file.peek()[:1]
        file.write(bytes([byte ^ 1]))


def cut_keeping_the_date(path):
    date = path.stat().st_mtime
    os.truncate(path, path.stat().st_size - 5000)
    os.utime(path, (date, date))


HARMS = {
    "deleted": lambda path: path.unlink(),
    "folder deleted": lambda path: shutil.rmtree(path.parent.parent),
    "emptied": lambda path: path.write_bytes(b""),
    "cut": cut_keeping_the_date,
    "one bit": flip_a_bit,
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_harmed_segment_is_rebuilt_even_while_it_is_open(store, sealed, originals, harm):
    data, running = sealed.read_bytes(), LiveIndex(store, Align())
    running.current()
    HARMS[harm](sealed)
    assert_holds(running, originals, range(30))
    assert [path.read_bytes() for path in files(store)] == [data]


def test_a_check_finds_decay_that_has_left_no_trace(store, sealed):
    data, date = sealed.read_bytes(), sealed.stat().st_mtime
    flip_a_bit(sealed)
    os.utime(sealed, (date, date))
    LiveIndex(store, Align()).reconcile(distrust=True)
    assert sealed.read_bytes() == data


def test_a_copied_segment_is_checked_and_kept(store, sealed):
    date, method = sealed.stat().st_mtime, Watched()
    sealed.touch()
    LiveIndex(store, method).current()
    assert (method.derived, sealed.stat().st_mtime) == (0, date)


def test_what_a_killed_merge_leaves_counts_once(store, sealed, add, originals, tmp_path):
    shutil.copy2(sealed, tmp_path)
    add(range(30, 40))
    shutil.rmtree(sealed.parent)
    LiveIndex(store, Align()).current()
    shutil.copy2(tmp_path / sealed.name, sealed)
    assert_holds(LiveIndex(store, Align()), originals, range(40))
    assert len(files(store)) == 1


def test_a_rebuild_is_sealed_as_it_goes(store, sealed, originals, monkeypatch):
    monkeypatch.setattr(live, "_CHUNK", 4)
    monkeypatch.setattr(segments, "MOST_LOOSE", 4000)
    sealed.unlink()
    method = Watched()
    assert_holds(LiveIndex(store, method), originals, range(30))
    assert method.derived == 30
    assert sealed not in files(store)


def test_keys_are_loaded_where_no_segment_can_be_written(store, add, originals, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(SegmentFiles, "add", refuse)
    add(range(30))
    assert_holds(LiveIndex(store, Align()), originals, range(30))


def test_only_one_at_a_time_moves_keys(store, add, monkeypatch):
    add(range(30))
    waiting = threading.Event()
    monkeypatch.setattr(live, "alive", waiting.set)
    other = threading.Thread(target=LiveIndex(store, Align()).seal)
    with SegmentFiles(store.folder, "align", Align.keys_version, print).turn():
        other.start()
        wait_for(waiting.is_set)
        assert not files(store)
    other.join()
    assert len(files(store)) == 1
