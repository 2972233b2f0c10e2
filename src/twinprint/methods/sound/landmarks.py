"""Landmarks: small constellations of peaks, as keys for the index and as probes into it.

A *pair* holds two exact frequencies. It is the more likely to outlast noise, and is lost when the
pitch changes. A *triple* holds only intervals and a ratio of times, which tempo and pitch keep.
An original gives a few of each, from its strongest peaks. A query tries many more.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twinprint.methods.sound.fingerprint import BLOCK, Track
from twinprint.methods.sound.peaks import RANKS, Peaks, following
from twinprint.methods.sound.spectrogram import BINS, LOWEST_BIN, Floats
from twinprint.records import Span

Places = NDArray[np.intp]
Keys = NDArray[Any]

KEY = np.dtype([("cell", "<u4"), ("frame", "<u4"), ("height", "u1"), ("span", "u1")])
"""The first peak's `frame`, and its `height` in `HEIGHTS`ths of an octave. `span` is the time to
the last peak in quarter frames."""
HEIGHTS = 44
MOST_CHANGE = 1.19
"""The factor by which tempo or pitch may differ: 15% down is 1 / 1.18."""
REACH = 31
"""Frames from a landmark's first peak to its last."""


class _Choice(NamedTuple):
    ranks: int
    """Only peaks of a lower rank are used."""
    partners: int
    """Each is combined with so many of the strongest that follow it."""


# Chosen on `benchmarks.sound_set --half tuning`, for 50 keys a second.
_STORED_PAIRS, _TRIED_PAIRS = _Choice(13, 2), _Choice(RANKS, 24)
_STORED_TRIPLES, _TRIED_TRIPLES = _Choice(10, 3), _Choice(36, 8)

_PAIR_OCTAVES, _PAIR_BINS, _PAIR_SLACK = 2.0, 2.0, 0.6
_HIGH_BIN = 130
_PAIR_PLACES = int(BINS / _PAIR_BINS) + 1
_PAIR_TIMES, _PAIR_TIME_SLACK = 4, 2.0
_TRIPLE_OCTAVES, _STEPS, _STEP_SLACK = 1.25, 48, 0.3
_INTERVALS = 2 * int(_TRIPLE_OCTAVES * _STEPS) + 3
_RATIOS, _TIME_SLACK = 8, 1.0
_REGISTERS = 20
"""Cells for the height of a triple's first peak."""
_FIRST_TRIPLE = _PAIR_PLACES**2 * _PAIR_TIMES
CELLS = _FIRST_TRIPLE + _INTERVALS * (_INTERVALS + 1) // 2 * _RATIOS * _REGISTERS


class Probes(NamedTuple):
    """Ranges of cells, each with the query's landmark that might be there."""

    first: Places
    last: Places
    """One past the end."""
    frame: NDArray[np.float64]
    height: Floats
    span: Floats
    rank: Places
    """That of its weakest peak."""

    @property
    def is_triple(self) -> NDArray[np.bool_]:
        return self.first >= _FIRST_TRIPLE


def keys_of(tracks: list[Track]) -> Keys:
    parts = [np.zeros(0, KEY)]
    for track in tracks:
        for start in range(0, track.frames, 8 * BLOCK):
            end = start + 8 * BLOCK
            peaks = track.peaks(start, end + REACH)
            for marks in _pairs(peaks, end, tried=False), _triples(peaks, end, tried=False):
                keys = np.empty(len(marks.first), KEY)
                keys["cell"], keys["frame"] = marks.first, np.round(marks.frame) + track.origin
                keys["height"], keys["span"] = np.round(marks.height), np.round(marks.span * 4)
                parts.append(keys)
    return np.concatenate(parts)


def probes_of(track: Track, start: int, end: int) -> Probes:
    """For the landmarks that begin in this stretch."""
    peaks = track.peaks(start, end + REACH * MOST_CHANGE)
    both: tuple[Any, Any] = _pairs(peaks, end, tried=True), _triples(peaks, end, tried=True)
    return Probes(*(np.hstack(columns) for columns in zip(*both, strict=True)))


def _partners(peaks: Peaks, end: int, count: int, frames: Span, octaves: float) -> Places:
    """For each peak before `end`, the strongest that follow within `frames`, or else -1."""
    first = peaks.between(-1, end)
    later = following(*(np.searchsorted(peaks.frame, first.frame + gap, "right") for gap in frames))
    apart = np.abs(np.log2(peaks.bin[later] / first.bin[:, None]))
    later[(apart > octaves) | (apart < 1 / _STEPS)] = -1
    order = np.argsort(np.where(later < 0, RANKS, peaks.rank[later]), axis=1, kind="stable")
    return np.take_along_axis(later, order[:, :count], 1)


