"""A large index lies in mapped files. Here a few originals count as many."""

import errno
import mmap
import os
import random
import shutil
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest

from tests.processes import wait_for
from tests.samples import copy_of, jpeg
from twinprint.errors import CatalogueError
from twinprint.index import checked, live, segments
from twinprint.index.key_files import KeyFiles
from twinprint.index.live import LiveIndex
from twinprint.index.segment_files import SegmentFiles
from twinprint.index.shards import ShardIndex
from twinprint.media import open_media
from twinprint.methods.align.method import Align
from twinprint.store import Fingerprint, Original, Registration, open_store
from twinprint.workers.shards import Shard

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
    monkeypatch.setattr(segments, "MOST_LOOSE", 28_000)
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
    query = open_media(copy_of(seed))
    return catalogue_index.search(lambda keys: Align().search(query, keys, catalogue_index.fetch))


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


def test_opening_maps_a_segment_and_reads_none_of_its_keys(store, sealed, originals, monkeypatch):
    read, checksums, method = set(), checked.checksums, Watched()
    monkeypatch.setattr(checked, "checksums", lambda a, b: read.add(len(a)) or checksums(a, b))
    (running := LiveIndex(store, method)).current()
    keys = sum(len(keys) for _, keys in originals[:30])
    assert read and keys not in read
    assert_holds(running, originals, range(30))
    assert keys in read
    assert (method.derived, files(store, "*.keys")) == (0, {})
    segment = SegmentFiles(store.folder, "align", Align.keys_version, print).open(sealed.name)
    assert isinstance(segment.columns["signs"][:].base.base.obj, mmap.mmap)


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


def overwrite(path, start, data):
    """As decay does, leaving the size and the date."""
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(start)
        file.write(data[: before.st_size - start])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def zero(path, spared=0):
    overwrite(path, spared, bytes(path.stat().st_size))


def zero_the_keys(path):
    """What is read on opening stays whole."""
    zero(path, path.stat().st_size - 30_000)


def cut_keeping_the_date(path):
    date = path.stat().st_mtime
    os.truncate(path, path.stat().st_size - 5000)
    os.utime(path, (date, date))


HARMS = {
    "deleted": lambda path: path.unlink(),
    "folder deleted": lambda path: shutil.rmtree(path.parent.parent),
    "emptied": lambda path: path.write_bytes(b""),
    "cut": cut_keeping_the_date,
    "zeroed": zero,
    "zeroed after its heading": lambda path: zero(path, 1000),
    "keys zeroed": zero_the_keys,
}


@pytest.mark.parametrize("is_open", [True, False])
@pytest.mark.parametrize("harm", HARMS)
def test_a_harmed_segment_is_rebuilt(store, sealed, originals, harm, is_open):
    data, running = sealed.read_bytes(), LiveIndex(store, Align())
    if is_open:
        running.current()
    HARMS[harm](sealed)
    assert_holds(running, originals, range(30))
    assert [path.read_bytes() for path in files(store)] == [data]


def test_no_changed_bit_of_a_segment_is_ever_read(store, sealed):
    segment_files = SegmentFiles(store.folder, "align", Align.keys_version, lambda: None)

    def contents():
        segment = segment_files.open(sealed.name)
        if segment is None:
            return None
        rows = np.arange(len(segment))
        columns = segment.owners, segment.places, *segment.columns.values()
        try:
            arrays = [segment.starts, segment.ids, segment.sizes, *(c.take(rows) for c in columns)]
        except checked.DamagedSegment:
            return None
        return [array.tobytes() for array in arrays]

    data, whole, chance, noticed = sealed.read_bytes(), contents(), random.Random(1), 0
    for places in range(400), range(len(data)), range(len(data) - 80_000, len(data)):
        for at in chance.sample(places, 25):
            overwrite(sealed, at, bytes([data[at] ^ 1 << chance.randrange(8)]))
            read = contents()
            assert read in (None, whole)  # Padding may change.
            noticed += read is None
            overwrite(sealed, at, data[at : at + 1])
    assert noticed > 60


