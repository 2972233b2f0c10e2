"""The flat index gives what the database holds, whatever has become of its file."""

import shutil
from contextlib import closing

import numpy as np
import pytest

from twinprint.index.flat import FlatIndex
from twinprint.methods import get_method
from twinprint.methods.pdq.hashes import Hashes, Row, still_fingerprint
from twinprint.store import ListedHash, open_store

HASHES = np.random.default_rng(0).integers(0, 256, (5000, 32), np.uint8)


def listed(numbers):
    return [ListedHash(str(n), "image", still_fingerprint(HASHES[n].tobytes())) for n in numbers]


def opened(store):
    return FlatIndex(store, get_method("pdq"))


def found(store, numbers, index=None):
    ids = (index or opened(store)).current().near(HASHES[list(numbers)])
    return sorted(each.name for id_ in ids for each in store.with_fingerprint(id_))


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    is_local = request.param == "sqlite"
    location = tmp_path / "store" if is_local else request.getfixturevalue("postgres_url")
    with closing(open_store(location)) as store:
        store.create()
        store.take_list("a", listed(range(2500)), "sync")
        opened(store).reconcile()
        yield store


def test_it_follows_changes_and_reads_only_what_is_new(store, monkeypatch):
    running = opened(store)
    assert found(store, [0, 2600], running) == ["0"]
    store.take_list("a", listed(range(10, 2610)), "sync")
    frames = [Row(HASHES[4000 + n].tobytes(), 100, n, n) for n in range(3)]
    store.take_list("b", [ListedHash("v", "video", Hashes.of("video", frames).to_bytes())], "merge")
    read, page = [], store.fingerprint_page
    monkeypatch.setattr(store, "fingerprint_page", lambda *a: read.extend(page(*a)) or page(*a))
    for index in running, None:
        assert found(store, [0, 10, 2600, 4002], index) == ["10", "2600", "v"]
    assert len(read) == 2 * 111


@pytest.mark.parametrize("at", [0, 20, 30_000, -1])
def test_a_harmed_file_is_replaced(store, at):
    [path] = store.folder.glob("index/pdq/*")
    sound = path.read_bytes()
    for harmed in sound[:at], sound[:at] + bytes([sound[at] ^ 1]) + sound[at:][1:]:
        path.write_bytes(harmed)
        assert found(store, [7]) == ["7"]
        [path] = store.folder.glob("index/pdq/*")
        assert path.read_bytes() == sound


def test_the_keys_of_a_removed_list_go(store):
    store.remove_collection("a")
    assert (found(store, [7]), list(store.folder.glob("index/pdq/*"))) == ([], [])


def test_a_file_from_another_history_is_not_trusted(store, tmp_path):
    with closing(open_store(tmp_path / "restored")) as other:
        other.create()
        other.take_list("a", listed(range(1, 2501)), "sync")
        shutil.copytree(store.folder / "index", other.folder / "index")
        assert found(other, [0, 2500]) == ["2500"]


def test_a_damaged_fingerprint_is_reported_until_it_is_removed(store):
    id_ = store.fingerprint(store.originals(limit=1)[0].key, "pdq").id
    harm = "UPDATE fingerprints SET data = ? WHERE id = ?"
    store.database.write(lambda c: c.execute(harm, (still_fingerprint(bytes(32)), id_)))
    opened(store).reconcile(distrust=True)
    index = opened(store)
    assert (found(store, [0, 1], index), index.damaged) == (["1"], {id_})
    store.take_list("a", listed(range(1, 2500)), "sync")
    assert (found(store, [0, 1], index), index.damaged) == (["1"], set())
