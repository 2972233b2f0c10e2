"""A catalogue that release 0.1.0 wrote, in a folder or in Postgres, loses nothing later."""

import gzip
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from tests.postgres import execute
from tests.samples import jpeg
from twinprint import Catalogue, CatalogueError
from twinprint.exchange.archive import read_archive
from twinprint.methods import get_method
from twinprint.store import NotCopy, Registration, open_store
from twinprint.store.postgres import database as postgres_database
from twinprint.workers import Pool

KEPT = Path(__file__).parent / "version1"
LIBRARY = KEPT / "library"
STILL = (KEPT / "still.jpg").read_bytes()
OLD, NEW, LABEL = "/media/old-disk/still.jpg", "/media/new-disk/still.jpg", "caf\udce9 🐈"
LCS = "keyframe-lcs"


@pytest.fixture
def sqlite(tmp_path):
    return shutil.copytree(LIBRARY / "catalogue", tmp_path / "old")


@pytest.fixture
def postgres_v1(postgres_url):
    execute(postgres_url, gzip.decompress((LIBRARY / "postgres.sql.gz").read_bytes()).decode())
    return postgres_url


@pytest.fixture(params=["sqlite", "postgres_v1"])
def location(request):
    return request.getfixturevalue(request.param)


def assert_whole(location, written_to=None):
    """It holds what that release's own export says."""
    kind = "sqlite" if isinstance(written_to or location, Path) else "postgres"
    with (LIBRARY / f"{kind}.export").open("rb") as file, closing(open_store(location)) as store:
        held = [entry for entry in store.dump() if isinstance(entry, Registration | NotCopy)]
        assert held == list(read_archive(file))
        assert (len(held), store.original(OLD).label, store.problems()) == (9, LABEL, [])


def format_of(location):
    if not isinstance(location, Path):
        return execute(location, "SELECT format FROM catalogue")[0][0]
    with closing(sqlite3.connect(location / "catalogue.sqlite")) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_many_may_open_it_at_once(location):
    assert format_of(location) == 1
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(assert_whole, [location] * 4))
    assert format_of(location) == 2


def test_its_export_imports_whole(location, catalogue):
    kind = "sqlite" if isinstance(location, Path) else "postgres"
    assert catalogue.import_from(LIBRARY / f"{kind}.export").counts == {"added": 8}
    assert_whole(catalogue.store.folder, location)


def test_a_label_that_a_move_left_behind_outlasts_the_old_path(location, pool):
    with Catalogue(location, pool=pool) as catalogue:
        assert catalogue.remove(OLD) == 0
        assert (catalogue.original(OLD), catalogue.original(NEW).label) == (None, LABEL)
        assert [match.original for match in catalogue.find(STILL + b" ", method=LCS)] == [NEW]
        assert catalogue.check() == []


def _raise_version(method):
    type(get_method(method)).version += 1


def test_add_renews_a_fingerprint_only_from_the_same_content(location, tmp_path):
    def found(content):
        return {match.original for match in catalogue.find(content, method=LCS)}

    (path := tmp_path / "still.jpg").write_bytes(STILL)
    with Pool(1) as pool, Catalogue(location, pool=pool) as catalogue:
        assert catalogue.add(path, methods=LCS).counts == {"moved": 1}
        before = catalogue.store.versions(str(path))[LCS]
    with Pool(1) as pool, Catalogue(location, pool=pool) as catalogue:
        pool.call(_raise_version, LCS)
        assert found(STILL + b" ") == {str(path)}
        for status in "updated", "unchanged":
            assert catalogue.add(path, methods=LCS).counts == {status: 1}
        assert catalogue.store.versions(str(path))[LCS] == before + 1
        assert catalogue.original(path).label == LABEL
        assert found(STILL + b" ") == {str(path)}
        assert found((KEPT / "cleared.jpg").read_bytes()) == set()
        catalogue.import_from(LIBRARY / "sqlite.export")
        assert catalogue.store.versions(str(path))[LCS] == before + 1

        clip = catalogue.store.fingerprint("clip", LCS)
        [earlier] = catalogue.add(jpeg(1), name="clip", methods=LCS).earlier
        assert catalogue.store.fingerprint(earlier, LCS) == clip
        assert found((KEPT / "clip.mp4").read_bytes() + b"\0") == {earlier}
        assert catalogue.check() == []


_KILLED_AT = """
import itertools, os, sqlite3, sys
from twinprint.store import open_store

statements, connect = itertools.count(), sqlite3.connect

def watch(statement):
    if statement.split()[0] not in ("SELECT", "PRAGMA") or "user_version =" in statement:
        if next(statements) == int(sys.argv[2]):
            os._exit(9)

def watched(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(lambda statement: watch(statement + " ."))
    return connection

sqlite3.connect = watched
open_store(sys.argv[1]).holdings()
"""


def test_an_upgrade_that_is_killed_at_any_statement_changes_nothing(sqlite):
    for step in count():
        command = [sys.executable, "-c", _KILLED_AT, sqlite, str(step)]
        if (status := subprocess.run(command, check=False).returncode) != 9:
            break
        assert format_of(sqlite) == 1
    assert (status, format_of(sqlite)) == (0, 2)
    assert step >= 5
    assert_whole(sqlite)


def test_an_upgrade_that_is_cut_off_in_postgres_changes_nothing(postgres_v1, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(CatalogueError, match="lost"):
        cut = f"{postgres_database.UPGRADE}; SELECT pg_terminate_backend(pg_backend_pid())"
        patch.setattr(postgres_database, "UPGRADE", cut)
        open_store(postgres_v1).holdings()
    assert format_of(postgres_v1) == 1
    assert_whole(postgres_v1)


def test_it_is_read_as_it_is_on_a_read_only_disk(sqlite, monkeypatch):
    def read_only(name, *arguments, connect=sqlite3.connect, **options):
        return connect(str(name).replace("mode=rw", "mode=ro"), *arguments, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    assert_whole(sqlite)
    with closing(open_store(sqlite)) as store, pytest.raises(CatalogueError, match="read-only"):
        store.set_label(OLD, "new")
    assert format_of(sqlite) == 1


def test_a_role_that_may_only_read_still_may_once_the_owner_has_upgraded(postgres_v1):
    execute(
        postgres_v1,
        """DROP ROLE IF EXISTS reader; CREATE ROLE reader;
           GRANT USAGE ON SCHEMA twinprint TO reader;
           GRANT SELECT ON ALL TABLES IN SCHEMA twinprint TO reader""",
    )
    reader = f"{postgres_v1}?options=-crole%3Dreader"
    with pytest.raises(CatalogueError, match="once as its owner"):
        open_store(reader).holdings()
    assert_whole(postgres_v1)
    assert_whole(reader)
