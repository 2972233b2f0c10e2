"""Longest common substrings of two sequences of keyframes, each of which spans some samples.

The table is filled one query keyframe at a time, from only the cells that match, and only the
last row is kept. So memory follows the videos' lengths, and time the cells that match.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

SPAN_TOLERANCE = 3
"""Samples by which the spans of matching keyframes may differ. Ours: Singh gives no value."""


class Run(NamedTuple):
    """Samples of the query that match as many, or nearly, of the original's."""

    query: range
    original: range
    length: float
    """In samples, as the recurrence counts them."""
    distance: float
    """The mean, over the run's cells."""

    @property
    def rank(self) -> tuple[float, float]:
        """Sorts the longest first, and of equals the closest."""
        return -self.length, self.distance


class RunFinder(ABC):
    """Collects in `runs` the best run that ends in each keyframe of the query."""

    def __init__(self, query_bounds: Integers, original_bounds: Integers) -> None:
        """Keyframe `k` spans the samples from `bounds[k]` up to `bounds[k + 1]`."""
        self.runs: list[Run] = []
        self._query, self._original = query_bounds, original_bounds
        self._row = -2
        self._columns = np.empty(0, np.int64)
        self._cells = np.empty((0, 0), np.int64)

    @abstractmethod
    def add(self, row: int, keyframes: Integers, distances: Integers) -> None:
        """Take the original's keyframes that match the query's keyframe `row`. Both ascend."""

    def _carried(self, row: int, columns: Integers, fields: int) -> Integers:
        """The cells above and to the left of `columns`, or zeros: shape (fields, columns)."""
        if row != self._row + 1:
            return np.zeros((fields, len(columns)), np.int64)
        at = np.searchsorted(self._columns, columns - 1).clip(max=len(self._columns) - 1)
        return self._cells.take(at, axis=1) * (self._columns[at] == columns - 1)

    def _keep(self, row: int, columns: Integers, cells: Integers) -> None:
        self._row, self._columns, self._cells = row, columns, cells


def _best(lengths: Integers, distances: NDArray[np.number]) -> int:
    longest = np.flatnonzero(lengths == lengths.max())
    return int(longest[distances[longest].argmin()])


class KeyframeRuns(RunFinder):
    """Singh, section IV.D: keyframes match one to one, if they dropped about as many frames,
    and each pair adds the mean of its two dropped counts."""

    def add(self, row: int, keyframes: Integers, distances: Integers) -> None:
        span = self._query[row + 1] - self._query[row]
        spans = self._original[keyframes + 1] - self._original[keyframes]
        alike = np.abs(spans - span) <= SPAN_TOLERANCE
        if not alike.any():
            return
        keyframes = keyframes[alike]
        cells = self._carried(row, keyframes, 3)
        dropped, costs, pairs = cells
        dropped += spans[alike] + span - 2
        costs += distances[alike]
        pairs += 1
        self._keep(row, keyframes, cells)

        best = _best(dropped, costs / pairs)
        end, count = keyframes[best] + 1, pairs[best]
        self.runs.append(
            Run(
                range(self._query[row + 1 - count], self._query[row + 1]),
                range(self._original[end - count], self._original[end]),
                float(dropped[best] / 2),
                float(costs[best] / count),
            )
        )


class ExpandedRuns(RunFinder):
    """The plain longest common substring once each keyframe is repeated over its span.

    A keyframe of the query is then a band of equal rows, which a run crosses in one step.
    """

    def add(self, row: int, keyframes: Integers, distances: Integers) -> None:
        top, height = self._query[row], self._query[row + 1] - self._query[row]
        starts = self._original[keyframes]
        spans = self._original[keyframes + 1] - starts
        ends = spans.cumsum()
        cell = np.arange(ends[-1])
        columns = cell + np.repeat(starts - (ends - spans), spans)
        cost_before = np.concatenate([[0], np.repeat(distances, spans).cumsum()])
        # Neighbouring keyframes form one unbroken stretch of matching columns.
        stretch_ends = ends[np.diff(keyframes, append=-1) != 1]
        widths = np.diff(stretch_ends, prepend=0)
        carried_lengths, carried_costs = self._carried(row, columns, 2)

        # A run that enters by the band's top leaves by its bottom or at the stretch's end.
        exits = np.minimum(cell + height, np.repeat(stretch_ends, widths))
        lengths = carried_lengths + exits - cell
        costs = carried_costs + cost_before[exits] - cost_before[:-1]
        best = _best(lengths, costs)
        length, back = int(lengths[best]), int(carried_lengths[best])
        self.runs.append(
            Run(
                range(top - back, top - back + length),
                range(columns[best] - back, columns[best] - back + length),
                float(length),
                float(costs[best] / length),
            )
        )

        # A run that leaves by the bottom entered by the top, or began at the stretch's start.
        entries = np.maximum(cell + 1 - height, np.repeat(stretch_ends - widths, widths))
        depths = cell + 1 - entries
        crossed = depths == height
        bottom = np.stack(
            [
                depths + carried_lengths[entries] * crossed,
                cost_before[1:] - cost_before[entries] + carried_costs[entries] * crossed,
            ]
        )
        self._keep(row, columns, bottom)
