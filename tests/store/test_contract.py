"""What every store must do. A new store joins by a line in `LOCATIONS`."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from twinprint.errors import CatalogueError, UsageError
from twinprint.store import Fingerprint, NotCopy, Original, Publication, Registration, open_store

LOCATIONS = {
    "sqlite": lambda request: request.getfixturevalue("tmp_path") / "store",
    "postgres": lambda request: request.getfixturevalue("postgres_url"),
}

A, B, C = ("aa" * 32, "bb" * 32, "cc" * 32)


@pytest.fixture(params=LOCATIONS)
def location(request):
    return LOCATIONS[request.param](request)


@pytest.fixture
def store(location):
    with closing(open_store(location)) as store:
        store.create()
        yield store


def entry(name, digest=A, data=b"print", method="m", **facts):
    original = Original(**{"name": name, "kind": "image", "added": 1.0, "digest": digest} | facts)
    return Registration(original, (Fingerprint(method, 1, data),))


def names(originals):
    return [original.name for original in originals]


def test_reading_needs_a_catalogue(location):
    with pytest.raises(CatalogueError, match="no catalogue"):
        open_store(location).holdings()


def test_a_store_exists_once_it_is_created(location):
    with closing(open_store(location)) as store:
        assert not store.exists()
        store.create()
        assert store.exists()


def test_every_field_survives_reopening(store, location):
    full = entry(
        "a", kind="video", path="/a", file_size=2**40, modified_ns=-5, changed_ns=2**62,
        inode=2**63 - 1, size=(3, 4), duration=1.25, label="x", warnings=("Cut.",), partial=True,
    )  # fmt: skip
    assert store.register(full).change == "added"
    store.close()
    with closing(open_store(location)) as again:
        again.create()
        assert list(again.dump()) == [full]


@pytest.mark.parametrize("text", ["it's \"%_\\", "a\nb", "🐈", "caf\udce9", "a\0b", "'; DROP --"])
def test_text_stays_text(store, text):
    store.register(entry(text, path=text, label=text))
    found = store.original(text)
    assert (found.name, found.path, found.label) == (text, text, text)
    assert names(store.originals(prefix=text[:2], limit=9)) == [text]


def test_equal_content_gains_methods_and_keeps_its_date_and_label(store):
    store.register(entry("a", label="mine"))
    assert store.register(entry("a", added=2.0)).change == "unchanged"
    assert store.register(entry("a", added=3.0, method="other")).change == "updated"
    assert store.versions("a") == {"m": 1, "other": 1}
    assert (store.original("a").added, store.original("a").label) == (1.0, "mine")


def test_new_content_takes_the_name_and_nothing_else(store):
    store.register(old := entry("a", method="other", label="mine"))
    done = store.register(entry("a", B, b"new"))
    assert (done.change, done.earlier) == ("added", "a (earlier aaaaaaaa)")
    assert (store.versions("a"), store.original("a").label) == ({"m": 1}, None)
    assert store.fingerprint(done.earlier, "other") == old.fingerprints[0]
    assert (store.original(done.earlier).label, store.problems()) == ("mine", [])


def test_earlier_contents_whose_digests_begin_alike_are_both_kept(store):
    for digest in A, A[:-2] + "00", B:
        store.register(entry("a", digest))
    kept = ["a", "a (earlier aaaaaaaa)", "a (earlier aaaaaaaa-2)"]
    assert names(store.originals(limit=9)) == kept


def test_a_fingerprint_gives_way_to_neither_an_earlier_version_nor_a_blank(store):
    for version, data in (1, b"first"), (2, b"second"), (1, b"first"), (3, None):
        store.register(Registration(entry("a").original, (Fingerprint("m", version, data),)))
    assert store.fingerprint("a", "m") == Fingerprint("m", 2, b"second")


def test_a_shared_fingerprint_goes_with_its_last_original(store):
    [fingerprint] = entry("a").fingerprints
    store.load([entry("a"), entry("b")])
    assert store.fingerprint_ids("m") == [fingerprint.id]
    store.remove(["a"])
    assert names(store.with_fingerprint(fingerprint.id)) == ["b"]
    assert store.fetch(fingerprint.id) == store.fingerprint("b", "m") == fingerprint
    store.remove(["b", "never there"])
    assert store.fetch(fingerprint.id) is None
    assert store.holdings() == {}


def test_revisions_tell_what_is_new(store):
    store.register(entry("a"))
    first = store.revision("m")
    store.remove(["a"])
    store.register(new := entry("b", B, b"new"))
    second = store.revision("m")
    assert (second.last_serial > first.last_serial, second.removals) == (True, 1)
    assert store.fingerprint_ids("m", after=first.last_serial) == [new.fingerprints[0].id]
    store.register(entry("c", C, method="other"))
    assert store.revision("m") == second


def test_shards_share_out_the_fingerprints(store):
    store.load(entry(str(n), data=b"%d" % n) for n in range(20))
    shards = [store.shard(number, 3) for number in range(3)]
    shares = [shard.fingerprint_ids("m") for shard in shards]
    assert all(shares)
    assert sorted(id_ for share in shares for id_ in share) == sorted(store.fingerprint_ids("m"))
    assert len({store.folder, *(shard.folder for shard in shards)}) == 4


def test_originals_come_in_pages(store):
    store.load(entry(name) for name in ["/b/é", "/b/a", "/b/Z", "/a", "/bb"])
    assert names(store.originals(prefix="/b/", limit=2)) == ["/b/Z", "/b/a"]
    assert names(store.originals(prefix="/b/", after="/b/a", limit=2)) == ["/b/é"]


def test_lookup_by_content(store):
    store.load([entry("a"), entry("blank", data=None), entry("b", B)])
    assert sorted(names(store.with_digest(A))) == ["a", "blank"]
    assert len(store.with_digest(A, limit=1)) == 1
    assert names(store.blanks(A, "m")) == ["blank"]
    assert store.blanks(A, "other") == []
    assert store.fingerprints_of(A, "m") == {None, store.fingerprint("a", "m").id}
    assert store.fingerprints_of(A, "other") == set()


def test_labelling(store):
    store.register(entry("a"))
    assert [store.set_label(name, "note") for name in "ac"] == [True, False]
    assert store.original("a").label == "note"


def test_not_copy_pairs(store):
    first, second = NotCopy((A, B), 1.0), NotCopy((B, C), 2.0)
    for pair in (first, second, replace(first, added=9.0)):
        store.add_not_copy(pair)
    assert (store.not_copies(), store.not_copies(C)) == ([first, second], [second])
    assert [store.remove_not_copy((A, B)) for _ in range(2)] == [True, False]
    assert store.not_copies(B) == [second]


def test_loading_is_all_or_nothing(store):
    store.register(entry("a"))
    batch = [entry("new", C), NotCopy((A, B), 1.0), entry("a", B, b"other")]
    with pytest.raises(UsageError, match="different original called a"):
        store.load(batch)
    assert list(store.dump()) == [entry("a")]
    assert store.load(batch, replace=True) == {"added": 2, "earlier": 1}
    assert store.original("a").digest == B


@pytest.mark.parametrize("data", [b"hash", None])
def test_loading_hashes_again_changes_nothing(store, data):
    store.load([entry("a", None, data)])
    assert store.load([entry("a", None, data)]) == {"unchanged": 1}


def test_a_dump_is_of_one_moment(store):
    store.load([entry("a"), entry("b", B, b"second")])
    dump = store.dump()
    next(dump)
    store.register(entry("b", C, b"third"))
    assert list(dump) == [entry("b", B, b"second")]


def test_many_writers(store, location):
    def write(writer):
        with closing(open_store(location)) as own:
            for n in range(20):
                (own if writer % 2 else store).register(entry(f"{n}-{writer // 2}", data=b"%d" % n))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, range(4)))
    info = store.info()
    assert (info.originals, info.methods, store.problems()) == (40, {"m": 40}, [])


def test_the_methods_of_originals_that_a_search_leaves_out(store):
    store.load([entry("a", method="m"), entry("a", method="n"), entry("b", B, method="o")])
    left_out = [store.other_methods(searched) for searched in ([], ["m"], ["o"], ["n", "o"])]
    assert left_out == [["m", "n", "o"], ["o"], ["m", "n"], []]


_FORKING = """
import os, sys
from twinprint.store import NotCopy, open_store

