"""Fit the projection and the cells of the index: `python -m training.codebook PHOTOS`.

The projection whitens the differences between a keypoint and its edited twin, and keeps the
directions in which keypoints differ most from each other (Mikolajczyk and Matas, "Improving
Descriptors for Fast Tree Matching by Optimal Linear Projection", 2007).
"""

import sys
from pathlib import Path

import faiss
import numpy as np
from numpy.random import Generator

from training.material import MODELS, Photos, as_original, as_query, random_copy, true_transform
from twinprint.features.keypoints import MIRROR, Floats
from twinprint.methods.align.codebook import CELLS, DIMENSIONS, Codebook
from twinprint.methods.align.keys import keypoints_at, original_keypoints
from twinprint.search import geometry


def twins(photos: Photos, number: int, rng: Generator) -> tuple[Floats, Floats]:
    """A photo's histograms, and how those that survive a random edit are changed by it."""
    pixels = photos[number]
    copy = random_copy(pixels, rng, photos)
    original, query = as_original(pixels), as_query(copy.pixels)
    before, after = original_keypoints(original.grey), keypoints_at(query.grey, 110_000, 420)
    if not len(before.xy) or not len(after.xy):
        return before.histograms, before.histograms[:0]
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
    return before.histograms, before.histograms[first] - seen[second]


def main(folder: Path) -> None:
    photos, rng = Photos(folder), np.random.default_rng(1)
    pairs = [twins(photos, number, rng) for number in range(len(photos))]
    histograms, changes = (np.concatenate(arrays) for arrays in zip(*pairs, strict=True))
    histograms, changes = (np.concatenate([a, a[:, MIRROR]]) for a in (histograms, changes))
    spread, axes = np.linalg.eigh(np.cov(changes.T))
    whitening = axes / np.sqrt(spread + 0.3 * spread.mean())
    _, axes = np.linalg.eigh(np.cov((histograms @ whitening).T))
    # A random rotation evens out the dimensions, so that one 4-bit scale suits them all.
    rotation, _ = np.linalg.qr(rng.standard_normal((DIMENSIONS, DIMENSIONS)))
    projection = (whitening @ axes[:, -DIMENSIONS:] @ rotation).astype(np.float32)
    mean = histograms.mean(0)
    clusters = faiss.Kmeans(DIMENSIONS, CELLS, niter=12, spherical=True, seed=1)
    clusters.train(Codebook(mean, projection, projection[:0]).describe(histograms))
    centres = clusters.centroids.astype(np.float16)
    np.savez(MODELS / "codebook.npz", mean=mean, projection=projection, centres=centres)
    print(f"{len(histograms) // 2} keypoints, of which {len(changes) // 2} survived an edit")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
