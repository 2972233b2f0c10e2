"""How often hidden matching finds copies, and how often a stranger opens a voucher.

    python -m benchmarks.private_recall CORPUS WORK_FOLDER [PART...] [--labelled FOLDER]

The parts are recall, strangers and designs. A voucher opens exactly if its probe is a listed key,
which the tests show. So this works on plain hashes, and only the figures for strangers depend on
the size of the list. A labelled FOLDER has other people's copies, and beside it a FOLDER.csv with
the columns file, kind and copy_of.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.private_corpus import Cache, families, is_held_out, rows_of
from twinprint.methods.pdq.comparison import MATCH_DISTANCE
from twinprint.methods.pdq.hashes import MIN_QUALITY
from twinprint.private.hidden.claims import claims_of
from twinprint.private.hidden.probes import KEY_BITS, keys_of, likeliest, probes_of

CLIPS = 300
"""Of those held out, about this many are copied, and a third of them trimmed."""
UNRELATED = 100
"""To save time, a copy's views that are further than this from its original are not probed."""


def distance(bits, listed):
    return np.bitwise_count(listed ^ np.frombuffer(bits, np.uint8)).sum(axis=1).min(initial=256)


def verdicts(kind, views, listed):
    """Whether it is matched, whether a voucher opens, and whether plain PDQ matches any view."""
    keys = set(keys_of(listed).tolist())
    akin = [v if distance(v.hash, listed) <= UNRELATED else replace(v, quality=0) for v in views]
    opened = [c.hash for c in claims_of(kind, akin) if c and not keys.isdisjoint(c.probes)]
    plain = [view.hash for view in views if view.quality >= MIN_QUALITY]
    near = [any(distance(h, listed) <= MATCH_DISTANCE for h in each) for each in (opened, plain)]
    return near[0], bool(opened), near[1]


def show(title, rows):
    matched, opened, plain = 100 * np.mean(rows, axis=0)
    print(
        f"{title}: {matched:.1f}% of {len(rows):,} (plain PDQ {plain:.1f}%); "
        f"{opened - matched:.1f}% open without matching",
        flush=True,
    )


def swapped(views, slot):
    """As if the copy had been turned, so that the upright view falls to this slot."""
    blank = replace(views[0], quality=0)
    return [*[blank] * slot, views[0]]


def recall(corpus, cache):
    held = [path for path, family in families(corpus).items() if is_held_out(family)]
    photos, clips = ([p for p in held if p.parent.name == name] for name in ("photos", "clips"))
    clips = clips[:: round(len(clips) / CLIPS)]

    def measure(title, paths, edit, turn=lambda views: views):
        usable = [path for path in paths if len(cache.listed(path))]
        copies = ((cache.views(path, edit), cache.listed(path)) for path in usable)
        show(title, [verdicts(kind, turn(views), listed) for (kind, views), listed in copies])

    for edit in "light", "heavy":
        measure(f"Photos, {edit}", photos, edit)
        measure(f"Clips, {edit}", clips, edit)
    measure("Photos, light, mirrored", photos, "light", lambda views: swapped(views, 1))
    measure("Photos, light, turned", photos, "light", lambda views: swapped(views, 2))
    measure("Clips, light, mirrored", clips, "light", lambda v: [v[n ^ 1] for n in range(len(v))])
    measure("Clips, light, trimmed", clips[::3], "trimmed")


def labelled(folder, cache):
    kinds = defaultdict(list)
    for row in rows_of(folder.with_suffix(".csv")):
        if row["copy_of"] and len(listed := cache.listed(folder / row["copy_of"])):
            kinds[row["kind"]].append(verdicts(*cache.views(folder / row["file"]), listed))
    for kind, rows in sorted(kinds.items()):
        show(f"{folder.name}, {kind}", rows)
    show(f"{folder.name}, all", [row for rows in kinds.values() for row in rows])


def strangers(corpus, cache):
    """Every file is sealed against the hashes of all that are outside its family."""
    family, owners = families(corpus), defaultdict(set)
    for path in family:
        for key in keys_of(cache.listed(path)).tolist():
            owners[key].add(path)
    openers = set()
    for path in family:
        kind, views = cache.views(path)
        for claim in filter(None, claims_of(kind, views)):
            met = {each for key in owners.keys() & claim.probes for each in owners[key]}
            for other in sorted(each for each in met if family[each] != family[path]):
                apart = distance(claim.hash, cache.listed(other))
                print(f"  {path.name} opens for {other.name}, {apart} bits apart")
                openers.add(path)
    print(
        f"{len(openers)} of {len(family):,} files open a voucher for another family, "
        f"with {len(owners):,} keys listed."
    )


def designs(corpus, cache):
    """Other keys and probes, upright only. Recall is on the photos that are not held out."""
    family = families(corpus)
    grid = np.arange(256).reshape(16, 16)
    lowest = np.argsort(np.hypot(*(np.indices(grid.shape) + 1)), axis=None, kind="stable")
    photos = [p for p in family if p.parent.name == "photos" and not is_held_out(family[p])]
    copies = {e: {p: cache.views(p, e)[1][:1] for p in photos} for e in ("light", "heavy")}
    # Of a video, its first frame and one from the middle.
    queries = {path: cache.views(path)[1][::12] for path in family}
    listed = {path: np.unpackbits(cache.listed(path), axis=1)[:, ::-1] for path in family}

    def plainly(view, count, bits):
        return likeliest(view.margins[None, bits] / view.margins.std(), np.zeros(1), count)

    for title, probe, keys in (
        ("8 × 8 bits, by margins alone", plainly, [KEY_BITS]),
        ("8 × 8 bits", probes_of, [KEY_BITS]),
        ("Two keys of 64 bits", probes_of, [KEY_BITS, np.append(lowest[:32], lowest[64:96])]),
        ("7 × 7 bits", probes_of, [grid[:7, :7].ravel()]),
        ("6 × 6 bits", probes_of, [grid[:6, :6].ravel()]),
    ):
        owners = [defaultdict(set) for _ in keys]
        for bits, table in zip(keys, owners, strict=True):
            for path, rows in listed.items():
                for key in (rows[:, bits] << np.arange(len(bits), dtype=np.uint64)).sum(axis=1):
                    table[int(key)].add(path)

        def met(views, probe=probe, keys=keys, owners=owners):
            return {
                (other, distance(view.hash, cache.listed(other)) <= MATCH_DISTANCE)
                for view in views
                if view.quality >= MIN_QUALITY
                for bits, table in zip(keys, owners, strict=True)
                for key in table.keys() & probe(view, 384 // len(keys), bits)
                for other in table[key]
            }

        found = [
            np.mean([(p, True) in met(v) for p, v in each.items()]) for each in copies.values()
        ]
        in_vain = sum(
            any(family[other] != family[path] and not near for other, near in met(views))
            for path, views in queries.items()
        )
        print(
            f"{title}: {found[0]:.1%} light, {found[1]:.1%} heavy; {in_vain} of {len(queries):,} "
            "files open for a stranger that PDQ does not match",
            flush=True,
        )


def main():
    parts = {part.__name__: part for part in (recall, strangers, designs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--labelled", type=Path, action="append", default=[])
    arguments = parser.parse_args()
    cache = Cache(arguments.work)
    for part in arguments.parts:
        parts[part](arguments.corpus, cache)
    for folder in arguments.labelled:
        labelled(folder, cache)


if __name__ == "__main__":
    main()
