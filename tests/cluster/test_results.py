"""A cluster gives what one machine gives."""

import io
from dataclasses import replace
from pathlib import Path

import pytest

from tests import sounds
from tests.cluster.tasks import survey
from tests.commands import QUICK, records, run
from tests.containers.holders import tarred
from tests.postgres import PASSWORD, execute
from tests.processes import wait_for
from tests.samples import clip, copy_of, jpeg, picture, write_pictures
from twinprint import Catalogue, UsageError
from twinprint.catalogue.joining import JOINED
from twinprint.evaluation.tunes import tune
from twinprint.methods import METHOD_NAMES


def encoded(image, quality=85):
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def contents(catalogue):
    return [
        (replace(entry.original, added=0), {f.method: f.id for f in entry.fingerprints})
        for entry in catalogue.store.dump()
    ]


def answers(catalogue, queries, method):
    return list(catalogue.find_each(queries, method=method, threshold=0))


@pytest.fixture
def pair(tmp_path, pool, postgres_url, cluster):
    with (
        Catalogue(tmp_path / "one", pool=pool) as one,
        Catalogue(postgres_url, pool=cluster) as many,
    ):
        yield one, many


def test_the_shards_are_spread_over_the_workers(dask, cluster):
    assert [shard for shard, _ in cluster.call(survey)] == [(0, 3), (1, 3), (2, 3)]
    # A worker that has only just joined is not yet on the others' lists.
    workers = {worker.pid for worker in dask.workers}
    wait_for(lambda: {keeper for _, keeper in cluster.call(survey)} == workers)


def test_align_judges_a_hit_against_its_rivals_in_every_shard(pair, tmp_path, dask):
    """Twelve originals share a logo: too many in the whole for it to count, but not in a shard."""
    folder = tmp_path / "originals"
    write_pictures(folder, range(12))
    logo = picture(99, (110, 110))

    def with_logo(seed):
        image = picture(seed)
        image.paste(logo, (10, 10))
        return encoded(image)

    for seed in range(20, 32):
        (folder / f"logo-{seed}.jpg").write_bytes(with_logo(seed))
    (folder / "trip.mp4").write_bytes(clip(1, seconds=4))
    queries = [
        copy_of(3),
        encoded(picture(5).crop((30, 20, 200, 160))),
        encoded(picture(21).rotate(20)),
        clip(1, seconds=2, crf=30),
        with_logo(77),
        jpeg(78),
    ]
    one, many = pair
    assert one.add(folder).counts == many.add(folder).counts == {"added": 25}
    assert contents(many) == contents(one)
    found = answers(many, queries, "align")
    assert found == answers(one, queries, "align")
    best = [result.matches[0].original.rpartition("/")[2] for result in found[:4]]
    assert best == ["003.jpg", "005.jpg", "logo-21.jpg", "trip.mp4"]
    assert PASSWORD not in dask.logs()


@pytest.mark.parametrize(
    "stored", sorted({name.partition(":")[0] for name in METHOD_NAMES} - {"align"})
)
def test_the_other_methods_agree_too(pair, stored):
    assert stored in JOINED
    filmed = stored == "macbeth-vote"
    originals = [clip(seed, seconds=2) if filmed else jpeg(seed) for seed in range(4)]
    queries = [clip(1, seconds=2, crf=28)] if filmed else [copy_of(1), jpeg(50)]
    if stored == "sound":
        originals = [sounds.encoded(tune(seed, 8)) for seed in range(4)]
        queries = [sounds.encoded(sounds.cut(tune(seed, 8), 2, 5), "mp3") for seed in (1, 50)]
    one, many = pair
    for number, original in enumerate(originals):
        one.add(original, name=str(number), methods=stored)
    many.store.create()
    many.store.load(one.store.dump())
    for method in (name for name in METHOD_NAMES if name.startswith(stored)):
        found = answers(many, queries, method)
        assert found == answers(one, queries, method)
        assert found[0].matches[0].original == "1"


