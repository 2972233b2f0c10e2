"""An original is its content: a path may come to hold another, and a content may have many."""

import random
import shutil
from pathlib import Path

import pytest

from tests.commands import QUICK, records, run
from tests.samples import clip, copy_of, jpeg, write_pictures
from twinprint import Catalogue, UsageError

LCS = QUICK[1]


@pytest.fixture(params=["sqlite", "postgres"])
def catalogue(request, tmp_path, pool, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("twinprint.catalogue.catalogue.Pool", lambda *_, **__: _Lent(pool))
    location = "catalogue" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    monkeypatch.setenv("TWINPRINT_CATALOGUE", location)
    with Catalogue(pool=pool) as catalogue:
        yield catalogue


class _Lent:
    """Spares each command the start of a worker."""

    def __init__(self, pool):
        self._pool = pool

    def __getattr__(self, name):
        return (lambda: None) if name == "close" else getattr(self._pool, name)


def add(catalogue, source, **options):
    return list(catalogue.add_each(source, methods=LCS, **options))


def found(catalogue, query):
    names = [match.original for match in catalogue.find(query, method=LCS)]
    return [(short(name), catalogue.original(name).label) for name in names]


def short(name):
    return name.removeprefix(f"{Path.cwd()}/")


def listed(catalogue):
    return {short(each.name): each.label for each in catalogue.originals()}


def test_a_camera_reuses_a_name(catalogue):
    (path := Path("DSC_0001.jpg")).write_bytes(jpeg(1))
    add(catalogue, path, label="wedding")
    earlier = f"DSC_0001.jpg (earlier {catalogue.original(path).digest[:8]})"
    path.write_bytes(jpeg(2))
    result = run("add", *QUICK, path)
    assert result.stdout == "Added 1 original.\n"
    assert (
        f"new content; the earlier original is kept as {Path(earlier).absolute()}" in result.stderr
    )
    assert found(catalogue, copy_of(1)) == [(earlier, "wedding")]
    assert found(catalogue, copy_of(2)) == [("DSC_0001.jpg", None)]
    path.unlink()
    run("remove", "--missing", ".")
    assert listed(catalogue) == {earlier: "wedding"}
    assert run("remove", earlier).stdout == "Removed 1 original.\n"
    assert listed(catalogue) == {}


def test_a_video_is_cut_short(catalogue):
    (path := Path("film.mp4")).write_bytes(clip(1, 4))
    add(catalogue, path, label="whole")
    path.write_bytes(clip(1, 2))
    [said] = records("add", *QUICK, path)
    assert (said["status"], said["original"]) == ("added", said["name"])
    kept = catalogue.original(said["earlier"])
    assert (kept.label, round(kept.duration)) == ("whole", 4)


def test_a_name_is_reused_and_goes_back_to_its_content(catalogue):
    add(catalogue, jpeg(1), name="logo", label="first")
    added = catalogue.original("logo").added
    summary = catalogue.add(jpeg(2), methods=LCS, name="logo", label="second")
    [(earlier, lost)] = summary.earlier.items()
    assert (lost, listed(catalogue)) == ("logo", {earlier: "first", "logo": "second"})
    [back] = add(catalogue, jpeg(1), name="logo")
    assert (back.status, back.moved_from) == ("moved", earlier)
    assert listed(catalogue) == {"logo": "first", back.earlier: "second"}
    assert catalogue.original("logo").added == added


@pytest.mark.parametrize("length", [0, 30_000])
def test_two_files_swap_names(catalogue, length):
    for seed, name in enumerate("ab"):
        Path(f"{name}.jpg").write_bytes(jpeg(seed).ljust(length, b"\0"))
        add(catalogue, f"{name}.jpg", label=f"was {name}")
    for old, new in ("a", "c"), ("b", "a"), ("c", "b"):
        Path(f"{old}.jpg").rename(f"{new}.jpg")
    assert "(earlier" not in run("add", *QUICK, "a.jpg", "b.jpg").stderr
    assert listed(catalogue) == {"a.jpg": "was b", "b.jpg": "was a"}
    assert [each["also_at"] for each in records("list")] == [[], []]


def test_a_move_to_another_disk_keeps_label_and_marks(catalogue):
    write_pictures(Path("old"), [1])
    add(catalogue, "old", label="mine")
    catalogue.mark_not_copy(copy_of(1), "old/001.jpg")
    shutil.copytree("old", "new")
    shutil.rmtree("old")
    [moved] = add(catalogue, "new")
    assert (moved.status, short(moved.moved_from)) == ("moved", "old/001.jpg")
    assert found(catalogue, jpeg(1, 70)) == [("new/001.jpg", "mine")]
    assert found(catalogue, copy_of(1)) == []
    assert catalogue.remove("new/001.jpg") == 1


@pytest.mark.parametrize(
    "tidy", [("remove", "--missing", "old"), ("remove", "-r", "old"), ("add", *QUICK, "new")]
)
def test_a_copy_to_another_disk_outlasts_the_first(catalogue, tidy):
    write_pictures(Path("old"), [1, 2])
    add(catalogue, "old", label="mine")
    shutil.copytree("old", "new")
    said = run("add", *QUICK, "new").stdout
    assert said == "Added 0 originals; 2 already registered at another path.\n"
    assert [each.status for each in add(catalogue, ["old", "new"])] == ["unchanged"] * 4
    assert found(catalogue, copy_of(1)) == [("old/001.jpg", "mine")]
    assert f"also at     {Path('new/001.jpg').absolute()}" in run("list").stdout
    shutil.rmtree("old")
    assert list(catalogue.missing()) == []
    run(*tidy)
    assert listed(catalogue) == {"new/001.jpg": "mine", "new/002.jpg": "mine"}
    shutil.rmtree("new")
    assert len(records("remove", "--missing", ".")) == 2


def test_an_original_goes_with_its_last_path(catalogue):
    for name in "abc":
        Path(f"{name}.jpg").write_bytes(jpeg(1))
        add(catalogue, f"{name}.jpg")
    assert "Kept at another path: 1 original" in run("remove", "b.jpg").stderr
    assert [len(each["also_at"]) for each in records("list")] == [1]
    assert catalogue.remove(["a.jpg", "c.jpg"]) == 1
    assert catalogue.store.holdings() == {}


def test_a_chosen_name_follows_its_file(catalogue):
    [path] = write_pictures(Path("old"), [1])
    add(catalogue, path, name="pier", label="mine")
    shutil.copytree("old", "new")
    assert [each.original for each in add(catalogue, "new")] == ["pier"]
    shutil.rmtree("old")
    run("remove", "--missing", "pier")
    assert [each.status for each in add(catalogue, "new")] == ["moved"]
    assert short(catalogue.original("pier").path) == "new/001.jpg"
    assert (catalogue.remove("pier"), catalogue.original("new/001.jpg")) == (1, None)


def test_a_second_label_or_name_makes_a_second_original(catalogue):
    for client in "ab":
        write_pictures(Path(client), [1])
        add(catalogue, client, label=client)
    add(catalogue, jpeg(1), name="pier")
    assert listed(catalogue) == {"a/001.jpg": "a", "b/001.jpg": "b", "pier": "a"}


def test_an_import_forgets_nothing_and_doubles_nothing(catalogue, pool):
    [path] = write_pictures(Path("photos"), [1])
    add(catalogue, path, label="first")
    catalogue.export_to("monday")
    path.write_bytes(jpeg(2))
    add(catalogue, [path, shutil.copy(path, "spare.jpg")], label="second")
    catalogue.export_to("tuesday")
    whole = list(catalogue.store.dump())
    assert catalogue.import_from("monday").counts == {"unchanged": 1}
    assert list(catalogue.store.dump()) == whole
    with Catalogue("other", pool=pool) as other:
        other.import_from("monday")
        with pytest.raises(UsageError, match="keeps both"):
            other.import_from("tuesday")
        other.import_from("tuesday", replace=True)
        assert list(other.store.dump()) == whole


def test_a_replaced_entry_of_a_hash_list_stays(catalogue):
    for hash_, label in ("5a", "first"), ("c3", "second"), ("5a", "first"):
        Path("list.csv").write_text(f"hash,name,label\n{hash_ * 32},case 7,{label}\n")
        catalogue.import_from("list.csv", replace=True)
    assert list(listed(catalogue).values()) == ["first", "second"]


@pytest.mark.parametrize("seed", range(4))
def test_no_history_of_files_loses_doubles_or_relabels_an_original(catalogue, seed):
    chance, contents = (
        random.Random(seed),
        [jpeg(n).ljust(30_000 * (n % 2), b"\0") for n in range(5)],
    )
    (folder := Path("photos")).mkdir()
    paths, labels = [folder / f"{n}.jpg" for n in range(5)], {}
    for _ in range(25):
        for _ in range(chance.randint(1, 3)):
            path, other = chance.sample(paths, 2)
            if path.exists() and chance.random() < 0.5:
                chance.choice([shutil.copy, Path.replace, lambda a, _: a.unlink()])(path, other)
            else:
                path.unlink(missing_ok=True)
                path.write_bytes(chance.choice(contents))
        present = [path for path in paths if path.exists()]
        for path in chance.sample(present, len(present)):
            add(catalogue, path, force=True)
            if (new := catalogue.original(path)).digest not in labels:
                assert new.label is None
                labels[new.digest] = f"content {contents.index(path.read_bytes())}"
                catalogue.set_label(path, labels[new.digest])
        assert sorted((o.digest, o.label) for o in catalogue.originals()) == sorted(labels.items())
        for path in present:
            assert catalogue.original(path).label == f"content {contents.index(path.read_bytes())}"
    assert catalogue.store.problems() == []
