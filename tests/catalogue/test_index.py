"""Index files derive from the database: they can be lost, and are seldom rewritten."""

import shutil

import pytest

from tests.samples import copy_of, jpeg, write_pictures
from twinprint import Catalogue
from twinprint.index import live
from twinprint.methods import get_method


@pytest.fixture(scope="module")
def filled(tmp_path_factory, pool):
    """A catalogue with an index file, whose media is gone."""
    folder = tmp_path_factory.mktemp("filled")
    with Catalogue(folder / "catalogue", pool=pool) as catalogue:
        catalogue.add(write_pictures(folder / "photos", range(40)))
        # A slow add saves several files, and a rebuild of so few originals makes one.
        shutil.rmtree(folder / "catalogue" / "index")
        catalogue.check()
        catalogue.export_to(folder / "export")
    shutil.rmtree(folder / "photos")
    return folder


@pytest.fixture
def catalogue(filled, tmp_path, pool):
    shutil.copytree(filled / "catalogue", tmp_path / "catalogue")
    with Catalogue(tmp_path / "catalogue", pool=pool) as catalogue:
        yield catalogue


def index_files(catalogue):
    return {path: path.read_bytes() for path in catalogue.store.folder.rglob("*.keys")}


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


HARMS = {
    "deleted": lambda path: path.unlink(),
    "folder deleted": lambda path: shutil.rmtree(path.parent.parent),
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "one bit": flip_a_bit,
    "from an earlier release": lambda path: path.rename(path.with_name(f"0-{'0' * 64}.keys")),
}


@pytest.mark.parametrize("harm", HARMS)
def test_the_next_search_rebuilds_a_harmed_file(catalogue, harm):
    before = index_files(catalogue)
    [path] = before
    HARMS[harm](path)
    [match] = catalogue.find(copy_of(7))
    assert match.original.endswith("007.jpg")
    assert index_files(catalogue) == before
    assert catalogue.check() == []


def test_check_rebuilds_too(catalogue):
    before = index_files(catalogue)
    flip_a_bit(*before)
    assert (catalogue.check(), index_files(catalogue)) == ([], before)


def test_workers_share_a_rebuild(catalogue, monkeypatch):
    shutil.rmtree(catalogue.store.folder / "index")
    monkeypatch.setattr(live, "_CHUNK", 4)
    method, derived = get_method("align"), []
    keys = method.keys

    def keys_while_another_worker_overtakes(fingerprint):
        derived.append(fingerprint)
        if len(derived) == 1:
            live.LiveIndex(catalogue.store, get_method("align")).reconcile()
        return keys(fingerprint)

    monkeypatch.setattr(method, "keys", keys_while_another_worker_overtakes)
    assert len(live.LiveIndex(catalogue.store, method).reconcile()) == 40
    assert len(derived) == 4


def test_searching_works_where_no_file_can_be_written(catalogue):
    shutil.rmtree(catalogue.store.folder / "index")
    (catalogue.store.folder / "index").touch()
    assert len(catalogue.find(copy_of(7))) == 1


def test_one_original_more_or_less_rewrites_nothing(catalogue):
    before = {path: path.stat().st_ino for path in index_files(catalogue)}
    catalogue.add(jpeg(500), name="new")
    catalogue.remove(next(catalogue.originals()).name)
    assert [match.original for match in catalogue.find(copy_of(500))] == ["new"]
    assert catalogue.find(copy_of(0)) == []
    assert {path: path.stat().st_ino for path in before} == before


def test_small_files_are_merged(catalogue):
    for seed in range(500, 520):
        catalogue.add(jpeg(seed), name=str(seed))
    files = index_files(catalogue)
    assert len(files) < 16
    assert [match.original for match in catalogue.find(copy_of(500))] == ["500"]
    assert index_files(catalogue) == files


def test_removing_most_originals_frees_their_space(catalogue):
    before = sum(map(len, index_files(catalogue).values()))
    catalogue.remove([original.name for original in catalogue.originals()][:25])
    assert len(catalogue.find(copy_of(30))) == 1
    assert sum(map(len, index_files(catalogue).values())) < before / 2


def test_another_catalogues_file_is_not_believed(catalogue, tmp_path, pool):
    with Catalogue(tmp_path / "other", pool=pool) as other:
        other.add(jpeg(500), name="mine")
        shutil.copytree(
            catalogue.store.folder / "index", other.store.folder / "index", dirs_exist_ok=True
        )
        assert (len(other.find(copy_of(500))), other.find(copy_of(7))) == (1, [])


def test_an_import_is_indexed(filled, tmp_path, pool):
    with Catalogue(tmp_path / "imported", pool=pool) as imported:
        imported.import_from(filled / "export")
        assert len(index_files(imported)) == 1
