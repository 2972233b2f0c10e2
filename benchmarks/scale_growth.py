"""Grow one catalogue from two thousand originals to a million, and keep a copy at each size."""

import json
import os
import shutil

from benchmarks.scale_pictures import make_pictures
from benchmarks.scale_synthetic import Blender, add_synthetic
from twinprint import Catalogue

REAL = 2_000, 10_000
"""These sizes are reached through `add`."""
SYNTHETIC = (1_000_000,)


def grow(corpus, data, work):
    """The catalogue of each size is `work/SIZE`. What its last step cost is in `work/SIZE.json`."""
    copied = {truth.original for query in data.queries for truth in query.truth}
    paths = [data.originals[n] for n in sorted(data.originals, key=lambda n: n not in copied)]
    before = 0
    for size in REAL + SYNTHETIC:
        folder, record = work / str(size), work / f"{size}.json"
        if not record.exists():
            if size in REAL and size > len(paths):
                paths += make_pictures(corpus, work / "pictures", REAL[-1] - len(paths))
            shutil.rmtree(folder, ignore_errors=True)
            if before:
                shutil.copytree(work / str(before), folder)
            start = sum(os.times()[:4])
            with Catalogue(folder, jobs=1) as catalogue:
                if size in REAL:
                    catalogue.add(paths[before:size])
                else:
                    add_synthetic(
                        catalogue, Blender(catalogue, paths[: len(copied)]), range(before, size)
                    )
            each = (sum(os.times()[:4]) - start) / (size - before)
            record.write_text(json.dumps({"add_ms": 1000 * each}))
        before = size
