"""Scoring one original against a query, from the pairs of their keyframes that match.

Every score is 0.5 where the evidence is just enough by the rule, and moves smoothly either side.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from twinprint.features.block_hash import LEVEL, Hashes, asymmetry, irregularity
from twinprint.methods.keyframe_lcs.segments import Piece, copied_pieces, coverage, to_segment
from twinprint.methods.keyframe_lcs.timeline import RATE
from twinprint.methods.keyframe_lcs.video_hash import VideoHash
from twinprint.records import Finding
from twinprint.search.common_runs import ExpandedRuns, Integers, KeyframeRuns, Run, RunFinder

# The paper gives no thresholds. benchmarks/keyframe_lcs.py measures the effect of these.
MATCH_DISTANCE = 12 * LEVEL
"""Frames at most this far apart match."""
MATCH_SAMPLES = RATE
"""An expanded run this long is a match."""
MATCH_DROPPED = 2
"""A run that the paper's count puts this high is a match."""
ASYMMETRY_SHARE = 0.3
"""Frames with little detail of their own must agree to within this share of their asymmetry,"""
IRREGULARITY_SHARE = 0.45
"""and within this share of their irregularity."""
MIN_TOLERANCE = LEVEL
"""What even a perfectly symmetrical frame may differ by."""


def _own_tolerance(hashes: Hashes) -> float:
    shares = ASYMMETRY_SHARE * asymmetry(hashes), IRREGULARITY_SHARE * irregularity(hashes)
    return float(np.minimum(*shares).mean())


class Comparison(ABC):
    """Told of matching keyframes in the query's order, and then asked for its finding."""

    def __init__(self, query: VideoHash, original: VideoHash) -> None:
        self._query, self._original = query, original
        self._timelines = query.timeline, original.timeline

    @abstractmethod
    def add(self, row: int, keyframes: Integers, distances: Integers) -> None:
        """Take the original's keyframes that match the query's keyframe `row`."""

    @abstractmethod
    def finding(self) -> Finding | None: ...

    def _tolerance(self, run: Run) -> float:
        """The mean distance that the frames of `run` may be apart."""
        sides = [
            _own_tolerance(side.hashes[np.unique(side.timeline.keyframe_of(samples))])
            for side, samples in ((self._query, run.query), (self._original, run.original))
        ]
        return float(np.clip(np.mean(sides), MIN_TOLERANCE, MATCH_DISTANCE))

    def _closeness(self, run: Run, leniency: float = 1) -> float:
        """1 for equal frames, and 0.5 at the tolerance."""
        return 1 / (1 + run.distance / (leniency * self._tolerance(run)))

    def _describe(
        self, score: float, best: Run, pieces: list[Piece], pages: tuple[int, int] | None = None
    ) -> Finding:
        timed = any(timeline.kind == "video" for timeline in self._timelines)
        return Finding(
            score=score,
            raw=best.length / RATE,
            segments=tuple(to_segment(piece, *self._timelines) for piece in pieces if timed),
            coverage=coverage(pieces, *self._timelines),
            pages=pages,
            evidence={
                "distance": best.distance / LEVEL,
                "tolerance": self._tolerance(best) / LEVEL,
            },
        )


class StillComparison(Comparison):
    """Where either side is a still, one matching frame is the whole of it."""

    def __init__(self, query: VideoHash, original: VideoHash) -> None:
        super().__init__(query, original)
        self._pairs: list[Run] = []

    def add(self, row: int, keyframes: Integers, distances: Integers) -> None:
        nearest = keyframes[distances.argmin()]
        ours, theirs = (timeline.bounds for timeline in self._timelines)
        samples = range(*ours[row : row + 2]), range(*theirs[nearest : nearest + 2])
        self._pairs.append(Run(*samples, length=1, distance=float(distances.min())))

    def finding(self) -> Finding:
        scores = [self._closeness(pair) for pair in self._pairs]
        best = self._pairs[int(np.argmax(scores))]
        pieces: list[Piece] = []
        for pair, score in zip(self._pairs, scores, strict=True):
            if score < 0.5 and pair is not best:
                continue
            start = pair.query.start
            if pieces and (pieces[-1].query.stop, pieces[-1].original) == (start, pair.original):
                start = pieces.pop().query.start
            pieces.append(Piece(range(start, pair.query.stop), pair.original))
        return self._describe(max(scores), best, pieces, self._pages(best))

    def _pages(self, pair: Run) -> tuple[int, int] | None:
        if not any(side.kind == "image" and side.ticks > 1 for side in self._timelines):
            return None
        ours, theirs = (
            int(side.tick_of(samples.start)) + 1 if side.kind == "image" else 1
            for side, samples in zip(self._timelines, (pair.query, pair.original), strict=True)
        )
        return ours, theirs


class _VideoComparison(Comparison):
    _finder_class: ClassVar[type[RunFinder]]
    _enough: ClassVar[int]

    def __init__(self, query: VideoHash, original: VideoHash) -> None:
        super().__init__(query, original)
        self._finder = self._finder_class(query.timeline.bounds, original.timeline.bounds)

    def add(self, row: int, keyframes: Integers, distances: Integers) -> None:
        self._finder.add(row, keyframes, distances)

    def finding(self) -> Finding | None:
        if not (runs := self._finder.runs):
            return None
        best = min(runs, key=lambda run: run.rank)
        pieces = copied_pieces(runs, self._enough, *self._timelines)
        return self._describe(self._score(best), best, pieces)

    @abstractmethod
    def _score(self, run: Run) -> float: ...


class ExpandedComparison(_VideoComparison):
    """A match needs a second in common, or all of a shorter clip."""

    _finder_class = ExpandedRuns
    _enough = MATCH_SAMPLES

    def _score(self, run: Run) -> float:
        share = run.length / min(self._enough, *(side.samples for side in self._timelines))
        if share < 1:
            return share * self._closeness(run) / 2
        # A longer run excuses up to twice the distance, since trimming moves the keyframes.
        return self._closeness(run, leniency=2 - 1 / share)


class PaperComparison(_VideoComparison):
    """Ranks by the paper's count alone. Closeness only breaks ties between its half steps."""

    _finder_class = KeyframeRuns
    _enough = MATCH_DROPPED

    def _score(self, run: Run) -> float:
        count = run.length + 0.49 * self._closeness(run)
        return count / (count + self._enough)
