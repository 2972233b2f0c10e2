"""What private matching costs, how it grows, and whether it agrees with plain matching.

    python -m benchmarks.private CORPUS WORK_FOLDER [modes] [cost] [growth] [agreement]

`modes` sets the two side by side; the other parts are of the open hash.
WORK_FOLDER keeps copies and fingerprints, and may be that of benchmarks.keyframe_lcs.
"""

import argparse
import os
import sys
import time
from collections import deque
from functools import partial
from math import ceil
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import phe
import psutil

from benchmarks.costs import measure
from benchmarks.keyframe_lcs import arrange, fingerprint, mild_copy, split
from twinprint import Catalogue, private
from twinprint.features.block_hash import BLOCK_PIXELS, PIXELS, SIDE
from twinprint.media import open_media
from twinprint.media.clips import write_clip
from twinprint.methods.keyframe_lcs.timeline import RATE
from twinprint.methods.keyframe_lcs.video_hash import VideoHash
from twinprint.private.packing import group_size
from twinprint.private.sender import encrypt_frames

METHOD = "keyframe-lcs"
KEYFRAMES = 12
"""Of the four-second clip that is timed."""


def cpu(function, *arguments, **options):
    """Seconds, with those of the workers."""
    before = spent()
    function(*arguments, **options)
    return spent() - before


def spent():
    workers = psutil.Process().children()
    return time.process_time() + sum(os.times()[2:4]) + sum(sum(w.cpu_times()[:2]) for w in workers)


def timelines(clips, work):
    kept = {path: fingerprint(path, work) for path in clips}
    return {path: VideoHash.from_bytes(data).timeline for path, data in kept.items() if data}


def modes(corpus, work, folder, key):
    """With a running worker. The catalogue and table hold the files, and HASHES random hashes."""
    files = corpus / "photos/p0001.jpg", corpus / "clips/c0001.mp4", corpus / "films/f04.mp4"
    count, rng = int(os.environ.get("HASHES", 1_000_000)), np.random.default_rng(0)
    published = work / f"{count}.table"
    with Catalogue(work / f"{count}.twinprint", jobs=1) as catalogue:
        if not published.exists():
            (folder / "list.txt").write_text(rng.bytes(32 * count).hex("\n", 32))
            catalogue.import_from(folder / "list.txt")
            catalogue.add(files, methods=["pdq", METHOD], channel="picture")
            print(f"The table is made in {cpu(catalogue.publish_table, published):.0f} s.")
        table, seconds = private.Table.load(published), cpu(private.Table.load, published)
        print(f"{count:,} hashes: {len(table.data) / 1e6:.1f} MB, read in {seconds:.3f} s")
        for path in files:
            size, decoding = path.stat().st_size, cpu(decode, path)
            print(f"{path.name}: {size / 1000:.0f} kB, decoded in {decoding:.2f} s")
            for title, mode in ("hidden", {"table": table}), ("open", {"open_hash": True}):
                # The first run warms the worker. A film's open hash is too slow to repeat.
                runs = 1 if title == "open" and path == files[-1] else 4
                outs = [folder / f"{path.name}.{title}{n}" for n in range(runs)]
                seal = partial(private.seal, path, key.public, pool=catalogue.pool, **mode)
                sender = median([cpu(seal, out) for out in outs][-3:])
                server = median([cpu(catalogue.find_sealed, out) for out in outs][-3:])
                assert private.match(outs[0], catalogue)[0].original == str(path.absolute())
                added = (outs[0].stat().st_size - size) / 1000
                print(
                    f"  {title}: sender {sender:.2f} s, server {server:.2f} s, {added:.0f} kB",
                    flush=True,
                )


def decode(path):
    with open_media(path) as media:
        deque(media.frames() if media.kind == "video" else (p.rgb() for p in media.pages()), 0)