def test_decay_is_found_by_a_check_and_in_time_by_a_server(store, sealed, originals, monkeypatch):
    data = sealed.read_bytes()
    zero_the_keys(sealed)
    LiveIndex(store, Align()).reconcile(distrust=True)
    [sealed] = files(store)
    assert sealed.read_bytes() == data
    monkeypatch.setattr(SegmentFiles, "stamps", lambda *_: [])
    running = LiveIndex(store, Align())
    assert_holds(running, originals, range(30))
    zero_the_keys(sealed)
    monkeypatch.setattr(live, "_TRUSTED_FOR", -1)
    assert_holds(running, originals, range(30))


def test_a_merge_does_not_pass_damage_on(store, sealed, originals):
    zero_the_keys(sealed)
    store.remove(map(str, range(20)))
    assert_holds(LiveIndex(store, Align()), originals, range(20, 30))


def test_a_shard_mends_itself(store, add, originals):
    add(range(30))
    ShardIndex(store, Align(), Shard(0, 1)).current()
    zero_the_keys(*files(store))
    query, shard = open_media(copy_of(1)), ShardIndex(store, Align(), Shard(0, 1))
    found = shard.search_at(
        store.revision("align"), lambda k: Align().search(query, k, shard.fetch)
    )
    assert originals[1][0].id in found


def test_a_disk_that_spoils_every_file_is_an_error(store, add, monkeypatch):
    def spoil(self, segment, write=SegmentFiles.add):
        zero_the_keys(store.folder / "index/align" / (name := write(self, segment)))
        return name

    monkeypatch.setattr(SegmentFiles, "add", spoil)
    add(range(30))
    with pytest.raises(CatalogueError, match="may be failing"):
        search(LiveIndex(store, Align()), 1)


def test_a_copied_segment_is_kept(store, sealed, originals):
    sealed.touch()
    assert_holds(LiveIndex(store, method := Watched()), originals, range(30))
    assert (method.derived, list(files(store))) == (0, [sealed])


@pytest.fixture
def as_on_windows(monkeypatch):
    """A file cannot be deleted while it is mapped. Gives the files that were refused."""
    mapped, refused, map_file, unlink = weakref.WeakKeyDictionary(), [], mmap.mmap, Path.unlink

    def watched(descriptor, *arguments, **options):
        mapped[data := map_file(descriptor, *arguments, **options)] = os.fstat(descriptor).st_ino
        return data

    def refusing(path, **options):
        if path.exists() and path.stat().st_ino in mapped.values():
            refused.append(path)
            raise PermissionError(errno.EACCES, "The file is in use")
        unlink(path, **options)

    monkeypatch.setattr(mmap, "mmap", watched)
    monkeypatch.setattr(Path, "unlink", refusing)
    return refused


@pytest.mark.parametrize("served", [False, True])
def test_merged_segments_go_once_nobody_maps_them(store, add, originals, as_on_windows, served):
    server = LiveIndex(store, Align())
    for start in range(0, COUNT, 12):
        if served:
            server.current()
        add(range(start, start + 12))
        LiveIndex(store, Align()).seal()
    assert as_on_windows
    assert len(files(store)) == 1 + 3 * served
    assert_holds(server, originals, range(COUNT))
    assert (len(files(store)), files(store, "*.discarded")) == (1, {})


def test_a_damaged_segment_that_another_has_mapped(store, sealed, originals, as_on_windows):
    (server := LiveIndex(store, Align())).current()
    zero_the_keys(sealed)
    for derived in 30, 0:
        assert_holds(LiveIndex(store, method := Watched()), originals, range(30))
        assert (method.derived, sealed.exists()) == (derived, True)
    assert_holds(server, originals, range(30))
    assert not sealed.exists()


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
    method, written, write = Watched(), [], SegmentFiles.add
    monkeypatch.setattr(SegmentFiles, "add", lambda *a: written.append(a) or write(*a))
    assert_holds(LiveIndex(store, method), originals, range(30))
    assert method.derived == 30
    assert len(written) > 1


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
