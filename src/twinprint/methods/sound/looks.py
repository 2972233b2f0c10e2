"""One look at an excerpt along one line: where the original is heard in it, and how surely."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from twinprint.methods.sound.register import Line, Registered
from twinprint.methods.sound.spectrogram import STRIDE
from twinprint.methods.sound.verify import Overlay

_CORRELATION_WEIGHT = 6
"""Brings a row's correlation to about the scale of its peaks' contrast."""
_LEAST_SUPPORT = 0.25
_EDGE_ODDS = 20
"""A copy more often runs to the edge of a file than stops just short of it: the log of how much,
generously, since neighbouring rows are not independent."""


class Evidence(NamedTuple):
    margin: float
    """In standard deviations, by how much the original's peaks fit better here than at any other
    time. It finds a copy deep in noise, and is low where only a loop is shared."""
    correlation: float
    """Of the coarse spectrograms' detail. It finds a copy of music that repeats."""
    missing: float
    """The share of the original that should be heard and is not."""
    variety: float
    """1 or 2 for a beep, which anyone can make alike; 6 or more for music and speech."""
    rows: int
    freedoms: int
    """How many of tempo and pitch were changed to make it fit."""


@dataclass(frozen=True)
class Look:
    line: Line
    start: float
    end: float
    """Frames of the query."""
    evidence: Evidence
    support: float
    """The mean for a row; about 10 for a clean copy."""
    alike: float
    """The share of rows that differ in nothing but volume."""
    changed: tuple[float, ...]
    """The frames of the rows that differ by more than lossy coding explains."""


def look(registered: Registered, overlay: Overlay, line: Line, limits: tuple[float, float]) -> Look:
    """`limits` are the frames of the query between which both sides have sound on this line."""
    support = _CORRELATION_WEIGHT * overlay.correlation + registered.heard_by_row(overlay.frames)
    at_limit = (
        overlay.frames[0] < limits[0] + 2 * STRIDE,
        overlay.frames[-1] > limits[1] - 3 * STRIDE,
    )
    rows = _run(support, overlay.alike, overlay.quiet[0], at_limit)
    part = overlay if rows == slice(0, len(support)) else overlay.part(rows)
    start = limits[0] if at_limit[0] and rows.start == 0 else part.frames[0] - STRIDE / 2
    end = limits[1] if at_limit[1] and rows.stop == len(support) else part.frames[-1] + STRIDE / 2
    correlation = float(overlay.correlation[rows].mean())
    evidence = Evidence(
        registered.margin(start, end),
        correlation,
        part.missing_share(),
        part.variety(),
        len(part.frames),
        (abs(line.tempo - 1) > 0.01) + (abs(line.ratio - 1) > 0.005),
    )
    changed = tuple(part.frames[~overlay.unchanged[rows]].tolist())
    mean, alike = float(support[rows].mean()), float(overlay.alike[rows].mean())
    return Look(line, float(start), float(end), evidence, mean, alike, changed)


def _run(
    support: NDArray[np.floating],
    alike: NDArray[np.bool_],
    quiet: NDArray[np.bool_],
    at_limit: tuple[bool, bool],
) -> slice:
    """The rows that are likelier to be of the copy than not.

    Each row counts for its support less half of the copy's mean, which is the log of the likelihood
    ratio if support is normal. Where the original is `quiet`, there is nothing to hear.
    """
    half, rows = _LEAST_SUPPORT, slice(None)
    for _ in range(3):
        gains = np.where(quiet, -half / 20, support - half)
        gains = np.where(alike, np.maximum(gains, half / 4), gains)
        sums = np.append(0, gains.cumsum())
        end = max(int((sums - np.minimum.accumulate(sums)).argmax()), 1)
        rows = slice(int(sums[:end].argmin()), end)
        half = max(float(support[rows].mean()) / 2, _LEAST_SUPPORT)
    allowed = _EDGE_ODDS * max(float(support[rows].var()), 1) / (2 * half)
    start = 0 if at_limit[0] and -sums[rows.start] < allowed else rows.start
    end = len(gains) if at_limit[1] and sums[rows.stop] - sums[-1] < allowed else rows.stop
    return slice(start, end)