def test_shards_follow_the_catalogue(postgres_url, cluster):
    with Catalogue(postgres_url, pool=cluster) as catalogue:
        catalogue.add(jpeg(1), name="first")
        assert catalogue.find(copy_of(2)) == []
        catalogue.add(jpeg(2), name="second")
        assert [match.original for match in catalogue.find(copy_of(2))] == ["second"]
        catalogue.remove("second")
        assert catalogue.find(copy_of(2)) == []


def test_a_shard_tells_of_a_damaged_fingerprint(postgres_url, cluster):
    with Catalogue(postgres_url, pool=cluster) as catalogue:
        catalogue.add(jpeg(1), name="first")
        execute(postgres_url, "UPDATE fingerprints SET data = 'x'")
        [warning] = catalogue.find_result(copy_of(1)).warnings
    assert "damaged" in warning


def test_the_commands_take_a_scheduler(dask, tmp_path, monkeypatch):
    """With a catalogue in a folder, which workers on this machine may share."""
    monkeypatch.chdir(tmp_path)
    write_pictures(tmp_path / "photos", range(3))
    (tmp_path / "photos" / "cut.jpg").write_bytes(jpeg(1)[:20])
    (tmp_path / "photos" / "notes.txt").write_text("No picture.")
    afar = "--scheduler", dask.address
    said = run("add", "photos", *QUICK, *afar, status=2).stdout
    assert said == "Added 3 originals; 1 failed; 1 skipped as not media.\n"
    assert "3 unchanged" in run("add", "photos", *QUICK, *afar, status=2).stdout
    found = records("find", "photos", *QUICK, *afar, "--shards", 2, status=2)
    assert found == records("find", "photos", *QUICK, "--jobs", 1, status=2)
    assert [len(each["matches"]) for each in found] == [1, 1, 1, 0, 0]


def test_dupes_takes_a_scheduler(dask, postgres_url, tmp_path):
    folder = tmp_path / "library"
    write_pictures(folder, range(4))
    (folder / "worse.jpg").write_bytes(copy_of(1))
    (folder / "crop.jpg").write_bytes(encoded(picture(2).crop((30, 20, 200, 160))))
    afar = "--scheduler", dask.address, "--catalogue", postgres_url, "--cache", tmp_path / "a"
    found = records("dupes", folder, "--related", *afar)
    assert found == records("dupes", folder, "--related", "--jobs", 1, "--cache", tmp_path / "b")
    assert found[0]["files"] == [str(folder / "001.jpg"), str(folder / "worse.jpg")]
    assert "crop.jpg" in str(found[1:])
    assert not list((tmp_path / "a").glob("*/related-*")), "other machines could not reach it"


def test_another_machine_may_not_share_a_folder(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: "laptop")
    with Catalogue(tmp_path / "one", pool=cluster) as catalogue:
        with pytest.raises(UsageError, match="folder on laptop; use a postgresql"):
            catalogue.add(jpeg(1), name="first")
        assert catalogue.info().originals == 0


def test_a_worker_never_reads_another_file_for_the_callers(cluster, tmp_path, monkeypatch):
    [path] = write_pictures(tmp_path, [1])
    mine = {"file_size": 5, "modified_ns": path.stat().st_mtime_ns}
    monkeypatch.setattr("twinprint.catalogue.sources.stamp", lambda _: mine)
    with Catalogue(tmp_path / "one", pool=cluster) as catalogue:
        [addition] = catalogue.add_each(path)
    assert "sees another file at this path" in str(addition.error)


def test_members_of_any_size_reach_distant_workers(dask, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.tar").write_bytes(tarred({"small.jpg": jpeg(1), "large.jpg": jpeg(2) + bytes(6 << 20)}))
    afar = "--scheduler", dask.address
    assert run("add", "a.tar", *QUICK, *afar).stdout == "Added 2 originals.\n"
    found = records("find", "a.tar", *QUICK, *afar)
    assert [each["member"] for each in found if each["matches"]] == ["small.jpg", "large.jpg"]
