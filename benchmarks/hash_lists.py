"""A large hash list: import, sync, a cold `find` and kills, beside `threatexchange`'s index.

python -m benchmarks.hash_lists WORK_FOLDER [--hashes N] [--kills N] [--only sqlite|postgres|peer]

Linux only. Times are CPU time, the workers' and the Postgres server's included.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.costs import measure
from tests import samples
from tests.postgres import running_postgres
from twinprint import Catalogue
from twinprint.media import open_media
from twinprint.methods.pdq.comparison import MATCH_DISTANCE
from twinprint.methods.pdq.hashes import still_fingerprint
from twinprint.methods.pdq.sampling import hash_media
from twinprint.store import open_store

FEW, QUERIES, STARTS = 200, 200, 5

_ANNOUNCED_SYNC = """
import os, sys
from twinprint.catalogue import transfer
from twinprint.store import open_store
from twinprint.store.sql import lists
lists.apply = lambda *given, apply=lists.apply: print(flush=True) or apply(*given)
order = transfer.Import(collection="partner", sync=True)
transfer.import_list(open_store(sys.argv[1]), open(sys.argv[2], "rb"), "", "", order)
os._exit(0)
"""
_PEER_BUILD = """
import csv, sys
from threatexchange.signal_type.pdq.pdq_index import PDQIndex
with open(sys.argv[1]) as source, open(sys.argv[2], "wb") as out:
    entries = ((row["hash"], (row["id"], row["label"])) for row in csv.DictReader(source))
    PDQIndex.build(entries).serialize(out)
"""
_PEER_FIND = """
import pathlib, sys
from threatexchange.signal_type.pdq.pdq_index import PDQIndex
from threatexchange.signal_type.pdq.signal import PdqSignal
with open(sys.argv[1], "rb") as file:
    assert PDQIndex.deserialize(file).query(PdqSignal.hash_from_file(pathlib.Path(sys.argv[2])))
"""


def write_lists(work, count):
    """Random hashes and the query's. The new list retracts 1% of the old, and adds as many."""
    (work / "query.jpg").write_bytes(samples.copy_of(1))
    change = count // 100
    hashes = np.random.default_rng(0).integers(0, 256, (count + change, 32), np.uint8)
    with open_media(samples.jpeg(1)) as media:
        hashes[change] = hash_media(media).bits[0]
    ids = np.random.default_rng(1).permutation(len(hashes)) + 10**15
    parts = {"old": (0, count), "new": (change, count + change), "few": (change, change + FEW)}
    for name, span in parts.items():
        with (work / f"{name}.csv").open("w") as file:
            file.write("hash,id,label\n")
            file.writelines(f"{hashes[n].tobytes().hex()},{ids[n]},spam\n" for n in range(*span))
    return hashes[change:], ids[change:]


def command(*arguments, location):
    return [sys.executable, "-m", "twinprint", *map(str, arguments), "--catalogue", str(location)]


def sync(path, location):
    return command("import", path, "--collection", "partner", "--sync", location=location)


def cost(arguments, server=None):
    """CPU seconds, seconds by the clock, and megabytes outside the server."""
    before, start = _server_seconds(server), time.monotonic()
    spent = measure(*arguments)
    elapsed = time.monotonic() - start
    return spent.seconds + _server_seconds(server) - before, elapsed, spent.megabytes


def show(what, figures):
    print(
        "{}: {:.2f} s of CPU, {:.2f} s by the clock, {:.0f} MB".format(what, *figures), flush=True
    )


def show_finds(few, many, server=None):
    runs = np.array([[cost(each, server) for each in (few, many)] for _ in range(STARTS)])
    small, large = ([*map(median, runs[:, n].T)] for n in (0, 1))
    show(f"  find among {FEW}", small)
    show(f"  find among all ({large[0] / small[0]:.2f} times)", large)


