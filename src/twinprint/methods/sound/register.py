"""Registration: the offset, tempo and pitch that lay an original's peaks on a query's."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.methods.sound.fingerprint import Track
from twinprint.methods.sound.landmarks import MOST_CHANGE
from twinprint.methods.sound.peaks import Peaks
from twinprint.methods.sound.query import QueryTrack
from twinprint.methods.sound.spectrogram import BINS, FLOOR, Floats, smoothed

_SHIFTS = np.arange(-6, 6.1, 0.5, dtype=np.float32)
"""Frames by which either end of a line may be moved."""
_RATIOS = np.linspace(-0.012, 0.012, 13, dtype=np.float32) + 1
_APART, _CHANCE = 10, 2.0
_PARTS = 12
_FEWEST_PEAKS = 12
_PLAINNESS = 0.92
"""A line that keeps tempo or pitch as they were is preferred, if it fits this well."""


class Line(NamedTuple):
    """Frame `q` of the query is frame `offset + tempo * q` of the original."""

    offset: float
    tempo: float
    ratio: float
    """The query's frequencies over the original's."""

    def original(self, frame: float) -> float:
        return self.offset + self.tempo * frame

    def query(self, frame: float) -> float:
        return (frame - self.offset) / self.tempo

    def meets(self, other: "Line", frame: float) -> bool:
        """Whether the two are much the same at this frame of the query."""
        return (
            abs(self.original(frame) - other.original(frame)) < 5
            and abs(self.tempo - other.tempo) < 0.03
            and abs(self.ratio - other.ratio) < 0.012
        )


class Excerpt:
    """Some ten seconds of a query, which are compared with an original at one time."""

    def __init__(self, track: QueryTrack, start: float, end: float) -> None:
        self.track = track
        self.start, self.end = max(int(start), 0), min(int(end), track.frames)

    @cached_property
    def magnitude(self) -> Floats:
        return self.track.magnitudes(self.start, self.end)

    @cached_property
    def contrast(self) -> Floats:
        """How far each cell stands above those around it. Each bin has a mean of 0, so that
        what is steady, such as hum, agrees with nothing. The deviation is 1."""
        level = smoothed(self.magnitude)
        level = np.maximum(level, max(level.max() - 70, FLOOR + 10))
        above = np.clip(level - cv2.blur(level, (17, 9)), 0, 9)
        above -= above.mean(0)
        above -= cv2.blur(above, (41, 1))
        spread = cv2.blur(np.square(above).mean(0, keepdims=True), (31, 1))
        return above / np.sqrt(spread + 0.3)

    def at(self, frames: Floats, bins: Floats) -> Floats:
        """The contrast at these places, counted from its own start; 0 outside it."""
        frames, bins = np.broadcast_arrays(frames, bins)
        maps = (np.ascontiguousarray(each, np.float32) for each in (bins, frames))
        return cv2.remap(self.contrast, *maps, cv2.INTER_LINEAR)


class Registered(NamedTuple):
    excerpt: Excerpt
    line: Line
    peaks: Peaks
    """The original's."""

    def significance(self) -> float:
        """How well the peaks are heard, in standard deviations, were they independent."""
        return float(self._heard(self.peaks, np.zeros(1, np.float32))[0])

    def margin(self, start: float, end: float) -> float:
        """The significance between these frames of the query, less the most that the same peaks
        reach at any other time in the excerpt. Peaks along one note are far from independent."""
        peaks = self.peaks.between(self.line.original(start), self.line.original(end))
        others = np.arange(_APART, self.excerpt.end - self.excerpt.start - _APART, 1.5)
        heard = self._heard(peaks, np.append(0, others).astype(np.float32))
        return float(heard[0] - heard[1:].max(initial=_CHANCE))

    def heard_by_row(self, frames: NDArray[np.float64]) -> NDArray[np.float64]:
        """The contrast at the peaks nearest to each of these frames. By chance it is 0 ± 1."""
        if not len(self.peaks.frame):
            return np.zeros(len(frames))
        times, weights = _frames(self.excerpt, self.peaks, self.line), _weights(self.peaks)
        rows = np.searchsorted((frames[1:] + frames[:-1]) / 2 - self.excerpt.start, times)
        heard = self.excerpt.at(times, self.peaks.bin[None] * self.line.ratio)[0] * weights
        sums, totals = (np.bincount(rows, each, len(frames)) for each in (heard, weights))
        return sums / (totals + totals.mean()) * 2 * np.sqrt(len(times) / len(frames))

    def _heard(self, peaks: Peaks, shifts: Floats) -> Floats:
        if not len(peaks.frame):
            return np.zeros(len(shifts), np.float32)
        frames, weights = _frames(self.excerpt, peaks, self.line), _weights(peaks)
        moved = (frames + shifts[:, None]) % np.float32(self.excerpt.end - self.excerpt.start)
        heard = self.excerpt.at(moved, peaks.bin * self.line.ratio) @ weights
        return heard / np.sqrt(weights @ weights + 4)