store = open_store(sys.argv[1])
store.holdings()
(opened, tell_opened), (closed, tell_closed) = os.pipe(), os.pipe()
if os.fork() == 0:
    store.holdings()
    os.write(tell_opened, b".")
    os.read(closed, 1)
    store.add_not_copy(NotCopy(("aa", "bb"), 1.0))
    os._exit(0)
os.close(tell_opened)
os.read(opened, 1)
store.close()
os.write(tell_closed, b".")
os.wait()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_writes_after_its_parent_has_closed(store, location):
    store.close()
    subprocess.run([sys.executable, "-c", _FORKING, location], check=True)
    with closing(open_store(location)) as again:
        assert again.not_copies() == [NotCopy(("aa", "bb"), 1.0)]


def test_a_blinded_table_is_kept_until_it_is_retired_and_is_never_dumped(store):
    assert store.publications() == []
    first, second = (Publication(name, n, ["default"], 1, 0, 7) for n, name in enumerate((A, B)))
    file = os.urandom(2**20 + 1)
    store.publish(first, b"first secret", file)
    store.publish(second, b"second secret", b"small")
    assert (store.publications(), store.secret_of(A)) == ([second, first], b"first secret")
    assert b"".join(store.published_file(A)) == file
    assert "secret" not in repr(list(store.dump()))
    store.retire(A)
    assert (store.publications(), store.secret_of(A)) == ([second], None)
    assert (list(store.published_file(A)), store.problems()) == ([], [])