def _pairs(peaks: Peaks, end: int, *, tried: bool) -> Probes:
    choice = _TRIED_PAIRS if tried else _STORED_PAIRS
    # Low peaks are left to triples: they tell less, and the noise of a room is low.
    handicap = np.maximum(_HIGH_BIN / peaks.bin, 1) ** 2
    peaks = peaks._replace(rank=np.minimum((peaks.rank + 1) * handicap - 1, RANKS).astype(np.uint8))
    peaks = peaks.pick(peaks.rank < choice.ranks)
    partners = _partners(peaks, end, choice.partners, (0, REACH), _PAIR_OCTAVES)
    a, b = peaks.pick((partners >= 0).nonzero()[0]), peaks.pick(partners[partners >= 0])
    span = b.frame - a.frame
    slack = tried * _PAIR_SLACK / _PAIR_BINS
    rows, (one, other) = _cells([a.bin / _PAIR_BINS, b.bin / _PAIR_BINS], [slack, slack])
    base = (one * _PAIR_PLACES + other) * _PAIR_TIMES
    low, high = _range(span[rows], tried * _PAIR_TIME_SLACK, REACH, _PAIR_TIMES)
    rank = np.maximum(a.rank, b.rank)
    return _probes(base + low, base + high, a.pick(rows), span[rows], rank[rows])


def _triples(peaks: Peaks, end: int, *, tried: bool) -> Probes:
    choice = _TRIED_TRIPLES if tried else _STORED_TRIPLES
    peaks = peaks.pick(peaks.rank < choice.ranks)
    frames = (0.5, REACH * 1.1) if tried else (1, REACH)
    partners = _partners(peaks, end, choice.partners, frames, _TRIPLE_OCTAVES)
    one, other = (partners[:, columns] for columns in np.triu_indices(partners.shape[1], 1))
    whole = other >= 0
    one, other = one[whole], other[whole]
    swap = peaks.bin[one] > peaks.bin[other]
    a = peaks.pick(whole.nonzero()[0])
    b, c = peaks.pick(np.where(swap, other, one)), peaks.pick(np.where(swap, one, other))
    span = np.maximum(b.frame, c.frame) - a.frame
    # Semitones fall in the middle of a step.
    intervals = [np.log2(each.bin / a.bin) * _STEPS + _INTERVALS / 2 for each in (b, c)]
    ratio = (((b.frame - c.frame) / span + 1) / 2 * (_RATIOS - 1) + 0.5).clip(0.5, _RATIOS - 0.51)
    slacks: list[Any] = [
        _STEP_SLACK,
        _STEP_SLACK,
        np.minimum(_TIME_SLACK / span * _RATIOS / 2, 0.5),
    ]
    rows, (lower, upper, third) = _cells([*intervals, ratio], [tried * each for each in slacks])
    lower, upper = np.minimum(lower, upper), np.maximum(lower, upper)
    base = _FIRST_TRIPLE + ((upper * (upper + 1) // 2 + lower) * _RATIOS + third) * _REGISTERS
    rank = np.maximum(a.rank, np.maximum(b.rank, c.rank))
    a = a.pick(rows)
    low, high = _range(_height(a), tried * np.log2(MOST_CHANGE) * HEIGHTS, 256, _REGISTERS)
    return _probes(base + low, base + high, a, span[rows], rank[rows])


def _cells(values: list[Any], slacks: list[Any]) -> tuple[Places, list[Places]]:
    """Every combination of the cells, 1 wide, that lie within its slack of each value."""
    rows = np.arange(len(values[0]))
    cells: list[Places] = []
    for value, slack in zip(values, slacks, strict=True):
        low, high = (value - slack).astype(np.intp)[rows], (value + slack).astype(np.intp)[rows]
        two = (low != high).nonzero()[0]
        rows = np.append(rows, rows[two])
        cells = [*(np.append(cell, cell[two]) for cell in cells), np.append(low, high[two])]
    return rows, cells


def _range(value: Any, slack: float, most: float, cells: int) -> tuple[Places, Places]:
    low, high = (((value + by) * cells / most).clip(0, cells - 1) for by in (-slack, slack))
    return low.astype(np.intp), high.astype(np.intp) + 1


def _height(peaks: Peaks) -> Floats:
    return np.maximum(np.log2(peaks.bin / LOWEST_BIN) * HEIGHTS, 0)


def _probes(first: Places, last: Places, anchor: Peaks, span: Any, rank: Any) -> Probes:
    return Probes(
        first, last, anchor.frame, _height(anchor), span.astype(np.float32), rank.astype(np.intp)
    )
