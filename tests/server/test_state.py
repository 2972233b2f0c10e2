import io
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from twinprint.errors import CatalogueError
from twinprint.server import state as states
from twinprint.server.state import FolderState, Leases, leases
from twinprint.store import open_store


@pytest.fixture(params=["folder", "postgres"])
def open_state(request, tmp_path):
    """Each call opens the same state again, as another server would."""
    local = request.param == "folder"
    store = open_store(tmp_path if local else request.getfixturevalue("postgres_url"))
    store.create()
    opened = [store]
    yield lambda: opened.append(states.open_state(store)) or opened[-1]
    for state in opened:
        state.close()


def test_records_last_and_keep_any_text(open_state):
    record = {"name": "a\0\udcff\n", "parts": [1, None]}
    open_state().put("things", "a", record)
    assert open_state().get("things", "a") == record
    assert open_state().get("others", "a") is None


def test_pages_keep_the_order_of_creation_through_changes(open_state):
    state = open_state()
    for key in "cab":
        state.put("things", key, {"id": key, "status": "open"})
    state.amend("things", "c", note=1)
    state.amend("things", "a", status="shut")
    [(after, first)] = state.page("things", status="open", limit=1)
    assert first["id"] == "c"
    assert [each["id"] for _, each in state.page("things", after=after, limit=9)] == ["a", "b"]
    assert state.count("things", "open") == 2


def test_amending_does_not_revive_a_deleted_record(open_state):
    state = open_state()
    state.put("things", "a", {"n": 1})
    state.delete("things", "a")
    assert state.amend("things", "a", n=2) is None
    assert list(state.each("things")) == []


def test_changes_from_two_servers_are_never_lost(open_state):
    def count_up(state):
        for _ in range(50):
            state.change("things", "n", lambda old: {"n": old["n"] + 1 if old else 1})

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count_up, [open_state(), open_state()] * 2))
    assert open_state().get("things", "n") == {"n": 200}


def test_a_file_is_kept_from_its_start_until_it_is_dropped(open_state):
    content = io.BytesIO(b"whole")
    content.read(2)
    open_state().keep_file("a-1", content)
    assert open_state().file("a-1").read_bytes() == b"whole"
    open_state().drop_file("a-1")
    assert open_state().file("a-1") is None


@pytest.mark.parametrize("length", [0, 1 << 20, (2 << 20) + 1])
def test_a_file_of_any_length_replaces_the_last(open_state, length):
    state, content = open_state(), random.Random(length).randbytes(length)
    for each in (b"earlier", content):
        open_state().keep_file("a", io.BytesIO(each))
        assert state.file("a").read_bytes() == each


def test_a_lease_excludes_others_until_it_is_released_or_lapses(open_state, monkeypatch):
    monkeypatch.setattr(leases, "TERM", 3600)
    first, second = Leases(open_state()), Leases(open_state())
    assert [first.take("a"), first.take("a"), second.take("a")] == [True, False, False]
    first.release("a")
    assert second.take("a")
    monkeypatch.setattr(leases, "TERM", -1)
    second.renew()
    assert first.take("a")


@pytest.mark.parametrize("open_state", ["postgres"], indirect=True)
def test_a_machine_whose_clock_is_ahead_takes_no_lease_of_anothers(open_state, monkeypatch):
    monkeypatch.setattr(leases, "TERM", 3600)
    assert Leases(open_state()).take("a")
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + 7200)
    assert not Leases(open_state()).take("a")


def test_the_folder_is_private(tmp_path):
    with closing(FolderState(tmp_path / "state")) as state:
        state.keep_file("a", io.BytesIO(b"x"))
        assert [path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o077] == []


def test_a_later_format_is_refused(tmp_path):
    FolderState(tmp_path / "state").close()
    with closing(sqlite3.connect(tmp_path / "state/state.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(CatalogueError, match="upgrade twinprint"):
        FolderState(tmp_path / "state")