def cost(corpus, work, folder, key):
    clips = timelines(sorted((corpus / "clips").iterdir()), work)
    counts = {path: len(t.spans) for path, t in clips.items() if abs(t.ticks - 4 * RATE) <= 1}
    clip = next(path for path, count in counts.items() if count == KEYFRAMES)
    outs = [folder / f"cost{n}.sealed" for n in range(3)]
    sealing = median(cpu(private.seal, clip, key.public, out, open_hash=True) for out in outs)
    known = median(cpu(private.hash_sealed, out) for out in outs)

    def first_sight(out):
        private.PublicKey.from_bytes.cache_clear()
        private.hash_sealed(out)

    first = median(cpu(first_sight, out) for out in outs)
    peer = phe.PaillierPublicKey(key.public.n)
    per_pixel = cpu(lambda: list(map(peer.raw_encrypt, range(100)))) / 100 * KEYFRAMES * PIXELS
    uniform = cpu(
        private.seal, clip, key.public, folder / "uniform.sealed", open_hash=True, uniform=True
    )
    arithmetic = cpu(encrypt_frames, np.zeros((KEYFRAMES, SIDE, SIDE), np.uint8), key.public.n)
    extra = outs[0].stat().st_size - clip.stat().st_size
    print(f"{clip.name}: four seconds, {KEYFRAMES} keyframes, {extra / 1000:.0f} kB added")
    print(f"  phe, each pixel: {per_pixel:.0f} s, extrapolated from 100")
    print(f"  seal: {sealing:.2f} s, {per_pixel / sealing:.0f} times cheaper")
    print(f"  seal, its arithmetic alone: {arithmetic:.2f} s; uniform: {uniform:.1f} s")
    for title, seconds in (("a known key", known), ("a key's first sight", first)):
        print(f"  server, {title}: {seconds:.3f} s, {sealing / seconds:.1f} times cheaper")
    print(f"  open: {cpu(private.unseal, outs[0], key, folder / 'cost.mp4'):.1f} s")
    size, group_bytes = group_size(key.public.bits), (2 * BLOCK_PIXELS + 1) * key.public.bits // 8
    sizes = sorted(
        (extra + (ceil(count / size) - KEYFRAMES // size) * group_bytes) / 1000
        for count in counts.values()
    )
    print(
        f"  of {len(sizes)} four-second clips, {sum(size <= 250 for size in sizes)} add at most "
        f"250 kB (median {median(sizes):.0f}, most {sizes[-1]:.0f})"
    )


def growth(corpus, work, folder, key):
    """Whole commands, on slide shows with a new keyframe every three seconds."""
    slides = []
    for path in sorted((corpus / "photos").iterdir())[:200]:
        with open_media(path) as photo:
            slides.append(next(photo.pages()).rgb((320, 180)))
    for minutes in (1, 5, 10):
        video, sealed, opened, catalogue = (folder / f"{minutes}{end}" for end in "vsoc")
        write_clip(video, (slide for slide in slides[: 20 * minutes] for _ in range(3)), 1)
        with Catalogue(catalogue) as made:
            made.add(video, methods=METHOD)
        cells = []
        for role, *options in (
            ("seal", video, "--open-hash", "--to", folder / "public", "--out", sealed, "--jobs", 1),
            ("match", sealed, "--catalogue", catalogue),
            ("open", sealed, "--secret", folder / "secret", "--out", opened, "--jobs", 1),
        ):
            spent = measure(sys.executable, "-m", "twinprint", "private", role, *options)
            cells.append(f"{role} {spent.seconds:.1f} s, {spent.megabytes:.0f} MB")
        print(f"{minutes} minutes: {'; '.join(cells)}")


def agreement(corpus, work, folder, key):
    """The 100 shortest of the clips that benchmarks.keyframe_lcs copies, and their copies."""
    groups, _, test = split(corpus)
    clips = timelines(arrange(test, 200, groups)[0]["clips"][:200], work)
    originals = sorted(clips, key=lambda path: clips[path].ticks)[:100]
    queries = originals + [mild_copy(path, work) for path in originals]
    equal_hashes = equal_answers = matched = 0
    with Catalogue(folder / "catalogue", jobs=1) as catalogue:
        catalogue.add(originals, methods=METHOD)
        for query in queries:
            private.seal(
                query, key.public, sealed := folder / "query", open_hash=True, pool=catalogue.pool
            )
            seen = private.hash_sealed(sealed)
            sealed.unlink()
            matches = seen.search(catalogue).checked()
            equal_hashes += seen.fingerprint == fingerprint(query, work)
            equal_answers += matches == catalogue.find(query, method=METHOD)
            matched += bool(matches)
    print(
        f"Of {len(queries)} files, {equal_hashes} give the plain hash and {equal_answers} the "
        f"plain answer; {matched} match."
    )


def main():
    parts = {part.__name__: part for part in (modes, cost, growth, agreement)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as name:
        folder = Path(name)
        key = private.keygen(folder / "secret", folder / "public")
        for part in arguments.parts:
            parts[part](arguments.corpus, arguments.work, folder, key)


if __name__ == "__main__":
    main()
