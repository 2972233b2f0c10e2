"""What goes wrong in the middle of a job."""

import signal
import sys
from collections import Counter
from contextlib import closing

import pytest

from tests.cluster.dask import Dask
from tests.cluster.tasks import decode
from tests.commands import run
from tests.postgres import PASSWORD
from tests.processes import free_port
from tests.samples import write_pictures
from twinprint import Catalogue, extras
from twinprint.cluster import Cluster, ClusterError, client
from twinprint.workers import WorkerError, WorkerTimeout

MISHAPS = {
    "a worker is killed": lambda dask, postgres: dask.end_a_worker(),
    "a worker is stopped": lambda dask, postgres: dask.end_a_worker(signal.SIGTERM),
    "Postgres crashes": lambda dask, postgres: postgres.restart(),
}


def interrupted(each, paths, mishap):
    """`each(paths)`, with a mishap once some files are done, some begun and some not yet given."""
    done, struck = [], []

    def sources():
        for path in paths:
            if done and not struck:
                struck.append(mishap())
            yield path

    for outcome in each(sources()):
        done.append(outcome)
    assert struck
    return done


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """More than a cluster of two takes ahead."""
    return write_pictures(tmp_path_factory.mktemp("photos"), range(36))


@pytest.mark.parametrize("mishap", MISHAPS)
def test_add_loses_and_doubles_nothing(dask, cluster, postgres, postgres_url, photos, mishap):
    with Catalogue(postgres_url, pool=cluster) as catalogue:
        done = interrupted(catalogue.add_each, photos, lambda: MISHAPS[mishap](dask, postgres))
        assert [(each.name, each.status) for each in done] == [(str(p), "added") for p in photos]
        assert Counter(each.name for each in catalogue.originals()) == Counter(map(str, photos))
        assert catalogue.info().methods == {"align": len(photos)}
        assert catalogue.store.problems() == []
    assert PASSWORD not in dask.logs()


@pytest.mark.parametrize("mishap", ["a worker is killed", "Postgres crashes"])
def test_find_loses_and_doubles_nothing(
    dask, cluster, pool, postgres, postgres_url, photos, mishap
):
    with Catalogue(postgres_url, pool=pool) as catalogue:
        catalogue.add(photos[::2])
        expected = list(catalogue.find_each(photos))
    with Catalogue(postgres_url, pool=cluster) as catalogue:
        done = interrupted(catalogue.find_each, photos, lambda: MISHAPS[mishap](dask, postgres))
    assert done == expected
    assert [len(result.matches) for result in done] == [1, 0] * (len(photos) // 2)


def test_a_crash_or_a_hang_costs_one_file_and_no_dask_worker(dask, cluster):
    crash, fine = (cluster.submit(decode, how) for how in ("crash", "fine"))
    with pytest.raises(WorkerError, match=r"crashed \(segmentation fault"):
        crash.result()
    with Cluster(dask.address, time_limit=0.5) as hasty, pytest.raises(WorkerTimeout):
        hasty.call(decode, "hang")
    assert [fine.result(), cluster.call(decode, "fine")] == ["fine", "fine"]
    assert [worker.poll() for worker in dask.workers] == [None, None]


def test_a_job_ends_when_its_workers_or_its_scheduler_have_gone(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "PATIENCE", 0)
    with closing(Dask(tmp_path)) as dask:
        dask.fill(0)
        with pytest.raises(ClusterError, match="no workers"):
            Cluster(dask.address)
        dask.fill(1)
        with Cluster(dask.address) as cluster:
            dask.end_a_worker()
            with pytest.raises(ClusterError, match="no workers"):
                cluster.call(decode, "hang")
        dask.fill(1)
        with Cluster(dask.address) as cluster:
            future = cluster.submit(decode, "hang")
            dask.scheduler.kill()
            with pytest.raises(ClusterError, match="has gone"):
                future.result()


def test_another_release_is_refused(cluster, monkeypatch):
    job = client.Job
    monkeypatch.setattr(client, "Job", lambda *fields: job(*fields, release="0.0.1"))
    with pytest.raises(ClusterError, match="install one release everywhere"):
        cluster.call(decode, "fine")


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("127.0.0.1:{port}", "No Dask scheduler answers"),
        ("http://127.0.0.1:{port}", "No Dask scheduler answers"),
        ("", "address is empty"),
    ],
)
def test_a_wrong_address_is_named(tmp_path, monkeypatch, address, words):
    monkeypatch.setattr(client, "_CONNECTING", 0.2)
    said = run("add", tmp_path, "--scheduler", address.format(port=free_port()), status=2).stderr
    assert words in said
    assert not (tmp_path / "default.twinprint").exists()


def test_without_the_extra_the_error_says_what_to_install(dask, tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    monkeypatch.delitem(sys.modules, "twinprint.cluster")
    for arguments in ([tmp_path, "--scheduler", dask.address], ["s3://bucket"]):
        assert "pip install 'twinprint[cluster]'" in run("add", *arguments, status=2).stderr
