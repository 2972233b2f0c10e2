import os
import shutil
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from twinprint.errors import CatalogueError
from twinprint.store import Fingerprint, Original, Registration, open_store
from twinprint.store.sqlite import machine

SECRET = b"a viewable thumbnail " * 200
ENTRY = Registration(Original(name="a", kind="image", added=1.0), (Fingerprint("m", 1, SECRET),))


@pytest.fixture
def folder(tmp_path):
    with closing(open_store(tmp_path / "c")) as store:
        store.create()
        store.register(ENTRY)
    return tmp_path / "c"


def tamper(folder, statement):
    with closing(sqlite3.connect(folder / "catalogue.sqlite")) as connection, connection:
        connection.execute(statement)


def test_a_newer_format_is_refused(folder):
    tamper(folder, "PRAGMA user_version = 99")
    with pytest.raises(CatalogueError, match=r"format 99.*upgrade"):
        open_store(folder).holdings()


@pytest.mark.parametrize("length", [0, 50, 3000])
def test_a_cut_database_is_never_taken_for_a_new_one(folder, length):
    os.truncate(folder / "catalogue.sqlite", length)
    store = open_store(folder)
    store.create()
    with pytest.raises(CatalogueError, match="damaged"):
        store.register(ENTRY)


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("UPDATE fingerprints SET data = x'00'", "fingerprint of a is damaged"),
        ("DELETE FROM fingerprints", "is missing"),
        ("UPDATE methods SET originals = 5", "totals"),
        ("DROP TRIGGER erased", "trigger is missing"),
    ],
)
def test_faults_are_found(folder, statement, words):
    tamper(folder, statement)
    [problem] = open_store(folder).problems()
    assert words in problem


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "photo.jpg").touch()
    with pytest.raises(CatalogueError, match="holds other files"):
        open_store(tmp_path).create()
    with pytest.raises(CatalogueError, match="is a file"):
        open_store(tmp_path / "photo.jpg").holdings()
    assert [path.name for path in tmp_path.iterdir()] == ["photo.jpg"]


def test_a_url_keeps_its_password_out_of_the_message():
    with pytest.raises(CatalogueError) as caught:
        open_store("mysql://me:hunter2@host/db")
    assert "hunter2" not in str(caught.value)


def test_removal_erases_the_bytes(folder):
    def on_disk():
        return any(SECRET[:42] in path.read_bytes() for path in folder.iterdir())

    assert on_disk()
    with closing(open_store(folder)) as store:
        store.remove(["a"])
    assert not on_disk()


def test_a_replaced_catalogue_takes_no_writes_that_would_be_lost(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "backup")
    store = open_store(folder)
    store.holdings()
    shutil.rmtree(folder)
    (tmp_path / "backup").rename(folder)
    with pytest.raises(CatalogueError, match="replaced"):
        store.register(ENTRY)


def test_it_is_created_by_an_sqlite_that_cannot_serialise(tmp_path, monkeypatch):
    old = type("Old", (sqlite3.Connection,), {"serialize": None})
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=old))
    with closing(open_store(tmp_path / "c")) as store:
        store.create()
        assert store.register(ENTRY).change == "added"
        asked = "journal_mode", "page_size", "auto_vacuum", "checkpoint_fullfsync"
        assert [store.database.ask(f"PRAGMA {each}")[0][0] for each in asked] == ["wal", 1024, 1, 1]


def test_machines_that_share_a_folder_take_turns(folder, monkeypatch):
    ours = machine._this_machine
    monkeypatch.setattr(machine, "_PATIENCE", 0)
    with closing(open_store(folder)) as first, closing(open_store(folder)) as second:
        first.holdings()
        monkeypatch.setattr(machine, "_this_machine", lambda: "another")
        with pytest.raises(CatalogueError, match="open on another machine"):
            second.holdings()
        first.close()
        assert second.set_label("a", "mine")
        monkeypatch.setattr(machine, "_this_machine", ours)
        with pytest.raises(CatalogueError, match="open on another machine"):
            open_store(folder).holdings()


def test_a_database_that_goes_while_it_is_opened_is_not_made_anew(folder, monkeypatch):
    path = folder / "catalogue.sqlite"
    monkeypatch.setattr(machine, "claim", lambda *_: path.unlink())
    with pytest.raises(CatalogueError):
        open_store(folder).holdings()
    assert not path.exists()
