"""What the contract suite cannot ask of every store: restarts, commit order and passwords."""

import logging
import socket
import stat
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

from tests.commands import QUICK, records, run
from tests.postgres import PASSWORD, execute
from tests.processes import free_port, wait_for
from tests.samples import write_pictures
from twinprint import Catalogue, extras
from twinprint.errors import CatalogueError, UsageError
from twinprint.store import Fingerprint, Original, Registration, open_store


@pytest.fixture
def store(postgres_url):
    with closing(open_store(postgres_url)) as store:
        store.create()
        yield store


def entry(name):
    fingerprint = Fingerprint("m", 1, name.encode())
    return Registration(Original(name=name, kind="image", added=1.0), (fingerprint,))


def test_a_reader_that_follows_serials_misses_no_slow_writer(store, postgres_url):
    drawn, finish = threading.Event(), threading.Event()

    def slowly():
        yield entry("slow")
        drawn.set()
        finish.wait()

    waiting = "SELECT 1 FROM pg_locks WHERE NOT granted"
    with closing(open_store(postgres_url)) as other, ThreadPoolExecutor(2) as threads:
        threads.submit(store.load, slowly())
        drawn.wait()
        quick = threads.submit(other.register, entry("quick"))
        wait_for(lambda: quick.done() or execute(postgres_url, waiting))
        mark, seen = store.revision("m").last_serial, store.fingerprint_ids("m")
        finish.set()
    assert len(seen + store.fingerprint_ids("m", after=mark)) == 2


def test_a_load_into_a_small_catalogue_reads_no_table_for_each_row(store):
    store.register(entry("first"))
    execute(store.address, "VACUUM ANALYZE originals, links, fingerprints")
    store.load(entry(str(number)) for number in range(100))
    store.close()
    counts = "SELECT sum(n_tup_ins), sum(seq_tup_read) FROM pg_stat_user_tables"

    def reported():
        [(inserted, read)] = execute(store.address, counts)
        return inserted > 300 and [read]

    assert wait_for(reported)[0] < 1000
    scans = "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname LIKE '%by_method'"
    assert execute(store.address, scans) == [(0,)]


def test_many_may_create_it_at_once(postgres_url):
    def create(number):
        with closing(open_store(postgres_url)) as own:
            own.create()
            return own.register(entry(str(number))).change

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(create, range(4))) == ["added"] * 4


@pytest.mark.parametrize("crash", [True, False])
def test_writers_outlast_a_restart(store, postgres, crash):
    changes, restarted = [], threading.Event()

    def write(writer):
        with closing(open_store(store.address, known=True)) as own:
            while True:
                last = restarted.is_set()
                changes.append(own.register(entry(f"{writer}-{len(changes)}")).change)
                if last:
                    return

    with ThreadPoolExecutor(3) as threads:
        writers = threads.map(write, range(3))
        wait_for(lambda: len(changes) > 20)
        postgres.restart(crash=crash)
        restarted.set()
        list(writers)
    assert set(changes) == {"added"}
    assert (store.info().methods, store.problems()) == ({"m": len(changes)}, [])


@contextmanager
def cutting_the_first_commit(port, *, delivered):
    """A relay to the server, which hangs up in place of passing on a commit, or its answer."""
    cut = []

    def relay(source, target, client):
        with suppress(OSError), source:
            while data := source.recv(1 << 16):
                if source is client and b"COMMIT" in data and not cut:
                    cut.append(True)
                    client.shutdown(socket.SHUT_RDWR)
                    target.sendall(data * delivered)
                    break
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def accept():
        with suppress(OSError):
            while True:
                client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=relay, args=(*ends, client), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)
    assert cut


@pytest.mark.parametrize("delivered", [True, False])
def test_a_commit_in_doubt_counts_once(store, postgres, delivered):
    with cutting_the_first_commit(postgres.port, delivered=delivered) as port:
        url = store.address.replace(f":{postgres.port}/", f":{port}/")
        with closing(open_store(url)) as relayed:
            assert relayed.register(entry("a")).change == "added"
    assert (store.info().methods, store.problems()) == ({"m": 1}, [])


def test_an_interrupted_load_takes_nothing_and_an_idle_store_recovers(store, postgres):
    def interrupted():
        yield entry("a")
        postgres.restart()
        yield entry("b")

    with closing(open_store(store.address)) as idle:
        idle.holdings()
        with pytest.raises(CatalogueError, match="is unchanged; try again"):
            store.load(interrupted())
        assert list(idle.dump()) == []


def test_a_catalogue_made_anew_is_not_taken_for_the_old(store, postgres):
    old_folder = store.folder
    assert stat.S_IMODE(old_folder.stat().st_mode) == 0o700
    execute(store.address, "DROP SCHEMA twinprint CASCADE")
    with closing(open_store(store.address)) as new:
        new.create()
        assert new.folder != old_folder
    postgres.restart()
    with pytest.raises(CatalogueError, match="replaced"):
        store.register(entry("a"))


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("UPDATE fingerprints SET data = 'x'", "fingerprint of a is damaged"),
        ("UPDATE methods SET originals = 5", "totals"),
        ("DROP TRIGGER unlinked ON links", "unlinked is missing"),
    ],
)
def test_faults_are_found(store, statement, words):
    store.register(entry("a"))
    execute(store.address, statement)
    [problem] = store.problems()
    assert words in problem


def test_schemas_keep_catalogues_apart(store):
    store.register(entry("a"))
    with closing(open_store(f"{store.address}?schema=twinprint_b&sslmode=disable")) as other:
        other.create()
        other.load([entry("b"), entry("c")])
        other.remove(["c"])
        assert (list(other.dump()), other.problems()) == ([entry("b")], [])
        assert open_store(store.annex("b")).location == other.location != store.location
    assert (list(store.dump()), store.problems()) == ([entry("a")], [])


