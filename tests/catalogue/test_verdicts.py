"""The review page's verdicts travel in an export."""

import gzip
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.catalogue.test_transfer import rewrite
from tests.catalogue.test_upgrade import LIBRARY, STILL
from tests.samples import copy_of, jpeg
from tests.server.site import ok, serving
from twinprint import Catalogue, CatalogueError, FormatError, UsageError
from twinprint.server.state import check_state


def decided(site):
    flags, groups = (
        ok(site.get(f"/v1/{queue}", params={"status": "decided"})) for queue in ("review", "groups")
    )
    pairs = [flag["matches"] for flag in flags["uploads"]] + [g["copies"] for g in groups["groups"]]
    return [[pair["verdict"] for pair in each] for each in pairs]


def move(source, target, pool, file):
    with Catalogue(source, pool=pool) as old, Catalogue(target, pool=pool) as new:
        old.export_to(file, overwrite=True)
        new.import_from(file)
        assert check_state(new.store) == []


@pytest.fixture
def export(tmp_path, pool):
    """Of a catalogue whose page had verdicts in release 0.1.0."""
    with Catalogue(shutil.copytree(LIBRARY / "catalogue", tmp_path / "old"), pool=pool) as old:
        old.export_to(tmp_path / "export")
    return tmp_path / "export"


def test_verdicts_move_to_postgres_and_back_and_tokens_do_not(tmp_path, pool, postgres_url):
    with serving(tmp_path / "first", pool) as site:
        token = site.token("write")
        for seed, verdict in enumerate(("copy", "not-copy", None)):
            original = site.register(str(seed), jpeg(seed))
            flag = site.find(copy_of(seed), f"{verdict}.jpg", review=True)["review"]
            ok(site.put(f"/v1/review/{flag}/matches/{original['id']}", json={"verdict": verdict}))
    move(tmp_path / "first", postgres_url, pool, file := tmp_path / "export")
    assert token["id"].encode() not in gzip.decompress(file.read_bytes())
    move(postgres_url, tmp_path / "last", pool, file)
    for location in postgres_url, tmp_path / "last":
        with serving(location, pool) as site:
            site.find(copy_of(0), review=True)
            assert decided(site) == [["not-copy"], ["copy"]]
            assert ok(site.get("/v1/review"))["uploads"] == []


def test_the_first_releases_verdicts_are_exported(catalogue, export, pool):
    catalogue.import_from(export)
    with serving(catalogue.store.folder, pool) as site:
        site.find(STILL + b"\0", review=True)
        assert decided(site) == [["not-copy", "not-copy"], ["copy", "copy"], ["copy"]]


def test_an_import_that_fails_leaves_no_verdicts(catalogue, export):
    catalogue.add(jpeg(1), name="clip")
    with pytest.raises(UsageError, match="called clip"):
        catalogue.import_from(export)
    assert not (catalogue.store.folder / "server").exists()


@pytest.mark.parametrize(
    "change",
    [{"review": "tokens"}, {"key": "../a"}, {"record": []}, {"record": {"id": "../a"}}],
)
def test_an_export_brings_nothing_else_into_the_servers_state(catalogue, export, change):
    rewrite(export, lambda records: records[-2].update(change))
    with pytest.raises(FormatError, match="damaged at line"):
        catalogue.import_from(export)


def test_verdicts_that_cannot_be_read_are_not_left_out_in_silence(export, tmp_path, pool):
    (tmp_path / "old/server/state.sqlite").write_bytes(b"Not a database. " * 100)
    with (
        Catalogue(tmp_path / "old", pool=pool) as old,
        pytest.raises(CatalogueError, match="verdi"),
    ):
        old.export_to(tmp_path / "second")
    assert not (tmp_path / "second").exists()


def test_one_damaged_record_does_not_stop_a_backup(export, tmp_path, pool):
    with closing(sqlite3.connect(tmp_path / "old/server/state.sqlite")) as state, state:
        state.execute("UPDATE records SET json = substr(json, 9) WHERE collection = 'groups'")
    move(tmp_path / "old", tmp_path / "new", pool, export)
    assert gzip.decompress(export.read_bytes()).count(b'{"review":') == 2
