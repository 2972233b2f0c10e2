"""From runs of samples to the stretches of time that a person would point to."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from twinprint.methods.keyframe_lcs.timeline import RATE, Timeline
from twinprint.records import Coverage, Segment
from twinprint.search.common_runs import Run

# A copy's keyframes seldom fall on the original's, which can break a run for a moment. Pieces
# that are this many samples apart, and whose times slip by this many ticks, are one segment.
_MAX_BREAK = RATE
_MAX_SLIP = RATE // 2


class Piece(NamedTuple):
    """Samples of the query, and the samples of the original that they copy."""

    query: range
    original: range


def copied_pieces(
    runs: Iterable[Run], shortest: float, query: Timeline, original: Timeline
) -> list[Piece]:
    """The best run and each other of at least `shortest`, in the query's order."""
    pieces: list[Piece] = []
    for run in _disjoint(runs, shortest):
        for piece in _split_at_blanks(run, query, original):
            if pieces and _continues(pieces[-1], piece, query, original):
                last = pieces.pop()
                piece = Piece(
                    range(last.query.start, piece.query.stop),
                    range(last.original.start, piece.original.stop),
                )
            pieces.append(piece)
    return pieces


def _disjoint(runs: Iterable[Run], shortest: float) -> list[Piece]:
    """Gives each sample of the query to the best run that holds it."""
    taken: list[Piece] = []
    for run in sorted(runs, key=lambda run: run.rank):
        at = bisect_left(taken, run.query.stop, key=lambda piece: piece.query.start)
        overlap = max(0, taken[at - 1].query.stop - run.query.start) if at else 0
        piece = Piece(run.query[overlap:], run.original[overlap:])
        if not taken or (run.length - overlap >= shortest and all(piece)):
            taken.insert(at, piece)
    return taken


def _split_at_blanks(piece: Piece, query: Timeline, original: Timeline) -> Iterator[Piece]:
    """Cuts where one side has blank frames that the other lacks."""
    steps = np.arange(len(piece.query) + 1)
    ours = piece.query.start + steps
    theirs = piece.original.start + steps * len(piece.original) // len(piece.query)
    extra_blanks = (query.tick_of(ours) - ours) - (original.tick_of(theirs) - theirs)
    cuts = np.flatnonzero(np.diff(extra_blanks[:-1])) + 1
    for start, stop in pairwise([0, *cuts, len(piece.query)]):
        their_stop = max(theirs[stop], theirs[start] + 1)
        yield Piece(range(ours[start], ours[stop]), range(theirs[start], their_stop))


def _continues(last: Piece, piece: Piece, query: Timeline, original: Timeline) -> bool:
    our_break = np.diff(query.tick_of([last.query[-1], piece.query[0]])).item()
    their_break = np.diff(original.tick_of([last.original[-1], piece.original[0]])).item()
    return (
        piece.query.start - last.query.stop <= _MAX_BREAK
        and piece.original.stop > last.original.stop
        and abs(our_break - their_break) <= _MAX_SLIP
    )


def to_segment(piece: Piece, query: Timeline, original: Timeline) -> Segment:
    """In a player's seconds. The method follows copies at their own speed only."""
    sides = (query, piece.query), (original, piece.original)
    moves = all(np.ptp(timeline.keyframe_of(samples)) for timeline, samples in sides)
    return Segment(
        query.seconds(piece.query), original.seconds(piece.original), 1.0 if moves else None
    )


def coverage(pieces: list[Piece], query: Timeline, original: Timeline) -> Coverage:
    """The share of each side's samples that the pieces hold. Blank frames count on neither."""

    def share(ranges: Iterable[range], timeline: Timeline) -> float:
        held = np.zeros(timeline.samples, bool)
        for samples in ranges:
            held[samples.start : samples.stop] = True
        return float(held.mean())

    ours, theirs = zip(*pieces, strict=True)
    return Coverage(share(ours, query), share(theirs, original))
