"""From evidence to a score, and from the pieces of one original to a finding."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from twinprint.methods.sound.looks import Evidence, Look
from twinprint.methods.sound.register import Line
from twinprint.methods.sound.spectrogram import FRAME_RATE, STRIDE
from twinprint.records import Coverage, Finding, Relation, Segment

THRESHOLD = 0.9

# Each limit lies between the copies and the strangers of `benchmarks.sound_set --half tuning`,
# with other takes, and other tunes on one drum loop, from `evaluation.tunes`.
_LEAST_MARGIN = (30, 80, 150), (8.0, 6.0, 5.5)
"""By the number of rows: a short stretch that was chosen for fitting well has more luck in it."""
_FOR_A_FREEDOM = 1.0
"""Each of tempo and pitch gives chance some thirty times as many lines to fit on."""
_LEAST_AGREEMENT = 2.6
"""Of the correlation, less what is missing, times the root of the number of rows."""
_MOST_MISSING = (0.05, 0.3, 0.6), (0.35, 0.25, 0.13)
"""By correlation: the clearer a copy, the better its gain is known, and the less may be missing."""
_LEAST_VARIETY = 3.0, 5.0
"""For a match by the margin, and by the correlation, which a repeated beep has too."""
_SHORTEST, _SHORTEST_WHOLE = 2.0, 0.8
"""Seconds. Less than the first is a sampled note or a drum break, unless it is all of a file."""
_SHARED_MARGIN = 7.0
_SLACK_SECONDS, _CHANGED_SECONDS, _CHANGED_SHARE = 0.5, 1.0, 0.2


def odds(evidence: Evidence) -> float:
    """Above 0 for a match: the original must be heard, and little of it missing."""
    margin, correlation, missing, variety, rows, freedoms = evidence
    agreement = (correlation - missing) * math.sqrt(rows)
    by_peaks = margin - float(np.interp(rows, *_LEAST_MARGIN)) - _FOR_A_FREEDOM * freedoms
    by_detail = 2 * (agreement - _LEAST_AGREEMENT)
    varied = (4 * (variety - least) for least in _LEAST_VARIETY)
    heard = max(map(min, (by_peaks, by_detail), varied))
    return min(heard, 60 * (float(np.interp(correlation, *_MOST_MISSING)) - missing))


@dataclass(frozen=True)
class Piece:
    """A stretch of one track of the query, in which one track of an original plays on."""

    looks: tuple[Look, ...]
    """In order of time."""
    start: float
    end: float
    tracks: tuple[int, int]
    """The numbers of the query's and the original's."""

    def line_at(self, frame: float) -> Line:
        return next((each for each in self.looks if frame < each.end), self.looks[-1]).line

    @property
    def support(self) -> float:
        return (self.end - self.start) * float(np.mean([each.support for each in self.looks]))

    def segment(self) -> Segment:
        query = self.start, self.end
        start, end = (max(self.line_at(frame).original(frame), 0) for frame in query)
        ratio = float(np.median([each.line.ratio for each in self.looks]))
        return Segment(
            (self.start / FRAME_RATE, self.end / FRAME_RATE),
            (start / FRAME_RATE, end / FRAME_RATE),
            (end - start) / (self.end - self.start),
            12 * math.log2(ratio),
            (self.tracks[0] + 1, self.tracks[1] + 1),
        )


def refusal(best: Look) -> Finding:
    """For an original with no piece. Part of its sound may be there, as music under a voice is."""
    margin, correlation, _, variety, *_ = best.evidence
    shared = margin > _SHARED_MARGIN and correlation < _MOST_MISSING[0][-1]
    shared &= variety > _LEAST_VARIETY[1]
    return replace(_scored(best, min(odds(best.evidence), -1)), why="sound" if shared else None)


def is_long_enough(piece: Piece, query_frames: int, original_frames: int) -> bool:
    seconds = (piece.end - piece.start) / FRAME_RATE
    whole = piece.end - piece.start > 0.8 * min(query_frames, original_frames)
    return seconds >= (_SHORTEST_WHOLE if whole else _SHORTEST)


def finding(pieces: list[Piece], query_frames: int, original_frames: int) -> Finding:
    pieces = _apart(pieces)
    best = max((each for piece in pieces for each in piece.looks), key=lambda e: odds(e.evidence))
    segments = tuple(piece.segment() for piece in pieces)
    lengths = query_frames / FRAME_RATE, original_frames / FRAME_RATE
    copied = _covered(each.query for each in segments), _covered(each.original for each in segments)
    relation: Relation = "part"
    if any(map(_is_altered, pieces, segments)):
        relation = "altered"
    elif len(pieces) == 1 and all(np.subtract(lengths, copied) < _SLACK_SECONDS):
        relation = "same"
    coverage = Coverage(
        *(min(part / whole, 1.0) for part, whole in zip(copied, lengths, strict=True))
    )
    scored = _scored(best, odds(best.evidence))
    return replace(
        scored, relation=relation, segments=segments, sound_segments=segments, coverage=coverage
    )


def is_changed(changed: Iterable[float], frames: float) -> bool:
    """Whether these rows, of a stretch of so many frames, are many or come thick for a while."""
    rows = np.unique(np.round(np.fromiter(changed, float) / STRIDE))
    count = round(_CHANGED_SECONDS * FRAME_RATE / STRIDE)
    thick = (rows[count:] - rows[:-count] <= 1.25 * count).any()
    return bool(thick or len(rows) * STRIDE > _CHANGED_SHARE * frames)


def _scored(best: Look, log_odds: float) -> Finding:
    figures = best.evidence._asdict()
    del figures["rows"], figures["freedoms"]
    return Finding(
        score=1 / (1 + (1 / THRESHOLD - 1) * math.exp(-log_odds)),
        raw=best.evidence.margin,
        decided_by="verification",
        channels=("sound",),
        evidence={f"sound_{name}": value for name, value in figures.items()},
    )


def _apart(pieces: list[Piece]) -> list[Piece]:
    """In order of time. Where music repeats, the piece with the most support comes first."""
    kept: list[Piece] = []
    for piece in sorted(pieces, key=lambda piece: -piece.support):
        start, end = piece.start, piece.end
        for other in sorted(kept, key=lambda other: other.start):
            if other.start < end and start < other.end:
                if other.start - start > end - other.end:
                    end = other.start
                else:
                    start = other.end
        if not kept or end - start >= _SHORTEST * FRAME_RATE:
            kept.append(replace(piece, start=start, end=end))
    return sorted(kept, key=lambda piece: piece.start)


def _is_altered(piece: Piece, segment: Segment) -> bool:
    changed = (f for each in piece.looks for f in each.changed if piece.start <= f <= piece.end)
    retimed = abs((segment.speed or 1) - 1) > 0.01 or abs(segment.pitch or 0) > 0.1
    return retimed or is_changed(changed, piece.end - piece.start)


def _covered(spans: Iterable[tuple[float, float]]) -> float:
    total = reach = 0.0
    for start, end in sorted(spans):
        total, reach = total + max(end - max(start, reach), 0), max(reach, end)
    return total
