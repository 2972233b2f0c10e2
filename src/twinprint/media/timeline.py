"""What every video shares: choosing frames by time, progress, and the record of damage."""

import time
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from twinprint.errors import UsageError
from twinprint.media.base import Picture, Progress, Size, Video
from twinprint.media.limits import check_seconds

# Matroska and FLV round times to milliseconds.
ROUNDING = 0.0006
_REPORT_EVERY = 0.25


class Frame(NamedTuple):
    picture: Picture
    time: float
    """When a player first shows it."""
    length: float
    """For how long, should it be the last."""
    takes_over: float
    """From when it is sampled: its time, or earlier if it stands in for skipped frames."""


@dataclass(frozen=True)
class Ticks:
    """The moments `start + n / rate` at which a video is sampled."""

    start: float
    rate: float

    def at(self, n: int) -> float:
        return self.start + n / self.rate


class TimedVideo(Video):
    """A video whose subclass supplies the frames in order."""

    _check_seconds = staticmethod(check_seconds)

    def __init__(self, size: Size, duration: float | None, progress: Progress | None) -> None:
        self.size = size
        self.duration = duration
        self.warnings = []
        self.partial = False
        self._progress = progress
        self._position = 0.0
        self._next_report = 0.0

    @abstractmethod
    def _read(self, start: float, rough: bool, ticks: Ticks | None) -> Iterator[Frame]:
        """The frames from the one on screen at `start`, or from an earlier one."""

    def frames(
        self, rate: float | None = None, *, rough: bool = False, start: float = 0.0
    ) -> Iterator[tuple[float, Picture]]:
        if rate is not None and not 0 < rate < float("inf"):
            raise UsageError(f"The rate must be a positive number of frames a second, not {rate}.")
        ticks = None if rate is None else Ticks(start, rate)
        taken = 0
        for frame, until in self._with_ends(self._read(start, rough, ticks)):
            if ticks is None:
                if start == 0 or until > start + ROUNDING:
                    yield frame.time, frame.picture
                continue
            while ticks.at(taken) + ROUNDING < until:
                self._report(ticks.at(taken))
                yield frame.time, frame.picture
                taken += 1

    def _with_ends(self, frames: Iterator[Frame]) -> Iterator[tuple[Frame, float]]:
        """Each frame with the time at which it leaves the screen."""
        shown = None
        for frame in frames:
            self._check_seconds(frame.time)
            self._report(frame.time)
            if shown:
                yield shown, frame.takes_over
            shown = frame
        if shown:
            end = shown.time + max(shown.length, 2 * ROUNDING)
            self._check_seconds(end)
            self.duration = end
            yield shown, end
            if self._progress:
                self._progress(end, end)

    def _report(self, position: float | None = None) -> None:
        """Pass on a sign of life, a few times a second at most."""
        if position is not None:
            self._position = position
        if self._progress and (now := time.monotonic()) >= self._next_report:
            self._next_report = now + _REPORT_EVERY
            total = self.duration and max(self.duration, self._position)
            self._progress(self._position, total)

    def _mark_partial(self) -> None:
        if not self.partial:
            self.partial = True
            self.warnings.append("The video is cut off or damaged; only what decodes was used.")
