"""CPU time of `add` and `find` on pictures, beside pdqhash and imagehash, and bytes stored.

    python -m benchmarks.stills_cost CORPUS

CORPUS holds `photos/` and `large/`. The peer runs in the catalogue's own worker, and the two take
turns with a few files, so that they meet the same load. Start-up is left out.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.clock import with_worker
from benchmarks.costs import folder_bytes
from twinprint import Catalogue
from twinprint.cli.output import table

ROUND = 50


def run_peer(name, paths):
    import imagehash
    import pdqhash

    for path in paths:
        with Image.open(path) as image:
            if name == "pdqhash":
                pdqhash.compute(np.asarray(image.convert("RGB")))
            elif name == "imagehash":
                imagehash.phash(image)
            else:
                image.draft("RGB", (192, 192))
                image.load()


def rows(catalogue, task, ours, paths, *peers):
    """`ours` takes some paths and gives a result for each. The first file only warms up."""
    contestants = {name: partial(catalogue.pool.call, run_peer, name) for name in peers}
    results = []
    contestants["ours"] = lambda some: results.extend(ours(some))
    spent = dict.fromkeys(contestants, 0.0)
    for work in contestants.values():
        work(paths[:1])
    for start in range(1, len(paths), ROUND):
        for name, work in contestants.items():
            before = with_worker(catalogue)
            work(paths[start : start + ROUND])
            spent[name] += 1000 * (with_worker(catalogue) - before) / (len(paths) - 1)
    matched = str(sum(bool(r.matches) for r in results)) if task.startswith("find") else ""
    for name in peers:
        times = f"{spent['ours']:.1f}", f"{name} {spent[name]:.1f}"
        yield [task, str(len(paths)), *times, f"{spent['ours'] / spent[name]:.2f}", matched]


def distinct_files(paths, count, work):
    """The same pictures again and again, with other bytes at the end so that none is skipped."""
    copies = [work / f"large-{number}.jpg" for number in range(count)]
    for number, copy in enumerate(copies):
        copy.write_bytes(paths[number % len(paths)].read_bytes() + bytes(number))
    return copies


def resized(path, work):
    with Image.open(path) as image:
        image.resize([round(0.6 * side) for side in image.size]).save(work / path.name, quality=80)
    return work / path.name


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--method", default="align")
    parser.add_argument("--photos", type=int, default=1700, help="to register")
    parser.add_argument("--large", type=int, default=32, help="camera photos to register")
    parser.add_argument("--queries", type=int, default=200, help="of each kind")
    options = parser.parse_args()
    photos = sorted((options.corpus / "photos").iterdir())
    originals, strangers = photos[: options.photos], photos[options.photos :][: options.queries]
    unedited = originals[: options.queries]
    with tempfile.TemporaryDirectory() as folder, Catalogue(Path(folder, "all"), jobs=1) as ours:
        work = Path(folder)
        add = partial(ours.add_each, methods=options.method)
        find = partial(ours.find_each, method=options.method)
        large = distinct_files(sorted((options.corpus / "large").iterdir()), options.large, work)
        lines = [["Task", "Files", "ms a file", "Peer, ms", "Ratio", "Matched"]]
        lines += rows(ours, "add photos", add, originals, "pdqhash")
        stored = folder_bytes(work / "all") / len(originals)
        lines += rows(ours, "find unedited", find, unedited, "pdqhash")
        lines += rows(ours, "find resized", find, [resized(p, work) for p in unedited], "pdqhash")
        lines += rows(ours, "find stranger", find, strangers, "pdqhash")
        lines += rows(ours, "add large", add, large, "imagehash", "reduced decode")
        table(lines)
        print(f"The catalogue's folder holds {stored:,.0f} bytes for each picture.")


if __name__ == "__main__":
    # Workers find a function by its module's name, and this module is `__main__` here.
    from benchmarks import stills_cost

    stills_cost.main()
