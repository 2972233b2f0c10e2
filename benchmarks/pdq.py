"""Compare the pdq method with pdqhash, and its index with an exhaustive search.

    python -m benchmarks.pdq CORPUS

CORPUS holds `photos/` and `large/`. Times are CPU time, decoding included.
"""

import argparse
from pathlib import Path

import cv2
import faiss
import numpy as np
import pdqhash
from PIL import Image, ImageOps
from threadpoolctl import threadpool_limits

from benchmarks.clock import timed
from twinprint.media import open_media
from twinprint.methods.pdq.comparison import MATCH_DISTANCE
from twinprint.methods.pdq.hashing import pdq
from twinprint.methods.pdq.index import KEY, HammingIndex

INDEXED = 1_000_000
QUERIES = 200


def ours(path):
    with open_media(path) as still:
        bits, quality = pdq(next(still.pages()))
    return bits[0], quality


def theirs(path):
    with Image.open(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        bits, quality = pdqhash.compute(
            np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
        )
    return np.packbits(bits), quality


def compare_hashes(folder):
    paths = sorted(folder.glob("*.jpg"))
    ours(paths[0]), theirs(paths[0])
    hashes, rows = [], []
    for path in paths:
        path.read_bytes()
        ((a, a_quality), a_time), ((b, b_quality), b_time) = timed(ours, path), timed(theirs, path)
        hashes.append(a)
        rows.append((np.bitwise_count(a ^ b).sum(), abs(a_quality - b_quality), a_time, b_time))
    bits, quality, our_time, their_time = np.array(rows).T
    print(
        f"{folder.name} ({len(paths)}): {np.mean(bits == 0):.2%} equal, "
        f"{np.mean(bits <= 2):.2%} within 2 bits, at most {bits.max():.0f}; "
        f"quality within {quality.max():.0f}; "
        f"{1000 * our_time.mean():.1f} ms against pdqhash's {1000 * their_time.mean():.1f} ms"
    )
    return np.array(hashes)


def compare_search(real):
    """Real hashes among random ones, each looked up from as far away as a match can be."""
    rng = np.random.default_rng(0)
    hashes = np.vstack([real, rng.integers(0, 256, (INDEXED - len(real), 32), np.uint8)])
    noise = rng.permuted(np.tile(np.arange(256) < MATCH_DISTANCE, (QUERIES, 1)), axis=1)
    queries = (hashes[:QUERIES] ^ np.packbits(noise, axis=1))[:, None]
    index, flat = HammingIndex(), faiss.IndexBinaryFlat(256)
    flat.add(hashes)
    index.add(np.arange(INDEXED), hashes.view(KEY)[:, 0])
    _, building = timed(index.near, queries[:, 0])  # So many at once make it sort.
    found, our_time = timed(lambda: [index.near(query) for query in queries])
    truth, flat_time = timed(lambda: [flat.range_search(q, MATCH_DISTANCE + 1)[2] for q in queries])
    whole = sum(set(ids) <= near for ids, near in zip(truth, found, strict=True))
    print(
        f"index of {INDEXED:,} ({building:.1f} s to build): "
        f"{whole} of {QUERIES} searches complete; "
        f"{1000 * our_time / QUERIES:.2f} ms against FAISS's exhaustive "
        f"{1000 * flat_time / QUERIES:.2f} ms"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        real = compare_hashes(corpus / "photos")
        compare_hashes(corpus / "large")
        compare_search(real)


if __name__ == "__main__":
    main()
