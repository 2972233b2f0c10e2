"""Fit the projection and the cells of the index: `python -m training.codebook PHOTOS`.

The projection whitens the differences between a keypoint and its edited twin, and keeps the
directions in which keypoints differ most from each other (Mikolajczyk and Matas, "Improving
Descriptors for Fast Tree Matching by Optimal Linear Projection", 2007).
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from training.material import MODELS, Photos, as_original, as_query, random_copy, true_transform
from twinprint.features.keypoints import MIRROR, Floats
from twinprint.methods.align.codebook import CENTRES, DIMENSIONS, SPLITS, Codebook
from twinprint.methods.align.keys import keypoints_at, original_keypoints
from twinprint.search import geometry


def twins(photos: Photos, number: int, rng: Generator) -> tuple[Floats, Floats, Floats]:
    """The histograms of a photo and of a random edit, and how those that survive are changed."""
    pixels = photos[number]
    copy = random_copy(pixels, rng, photos)
    original, query = as_original(pixels), as_query(copy.pixels)
    before, after = original_keypoints(original.grey), keypoints_at(query.grey, 110_000, 420)
    if not len(before.xy) or not len(after.xy):
        return before.histograms, after.histograms, before.histograms[:0]
    transform = true_transform(pixels, copy, original, query)
    linear = geometry.linear_part(transform, np.divide(original.size, 2))
    scale = before.scale[:, None] * abs(np.linalg.det(linear)) ** 0.5
    facing = np.stack([np.cos(before.angle), np.sin(before.angle)], 1) @ np.linalg.inv(linear)
    apart = np.linalg.norm(geometry.apply(transform, before.xy)[:, None] - after.xy, axis=2)
    first, second = np.nonzero(
        (apart < 0.8 * scale)
        & (np.abs(np.log(after.scale / scale)) < 0.3)
        & (np.cos(np.arctan2(facing[:, 1:], facing[:, :1]) - after.angle) > 0.9)
    )
    seen = after.histograms[:, MIRROR] if np.linalg.det(linear) < 0 else after.histograms
    return before.histograms, after.histograms, before.histograms[first] - seen[second]


def halvings(centre: Floats, members: Floats) -> Floats:
    """The directions, square to a centre, in which the descriptors around it differ most."""
    across = members - np.outer(members @ centre, centre)
    return np.linalg.eigh(across.T @ across)[1].T[::-1][:SPLITS]


def clustered(book: Codebook, descriptors: Floats, rng: Generator) -> Codebook:
    """Spherical k-means, in which each keypoint joins a centre whichever way round is nearer."""
    sums = rng.choice(descriptors[:, 0], CENTRES, replace=False)
    for _ in range(20):
        book = replace(book, centres=(sums / np.linalg.norm(sums, axis=1, keepdims=True)).T.copy())
        homes = book.homes(descriptors, 1)
        sums = book.centres.T.copy()
        np.add.at(sums, homes.centre, homes.descriptor)
    return book


def main(folder: Path) -> None:
    photos, rng = Photos(folder), np.random.default_rng(1)
    pairs = [twins(photos, number, rng) for number in range(len(photos))]
    joined = (np.concatenate(arrays) for arrays in zip(*pairs, strict=True))
    histograms, edited, changes = (np.concatenate([a, a[:, MIRROR]]) for a in joined)
    spread, axes = np.linalg.eigh(np.cov(changes.T))
    whitening = axes / np.sqrt(spread + 0.3 * spread.mean())
    _, axes = np.linalg.eigh(np.cov((histograms @ whitening).T))
    # A random rotation evens out the dimensions, so that one 4-bit scale suits them all.
    rotation, _ = np.linalg.qr(rng.standard_normal((DIMENSIONS, DIMENSIONS)))
    projection = (whitening @ axes[:, -DIMENSIONS:] @ rotation).astype(np.float32)
    book = Codebook(histograms.mean(0), projection, projection[:0], np.zeros(0, np.int8))
    book = clustered(book, book.describe(histograms[: len(histograms) // 2]), rng)
    homes = book.homes(book.describe(edited[: len(edited) // 2]), 1)
    axes = [halvings(c, homes.descriptor[homes.centre == n]) for n, c in enumerate(book.centres.T)]
    np.savez(
        MODELS / "codebook.npz",
        mean=book.mean,
        projection=projection,
        centres=np.ascontiguousarray(book.centres, np.float16),
        axes=np.rint(127 * np.array(axes)).astype(np.int8),
    )
    print(f"{len(histograms) // 2} keypoints, of which {len(changes) // 2} survived an edit")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
