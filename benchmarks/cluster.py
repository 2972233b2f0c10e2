"""What a cluster costs beside one machine, and the sizes from which to plan one.

python -m benchmarks.cluster PHOTOS VIDEO...

It starts Postgres, a Dask scheduler and two workers on loopback, as the tests do.
"""

import io
import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
from PIL import Image

from benchmarks.clock import timed
from tests.cluster.dask import Dask
from tests.postgres import execute, running_postgres
from twinprint import Catalogue
from twinprint.cluster import Cluster
from twinprint.methods import DEFAULT_METHOD, get_method

ORIGINALS, QUERIES, WARM_UP = 600, 100, 10
REST = 5
"""Seconds."""


def role(process):
    if process.pid == os.getpid():
        return "command"
    if process.name() == "postgres":
        return "Postgres"
    words = process.cmdline()
    return f"Dask {words[3]}" if words[1:3] == ["-m", "dask"] else "decoders and shards"


def spent():
    seconds = Counter()
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        seconds[role(process)] += sum(process.cpu_times()[:2])
    return seconds


@contextmanager
def reported(title, count):
    """Dask uses CPU time even at rest. That is no cost of a file, so it is taken off."""
    before, start = spent(), time.monotonic()
    yield
    after, elapsed = spent(), time.monotonic() - start
    time.sleep(REST)
    resting = {name: rest / REST for name, rest in (spent() - after).items() if "Dask" in name}
    costs = {
        name: 1000 * (seconds - elapsed * resting.get(name, 0)) / count
        for name, seconds in (after - before).items()
    }
    parts = ", ".join(f"{name} {cost:.1f}" for name, cost in sorted(costs.items()))
    print(f"{title:34}{sum(costs.values()):7.1f} ms: {parts}")


def halved(path):
    buffer = io.BytesIO()
    Image.open(path).convert("RGB").reduce(2).save(buffer, "JPEG")
    return buffer.getvalue()


def time_adding(title, catalogue, photos):
    catalogue.add(photos[:WARM_UP])
    with reported(f"add, {title}", ORIGINALS - WARM_UP):
        catalogue.add(photos[WARM_UP:ORIGINALS])


def time_finding(title, catalogue, queries):
    results = []
    for kind, sources in queries.items():
        list(catalogue.find_each(sources[:WARM_UP]))
        with reported(f"find {kind}, {title}", len(sources)):
            results += catalogue.find_each(sources, threshold=0)
    return results


def print_sizes(unit, count, store, before):
    """Of the fingerprints that were added after `before`, the store's size and last serial."""
    method = get_method(DEFAULT_METHOD)
    ids = store.fingerprint_ids(method.name, after=before[1])
    fingerprints = [store.fetch(id_).data for id_ in ids]
    keys, seconds = timed(lambda: sum(method.keys(each).nbytes for each in fingerprints))
    print(
        f"{unit}: {(extent(store)[0] - before[0]) / count:,.0f} bytes in Postgres, "
        f"{keys / count:,.0f} bytes of keys, {seconds / count:.4f} s to derive them"
    )


def extent(store):
    execute(store.address, "VACUUM")
    return store.info().disk_bytes, store.revision(DEFAULT_METHOD).last_serial


def main(folder, *videos):
    photos = sorted(Path(folder).iterdir())[::3]
    queries = {
        "copies": [halved(path) for path in photos[:QUERIES]],
        "strangers": photos[ORIGINALS : ORIGINALS + QUERIES],
    }
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TWINPRINT_CACHE"] = scratch
        with Catalogue(Path(scratch, "one"), jobs=2) as catalogue:
            time_adding("one machine", catalogue, photos)
            expected = time_finding("one machine", catalogue, queries)
        with running_postgres() as postgres, closing(Dask(Path(scratch))) as dask:
            dask.fill(2)
            for shards in (2, 8):
                with (
                    Cluster(dask.address, shards=shards) as cluster,
                    Catalogue(postgres.url, pool=cluster) as catalogue,
                ):
                    if not catalogue.store.exists():
                        catalogue.store.create()
                        before = extent(catalogue.store)
                        time_adding("cluster", catalogue, photos)
                        print_sizes("A picture", ORIGINALS, catalogue.store, before)
                    found = time_finding(f"{shards} shards", catalogue, queries)
                    equal = sum(a == b for a, b in zip(found, expected, strict=True))
                    print(f"{equal} of {len(expected)} results equal one machine's.")
            with Catalogue(postgres.url, jobs=1) as catalogue:
                time_videos(catalogue, videos)


def time_videos(catalogue, videos):
    before, started = extent(catalogue.store), spent()
    catalogue.add(videos)
    seconds = (spent() - started).total()
    hours = sum(catalogue.original(path).duration for path in videos) / 3600
    print(f"add, {60 * hours:.1f} minutes of video: {seconds / hours:.0f} s of CPU an hour")
    print_sizes("An hour of video", hours, catalogue.store, before)


if __name__ == "__main__":
    main(*sys.argv[1:])