def test_behind_a_pooler_nothing_is_kept_in_the_session(store, monkeypatch):
    """A pooler invents process ids, and others use the server's process between transactions."""
    opened, connect = [], psycopg.connect
    monkeypatch.setattr(psycopg.ConnectionInfo, "backend_pid", 0)
    monkeypatch.setattr(
        psycopg, "connect", lambda *a, **k: opened.append(connect(*a, **k)) or opened[-1]
    )
    left = """SELECT name FROM pg_settings WHERE source = 'session'
              UNION ALL SELECT name FROM pg_prepared_statements"""
    with closing(open_store(f"{store.address}?schema=twinprint_b")) as pooled:
        pooled.create()
        pooled.load(map(entry, "abcdefgh"))
        assert pooled.original("a")
        assert opened[-1].execute(left).fetchall() == []
        opened[-1].execute("SET search_path = twinprint")
        pooled.register(entry("i"))
        assert (pooled.info().images, len(list(pooled.dump())), pooled.problems()) == (9, 9, [])
    assert store.holdings() == {}


def test_a_database_that_is_strict_and_publishes_its_changes(store, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c default_transaction_isolation=serializable")
    monkeypatch.setattr("twinprint.store.postgres.database._SWEEP_EVERY", 1)

    def write(name):
        with closing(open_store(store.address)) as own:
            own.load([entry(name), entry(name * 2)])
            own.remove([name])

    execute(store.address, "CREATE PUBLICATION ours FOR TABLE receipts, originals, links, methods")
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(write, "abc"))
    assert (store.info().images, store.problems()) == (3, [])


def test_a_newer_format_is_refused(store):
    execute(store.address, "UPDATE catalogue SET format = 99")
    with pytest.raises(CatalogueError, match=r"format 99.*upgrade"):
        open_store(store.address).holdings()


@pytest.mark.parametrize(
    "spell",
    [
        lambda url: url.replace("postgresql:", "postgres:"),
        lambda url: url.replace("postgresql:", "postgresql+psycopg:"),
        lambda url: f' "{url}"\r\n',
        lambda url: url.replace(f":{PASSWORD}", "") + f"?password={PASSWORD}",
        Path,
    ],
)
def test_urls_as_people_write_them(store, spell):
    with closing(open_store(spell(store.address))) as again:
        assert again.info().location == store.address.replace(f":{PASSWORD}", "")


@pytest.mark.parametrize(
    ("location", "words"),
    [
        ("postgresql://tester:sesame@{host}/postgres", "password authentication failed"),
        ("postgresql://tester:{password}@{host}/nowhere", '"nowhere" does not exist'),
        ("postgresql://tester:{password}@{host}/postgres", "no catalogue"),
        ("postgresql://tester:sesame@{closed}/postgres", "cannot be reached"),
    ],
)
def test_no_failure_shows_the_password(postgres, postgres_url, caplog, location, words):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "psycopg")
    host, closed = (f"127.0.0.1:{port}" for port in (postgres.port, free_port()))
    with pytest.raises(CatalogueError, match=words) as caught:
        open_store(location.format(host=host, closed=closed, password=PASSWORD)).holdings()
    assert "sesame" not in "".join(traceback.format_exception(caught.value)) + caplog.text


@pytest.mark.parametrize(
    ("location", "words"),
    [
        ("postgresql://me:open@sesame@host/db", "write @ as %40"),
        ("postgresql://me:sesame/open@host/db", "write @ as %40"),
        ("postgresql://me:12/sesame@host/db", "write @ as %40"),
        ("postgresql://me:%sesame@host/db", "write @ as %40"),
        ("postgresql://me:sesame/db", "must be like"),
        ("postgresql://host/db?password=open&sesame", "must be like"),
        ("postgresql://me:sesame@host/db?schema=a;b", "small letters"),
        ("host=host password=sesame", "a folder or a postgresql:// URL"),
    ],
)
def test_a_malformed_url_is_refused_unseen_before_any_connection(location, words):
    with pytest.raises(CatalogueError, match=words) as caught:
        open_store(location)
    assert "sesame" not in "".join(traceback.format_exception(caught.value))


def test_no_success_shows_the_password(store):
    with Catalogue(store.address) as catalogue:
        shown = repr([catalogue, catalogue.store, catalogue.handle, catalogue.info()])
    for arguments in (["info"], ["info", "--json"], ["check"]):
        shown += run(*arguments, "--catalogue", store.address).output
    assert "tester@127.0.0.1" in shown
    assert "sesame" not in shown


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(UsageError, match=r"pip install 'twinprint\[cluster\]'"):
        open_store("postgresql://127.0.0.1/any")


def test_a_catalogue_moves_to_postgres_and_back(postgres_url, tmp_path):
    first, last = tmp_path / "first", tmp_path / "last"
    photos = write_pictures(tmp_path / "photos", range(3))
    with Catalogue(first, jobs=1) as catalogue:
        catalogue.add(photos, methods=QUICK[1], label="mine")
        catalogue.mark_not_copy(*photos[:2])
    for source, target in ((first, postgres_url), (postgres_url, last)):
        run("export", tmp_path / "export", "--force", "--catalogue", source)
        run("import", tmp_path / "export", "--catalogue", target)
    [found] = records("find", photos[2], *QUICK, "--catalogue", postgres_url)
    assert [match["original"] for match in found["matches"]] == [str(photos[2])]
    with closing(open_store(first)) as before, closing(open_store(last)) as after:
        assert list(after.dump()) == list(before.dump())
        assert len(list(after.dump())) == 4