def register(excerpt: Excerpt, original: Track, line: Line) -> Registered:
    """The best line near `line`, or that itself where the original has too few peaks."""
    peaks = original.peaks(line.original(excerpt.start), line.original(excerpt.end))
    peaks = peaks.pick(peaks.bin * line.ratio < BINS - 2)
    if len(peaks.frame) < _FEWEST_PEAKS:
        return Registered(excerpt, line, peaks)
    weights = _weights(peaks)
    if line.ratio != 1:
        line = _tuned(excerpt, peaks, weights, line)
    line = _timed(excerpt, peaks, weights, line)
    return Registered(excerpt, _tuned(excerpt, peaks, weights, line), peaks)


def _weights(peaks: Peaks) -> Floats:
    """Strong peaks are heard more often. Low ones meet by chance, as notes are few bins apart."""
    return 20 / (peaks.rank + np.float32(15)) * np.clip(peaks.bin / 130, 0.3, 1.3)


def _frames(excerpt: Excerpt, peaks: Peaks, line: Line) -> Floats:
    return ((peaks.frame - line.offset) / line.tempo - excerpt.start).astype(np.float32)


def _tuned(excerpt: Excerpt, peaks: Peaks, weights: Floats, line: Line) -> Line:
    ratios = np.append(_RATIOS * line.ratio, np.float32(1 if abs(line.ratio - 1) < 0.02 else 0))
    fits = excerpt.at(_frames(excerpt, peaks, line), ratios[:, None] * peaks.bin) @ weights
    if ratios[-1] and fits[-1] >= _PLAINNESS * fits.max():
        return line._replace(ratio=1.0)
    return line._replace(ratio=float(ratios[fits[:-1].argmax()]))


def _timed(excerpt: Excerpt, peaks: Peaks, weights: Floats, line: Line) -> Line:
    """Tries every pair of shifts for the first peak and the last."""
    frames = _frames(excerpt, peaks, line)
    first, length = float(frames[0]), max(float(frames[-1] - frames[0]), 8.0)
    part = ((frames - first) * (_PARTS / length)).astype(int).clip(max=_PARTS - 1)
    heard = excerpt.at(frames + _SHIFTS[:, None], peaks.bin * line.ratio)
    fits = heard @ (weights[:, None] * (part[:, None] == np.arange(_PARTS)))
    along = (np.arange(_PARTS) + 0.5) / _PARTS
    early, late = (each.ravel() for each in np.meshgrid(_SHIFTS, _SHIFTS))
    # The lines that would make the tempo exactly 1 come last.
    to_plain = length * (line.tempo - 1)
    early, late = np.append(early, _SHIFTS), np.append(late, _SHIFTS + to_plain)
    places = (early[:, None] + (late - early)[:, None] * along - _SHIFTS[0]) * 2
    columns = np.broadcast_to(np.arange(_PARTS), places.shape)
    maps = columns.astype(np.float32), places.astype(np.float32)
    totals = cv2.remap(fits.astype(np.float32), *maps, cv2.INTER_LINEAR).sum(1)
    tempos = line.tempo / np.maximum(1 + (late - early) / length, 0.1)
    totals[np.abs(np.log(tempos)) > np.log(MOST_CHANGE) + 0.02] = -np.inf
    best, plain = totals.argmax(), len(totals) - len(_SHIFTS) + totals[-len(_SHIFTS) :].argmax()
    is_plain = totals[plain] >= _PLAINNESS * totals[best]
    best, tempo = (plain, 1.0) if is_plain else (best, float(tempos[best]))
    start = excerpt.start + first
    return line._replace(
        offset=line.original(start) - tempo * (start + float(early[best])), tempo=tempo
    )
