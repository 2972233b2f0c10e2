"""Frames vote for the boxes that hold them, and distances decide (section 3.3)."""

from collections import Counter
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.media import Media
from twinprint.methods.base import Fetch, Method
from twinprint.methods.macbeth_vote.fingerprint import (
    VERSION,
    WHOLE,
    Histograms,
    describe,
    load,
    record,
)
from twinprint.methods.verdicts import THRESHOLD, closeness
from twinprint.records import Finding
from twinprint.search.box_index import BoxIndex, box_keys

# The paper gives neither.
QUERY_FRAMES = 128
"""Its N_Q: at most this many of a query's histograms, evenly spread, are used."""
VOTE_SHARE = 0.1
"""Its a%: a candidate has the votes of this share of them."""

ROOT_FLOOR = 0.002
"""Added to a share under the root, so that a few stray pixels count for little."""


class MacbethVote(Method[BoxIndex]):
    """The paper's method with three repairs.

    Boxes have a margin, since a copy that training did not foresee exactly lies just outside.
    The reduced view is tried too, since noise of any other strength than training's leaves a
    histogram far from both the plain and the noisy one. And distances are between the roots of
    the shares, so that one large area of white or black does not make two videos alike.
    """

    name = "macbeth-vote"
    version = VERSION
    keys_version = 1
    kinds = frozenset({"video"})
    threshold = THRESHOLD
    limit = 0.24
    """The distance that scores `threshold`. From benchmarks/published_limits.py."""
    margin = 0.04
    """By which every box grows, as a share of the frame."""
    slack = 0.04
    """An original this near to the nearest is not beaten, since it may be another version of it."""

    def fingerprint(self, media: Media) -> bytes:
        return record(media)

    def keys(self, fingerprint: bytes) -> NDArray[Any]:
        histograms = load(fingerprint)[:, :, 0]
        return box_keys(histograms.min(axis=(0, 1))[None], histograms.max(axis=(0, 1))[None])

    def new_index(self) -> BoxIndex:
        return BoxIndex(WHOLE)

    def search(self, query: Media, index: BoxIndex, fetch: Fetch) -> dict[int, Finding]:
        return self._search(describe(query), index, fetch)

    def search_fingerprint(self, query: bytes, index: BoxIndex, fetch: Fetch) -> dict[int, Finding]:
        return self._search(load(query)[:, 0], index, fetch)

    def _search(self, frames: Histograms, index: BoxIndex, fetch: Fetch) -> dict[int, Finding]:
        frames = frames[:: -(-len(frames) // QUERY_FRAMES)]
        votes = Counter(
            id_ for views in frames for id_, _ in index.enclosing(views[0], self.margin)
        )
        distances = {
            id_: self._distance(frames, load(fingerprint))
            for id_, count in votes.items()
            if count / len(frames) >= VOTE_SHARE and (fingerprint := fetch(id_))
        }
        least = min(distances.values(), default=0)
        return {
            id_: Finding(
                score=closeness(distance, self.limit, beaten=distance > least + self.slack),
                raw=distance,
                evidence={"votes": votes[id_] / len(frames)},
            )
            for id_, distance in distances.items()
        }

    def _distance(self, query: Histograms, original: Histograms) -> float:
        ours, theirs = (np.sqrt(_shares(side) + ROOT_FLOOR) for side in (query, original))
        return min(_refine(ours[:, view], theirs[:, :, view]) for view in (0, 1))


class PaperMacbethVote(MacbethVote):
    """As written: exact boxes, L1 distances between shares, and one winner."""

    limit = 0.2
    margin = 0.0
    slack = 0.0

    def _distance(self, query: Histograms, original: Histograms) -> float:
        return _refine(_shares(query[:, 0]), _shares(original[:, :, 0]))


def _shares(histograms: Histograms) -> NDArray[np.float32]:
    return np.divide(histograms, WHOLE, dtype=np.float32)


def _refine(query: NDArray[Any], original: NDArray[Any]) -> float:
    """Equations 3 and 4, as a root mean square so that one limit serves queries of any length."""
    bank = original.reshape(-1, query.shape[1])
    nearest, _ = cv2.batchDistance(query, bank, cv2.CV_32F, normType=cv2.NORM_L1, K=1)
    return float(np.sqrt(np.square(nearest).mean()))