def compare_answers(location, hashes, ids):
    """Queries at 0 to 39 bits from an entry, against a scan of the list itself."""
    rng, agreed, hits = np.random.default_rng(2), 0, 0
    words = hashes.view(np.uint64).T.copy()
    with Catalogue(location, jobs=1) as catalogue:
        for number, row in enumerate(rng.integers(len(hashes), size=QUERIES)):
            query = hashes[row] ^ np.packbits(rng.permutation(256) < number % 40)
            distances = np.bitwise_count(words ^ query.view(np.uint64)[:, None]).sum(0, np.uint16)
            truth = set(map(str, ids[distances <= MATCH_DISTANCE]))
            result = catalogue.find_fingerprint(still_fingerprint(query.tobytes()), method="pdq")
            agreed += {match.original for match in result.matches} == truth
            hits += len(truth)
    print(f"  {agreed} of {QUERIES} answers equal exhaustive search's, which has {hits} matches")


def kill_syncs(work, location, kills):
    """SIGKILL at random moments of the writing of a sync, between two lists that share nothing."""
    lists = []
    for seed in 0, 1:
        chance = random.Random(seed)
        lists.append({f"{seed}-{n}": chance.randbytes(32).hex() for n in range(5000)})
        lines = (f"{digits},{name}\n" for name, digits in lists[-1].items())
        (work / f"{seed}.csv").write_text("".join(lines))

    def run(number, patience=None):
        """Gives the seconds from its first write to its end."""
        arguments = [sys.executable, "-c", _ANNOUNCED_SYNC, location, work / f"{number}.csv"]
        with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            start = time.monotonic()
            with suppress(subprocess.TimeoutExpired):
                process.wait(patience)
            process.kill()
        return time.monotonic() - start

    run(1)
    whole, held, changed = run(0), 0, 0
    for _ in range(kills):
        run(1 - held, random.uniform(0, 1.3 * whole))
        with closing(open_store(location)) as store:
            store.configure("partner")  # This waits for a commit that is under way.
            names = {each.name for each in store.originals(limit=10**6)}
            now = [set(each) for each in lists].index(names)  # It raises for any third state.
            assert not store.problems()
        held, changed = now, changed + (now != held)
    print(f"  {kills} kills left the old list {kills - changed} times and the new one {changed}")


def run_store(work, locations, truth, kills, server=None):
    many, few, killed = locations
    if truth:
        show("  import", cost(sync(work / "old.csv", many), server))
        show("  sync", cost(sync(work / "new.csv", many), server))
        cost(sync(work / "few.csv", few))
        finds = (command("find", work / "query.jpg", location=each) for each in (few, many))
        show_finds(*finds, server)
        compare_answers(many, *truth)
    if kills:
        kill_syncs(work, killed, kills)


def run_peer(work):
    """It has no sync: its index is built again."""
    build = sys.executable, "-c", _PEER_BUILD
    show("  build", cost([*build, work / "new.csv", work / "many.index"]))
    cost([*build, work / "few.csv", work / "few.index"])
    find = sys.executable, "-c", _PEER_FIND
    show_finds(*([*find, work / f"{each}.index", work / "query.jpg"] for each in ("few", "many")))


def _server_seconds(server):
    """Of the server's processes, those that have ended included."""
    if not server:
        return 0
    time.sleep(0.2)
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    stats = (Path(f"/proc/{pid}/stat").read_text() for pid in (server.pid, *children))
    ticks = sum(int(n) for stat in stats for n in stat.rpartition(")")[2].split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--hashes", type=int, default=1_000_000, help="0 leaves only the kills")
    parser.add_argument("--kills", type=int, default=40)
    parser.add_argument("--only", choices=["sqlite", "postgres", "peer"])
    given = parser.parse_args()
    (work := given.work / "hash-lists").mkdir(parents=True)
    os.environ["TWINPRINT_CACHE"] = str(work / "cache")
    names = "many", "few", "killed"
    try:
        truth = given.hashes and write_lists(work, given.hashes)
        if given.only in (None, "sqlite"):
            print("SQLite")
            run_store(work, [work / name for name in names], truth, given.kills)
        if given.only in (None, "postgres"):
            print("Postgres")
            with running_postgres(buffers="128MB") as server:
                urls = [f"{server.url}?schema=twinprint_{name}" for name in names]
                run_store(work, urls, truth, given.kills, server)
        if truth and given.only in (None, "peer"):
            print("threatexchange")
            run_peer(work)
    finally:
        shutil.rmtree(work)


if __name__ == "__main__":
    main()
