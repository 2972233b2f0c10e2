"""Follow a video through a few seconds of a query, from one frame that is known to fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from twinprint.methods.align.fingerprint.proxy import Proxy
from twinprint.methods.align.fingerprint.thumbnail import View
from twinprint.methods.align.verify.verifier import LIKELY, POSSIBLE
from twinprint.methods.align.video.runs import Comparison, Run
from twinprint.methods.align.video.strips import WIDEST_REACH, Trail
from twinprint.search.lines import Flags, Line

_SHORTEST = 5  # frames of a further piece
_FAILURES = 3


@dataclass(frozen=True)
class Lead:
    """Where a video is expected: along `line`, which holds at `row`."""

    proxy: Proxy
    trail: Trail
    line: Line
    row: int
    known: bool = False
    """Whether the line has been found to hold up to that row."""


def follow(frames: Sequence[View], lead: Lead, taken: Flags) -> tuple[Comparison, list[Run]]:
    """Every run of the proxy through the lead's placement, outside the `taken` frames."""
    ends = lead.line.at(np.array([0, len(frames)]))
    reach = len(frames) * (0.2 if lead.known else 1.2)
    span = ends.min() - reach, ends.max() + reach
    comparison, runs = _runs(frames, lead, span, taken)
    left = comparison.alike & ~taken
    for run in runs:
        left[run.line.start : run.line.stop] &= not run.likely
    if comparison.scene_goes_on and (len(_inner(left)) or not any(run.likely for run in runs)):
        span = span[0] - WIDEST_REACH, span[1] + WIDEST_REACH
        return _runs(frames, replace(lead, trail=comparison.trail), span, taken)
    return comparison, runs


def _runs(
    frames: Sequence[View], lead: Lead, span: tuple[float, float], taken: Flags
) -> tuple[Comparison, list[Run]]:
    expected = lead.line if lead.known else None
    comparison = Comparison(frames, lead.proxy, lead.trail, lead.row, span, taken)
    line = comparison.line_near(lead.row, expected)
    if line is None:
        return comparison, []
    pair = comparison.pair(line)
    if pair and not pair.placement.near(lead.trail.placement, 0.8):
        moved = Comparison(frames, lead.proxy, Trail(pair.placement), lead.row, span, taken)
        if better := moved.line_near(lead.row, expected):
            comparison, line, pair = moved, better, moved.pair(better)
    run = comparison.weigh(line, pair, expected)
    if lead.known and run.line.start <= lead.row and run.still and run.log_odds > POSSIBLE:
        run = replace(run, likely=True)

    runs, left, failures = [run], comparison.alike & ~taken, 0
    while failures < _FAILURES:
        left[runs[-1].line.start : runs[-1].line.stop] = False
        if not len(rows := _inner(left)):
            break
        left[rows[0]] = False
        line = comparison.line_near(int(rows[len(rows) // 2]))
        if line is None or len(line) < _SHORTEST:
            left[rows[len(rows) // 2]] = False
            failures += 1
        else:
            runs.append(comparison.weigh(line, comparison.pair(line)))
            failures += runs[-1].log_odds < LIKELY
    return comparison, runs


def _inner(rows: Flags) -> np.ndarray:
    """The rows that are in the middle of enough others to make a piece."""
    sums = np.convolve(rows, np.ones(_SHORTEST))[_SHORTEST // 2 :][: len(rows)]
    return np.flatnonzero(sums == _SHORTEST)
